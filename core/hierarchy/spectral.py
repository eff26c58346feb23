"""Griffin and Perona's top-down tree: self-tuning spectral clustering of the confusion matrix."""

import numpy as np

from core.hierarchy.cuts import second_eigenvector, squared_distances, two_means
from core.hierarchy.graph import ClassSet, Hierarchy, Split, by_side, grow
from core.runtime.arrays import Floats
from core.runtime.progress import Progress

_NEIGHBOUR = 7  # Zelnik-Manor and Perona's choice.
_BACKGROUND = 1e-2  # Keeps the graph in one piece, so that a cut never shaves off a stray pair.


def spectral_tree(confusion: Floats, progress: Progress) -> Hierarchy:
    """`confusion` is symmetric, shape (n_classes, n_classes).

    Two classes are near when they are confused with each other and with the same others: the
    Hellinger distance between their rows.
    """
    rows = confusion + np.diag(confusion.max(axis=1) + 1e-12)
    distances = squared_distances(np.sqrt(rows / rows.sum(axis=1, keepdims=True)))

    def divide(classes: ClassSet) -> Split:
        affinity = self_tuned(distances[np.ix_(classes, classes)])
        affinity += _BACKGROUND * affinity.mean()
        # Ng, Jordan and Weiss: k-means on the rows of the top two eigenvectors, made unit length.
        first = np.sqrt(affinity.sum(axis=1) / affinity.sum())
        points = np.column_stack([first, second_eigenvector(affinity)])
        return by_side(classes, two_means(points / np.linalg.norm(points, axis=1, keepdims=True)))

    return grow(len(confusion), divide, progress)


def self_tuned(squared: Floats) -> Floats:
    """exp(-d²ᵢⱼ / σᵢσⱼ), σᵢ being the distance to the 7th neighbour (Zelnik-Manor and Perona)."""
    neighbour = min(_NEIGHBOUR, len(squared) - 1)
    scale = np.sqrt(np.partition(squared, neighbour, axis=1)[:, neighbour]) + 1e-9
    affinity: Floats = np.exp(-squared / np.outer(scale, scale))
    np.fill_diagonal(affinity, 0)
    return affinity + 1e-12
