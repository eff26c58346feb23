"""Discovered groups with names and pictures, to be shown as a project's classes are."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from core.curation.discovery import Grouping
from core.dataset.edits import Revision
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.names.titles import title
from core.project.naming import Name
from core.project.project import Project


class Discovered:
    """A group or a node is called by the label that most of its images have, if one is."""

    def __init__(self, project: Project, grouping: Grouping, revision: Revision) -> None:
        self._project, self._grouping, self._revision = project, grouping, revision
        tree, groups = grouping.tree, range(len(grouping.nodes))
        self.sizes = [tree.size(node) for node in grouping.nodes]
        self.classes = tuple(grouping.name(group, revision.labels) for group in groups)
        self.parents: Sequence[tuple[str, ...]] = [()] * len(groups)
        self._covers: dict[int, int] = {}

    def images(self, groups: ClassSet) -> list[int]:
        """The most typical first: of the node, or else each of its own group."""
        if groups in self._grouping.hierarchy.numbers:
            return list(self._grouping.images(groups).tolist())
        each = [self._grouping.images((group,)) for group in groups]
        shares = np.concatenate([np.arange(len(own)) / len(own) for own in each])
        return list(np.concatenate(each)[shares.argsort(kind="stable")].tolist())

    def next_unnamed(self, chosen: ClassSet) -> ClassSet:
        """The next group after these in which most images have no label; none if there is none."""
        revision, nodes = self._revision, self._grouping.nodes
        for group in np.roll(np.arange(len(nodes)), -max(chosen, default=-1) - 1).tolist():
            rows = self._grouping.tree.members(nodes[group]).tolist()
            labels = [revision.labels[row] for row in rows if not revision.is_left_out(row)]
            if 2 * labels.count(None) > len(labels) and group not in chosen:
                return (group,)
        return ()

    def waiting(self, groups: ClassSet) -> list[int]:
        """The rows that naming would label, the least typical first. The user's own labels stay."""
        revision = self._revision
        return [
            row
            for row in self.images(groups)[::-1]
            if (revision.labels[row] is None or row in revision.accepted)
            and not revision.is_left_out(row)
        ]

    def names_in(self, hierarchy: Hierarchy) -> Mapping[ClassSet, Name]:
        names, implied = {}, set[ClassSet]()
        for node, groups in enumerate(hierarchy.sets):
            name, count = Counter(self.classes[group] for group in groups).most_common(1)[0]
            if 1 < count == len(groups):
                implied.update(hierarchy.sets[child] for child in hierarchy.below(node))
                if groups not in implied:
                    names[groups] = Name(name)
        return names

    def title_of(self, classes: ClassSet, hierarchy: Hierarchy) -> str:
        return title(classes, hierarchy, self.names_in(hierarchy), self.classes, self.sizes)

    def cover(self, label: int) -> bytes:
        return self._project.thumbnail(self._typical(label))

    def has_cover(self, label: int) -> bool:
        return self._project.has_thumbnail(self._typical(label))

    def _typical(self, group: int) -> int:
        if group not in self._covers:
            self._covers[group] = int(self._grouping.tree.images(self._grouping.nodes[group])[0])
        return self._covers[group]

    def representatives(self, rows: Sequence[ClassSet]) -> Sequence[Sequence[int]]:
        return [sorted(row, key=lambda group: -self.sizes[group]) for row in rows]

    def often_wrong(self) -> tuple[int, ...]:
        return ()
