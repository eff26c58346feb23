"""Trees built from the bottom up."""

import numpy as np

from core.hierarchy.cuts import gaussian_affinity
from core.hierarchy.graph import ClassSet, Hierarchy, Split
from core.runtime.arrays import Floats
from core.runtime.imports import IMPORTING


def greedy_tree(confusion: Floats) -> Hierarchy:
    """Griffin and Perona: join the two most confused groups, and average their rows and columns."""
    return _merged(confusion, "weighted")


def linkage_tree(means: Floats) -> Hierarchy:
    """Marszałek and Schmid's bottom-up baseline, on the same similarity as their top-down one."""
    return _merged(gaussian_affinity(means), "average")


def merges(classes: ClassSet, distances: Floats, rule: str) -> dict[ClassSet, Split]:
    """By one of SciPy's rules of linkage. `distances` is square, in the order of `classes`."""
    with IMPORTING:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

    groups: list[ClassSet] = [(label,) for label in classes]
    splits = {}
    pairs = linkage(squareform(distances, checks=False), rule)[:, :2]
    for first, second in pairs.astype(int).tolist():
        left, right = sorted((groups[first], groups[second]))
        groups.append(tuple(sorted(left + right)))
        splits[groups[-1]] = Split(left, right)
    return splits


def _merged(similarity: Floats, rule: str) -> Hierarchy:
    root, most = (
        tuple(range(len(similarity))),
        similarity[np.triu_indices(len(similarity), 1)].max(),
    )
    return Hierarchy.of(root, merges(root, most - similarity, rule))
