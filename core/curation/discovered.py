"""Discovered groups with names and pictures, to be shown as a project's classes are."""

from collections import Counter
from collections.abc import Mapping, Sequence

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

    def waiting(self, groups: ClassSet) -> list[int]:
        """The rows that naming would label, the least typical first. The user's own labels stay."""
        revision = self._revision
        return [
            row
            for row in self._grouping.images(groups)[::-1].tolist()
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
        return self._project.thumbnail(
            int(self._grouping.tree.images(self._grouping.nodes[label])[0])
        )

    def representatives(self, rows: Sequence[ClassSet]) -> Sequence[Sequence[int]]:
        return [sorted(row, key=lambda group: -self.sizes[group]) for row in rows]

    def often_wrong(self) -> tuple[int, ...]:
        return ()
