"""From each released format to the next. A step never changes once its target is released."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from core.dataset.items import Item, digest_of, identified
from core.dataset.names import is_outside
from core.runtime.arrays import Array, Ints, blocks
from core.storage.container import Reader
from core.storage.schema import THUMBNAILS_A_PAGE, VERSION, check

_TRAIN, _UNUSED = 0, 3
_BURSTS = (
    "The photos come in bursts, so this accuracy promises more than new photos will give. Train "
    "the folder again to keep each burst on one side."
)


def migrated(reader: Reader) -> Reader:
    for version in range(reader.manifest["version"], VERSION):
        check(version in _STEPS, "the version")
        reader = _STEPS[version](reader)
    return reader


def _from_1(reader: Reader) -> Reader:
    """Format 1 lists only the images of the split, has no ids, and always has a classifier."""
    old, listed = reader.manifest, reader.manifest["dataset"]
    paths, classes = listed["paths"], listed["classes"]
    n = len(paths)
    labels = reader.array("images/labels", np.int64, (n,), range(-1, len(classes)))
    parts = reader.array("images/parts", np.int64, (n,), range(_UNUSED + 1))
    order, new_labels, new_parts, orphans = _as_edited_in_1(listed, labels, parts, old["applied"])
    sections: dict[str, Array | str] = {
        "items/given_parts": parts if listed["given_split"] else np.zeros_like(parts),
        "items/boxes": np.zeros((n, 4)),
        "found/labels": labels,
        "found/parts": parts,
        "edited/labels": new_labels,
        "edited/parts": new_parts,
        "features/rows": np.arange(n),
        "features/counts": "images/counts",
        "features/reals": "images/reals",
    }
    pictures = reader.blobs("images/thumbnails", n)
    for page, block in enumerate(blocks(n, THUMBNAILS_A_PAGE)):
        sections[f"thumbnails/{page}/ends"] = np.cumsum([len(jpeg) for jpeg in pictures[block]])
        sections[f"thumbnails/{page}/values"] = np.frombuffer(b"".join(pictures[block]), np.uint8)
    groups = dict(zip(classes, listed["parents"], strict=True))
    manifest = old | {
        "version": 2,
        "root": listed["root"],
        "given_split": listed["given_split"],
        "notes": listed["notes"],
        "unlisted": listed["capped"],
        "items": {
            "ids": [item.id for item in identified([Item(path, "", None) for path in paths])],
            "paths": paths,
            "digests": listed["digests"],
            "scenes": [""] * n,
        },
        "found": {"names": classes, "groups": groups, "skipped": listed["skipped"]},
        "edited": {
            "names": [classes[label] for label in order],
            "groups": groups,
            "skipped": [
                {"path": paths[row], "reason": "its class has no training images"}
                for row in orphans
            ],
        },
        "encoders": [
            {"name": encoder["name"], "version": encoder["version"], "fields": encoder}
            for encoder in old["encoders"]
        ],
        "channels": [channel | {"scale": 1.0, "weight": 1.0} for channel in old["channels"]],
        "seconds_to_look_closer": 0.0,
        "classifier": _classifier_from_1(old),
        "senses": {},
    }
    return replace(reader, manifest=manifest, sections=sections)


def _classifier_from_1(old: dict[str, Any]) -> dict[str, Any]:
    always = {"closer": None}
    return {key: old[key] for key in ("channels", "linear", "own_deciders", "burst_share")} | {
        "choice": old["choice"] | always,
        "hierarchies": [one | {"shape": one["shape"] | always} for one in old["hierarchies"]],
        "calibrations": [one | {"choice": one["choice"] | always} for one in old["calibrations"]],
        "points": [
            point | always | {"total_seconds": point["seconds"] + old["seconds_to_describe"]}
            for point in old["points"]
        ],
        "has_unedited": bool(old["applied"]),
        "usual_closer": None,
    }


def _as_edited_in_1(
    listed: dict[str, Any], labels: Ints, parts: Ints, edits: Sequence[dict[str, str]]
) -> tuple[Ints, Ints, Ints, Ints]:
    """What the file's classifier was trained on: the order of the classes, labels, parts, orphans.

    In format 1 a merged class's name stood for all of the class that it joined, and a path for its
    last row alone. The next retraining gives the same edits their right meaning.
    """
    labels, parts = labels.copy(), parts.copy()
    numbers = {name: label for label, name in enumerate(listed["classes"])}
    rows = {path: row for row, path in enumerate(listed["paths"])}
    for edit in edits:
        match edit["action"]:
            case "leave out image":
                parts[rows[edit["target"]]] = _UNUSED
            case "leave out class":
                parts[labels == numbers[edit["target"]]] = _UNUSED
            case "relabel":
                labels[rows[edit["target"]]] = numbers[edit["into"]]
            case "merge":
                old, new = numbers[edit["target"]], numbers[edit["into"]]
                labels[labels == old] = new
                numbers = {name: new if now == old else now for name, now in numbers.items()}
    trains = np.isin(np.arange(len(numbers)), labels[parts == _TRAIN])
    order = np.argsort(~trains, kind="stable")
    labels = np.append(np.argsort(order), -1)[labels]
    orphans = np.flatnonzero((labels >= trains.sum()) & (parts != _UNUSED))
    parts[orphans] = _UNUSED
    return order, labels, parts, orphans


def _from_2(reader: Reader) -> Reader:
    """Format 2 holds whole paths, knows nothing of the folder's state, and may lack some fields."""
    usual: dict[str, Any] = {"source": "folders", "label_files": [], "groups": {}, "has_map": False}
    old = usual | reader.manifest
    absent = dict.fromkeys(("labels", "image_column", "label_column", "split_by"))
    paths, n = old["items"]["paths"], len(old["items"]["paths"])
    if old["encoders"]:
        added = [is_outside(path) for path in paths]
    else:  # The file's own unlabelled rows pass for added ones, until an update finds them there.
        added = (reader.array("found/labels", np.int64, (n,)) < 0).tolist()
    closer = old["seconds_to_look_closer"]
    unlisted = sum(old["unlisted"].values())
    note = f"{unlisted:,} images past the cap are not in this project. Update it to bring them in."
    manifest = old | {
        "version": 3,
        "identity": digest_of("".join(old["items"]["digests"]).encode()),
        "places": [],
        "fingerprint": "",
        "settings": absent | old["settings"] | {"unlabelled": []},
        "notes": [*old["notes"], *[note] * bool(unlisted), *[_BURSTS] * _flatters_in_2(old)],
        "items": old["items"] | {"pictured": [""] * n, "originals": [""] * n},
        "plain_split": True,
        "classifier": old["classifier"] and _classifier_from_2(reader, old),
        "seconds_by_channel": {"siglip": closer} if closer else {},
        "metadata": {},
        "metadata_files": [],
        "scale": None,
        "encoders": [_encoder_from_2(encoder) for encoder in old["encoders"]],
    }
    sections: dict[str, Array | str] = {
        "items/stamps": np.zeros(n, np.int64),
        "items/added": np.array(added, np.int64),
        "items/missing": np.zeros(n, np.int64),
        # Each deep image had a scale of its own, and the file does not say which images those are.
        "items/deep": np.zeros(n, np.int64),
        "familiarity/0": "familiarity",
        "looks/0/scorer": "glance/scorer",
        "looks/0/guess": "glance/guess",
    }
    return replace(reader, manifest=manifest, sections={**reader.sections, **sections})


