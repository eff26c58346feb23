"""Accuracy against cost, measured on images that no stage of training saw."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from core.cascade.query import Queries
from core.cascade.staged import Staged
from core.features.kernels import Kernel, Vectors
from core.model.fit import Fit
from core.runtime.arrays import Ints
from core.runtime.metrics import accuracy_error, accuracy_interval, mean_class_accuracy
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import FLAT, Choice

MEASURES = {
    "classifiers": "classifiers",
    "kernel_evaluations": "kernel evaluations",
    "seconds": "seconds",
    "total_seconds": "seconds from file to label",
}
LEAST_DECADES, LEAST_ACCURACY = 0.4, 0.04
"""The least that a curve's axes span, in cost and in accuracy, so that noise never fills them."""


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
    closer: float | None = None
    """From 0 to 1 with `best`; other features have no closer look. None if α decides."""
    meaning: float | None = None
    total_seconds: float = 0.0
    """From file to label, one image at a time."""
    accuracy_low: float = 0.0
    accuracy_high: float = 1.0
    """With `accuracy_low`, the 95% interval of the accuracy on one test set."""
    accuracy_per_image: float = 0.0
    """The share of the test images that are right, in which large classes count for more."""

    @property
    def choice(self) -> Choice:
        return Choice(*(getattr(self, field.name) for field in fields(Choice)))

    def cost(self, measure: str) -> float:
        return float(getattr(self, measure))


@dataclass(frozen=True)
class Outcome:
    point: Point
    predicted: Ints
    """The label given to each test image."""


class Timing(NamedTuple):
    """What it takes to read and describe one image, in seconds."""

    whole: float = 0.0
    """In full, with no glance."""
    channels: Mapping[str, float] = {}

    def staged(self, kernel: Kernel, shares: Mapping[str, float]) -> float:
        """Where each channel is computed for a share of the images."""
        more = {channel.name: -1.0 for channel in kernel.channels}
        more |= {name: more.get(name, 0) + share for name, share in shares.items()}
        return self.whole + sum(self.channels.get(name, 0) * own for name, own in more.items())


class Tradeoff:
    """Measures operating points of one fit on one set of images, each at most once."""

    def __init__(
        self,
        fit: Fit,
        load_vectors: Callable[[], Vectors],
        truth: Ints,
        timing: Timing | None = None,
        scenes: Ints | None = None,
    ) -> None:
        self.fit = fit
        self.timing = timing or Timing()
        self.truth = truth
        self.scenes = np.arange(len(truth)) if scenes is None else scenes
        self._load_vectors = load_vectors
        self.outcomes: Memo[Choice, Outcome] = Memo()
        self._counted: Memo[Choice, Outcome] = Memo()
        self._queries: Memo[None, Queries] = Memo()

    @cached_property
    def vectors(self) -> Vectors:
        return self._load_vectors()

    def queries(self, progress: Progress) -> Queries:
        compute = partial(self.fit.samples.queries, self.vectors, progress)
        return self._queries.get(None, compute, progress)

    def outcome(self, choice: Choice, progress: Progress) -> Outcome:
        return self.outcomes.get(choice, partial(self._measure, choice, progress), progress)

    def counted(self, choice: Choice, progress: Progress) -> Outcome:
        """The `outcome` with no clock run, so as if its descent took no time. It is far quicker."""
        return self._counted.get(choice, partial(self._count, choice, progress), progress)

    def _measure(self, choice: Choice, progress: Progress) -> Outcome:
        if twin := self._twin(choice, progress):
            return self._as(choice, self.outcome(twin, progress))
        counted, staged = self.counted(choice, progress), self.fit.staged(choice, progress)
        seconds = self._seconds(staged, self.queries(progress).afresh())
        total = seconds + counted.point.total_seconds
        return replace(counted, point=replace(counted.point, seconds=seconds, total_seconds=total))

    def _count(self, choice: Choice, progress: Progress) -> Outcome:
        if twin := self._twin(choice, progress):
            return self._as(choice, self.counted(twin, progress))
        staged, queries = self.fit.staged(choice, progress), self.queries(progress)
        stops = staged.stops(queries.reals)
        results = staged.descend_all(self.fit.samples.basis, queries, progress, stops)
        predicted, hierarchy = results[:, 0].copy(), staged.cascade.hierarchy
        point = Point(
            **self._settings(choice),
            **self.accuracy_of(predicted),
            accuracy_std=0.0,
            classifiers=float(results[:, 1].mean()),
            kernel_evaluations=float(results[:, 2].mean()),
            seconds=0.0,
            total_seconds=self.timing.staged(staged.kernel, staged.shares(stops)),
            nodes=len(hierarchy.sets),
            budget_bound=hierarchy.budget_bound,
        )
        return Outcome(point, predicted)

    def _twin(self, choice: Choice, progress: Progress) -> Choice | None:
        """The choice that does the same, if this one's depth cuts off everything or nothing."""
        if choice.depth == 0:
            return replace(FLAT, closer=choice.closer)
        whole = choice.depth and choice.depth >= self.fit.hierarchy(choice, progress).height
        return replace(choice, depth=None) if whole else None

    def _as(self, choice: Choice, same: Outcome) -> Outcome:
        return Outcome(replace(same.point, **self._settings(choice)), same.predicted)

    def accuracy_of(self, predicted: Ints) -> dict[str, Any]:
        """The fields of a `Point` that follow from its answers alone."""
        low, high = accuracy_interval(self.truth, predicted, self.scenes)
        return {
            "accuracy": mean_class_accuracy(self.truth, predicted),
            "accuracy_error": accuracy_error(self.truth, predicted, self.scenes),
            "accuracy_low": low,
            "accuracy_high": high,
            "accuracy_per_image": float(np.mean(predicted == self.truth)),
        }

    def _settings(self, choice: Choice) -> dict[str, Any]:
        return vars(choice) | {"closer": self.fit.stated_closer(choice)}

    def _seconds(self, staged: Staged, queries: Queries) -> float:
        """Really classify some images, one at a time: 12 at least, and more while they are quick.

        Each is timed in two passes and its better time kept, since other threads interrupt.
        """
        basis = self.fit.samples.basis

        def timed(row: int) -> float:
            start = time.perf_counter()
            staged.descend(basis, queries, row)
            return time.perf_counter() - start

        times: dict[int, float] = {}
        for row in np.random.default_rng(0).permutation(queries.n)[:200].tolist():
            times[row] = timed(row)
            if len(times) >= 12 and sum(times.values()) > 0.01:
                break
        return float(np.mean([min(first, timed(row)) for row, first in times.items()]))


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
        accuracy_low=mean("accuracy_low"),
        accuracy_high=mean("accuracy_high"),
        accuracy_per_image=mean("accuracy_per_image"),
        classifiers=mean("classifiers"),
        kernel_evaluations=mean("kernel_evaluations"),
        seconds=mean("seconds"),
        total_seconds=mean("total_seconds"),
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
    ratio = flat.cost(measure) / point.cost(measure) if point.cost(measure) else 1
    if 1 / 1.05 < ratio < 1.05:
        return accuracy
    words = (
        ("slower", "faster")
        if measure.endswith("seconds")
        else (f"more {measure}", f"fewer {measure}")
    )
    return f"{accuracy}, {max(ratio, 1 / ratio):.1f}× {words[ratio >= 1].replace('_', ' ')}"
