"""Marszałek and Schmid's relaxed hierarchy: classes that straddle a cut go down both branches."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from core.hierarchy.graph import Budget, ClassSet, Divide, Hierarchy, Split, grow
from core.runtime.arrays import Floats, Ints
from core.runtime.parallel import Memo
from core.runtime.progress import Progress

_ROUNDING = 1e-9


def relax(classes: ClassSet, side: Floats, alpha: float) -> Split | None:
    """Divide classes into two sets that share the undecided ones (equation 8).

    `side` is q(C), shape (len(classes),): the mean side of the cut, -1 or 1, of each class's
    samples (equation 7). The paper stops when L = R. That is not enough: if either side keeps
    every class there is no progress, and nothing to train one half of the classifier on.
    """
    # The bound is strict, and at alpha = 2r/n it falls exactly on a value of q.
    undecided = np.abs(side) < 1 - alpha - _ROUNDING
    left, right = undecided | (side < 0), undecided | (side >= 0)
    if left.all() or right.all():
        return None
    labels = np.array(classes)
    rightward = (1 + float(side.mean())) / 2
    return Split(tuple(labels[left].tolist()), tuple(labels[right].tolist()), rightward)


def distinct_alphas(class_sizes: Ints) -> tuple[float, ...]:
    """The tenths that give different hierarchies: with n images a class, α acts in steps of 2/n."""
    sizes = np.unique(class_sizes)
    first: dict[bytes, float] = {}
    for tenth in range(11):
        first.setdefault((tenth * sizes // 20).tobytes(), tenth / 10)
    return tuple(first.values())


def node_budget(n_classes: int) -> Budget:
    """At a low α the graph can grow exponentially. A full tree needs a third of these nodes."""
    return Budget(nodes=max(6 * n_classes, 300), work=60)


class Relaxed:
    """Builds the hierarchy for any α. A class set's cut does not depend on α, so it is kept."""

    def __init__(self, members: Sequence[Ints], cut: Callable[[Ints], Floats]) -> None:
        """`members` are each class's samples, and `cut` their normalized cut's eigenvector."""
        self._members = members
        self._cut = cut
        self._sides: Memo[ClassSet, Floats] = Memo()

    def build(self, alpha: float, progress: Progress) -> Hierarchy:
        n_classes = len(self._members)
        return grow(n_classes, self.divider(alpha, progress), progress, node_budget(n_classes))

    def divider(self, alpha: float, progress: Progress) -> Divide:
        def divide(classes: ClassSet) -> Split | None:
            side = self._sides.get(classes, partial(self.mean_side, classes), progress)
            return relax(classes, side, alpha)

        return divide

    def mean_side(self, classes: ClassSet) -> Floats:
        """q(C) for each of the classes, under the cut of their samples alone (equation 7)."""
        samples = [self._members[label] for label in classes]
        sizes = np.array([len(own) for own in samples])
        side = np.where(self._cut(np.concatenate(samples)) > 0, 1.0, -1.0)
        return np.asarray(np.add.reduceat(side, np.cumsum(sizes) - sizes) / sizes)
