"""How much each channel should count, by leave-one-out accuracy on the training images."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from core.features.kernels import Kernel, Vectors
from core.runtime.arrays import Floats, Ints, members
from core.runtime.metrics import mean_class_accuracy
from core.runtime.parallel import each
from core.runtime.progress import Progress
from core.settings import CLOSER_CHANNEL

_SHARES = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.0)
_HALVES = (0.2, 0.35, 0.5, 0.65, 0.8)
_MOST_IMAGES = 1_500
_MOST_A_CLASS = 30
_RIDGE = 0.05


def weigh(kernel: Kernel, vectors: Vectors, labels: Ints, seed: int, progress: Progress) -> Kernel:
    """Mix the channels in one at a time, each with its best share. The weights sum to 1."""
    if len(kernel.channels) == 1:
        return kernel
    rows = _some_classes(labels, seed)
    some, truth = vectors.take(rows), np.unique(labels[rows], return_inverse=True)[1]
    alone = np.eye(len(kernel.channels))
    weights, mixed = alone[0], kernel.weighted(alone[0]).among(some, progress.quiet())
    for channel in alone[1:]:
        other = kernel.weighted(channel).among(some, progress.quiet())
        merits = each(
            partial(_merit, mixed, other, truth), _SHARES, progress, "Weighing the features"
        )
        share = _SHARES[merits.index(max(merits))]
        weights, mixed = (
            (1 - share) * weights + share * channel,
            (1 - share) * mixed + share * other,
        )
    return kernel.weighted(weights)


def weigh_on_new_scenes(
    kernel: Kernel,
    vectors: Vectors,
    labels: Ints,
    scenes: Ints,
    val: tuple[Vectors, Ints],
    seed: int,
    progress: Progress,
) -> Kernel:
    """`weigh` for strong features, judged on `val` and on whole scenes left out.

    One image left out of a burst is always right, and strong features leave too few mistakes to
    count, so the measure here is the log loss. Neither half of `best` is ever dropped.
    """
    if len(kernel.channels) == 1:
        return kernel
    rows = _some_classes(labels, seed)
    classes, truth = np.unique(labels[rows], return_inverse=True)
    known = np.flatnonzero(np.isin(val[1], classes))[:_MOST_IMAGES]
    some, others = vectors.take(rows), val[0].take(known)
    both = Vectors(*map(np.concatenate, zip(some, others, strict=True)))
    truth = np.concatenate([truth, np.searchsorted(classes, val[1][known])])
    groups = [np.flatnonzero(scenes[rows] == scene) for scene in np.unique(scenes[rows])]

    def values(weights: Floats) -> Floats:
        return kernel.weighted(weights).between(both, some, progress.quiet())

    alone = np.eye(len(kernel.channels))
    weights, mixed = alone[0], values(alone[0])
    for channel, own in zip(alone[1:], kernel.channels[1:], strict=True):
        other = values(channel)
        shares = _HALVES if own.name in ("quick", CLOSER_CHANNEL) else _SHARES[:-2]
        loss = partial(_loss, mixed, other, truth, groups)
        losses = each(loss, shares, progress, "Weighing the features")
        share = shares[int(np.argmin(losses))]
        weights = (1 - share) * weights + share * channel
        mixed = (1 - share) * mixed + share * other
    return kernel.weighted(weights)


def _loss(
    first: Floats, second: Floats, truth: Ints, groups: Sequence[Ints], share: float
) -> float:
    """The rows past the square part are of `val`. A group's scores without it are exact."""
    values, n = (1 - share) * first + share * second, first.shape[1]
    inverse = np.linalg.inv(values[:n] + _RIDGE * np.eye(n))
    targets = np.eye(int(truth.max()) + 1)[truth[:n]]
    dual = inverse @ targets
    scores = np.vstack([targets, values[n:] @ dual])
    for rows in groups:
        scores[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], dual[rows])
    leads = scores - scores[np.arange(len(truth)), truth, None]
    # The floor keeps wrong labels, and classes of a single scene, from deciding.
    return min(
        float(-np.log(1 / np.exp(leads / temperature).sum(axis=1) + 0.01).mean())
        for temperature in (0.02, 0.035, 0.06, 0.1, 0.2)
    )


def _some_classes(labels: Ints, seed: int) -> Ints:
    """Whole classes, since the best mix depends on how many images a class has."""
    classes = members(labels, int(labels.max()) + 1)
    order = np.random.default_rng(seed).permutation(len(classes))
    return np.concatenate([classes[label][:_MOST_A_CLASS] for label in order])[:_MOST_IMAGES]


def _merit(first: Floats, second: Floats, truth: Ints, share: float) -> tuple[float, float]:
    """Leave-one-out accuracy, then the mean margin to settle ties.

    A least-squares machine stands in for the SVMs: one inverse gives its exact leave-one-out
    scores for all classes.
    """
    inverse = np.linalg.inv((1 - share) * first + share * second + _RIDGE * np.eye(len(truth)))
    targets = np.eye(int(truth.max()) + 1)[truth]
    scores = targets - inverse @ targets / np.diag(inverse)[:, None]
    margins = scores[targets > 0] - np.where(targets > 0, -np.inf, scores).max(axis=1)
    return mean_class_accuracy(truth, scores.argmax(axis=1)), float(margins.mean())
