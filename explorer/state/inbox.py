"""Keeping the images that the user drops, pastes or chooses, as unlabelled items."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal

from core.features.inputs import Described, Failure
from core.project.adding import add, add_described, grow
from core.project.journal import kept
from core.project.project import Project
from core.runtime.progress import Progress
from explorer.state.curation import Scope
from explorer.state.explorer import ExplorerState
from explorer.state.queries import Arrival, Query, complaint


class _Batch(NamedTuple):
    project: Project
    arrivals: Sequence[Arrival]
    queries: Sequence[Query] | None
    """The same images, if they have been described for their descent."""


class _Grown(NamedTuple):
    project: Project
    files: list[Path]
    failures: list[Failure]


class Inbox(QObject):
    """It waits for the descent and for training, and then adds to the open project in place."""

    added = Signal(object)
    """The files and folders from which new items came."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state)
        self._state, self._runner = state, state.runners["adding"]
        self._batches: list[_Batch] = []
        self._running = False
        state.queries.received.connect(self._queue)
        state.activity_changed.connect(self._advance, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._batches)

    def receive(self, arrivals: Sequence[Arrival]) -> None:
        if self._state.project:
            self._state.queries.add(arrivals)
        else:
            self._queue(arrivals, None)
            self._advance()

    def _queue(self, arrivals: Sequence[Arrival], queries: Sequence[Query] | None) -> None:
        if project := self._state.curation.project:
            self._batches.append(_Batch(project, arrivals, queries))

    def _advance(self) -> None:
        state, project = self._state, self._state.curation.project
        if self._running and not self._runner.busy:  # It was cancelled, or it failed.
            self._running, self._batches = False, self._batches[1:]
        if self._running or not project or state.runners["training"].busy:
            return
        self._batches = [b for b in self._batches if b.project.dataset.root == project.dataset.root]
        if self._batches:
            self._running = True
            self._runner.run(
                partial(_grown, project, self._batches[0]), partial(self._take, project)
            )

    def _take(self, project: Project, grown: _Grown) -> None:
        state, self._running = self._state, False
        if project is not state.curation.project or state.runners["training"].busy:
            return  # It is done again, for the project that comes of the training.
        batch = self._batches.pop(0)
        if count := grow(project, grown.project):
            self.added.emit(grown.files)
            state.curation.start(project)
            state.told.emit(f"Added {count:,} to the inbox, on the Images page.")
            if batch.queries is None:
                state.curation.browse(Scope("Inbox", inbox=True))
        if grown.failures:
            state.refused.emit(complaint(grown.failures, "added"))


def _grown(project: Project, batch: _Batch, progress: Progress) -> _Grown:
    files = [_file_of(arrival) for arrival in batch.arrivals]
    if batch.queries is None or not batch.project.shares_items_with(project):
        more, failures = add(project, files, progress=progress)
    else:
        own = dict(zip(batch.arrivals, files, strict=True))
        described = [
            Described(str(own[query.arrival]) if query.arrival else query.name, query.vectors)
            for query in batch.queries
        ]
        more, failures = add_described(project, described, progress)
    return _Grown(more, [file.absolute() for file in files], failures)


def _file_of(arrival: Arrival) -> Path:
    """A browser's file has gone by now, and a pasted picture never had one."""
    if not isinstance(arrival.source, bytes):
        return Path(arrival.source)
    if arrival.file and arrival.file.is_file():
        return arrival.file
    return kept(arrival.name, arrival.source)
