"""The flat classifier and its trainer: what every method builds on, and what they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from core.cascade.descent import Cascade, lay_routes
from core.cascade.kinds import Trainer, trainer_of
from core.cascade.leave_one_out import Ranking
from core.cascade.samples import Samples
from core.cascade.scorers import Scorer, Scorers, pack
from core.cascade.svm import KernelTrainer
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.meaning import Meaning
from core.model.stages import Stage
from core.runtime.arrays import Floats, Ints, class_means
from core.runtime.parallel import Memo
from core.runtime.progress import Progress


@dataclass(frozen=True)
class Flat:
    """The one-against-rest classifier over all classes."""

    scorers: Scorers
    left_out: Ranking
    """Of every sample. Figures come from those that are `proven`."""
    offsets: Floats
    """What was added to the biases to be fair to small classes."""


class SharedFit:
    """After a project is opened, the kernel matrix is computed only when something new needs it."""

    def __init__(self, samples: Samples, flat: Flat, trainer: Trainer | None = None) -> None:
        self.samples = samples
        self.flat = flat
        self.branches: Memo[tuple[ClassSet, ClassSet, float], Scorer] = Memo()
        self.terminals: Memo[ClassSet, list[Scorer]] = Memo()
        self.meanings: Callable[[Progress], Sequence[Meaning]] = lambda _: ()
        """Of the classes' names. Whoever knows those sets it."""
        self._stages: Memo[int, Stage] = Memo()
        self._trainers: Memo[None, Trainer] = Memo()
        if trainer:
            self._trainers.put(None, trainer)

    @classmethod
    def trained(cls, samples: Samples, progress: Progress) -> "SharedFit":
        trainer = trainer_of(samples, progress)
        scorers, left_out, offsets = trainer.flat(progress)
        return cls(samples, Flat(pack(scorers), left_out, offsets), trainer)

    def trainer(self, progress: Progress) -> Trainer:
        return self._trainers.get(None, partial(trainer_of, self.samples, progress), progress)

    @property
    def matrix(self) -> Floats | None:
        """The kernel matrix, if it is there without waiting."""
        trainer = self._trainers.peek(None)
        return trainer.matrix if isinstance(trainer, KernelTrainer) else None

    @cached_property
    def proven(self) -> Ranking:
        return self.flat.left_out.take(self.samples.proven)

    @cached_property
    def tuning(self) -> Ranking:
        return self.flat.left_out.take(self.samples.tuning)

    def class_means(self, progress: Progress) -> Floats:
        return self.trainer(progress).class_means()

    def looks(self, progress: Progress) -> Floats:
        """The class means, not whitened: that would leave every class as far from all others."""
        samples = self.samples
        if {channel.metric for channel in samples.kernel.channels} != {"euclidean"}:
            return self.class_means(progress)
        reals = samples.vectors.reals[:, : samples.kernel.width]
        return class_means(reals, samples.labels, samples.n_classes) * samples.kernel.gains

    def stage(self, number: int, progress: Progress) -> Stage:
        train = partial(Stage.trained, self.samples, number, progress)
        return self._stages.get(number, train, progress)

    @cached_property
    def cascade(self) -> Cascade:
        """The flat classifier as one."""
        root = Hierarchy.of(tuple(range(self.samples.n_classes)), {})
        return Cascade(root, lay_routes(root, self.shared_columns), pack([]), self.flat.scorers)

    def mutual_confusion(self) -> Floats:
        return self.flat.left_out.mutual_confusion(self.samples.n_classes)

    @property
    def shared_columns(self) -> Ints:
        """The kernel values that the flat classifier's dense weights read."""
        return np.arange(len(self.samples.landmarks))
