"""The user's names, covers and edits, as steps of the open document."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.curation.document import Document
from core.dataset.annotations import Annotations
from core.dataset.edits import Edit
from core.project.groups import Groups
from core.runtime.errors import Refusal


class Editor(QObject):
    changed = Signal()
    refused = Signal(str)

    def __init__(self, parent: QObject, document: Callable[[], Document | None]) -> None:
        super().__init__(parent)
        self._document = document

    def name(self, classes: tuple[str, ...], name: str) -> None:
        if document := self._document():
            names = document.project.annotations.names | {classes: name.strip()}
            self._annotate(document, names={key: name for key, name in names.items() if name})

    def set_covers(self, covers: dict[str, bytes]) -> None:
        if document := self._document():
            self._annotate(document, covers=document.project.annotations.covers | covers)

    def regroup(self, groups: Groups, unnamed: tuple[str, ...] = ()) -> None:
        """The node of the `unnamed` classes loses its name, which would hide that of its group."""
        if document := self._document():
            own = document.project.annotations
            names = {classes: name for classes, name in own.names.items() if classes != unnamed}
            if own.groups | groups != own.groups or names != own.names:
                self._annotate(document, groups=own.groups | groups, names=names)

    def edit(self, *edits: Edit) -> None:
        """One step, however many edits."""
        if (document := self._document()) and edits:
            self._annotate(document, edits=(*document.project.annotations.edits, *edits))

    def take(self, work: Annotations) -> None:
        """These edits and groups in place of the project's, as one step."""
        if document := self._document():
            self._annotate(document, edits=work.edits, groups=work.groups)

    def merge(self, classes: list[str], into: str) -> None:
        """Into a class that the user has picked, or has typed to make it."""
        classes = [name for name in classes if name != into]
        if (document := self._document()) and classes and into.strip():
            self.edit(*document.project.revision().moving("merge", classes, into))

    def can_step(self, back: bool) -> bool:
        return bool((document := self._document()) and document.can_step(back))

    def step(self, back: bool) -> None:
        """Undo or redo."""
        if (document := self._document()) and document.can_step(back):
            document.step(back)
            self.changed.emit()

    def _annotate(self, document: Document, **changes: Any) -> None:
        try:
            document.annotate(replace(document.project.annotations, **changes))
        except Refusal as refusal:
            self.refused.emit(str(refusal))
        else:
            self.changed.emit()
