"""The one hierarchy type: a rooted DAG whose nodes are sets of classes."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from core.runtime.arrays import Ints
from core.runtime.parallel import each
from core.runtime.progress import Progress

ClassSet = tuple[int, ...]
"""Class numbers in rising order. It is a node's identity: equal sets are one node."""

_WAVE = 8  # Nodes divided at once. Fixed, so that the number of threads cannot change the result.


class Split(NamedTuple):
    """Two sets that cover a node's classes. A class in both is postponed."""

    left: ClassSet
    right: ClassSet
    rightward: float = 0.5
    """The share of the node's training images that goes right."""


class Straddler(NamedTuple):
    """A class of a tree whose held-out images fall on both sides of the split above its rival."""

    label: int
    rival: int
    """The class across that split that most of them are taken for. Its node is a second parent."""
    share: float
    """Of its images, those on the side that has fewer."""
    until: float
    """It is postponed while α is below this."""


Divide = Callable[[ClassSet], Split | None]


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Nodes are numbered breadth first from the root, 0. A tree is the case with no overlap."""

    sets: tuple[ClassSet, ...]
    children: Ints
    """Shape (n_nodes, 2); -1 for a node that is not divided."""
    budget_bound: bool = False
    """Whether some nodes are undivided only because the budget ran out."""
    straddlers: tuple[Straddler, ...] = ()
    """The overlap of a tree that α does not change: each class once, the largest share first."""

    @classmethod
    def of(cls, root: ClassSet, splits: dict[ClassSet, Split], bound: bool = False) -> "Hierarchy":
        numbers, queue, children = {root: 0}, deque([root]), []
        while queue:
            split = splits.get(queue.popleft())
            for side in split[:2] if split else ():
                if side not in numbers:
                    numbers[side] = len(numbers)
                    queue.append(side)
            children.append((numbers[split.left], numbers[split.right]) if split else (-1, -1))
        return cls(tuple(numbers), np.array(children, np.int32), bound)

    @cached_property
    def depths(self) -> Ints:
        """Each node's shortest distance from the root."""
        depths = [0] + [len(self.sets)] * (len(self.sets) - 1)
        for node, children in enumerate(self.children.tolist()):
            for child in children if children[0] >= 0 else ():
                depths[child] = min(depths[child], depths[node] + 1)
        return np.array(depths)

    @cached_property
    def numbers(self) -> dict[ClassSet, int]:
        return {classes: node for node, classes in enumerate(self.sets)}

    @property
    def height(self) -> int:
        """The least depth that cuts nothing off."""
        return int(self.depths[self.children[:, 0] >= 0].max(initial=-1)) + 1

    def below(self, node: int) -> tuple[int, ...]:
        """The node's two children, or none."""
        left, right = self.children[node].tolist()
        return (left, right) if left >= 0 else ()

    def holds(self, node: int, label: int) -> bool:
        own = self.sets[node]
        return own[bisect_left(own, label) % len(own)] == label

    def way_to(self, label: int) -> list[int]:
        """The nodes that hold a class, from the root. Of two children that do, the smaller."""
        nodes = [0]
        while children := self.below(nodes[-1]):
            holding = (child for child in children if self.holds(child, label))
            nodes.append(min(holding, key=lambda child: len(self.sets[child])))
        return nodes

    def second_ways(self, alpha: float | None) -> Iterator[tuple[int, list[int]]]:
        """Each straddler that α postpones, with the nodes from its split to its second parent."""
        for label, rival, _, until in self.straddlers:
            if (alpha or 0) < until:
                way = self.way_to(rival)
                split = max(place for place, node in enumerate(way) if self.holds(node, label))
                across = way[split + 1 :]
                if across:
                    several = [node for node in across if len(self.sets[node]) > 1]
                    yield label, [way[split], *(several or across)]

    def postponed(self, node: int) -> ClassSet:
        """The classes that go down both of the node's branches."""
        if not (children := self.below(node)):
            return ()
        return tuple(sorted(set(self.sets[children[0]]).intersection(self.sets[children[1]])))

    def decided(self, node: int) -> tuple[ClassSet, ClassSet]:
        """The classes that go only left, and those that go only right."""
        left, right = (set(self.sets[child]) for child in self.below(node))
        return tuple(sorted(left - right)), tuple(sorted(right - left))

    def decisions(self) -> list[tuple[ClassSet, ClassSet]]:
        """What is `decided` at each divided node, in the nodes' order."""
        return [self.decided(node) for node in range(len(self.sets)) if self.below(node)]

    def to_depth(self, depth: int | None) -> "Hierarchy":
        """The top of the hierarchy, with the nodes at `depth` terminal. Numbers are kept."""
        if depth is None or depth >= self.height:
            return self
        kept = int(np.searchsorted(self.depths, depth, side="right"))
        children = np.where(self.depths[:kept, None] < depth, self.children[:kept], -1)
        return replace(self, sets=self.sets[:kept], children=children.astype(np.int32))

    def restricted(self, classes: Collection[int]) -> "Hierarchy":
        """The hierarchy as it concerns some classes only (Marszałek and Schmid, Fig. 5).

        A split that parts none of them is passed over. Where several nodes come to the same set,
        the one nearest the root says how it divides.
        """
        chosen = set(classes)
        sets = [tuple(label for label in own if label in chosen) for own in self.sets]
        splits: dict[ClassSet, Split] = {}
        for node, own in enumerate(sets):
            sides = [sets[child] for child in self.below(node)]
            if sides and own not in sides:
                splits.setdefault(own, Split(sides[0], sides[1]))
        kept = tuple(one for one in self.straddlers if {one.label, one.rival} <= chosen)
        return replace(Hierarchy.of(sets[0], splits, self.budget_bound), straddlers=kept)

    def to_networkx(self, names: Sequence[Any], alpha: float | None = None) -> Any:
        """A `networkx.DiGraph` of node numbers, with `classes`, `postponed` and `depth` on each.

        A straddler joins the nodes on its second way, and the last has an edge to its own node.
        """
        import networkx

        graph, guests = networkx.DiGraph(), defaultdict(list)
        postponed = [list(self.postponed(node)) for node in range(len(self.sets))]
        graph.add_nodes_from(range(len(self.sets)))
        for node in range(len(self.sets)):
            for child, side in zip(self.below(node), ("left", "right"), strict=False):
                graph.add_edge(node, child, side=side)
        for label, (split, *across) in self.second_ways(alpha):
            postponed[split].append(label)
            for node in across:
                guests[node].append(label)
            if (label,) in self.numbers:
                graph.add_edge(across[-1], self.numbers[label,], side="postponed")
        for node, classes in enumerate(self.sets):
            graph.nodes[node].update(
                classes=tuple(names[label] for label in sorted([*classes, *guests[node]])),
                postponed=tuple(names[label] for label in sorted(postponed[node])),
                depth=int(self.depths[node]),
            )
        return graph


