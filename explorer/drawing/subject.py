"""What a taxonomy can be drawn of: a project's classes, or groups that were discovered."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from core.dataset.names import Folders
from core.hierarchy.graph import ClassSet, Hierarchy
from core.project.naming import Name


class Subject(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def parents(self) -> Sequence[Folders]: ...

    def names_in(self, hierarchy: Hierarchy) -> Mapping[ClassSet, Name]: ...

    def title_of(self, classes: ClassSet, hierarchy: Hierarchy) -> str: ...

    def cover(self, label: int) -> bytes: ...

    def representatives(self, rows: Sequence[ClassSet]) -> Sequence[Sequence[int]]: ...

    def often_wrong(self) -> Collection[int]: ...
