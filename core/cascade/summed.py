"""A descent whose branches are not classifiers of their own, but sums of the flat classifier's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from core.cascade.descent import Cascade, Descent
from core.cascade.query import Basis, Queries
from core.hierarchy.graph import Hierarchy
from core.runtime.arrays import Floats, Ints


class Ways:
    """A tree's way from the root to each class. A node's classes are a run of one order."""

    def __init__(self, tree: Hierarchy) -> None:
        sizes = np.array([len(classes) for classes in tree.sets])
        starts, above = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
        self.ends = np.empty(sizes[0], np.int64)
        """Each class's terminal node."""
        self._order = np.empty(sizes[0], np.int64)
        for node, (left, right) in enumerate(tree.children.tolist()):
            if left >= 0:
                starts[left], starts[right] = starts[node], starts[node] + sizes[left]
                above[left] = above[right] = node
            else:
                self.ends[list(tree.sets[node])] = node
                self._order[starts[node] : starts[node] + sizes[node]] = tree.sets[node]
        self.is_alone = sizes[self.ends] == 1
        """For each class, whether its terminal node has no other."""
        nodes = [self.ends]
        for _ in range(tree.height):
            nodes.append(above[nodes[-1]])
        self._nodes = np.stack(nodes[::-1], axis=1, dtype=np.int32)
        """By class, from the root. A short way begins with the root repeated."""
        self._spans = np.stack([starts, starts + sizes])

    def reaches(self, logits: Floats) -> tuple[Ints, Floats]:
        """For each row, the way to its best class and the probability of each node on it."""
        nodes, sums = (
            self._nodes[logits.argmax(axis=1)],
            np.zeros((len(logits), len(self.ends) + 1)),
        )
        odds = np.exp(logits[:, self._order] - logits.max(axis=1, keepdims=True), dtype=float)
        odds.cumsum(axis=1, out=sums[:, 1:])
        before, after = sums[np.arange(len(logits))[:, None], self._spans[:, nodes]]
        return nodes, (after - before) / sums[:, -1:]

    def way(self, logits: Floats) -> tuple[Ints, Floats]:
        """`reaches` for one image, with the root once."""
        (nodes,), (reach,) = self.reaches(logits[None])
        repeats = np.count_nonzero(nodes == 0) - 1
        return nodes[repeats:], reach[repeats:]

    def sureness(self, logits: Floats) -> Floats:
        """The log odds of the least sure branch on each way.

        A terminal node of several classes has no branch to tell them apart, so it is never sure.
        """
        least = branch_odds(self.reaches(logits)[1]).min(axis=1, initial=np.inf)
        return np.where(self.is_alone[logits.argmax(axis=1)], least, -np.inf)


def branch_odds(reach: Floats) -> Floats:
    """The log odds of each branch on a way, from the probabilities of its nodes."""
    return np.asarray(logit((reach[..., 1:] / reach[..., :-1]).clip(1e-9, 1 - 1e-9)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Summed(Cascade):
    """It answers as the flat classifier does, whose routes it has, and shows the way there."""

    ways: Ways
    temperature: float

    @classmethod
    def over(cls, tree: Hierarchy, flat: Cascade, temperature: float) -> Self:
        parts = flat.routes, flat.branches, flat.deciders
        return cls(tree, *parts, ways=Ways(tree), temperature=temperature)

    def descend(self, basis: Basis, queries: Queries, row: int = 0) -> Descent:
        flat = super().descend(basis, queries, row)
        return self.by(flat.found[:, 1])._replace(kernel_evaluations=flat.kernel_evaluations)

    def by(self, scores: Floats) -> Descent:
        """From a score for each class, on the flat classifier's scale."""
        nodes, reach = self.ways.way(scores / self.temperature)
        trace = nodes[:-1], nodes[1:], branch_odds(reach), reach[1:] / reach[:-1], reach[1:]
        left = np.array(self.hierarchy.sets[nodes[-1]])
        found = np.empty((len(left), 4))
        found[:, 0], found[:, 1], found[:, 2:] = left, scores[left], (nodes[-1], reach[-1])
        return Descent(int(scores.argmax()), len(scores), 0, np.array(trace).T, found, scores)
