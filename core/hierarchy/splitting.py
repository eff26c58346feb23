"""Plain trees built from the top down. `means` has one point a class: shape (n_classes, d)."""

import numpy as np

from core.hierarchy.cuts import gaussian_affinity, second_eigenvector, two_means
from core.hierarchy.graph import ClassSet, Hierarchy, Split, by_side, grow
from core.runtime.arrays import Floats
from core.runtime.progress import Progress


def ncut_tree(means: Floats, progress: Progress) -> Hierarchy:
    """Normalized cuts of the classes: Marszałek and Schmid's top-down baseline."""
    affinity = gaussian_affinity(means)

    def divide(classes: ClassSet) -> Split:
        return by_side(classes, second_eigenvector(affinity[np.ix_(classes, classes)]) > 0)

    return grow(len(means), divide, progress)


def kmeans_tree(means: Floats, progress: Progress) -> Hierarchy:
    """Recursive 2-means of the class means (Marszałek and Schmid, 2.1)."""

    def divide(classes: ClassSet) -> Split:
        return by_side(classes, two_means(means[list(classes)]))

    return grow(len(means), divide, progress)


def random_tree(n_classes: int, seed: int, progress: Progress) -> Hierarchy:
    """Griffin and Perona's control: halves of a shuffled order."""
    rank = np.random.default_rng(seed).permutation(n_classes)

    def divide(classes: ClassSet) -> Split:
        own = rank[list(classes)]
        return by_side(classes, own > np.median(own))

    return grow(n_classes, divide, progress)
