"""Linear classifiers on explicit features: a vector's own, or its kernel values at landmarks."""

import numpy as np

from core.cascade.discriminant import TRIAL_IMAGES, Discriminant, Scatter, best_discriminant
from core.cascade.leave_one_out import LeaveOneOut
from core.cascade.logistic import fit_logistic
from core.cascade.scorers import Scorer
from core.cascade.svm import share_of, spread_ranks
from core.hierarchy.graph import ClassSet
from core.runtime.arrays import Floats, Ints, blocks, class_means, members
from core.runtime.parallel import each
from core.runtime.progress import Progress

_RIDGE = 0.5


class LinearTrainer:
    """Works on whitened points, and folds the whitening into each classifier that it returns."""

    def __init__(
        self, shared: Floats, lift: Floats, labels: Ints, n_classes: int, seed: int, tune: bool
    ) -> None:
        """`shared` has shape (n, m), and `shared @ lift` are points whose distances mean something.

        With `tune`, leave-one-out chooses the whitening and the flat classifier's rule.
        """
        self.labels = labels
        self.members = members(labels, n_classes)
        self.rank = spread_ranks(self.members, seed)
        self.sizes = np.bincount(labels, minlength=n_classes)
        self._centre = class_means(shared, labels, n_classes).mean(axis=0)
        points = np.subtract(shared, self._centre, dtype=np.float32) @ lift.astype(np.float32)
        scatter = Scatter(points, labels, n_classes)
        self._rule, self.trial_accuracy = Discriminant(scatter), 0.0
        if tune:
            # A class's only image cannot be recognised, so it would tell no candidates apart.
            tried = np.lexsort((self.rank, self.sizes[labels] == 1))[:TRIAL_IMAGES]
            self._rule, self.trial_accuracy = best_discriminant(
                scatter, points[tried], labels[tried]
            )
        del points
        self._lift = (lift @ self._rule.whitening / self._rule.radius).astype(np.float32)
        self.points = self.whitened(shared)
        """Their total variance is 1."""

    def whitened(self, shared: Floats) -> Floats:
        return np.asarray(np.subtract(shared, self._centre, dtype=np.float32) @ self._lift)

    def class_means(self) -> Floats:
        return self._rule.means / self._rule.radius

    def flat(self, progress: Progress) -> tuple[list[Scorer], LeaveOneOut]:
        rule = self._rule

        def leave_out(block: slice) -> LeaveOneOut:
            labels = self.labels[block]
            return LeaveOneOut.of(rule.left_out(self.points[block] * rule.radius, labels), labels)

        parts = each(leave_out, blocks(len(self.labels), 512), progress, "Leaving one out")
        weights, biases = rule.classifiers()
        return list(map(self._scorer, weights * rule.radius, biases)), LeaveOneOut.joined(parts)

    def branch(self, left: ClassSet, right: ClassSet, fraction: float) -> Scorer:
        """Ridge regression, scaled on its leave-one-out scores to give the log odds of `right`."""
        sides = [np.concatenate([self.members[label] for label in side]) for side in (left, right)]
        sides = [share_of(side, self.rank, fraction) for side in sides]
        rows = np.concatenate(sides)
        positive = np.arange(len(rows)) >= len(sides[0])
        points, target = self.points[rows], np.where(positive, 1.0, -1.0)
        centre = points.mean(axis=0)
        points -= centre
        weights, leverage = _ridge(points, target - target.mean())
        leverage = np.minimum(leverage + 1 / len(rows), 1 - 1e-6)
        fitted = points @ weights + target.mean()
        # With one image on a side, leaving it out leaves nothing to recognise it by.
        scores = (
            (fitted - leverage * target) / (1 - leverage) if min(map(len, sides)) > 1 else fitted
        )
        fair = 1 / self.sizes[self.labels[rows]]
        features = np.column_stack([scores, np.ones(len(rows))])
        slope, intercept = fit_logistic(features, positive, fair / fair.mean())
        slope = max(slope, 0.2)  # Few images can make a useless branch seem to work backwards.
        return self._scorer(slope * weights, slope * (target.mean() - centre @ weights) + intercept)

    def _scorer(self, weights: Floats, bias: float) -> Scorer:
        dense = self._lift @ weights.astype(np.float32)
        return Scorer(float(bias - self._centre @ dense), dense)


def _ridge(points: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The weights and each point's leverage, from the smaller of the two normal equations."""
    n, d = points.shape
    gram = (points @ points.T if n < d else points.T @ points).astype(np.float64)
    inverse = np.linalg.inv(gram + _RIDGE * np.eye(len(gram)))
    if n < d:
        weights = (inverse @ target).astype(np.float32) @ points
        return weights, 1 - _RIDGE * np.diag(inverse)
    leverage = np.einsum("ij,ij->i", points @ inverse.astype(np.float32), points)
    return (inverse @ (target.astype(np.float32) @ points)).astype(np.float32), leverage


def nystroem(among: Floats) -> Floats:
    """The lift from kernel values at landmarks to the kernel's feature space, given their matrix.

    It is W with Wᵀ·among·W = I, over the directions that are more than rounding error.
    """
    values, vectors = np.linalg.eigh(among.astype(np.float64))
    kept = values > 1e-6 * values[-1] if values[-1] > 0 else np.arange(len(values)) == 0
    return np.asarray(vectors[:, kept] / np.sqrt(np.maximum(values[kept], 1e-30)))
