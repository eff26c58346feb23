"""The user's names, covers and edits, with undo and redo."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from core.dataset.edits import Edit, edited
from core.project import Annotations

if TYPE_CHECKING:
    from explorer.state.explorer import ExplorerState


class Editor:
    def __init__(self, state: "ExplorerState") -> None:
        self._state = state
        self._past: list[Annotations] = []
        self._future: list[Annotations] = []

    def name(self, classes: tuple[str, ...], name: str) -> None:
        if project := self._state.project:
            names = project.annotations.names | {classes: name.strip()}
            self._annotate(names={key: name for key, name in names.items() if name})

    def set_covers(self, covers: dict[str, bytes]) -> None:
        if project := self._state.project:
            self._annotate(covers=project.annotations.covers | covers)

    def edit(self, *edits: Edit) -> None:
        if project := self._state.project:
            together = (*project.annotations.edits, *edits)
            if self._state.attempt(partial(edited, project.corpus.dataset, together)):
                self._annotate(edits=together)

    def can_step(self, back: bool) -> bool:
        return bool(self._past if back else self._future)

    def step(self, back: bool) -> None:
        """Undo or redo."""
        source, target = (self._past, self._future) if back else (self._future, self._past)
        if (project := self._state.project) and source:
            target.append(project.annotations)
            project.annotations = source.pop()
            self._state.annotations_changed.emit()

    def forget(self) -> None:
        """Leave nothing to undo or redo."""
        self._past, self._future = [], []

    def _annotate(self, **changes: Any) -> None:
        if project := self._state.project:
            self._past.append(project.annotations)
            self._future.clear()
            project.annotations = replace(project.annotations, **changes)
            self._state.annotations_changed.emit()