def _flatters_in_2(old: dict[str, Any]) -> bool:
    share = (old["classifier"] or {}).get("burst_share") or 0
    return bool(share >= 0.4 and not old["given_split"] and not old["settings"]["group_bursts"])


def _classifier_from_2(reader: Reader, old: dict[str, Any]) -> dict[str, Any]:
    """Whether the mark of novelty works was not tried then. With histograms it is known not to."""
    listed, looks, more = old["classifier"], [], {"meaning": None}
    works = all(channel["metric"] == "euclidean" for channel in old["channels"])
    if (closer := listed["choice"]["closer"]) not in (None, 1):
        margins = reader.array("glance/margins", np.float64, (101,))
        threshold = np.interp(closer, np.linspace(0, 1, 101), margins) if closer else -1
        looks.append({"stage": 0, "threshold": float(threshold)})
    return {
        **listed,
        "unfamiliar_below": [0.05 if works else 0.005],
        "looks": looks,
        "choice": listed["choice"] | more,
        "points": [point | more for point in listed["points"]],
        "calibrations": [one | {"choice": one["choice"] | more} for one in listed["calibrations"]],
        "hierarchies": [
            one | {"shape": one["shape"] | more, "straddlers": []} for one in listed["hierarchies"]
        ],
    }


def _encoder_from_2(encoder: dict[str, Any]) -> dict[str, Any]:
    """A mark on the revision told a model that was pooled rightly. Without it, it may not be."""
    if encoder["name"] != "pretrained":
        return encoder
    revision, mark, _ = encoder["fields"]["revision"].partition("+pooled")
    own = {"revision": revision, "adapted": True if mark else None, "whole": False}
    return encoder | {"fields": encoder["fields"] | own}


_STEPS: dict[int, Callable[[Reader], Reader]] = {1: _from_1, 2: _from_2}
