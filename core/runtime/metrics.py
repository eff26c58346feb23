"""Accuracy, and how far it can be trusted."""

import math

import numpy as np

from core.runtime.arrays import Ints

Z = 1.96
"""The deviations that a 95% interval reaches."""
_ALIKE = 0.1  # How the answers within an imagined scene correlate.


def mean_class_accuracy(truth: Ints, predicted: Ints) -> float:
    """Both papers' measure: the mean, over the classes that have images, of each one's accuracy."""
    sizes = np.bincount(truth)
    right = np.bincount(truth, weights=truth == predicted)
    return float(np.mean(right[sizes > 0] / sizes[sizes > 0])) if len(truth) else 0.0


def standard_error(truth: Ints, values: Ints) -> float:
    """That of the mean of the classes' means of `values`, one for each image."""
    sizes = np.bincount(truth)
    deviations = values - (np.bincount(truth, weights=values) / np.maximum(sizes, 1))[truth]
    # A class with one image shows no spread of its own, so it is given that of all images.
    squares = np.where(
        sizes[truth] > 1, deviations**2 / np.maximum(sizes[truth] - 1, 1), values.var()
    )
    return math.sqrt(np.sum(squares / sizes[truth])) / int(np.count_nonzero(sizes))


def accuracy_error(truth: Ints, predicted: Ints, scenes: Ints | None = None) -> float:
    """The `standard_error` of an accuracy, which a few images that are all right do not make 0.

    What is added is the reach of Wilson's interval of one deviation, when all are right.
    """
    repeats = _repeats(truth, predicted, scenes)
    error = standard_error(truth, truth == predicted) * math.sqrt(repeats)
    return math.hypot(error, 1 / (_effective_size(truth) / repeats + 1))


def accuracy_interval(
    truth: Ints, predicted: Ints, scenes: Ints | None = None
) -> tuple[float, float]:
    """Wilson's 95% interval for the `mean_class_accuracy`."""
    n = _effective_size(truth) / _repeats(truth, predicted, scenes)
    return wilson(mean_class_accuracy(truth, predicted), n)


def _repeats(truth: Ints, predicted: Ints, scenes: Ints | None) -> float:
    """How many images tell as much as one, since a scene's shots err together (design effect).

    A few large scenes, such as sites, cannot show how much they differ. So one more is imagined.
    """
    if scenes is None:
        return 1.0
    scenes, right = np.unique(scenes, return_inverse=True)[1], truth == predicted
    weights = 1 / np.bincount(truth)[truth]
    parts = weights * (right - mean_class_accuracy(truth, predicted) if right.std() else 1)
    shown, size = (np.sum(np.bincount(scenes, w) ** 2) / np.sum(w**2) for w in (parts, weights))
    imagined = _ALIKE * (size - 1) / (scenes.max() + 1)
    return float(max(shown, min(max(shown, 1) + imagined, size)))


def wilson(accuracy: float, n: float) -> tuple[float, float]:
    """The 95% interval of a share of `n`."""
    centre = (n * accuracy + Z**2 / 2) / (n + Z**2)
    reach = Z * math.sqrt(n * accuracy * (1 - accuracy) + Z**2 / 4) / (n + Z**2)
    return max(min(centre - reach, accuracy), 0.0), min(max(centre + reach, accuracy), 1.0)


def _effective_size(truth: Ints) -> float:
    """How many images in equal classes would tell as much. Small classes weigh on it."""
    sizes = np.unique(truth, return_counts=True)[1]
    return float(len(sizes) ** 2 / np.sum(1 / sizes))
