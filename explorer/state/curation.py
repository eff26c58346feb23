"""The items as the user works through them: their labels now, and what is suggested for them.

Unlike the rest of the state, it needs no classifier.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from core.curation.accepting import accepting, sure_nodes
from core.curation.browsing import SURE
from core.curation.suggestions import Suggester, Suggestions
from core.curation.words import sorted_into
from core.dataset.edits import Edit, Revision
from core.dataset.spot_check import USUAL_SIZE
from core.findings.queue import EVERYTHING, SPOT_CHECK
from core.project.project import Project
from explorer.state.editor import Editor
from explorer.state.jobs import JobRunner
from explorer.state.layout import IMAGES, REVIEW, Layout

_REST = 300  # Milliseconds after a decision, before the suggestions follow it.


class Scope(NamedTuple):
    """Some items to look at."""

    title: str
    rows: Sequence[int] | None = None
    """In the order in which to show them. None is all."""
    name: str = ""
    """The label that they are about to get, once the user has looked them over."""


class Curation(QObject):
    relabelled = Signal()
    suggested = Signal()
    hedged = Signal()
    """`nodes` has come."""
    scoped = Signal()
    """The user has asked to see `scope`."""
    turned = Signal()
    """The user has asked to review `topic`."""

    def __init__(
        self,
        parent: QObject,
        editor: Editor,
        layout: Layout,
        runners: Mapping[str, JobRunner],
        project: Callable[[], Project | None],
    ) -> None:
        super().__init__(parent)
        self._editor, self._layout, self._project = editor, layout, project
        self._runner, self._hedging = runners["suggesting"], runners["hedging"]
        self.suggestions: Suggestions | None = None
        self.nodes: dict[int, str] = {}
        """What an unlabelled image surely is, where its class is in doubt."""
        self.topic = EVERYTHING
        self.drawn: list[int] = []
        """The images of the spot check that is under way, or has just ended."""
        self.scope = Scope("All images")
        self.scoped_at: Revision | None = None
        """The labels as they stood when the scope was asked for."""
        self.words: tuple[str, ...] = ()
        """Names of classes that were typed. They give the suggestions until each has a label."""
        self.sure = SURE
        """How sure a suggestion must be, to be accepted unseen."""
        self._edits: tuple[Edit, ...] = ()
        self.suggester: Suggester | None = None
        self._wanted = False
        self._rest = QTimer(self, singleShot=True, interval=_REST)
        self._rest.timeout.connect(self._suggest)
        editor.changed.connect(self._follow_edits)
        layout.changed.connect(self._end_check)

    @property
    def revision(self) -> Revision | None:
        return project.revision() if (project := self._project()) else None

    def forget(self) -> None:
        """All that was about the last document."""
        self.suggestions, self.scope, self.words = None, Scope("All images"), ()
        self.topic, self.drawn, self.nodes, self._wanted = EVERYTHING, [], {}, False

    def start(self) -> None:
        """The project has other items, or has been trained."""
        if not (project := self._project()):
            return
        if self.suggestions and len(self.suggestions.labels) != len(project.dataset.items):
            self.suggestions = None
        self.suggester, self._edits = Suggester(project), project.annotations.edits
        self._runner.cancel()
        self._suggest()

    def close(self) -> None:
        self._rest.stop()

    def browse(self, scope: Scope) -> None:
        self.scope, self.scoped_at = scope, self.revision
        if self.drawn:
            self.topic, self.drawn = EVERYTHING, []
        self.scoped.emit()
        self._layout.turn_to(IMAGES)

    def review(self, topic: str) -> None:
        """The whole queue, the inbox, or a kind of finding."""
        revision = self.revision if topic == SPOT_CHECK else None
        self.topic = topic
        self.drawn = revision.to_spot_check(USUAL_SIZE).tolist() if revision else []
        self.turned.emit()
        self._layout.turn_to(REVIEW)

    @property
    def left_to_check(self) -> int:
        return len(set(self.drawn) - self.revision.reviewed) if self.revision else 0

    def _end_check(self) -> None:
        if self.drawn and self._layout.page != REVIEW and not self.left_to_check:
            self.topic, self.drawn = EVERYTHING, []

    def want_suggestions(self) -> None:
        """They cost a description of every image, so none are made until a view needs them."""
        if not self._wanted:
            self._wanted = True
            self._suggest()

    def set_sure(self, sure: float) -> None:
        self.sure, self.nodes = sure, {}
        if (project := self._project()) and self.suggestions:
            work = partial(sure_nodes, project, self.suggestions, sure)
            self._hedging.run(work, self._show_nodes)
        self.suggested.emit()

    def sure_ones(self) -> list[int]:
        """Those in the inbox whose suggestions are sure enough."""
        if not (self.revision and self.suggestions):
            return []
        rows = self.revision.inbox()
        return list(rows[self.suggestions.sure_ones(self.sure)[rows]].tolist())

    def sort_into(self, words: Sequence[str]) -> None:
        self.words, self._wanted = tuple(words), True
        self._suggest()

    # Decisions. Each is one step to undo.

    def label(self, rows: Sequence[int], name: str) -> None:
        """One that was left out comes back, or its new label would be of no use."""
        if (revision := self.revision) and rows and name.strip():
            moves = revision.moving("relabel", self._ids(rows), name)
            self._editor.edit(*moves, *revision.bringing_back(rows))

    def label_group(self, rows: Sequence[int], name: str) -> None:
        """Looks put them together, so the labels count as the model's, and never test."""
        if (revision := self.revision) and rows:
            self._editor.edit(*revision.moving("accept", self._ids(rows), name))

    def accept(self, rows: Sequence[int]) -> None:
        """Take the suggestions: as the model's where there was no label, else as corrections.

        In a spot check each image is looked at, so the label that its tile shows is the user's.
        """
        revision, predictions = self.revision, self.suggestions
        if revision and set(self.drawn).issuperset(rows):
            shown = (
                revision.labels[r] or (predictions.label(r) if predictions else "") for r in rows
            )
            pairs = zip(self._ids(rows), shown, strict=True)
            self._editor.edit(*(Edit("relabel", image, name) for image, name in pairs if name))
        elif revision and predictions:
            corrections = [
                Edit("relabel", revision.source.items[row].id, label)
                for row in rows
                if revision.labels[row] is not None
                and not revision.is_left_out(row)
                and (label := predictions.label(row))
            ]
            self._editor.edit(*accepting(revision, predictions, rows), *corrections)

    def confirm(self, rows: Iterable[int]) -> None:
        if revision := self.revision:
            labelled = self._ids(row for row in rows if revision.labels[row] is not None)
            self._editor.edit(*(Edit("confirm", target) for target in labelled))

    def leave_out(self, rows: Iterable[int]) -> None:
        self._editor.edit(*(Edit("leave out image", target) for target in self._ids(rows)))

    def bring_back(self, rows: Iterable[int]) -> None:
        if revision := self.revision:
            self._editor.edit(*revision.bringing_back(rows))

    def _ids(self, rows: Iterable[int]) -> list[str]:
        return [self.revision.source.items[row].id for row in rows] if self.revision else []

    def _follow_edits(self) -> None:
        if (project := self._project()) and project.annotations.edits != self._edits:
            self._edits = project.annotations.edits
            self._rest.start()
            self.relabelled.emit()

    def _suggest(self) -> None:
        if not (self._wanted and (project := self._project()) and self.suggester):
            return
        if set(self.words) <= set(project.revision().classes):
            self._runner.run(partial(self.suggester.suggest, self._edits), self._show)
        else:
            self._runner.run(
                partial(sorted_into, project, self.words), self._show, self._forget_words
            )

    def _forget_words(self) -> None:
        self.words = ()

    def _show(self, suggestions: Suggestions | None) -> None:
        self.suggestions = suggestions
        self.set_sure(self.sure)

    def _show_nodes(self, nodes: dict[int, str]) -> None:
        self.nodes = nodes
        self.hedged.emit()
