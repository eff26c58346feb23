"""Flat classifiers that need only the class means and one shared covariance.

They train in one pass however many classes there are, and leaving an image out has a closed form.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.runtime.arrays import Floats, Ints, blocks, class_means

TRIAL_IMAGES = 3_000

# The first suits few images a class. The last ones undo a direction far wider than the others.
_SHRINKAGES = (0.7, 0.1, 1e-2, 1e-3, 1e-5, 1e-8)
_SLIGHT_LEVERAGE = 0.005
_LEAST_GAIN = 0.004  # A tie goes to the earlier candidate, which is the cheaper or the safer.


class Scatter:
    """The class means of centred points, and the axes along which images vary about them."""

    def __init__(self, points: Floats, labels: Ints, n_classes: int) -> None:
        self.sizes = np.bincount(labels, minlength=n_classes)
        means = class_means(points, labels, n_classes).astype(np.float64)
        within = np.zeros((points.shape[1],) * 2)
        for block in blocks(len(points), 4_096):
            spread = points[block] - means[labels[block]]
            within += spread.T @ spread
        variances, self.axes = np.linalg.eigh(within / len(points))
        self.within = np.maximum(variances, 0)
        self.means = means @ self.axes
        self.total = self.within + self.sizes @ self.means**2 / len(points)


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Whitens by the covariance within classes, and compares a point with each class's mean."""

    scatter: Scatter
    shrinkage: float = _SHRINKAGES[0]
    """How far the covariance is drawn towards a sphere."""
    by_distance: bool = False
    """Whether the nearest mean wins (linear discriminant analysis), or the nearest direction.

    Directions forgive a faint or a strong image, but cannot tell apart classes that lie in line.
    """

    @cached_property
    def variances(self) -> Floats:
        within, total = self.scatter.within, self.scatter.total
        level = within.mean() + 1e-3 * total.mean() or 1
        return np.asarray((1 - self.shrinkage) * within + self.shrinkage * level)

    @cached_property
    def whitening(self) -> Floats:
        return np.asarray(self.scatter.axes / np.sqrt(self.variances))

    @cached_property
    def radius(self) -> float:
        """The root mean square length of a whitened point."""
        return float(np.sqrt(np.sum(self.scatter.total / self.variances))) or 1.0

    @cached_property
    def means(self) -> Floats:
        return np.asarray(self.scatter.means / np.sqrt(self.variances), np.float32)

    @cached_property
    def leverage(self) -> float:
        """How much of the whitening along an image's own deviation is owed to that image."""
        used = (1 - self.shrinkage) * np.sum(self.scatter.within / self.variances)
        return float(used / self.scatter.sizes.sum())

    def classifiers(self) -> tuple[Floats, Floats]:
        """The weights, shape (n_classes, d), and the biases, for whitened points."""
        gain, bias = self._gain_and_bias(self._squares)
        return self.means * gain[:, None], bias

    def left_out(self, points: Floats, labels: Ints) -> Floats:
        """The scores, shape (n, n_classes), of whitened training points, each as if unseen.

        Without a point, its class's mean moves, and the inverse covariance gains β·r·rᵀ, where r is
        the point's deviation from that mean (Sherman and Morrison).
        """
        sizes = self.scatter.sizes[labels]
        others = np.maximum(sizes - 1, 1).astype(np.float32)
        deviations = points - self.means[labels]
        moved = self.means[labels] - deviations / others[:, None]
        products, squares = points @ self.means.T, self._squares
        own_products, own_squares = _dots(points, moved), _dots(moved, moved)
        if self.leverage > _SLIGHT_LEVERAGE:  # It doubles the work, and large sets do not need it.
            share = (1 - self.shrinkage) * sizes / others / self.scatter.sizes.sum()
            beta = share / np.maximum(1 - share * _dots(deviations, deviations), 1e-6)
            deviations *= np.sqrt(beta, dtype=np.float32)[:, None]
            along, own_along = deviations @ self.means.T, _dots(deviations, moved)
            reach = _dots(deviations, points)
            products += reach[:, None] * along
            squares = squares + along**2
            own_products += reach * own_along
            own_squares += own_along**2
        scores, own = self._scores(products, squares), self._scores(own_products, own_squares)
        # A class's only image leaves nothing to recognise it by.
        own[sizes == 1] = scores[sizes == 1].min(axis=1) - 1
        scores[np.arange(len(labels)), labels] = own
        return scores

    @cached_property
    def _squares(self) -> Floats:
        return _dots(self.means, self.means)

    def _scores(self, products: Floats, squares: Floats) -> Floats:
        gain, bias = self._gain_and_bias(squares)
        products *= gain
        products += bias
        return products

    def _gain_and_bias(self, squares: Floats) -> tuple[Floats, Floats]:
        """What turns a point's product with a mean into a score, given the mean's square.

        Both rules are scaled to the range of temperatures that confidence is fitted in.
        """
        if not self.by_distance:
            return 1 / np.maximum(np.sqrt(squares) * self.radius, 1e-12), np.zeros_like(squares)
        gain = 1 / (float(np.sqrt(self._squares.mean())) or 1)
        return np.full_like(squares, gain), -gain / 2 * squares


def best_discriminant(scatter: Scatter, points: Floats, labels: Ints) -> tuple[Discriminant, float]:
    """The candidate that best recognises these training points when each is left out, and its rate.

    `points` are centred, and not yet whitened.
    """
    best, reached, bar = Discriminant(scatter), 0.0, -1.0
    turned = points @ scatter.axes
    for shrinkage in _SHRINKAGES:
        for by_distance in (False, True):
            candidate = Discriminant(scatter, shrinkage, by_distance)
            # With hardly more images than dimensions, less shrinkage only learns them by heart.
            if bar >= 1 or (bar >= 0 and candidate.leverage > 0.5):
                return best, reached
            white = (turned / np.sqrt(candidate.variances)).astype(np.float32)
            predictions = [
                candidate.left_out(white[block], labels[block]).argmax(axis=1)
                for block in blocks(len(labels), 512)
            ]
            accuracy = float(np.mean(np.concatenate(predictions) == labels))
            if accuracy > bar:
                best, reached, bar = candidate, accuracy, to_beat(accuracy, len(labels))
    return best, reached


def to_beat(accuracy: float, n: int) -> float:
    """What a rival must exceed to be better by more than the noise of a trial on `n` images."""
    error = float(np.sqrt(accuracy * (1 - accuracy) / min(n, TRIAL_IMAGES)))
    return accuracy + max(error, _LEAST_GAIN)


def _dots(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))
