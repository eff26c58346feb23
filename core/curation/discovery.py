"""A taxonomy of images that have no labels: groups of those that look alike, and of the groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from core.features.space import Space, nearest
from core.hierarchy.graph import ClassSet, Hierarchy, Split
from core.project.project import Project
from core.runtime.arrays import Ints
from core.runtime.errors import Refusal
from core.runtime.imports import IMPORTING
from core.runtime.progress import Progress

_SMOOTHED_OVER = 5
_MOST_LEAVES = 6_000  # Ward's method holds the distance of every pair.


class Tree:
    """Ward's tree of the images, each first averaged with its nearest, which quietens backgrounds.

    Nodes are numbered as in SciPy: the leaves, then each merge in its turn. In a large set the
    leaves are a sample, and every other image joins the nearest.
    """

    def __init__(self, space: Space, progress: Progress) -> None:
        with IMPORTING:
            from scipy.cluster.hierarchy import leaves_list, linkage

        self.rows, n = space.rows, len(space.rows)
        if n < 2:
            raise Refusal("Groups can be found only among two images or more.")
        points = space.unit
        near = space.neighbours(progress).places[:, : min(_SMOOTHED_OVER, n // 10)]
        self.points = (points + sum(points[column] for column in near.T)) / (near.shape[1] + 1)
        some = np.sort(np.random.default_rng(0).permutation(n)[:_MOST_LEAVES])
        leaf: Ints = np.arange(n)
        if len(some) < n:
            leaf = nearest(self.points, 1, progress, self.points[some]).places[:, 0]
            leaf[some] = np.arange(len(some))
        progress.report("Finding groups")
        merges = linkage(self.points[some], "ward")
        self.n_leaves, self.root = len(some), 2 * len(some) - 2
        self._children = merges[:, :2].astype(int).tolist()
        self._heights = merges[:, 2]
        position = np.argsort(leaves_list(merges))
        self._order = np.argsort(position[leaf], kind="stable")
        ends = np.cumsum([0, *np.bincount(position[leaf])])
        self.spans = [(int(ends[at]), int(ends[at + 1])) for at in position]
        """By node. One node lies under another if its span does."""
        for pair in self._children:
            (start, _), (_, stop) = sorted(self.spans[child] for child in pair)
            self.spans.append((start, stop))
        self.images = lru_cache(maxsize=4_096)(self._images)

    def below(self, node: int) -> Sequence[int]:
        return self._children[node - self.n_leaves] if node >= self.n_leaves else ()

    def size(self, node: int) -> int:
        return self.spans[node][1] - self.spans[node][0]

    def height(self, node: int) -> float:
        """How unlike its two halves are."""
        return float(self._heights[node - self.n_leaves]) if node >= self.n_leaves else 0.0

    def cut(self, count: int) -> list[int]:
        """The nodes that are left when the last merges are undone, until there are `count`."""
        lowest = self.root - min(count, self.n_leaves) + 2
        opened = range(lowest, self.root + 1)
        return [c for node in opened for c in self.below(node) if c < lowest] or [self.root]

    @property
    def usual_count(self) -> int:
        """As many as there are merges that join things far apart for their size."""
        return int(np.clip(np.sum(self._heights > 1.5), 2, np.sqrt(len(self.rows)) * 1.5 + 1))

    def members(self, node: int) -> Ints:
        """As rows of the dataset, in no useful order."""
        return np.asarray(self.rows[self._order[slice(*self.spans[node])]])

    def _images(self, node: int) -> Ints:
        """As rows of the dataset, the most typical first."""
        places = self._order[slice(*self.spans[node])]
        gaps = self.points[places] - self.points[places].mean(axis=0)
        return np.asarray(self.rows[places[np.argsort((gaps**2).sum(axis=1), kind="stable")]])


def tree_of(project: Project, progress: Progress) -> Tree:
    """It is made once for a collection."""
    collection = project.collection
    tree = collection.derived.get(
        Tree, lambda: Tree(collection.space(progress), progress), progress
    )
    assert isinstance(tree, Tree)
    return tree


@dataclass(frozen=True, eq=False)
class Grouping:
    """A cut through the tree. Its groups are numbered from the top of the picture."""

    tree: Tree
    cut: frozenset[int]

    @classmethod
    def of(cls, tree: Tree, count: int | None = None) -> "Grouping":
        if count is not None and count < 1:
            raise Refusal(f"--groups is a number from 1, not {count}.")
        return cls(tree, frozenset(tree.cut(count or tree.usual_count)))

    @cached_property
    def nodes(self) -> list[int]:
        return sorted(self.cut, key=self.tree.spans.__getitem__)

    @cached_property
    def _sets(self) -> dict[int, ClassSet]:
        """For the groups and all the nodes above them."""
        sets: dict[int, ClassSet] = {node: (group,) for group, node in enumerate(self.nodes)}
        above, waiting = [], [self.tree.root]
        while waiting:
            if (node := waiting.pop()) not in sets:
                above.append(node)
                waiting += self.tree.below(node)
        for node in sorted(above):
            sets[node] = tuple(sorted(g for child in self.tree.below(node) for g in sets[child]))
        return sets

    @cached_property
    def hierarchy(self) -> Hierarchy:
        sets = self._sets
        sides = {
            own: sorted(sets[c] for c in self.tree.below(n))
            for n, own in sets.items()
            if len(own) > 1
        }
        return Hierarchy.of(
            sets[self.tree.root], {own: Split(a, b) for own, (a, b) in sides.items()}
        )

    def node_of(self, groups: ClassSet) -> int:
        return next(node for node, own in self._sets.items() if own == groups)

    def images(self, groups: ClassSet) -> Ints:
        """Of a group, or of a node of the hierarchy: the most typical first."""
        return self.tree.images(self.node_of(groups))

    def split(self, group: int) -> "Grouping":
        node = self.nodes[group]
        return replace(self, cut=self.cut - {node} | set(self.tree.below(node) or [node]))

    def merged(self, groups: ClassSet) -> "Grouping":
        """A node of the hierarchy as one group."""
        return replace(
            self, cut=self.cut - {self.nodes[g] for g in groups} | {self.node_of(groups)}
        )

    def name(self, group: int, labels: Sequence[str | None]) -> str:
        """The label that most of its images have; else its number."""
        rows = self.tree.members(self.nodes[group]).tolist()
        label, count = Counter(labels[row] for row in rows).most_common(1)[0]
        return label if label and 2 * count > len(rows) else f"group {group + 1}"


class FoundGroup(NamedTuple):
    name: str
    images: tuple[str, ...]
    """Their ids, the most typical first."""


def groups_of(
    project: Project, count: int | None = None, *, progress: Progress | None = None
) -> list[FoundGroup]:
    """The project's images in `count` groups, by their looks alone."""
    grouping = Grouping.of(tree_of(project, progress or Progress()), count)
    labels, items = project.revision().labels, project.dataset.items
    return [
        FoundGroup(
            grouping.name(group, labels), tuple(items[row].id for row in grouping.tree.images(node))
        )
        for group, node in enumerate(grouping.nodes)
    ]
