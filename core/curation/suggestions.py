"""What the most accurate classifier says of every item, as the labels stand now."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.cascade.leave_one_out import ENOUGH_ANSWERS, Ranking
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, Revision
from core.evaluation.accept_threshold import AcceptThreshold
from core.evaluation.classifier import Classifier
from core.evaluation.ranking import unseen
from core.model.fit import train_flat
from core.project.project import Project
from core.runtime.arrays import Floats, Ints, Mask
from core.runtime.parallel import Memo
from core.runtime.progress import Progress

_MOST_KEPT = 60_000_000  # Kernel values.
# A `shift` from which a spot check is asked for, and from which nothing is accepted without one.
# Known fruit in new shops stayed under the second, and Caltech-101 with a fifth unseen passed it.
_UNLIKE, _FAR = 0.02, 0.1


@dataclass(frozen=True, eq=False)
class Suggestions:
    """Arrays are by the dataset's rows. A training image is judged with its scene left out."""

    classes: tuple[str, ...]
    labels: Ints
    """-1 for an item that has no vector."""
    confidence: Floats
    unfamiliar: Mask
    ranking: Ranking | None = None
    sureness: AcceptThreshold | None = None
    """None where the suggestions come from words, and nothing is known of how often they hold."""
    shift: float = 0.0
    """How unlike the new images are to those that it was tried on: see `AcceptThreshold`."""
    witnessed: Mask | None = None
    """The items whose label is a person's, and whose class has another scene to judge them by."""

    def label(self, row: int) -> str | None:
        return (
            self.classes[self.labels[row]]
            if row < len(self.labels) and self.labels[row] >= 0
            else None
        )

    @property
    def can_vouch(self) -> bool:
        """Whether what was measured says anything of these images."""
        return self.sureness is not None and self.shift < _FAR

    def sure_ones(self, sure: float) -> Mask:
        least = self.sureness.threshold(sure) if self.sureness and self.can_vouch else np.inf
        return (self.confidence >= least) & ~self.unfamiliar

    def why_none(self, sure: float) -> str:
        """Why no answer of a batch is that sure."""
        if not self.sureness:
            return "Nothing is known of how often a sorting by names is right."
        if not self.can_vouch:
            return "These images are too unlike those that the classifier was tried on."
        if self.sureness.threshold(sure) == np.inf:
            return self.sureness.why_no_threshold(sure)
        return "None of these is that sure."

    @property
    def why_check(self) -> str:
        """Why a spot check is wanted; empty if none is."""
        if self.sureness and len(self.sureness.known) < ENOUGH_ANSWERS:
            return "Too few of a person's labels are held out to say how often it is right."
        if self.shift >= _UNLIKE:
            return "These images are unlike those that the classifier was tried on."
        return ""


class Suggester:
    """Follows the edits by training only the flat classifier, on kernel values that it keeps."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lock = threading.Lock()
        self._columns: dict[int, Floats] = {}
        self._latest: Memo[tuple[Edit, ...], Suggestions | None] = Memo(size=1)

    def serves(self, project: Project) -> bool:
        return project.collection is self._project.collection

    def suggest(self, edits: Sequence[Edit], progress: Progress) -> Suggestions | None:
        """None until two classes have labels."""
        return self._latest.get(tuple(edits), lambda: self._made(edits, progress), progress)

    def _made(self, edits: Sequence[Edit], progress: Progress) -> Suggestions | None:
        project, collection = self._project, self._project.collection
        rows = collection.described(progress)
        if project.has_classifier and project.is_trained and tuple(edits) == project.applied:
            dataset, classifier, values = project.dataset, project.classifier, None
        else:
            dataset = Revision(collection.dataset, edits).dataset(project.settings.seed)
            dataset = dataset.without(dict.fromkeys(np.setdiff1d(dataset.used, rows).tolist(), ""))
            if len(dataset.classes) < 2:
                return None
            with self._lock:
                classifier, values = self._trained(dataset, rows, progress)
        n, there = len(dataset.items), np.isin(np.arange(len(dataset.items)), rows)
        ranking = unseen(classifier.fit, dataset, collection.features, rows, progress, values)
        ranking = ranking.take(np.maximum(there.cumsum() - 1, 0))
        new, unfamiliar = np.setdiff1d(rows, dataset.train), np.zeros(n, bool)
        unfamiliar[new] = classifier.unfamiliar(
            collection.features.take(new), ranking.labels[new], progress
        )
        witnessed = there & (ranking.truth >= 0)
        witnessed[dataset.train] = classifier.fit.samples.proven
        witnessed[dataset.model_labelled] = False
        sureness = classifier.accept_threshold(progress)
        # A check says nothing of images that have been added since.
        since = dataset.unlabelled > dataset.checked.max(initial=0)
        if 2 * since.sum() > len(since):
            sureness = sureness.unchecked()
        return Suggestions(
            dataset.classes,
            np.where(there, ranking.labels, -1),
            sureness.confidence(ranking) * there,
            unfamiliar,
            ranking,
            sureness,
            sureness.shift(sureness.standing(ranking)[np.intersect1d(_batch(dataset), rows)]),
            witnessed,
        )

    def _trained(
        self, dataset: Dataset, rows: Ints, progress: Progress
    ) -> tuple[Classifier, Floats | None]:
        project, collection, train = self._project, self._project.collection, dataset.train
        known = project.fit.samples if project.has_classifier else None
        kernel = known.kernel if known else collection.plain_kernel()
        samples = collection.samples(dataset, kernel, progress, known.linear if known else None)
        values = None
        if not samples.linear and len(rows) * len(train) <= _MOST_KEPT:
            if new := [row for row in train.tolist() if row not in self._columns]:
                take = collection.features.take
                found = kernel.between(take(np.array(new)), take(rows), progress)
                self._columns.update(zip(new, found, strict=True))
            values = np.array([self._columns[row] for row in train.tolist()]).T
            matrix = values[np.searchsorted(rows, train)].astype(float, order="C")
            samples = replace(samples, matrix=matrix)
        fit = train_flat(samples, progress)
        return Classifier(
            dataset, collection.features, fit, collection.timing, None, progress
        ), values


def suggestions_of(project: Project, progress: Progress) -> Suggestions | None:
    """With all its edits, trained or not."""
    return Suggester(project).suggest(project.annotations.edits, progress)


def _batch(dataset: Dataset) -> Ints:
    """The inbox, with what was accepted from among it: the rest alone would look strange."""
    waiting = dataset.unlabelled
    if not len(waiting):
        return waiting
    accepted = dataset.model_labelled
    return np.union1d(waiting, accepted[(waiting[0] < accepted) & (accepted < waiting[-1])])
