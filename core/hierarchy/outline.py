"""What a picture of a hierarchy shows, at any size: its rows in order, and what they share."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import combinations, pairwise
from statistics import median
from typing import NamedTuple

from core.hierarchy.graph import Hierarchy

_LIGHT = 0.3
"""Up to this share of the classes may stand in several rows, and each still be drawn once."""
_MOST_ROWS_TO_ADJOIN = 3
"""A class in more rows than this has no say in their order."""


class Shared(NamedTuple):
    """A class with several parents among the rows."""

    label: int
    rows: tuple[int, ...]
    """As nodes, its own first."""
    until: float = math.inf
    """It is postponed while α is below this."""


class Branch(NamedTuple):
    """From a node that is drawn to the next, through any that are not."""

    parent: int
    child: int
    via: int
    """The node whose split takes the last step."""
    second: bool
    """Whether the child has its place under another parent."""


class Outline:
    """Nothing here depends on α, so a picture holds still while α moves."""

    def __init__(self, picture: Hierarchy) -> None:
        self.picture = picture
        self.parents: list[list[int]] = [[] for _ in picture.sets]
        """By node. It has its place under the first."""
        for node in range(len(picture.sets)):
            for child in picture.below(node):
                self.parents[child].append(node)
        self.members = {n: set(own) for n, own in enumerate(picture.sets) if not picture.below(n)}
        """By row, the classes that are drawn in it or beside it."""
        self.shared = {one.label: one for one in self._shared()}
        """The strongest first."""
        pairs: dict[frozenset[int], list[Shared]] = defaultdict(list)
        for one in self.shared.values():
            for pair in combinations(one.rows, 2) if len(one.rows) <= _MOST_ROWS_TO_ADJOIN else ():
                pairs[frozenset(pair)].append(one)
        wanted = sorted(pairs, key=lambda pair: (-pairs[pair][0].until, -len(pairs[pair])))
        self.order = self._order([*self._meetings(), *wanted])
        """Every node, parents first and from the top down."""
        self.rows = [node for node in self.order if node in self.members]
        adjoining = {frozenset(pair): pair for pair in pairwise(self.rows)}
        self.between: dict[tuple[int, int], list[Shared]] = {}
        """By two rows that adjoin, the classes that may lie between them. The strongest first."""
        self._draw_once({adjoining[pair]: pairs[pair] for pair in wanted if pair in adjoining})

    def branches(
        self, wanted: Callable[[int], bool], places: Mapping[int, int] | None = None
    ) -> list[Branch]:
        """Drawn are the root, the rows, the `wanted` nodes, and where branches meet.

        They come in `order`. Those of a tree can instead keep near the `places` that their classes
        had in another picture.
        """
        meeting = {n for node, own in enumerate(self.parents) if own[1:] for n in (node, *own)}
        nearest, branches = {0: 0}, []
        for node in self.order[1:]:
            first, *others = self.parents[node]
            nearest[node] = nearest[first]
            if node in self.members or node in meeting or wanted(node):
                nearest[node] = node
                branches.append(Branch(nearest[first], node, first, False))
                branches += [Branch(other, node, other, True) for other in others]
        return self._near(branches, places) if places else branches

    def _near(self, branches: list[Branch], places: Mapping[int, int]) -> list[Branch]:
        def place(branch: Branch) -> float:
            return median(places.get(label, 0) for label in self.picture.sets[branch.child])

        leaving = defaultdict(list)
        for branch in sorted(branches, key=place):
            leaving[branch.parent].append(branch)
        ordered, stack = [], leaving[0][::-1]
        while stack:
            ordered.append(branch := stack.pop())
            stack += leaving[branch.child][::-1]
        return ordered

    def _shared(self) -> list[Shared]:
        sets, holders = self.picture.sets, defaultdict(list)
        for row in sorted(self.members, key=lambda row: len(sets[row])):
            for label in sets[row]:
                holders[label].append(row)
        straddling = [
            Shared(one.label, (holders[one.label][0], holders[one.rival][0]), one.until)
            for one in self.picture.straddlers
            if holders[one.label] != holders[one.rival]
        ]
        repeated = [Shared(label, tuple(rows)) for label, rows in holders.items() if rows[1:]]
        return sorted([*straddling, *repeated], key=lambda one: (-one.until, len(one.rows)))

    def _draw_once(self, candidates: dict[tuple[int, int], list[Shared]]) -> None:
        """Take shared classes out of all rows but their own. No row is left with nothing in it."""
        members, moved = self.members, dict.fromkeys(self.members, 0)
        repeated = [one for one in self.shared.values() if one.label in members[one.rows[1]]]
        if len(repeated) > _LIGHT * len(self.picture.sets[0]):
            return
        for one in repeated:
            for row in one.rows[1:]:
                if len(members[row]) > 1:
                    members[row].remove(one.label)
        for pair, own in candidates.items():
            for one in (one for one in own if len(one.rows) == 2):
                home, other = one.rows
                if one.label not in members[other] and len(members[home]) - moved[home] > 1:
                    moved[home] += 1
                    self.between.setdefault(pair, []).append(one)

    def _meetings(self) -> list[tuple[int, int]]:
        """A node should adjoin the sibling that it has under its second parent."""
        return [
            (node, sibling)
            for node, parents in enumerate(self.parents)
            for parent in parents[1:]
            for sibling in self.picture.below(parent)
            if sibling != node
        ]

    def _order(self, pairs: Iterable[Iterable[int]]) -> list[int]:
        """Flip siblings so that each pair of nodes adjoins, unless an earlier pair forbids it.

        Two nodes adjoin if each keeps to the inner side all the way down from where they part.
        That ties the flips on their ways to one another: a union-find with parity keeps the ties.
        """
        picture, ties = self.picture, dict[int, tuple[int, bool]]()

        def settled(node: int) -> tuple[int, bool]:
            """The node that its flip is tied to, and whether the two differ."""
            differs = False
            while node in ties:
                node, step = ties[node]
                differs ^= step
            return node, differs

        def way_up(node: int) -> dict[int, bool]:
            """For each node above, whether this one is under its right child."""
            way = {}
            while node:
                parent = self.parents[node][0]
                way[parent] = picture.below(parent)[1] == node
                node = parent
            return way

        for first, second in pairs:
            ways = way_up(first), way_up(second)
            if first in ways[1] or second in ways[0]:
                continue
            fork = next(node for node in ways[0] if node in ways[1])
            anchor, turned = settled(fork)
            needs = {anchor: False}
            asked = [
                (*settled(node), right == way[fork])
                for way, other in (ways, ways[::-1])
                for node, right in way.items()
                if node not in other
            ]
            flips = [(root, differs ^ outer ^ turned) for root, differs, outer in asked]
            if all(needs.setdefault(root, flip) == flip for root, flip in flips):
                ties |= {root: (anchor, flip) for root, flip in needs.items() if root != anchor}

        order, stack = [], [0]
        while stack:
            order.append(node := stack.pop())
            own = [child for child in picture.below(node) if self.parents[child][0] == node]
            stack += own if settled(node)[1] else own[::-1]
        return order


outline_of = lru_cache(maxsize=32)(Outline)
"""The taxonomy, the heatmap and the exports all ask for the same few."""
