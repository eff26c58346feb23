"""Which parts of the taxonomy are open."""

from dataclasses import dataclass, replace

from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy

_MOST_ROWS_WITH_A_DESCENT = 14
"""What a laptop's screen shows without scrolling."""


@dataclass(frozen=True)
class Folds:
    """The user's clicks, as departures from the opening picture. They outlast a change of α."""

    opened: frozenset[ClassSet] = frozenset()
    closed: frozenset[ClassSet] = frozenset()
    expanded: frozenset[ClassSet] = frozenset()
    """Rows that show all their classes."""
    only: ClassSet = ()
    """If given, the picture is of these classes alone."""

    def opening(self, *sets: ClassSet) -> "Folds":
        return replace(self, opened=self.opened.union(sets), closed=self.closed.difference(sets))

    def closing(self, classes: ClassSet) -> "Folds":
        return replace(self, closed=self.closed | {classes})

    def picture(
        self, whole: Hierarchy, depth: int | None, descent: frozenset[ClassSet]
    ) -> Hierarchy:
        """`descent` are the nodes that an image has passed: other nodes fold to make room."""
        if self.only:
            return folding.folded(whole, set(whole.sets) - self.closed)
        usual = _usual(whole, depth)
        picture = folding.folded(whole, (usual | self.opened | descent) - self.closed)
        if descent and len(folding.rows_of(picture)) > _MOST_ROWS_WITH_A_DESCENT:
            return folding.folded(whole, (self.opened | descent) - self.closed)
        return picture

    def barred(self, whole: Hierarchy, depth: int | None) -> frozenset[ClassSet] | None:
        """What the user has unfolded keeps its bar, to be folded by. None stands for all nodes."""
        return None if self.only else self.opened - _usual(whole, depth)


def _usual(whole: Hierarchy, depth: int | None) -> frozenset[ClassSet]:
    """At depth 0 nothing is divided, and the picture stays, faded."""
    return folding.opened_in(folding.top(whole.to_depth(depth or None)))
