"""The ways of classifying, and which settings each of them has."""

from dataclasses import dataclass

from core.errors import Refusal


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    no_alpha: str = "It is a tree: every class goes down one branch, so nothing is postponed."
    """Why the method has no α; empty if it has one."""
    no_depth: str = ""
    fractions: tuple[float, ...] = (1.0, 0.1)
    """The branch fractions that a sweep tries, the default first."""
    compares_pairs: bool = False
    """Whether it needs a matrix of every class against every other."""


METHODS = {
    method.name: method
    for method in (
        Method(
            "relaxed",
            "Marszałek and Schmid: classes that straddle a split go down both branches",
            no_alpha="",
        ),
        Method(
            "hedged",
            "Follows both branches while it is in doubt: the best accuracy for its cost",
            no_alpha="",
            fractions=(0.15, 0.1, 0.05, 1.0),
        ),
        Method(
            "spectral",
            "Griffin and Perona: self-tuning spectral splits of the confusion matrix",
            compares_pairs=True,
        ),
        Method(
            "greedy",
            "Griffin and Perona: merges the most confused groups, bottom up",
            compares_pairs=True,
        ),
        Method("random", "A random balanced tree: the control"),
        Method("ncut", "Normalized cuts of the classes, top down", compares_pairs=True),
        Method("kmeans", "2-means of the class means, top down"),
        Method("linkage", "Average linkage of the class means, bottom up", compares_pairs=True),
        Method("folders", "Your own nested folders, as a tree"),
        Method(
            "flat",
            "One-against-rest over all classes: the baseline",
            no_alpha="The flat classifier makes no branch decisions.",
            no_depth="The flat classifier has no levels.",
            fractions=(),
        ),
    )
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise Refusal(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
