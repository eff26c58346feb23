"""The classifier's sections of a project file, written and read side by side."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from core.cascade.descent import Cascade, lay_routes
from core.cascade.leave_one_out import TOP, Ranking
from core.cascade.samples import Samples, samples_of
from core.cascade.scorers import Scorers
from core.cascade.staged import Look, networks_in
from core.cascade.summed import Summed
from core.dataset.dataset import Dataset
from core.evaluation.calibration import N_CUES, Calibration
from core.evaluation.classifier import Classifier
from core.evaluation.novelty import NoveltyScore
from core.evaluation.tradeoff import Outcome, Point, Timing
from core.features.kernels import Kernel
from core.features.store import Features
from core.hierarchy.graph import Hierarchy, Split, Straddler
from core.hierarchy.relaxed import node_budget
from core.model.fit import Fit, shape_of
from core.model.methods import method_named
from core.model.shared_fit import Flat, SharedFit
from core.runtime.progress import Progress
from core.settings import FLAT, Choice
from core.storage import schema
from core.storage.container import Reader, Writer
from core.storage.record import ClassifierRecord
from core.storage.schema import check, fields_of


def complete(trained: ClassifierRecord, progress: Progress) -> None:
    """Do now what a project needs in order to answer as soon as it is opened."""
    for choice in (FLAT, trained.choice):
        trained.classifier.predictor(choice, progress)
        trained.classifier.tradeoff.outcome(choice, progress)


def write_classifier(
    writer: Writer, trained: ClassifierRecord, progress: Progress
) -> dict[str, Any]:
    classifier, choice, fit = trained.classifier, trained.choice, trained.classifier.fit
    flat, cascade = fit.flat, fit.cascade(choice, progress)
    hierarchies = {
        shape: hierarchy
        for method in fit.methods.values()
        if method.tree_stands_alone
        for shape, hierarchy in method.hierarchies.items()
    } | {shape_of(choice): fit.hierarchy(choice, progress)}
    outcomes, own_deciders = (
        classifier.tradeoff.outcomes.values(),
        cascade.deciders is not flat.scorers,
    )

    _write_scorers(writer, "flat", flat.scorers)
    writer.array("flat/offsets", "biases", flat.offsets)
    writer.array("flat/landmarks", "columns", fit.samples.landmarks)
    for name in ("classes", "scores", "own"):
        writer.array(f"leave_one_out/{name}", "scores", getattr(flat.left_out, name))
    for stage, score in enumerate(classifier.familiarity):
        writer.array(f"familiarity/{stage}", "percentiles", score.usual)
    for index, hierarchy in enumerate(hierarchies.values()):
        sets = [np.array(classes) for classes in hierarchy.sets]
        writer.ragged(f"hierarchies/{index}/sets", "class sets", sets, np.int32)
        writer.array(f"hierarchies/{index}/children", "nodes", hierarchy.children)
    _write_scorers(writer, "cascade/branches", cascade.branches)
    if own_deciders:
        _write_scorers(writer, "cascade/deciders", cascade.deciders)
    writer.array("cascade/landmarks", "columns", cascade.routes.landmarks)
    writer.array("points/predicted", "labels", np.array([o.predicted for o in outcomes]))
    if trained.unedited_labels is not None:
        writer.array("unedited", "labels", trained.unedited_labels)
    looks = fit.staged(choice, progress).looks
    for index, look in enumerate(looks):
        writer.array(f"looks/{index}/scorer", "classifiers", look.scorer)
        if look.guess is not None:
            writer.array(f"looks/{index}/guess", "classifiers", look.guess)
    return {
        "looks": [{"stage": look.stage, "threshold": look.threshold} for look in looks],
        "channels": listed_channels(fit.samples.kernel),
        "linear": fit.samples.linear,
        "choice": fields_of(choice, schema.CHOICE),
        "own_deciders": own_deciders,
        "hierarchies": [
            {
                "shape": fields_of(shape, schema.CHOICE),
                "budget_bound": hierarchy.budget_bound,
                "straddlers": [one._asdict() for one in hierarchy.straddlers],
            }
            for shape, hierarchy in hierarchies.items()
        ],
        "points": [fields_of(outcome.point, schema.POINT) for outcome in outcomes],
        "calibrations": [
            {
                "choice": fields_of(key, schema.CHOICE),
                "sharpness": calibration.sharpness,
                "coefficients": calibration.coefficients.tolist(),
            }
            for key, calibration in classifier.calibrations.items()
        ],
        "unfamiliar_below": [score.unfamiliar_below for score in classifier.familiarity],
        "has_unedited": trained.unedited_labels is not None,
    }


def listed_channels(kernel: Kernel) -> list[dict[str, Any]]:
    return [fields_of(channel, schema.CHANNEL) for channel in (*kernel.channels, *kernel.glances)]


def _write_scorers(writer: Writer, name: str, scorers: Scorers) -> None:
    for part, array in scorers._asdict().items():
        writer.array(f"{name}/{part}", "classifiers", array)


def read_classifier(
    reader: Reader,
    found: Dataset,
    dataset: Dataset,
    features: Features,
    kernel: Kernel,
    seed: int,
    timing: Timing,
) -> ClassifierRecord:
    listed = reader.manifest["classifier"]
    n, linear = len(dataset.train), bool(listed["linear"])
    landmarks = reader.array("flat/landmarks", np.int64, (range(n + 1 if linear else 1),), range(n))
    vectors = partial(features.take, dataset.train)
    samples = samples_of(dataset, kernel, vectors, seed)
    fit = _fit(reader, replace(samples, linear=linear, landmarks=landmarks))
    check(len(listed["unfamiliar_below"]) == len(kernel.glances) + 1, "the familiarity")
    familiarity = [
        NoveltyScore(reader.array(f"familiarity/{stage}", np.float64, (101,)), below)
        for stage, below in enumerate(listed["unfamiliar_below"])
    ]
    classifier = Classifier(dataset, features, fit, timing, familiarity)
    choice = _choice(listed["choice"])
    check(choice.alpha is not None or method_named(choice.method).no_alpha, "the operating point")
    choice = fit.complete(choice)
    _cascade(reader, fit, choice)
    _looks(reader, fit, choice)
    _measurements(reader, classifier)
    unedited = None
    if listed["has_unedited"]:
        unedited = reader.array("unedited", np.int32, (len(found.test),), range(len(found.classes)))
    return ClassifierRecord(classifier, choice, unedited)


def _choice(values: dict[str, Any]) -> Choice:
    method_named(values["method"])
    return Choice(**values)


def _fit(reader: Reader, samples: Samples) -> Fit:
    n, n_classes = len(samples.labels), samples.n_classes
    top = (n, min(TOP, n_classes))
    left_out = Ranking(
        samples.labels,
        reader.array("leave_one_out/classes", np.int32, top, range(n_classes)),
        reader.array("leave_one_out/scores", np.float32, top),
        reader.array("leave_one_out/own", np.float32, (n,)),
    )
    scorers = _scorers(reader, "flat", samples, len(samples.landmarks), n_classes)
    offsets = reader.array("flat/offsets", np.float32, (n_classes,))
    check(samples.linear or not scorers.dense.size, "the width of flat")
    return Fit(SharedFit(samples, Flat(scorers, left_out, offsets)))


def _looks(reader: Reader, fit: Fit, choice: Choice) -> None:
    kernel, cascade, looks = fit.samples.kernel, fit.cascade(choice, Progress()), []
    summed = cascade if isinstance(cascade, Summed) else None
    ways = summed.ways if summed and choice.closer is None else None
    early = range(0 if summed else len(kernel.stages) - 2, len(kernel.stages) - 1)
    for index, listed in enumerate(reader.manifest["classifier"]["looks"]):
        stage, guess = listed["stage"], None
        check(stage in early and (summed or choice.closer is not None), "a look")
        given = len(kernel.columns(networks_in(kernel.stages[stage]))) + 1
        scorer = reader.array(f"looks/{index}/scorer", np.float32, (given, fit.samples.n_classes))
        if not summed:
            spared = max(kernel.channels, key=lambda channel: channel.work)
            guess = reader.array(f"looks/{index}/guess", np.float32, (given, spared.width))
        looks.append(Look(kernel, stage, scorer, listed["threshold"], ways, guess))
    fit.restore_looks(choice, tuple(looks))


def _basis_size(samples: Samples) -> int:
    return len(samples.landmarks if samples.linear else samples.labels)


def _scorers(reader: Reader, name: str, samples: Samples, landmarks: int, n: int) -> Scorers:
    width, basis = landmarks or samples.kernel.width, _basis_size(samples)
    starts = reader.array(f"{name}/starts", np.int64, (n + 1,))
    lengths = np.diff(starts)
    check(starts[0] == 0 and ((lengths >= 0) & (lengths <= basis)).all(), f"a length in {name}")
    return Scorers(
        bias=reader.array(f"{name}/bias", np.float32, (n,)),
        dense=reader.array(f"{name}/dense", np.float32, (n, range(0, width + 1, width or 1))),
        starts=starts,
        columns=reader.array(f"{name}/columns", np.int32, (int(starts[-1]),), range(basis)),
        weights=reader.array(f"{name}/weights", np.float32, (int(starts[-1]),)),
    )


def _hierarchy(reader: Reader, index: int, n_classes: int, listed: dict[str, Any]) -> Hierarchy:
    name, nodes = f"hierarchies/{index}", range(1, node_budget(n_classes).nodes + 1)
    stored = reader.ragged(f"{name}/sets", np.int32, nodes, n_classes, range(n_classes))
    sets = [tuple(classes.tolist()) for classes in stored]
    children = reader.array(f"{name}/children", np.int32, (len(sets), 2), range(-1, len(sets)))
    splits = {}
    for classes, (left, right) in zip(sets, children.tolist(), strict=True):
        check(classes and classes == tuple(sorted(set(classes))), "a node")
        if left >= 0:
            sides = sets[left], sets[right]
            smaller = max(map(len, sides)) < len(classes)
            check(smaller and set(sides[0] + sides[1]) == set(classes), "a split")
            splits[classes] = Split(*sides)
    hierarchy = Hierarchy.of(tuple(range(n_classes)), splits, bool(listed["budget_bound"]))
    check(np.array_equal(hierarchy.children, children), "the order of the nodes")
    straddlers = tuple(Straddler(**one) for one in listed["straddlers"])
    for label, rival, *_ in straddlers:
        check(label != rival and 0 <= min(label, rival) <= max(label, rival) < n_classes, "a class")
    return replace(hierarchy, straddlers=straddlers)


def _cascade(reader: Reader, fit: Fit, choice: Choice) -> None:
    samples, listed, method = fit.samples, reader.manifest["classifier"], fit.method(choice.method)
    for index, entry in enumerate(listed["hierarchies"]):
        shape = _choice(entry["shape"])
        hierarchy = _hierarchy(reader, index, samples.n_classes, entry)
        if fit.methods[shape.method].tree_stands_alone or shape == shape_of(choice):
            fit.methods[shape.method].hierarchies.put(shape, hierarchy)
    whole = dict(method.hierarchies.items())[shape_of(choice)]
    # A hedged descent has room for every node once, so it must never meet one twice.
    is_tree = len(whole.sets) == 2 * np.sum(whole.children[:, 0] >= 0) + 1
    check(not method.hedges or is_tree, "the tree")
    if choice.depth == 0 or method.sums(choice):
        return
    used = whole if method.hedges else whole.to_depth(choice.depth)
    inner = int(np.sum(used.children[:, 0] >= 0))
    basis = _basis_size(samples)
    count = basis if samples.linear else range(basis + 1)
    landmarks = reader.array("cascade/landmarks", np.int32, (count,), range(basis))
    branches = _scorers(reader, "cascade/branches", samples, len(landmarks), inner)
    deciders = fit.flat.scorers
    if listed["own_deciders"]:
        deciders = _scorers(reader, "cascade/deciders", samples, len(landmarks), samples.n_classes)
    method.restore(
        replace(choice, closer=None), Cascade(used, lay_routes(used, landmarks), branches, deciders)
    )


def _measurements(reader: Reader, classifier: Classifier) -> None:
    listed, tradeoff = reader.manifest["classifier"], classifier.tradeoff
    points = [Point(**point) for point in listed["points"]]
    shape, labels = (len(points), len(tradeoff.truth)), range(classifier.fit.samples.n_classes)
    answers = reader.array("points/predicted", np.int32, shape, labels)
    for point, predicted in zip(points, answers, strict=True):
        whole = replace(point, **tradeoff.accuracy_of(predicted))
        tradeoff.outcomes.put(_choice(vars(point.choice)), Outcome(whole, predicted))
    for entry in listed["calibrations"]:
        check(len(entry["coefficients"]) == N_CUES and entry["sharpness"] > 0, "a calibration")
        calibration = Calibration(entry["sharpness"], np.array(entry["coefficients"], float))
        classifier.calibrations.put(_choice(entry["choice"]), calibration)
