"""The items as the user works through them: their labels now, and what is suggested for them.

Unlike the rest of the state, it needs no classifier.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from core.curation.suggestions import Suggester, Suggestions, accepting
from core.curation.words import sorted_into
from core.dataset.edits import Edit, Revision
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


class Curation(QObject):
    opened = Signal()
    """Another project, or the same one retrained or with more items."""
    relabelled = Signal()
    suggested = Signal()
    scoped = Signal()
    """The user has asked to see `scope`."""

    def __init__(self, parent: QObject, editor: Editor, runner: JobRunner) -> None:
        super().__init__(parent)
        self._editor, self._runner = editor, runner
        self.project: Project | None = None
        self.revision: Revision | None = None
        self.suggestions: Suggestions | None = None
        self.scope = Scope("All images")
        self.scoped_at: Revision | None = None
        """The labels as they stood when the scope was asked for."""
        self.words: tuple[str, ...] = ()
        """Names of classes that were typed. They give the suggestions until each has a label."""
        self._edits: tuple[Edit, ...] = ()
        self._suggester: Suggester | None = None
        self._wanted = False
        self._rest = QTimer(self, singleShot=True, interval=_REST)
        self._rest.timeout.connect(self._suggest)
        editor.changed.connect(self._follow_edits)

    def start(self, project: Project) -> None:
        if not self.project or not self.project.shares_items_with(project):
            self.suggestions, self.scope, self.words = None, Scope("All images"), ()
            self._wanted = False
        if self.suggestions and len(self.suggestions.labels) != len(project.dataset.items):
            self.suggestions = None
        self.project, self._suggester = project, Suggester(project)
        self.revision, self._edits = project.revision(), project.annotations.edits
        self._runner.cancel()
        self._suggest()
        self.opened.emit()

    def close(self) -> None:
        self._rest.stop()

    def browse(self, scope: Scope) -> None:
        self.scope, self.scoped_at = scope, self.revision
        self.scoped.emit()

    def want_suggestions(self) -> None:
        """They cost a description of every image, so none are made until a view needs them."""
        if not self._wanted:
            self._wanted = True
            self._suggest()

    def sort_into(self, words: Sequence[str]) -> None:
        self.words, self._wanted = tuple(words), True
        self._suggest()

    # Decisions. Each is one step to undo.

    def label(self, rows: Iterable[int], name: str) -> None:
        self._editor.move("relabel", self._ids(rows), name)

    def accept(self, rows: Sequence[int]) -> None:
        """Take the suggestions: as the model's where there was no label, else as corrections."""
        if (revision := self.revision) and (predictions := self.suggestions):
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

    def _ids(self, rows: Iterable[int]) -> list[str]:
        return [self.project.dataset.items[row].id for row in rows] if self.project else []

    def _follow_edits(self) -> None:
        if self.project and self.project.annotations.edits != self._edits:
            self.revision, self._edits = self.project.revision(), self.project.annotations.edits
            self._rest.start()
            self.relabelled.emit()

    def _suggest(self) -> None:
        if not (self._wanted and self.project and self._suggester and self.revision):
            return
        if set(self.words) <= set(self.revision.classes):
            self._runner.run(partial(self._suggester.suggest, self._edits), self._show)
        else:
            self._runner.run(
                partial(sorted_into, self.project, self.words), self._show, self._forget_words
            )

    def _forget_words(self) -> None:
        self.words = ()

    def _show(self, suggestions: Suggestions | None) -> None:
        self.suggestions = suggestions
        self.suggested.emit()
