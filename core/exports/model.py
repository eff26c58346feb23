"""The most accurate classifier as one ONNX file, which needs nothing of ours."""

import json
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from core.cascade.leave_one_out import TOP
from core.dataset.items import LEFT_OUT, SPARE, TRAIN
from core.evaluation.calibration import Calibration
from core.evaluation.classifier import Classifier
from core.exports.graphs import GRAPH_FORMATS
from core.features.embeddings import Embedding
from core.features.kernels import Kernel
from core.features.networks.graph import Graph, floats, picture
from core.findings.cautions import cautions
from core.model.fit import Fit, train_flat
from core.project.project import Project
from core.project.summary import averaging, gone_note, interval, missing_note
from core.project.training import up_to_date
from core.runtime.arrays import Floats
from core.runtime.atomic import replacing
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import FLAT

_MOST_BYTES = 2_000_000_000  # A protocol buffer holds no more.


def export_model(
    project: Project,
    path: str | PathLike[str],
    all_images: bool = False,
    *,
    progress: Progress | None = None,
) -> list[str]:
    """Write the flat classifier as an `.onnx`, and return what the user should know of it.

    Edits are trained first. With `all_images` it also learns from the held-out images and those
    past a cap. The accuracy that it states is still that of the classifier without them.
    """
    path, progress = Path(path), progress or Progress()
    if path.suffix.lower() != ".onnx":
        raise Refusal(f"{path} should end in .onnx for the model.")
    if why := why_no_model(project):
        raise Refusal(why)
    project.require_exportable(path)
    project = up_to_date(project.refreshed(progress), progress)
    point, classifier = project.point(FLAT, progress=progress), project.classifier
    notes: list[str] = []
    if all_images:
        classifier, notes = _on_all_images(project, progress)
    fit, calibration = classifier.fit, classifier.calibration(FLAT, progress)

    graph, n = Graph(), len(project.classes)
    encoders = [
        e for e in project.collection.encoders if isinstance(e, Embedding) and not e.is_glance
    ]
    given = picture("image") if encoders else floats("features", fit.samples.kernel.width)
    parts = [e.add_to(graph, graph.square("image", e.side), progress) for e in encoders]
    vector = graph.op("Concat", *parts or [given.name], axis=0)
    scores = graph.op("Div", _scores(graph, vector, fit), np.array(fit.temperature))
    result = _probabilities(graph, scores, calibration, n)
    if sum(array.nbytes for array in graph.weights.values()) > _MOST_BYTES:
        raise Refusal("This model would pass the 2 GB of an ONNX file. Lower --max-per-class.")
    model = graph.model(given, result, "probabilities", n)

    project.on_original_labels(FLAT, progress)
    warnings = [caution.text for caution in cautions(project)]
    taxonomy = project.graph(project.pictured(progress), progress=progress)
    facts = {
        "classes": project.classes,
        "groups": dict(zip(project.classes, project.parents, strict=True)),
        "features": project.settings.features,
        "scale": project.found.scale,
        "accuracy": point.accuracy,
        "accuracy_interval": [point.accuracy_low, point.accuracy_high],
        "accuracy_per_image": point.accuracy_per_image,
        "n_train": len(fit.samples.labels),
        "n_test": len(project.dataset.test),
        "all_images": all_images,
        "cautions": warnings,
    }
    model.producer_name = "Taxonomy Explorer"
    model.metadata_props.add(key="taxonomy", value=GRAPH_FORMATS[".json"](taxonomy))
    for key, value in facts.items():
        model.metadata_props.add(key=key, value=json.dumps(value, ensure_ascii=False))
    progress.report("Writing the model")
    with replacing(path) as file:
        file.write(model.SerializeToString())
    before = ", measured before the held-out images joined its training" * all_images
    return [
        f"Held-out accuracy: {point.accuracy:.1%} ({interval(point)}){before}. {averaging(point)}",
        *warnings,
        *missing_note(project),
        *notes,
    ]


def why_no_model(project: Project) -> str:
    """Why it gives no model; empty if it does."""
    if not project.has_classifier and len(project.classes) > 1:
        return f"There is no model yet. {project.dataset.why_unavailable()}"
    if not project.has_classifier:
        return "There is no model yet. Label some images of at least two classes, and train."
    if all(isinstance(encoder, Embedding) for encoder in project.collection.encoders):
        return ""
    return (
        f"A model can be exported with the features quick or best, or from vectors, and this "
        f"project has {project.settings.features}. Train it again with quick or best."
    )


