"""The user's names, covers and edits, with undo and redo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.dataset.annotations import Annotations
from core.dataset.edits import Edit
from core.project.groups import Groups, present
from core.project.project import Project
from core.runtime.errors import Refusal


class Editor(QObject):
    changed = Signal()
    refused = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._project: Project | None = None
        self._past: list[Annotations] = []
        self._future: list[Annotations] = []

    def start(self, project: Project) -> None:
        """Steps can be undone across a retraining, but not once the items are others."""
        if not self._project or not self._project.shares_items_with(project):
            self._past, self._future = [], []
        self._project = project

    def name(self, classes: tuple[str, ...], name: str) -> None:
        if self._project:
            names = self._project.annotations.names | {classes: name.strip()}
            self._annotate(names={key: name for key, name in names.items() if name})

    def set_covers(self, covers: dict[str, bytes]) -> None:
        if self._project:
            self._annotate(covers=self._project.annotations.covers | covers)

    def regroup(self, change: Callable[[Groups], Groups]) -> None:
        if not self._project:
            return
        before = present(self._project)
        try:
            groups = change(before)
        except Refusal as refusal:
            self.refused.emit(str(refusal))
            return
        if groups != before:
            self._annotate(groups=self._project.annotations.groups | groups)

    def edit(self, *edits: Edit) -> None:
        """One step, however many edits."""
        if self._project and edits:
            self._annotate(edits=(*self._project.annotations.edits, *edits))

    def restore(self, edits: tuple[Edit, ...]) -> None:
        """These in place of all edits, as one step."""
        if self._project and edits != self._project.annotations.edits:
            self._annotate(edits=edits)

    def move(self, action: str, targets: list[str], into: str) -> None:
        """Relabel or merge into a class that the user has picked, or has typed to make it."""
        if self._project and targets and into.strip():
            self.edit(*self._project.revision().moving(action, targets, into))

    def can_step(self, back: bool) -> bool:
        return bool(self._past if back else self._future)

    def step(self, back: bool) -> None:
        """Undo or redo."""
        source, target = (self._past, self._future) if back else (self._future, self._past)
        if self._project and source:
            target.append(self._project.annotations)
            self._project.annotate(source.pop())
            self.changed.emit()

    def _annotate(self, **changes: Any) -> None:
        if not self._project:
            return
        before = self._project.annotations
        try:
            self._project.annotate(replace(before, **changes))
        except Refusal as refusal:
            self.refused.emit(str(refusal))
            return
        self._past.append(before)
        self._future.clear()
        self.changed.emit()
