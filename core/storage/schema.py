"""The manifest of a project file, field by field. `docs/projects.md` lists the sections.

It is written out here, apart from any dataclass, so that changing a class cannot change the format
unnoticed. A change to a released version takes a new `VERSION` and a step in `migrations.py`.
"""

import math
from dataclasses import dataclass
from typing import Any

FORMAT = "taxonomy-explorer project"
VERSION = 3
THUMBNAILS_A_PAGE = 64
DEEP = (None, False, True)
"""What the numbers in `items/deep` stand for."""
LARGEST_JPEG = 1 << 18

# A schema is a type, a list of one schema, a dictionary of schemas, or one of these two.
Schema = Any


@dataclass(frozen=True)
class OrNull:
    schema: Schema


@dataclass(frozen=True)
class ByName:
    """An object with any keys."""

    schema: Schema


SETTINGS = {
    "features": str,
    "train_per_class": OrNull(int),
    "max_per_class": int,
    "first_images": bool,
    "first_classes": OrNull(int),
    "exclude": [str],
    "class_depth": OrNull(int),
    "group_bursts": bool,
    "split_by": OrNull(str),
    "words": OrNull(int),
    "vocabulary": str,
    "model": str,
    "seed": int,
    "labels": OrNull(str),
    "image_column": OrNull(str),
    "label_column": OrNull(str),
    "unlabelled": [str],
}
ENCODER_FIELDS: dict[str, dict[str, Schema]] = {
    "pyramid": {},
    "bag": {},
    "colour": {},
    "pretrained": {
        "model": str,
        "revision": str,
        "dimensions": int,
        "adapted": OrNull(bool),
        "whole": bool,
    },
}
"""By encoder, besides its vocabulary, which is a section. Any other is a `BACKBONE`."""
BACKBONE = {"revision": str, "dimensions": int, "int8": bool}
CHANNEL = {"name": str, "metric": str, "width": int, "scale": float, "weight": float}
EDIT = {"action": str, "target": str, "into": str}
SKIPPED = {"path": str, "reason": str}
CHOICE = {
    "method": str,
    "alpha": OrNull(float),
    "depth": OrNull(int),
    "branch_fraction": OrNull(float),
    "closer": OrNull(float),
    "meaning": OrNull(float),
}
POINT = CHOICE | {
    "accuracy": float,
    "accuracy_std": float,
    "accuracy_error": float,
    "classifiers": float,
    "kernel_evaluations": float,
    "seconds": float,
    "total_seconds": float,
    "nodes": float,
    "budget_bound": bool,
}
STRADDLER = {"label": int, "rival": int, "share": float, "until": float}
LABELLING = {"names": [str], "groups": ByName([str]), "skipped": [SKIPPED]}
CLASSIFIER = {
    "channels": [CHANNEL],
    "linear": bool,
    "choice": CHOICE,
    "own_deciders": bool,
    "hierarchies": [{"shape": CHOICE, "budget_bound": bool, "straddlers": [STRADDLER]}],
    "points": [POINT],
    "calibrations": [{"choice": CHOICE, "sharpness": float, "coefficients": [float]}],
    "unfamiliar_below": [float],
    "has_unedited": bool,
    "looks": [{"stage": int, "threshold": float}],
}
MANIFEST = {
    "settings": SETTINGS,
    "identity": str,
    "places": [{"route": str, "relative": bool}],
    "root": str,
    "fingerprint": str,
    "source": str,
    "label_files": [str],
    "metadata_files": [str],
    "given_split": bool,
    "plain_split": bool,
    "scale": OrNull({"black": float, "white": float}),
    "notes": [str],
    "items": {
        name: [str] for name in ("ids", "paths", "digests", "scenes", "originals", "pictured")
    },
    "metadata": ByName([str]),
    "found": LABELLING,
    "edited": LABELLING,
    "encoders": [{"name": str, "version": int, "fields": dict}],
    "channels": [CHANNEL],
    "seconds_to_describe": float,
    "seconds_by_channel": ByName(float),
    "names": [{"classes": [str], "name": str}],
    "covers": [str],
    "groups": ByName([str]),
    "edits": [EDIT],
    "applied": [EDIT],
    "classifier": OrNull(CLASSIFIER),
    "senses": ByName(int),
    "has_map": bool,
}


def fields_of(thing: object, schema: dict[str, Schema]) -> dict[str, Any]:
    return {name: getattr(thing, name) for name in schema}


def conforming(value: Any, schema: Schema, what: str = "the manifest") -> Any:
    """`value` with its lists as tuples and no field that the schema lacks; or a `ValueError`."""
    if isinstance(schema, OrNull):
        return None if value is None else conforming(value, schema.schema, what)
    if isinstance(schema, ByName):
        check(isinstance(value, dict), what)
        return {key: conforming(one, schema.schema, what) for key, one in value.items()}
    if isinstance(schema, dict):
        check(isinstance(value, dict), what)
        check(value.keys() >= schema.keys(), what)
        return {key: conforming(value[key], own, key) for key, own in schema.items()}
    if isinstance(schema, list):
        check(isinstance(value, list | tuple), what)
        if schema == [str]:  # There may be millions.
            check(set(map(type, value)) <= {str}, what)
            return tuple(value)
        return tuple(conforming(one, schema[0], what) for one in value)
    if schema is float:
        check(isinstance(value, int | float) and math.isfinite(value), what)
    else:
        check(isinstance(value, int if schema is bool else schema), what)
    return value


def check(sound: object, what: str) -> None:
    if not sound:
        raise ValueError(f"{what} is wrong")
