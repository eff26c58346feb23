"""The images that the user asks about, and what the current operating point says of them."""

import math
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from core.dataset.decode import THUMBNAIL_SIDE, Source, Unreadable, decode, thumbnail
from core.evaluation.prediction import Prediction
from core.features.inputs import Described, Failure
from core.features.kernels import Vectors
from core.hierarchy.graph import Hierarchy
from core.model.methods import method_named
from core.project.project import Project
from core.project.similarity import most_similar
from core.runtime.progress import Progress
from core.settings import FLAT, Choice
from explorer.state.jobs import JobRunner

SIMILAR = 5


@dataclass(frozen=True, eq=False)
class Query:
    name: str
    thumbnail: bytes
    vectors: Vectors
    row: int | None = None
    """In the dataset, if it is one of the project's own images."""
    file: Path | None = None
    """None for a picture that came from a browser or the clipboard: its name is only a name."""
    arrival: "Arrival | None" = None
    """What it was read from, if that was in memory."""


class Answer(NamedTuple):
    query: Query
    choice: Choice
    hierarchy: Hierarchy
    """The one whose nodes the prediction's steps name."""
    prediction: Prediction
    flat: Prediction
    similar: list[int]

    @property
    def has_probabilities(self) -> bool:
        """A plain cascade's branches have them only once it is calibrated."""
        return method_named(self.choice.method).hedges or not math.isnan(self.prediction.confidence)


class Arrival(NamedTuple):
    name: str
    source: Source
    file: Path | None = None
    """Where a source that is in memory was read from, if from a file."""


class _Received(NamedTuple):
    results: list[Query | Failure]
    answer: Answer | None
    """For the first image, if the operating point had its classifiers."""


class Queries(QObject):
    answered = Signal()
    arrived = Signal()
    """An image has been put on show."""
    received = Signal(object, object)
    """Some arrivals, and the queries that came of them."""
    rejected = Signal(str)

    def __init__(
        self,
        parent: QObject,
        project: Callable[[], Project | None],
        reading: JobRunner,
        answering: JobRunner,
    ) -> None:
        super().__init__(parent)
        self._reading, self._answering = reading, answering
        self._project = project
        self.dropped: list[Query] = []
        self.failures: list[Failure] = []
        self.current: Query | None = None
        self.answer: Answer | None = None
        self._arriving: list[Arrival] = []
        self._random = random.Random(0)

    @property
    def project(self) -> Project | None:
        return self._project()

    def start(self, keep: bool) -> None:
        """For another classifier. The user's images can stay if it describes them as before."""
        if not keep:
            self._reading.cancel()
            self.dropped, self.failures, self.current = [], [], None
        self._set(None)
        self.refresh()

    def add(self, arrivals: Sequence[Arrival]) -> None:
        """Images that are still being read from an earlier drop are kept."""
        if self.project:
            self._arriving = [*self._arriving, *arrivals] if self._reading.busy else list(arrivals)
            self._reading.run(
                partial(_receive, self.project, self.project.choice, self._arriving),
                partial(self._arrived, self.project, self._arriving),
            )

    def files(self) -> list[Path]:
        return [query.file for query in self.dropped if query.file]

    def descend(self, row: int) -> None:
        if project := self.project:
            if not project.is_described(row):
                self.rejected.emit("This image has not been described, so it has no descent.")
                return
            name = project.dataset.items[row].id
            self.show(Query(name, project.thumbnail(row), project.vector(row), row))

    def try_one(self) -> None:
        """A test image, drawn at random."""
        if project := self.project:
            self.descend(self._random.choice(project.dataset.test.tolist()))

    def show(self, query: Query | None) -> None:
        self.current = query
        self._answer()
        if query:
            self.arrived.emit()

    def refresh(self) -> None:
        """Ask again, as the operating point has changed. Nothing older stays on show."""
        if self.answer and self.project and self.answer.choice != self.project.choice:
            self.answer = None
            self.answered.emit()
        if self.current:
            self._answer()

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

    def _arrived(self, project: Project, arrivals: Sequence[Arrival], received: _Received) -> None:
        results, answer = received
        queries = [result for result in results if isinstance(result, Query)]
        failures = [result for result in results if isinstance(result, Failure)]
        self.dropped, self.failures = [*self.dropped, *queries], [*self.failures, *failures]
        if queries:
            self.current = queries[0]
            if (
                answer
                and self.project
                and project.trained is self.project.trained
                and _is_current(answer, project)
            ):
                self._answering.cancel()
                self._set(answer)
            else:
                self._answer()
            self.arrived.emit()
            read = {query.arrival for query in queries}
            self.received.emit(
                [one for one in arrivals if isinstance(one.source, Path) or one in read], queries
            )
        if failures:
            self.rejected.emit(complaint(failures, "classified"))


def complaint(failures: Sequence[Failure], done: str) -> str:
    lines = [f"{Path(f.path).name} cannot be {done}: {f.error}." for f in failures[:8]]
    more = [f"…and {len(failures) - 8:,} more."] if len(failures) > 8 else []
    return "\n".join(lines + more)


def _receive(
    project: Project, choice: Choice, arrivals: Sequence[Arrival], progress: Progress
) -> _Received:
    """Answering here spares the window a frame between the image and its path."""
    results = _read(project, arrivals, progress)
    first = next((result for result in results if isinstance(result, Query)), None)
    if first and project.measured(choice):
        return _Received(results, _answer(project, choice, first, progress))
    return _Received(results, None)


def _is_current(answer: Answer, project: Project) -> bool:
    """While it was on its way, a slider may have moved or a calibration ended."""
    return answer.choice == project.choice and not any(
        math.isnan(prediction.confidence) and project.is_calibrated(choice)
        for choice, prediction in ((answer.choice, answer.prediction), (FLAT, answer.flat))
    )


def _read(
    project: Project, arrivals: Sequence[Arrival], progress: Progress
) -> list[Query | Failure]:
    inputs = project.inputs
    paths = [one.source for one in arrivals if isinstance(one.source, Path)]
    described: list[tuple[Described | Failure, Arrival | None]] = [
        (inputs.of_content(one.name, one.source, progress), one)
        for one in arrivals
        if isinstance(one.source, bytes)
    ]
    described += [(item, None) for item in inputs.of_paths(paths, progress)]
    results, is_first = list[Query | Failure](), True
    for item, arrival in described:
        if isinstance(item, Failure):
            results.append(item)
            continue
        small, path = b"", Path(item.path)
        source, file = (arrival.source, arrival.file) if arrival else (path, path)
        if is_first:  # Only it is shown.
            with suppress(Unreadable):  # A vector need not have a picture.
                small = thumbnail(decode(source, project.found.scale, THUMBNAIL_SIDE))
            is_first = False
        results.append(Query(item.path, small, item.vectors, None, file, arrival))
    return results


def _answer(project: Project, choice: Choice, query: Query, progress: Progress) -> Answer:
    predictor, flat = (project.predictor(one, progress, wait=False) for one in (choice, FLAT))
    similar = [row for row in most_similar(project, query.vectors, SIMILAR + 1) if row != query.row]
    return Answer(
        query,
        choice,
        predictor.hierarchy,
        predictor.predict(query.name, query.vectors),
        flat.predict(query.name, query.vectors),
        similar[:SIMILAR],
    )
