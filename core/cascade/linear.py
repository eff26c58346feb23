"""Linear classifiers on explicit features: a vector's own, or its kernel values at landmarks."""

import numpy as np

from core.arrays import Floats, Ints, blocks, class_means, members
from core.cascade.scorers import Scorer
from core.cascade.svm import share_of, spread_ranks
from core.evaluation.leave_one_out import LeaveOneOut
from core.hierarchy.graph import ClassSet
from core.logistic import fit_logistic
from core.parallel import each
from core.progress import Progress

_SHRINKAGE = 0.7
_RIDGE = 0.5


class LinearTrainer:
    """Works on whitened points, and folds the whitening into each classifier that it returns."""

    def __init__(
        self, shared: Floats, metric: Floats | None, labels: Ints, n_classes: int, seed: int
    ) -> None:
        """`shared` has shape (n, m). If its columns are landmarks, `metric` is their kernel."""
        self.labels = labels
        self.members = members(labels, n_classes)
        self.rank = spread_ranks(self.members, seed)
        self.sizes = np.bincount(labels, minlength=n_classes)
        self._centre = class_means(shared, labels, n_classes).mean(axis=0)
        centred = np.subtract(shared, self._centre, dtype=np.float32)
        lift = np.eye(shared.shape[1]) if metric is None else _inverse_root(metric)  # Nyström.
        self._lift = (lift @ self._whitening(centred @ lift.astype(np.float32))).astype(np.float32)
        self.points = self.whitened(shared)
        self._means = class_means(self.points, labels, n_classes).astype(np.float32)

    def _whitening(self, points: Floats) -> Floats:
        """Shrink the directions in which a class varies, and scale the total variance to 1."""
        spread = points - class_means(points, self.labels, len(self.sizes))[self.labels]
        within = (spread.T @ spread).astype(np.float64) / len(points)
        total = (points.T @ points).astype(np.float64) / len(points)
        level = (np.trace(within) + 1e-3 * np.trace(total)) / len(within) or 1
        whitening = _inverse_root(
            (1 - _SHRINKAGE) * within + _SHRINKAGE * level * np.eye(len(within))
        )
        return np.asarray(whitening / np.sqrt(np.sum(whitening * (total @ whitening)) or 1))

    def whitened(self, shared: Floats) -> Floats:
        return np.asarray(np.subtract(shared, self._centre, dtype=np.float32) @ self._lift)

    def class_means(self) -> Floats:
        return self._means

    def flat(self, progress: Progress) -> tuple[list[Scorer], LeaveOneOut]:
        """A class's score is the whitened point's projection on the direction of the class's mean.

        Leaving an image out moves only its own class's mean, which is recomputed. The whitening
        is not: each image has only one part in n of it.
        """
        directions = _unit(self._means)

        def leave_out(block: slice) -> LeaveOneOut:
            points, labels = self.points[block], self.labels[block]
            scores = points @ directions.T
            others = self._means[labels] * self.sizes[labels, None] - points
            own = np.einsum("ij,ij->i", points, _unit(others))
            scores[np.arange(len(labels)), labels] = np.where(self.sizes[labels] > 1, own, -1)
            return LeaveOneOut.of(scores, labels)

        parts = each(leave_out, blocks(len(self.labels), 512), progress, "Leaving one out")
        return [self._scorer(direction, 0) for direction in directions], LeaveOneOut.joined(parts)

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


def _inverse_root(matrix: Floats) -> Floats:
    """W with Wᵀ·matrix·W = I, over the directions that are more than rounding error."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-6 * values[-1] if values[-1] > 0 else np.arange(len(values)) == 0
    return np.asarray(vectors[:, kept] / np.sqrt(np.maximum(values[kept], 1e-30)))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
