"""The table of held-out scores: what the flat classifier says of images that it has not seen.

A training image is left out with its whole scene. Confidence, the heatmap, the suspects and what
counts as sure are all read from such a table.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from core.runtime.arrays import Floats, Ints, Mask
from core.runtime.metrics import mean_class_accuracy

TOP = 10
ENOUGH_ANSWERS = 20
"""Fewer than this say nothing of how often answers are right."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """Only each image's best few scores are kept, so that this grows with the images alone."""

    truth: Ints
    """Each image's label, or -1."""
    classes: Ints
    """Shape (n, up to TOP), best first."""
    scores: Floats
    own: Floats
    """The score of each image's own class, however low it ranks."""

    @classmethod
    def of(cls, scores: Floats, truth: Ints) -> "Ranking":
        """From all scores, shape (n, n_classes)."""
        kept = min(TOP, scores.shape[1])
        some = np.argpartition(-scores, kept - 1, axis=1)[:, :kept]
        order = np.argsort(-np.take_along_axis(scores, some, axis=1), axis=1, kind="stable")
        best = np.take_along_axis(some, order, axis=1)
        own = scores[np.arange(len(truth)), truth]
        return cls(truth, best.astype(np.int32), np.take_along_axis(scores, best, axis=1), own)

    @classmethod
    def joined(cls, parts: list["Ranking"]) -> "Ranking":
        columns = zip(*((p.truth, p.classes, p.scores, p.own) for p in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def take(self, rows: Ints | Mask | slice) -> "Ranking":
        return Ranking(self.truth[rows], self.classes[rows], self.scores[rows], self.own[rows])

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def labels(self) -> Ints:
        return self.classes[:, 0]

    @property
    def right(self) -> Mask:
        return np.asarray(self.labels == self.truth)

    @cached_property
    def accuracy(self) -> float:
        return mean_class_accuracy(self.truth, self.labels)

    @property
    def temperature(self) -> float:
        """The softmax temperature under which the images' own classes are likeliest."""
        return self._best_fit[0]

    @property
    def log_loss(self) -> float:
        """At that temperature. It tells rivals apart where their accuracies differ by chance."""
        return self._best_fit[1]

    @cached_property
    def _best_fit(self) -> tuple[float, float]:
        hit, scores = self.classes[:20_000] == self.truth[:20_000, None], self.scores[:20_000]
        grid = np.geomspace(0.005, 2, 40)
        # The floor stops a few wrong labels from deciding it.
        fits = np.array(
            [np.log((softmax(scores / t, axis=1) * hit).sum(axis=1) + 1e-3).sum() for t in grid]
        )
        best = np.argmax(fits - 0.5 / grid)
        return float(grid[best]), -float(fits[best]) / len(hit)

    def mutual_confusion(self, n_classes: int, runners_up: bool = True) -> Floats:
        """How much each two classes are confused: symmetric, with an empty diagonal.

        With strong features the counted matrix is almost diagonal, and its graph falls apart. So
        to the counts is added one vote an image, shared among its `runners_up` by their scores.
        """
        wrong = self.classes != self.truth[:, None]
        rivals = np.where(wrong, self.scores / self.temperature, -np.inf)
        votes = softmax(rivals, axis=1) * runners_up
        votes[:, 0] += wrong[:, 0]
        matrix = np.zeros((n_classes, n_classes))
        np.add.at(matrix, (self.truth[:, None], self.classes), votes)
        matrix /= np.bincount(self.truth, minlength=n_classes)[:, None]
        return (matrix + matrix.T) / 2
