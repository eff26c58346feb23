"""Which parts of the taxonomy are open."""

from dataclasses import dataclass, replace

from core.curation.picture import Subject, Taxonomy
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy

_MOST_PINNED = 12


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

    def expanding(self, row: ClassSet) -> "Folds":
        """The row shows all its classes, or stops showing them."""
        return replace(self.closing(row), expanded=self.expanded ^ {row})

    def toggled(self, taxonomy: Taxonomy, node: ClassSet) -> "Folds":
        """A row divides. One that cannot, or is a group of the user's, shows all its classes.

        An open node folds, and a single class has the way down to it unfolded.
        """
        if len(node) == 1 and node[0] in taxonomy.whole.sets[0]:
            return self.opening(*folding.way_to(taxonomy.whole, node[0]))
        if node not in taxonomy.picture.numbers:
            return self
        if taxonomy.is_open(node):
            return self.closing(node)
        divides = taxonomy.divides(node) and taxonomy.places is None and node not in self.expanded
        return self.opening(node) if divides else self.expanding(node)

    def taxonomy(
        self, subject: Subject, whole: Hierarchy, depth: int | None, by_groups: bool = False
    ) -> Taxonomy:
        """At depth 0 nothing is divided, and the picture stays, faded."""
        if self.only:
            whole = whole.restricted(self.only)
            picture = folding.folded(whole, set(whole.sets) - self.closed)
            return Taxonomy(subject, whole, picture, None, self.expanded)
        top = whole.to_depth(depth or None)
        picture = folding.by_groups(top, subject.parents) if by_groups else folding.top(top)
        usual = folding.opened_in(picture)
        if self.opened or self.closed:
            picture = folding.folded(whole, (usual | self.opened) - self.closed)
        # What the user has unfolded keeps its bar, to be folded by.
        return Taxonomy(subject, whole, picture, depth, self.expanded, barred=self.opened - usual)


def pinned(chosen: ClassSet, whole: Hierarchy) -> ClassSet:
    """Classes that were picked one by one stay in sight. A node's need not."""
    return chosen[:_MOST_PINNED] if len(chosen) == 1 or chosen not in whole.numbers else ()
