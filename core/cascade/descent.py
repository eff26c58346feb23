"""A hierarchy with its classifiers, and an image's way down through it.

One compiled walk serves every method. It always takes the most probable node that is waiting.
A plain cascade lets only the favoured child wait, so there is one path. A hedged cascade lets
both wait, and stops when what is waiting has become too improbable beside the classes found.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.cascade.query import Basis, Queries, demand
from core.cascade.scorers import Scorers
from core.hierarchy.graph import Hierarchy
from core.runtime.arrays import Array, Floats, Ints, blocks
from core.runtime.compiled import compiled, inner
from core.runtime.parallel import each
from core.runtime.progress import Progress

_NO_STEPS = np.empty((0, 5))


class StopRule(NamedTuple):
    """When a hedged descent stops looking."""

    threshold: float
    """It follows a branch whose share of the remaining probability is at least this."""
    slope: float
    intercept: float
    """exp(slope · score + intercept) is the odds that a class found is the right one."""


class Step(NamedTuple):
    """One branch taken."""

    node: int
    child: int
    margin: float
    """The branch classifier's score, positive where it favours this child."""
    probability: float
    """That the image belongs to this child, if it belongs to the node."""
    reach: float
    """The product of the probabilities from the root to this child."""


class Descent(NamedTuple):
    """What happened to one image, whether it took one path or several."""

    label: int
    classifiers: int
    kernel_evaluations: int
    trace: Array
    """The steps, as rows of numbers."""
    found: Array
    """A row for each class reached: the class, its score, its node, and that node's reach.

    The score is NaN for a class that was alone and needed no classifier.
    """
    scores: Array | None = None
    """Of every class, where the branches were sums of them."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(Step(int(row[0]), int(row[1]), *row[2:]) for row in self.trace.tolist())

    @property
    def ranked(self) -> Array:
        """`found`, best first."""
        return self.found[np.argsort(-self.found[:, 1], kind="stable")]


class Routes(NamedTuple):
    """A hierarchy as the compiled walk reads it."""

    nodes: Array
    """A row a node: its children, its row of `branches`, and its span of `candidates`."""
    candidates: Array
    """The classes of the terminal nodes, one node after another."""
    landmarks: Array
    """Columns whose values all dense weights read. If there are none, those read the vector."""


def lay_routes(hierarchy: Hierarchy, landmarks: Ints) -> Routes:
    """Branches are numbered in the nodes' order, so a shallower cascade reads the first few."""
    nodes, branches = [], 0
    candidates: list[int] = []
    for classes, (left, right) in zip(hierarchy.sets, hierarchy.children.tolist(), strict=True):
        first = len(candidates)
        if left < 0:
            candidates += classes
        nodes.append((left, right, branches, first, len(candidates)))
        branches += left >= 0
    return Routes(*(np.array(table, np.int32) for table in (nodes, candidates, landmarks)))


@dataclass(frozen=True, eq=False)
class Cascade:
    hierarchy: Hierarchy
    routes: Routes
    branches: Scorers
    deciders: Scorers
    """A row a class: its one-against-rest classifier in the terminal nodes."""
    doubt: StopRule | None = None
    sharpness: float = 1.0
    """A branch's probability is sigmoid(sharpness · margin)."""

    @cached_property
    def _arguments(self) -> tuple[Routes, Scorers, Scorers, Floats]:
        rule = np.array([self.sharpness, *(self.doubt or (np.inf, 0, 0))])
        return self.routes, self.branches, self.deciders, rule

    @cached_property
    def _arrays(self) -> tuple[Array, ...]:
        return *self.routes, *self.branches, *self.deciders, self._arguments[-1]

    @cached_property
    def _is_one_product(self) -> bool:
        """As the flat classifier of embeddings is. Then nothing has to wait for compiling."""
        reads_kernel = len(self.routes.landmarks) or len(self.deciders.columns)
        return len(self.routes.nodes) == 1 < len(self.routes.candidates) and not reads_kernel

    @cached_property
    def _found_at_root(self) -> Floats:
        return np.array([(label, 0, 0, 1) for label in range(len(self.deciders.bias))], float)

    def _scores(self, reals: Array) -> Floats:
        bias, dense = self.deciders[:2]
        return np.asarray(reals[..., : dense.shape[1]] @ dense.T + bias)

    def descend(self, basis: Basis, queries: Queries, row: int = 0) -> Descent:
        """Classify one image, computing only the kernel values on its way."""
        if self._is_one_product:
            found = self._found_at_root.copy()
            found[:, 1] = scores = self._scores(queries.reals[row])
            return Descent(int(scores.argmax()), len(scores), 0, _NO_STEPS, found)
        return Descent(*_walk_one(self._arrays + basis + queries, row))

    def descend_all(self, basis: Basis, queries: Queries, progress: Progress) -> Ints:
        """For every image, its label, classifiers and kernel evaluations: shape (n, 3)."""
        results = np.empty((queries.n, 3), np.int32)

        def fill(block: slice) -> None:
            if self._is_one_product:
                results[block] = 0, len(self.deciders.bias), 0
                results[block, 0] = self._scores(queries.reals[block]).argmax(axis=1)
            else:
                _walk_all(*self._arguments, basis, queries.take(block), results[block])

        each(fill, blocks(queries.n, 128), progress, "Classifying")
        return results


