"""Trees built from the bottom up."""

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


def _merged(similarity: Floats, rule: str) -> Hierarchy:
    with IMPORTING:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

    pairs = squareform(similarity, checks=False)
    groups: list[ClassSet] = [(label,) for label in range(len(similarity))]
    splits = {}
    for first, second in linkage(pairs.max() - pairs, rule)[:, :2].astype(int).tolist():
        left, right = sorted((groups[first], groups[second]))
        groups.append(tuple(sorted(left + right)))
        splits[groups[-1]] = Split(left, right)
    return Hierarchy.of(groups[-1], splits)
