"""The items as the user works through them: their labels now, and what is suggested for them.

Unlike the rest of the state, it needs no classifier.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from core.curation.accepting import accepting
from core.curation.browsing import SURE
from core.curation.suggestions import Suggester, Suggestions
from core.curation.words import sorted_into
from core.dataset.edits import Edit, Revision
from core.dataset.spot_check import USUAL_SIZE
from core.project.project import Project
from explorer.state.editor import Editor
from explorer.state.jobs import JobRunner

_REST = 300  # Milliseconds after a decision, before the suggestions follow it.


class Scope(NamedTuple):
    """Some items to look at."""

    title: str
    rows: Sequence[int] | None = None
    """In the order in which to show them. None is all."""
    name: str = ""
    """The label that they are about to get, once the user has looked them over."""
    inbox: bool = False
    """Whether to begin with only the unlabelled, grouped by their suggestions."""
    is_check: bool = False
    """Whether they were drawn for a spot check."""


class Curation(QObject):
    relabelled = Signal()
    suggested = Signal()
    scoped = Signal()
    """The user has asked to see `scope`."""

    def __init__(
        self,
        parent: QObject,
        editor: Editor,
        runner: JobRunner,
        project: Callable[[], Project | None],
    ) -> None:
        super().__init__(parent)
        self._editor, self._runner, self._project = editor, runner, project
        self.suggestions: Suggestions | None = None
        self.scope = Scope("All images")
        self.scoped_at: Revision | None = None
        """The labels as they stood when the scope was asked for."""
        self.words: tuple[str, ...] = ()
        """Names of classes that were typed. They give the suggestions until each has a label."""
        self.sure = SURE
        """How sure a suggestion must be, to be accepted unseen."""
        self._edits: tuple[Edit, ...] = ()
        self._suggester: Suggester | None = None
        self._wanted = False
        self._rest = QTimer(self, singleShot=True, interval=_REST)
        self._rest.timeout.connect(self._suggest)
        editor.changed.connect(self._follow_edits)

    @property
    def revision(self) -> Revision | None:
        return project.revision() if (project := self._project()) else None

    def forget(self) -> None:
        """All that was about the last document."""
        self.suggestions, self.scope, self.words = None, Scope("All images"), ()
        self._wanted = False

    def start(self) -> None:
        """The project has other items, or has been trained."""
        if not (project := self._project()):
            return
        if self.suggestions and len(self.suggestions.labels) != len(project.dataset.items):
            self.suggestions = None
        self._suggester, self._edits = Suggester(project), project.annotations.edits
        self._runner.cancel()
        self._suggest()

    def close(self) -> None:
        self._rest.stop()

    def browse(self, scope: Scope) -> None:
        self.scope, self.scoped_at = scope, self.revision
        self.scoped.emit()

    def spot_check(self) -> None:
        if revision := self.revision:
            self.browse(
                Scope("Spot check", revision.to_spot_check(USUAL_SIZE).tolist(), is_check=True)
            )

    @property
    def left_to_check(self) -> int:
        revision, rows = self.revision, self.scope.rows if self.scope.is_check else None
        return len(set(rows) - revision.reviewed) if revision and rows else 0

    def want_suggestions(self) -> None:
        """They cost a description of every image, so none are made until a view needs them."""
        if not self._wanted:
            self._wanted = True
            self._suggest()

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
        if revision and self.scope.is_check:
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
        if not (self._wanted and (project := self._project()) and self._suggester):
            return
        if set(self.words) <= set(project.revision().classes):
            self._runner.run(partial(self._suggester.suggest, self._edits), self._show)
        else:
            self._runner.run(
                partial(sorted_into, project, self.words), self._show, self._forget_words
            )

    def _forget_words(self) -> None:
        self.words = ()

    def _show(self, suggestions: Suggestions | None) -> None:
        self.suggestions = suggestions
        self.suggested.emit()
