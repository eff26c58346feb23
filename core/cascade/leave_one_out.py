"""What the flat classifier would say of each training image had it not seen that image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.cascade.logistic import softmax
from core.runtime.arrays import Floats, Ints
from core.runtime.metrics import mean_class_accuracy

TOP = 10


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Only each image's best few scores are kept, so that this grows with the images alone."""

    truth: Ints
    classes: Ints
    """Shape (n, up to TOP), best first."""
    scores: Floats
    own: Floats
    """The score of each image's own class, however low it ranks."""

    @classmethod
    def of(cls, scores: Floats, truth: Ints) -> "LeaveOneOut":
        """From all scores, shape (n, n_classes)."""
        kept = min(TOP, scores.shape[1])
        some = np.argpartition(-scores, kept - 1, axis=1)[:, :kept]
        order = np.argsort(-np.take_along_axis(scores, some, axis=1), axis=1, kind="stable")
        best = np.take_along_axis(some, order, axis=1)
        own = scores[np.arange(len(truth)), truth]
        return cls(truth, best.astype(np.int32), np.take_along_axis(scores, best, axis=1), own)

    @classmethod
    def joined(cls, parts: list["LeaveOneOut"]) -> "LeaveOneOut":
        columns = zip(*((p.truth, p.classes, p.scores, p.own) for p in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @property
    def labels(self) -> Ints:
        return self.classes[:, 0]

    @cached_property
    def accuracy(self) -> float:
        return mean_class_accuracy(self.truth, self.labels)

    @cached_property
    def temperature(self) -> float:
        """The softmax temperature under which the images' own classes are likeliest."""
        hit = self.classes == self.truth[:, None]
        rows = hit.any(axis=1)
        scores, hit = self.scores[rows][:20_000], hit[rows][:20_000]
        grid = np.geomspace(0.005, 2, 40)
        # The floor stops a few wrong labels from deciding it.
        fits = [np.log(softmax(scores / t)[hit] + 1e-3).sum() - 0.5 / t for t in grid]
        return float(grid[np.argmax(fits)])

    def mutual_confusion(self, n_classes: int, runners_up: bool = True) -> Floats:
        """How much each two classes are confused: symmetric, with an empty diagonal.

        With strong features the counted matrix is almost diagonal, and its graph falls apart. So
        to the counts is added one vote an image, shared among its `runners_up` by their scores.
        """
        wrong = self.classes != self.truth[:, None]
        votes = softmax(np.where(wrong, self.scores / self.temperature, -np.inf)) * runners_up
        votes[:, 0] += wrong[:, 0]
        matrix = np.zeros((n_classes, n_classes))
        np.add.at(matrix, (self.truth[:, None], self.classes), votes)
        matrix /= np.bincount(self.truth, minlength=n_classes)[:, None]
        return (matrix + matrix.T) / 2
