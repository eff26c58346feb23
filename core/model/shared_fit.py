"""The flat classifier and its trainer: what every method builds on, and what they share."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from core.cascade.leave_one_out import LeaveOneOut
from core.cascade.linear import LinearTrainer
from core.cascade.samples import Samples
from core.cascade.scorers import Scorer, Scorers, pack
from core.cascade.svm import KernelTrainer
from core.hierarchy.graph import ClassSet
from core.runtime.arrays import Floats, Ints
from core.runtime.parallel import Memo
from core.runtime.progress import Progress

Trainer = KernelTrainer | LinearTrainer


@dataclass(frozen=True)
class Flat:
    """The one-against-rest classifier over all classes."""

    scorers: Scorers
    left_out: LeaveOneOut
    offsets: Floats
    """What was added to the biases to be fair to small classes."""


class SharedFit:
    """After a project is opened, the kernel matrix is computed only when something new needs it."""

    def __init__(self, samples: Samples, flat: Flat, trainer: Trainer | None = None) -> None:
        self.samples = samples
        self.flat = flat
        self.branches: Memo[tuple[ClassSet, ClassSet, float], Scorer] = Memo()
        self.terminals: Memo[ClassSet, list[Scorer]] = Memo()
        self._trainers: Memo[None, Trainer] = Memo()
        if trainer:
            self._trainers.put(None, trainer)

    @classmethod
    def trained(cls, samples: Samples, progress: Progress) -> "SharedFit":
        trainer = _trainer(samples, progress)
        if isinstance(trainer, KernelTrainer):
            scorers, scores, offsets = trainer.flat(progress)
            left_out = LeaveOneOut.of(scores, samples.labels)
        else:
            scorers, left_out = trainer.flat(progress)
            offsets = np.zeros(samples.n_classes, np.float32)
        return cls(samples, Flat(pack(scorers), left_out, offsets), trainer)

    def trainer(self, progress: Progress) -> Trainer:
        return self._trainers.get(None, partial(_trainer, self.samples, progress), progress)

    def class_means(self, progress: Progress) -> Floats:
        return self.trainer(progress).class_means()

    def mutual_confusion(self) -> Floats:
        return self.flat.left_out.mutual_confusion(self.samples.n_classes)

    @property
    def shared_columns(self) -> Ints:
        """The kernel values that the flat classifier's dense weights read."""
        return np.arange(len(self.samples.landmarks))


def _trainer(samples: Samples, progress: Progress) -> Trainer:
    if samples.linear:
        return samples.linear_trainer(progress)
    matrix = samples.matrix
    if matrix is None:
        matrix = samples.kernel.among(samples.vectors, progress)
    return KernelTrainer(matrix, samples.labels, samples.n_classes, samples.seed)
