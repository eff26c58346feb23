"""The findings behind the queue, found one after another in the background."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from core.findings import queue
from core.findings.catalogue import FINDINGS
from core.findings.duplicates import all_but_best, certain
from core.findings.finding import Finding
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice
from explorer.state.explorer import ExplorerState
from explorer.state.layout import REVIEW

_REST = 1_500  # Milliseconds without a move of the sliders, before the queue is counted unasked.
_FOLLOW_EDITS = ("edits", "branches", queue.SPOT_CHECK)


class Review(QObject):
    changed = Signal()
    """A finding has come or gone."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state)
        self._state, self._runner = state, state.runners["findings"]
        self.found: dict[str, Finding] = {}
        self._batches: dict[str, list[queue.Batch]] = {}
        self._asked: dict[str, object] = {}
        """What each finding was last asked of. One that failed is not asked for again unbidden."""
        self._at_ease = False
        self._listed: tuple[object, dict[str, list[queue.Batch]]] = None, {}
        state.opened.connect(self._forget)
        state.project_changed.connect(self._forget)
        state.items_changed.connect(self._renew)
        self._rest = QTimer(self, singleShot=True, interval=_REST)
        self._rest.timeout.connect(self._begin_unasked)
        for signal in (state.runners["sweep"].changed, state.choice_changed):
            signal.connect(self._rest.start)
        state.curation.turned.connect(self._retry)
        for signal in (state.layout.changed, state.annotations_changed):
            signal.connect(self._advance)

    def is_possible(self, topic: str) -> bool:
        if topic == "metadata":
            return bool(self._state.trained and self._state.trained.found.metadata)
        needs_classifier = topic in FINDINGS and FINDINGS[topic].needs_classifier
        return bool(self._state.trained if needs_classifier else self._state.project)

    def batches(self, topic: str) -> list[queue.Batch]:
        """What is still open."""
        if not (revision := self._state.curation.revision):
            return []
        if self._listed[0] is not revision:
            self._listed = revision, {}
        if topic not in self._listed[1]:
            self._listed[1][topic] = queue.queue(topic, self._batches, revision)
        return self._listed[1][topic]

    def count(self, topic: str) -> int:
        """Of the images that need a decision."""
        if topic != queue.DUPLICATES or not (revision := self._state.curation.revision):
            return queue.count(self.batches(topic))
        some = {topic: queue.pressing(self._batches.get(topic, ()))}
        return queue.count(queue.queue(topic, some, revision))

    def is_pending(self, topic: str) -> bool:
        kinds = queue.QUEUED if topic == queue.EVERYTHING else (topic,)
        return self._runner.busy and any(
            kind in FINDINGS and self.is_possible(kind) and kind not in self.found for kind in kinds
        )

    def keep_best(self, row: int | None = None) -> None:
        """Of the duplicates of one image, or else of all copies and near copies."""
        if (project := self._state.project) and (found := self.found.get(queue.DUPLICATES)):
            own = [one.rows for one in self.batches(queue.DUPLICATES) if row in one.rows]
            edits = all_but_best(project, certain(found) if row is None else own[:1])
            self._state.editor.edit(*edits)
            self._state.told.emit(f"Left out {len(edits):,}. Undo brings them back.")

    def _forget(self) -> None:
        self.found, self._batches, self._at_ease = {}, {}, False
        self._renew()

    def _renew(self) -> None:
        """Items keep their rows, so what was found stays until it has been found again."""
        self._runner.cancel()
        self._asked, self._listed = {}, (None, {})
        self._advance()
        self.changed.emit()

    def _begin_unasked(self) -> None:
        project, busy = self._state.project, self._state.runners["sweep"].busy
        self._at_ease = bool(project and not busy and queue.is_cheap(project))
        self._advance()

    def _retry(self) -> None:
        """What to ask next depends on every label, so it is found anew each time."""
        self.found.pop("next", None)
        self._batches.pop("next", None)
        self._listed = None, {}
        self._asked = {kind: one for kind, one in self._asked.items() if kind in self.found}
        self._runner.cancel()
        self._advance()

    def _advance(self) -> None:
        state, topic = self._state, self._state.curation.topic
        shown = state.layout.page == REVIEW
        if not (project := state.project) or self._runner.busy or not (shown or self._at_ease):
            return
        for name in filter(self.is_possible, (topic, *queue.QUEUED)[not shown :]):
            if kind := FINDINGS.get(name):
                choice = kind.follows_choice and project.choice
                asked = choice, name in _FOLLOW_EDITS and project.annotations
                if asked != self._asked.get(name):
                    self._asked[name] = asked
                    work = partial(_find, name, project, project.choice)
                    self._runner.run(work, partial(self._take, name), self.changed.emit)
                    return
        self._at_ease = False

    def _take(self, name: str, found: tuple[Finding, list[queue.Batch]]) -> None:
        (self.found[name], self._batches[name]), self._listed = found, (None, {})
        self._advance()
        self.changed.emit()


def _find(
    name: str, project: Project, choice: Choice, progress: Progress
) -> tuple[Finding, list[queue.Batch]]:
    finding = FINDINGS[name].find(project, choice, progress)
    return finding, queue.batches_of(name, finding)
