"""Support vector machines on a full kernel matrix, with their leave-one-out scores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np

from core.cascade.leave_one_out import Ranking
from core.cascade.samples import Samples, share_of
from core.cascade.scorers import Scorer
from core.hierarchy.cuts import second_eigenvector
from core.hierarchy.graph import ClassSet
from core.runtime.arrays import Array, Floats, Ints, Mask, class_means, groups_by_size
from core.runtime.compiled import inner
from core.runtime.imports import IMPORTING
from core.runtime.metrics import mean_class_accuracy
from core.runtime.parallel import each
from core.runtime.progress import Progress

C = 10.0
_UNEVEN = 2  # Classes whose sizes differ by more than this factor get their biases corrected.
_LARGE = 6_000  # Copies of the matrix with more rows than this are made one at a time.


class KernelTrainer:
    """Trains on any part of a kernel matrix. Nothing else assumes that there is one."""

    def __init__(self, samples: Samples, matrix: Floats) -> None:
        self.samples, self.matrix = samples, matrix
        self.labels, self.rank, self.sizes = (
            samples.labels,
            samples.rank,
            np.bincount(samples.labels),
        )
        self.members = samples.members
        self._bounds = C * self.sizes.mean() / self.sizes[self.labels]
        self._one_large_copy = threading.Lock()

    def flat(self, progress: Progress) -> tuple[list[Scorer], Ranking, Floats]:
        """A scorer a class; the held-out scores; and the biases' offsets."""
        everything = np.arange(len(self.labels))

        def train(label: int) -> tuple[Scorer, Floats]:
            scorer = self._fit(self.matrix, everything, self.labels == label)
            return scorer, self.left_out(scorer, everything)

        trained = each(train, range(len(self.sizes)), progress, "Training one-against-rest")
        scores = np.column_stack([scores for _, scores in trained])
        offsets = _fair_offsets(scores, self.labels)
        scorers = [s.shifted(o) for (s, _), o in zip(trained, offsets, strict=True)]
        return scorers, Ranking.of(np.add(scores, offsets, out=scores), self.labels), offsets

    def terminal(self, classes: ClassSet, progress: Progress) -> list[Scorer]:
        """One-against-rest, trained on these classes' images alone (Griffin and Perona, Fig. 4)."""
        rows = self._rows(classes)
        scorers = []
        with self._part(rows) as part:
            for label in classes:
                progress.check()
                scorers.append(self._fit(part, rows, self.labels[rows] == label))
        sizes = self.sizes[list(classes)]
        if sizes.max() <= _UNEVEN * sizes.min():
            return scorers
        scores = np.column_stack([self.left_out(scorer, rows) for scorer in scorers])
        offsets = _fair_offsets(scores, np.searchsorted(classes, self.labels[rows]))
        return [scorer.shifted(offset) for scorer, offset in zip(scorers, offsets, strict=True)]

    def branch(self, left: ClassSet, right: ClassSet, fraction: float) -> Scorer:
        """Positive for `right`. Postponed classes are in neither set, and so take no part."""
        sides = [share_of(self._rows(side), self.rank, fraction) for side in (left, right)]
        rows = np.concatenate(sides)
        positive = np.arange(len(rows)) >= len(sides[0])
        with self._part(rows) as part:
            scorer = self._fit(part, rows, positive)
        low, high = sorted(self.sizes[list(side)].mean() for side in (left, right))
        if high <= _UNEVEN * low:
            return scorer
        rows = self._rows(left + right)
        means = class_means(self.left_out(scorer, rows), self.labels[rows], len(self.sizes))
        return scorer.shifted(-float(means[list(left)].mean() + means[list(right)].mean()) / 2)

    def cut(self, rows: Ints) -> Floats:
        """The normalized cut of some samples, reusing the kernel as the paper suggests."""
        with self._part(rows, np.float32) as part:
            return second_eigenvector(np.maximum(part, 0, out=part))

    def class_means(self) -> Floats:
        """Coordinates for the classes' means in the kernel's feature space."""
        mean = partial(class_means, labels=self.labels, n_classes=len(self.sizes))
        values, vectors = np.linalg.eigh(mean(mean(self.matrix).T))
        return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))

    def _rows(self, classes: ClassSet) -> Ints:
        return np.concatenate([self.members[label] for label in classes])

    @contextmanager
    def _part(self, rows: Ints, dtype: type = np.float64) -> Iterator[Floats]:
        with self._one_large_copy if len(rows) > _LARGE else nullcontext():
            part: Floats = np.empty((len(rows), len(rows)), dtype)
            _gather(self.matrix, rows, part)
            yield part

    def _fit(self, part: Floats, rows: Ints, positive: Mask) -> Scorer:
        with IMPORTING:
            import sklearn
            from sklearn.svm import SVC

        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(kernel="precomputed", C=1, random_state=0)
            machine.fit(part, positive, sample_weight=self._bounds[rows])
        bias, weights = float(machine.intercept_[0]), machine.dual_coef_[0]
        return Scorer(bias, columns=rows[machine.support_], weights=weights)

    def left_out(self, scorer: Scorer, rows: Ints) -> Floats:
        """The score of each of `rows` under the machine trained without its scene.

        It takes one small inverse in place of a refit for every scene, and is exact as long as the
        other vectors keep their roles (the span bound of Vapnik and Chapelle, 2000).
        """
        scores = np.full(len(self.matrix), scorer.bias)
        _accumulate(self.matrix, scorer.columns, scorer.weights, scores)
        weights, scenes = np.zeros(len(scores)), self.samples.scenes
        weights[scorer.columns] = scorer.weights
        touched = np.flatnonzero(np.isin(scenes, scenes[scorer.columns]))
        free = (weights != 0) & (np.abs(weights) < self._bounds * (1 - 1e-6))
        with self._part(touched) as part:
            losses = _spanned(part, weights[touched], free[touched], scenes[touched])
        scores[touched] -= losses
        return scores[rows].astype(np.float32)


