"""Keeping the images that the user drops, pastes or chooses, as unlabelled items."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal

from core.features.estimates import absent_networks, fetch_networks
from core.features.inputs import Described, Failure
from core.findings.queue import INBOX
from core.project.adding import add_described, kept
from core.project.project import Project
from core.runtime.progress import Progress
from explorer.state.explorer import ExplorerState
from explorer.state.queries import Arrival, Query, complaint
from explorer.state.ready import warmed


class _Batch(NamedTuple):
    project: Project
    """As it was when they arrived."""
    arrivals: Sequence[Arrival]
    queries: Sequence[Query] | None
    """The same images, if they have been described for their descent."""


class Inbox(QObject):
    """It waits for the descent and for training, and then adds to the open document."""

    held = Signal(str)
    """The networks that dropped images are waiting for."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state)
        self._state, self._runner = state, state.runners["adding"]
        self._batches: list[_Batch] = []
        self._held: list[Arrival] = []
        self._running = False
        state.queries.received.connect(self._queue)
        state.opened.connect(self._forget)
        state.activity_changed.connect(self._advance, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._batches)

    def receive(self, arrivals: Sequence[Arrival]) -> None:
        if absent := self._absent():
            if not (self._held and self._state.runners["training"].busy):  # Else it is answered.
                self.held.emit(absent)
            self._held += arrivals
        elif self._state.trained:
            self._state.queries.add(arrivals)
        else:
            self._queue(arrivals, None)
            self._advance()

    def download(self) -> None:
        """If it fails, the question is put again."""
        if project := self._state.project:
            fetch = partial(fetch_networks, project.settings, project.inputs.encoders)
            again = partial(self.held.emit, self._absent())
            self._state.runners["training"].run(fetch, lambda _: None, again)

    def let_go(self) -> None:
        self._held = []

    def _absent(self) -> str:
        project = self._state.project
        return absent_networks(project.settings, project.inputs.encoders) if project else ""

    def _queue(self, arrivals: Sequence[Arrival], queries: Sequence[Query] | None) -> None:
        if project := self._state.project:
            self._batches.append(_Batch(project, arrivals, queries))

    def _forget(self) -> None:
        self._running, self._batches, self._held = False, [], []
        self._runner.cancel()

    def _advance(self) -> None:
        state, project = self._state, self._state.project
        if self._running and not self._runner.busy:  # It was cancelled, or it failed.
            self._running, self._batches = False, self._batches[1:]
        if self._running or not project or state.runners["training"].busy:
            return
        if self._held and not self._absent():
            arrivals, self._held = self._held, []
            self.receive(arrivals)
        elif self._batches:
            self._running = True
            self._runner.run(
                partial(_grown, project, self._batches[0]), partial(self._take, project)
            )

    def _take(self, base: Project, grown: tuple[Project, list[Failure]]) -> None:
        state, self._running, (more, failures) = self._state, False, grown
        if more is not base and (state.runners["training"].busy or not state.adopt(more, base)):
            return  # It is done again, for the project that comes of the training.
        batch = self._batches.pop(0)
        if count := len(more.found.items) - len(base.found.items):
            state.told.emit(f"Added {count:,} to the inbox, under Review.")
            if batch.queries is None:
                state.curation.review(INBOX)
        if failures:
            state.refused.emit(complaint(failures, "added"))


def _grown(project: Project, batch: _Batch, progress: Progress) -> tuple[Project, list[Failure]]:
    files = [_file_of(arrival) for arrival in batch.arrivals]
    if batch.queries is None or batch.project.inputs != project.inputs:
        more, failures = add_described(project, project.inputs.of_paths(files, progress), progress)
        return warmed(more), failures
    own = dict(zip(batch.arrivals, files, strict=True))
    described = [
        Described(str(own[query.arrival]) if query.arrival else query.name, query.vectors)
        for query in batch.queries
    ]
    more, failures = add_described(project, described, progress)
    return warmed(more), failures


def _file_of(arrival: Arrival) -> Path:
    """A browser's file has gone by now, and a pasted picture never had one."""
    if not isinstance(arrival.source, bytes):
        return Path(arrival.source)
    if arrival.file and arrival.file.is_file():
        return arrival.file
    return kept(arrival.name, arrival.source)
