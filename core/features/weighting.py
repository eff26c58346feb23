"""How much each channel should count, by leave-one-out accuracy on the training images."""

from functools import partial

import numpy as np

from core.features.kernels import Kernel, Vectors
from core.runtime.arrays import Floats, Ints, groups_by_size, members
from core.runtime.metrics import mean_class_accuracy
from core.runtime.parallel import each
from core.runtime.progress import Progress

_SHARES = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.0)
_MOST_IMAGES = 1_500
_MOST_A_CLASS = 30
_RIDGE = 0.05


def weigh(
    kernel: Kernel, vectors: Vectors, labels: Ints, scenes: Ints, seed: int, progress: Progress
) -> Kernel:
    """Mix the channels in one at a time, each with its best share. The weights sum to 1.

    Embeddings alone count alike, since whitening weighs their numbers afresh.
    """
    count = len(kernel.channels)
    if count == 1 or all(channel.metric == "euclidean" for channel in kernel.channels):
        return kernel.weighted(np.full(count, 1 / count))
    rows = _some_classes(labels, seed)
    some, truth = vectors.take(rows), np.unique(labels[rows], return_inverse=True)[1]
    alone = np.eye(len(kernel.channels))
    weights, mixed = alone[0], kernel.weighted(alone[0]).among(some, progress.quiet())
    for channel in alone[1:]:
        other = kernel.weighted(channel).among(some, progress.quiet())
        merits = each(
            partial(_merit, mixed, other, truth, scenes[rows]),
            _SHARES,
            progress,
            "Weighing the features",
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


def _merit(
    first: Floats, second: Floats, truth: Ints, scenes: Ints, share: float
) -> tuple[float, float]:
    """Leave-one-out accuracy, then the mean margin to settle ties.

    A least-squares machine stands in for the SVMs: one inverse gives its exact scores for all
    classes, with each scene left out.
    """
    inverse = np.linalg.inv((1 - share) * first + share * second + _RIDGE * np.eye(len(truth)))
    targets = np.eye(int(truth.max()) + 1)[truth]
    scores, dual = targets.copy(), inverse @ targets
    for rows in groups_by_size(scenes):
        scores[rows] -= np.linalg.solve(inverse[rows[:, :, None], rows[:, None]], dual[rows])
    margins = scores[targets > 0] - np.where(targets > 0, -np.inf, scores).max(axis=1)
    return mean_class_accuracy(truth, scores.argmax(axis=1)), float(margins.mean())
