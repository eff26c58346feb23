"""Flat classifiers that need only the class means and one shared covariance.

They train in one pass however many classes there are, and leaving a scene out has a closed form.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.cascade.leave_one_out import Ranking
from core.runtime.arrays import Floats, Ints, Mask, blocks, class_means, groups_by_size, main_axes
from core.runtime.parallel import each
from core.runtime.progress import Progress

TRIAL_IMAGES = 3_000

# The first suits few images a class. The last ones undo a direction far wider than the others.
_SHRINKAGES = (0.7, 0.5, 0.3, 0.1, 1e-2, 1e-3, 1e-5, 1e-8)
_WORSE = 1.02  # Once the log loss has risen by this factor, less shrinkage is not tried.
_SLIGHT_LEVERAGE = 0.005
_LARGE_SCENE = 512
_FEW_POINTS = 0.7  # For each dimension. Below this, decomposing their own products is quicker.
_LEAST_GAIN = 0.004  # A tie goes to the earlier candidate, which is the cheaper or the safer.


class Scatter:
    """The class means of centred points, and the axes along which images vary about them.

    Where there are fewer points than dimensions, it has only the axes that the points span. No
    classifier has any weight along the others.
    """

    def __init__(self, points: Floats, labels: Ints, n_classes: int) -> None:
        self.sizes = np.bincount(labels, minlength=n_classes)
        means = class_means(points, labels, n_classes).astype(np.float64)
        if len(points) < _FEW_POINTS * points.shape[1] and points.any():
            squares, axes = main_axes(points - means[labels])
            _, beyond = main_axes(means - means @ axes @ axes.T, np.square(means).sum())
            squares, self.axes = np.pad(squares, (0, beyond.shape[1])), np.hstack([axes, beyond])
        else:
            within = np.zeros((points.shape[1],) * 2)
            for block in blocks(len(points), 4_096):
                spread = points[block] - means[labels[block]]
                within += spread.T @ spread
            squares, self.axes = np.linalg.eigh(within)
        self.within = np.maximum(squares / len(points), 0)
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
        level = (within.sum() + 1e-3 * total.sum()) / len(self.scatter.axes) or 1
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

    def left_out(self, points: Floats, labels: Ints, scenes: Ints, progress: Progress) -> Ranking:
        """The scores of whitened training points, each as if its whole scene were unseen."""

        def rank(rows: Ints) -> Ranking:
            if rows.shape[1] > max(points.shape[1], _LARGE_SCENE):
                scores = self._without_large_scene(points[rows[0]], labels[rows[0]])
            else:
                scores = self._without_scenes(points[rows], labels[rows])
            return Ranking.of(scores.reshape(rows.size, -1), labels[rows.ravel()])

        stacks = list(groups_by_size(scenes))
        table = Ranking.joined(each(rank, stacks, progress, "Leaving one out"))
        return table.take(np.argsort(np.concatenate([rows.ravel() for rows in stacks])))

    def _without_scenes(self, points: Floats, labels: Ints) -> Floats:
        """From shape (scenes, m, d) to (scenes, m, n_classes).

        Without a scene its classes' means move, and the inverse covariance gains UᵀU, where U has
        a row for each of its points (Woodbury's identity).
        """
        same = (labels[:, :, None] == labels[:, None]).astype(np.float32)
        left = self.scatter.sizes[labels] - same.sum(axis=2)
        deviations = points - self.means[labels]
        shares = (same / np.maximum(left, 1)[..., None]).astype(np.float32)
        moved = self.means[labels] - shares @ deviations
        products, squares = self._with_means(points), self._squares
        own_products, own_squares = points @ _turned(moved), (moved**2).sum(axis=2)[:, None]
        if self.leverage * labels.shape[1] > _SLIGHT_LEVERAGE:  # Large sets are spared half.
            sizes = self.scatter.sizes
            core = np.eye(labels.shape[1]) - same / np.maximum(sizes[labels], 2)[..., None]
            core -= (1 - self.shrinkage) / sizes.sum() * (deviations @ _turned(deviations))
            values, axes = np.linalg.eigh(core)
            gains = np.sqrt((1 - self.shrinkage) / sizes.sum() / np.maximum(values, 1e-6))
            update = _turned(axes * gains[:, None]).astype(np.float32) @ deviations
            reach = points @ _turned(update)
            along, own_along = self._with_means(update), update @ _turned(moved)
            products += reach @ along
            own_products += reach @ own_along
            squares = squares + (along**2).sum(axis=1, keepdims=True)
            own_squares += (own_along**2).sum(axis=1, keepdims=True)
        scores, own = self._scores(products, squares), self._scores(own_products, own_squares)
        # A class's only scene leaves nothing to recognise it by.
        own = np.where(left[:, None] > 0, own, scores.min(axis=2, keepdims=True) - 1)
        np.put_along_axis(scores, np.broadcast_to(labels[:, None], own.shape), own, axis=2)
        return scores

    def _without_large_scene(self, points: Floats, labels: Ints) -> Floats:
        """The same for one scene, such as a site, that has more points than dimensions."""
        sizes, counts = self.scatter.sizes, np.bincount(labels, minlength=len(self.means))
        deviations, left = points - self.means[labels], sizes - counts
        sums = np.zeros(self.means.shape)
        np.add.at(sums, labels, deviations)
        steps = sums / np.maximum(left, 1)[:, None]
        lost = (deviations.T @ deviations + sums.T @ steps) * (1 - self.shrinkage) / sizes.sum()
        moved = self.means - steps
        turned = np.linalg.solve(np.eye(len(lost)) - lost, moved.T)
        scores = self._scores(points @ turned, (moved * turned.T).sum(axis=1))
        return np.where(left > 0, scores, scores.min(axis=1, keepdims=True) - 1).astype(np.float32)

    def _with_means(self, stack: Floats) -> Floats:
        """As one product, which is far faster than one for each scene."""
        products = stack.reshape(-1, stack.shape[2]) @ self.means.T
        return np.asarray(products.reshape(*stack.shape[:2], -1))

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray((self.means**2).sum(axis=1))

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


def best_discriminant(
    scatter: Scatter, points: Floats, labels: Ints, scenes: Ints, judged: Mask, progress: Progress
) -> Discriminant:
    """The candidate that best recognises the `judged` points without their scenes.

    `points` are whole scenes, centred and not yet whitened. The log loss picks the shrinkage.
    """
    turned = (points @ scatter.axes).astype(np.float32)

    def best_of(by_distance: bool) -> tuple[Discriminant, float]:
        best, least, accuracy = Discriminant(scatter), np.inf, 0.0
        for shrinkage in _SHRINKAGES:
            candidate = Discriminant(scatter, shrinkage, by_distance)
            # With hardly more images than dimensions, less shrinkage only learns them by heart.
            if least < np.inf and candidate.leverage > 0.5:
                break
            white = turned / np.sqrt(candidate.variances, dtype=np.float32)
            table = candidate.left_out(white, labels, scenes, progress.quiet()).take(judged)
            if table.log_loss > _WORSE * least + 1e-3:
                break
            if table.log_loss < least - 1e-3:
                best, least, accuracy = candidate, table.log_loss, float(table.right.mean())
        return best, accuracy

    by_direction, reached = best_of(False)
    if (needed := to_beat(reached, int(judged.sum()))) >= 1:
        return by_direction
    by_distance, reached = best_of(True)
    return by_distance if reached > needed else by_direction


def to_beat(accuracy: float, n: int) -> float:
    """What a rival must exceed to be better by more than the noise of a trial on `n` images."""
    error = float(np.sqrt(accuracy * (1 - accuracy) / min(n, TRIAL_IMAGES)))
    return accuracy + max(error, _LEAST_GAIN)


def _turned(stack: Floats) -> Floats:
    return stack.swapaxes(1, 2)
