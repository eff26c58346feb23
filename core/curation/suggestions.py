"""What the most accurate classifier says of every item, as the labels stand now."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.cascade.samples import needs_linear
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, Revision
from core.evaluation.accept_threshold import AcceptThreshold, Ranking, check_sure, ranked
from core.evaluation.classifier import Classifier
from core.evaluation.novelty import UNFAMILIAR, likeness
from core.evaluation.prediction import Group, Prediction
from core.features.inputs import Described, Failure, Paths
from core.features.kernels import Vectors
from core.hierarchy.graph import ClassSet
from core.model.fit import train_flat
from core.project.project import Project
from core.runtime.arrays import Floats, Ints, Mask, members
from core.runtime.progress import Progress
from core.settings import FLAT

EVERYTHING = "anything"
_MOST_KEPT = 60_000_000  # Kernel values.


@dataclass(frozen=True, eq=False)
class Suggestions:
    """Arrays are by the dataset's rows. A training image is judged as if it had been left out."""

    classes: tuple[str, ...]
    labels: Ints
    """-1 for an item that has no vector."""
    confidence: Floats
    unfamiliar: Mask
    ranking: Ranking | None = None
    sureness: AcceptThreshold | None = None
    """None where the suggestions come from words, and nothing is known of how often they hold."""

    def label(self, row: int) -> str | None:
        return (
            self.classes[self.labels[row]]
            if row < len(self.labels) and self.labels[row] >= 0
            else None
        )

    def sure_ones(self, sure: float) -> Mask:
        least = self.sureness.threshold(sure) if self.sureness else np.inf
        return (self.confidence >= least) & ~self.unfamiliar

    def groups(self, project: Project, rows: Ints, sure: float, progress: Progress) -> list[Group]:
        """For each row, the smallest node of the project's taxonomy that is sure enough."""
        nodes, predictions = _nodes(project, self.classes, progress), np.full(len(rows), -1)
        if self.sureness and (whole := self.ranking):
            own = Ranking(rows, whole.classes[rows], whole.scores[rows], whole.own[rows])
            predictions = self.sureness.groups(own, list(nodes), sure)
        predictions[self.unfamiliar[rows]] = -1
        groups = [
            Group(name, tuple(self.classes[label] for label in node))
            for node, name in nodes.items()
        ] + [Group(EVERYTHING, self.classes)]
        return [
            Group(self.classes[label], (self.classes[label],)) if accepted else groups[node]
            for label, accepted, node in zip(
                self.labels[rows], self.sure_ones(sure)[rows], predictions, strict=True
            )
        ]


class Suggester:
    """Follows the edits by training only the flat classifier, on kernel values that it keeps."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lock = threading.Lock()
        self._columns: dict[int, Floats] = {}

    def suggest(self, edits: Sequence[Edit], progress: Progress) -> Suggestions | None:
        """None until two classes have labels."""
        project, collection = self._project, self._project.collection
        revision = Revision(collection.dataset, edits)
        dataset = revision.dataset(project.settings.seed)
        rows = collection.described(progress)
        dataset = dataset.without(dict.fromkeys(np.setdiff1d(dataset.used, rows).tolist(), ""))
        if len(dataset.classes) < 2:
            return None
        vectors = collection.features.take(rows)
        with self._lock:
            classifier, values = self._trained(dataset, rows, vectors, progress)
        answers = _judged(classifier, dataset, revision, vectors, progress, values, rows)
        return _by_row(answers, rows, len(dataset.items))

    def _trained(
        self, dataset: Dataset, rows: Ints, vectors: Vectors, progress: Progress
    ) -> tuple[Classifier, Floats | None]:
        project, collection, train = self._project, self._project.collection, dataset.train
        kernel = project.fit.samples.kernel if project.has_classifier else collection.plain_kernel()
        linear = needs_linear(len(train), 0) or (
            project.has_classifier and project.fit.samples.linear
        )
        values = None
        if not linear and len(rows) * len(train) <= _MOST_KEPT:
            if new := [row for row in train.tolist() if row not in self._columns]:
                found = kernel.between(collection.features.take(np.array(new)), vectors, progress)
                self._columns.update(zip(new, found, strict=True))
            values = np.array([self._columns[row] for row in train.tolist()]).T
        known = project.dataset
        if (
            project.has_classifier
            and dataset.classes == known.classes
            and all(
                np.array_equal(a, b)
                for a, b in (
                    (train, known.train),
                    (dataset.labels[known.used], known.labels[known.used]),
                )
            )
        ):
            return project.classifier, values
        samples = collection.samples(dataset, kernel)
        if values is not None:
            samples = replace(
                samples, matrix=values[np.searchsorted(rows, train)].astype(float, order="C")
            )
        fit = train_flat(samples.made_linear(progress) if linear else samples, progress)
        return Classifier(
            dataset, collection.features, fit, collection.timing, progress=progress
        ), values


def accept_sure(project: Project, sure: float, *, progress: Progress | None = None) -> list[Edit]:
    """The edits that give unlabelled images their suggested labels, where those are that sure."""
    check_sure(sure)
    suggestions = Suggester(project).suggest(project.annotations.edits, progress or Progress())
    if not suggestions:
        return []
    return accepting(project.revision(), suggestions, np.flatnonzero(suggestions.sure_ones(sure)))


def accepting(revision: Revision, suggestions: Suggestions, rows: Iterable[int]) -> list[Edit]:
    """For those of the rows that have no label and are not left out."""
    return [
        Edit("accept", revision.source.items[row].id, label)
        for row in rows
        if revision.labels[row] is None
        and not revision.is_left_out(row)
        and (label := suggestions.label(row))
    ]


def classify_surely(
    project: Project, paths: Paths, sure: float, *, progress: Progress | None = None
) -> list[Prediction | Failure]:
    """The flat classifier's answers, each with `accepted` and the `group` that is that sure."""
    batches = classify_surely_in_batches(project, paths, sure, progress or Progress())
    return [answer for batch in batches for answer in batch]


