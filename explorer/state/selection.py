"""The one selection that all views share."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.hierarchy.graph import ClassSet


@dataclass(frozen=True)
class Selection:
    """A class, a node's classes, a cell of the heatmap, or some images."""

    classes: ClassSet = ()
    taken_for: ClassSet = ()
    """For a cell: its column."""
    images: Sequence[int] = ()
    """As rows of the dataset."""
    title: str = ""

    @property
    def label(self) -> int | None:
        """The class, if it is just one."""
        return self.classes[0] if len(self.classes) == 1 else None
