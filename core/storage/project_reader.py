"""A project out of its file, trusting nothing in it."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_origin

import numpy as np

from core.cascade.descent import Cascade, lay_routes
from core.cascade.scorers import Scorers
from core.dataset.edits import Edit, edited
from core.dataset.split import PARTS, UNUSED, Dataset
from core.dataset.walk import Skipped
from core.evaluation.calibration import N_CUES, Calibration
from core.evaluation.familiarity import Familiarity
from core.evaluation.leave_one_out import TOP, LeaveOneOut
from core.evaluation.tradeoff import Outcome, Point
from core.features.describe import ENCODERS
from core.features.encoder import Encoder
from core.fit import Fit, Flat, shape_of
from core.hierarchy.graph import Hierarchy, Split
from core.kernels import Channel, Kernel, Vectors
from core.methods import method_named
from core.progress import Progress
from core.project import Annotations, Corpus, Project
from core.samples import Samples
from core.settings import Choice, Settings
from core.storage.container import Reader, check, reading

Record = TypeVar("Record")


def load(path: str | PathLike[str], *, progress: Progress | None = None) -> Project:
    """Open a `.taxo` file. It classifies, and its sliders work, without the original folder."""
    with reading(Path(path), progress or Progress()) as reader:
        manifest = reader.manifest
        kernel = Kernel(tuple(_record(Channel, channel) for channel in manifest["channels"]))
        corpus = _corpus(reader, kernel)
        applied = tuple(_record(Edit, edit) for edit in manifest["applied"])
        fit = _fit(reader, corpus, edited(corpus.dataset, applied), kernel)
        project = Project(
            corpus, applied, fit, Familiarity(reader.array("familiarity", np.float64, (101,)))
        )
        choice = _choice(manifest["choice"])
        check(choice.method != "relaxed" or choice.alpha is not None, "the operating point")
        project.choice = choice
        _cascade(reader, fit, project.choice)
        _measurements(reader, project)
        covers = _texts(manifest["covers"])
        project.annotations = Annotations(
            {_texts(node["classes"]): _texts([node["name"]])[0] for node in manifest["names"]},
            dict(zip(covers, reader.blobs("covers", len(covers)), strict=True)),
            tuple(_record(Edit, edit) for edit in manifest["edits"]),
        )
        return project


def _record(kind: type[Record], values: dict[str, Any]) -> Record:
    """A dataclass from JSON, with the types of its plain fields checked."""
    record = kind(**values)
    for field in fields(record):  # type: ignore[arg-type]
        value, expected = getattr(record, field.name), field.type
        if get_origin(expected) in (None, UnionType):
            wanted: Any = expected
            plain = isinstance(value, wanted) or (type(value) is int and isinstance(0.0, wanted))
            check(plain and value == value, field.name)
    return record


def _texts(values: Any) -> tuple[str, ...]:
    check(isinstance(values, list) and all(isinstance(value, str) for value in values), "a name")
    return tuple(values)


def _choice(values: dict[str, Any]) -> Choice:
    choice = _record(Choice, values)
    method_named(choice.method)
    return choice


def _corpus(reader: Reader, kernel: Kernel) -> Corpus:
    manifest, listed = reader.manifest, reader.manifest["dataset"]
    encoders = tuple(_encoder(reader, dict(encoder)) for encoder in manifest["encoders"])
    shapes = [(channel.name, channel.metric, channel.width) for channel in kernel.channels]
    expected = [(encoder.name, encoder.metric, encoder.width) for encoder in encoders]
    check(shapes == (expected or [("vectors", "euclidean", shapes[0][2])]), "the kernel")
    check(all(c.scale > 0 and 0 <= c.weight <= 1 for c in kernel.channels), "the kernel")
    classes, paths = _texts(listed["classes"]), _texts(listed["paths"])
    n = len(paths)
    dataset = Dataset(
        root=Path(listed["root"]),
        classes=classes,
        parents=tuple(_texts(above) for above in listed["parents"]),
        paths=paths,
        digests=_texts(listed["digests"]),
        labels=reader.array("images/labels", np.int64, (n,), range(-1, len(classes))),
        parts=reader.array("images/parts", np.int64, (n,), range(len(PARTS))),
        of_vectors=not encoders,
        given_split=bool(listed["given_split"]),
        skipped=tuple(_record(Skipped, skipped) for skipped in listed["skipped"]),
        capped=tuple((name, int(count)) for name, count in listed["capped"].items()),
        notes=_texts(listed["notes"]),
    )
    check(len(dataset.parents) == len(set(classes)) == len(classes) > 1, "the list of classes")
    check(len(dataset.digests) == n and len(dataset.test), "the list of images")
    check(dataset.labels[dataset.parts != UNUSED].min() >= 0, "a label")
    check(len(np.unique(dataset.labels[dataset.train])) == len(classes), "the split")
    counted = sum(width for _, metric, width in shapes if metric == "intersection")
    vectors = Vectors(
        reader.array("images/counts", np.uint16, (n, counted)),
        reader.array("images/reals", np.float32, (n, sum(s[2] for s in shapes) - counted)),
    )
    return Corpus(
        _record(Settings, manifest["settings"]),
        dataset,
        encoders,
        vectors,
        reader.blobs("images/thumbnails", n),
        float(manifest["seconds_to_describe"]),
    )


def _encoder(reader: Reader, values: dict[str, Any]) -> Encoder:
    kind = ENCODERS[values.pop("name")]
    check(values.pop("version") == kind.version, f"the version of {kind.name}")
    if any(field.name == "vocabulary" for field in fields(kind)):
        values["vocabulary"] = reader.array(f"encoders/{kind.name}", np.float32, (None, None))
        check(
            len(values["vocabulary"]) and values["vocabulary"].shape[1] in (129, 257),
            "a vocabulary",
        )
    return _record(kind, values)


def _fit(reader: Reader, corpus: Corpus, dataset: Dataset, kernel: Kernel) -> Fit:
    labels = dataset.labels[dataset.train]
    n, n_classes = len(labels), len(dataset.classes)
    landmarks = reader.array("flat/landmarks", np.int64, (None,), range(n))
    vectors, linear = corpus.vectors.take(dataset.train), bool(reader.manifest["linear"])
    samples = Samples(
        kernel, vectors, labels, corpus.settings.seed, linear, landmarks, dataset.parents
    )
    top = (n, min(TOP, n_classes))
    left_out = LeaveOneOut(
        labels,
        reader.array("leave_one_out/classes", np.int32, top, range(n_classes)),
        reader.array("leave_one_out/scores", np.float32, top),
        reader.array("leave_one_out/own", np.float32, (n,)),
    )
    scorers = _scorers(reader, "flat", samples, len(landmarks), n_classes)
    return Fit(
        samples, Flat(scorers, left_out, reader.array("flat/offsets", np.float32, (n_classes,)))
    )


def _scorers(reader: Reader, name: str, samples: Samples, landmarks: int, n: int) -> Scorers:
    columns = reader.array(f"{name}/columns", np.int32, (None,), range(len(samples.basis.counts)))
    scorers = Scorers(
        bias=reader.array(f"{name}/bias", np.float32, (n,)),
        dense=reader.array(f"{name}/dense", np.float32, (n, None)),
        starts=reader.array(f"{name}/starts", np.int64, (n + 1,), range(len(columns) + 1)),
        columns=columns,
        weights=reader.array(f"{name}/weights", np.float32, (len(columns),)),
    )
    check(
        scorers.dense.shape[1] in (0, landmarks or samples.vectors.reals.shape[1]),
        f"the width of {name}",
    )
    return scorers


def _hierarchy(reader: Reader, index: int, n_classes: int, bound: bool) -> Hierarchy:
    name = f"hierarchies/{index}"
    sets = [
        tuple(s.tolist()) for s in reader.ragged(f"{name}/sets", np.int32, None, range(n_classes))
    ]
    children = reader.array(f"{name}/children", np.int32, (len(sets), 2), range(-1, len(sets)))
    splits = {}
    for classes, (left, right) in zip(sets, children.tolist(), strict=True):
        check(classes and classes == tuple(sorted(set(classes))), "a node")
        if left >= 0:
            sides = sets[left], sets[right]
            smaller = max(map(len, sides)) < len(classes)
            check(smaller and set(sides[0] + sides[1]) == set(classes), "a split")
            splits[classes] = Split(*sides)
    hierarchy = Hierarchy.of(tuple(range(n_classes)), splits, bound)
    check(np.array_equal(hierarchy.children, children), "the order of the nodes")
    return hierarchy


def _cascade(reader: Reader, fit: Fit, choice: Choice) -> None:
    samples = fit.samples
    hierarchies = {
        _choice(listed["shape"]): _hierarchy(
            reader, index, samples.n_classes, bool(listed["budget_bound"])
        )
        for index, listed in enumerate(reader.manifest["hierarchies"])
    }
    whole = hierarchies[shape_of(choice)]
    for shape, hierarchy in hierarchies.items():
        if shape.method != "hedged":
            fit.hierarchies.put(shape, hierarchy)
    if choice.depth == 0:
        return
    used = whole if choice.method == "hedged" else whole.to_depth(choice.depth)
    inner = int(np.sum(used.children[:, 0] >= 0))
    # A hedged descent has room for every node once, so it must never meet one twice.
    check(choice.method != "hedged" or len(used.sets) == 2 * inner + 1, "the tree")
    landmarks = reader.array(
        "cascade/landmarks", np.int32, (None,), range(len(samples.basis.counts))
    )
    branches = _scorers(reader, "cascade/branches", samples, len(landmarks), inner)
    deciders = fit.flat.scorers
    if reader.manifest["own_deciders"]:
        deciders = _scorers(reader, "cascade/deciders", samples, len(landmarks), samples.n_classes)
    check(not samples.linear or len(landmarks) == len(samples.landmarks), "the list of landmarks")
    check(samples.linear or not fit.flat.scorers.dense.size, "the width of flat")
    fit.restore(choice, whole, Cascade(used, lay_routes(used, landmarks), branches, deciders))


def _measurements(reader: Reader, project: Project) -> None:
    points = [_record(Point, point) for point in reader.manifest["points"]]
    shape, labels = (len(points), len(project.dataset.test)), range(len(project.classes))
    for point, predicted in zip(
        points, reader.array("points/predicted", np.int32, shape, labels), strict=True
    ):
        project.tradeoff.outcomes.put(_choice(vars(point.choice)), Outcome(point, predicted))
    for listed in reader.manifest["calibrations"]:
        coefficients = np.array(listed["coefficients"], float).reshape(N_CUES)
        check(np.isfinite(coefficients).all() and listed["sharpness"] > 0, "a calibration")
        project.calibrations.put(
            _choice(listed["choice"]), Calibration(float(listed["sharpness"]), coefficients)
        )
    share = reader.manifest["burst_share"]
    project.burst_share = None if share is None else float(share)
    if project.applied:
        source = project.corpus.dataset
        project.unedited_labels = reader.array(
            "unedited", np.int32, (len(source.test),), range(len(source.classes))
        )