def classify_surely_in_batches(
    project: Project, paths: Paths, sure: float, progress: Progress
) -> Iterator[list[Prediction | Failure]]:
    check_sure(sure)
    project = project.refreshed(progress)
    classifier, revision = project.answering, Revision(project.found, project.applied)
    predictor = classifier.predictor(FLAT, progress)

    def answers(read: Sequence[Described]) -> Iterator[Prediction]:
        vectors = Vectors(*map(np.concatenate, zip(*(one.vectors for one in read), strict=True)))
        predictions = _judged(classifier, project.dataset, revision, vectors, progress.quiet())
        groups = predictions.groups(project, np.arange(len(read)), sure, progress)
        for one, accepted, group in zip(
            read, predictions.sure_ones(sure).tolist(), groups, strict=True
        ):
            yield replace(predictor.predict(*one), accepted=accepted, group=group)

    for batch, _ in project.inputs.in_batches(paths, progress):
        judged = answers([one for one in batch if not isinstance(one, Failure)])
        yield [one if isinstance(one, Failure) else next(judged) for one in batch]


def _judged(
    classifier: Classifier,
    dataset: Dataset,
    revision: Revision,
    images: Vectors,
    progress: Progress,
    values: Floats | None = None,
    rows: Ints | None = None,
) -> Suggestions:
    """`rows` are given where the images are the dataset's own."""
    fit, samples = classifier.fit, classifier.fit.samples
    ranking, trained = ranked(fit, images, progress, values), np.zeros(images.n, bool)
    if rows is not None:
        trained = np.isin(rows, dataset.train)
        ranking.classes[trained], ranking.scores[trained] = (
            fit.flat.left_out.classes,
            fit.flat.left_out.scores,
        )
    sureness = AcceptThreshold(
        classifier.validation, np.isin(dataset.train, list(revision.accepted)), progress
    )
    unfamiliar = np.zeros(images.n, bool)
    both = (members(labels, samples.n_classes) for labels in (ranking.labels, samples.labels))
    for taken, own in zip(*both, strict=True):
        progress.check()
        if len(taken := taken[~trained[taken]]):
            alike = likeness(samples, images.take(taken), samples.vectors.take(own))
            unfamiliar[taken] = [classifier.familiarity.of(value) < UNFAMILIAR for value in alike]
    confidence = sureness.confidence(ranking)
    return Suggestions(dataset.classes, ranking.labels, confidence, unfamiliar, ranking, sureness)


def _by_row(predictions: Suggestions, rows: Ints, n: int) -> Suggestions:
    assert predictions.ranking
    places = np.full(n, -1)
    places[rows] = np.arange(len(rows))
    there, whole = places >= 0, predictions.ranking
    return replace(
        predictions,
        labels=np.where(there, predictions.labels[places], -1),
        confidence=predictions.confidence[places] * there,
        unfamiliar=predictions.unfamiliar[places] & there,
        ranking=Ranking(places, whole.classes[places], whole.scores[places], whole.own[places]),
    )


def _nodes(project: Project, classes: Sequence[str], progress: Progress) -> dict[ClassSet, str]:
    """The inner nodes of the taxonomy, in the numbers of `classes`, each with a name."""
    if not project.has_classifier:
        return {}
    numbers = {name: label for label, name in enumerate(classes)}
    hierarchy = project.hierarchy(project.clearest(progress), progress)
    names, nodes = project.names_in(hierarchy), {}
    for node in hierarchy.sets[1:]:
        own = [name for label in node if (name := project.classes[label]) in numbers]
        if len(own) > 1:
            listed = (
                f"{', '.join(own[:-1])} or {own[-1]}"
                if len(own) < 4
                else f"one of {len(own):,} classes"
            )
            nodes[tuple(sorted(numbers[name] for name in own))] = (
                names[node].text if node in names else listed
            )
    return nodes