def _spanned(kernel: Floats, weights: Floats, free: Mask, scenes: Ints) -> Floats:
    """What each image's score owes to its scene's weights, that other vectors cannot make up.

    That is the weights times the scene's kernel values, less their part within the affine hull of
    the other scenes' `free` support vectors. For a scene of one it is the squared span.
    """
    n, diagonal = int(free.sum()), np.diag(kernel)
    if len(np.unique(scenes[free])) < 2:  # There is no hull, so the nearest other vector stands in.
        others = (scenes[:, None] != scenes) & (weights != 0)
        gaps = np.where(others, diagonal[:, None] + diagonal - 2 * kernel, 4 * diagonal.max())
        return np.asarray(np.bincount(scenes, weights)[scenes] * gaps.min(axis=1))
    jitter = 1e-6 * (diagonal.max() or 1)  # Copies of an image would make the matrix singular.
    columns = np.vstack([kernel[free], np.ones(len(free))])
    columns[np.arange(n), free] += jitter
    inverse = np.linalg.inv(np.column_stack([columns[:, free], np.append(np.ones(n), 0)]))
    shares = np.zeros_like(columns)  # Of the free vectors, in the hull's nearest point to each.
    shares[np.arange(n), free], shares[:, ~free] = 1, inverse @ columns[:, ~free]
    places, losses = np.cumsum(free) - 1, np.empty(len(free))
    for rows in groups_by_size(scenes):
        across, down, own = rows[:, None], rows[:, :, None], places[rows]
        both = free[down] & free[across]
        spans = kernel[down, across] - columns.T[rows] @ shares.T[rows].swapaxes(1, 2)
        spans *= ~free[down] & ~free[across]
        # The scene's own free vectors leave the hull.
        block = np.where(both, inverse[own[:, :, None], own[:, None]], np.eye(rows.shape[1]))
        leaning = shares[own[:, :, None], across] * free[down]
        spans += leaning.swapaxes(1, 2) @ np.linalg.solve(block, leaning)
        reach = 4 * diagonal.max()
        losses[rows] = (np.clip(spans, -reach, reach) @ weights[down])[..., 0]
    return losses


def _fair_offsets(scores: Floats, labels: Ints) -> Floats:
    """Biases that stop large classes from swamping small ones.

    Class weights cannot do that alone: they change nothing once the training images are
    separated. The offsets are -β log(size), with the β of best leave-one-out accuracy.
    """
    sizes = np.bincount(labels)
    if sizes.max() <= _UNEVEN * sizes.min():
        return np.zeros(len(sizes), np.float32)
    direction = (np.log(sizes).mean() - np.log(sizes)).astype(np.float32)
    betas = np.linspace(0, 0.6, 25, dtype=np.float32)
    accuracy = np.array(
        [mean_class_accuracy(labels, (scores + beta * direction).argmax(axis=1)) for beta in betas]
    )
    return np.asarray(np.median(betas[accuracy == accuracy.max()]) * direction)


@inner
def _gather(matrix: Array, rows: Array, part: Array) -> None:
    for i in range(len(rows)):
        source = matrix[rows[i]]
        for j in range(len(rows)):
            part[i, j] = source[np.uint64(rows[j])]


@inner
def _accumulate(matrix: Array, rows: Array, weights: Array, total: Array) -> None:
    for i in range(len(rows)):
        source, weight = matrix[rows[i]], weights[i]
        for j in range(len(total)):
            total[j] += weight * source[j]
