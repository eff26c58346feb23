"""The images that the user is trying, and what the current operating point says of them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from core.dataset.decode import THUMBNAIL_SIDE, Source, Unreadable, decode, thumbnail
from core.evaluation.comparison import most_similar
from core.hierarchy.graph import Hierarchy
from core.inputs import Described, describe_content, describe_inputs
from core.kernels import Vectors
from core.prediction import Failure, Prediction
from core.progress import Progress
from core.project import Project
from core.settings import FLAT, Choice
from explorer.jobs import Lane

SIMILAR = 5


@dataclass(frozen=True, eq=False)
class Trial:
    name: str
    thumbnail: bytes
    vectors: Vectors
    row: int | None = None
    """In the dataset, if it is one of the project's own images."""


class Answer(NamedTuple):
    trial: Trial
    choice: Choice
    hierarchy: Hierarchy
    """The one whose nodes the prediction's steps name."""
    prediction: Prediction
    flat: Prediction
    similar: list[int]

    @property
    def has_probabilities(self) -> bool:
        """A plain cascade's branches have them only once it is calibrated."""
        return self.choice.method == "hedged" or not math.isnan(self.prediction.confidence)


class Arrival(NamedTuple):
    name: str
    source: Source


class Trials(QObject):
    answered = Signal()
    listed = Signal()
    """The list of the user's images, or their predictions, changed."""
    arrived = Signal()
    """An image has been put on show."""
    rejected = Signal(str)

    def __init__(self, parent: QObject, reading: Lane, answering: Lane, listing: Lane) -> None:
        super().__init__(parent)
        self._reading, self._answering, self._listing = reading, answering, listing
        self.project: Project | None = None
        self.dropped: list[Trial] = []
        self.failures: list[Failure] = []
        self.predictions: dict[Trial, Prediction] = {}
        self.current: Trial | None = None
        self.answer: Answer | None = None
        self._arriving: list[Arrival] = []

    def start(self, project: Project) -> None:
        """The user's images stay through a retraining, which describes images in the same way."""
        if not self.project or self.project.corpus.vectors is not project.corpus.vectors:
            self.project = project
            self.clear()
        self.project = project
        self._set(None)
        self.refresh()

    def add(self, arrivals: Sequence[Arrival]) -> None:
        """Images that are still being read from an earlier drop are kept."""
        if self.project:
            self._arriving = [*self._arriving, *arrivals] if self._reading.busy else list(arrivals)
            self._reading.run(partial(_read, self.project, self._arriving), self._arrived)

    def descend(self, row: int) -> None:
        if self.project:
            corpus = self.project.corpus
            vectors = corpus.vectors.take(slice(row, row + 1))
            self.show(Trial(corpus.dataset.paths[row], corpus.thumbnails[row], vectors, row))

    def show(self, trial: Trial | None) -> None:
        self.current = trial
        self._answer()
        if trial:
            self.arrived.emit()

    def clear(self) -> None:
        self._reading.cancel()
        self._listing.cancel()
        self.dropped, self.failures, self.predictions = [], [], {}
        self.show(None)
        self.listed.emit()

    def refresh(self) -> None:
        """Ask again, as the operating point has changed. Nothing older stays on show."""
        if self.answer and self.project and self.answer.choice != self.project.choice:
            self.answer = None
            self.answered.emit()
        if self.current:
            self._answer()
        if self.project and self.dropped:
            self.predictions = {}
            self.listed.emit()
            self._listing.run(
                partial(_predict_all, self.project, self.project.choice, self.dropped), self._list
            )

    def _answer(self) -> None:
        if self.project and self.current:
            self._answering.run(
                partial(_answer, self.project, self.project.choice, self.current), self._set
            )
        else:
            self._answering.cancel()
            self._set(None)

    def _set(self, answer: Answer | None) -> None:
        self.answer = answer
        self.answered.emit()

    def _list(self, predictions: dict[Trial, Prediction]) -> None:
        self.predictions = predictions
        self.listed.emit()

    def _arrived(self, results: list[Trial | Failure]) -> None:
        trials = [result for result in results if isinstance(result, Trial)]
        failures = [result for result in results if isinstance(result, Failure)]
        self.dropped, self.failures = [*self.dropped, *trials], [*self.failures, *failures]
        if trials:
            self.current = trials[0]
            self.refresh()
            self.arrived.emit()
        if failures:
            lines = [f"{Path(f.path).name} cannot be classified: {f.error}." for f in failures[:8]]
            more = [f"…and {len(failures) - 8:,} more."] if len(failures) > 8 else []
            self.rejected.emit("\n".join(lines + more))


def _read(
    project: Project, arrivals: Sequence[Arrival], progress: Progress
) -> list[Trial | Failure]:
    encoders, kernel = project.corpus.encoders, project.fit.samples.kernel
    paths = [source for _, source in arrivals if isinstance(source, Path)]
    described: list[tuple[Described | Failure, Source]] = [
        (describe_content(name, source, encoders, kernel, progress), source)
        for name, source in arrivals
        if isinstance(source, bytes)
    ]
    described += [
        (item, Path(item.path)) for item in describe_inputs(paths, encoders, kernel, progress)
    ]
    results: list[Trial | Failure] = []
    for item, source in described:
        progress.report("Making thumbnails", len(results), len(described))
        if isinstance(item, Failure):
            results.append(item)
            continue
        small = b""
        with suppress(Unreadable):  # A vector need not have a picture.
            small = thumbnail(decode(source, THUMBNAIL_SIDE))
        results.append(Trial(item.path, small, item.vectors))
    return results


def _answer(project: Project, choice: Choice, trial: Trial, progress: Progress) -> Answer:
    predictor, flat = (project.predictor(one, progress, wait=False) for one in (choice, FLAT))
    similar = [row for row in most_similar(project, trial.vectors, SIMILAR + 1) if row != trial.row]
    return Answer(
        trial,
        choice,
        predictor.cascade.hierarchy,
        predictor.predict(trial.name, trial.vectors),
        flat.predict(trial.name, trial.vectors),
        similar[:SIMILAR],
    )


def _predict_all(
    project: Project, choice: Choice, trials: Sequence[Trial], progress: Progress
) -> dict[Trial, Prediction]:
    predictor = project.predictor(choice, progress, wait=False)
    predictions: dict[Trial, Prediction] = {}
    for trial in trials:
        progress.report("Classifying", len(predictions), len(trials))
        predictions[trial] = predictor.predict(trial.name, trial.vectors)
    return predictions
