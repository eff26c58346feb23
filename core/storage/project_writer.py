"""A project into its file. `docs/projects.md` describes the format."""

from contextlib import closing
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from core.cascade.scorers import Scorers
from core.fit import shape_of
from core.progress import Progress
from core.project import Corpus, Project
from core.settings import FLAT
from core.storage.atomic import replacing, require_writable
from core.storage.container import Writer


def write_project(project: Project, path: Path, progress: Progress) -> None:
    require_writable(path)
    choice, annotations = project.choice, project.annotations
    predictor = project.predictor(choice, progress)
    project.measure([FLAT, choice], progress)
    hierarchies = {
        shape: hierarchy
        for shape, hierarchy in project.fit.hierarchies.items()
        if shape.method != "hedged"  # Those are trained together with their classifiers.
    } | {shape_of(choice): project.fit.hierarchy(choice, progress)}
    outcomes = project.tradeoff.outcomes.values()
    calibrations = dict(project.calibrations.items()) | {
        FLAT: project.predictor(FLAT, progress).calibration
    }
    samples, flat, cascade = project.fit.samples, project.fit.flat, predictor.cascade

    with replacing(path) as file, closing(Writer(file, progress)) as writer:
        corpus = _corpus(writer, project.corpus)
        _scorers(writer, "flat", flat.scorers)
        writer.array("flat/offsets", "biases", flat.offsets)
        writer.array("flat/landmarks", "columns", samples.landmarks)
        for name in ("classes", "scores", "own"):
            writer.array(f"leave_one_out/{name}", "scores", getattr(flat.left_out, name))
        writer.array("familiarity", "percentiles", project.familiarity.usual)
        for index, hierarchy in enumerate(hierarchies.values()):
            sets = [np.array(classes) for classes in hierarchy.sets]
            writer.ragged(f"hierarchies/{index}/sets", "class sets", sets, np.int32)
            writer.array(f"hierarchies/{index}/children", "nodes", hierarchy.children)
        _scorers(writer, "cascade/branches", cascade.branches)
        own_deciders = cascade.deciders is not flat.scorers
        if own_deciders:
            _scorers(writer, "cascade/deciders", cascade.deciders)
        writer.array("cascade/landmarks", "columns", cascade.routes.landmarks)
        writer.array("points/predicted", "labels", np.array([o.predicted for o in outcomes]))
        if project.unedited_labels is not None:
            writer.array("unedited", "labels", project.unedited_labels)
        writer.blobs("covers", "jpeg", list(annotations.covers.values()))
        writer.manifest(
            corpus
            | {
                "channels": [asdict(channel) for channel in samples.kernel.channels],
                "burst_share": project.burst_share,
                "linear": samples.linear,
                "applied": [asdict(edit) for edit in project.applied],
                "edits": [asdict(edit) for edit in annotations.edits],
                "names": [{"classes": c, "name": name} for c, name in annotations.names.items()],
                "covers": list(annotations.covers),
                "choice": asdict(choice),
                "own_deciders": own_deciders,
                "hierarchies": [
                    {"shape": asdict(shape), "budget_bound": hierarchy.budget_bound}
                    for shape, hierarchy in hierarchies.items()
                ],
                "points": [asdict(outcome.point) for outcome in outcomes],
                "calibrations": [
                    {
                        "choice": asdict(key),
                        "sharpness": c.sharpness,
                        "coefficients": c.coefficients.tolist(),
                    }
                    for key, c in calibrations.items()
                    if c
                ],
            }
        )


def _corpus(writer: Writer, corpus: Corpus) -> dict[str, Any]:
    dataset = corpus.dataset
    writer.array("images/labels", "labels", dataset.labels)
    writer.array("images/parts", "split", dataset.parts)
    writer.array("images/counts", "features", corpus.vectors.counts)
    writer.array("images/reals", "features", corpus.vectors.reals)
    writer.blobs("images/thumbnails", "jpeg", corpus.thumbnails)
    encoders = []
    for encoder in corpus.encoders:
        values = {field.name: getattr(encoder, field.name) for field in fields(encoder)}
        if "vocabulary" in values:
            writer.array(f"encoders/{encoder.name}", "vocabulary", values.pop("vocabulary"))
        encoders.append({"name": encoder.name, "version": encoder.version} | values)
    return {
        "settings": asdict(corpus.settings),
        "encoders": encoders,
        "seconds_to_describe": corpus.seconds,
        "dataset": {
            "root": str(dataset.root),
            "classes": dataset.classes,
            "parents": dataset.parents,
            "paths": dataset.paths,
            "digests": dataset.digests,
            "given_split": dataset.given_split,
            "skipped": [asdict(skipped) for skipped in dataset.skipped],
            "capped": dict(dataset.capped),
            "notes": dataset.notes,
        },
    }


def _scorers(writer: Writer, name: str, scorers: Scorers) -> None:
    for part, array in scorers._asdict().items():
        writer.array(f"{name}/{part}", "classifiers", array)
