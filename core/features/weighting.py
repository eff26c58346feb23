"""How much each channel should count, by leave-one-out accuracy on the training images."""

from functools import partial

import numpy as np

from core.arrays import Floats, Ints, members
from core.evaluation.leave_one_out import mean_class_accuracy
from core.kernels import Kernel, Vectors
from core.parallel import each
from core.progress import Progress

_SHARES = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.0)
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
