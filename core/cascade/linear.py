"""Linear classifiers on explicit features: a vector's own, or its kernel values at landmarks."""

from functools import cached_property

import numpy as np

from core.cascade.discriminant import Discriminant, Scatter, best_discriminant
from core.cascade.leave_one_out import Ranking
from core.cascade.logistic import fit_logistic
from core.cascade.samples import Samples, share_of
from core.cascade.scorers import Scorer
from core.hierarchy.cuts import second_eigenvector
from core.hierarchy.graph import ClassSet
from core.runtime.arrays import Floats, Ints, class_means
from core.runtime.progress import Progress

_RIDGE = 0.5
_MOST_CUT = 1_500


class LinearTrainer:
    """Works on whitened points, and folds the whitening into each classifier that it returns."""

    def __init__(self, samples: Samples, shared: Floats, lift: Floats, progress: Progress) -> None:
        """`shared` has shape (n, m), and `shared @ lift` are points whose distances mean something.

        A `lift` of shape (m,) stands for the matrix with that diagonal.
        Unless the samples name one, their held-out scenes choose the flat classifier's rule.
        """
        self._samples, labels = samples, samples.labels
        self.labels, self.rank, self.sizes = labels, samples.rank, np.bincount(labels)
        self.members = samples.members
        self._centre = class_means(shared, labels, samples.n_classes).mean(axis=0)
        points, gains = np.subtract(shared, self._centre, dtype=np.float32), lift.astype(np.float32)
        points = points @ gains if lift.ndim > 1 else points * gains
        scatter = Scatter(points, labels, samples.n_classes)
        if samples.rule:
            self.rule = Discriminant(scatter, *samples.rule)
        else:
            tried, judged = samples.trial()
            self.rule = best_discriminant(
                scatter, points[tried], labels[tried], samples.scenes[tried], judged, progress
            )
        del points
        whitening = self.rule.whitening / self.rule.radius
        lifted = lift @ whitening if lift.ndim > 1 else lift[:, None] * whitening
        self._lift = lifted.astype(np.float32)
        self.points = self.whitened(shared)
        """Their total variance is 1."""

    @classmethod
    def of(cls, samples: Samples, progress: Progress) -> "LinearTrainer":
        """On the samples' landmarks or, if they have none, on the vectors as they are."""
        if len(samples.landmarks):
            shared = samples.queries(samples.vectors, progress).given
            lift = nystroem(shared[samples.landmarks])
        else:
            shared = samples.vectors.reals[:, : samples.kernel.width]
            lift = samples.kernel.gains
        progress.report("Whitening")
        return cls(samples, shared, lift, progress)

    def whitened(self, shared: Floats) -> Floats:
        return np.asarray(np.subtract(shared, self._centre, dtype=np.float32) @ self._lift)

    def class_means(self) -> Floats:
        return self.rule.means / self.rule.radius

    def flat(self, progress: Progress) -> tuple[list[Scorer], Ranking, Floats]:
        """A scorer a class; the held-out scores; and the biases' offsets, of which it has none."""
        rule, scenes = self.rule, self._samples.scenes
        table = rule.left_out(self.points * rule.radius, self.labels, scenes, progress)
        weights, biases = rule.classifiers()
        dense = (weights * rule.radius).astype(np.float32) @ self._lift.T
        scorers = list(map(Scorer, (biases - dense @ self._centre).tolist(), dense))
        return scorers, table, np.zeros(len(scorers), np.float32)

    def cut(self, rows: Ints) -> Floats:
        """The normalized cut of some samples, as `KernelTrainer` has it but with no whole matrix.

        Of many, an even share is cut, and the others follow their likeness to it (Nyström).
        """
        some = np.sort(np.argsort(self.rank[rows])[:_MOST_CUT])
        vectors, kernel = self._samples.vectors, self._samples.kernel
        values = kernel.rough(vectors.take(rows), vectors.take(rows[some]))
        sides = second_eigenvector(among := values[some])
        return np.asarray(values @ (sides / np.sqrt(among.sum(axis=1))).astype(np.float32))

    @cached_property
    def _telling(self) -> tuple[Floats, Floats]:
        """The axes that the class means span, and the points along them.

        In whitened embeddings the other axes tell no classes apart, and would slow every branch.
        """
        if len(self._samples.landmarks) or not self._samples.linear:
            return np.eye(self.points.shape[1], dtype=np.float32), self.points
        axes = np.linalg.svd(self.rule.means, full_matrices=False)[2].T
        return axes, self.points @ axes

    def branch(self, left: ClassSet, right: ClassSet, fraction: float) -> Scorer:
        """Ridge regression, scaled on its leave-one-out scores to give the log odds of `right`."""
        sides = [np.concatenate([self.members[label] for label in side]) for side in (left, right)]
        sides = [share_of(side, self.rank, fraction) for side in sides]
        rows = np.concatenate(sides)
        positive = np.arange(len(rows)) >= len(sides[0])
        axes, telling = self._telling
        points, target = telling[rows], np.where(positive, 1.0, -1.0)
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
        bias = slope * (target.mean() - centre @ weights) + intercept
        return self._scorer(slope * (axes @ weights), bias)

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