class Budget(NamedTuple):
    nodes: int
    work: float
    """In units of dividing the root, which costs the square of its size."""


def grow(
    n_classes: int, divide: Divide, progress: Progress, budget: Budget | None = None
) -> Hierarchy:
    """Divide from the top down, the nodes that most images reach first, while the budget lasts."""
    root = tuple(range(n_classes))
    traffic: dict[ClassSet, float] = defaultdict(float, {root: 1.0})
    waiting = [root]
    splits: dict[ClassSet, Split] = {}
    work = 0.0
    while waiting:
        room = len(waiting)
        if budget:
            room = min(_WAVE, (budget.nodes - len(traffic)) // 2)
            if room < 1 or work > budget.work:
                break
            waiting.sort(key=lambda classes: -traffic[classes])
        progress.report(
            "Building the hierarchy", len(traffic), budget.nodes if budget else 2 * n_classes
        )
        wave, waiting = waiting[:room], waiting[room:]
        for classes, split in zip(wave, each(divide, wave, progress.quiet(), ""), strict=True):
            work += (len(classes) / n_classes) ** 2
            if split is None:
                continue
            splits[classes] = split
            for side, share in ((split.left, 1 - split.rightward), (split.right, split.rightward)):
                if side not in traffic and len(side) > 1:
                    waiting.append(side)
                traffic[side] += share * traffic[classes]
    return Hierarchy.of(root, splits, bool(waiting))


def by_side(classes: ClassSet, right: Any) -> Split:
    """The disjoint split that a mask gives; halves, if the mask is all one way."""
    right = np.asarray(right, bool)
    if right.all() or not right.any():
        right = np.arange(len(classes)) >= len(classes) / 2
    labels = np.array(classes)
    right = right != right[0]  # The side of the first class is called left.
    return Split(tuple(labels[~right].tolist()), tuple(labels[right].tolist()))
