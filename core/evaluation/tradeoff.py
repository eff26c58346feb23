"""Accuracy against cost, measured on images that no stage of training saw."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.arrays import Ints
from core.cascade.descent import Cascade
from core.cascade.query import Queries
from core.evaluation.leave_one_out import mean_class_accuracy
from core.fit import Fit
from core.kernels import Vectors
from core.parallel import Memo
from core.progress import Progress
from core.settings import FLAT, Choice

MEASURES = {
    "classifiers": "classifiers",
    "kernel_evaluations": "kernel evaluations",
    "seconds": "seconds",
}


@dataclass(frozen=True, kw_only=True)
class Point:
    """An operating point and what it gives. Costs are means for one image."""

    method: str
    alpha: float | None
    depth: int | None
    branch_fraction: float | None
    accuracy: float
    """The mean of the classes' accuracies, from 0 to 1."""
    accuracy_std: float
    """Its spread over repeated splits; 0 for one split."""
    accuracy_error: float
    """Its standard error from testing on only so many images."""
    classifiers: float
    kernel_evaluations: float
    seconds: float
    """From features to label, one image at a time."""
    nodes: float
    budget_bound: bool
    """Whether the node budget stopped the hierarchy from growing."""

    @property
    def choice(self) -> Choice:
        return Choice(self.method, self.alpha, self.depth, self.branch_fraction)

    def cost(self, measure: str) -> float:
        return float(getattr(self, measure))


@dataclass(frozen=True)
class Outcome:
    point: Point
    predicted: Ints
    """The label given to each test image."""


class Tradeoff:
    """Measures operating points of one fit on one set of images, each at most once."""

    def __init__(self, fit: Fit, vectors: Vectors, truth: Ints) -> None:
        self.fit = fit
        self.truth = truth
        self.vectors = vectors
        self.outcomes: Memo[Choice, Outcome] = Memo()
        self._queries: Memo[None, Queries] = Memo()

    def queries(self, progress: Progress) -> Queries:
        return self._queries.get(
            None, partial(self.fit.samples.queries, self.vectors, progress), progress
        )

    def outcome(self, choice: Choice, progress: Progress) -> Outcome:
        return self.outcomes.get(choice, partial(self._measure, choice, progress), progress)

    def _measure(self, choice: Choice, progress: Progress) -> Outcome:
        if choice.depth is not None:
            deepest = (
                choice.depth > 0 and choice.depth >= self.fit.hierarchy(choice, progress).height
            )
            if deepest or choice.depth == 0:
                same = self.outcome(replace(choice, depth=None) if deepest else FLAT, progress)
                return Outcome(replace(same.point, **vars(choice)), same.predicted)
        cascade, queries = self.fit.cascade(choice, progress), self.queries(progress)
        results = cascade.descend_all(self.fit.samples.basis, queries, progress)
        predicted = results[:, 0].copy()
        point = Point(
            **vars(choice),
            accuracy=mean_class_accuracy(self.truth, predicted),
            accuracy_std=0.0,
            accuracy_error=standard_error(self.truth, self.truth == predicted),
            classifiers=float(results[:, 1].mean()),
            kernel_evaluations=float(results[:, 2].mean()),
            seconds=self._seconds(cascade, queries.afresh()),
            nodes=len(cascade.hierarchy.sets),
            budget_bound=cascade.hierarchy.budget_bound,
        )
        return Outcome(point, predicted)

    def _seconds(self, cascade: Cascade, queries: Queries) -> float:
        """Really classify some images, one at a time: 12 at least, and more while they are quick.

        Each is timed in two passes and its better time kept, since other threads interrupt.
        """
        basis = self.fit.samples.basis

        def timed(row: int) -> float:
            start = time.perf_counter()
            cascade.descend(basis, queries, row)
            return time.perf_counter() - start

        times: dict[int, float] = {}
        for row in np.random.default_rng(0).permutation(queries.n)[:200].tolist():
            times[row] = timed(row)
            if len(times) >= 12 and sum(times.values()) > 0.01:
                break
        return float(np.mean([min(first, timed(row)) for row, first in times.items()]))


def standard_error(truth: Ints, values: Ints) -> float:
    """That of the mean of the classes' means of `values`, one for each image."""
    sizes = np.bincount(truth)
    deviations = values - (np.bincount(truth, weights=values) / np.maximum(sizes, 1))[truth]
    # A class with one image shows no spread of its own, so it is given that of all images.
    squares = np.where(
        sizes[truth] > 1, deviations**2 / np.maximum(sizes[truth] - 1, 1), values.var()
    )
    return math.sqrt(np.sum(squares / sizes[truth])) / int(np.count_nonzero(sizes))


def depth_stops(n_classes: int) -> list[int | None]:
    """The depths worth trying: to well past that of a balanced tree, then no limit."""
    return [*range(min(math.ceil(math.log2(n_classes)) + 5, n_classes - 1)), None]


def grid(fit: Fit, method: str, fraction: float | None = None) -> list[Choice]:
    """The operating points of a sweep. Those of `hedged` are all at full depth: α is its dial."""
    if method == "flat":
        return [FLAT]
    depths = [None] if method == "hedged" else depth_stops(fit.samples.n_classes)[1:]
    fractions = fit.fractions(method, fraction)[: 1 if fit.samples.linear else None]
    return [
        Choice(method, alpha, depth, share)
        for share in fractions
        for alpha in reversed(fit.alphas(method) or (None,))
        for depth in depths
    ]


def mean_point(points: Sequence[Point]) -> Point:
    """One operating point over several splits."""

    def mean(name: str) -> float:
        return float(np.mean([getattr(point, name) for point in points]))

    accuracies = [point.accuracy for point in points]
    return replace(
        points[0],
        accuracy=mean("accuracy"),
        accuracy_std=float(np.std(accuracies, ddof=1)) if len(points) > 1 else 0.0,
        accuracy_error=mean("accuracy_error"),
        classifiers=mean("classifiers"),
        kernel_evaluations=mean("kernel_evaluations"),
        seconds=mean("seconds"),
        nodes=mean("nodes"),
        budget_bound=any(point.budget_bound for point in points),
    )


def without_repeats(points: Sequence[Point]) -> list[Point]:
    """Drop the depths that cut nothing off, where the point with no limit is there too."""
    whole = {point.choice: point.nodes for point in points if point.depth is None}
    return [
        point
        for point in points
        if point.depth is None or whole.get(replace(point.choice, depth=None)) != point.nodes
    ]


def frontier(points: Sequence[Point], measure: str) -> list[Point]:
    """The points that no cheaper one beats, cheapest first."""
    best: list[Point] = []
    for point in sorted(points, key=lambda point: (point.cost(measure), -point.accuracy)):
        if not best or point.accuracy > best[-1].accuracy:
            best.append(point)
    return best


def price(point: Point, flat: Point, measure: str = "classifiers") -> str:
    """A point against the flat classifier, in words."""
    gap = 100 * (point.accuracy - flat.accuracy)
    accuracy = f"{abs(gap):.1f} points {'above' if gap > 0 else 'below'} flat"
    if abs(gap) < 0.05:
        accuracy = "as accurate as flat"
    if not point.cost(measure):
        return accuracy
    ratio = flat.cost(measure) / point.cost(measure)
    words = (
        ("slower", "faster") if measure == "seconds" else (f"more {measure}", f"fewer {measure}")
    )
    return f"{accuracy}, {max(ratio, 1 / ratio):.1f}× {words[ratio >= 1].replace('_', ' ')}"
