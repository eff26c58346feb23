"""Which parts of the taxonomy are open."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from core.curation.picture import Subject, Taxonomy
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy
from core.model.methods import GROUPS_METHOD
from core.project.groups import bare_tree
from core.project.project import Project
from core.settings import Choice

_MOST_PINNED, _MOST_KEPT = 12, 200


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


@dataclass
class Pictures:
    """A project's taxonomies as the user has folded them. Each is worked out once."""

    folds: Folds = Folds()
    coloured: bool = False
    way: tuple[ClassSet, ...] = ()
    places: Mapping[int, int] = field(default_factory=dict)
    """These three are as `Taxonomy` has them."""
    _inputs: object = None
    _made: dict[object, Taxonomy] = field(default_factory=dict)

    def at(
        self, project: Project, choice: Choice, built: Hierarchy | None, chosen: ClassSet
    ) -> Taxonomy | None:
        """`built` is as much of the hierarchy as there is yet. The user's groups need none."""
        work, renamed = project.annotations, project.revision().successors
        own = choice.method == GROUPS_METHOD and bool(work.groups)
        if not (source := built or (own and bare_tree(project.parents))):
            return None
        inputs = project.trained, work.names, work.covers, renamed, self.folds, self.coloured
        if inputs != self._inputs or len(self._made) > _MOST_KEPT:
            self._inputs, self._made = inputs, {}
        if (shape := (source, choice.depth)) not in self._made:
            self._made[shape] = self.folds.taxonomy(project, *shape, own)
        lit = pinned(chosen, source) + (self.way[-1] if self.way else ())
        if (key := (shape, lit, self.way)) not in self._made:
            self._made[key] = replace(
                self._made[shape],
                pinned=lit,
                complete=source is project.built(choice),
                way=self.way,
                places=self.places if own else None,
                renamed=renamed,
                coloured=self.coloured,
                has_cover=lambda label: project.has_thumbnail(project.trained.typical[label]),
            )
        return self._made[key]


def pinned(chosen: ClassSet, whole: Hierarchy) -> ClassSet:
    """Classes that were picked one by one stay in sight. A node's need not."""
    return chosen[:_MOST_PINNED] if len(chosen) == 1 or chosen not in whole.numbers else ()