def _on_all_images(project: Project, progress: Progress) -> tuple[Classifier, list[str]]:
    """With the kernel of the classifier that was tested; and a note of any that cannot be read."""
    collection, dataset, tested = project.collection, project.dataset, project.fit.samples
    wanted = (dataset.parts < LEFT_OUT) | (dataset.parts == SPARE)
    rows = np.flatnonzero(wanted & (dataset.labels < len(dataset.classes)))
    failures = collection.describe(rows, progress)
    rows = np.setdiff1d(rows, list(failures))
    parts = np.full(len(dataset.parts), LEFT_OUT)
    parts[rows] = TRAIN
    dataset = replace(dataset, parts=parts)
    samples = collection.samples(dataset, tested.kernel, progress, tested.linear or None)
    fit, timing = train_flat(samples, progress), collection.timing
    classifier = Classifier(dataset, collection.features, fit, timing, progress=progress)
    return classifier, gone_note([dataset.paths[row] for row in failures])


def _scores(graph: Graph, vector: str, fit: Fit) -> str:
    """Shape (n_classes,), as `ranking.ranked` has them."""
    samples, scorers = fit.samples, fit.flat.scorers
    weights, rows = scorers.dense, samples.landmarks
    if not samples.linear:
        rows, shape = np.unique(scorers.columns), (len(scorers.bias), len(samples.labels))
        support = csr_array((scorers.weights, scorers.columns, scorers.starts), shape=shape)
        weights = support[:, rows].toarray()
    if len(rows):
        vector = _kernel_values(graph, vector, samples.kernel, samples.vectors.reals[rows])
    return graph.linear(vector, (weights, scorers.bias), exact=True)


def _kernel_values(graph: Graph, vector: str, kernel: Kernel, others: Floats) -> str:
    """Distances come from a matrix product, of centred vectors so that float32 can hold them."""
    terms = []
    for _, start, stop, scale, weight in kernel.terms.tolist():
        centre = others[:, start:stop].mean(axis=0)
        own = graph.op("Sub", graph.rows(vector, start, stop), centre)
        theirs = others[:, start:stop] - centre
        partial = graph.linear(own, (-2 * theirs, (theirs**2).sum(axis=1)), exact=True)
        squares = graph.op("Add", partial, graph.op("ReduceSumSquare", own))
        likeness = graph.op("Exp", graph.op("Div", squares, np.array(-scale)))
        terms.append(graph.op("Mul", likeness, np.array(weight)))
    return graph.op("Sum", *terms)


def _probabilities(graph: Graph, scores: str, calibration: Calibration, n: int) -> str:
    """The first class gets the calibrated confidence, and the others share the rest.

    However low that confidence is, the first class stays the likeliest.
    """
    one = np.array(1.0)
    best, order = graph.ops("TopK", 2, scores, np.array([min(TOP, n)]))
    lead = graph.rows(graph.op("Softmax", best), 0, 1)
    lead = graph.op("Clip", lead, np.array(1e-4), np.array(1 - 1e-4))
    odds = graph.op("Log", graph.op("Div", lead, graph.op("Sub", one, lead)))
    score = graph.op("Clip", graph.rows(best, 0, 1), np.array(-30.0), np.array(30.0))
    layer = calibration.coefficients[None, :2], calibration.coefficients[-1:]
    cues = graph.op("Concat", odds, score, axis=0)
    confidence = graph.op("Sigmoid", graph.linear(cues, layer, exact=True))
    is_first = graph.op("Equal", np.arange(n), graph.rows(order, 0, 1))
    shares = graph.op("Softmax", graph.op("Where", is_first, np.array(-1e30), scores))
    second = graph.op("ReduceMax", shares)
    tie = graph.op("Div", second, graph.op("Add", second, one))
    first = graph.op("Max", confidence, graph.op("Add", tie, np.array(1e-4)))
    rest = graph.op("Mul", shares, graph.op("Sub", one, first))
    return graph.op("Where", is_first, first, rest)