@inner
def _score(
    scorers: Scorers,
    index: int,
    shared: Array,
    basis: Basis,
    queries: Queries,
    row: int,
    values: Array,
) -> tuple[float, int]:
    """One classifier's score, and the kernel evaluations that it added."""
    total = scorers.bias[index]
    dense = scorers.dense[index]
    for i in range(len(dense)):
        total += dense[i] * shared[i]
    start, stop = scorers.starts[index], scorers.starts[index + 1]
    if start == stop:
        return float(total), 0
    columns, weights = scorers.columns[start:stop], scorers.weights[start:stop]
    made = demand(basis, queries, row, columns, values)
    for i in range(len(columns)):
        total += weights[i] * values[np.uint32(columns[i])]
    return float(total), made


@compiled
def _walk(
    routes: Routes,
    branches: Scorers,
    deciders: Scorers,
    rule: Array,
    basis: Basis,
    queries: Queries,
    row: int,
) -> tuple[int, int, int, Array, Array]:
    nodes, candidates, landmarks = routes
    sharpness, threshold, slope, intercept = rule[0], rule[1], rule[2], rule[3]
    hedged = threshold < np.inf

    values = np.empty(len(basis.counts), np.float32)
    for i in range(len(values)):
        values[i] = np.nan
    evaluations = demand(basis, queries, row, landmarks, values)
    shared = np.empty(len(landmarks), np.float32) if len(landmarks) else queries.reals[row]
    for i in range(len(landmarks)):
        shared[i] = values[landmarks[i]]

    # Rows of `steps` before `taken` are the trace; those from there to `known` are waiting.
    steps, found = np.empty((len(nodes), 5)), np.empty((len(candidates), 4))
    taken = known = reached = classifiers = 0
    node, reach = 0, 1.0
    unexplored, odds = 1.0, 0.0
    label, best = -1, -np.inf
    while True:
        if nodes[node, 0] >= 0:
            margin, made = _score(branches, nodes[node, 2], shared, basis, queries, row, values)
            classifiers, evaluations = classifiers + 1, evaluations + made
            for side in range(2):
                if hedged or (side == 1) == (margin > 0):
                    towards = margin if side else -margin
                    probability = 1 / (1 + np.exp(-sharpness * towards))
                    steps[known, 0], steps[known, 1] = node, nodes[node, side]
                    steps[known, 2], steps[known, 3] = towards, probability
                    steps[known, 4] = reach * probability
                    known += 1
        else:
            unexplored -= reach
            first, last = nodes[node, 3], nodes[node, 4]
            # A first class that is alone, and that no waiting branch rivals, needs no classifier.
            settled = label < 0 and last - first == 1
            for i in range(taken, known):
                settled = settled and steps[i, 4] < threshold * reach
            for i in range(first, last):
                score = np.nan
                if not settled:
                    score, made = _score(
                        deciders, candidates[i], shared, basis, queries, row, values
                    )
                    classifiers, evaluations = classifiers + 1, evaluations + made
                    if hedged:
                        odds += np.exp(slope * score + intercept)
                if label < 0 or score > best:
                    label, best = candidates[i], score
                found[reached, 0], found[reached, 1] = candidates[i], score
                found[reached, 2], found[reached, 3] = node, reach
                reached += 1
            if settled:
                break
        if taken == known:
            break
        likeliest = taken
        for i in range(taken + 1, known):
            if steps[i, 4] > steps[likeliest, 4]:
                likeliest = i
        node, reach = int(steps[likeliest, 1]), steps[likeliest, 4]
        if label >= 0 and reach < threshold * (unexplored + odds):
            break
        for i in range(5):
            steps[taken, i], steps[likeliest, i] = steps[likeliest, i], steps[taken, i]
        taken += 1
    return label, classifiers, evaluations, steps[:taken].copy(), found[:reached].copy()


@compiled
def _walk_all(
    routes: Routes,
    branches: Scorers,
    deciders: Scorers,
    rule: Array,
    basis: Basis,
    queries: Queries,
    results: Array,
) -> None:
    for row in range(len(results)):
        result = _walk(routes, branches, deciders, rule, basis, queries, row)
        results[row, 0], results[row, 1], results[row, 2] = result[0], result[1], result[2]


@compiled
def _walk_one(arrays: tuple[Array, ...], row: int) -> tuple[int, int, int, Array, Array]:
    """Takes a plain tuple: numba needs longer to recognise named ones than to do a short walk."""
    routes, branches, deciders = Routes(*arrays[:3]), Scorers(*arrays[3:8]), Scorers(*arrays[8:13])
    basis, queries = Basis(*arrays[14:17]), Queries(*arrays[17:])
    return _walk(routes, branches, deciders, arrays[13], basis, queries, row)
