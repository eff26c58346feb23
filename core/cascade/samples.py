"""The training images as the classifiers see them, and whether their kernel matrix fits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from core.cascade.discriminant import to_beat
from core.cascade.linear import LinearTrainer, nystroem
from core.cascade.query import Basis, Queries
from core.cascade.svm import spread_ranks
from core.features.kernels import Kernel, Vectors
from core.runtime.arrays import Floats, Ints, members
from core.runtime.limits import MAX_KERNEL_IMAGES, memory_at_hand, require_memory
from core.runtime.progress import Progress

LINEAR_LANDMARKS = 1_024
_TRIAL_ROWS = 8_000  # With the next, a trial takes seconds however large the set is.
_TRIAL_CLASSES = 400


@dataclass(frozen=True, eq=False)
class Samples:
    kernel: Kernel
    load_vectors: Callable[[], Vectors]
    """Called when they are first needed: much can be shown of a project without them."""
    labels: Ints
    """Every class from 0 up has at least one."""
    seed: int = 0
    linear: bool = False
    """Whether there are too many for a kernel matrix."""
    landmarks: Ints = field(default_factory=lambda: np.arange(0))
    """The images whose kernel values linear classifiers read, if they read any."""
    parents: tuple[tuple[str, ...], ...] = ()
    matrix: Floats | None = None
    """The kernel matrix, where it is known already."""
    scenes: Ints | None = None
    """A number for each sample, where some show one scene and must be held out together."""

    @cached_property
    def vectors(self) -> Vectors:
        return self.load_vectors()

    @cached_property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def made_linear(self, progress: Progress | None = None) -> "Samples":
        """The same samples for linear classifiers, on the vectors as they are or on landmarks.

        Samples that are linear already keep their kind, and get landmarks from their present rows.
        """
        if self.linear:
            plain = not len(self.landmarks)
        else:
            euclidean = all(channel.metric == "euclidean" for channel in self.kernel.channels)
            plain = euclidean and self._vectors_suffice(progress or Progress())
        return replace(self, linear=True) if plain else self._on_landmarks()

    def linear_trainer(self, progress: Progress) -> LinearTrainer:
        if len(self.landmarks):
            shared = self.queries(self.vectors, progress).given
            lift = nystroem(shared[self.landmarks])
        else:
            shared, channels = self.vectors.reals, self.kernel.channels
            # Each channel counts for as much as it does in the kernel.
            gains = np.sqrt([channel.weight / channel.scale for channel in channels])
            lift = np.diag(np.repeat(gains, [channel.width for channel in channels]))
        progress.report("Whitening")
        return LinearTrainer(shared, lift, self.labels, self.n_classes, self.seed, tune=True)

    def _rank(self) -> Floats:
        return spread_ranks(members(self.labels, self.n_classes), self.seed)

    def _on_landmarks(self) -> "Samples":
        landmarks = np.sort(np.argsort(self._rank())[:LINEAR_LANDMARKS])
        return replace(self, linear=True, landmarks=landmarks)

    def _vectors_suffice(self, progress: Progress) -> bool:
        """Whether landmarks, which cost a query far more, would gain next to nothing on a part."""
        classes = np.random.default_rng(self.seed).permutation(self.n_classes)[:_TRIAL_CLASSES]
        rows = np.flatnonzero(np.isin(self.labels, classes))
        rows = np.sort(rows[np.argsort(self._rank()[rows])[:_TRIAL_ROWS]])
        labels = np.unique(self.labels[rows], return_inverse=True)[1]
        part = Samples(self.kernel, partial(self.vectors.take, rows), labels, self.seed)
        needed = to_beat(part.linear_trainer(progress).trial_accuracy, len(rows))
        return needed >= 1 or part._on_landmarks().linear_trainer(progress).trial_accuracy <= needed

    @cached_property
    def basis(self) -> Basis:
        vectors = self.vectors.take(self.landmarks) if self.linear else self.vectors
        return Basis(self.kernel.terms, *vectors)

    def queries(self, vectors: Vectors, progress: Progress) -> Queries:
        """Many images, with all their kernel values computed ahead in one fast pass."""
        basis = Vectors(self.basis.counts, self.basis.reals)
        return Queries.of(vectors, self.kernel.between(vectors, basis, progress))


def needs_linear(n_train: int, n_test: int, was_linear: bool | None = None) -> bool:
    """Whether there is no room for the kernel matrix.

    Free memory comes and goes, so it decides only for a first training. A later one is told whether
    the first `was_linear`, and keeps the kind unless it has outgrown the limit.
    """
    if n_train > MAX_KERNEL_IMAGES or was_linear:
        return True
    # The matrix, two working copies of most of it, and the test images' rows.
    needed = n_train * (20 * n_train + 4 * n_test)
    if was_linear is None:
        return needed > max(memory_at_hand(), 10**8)
    if (least := 8 * n_train**2) > 10**8:
        require_memory(
            least,
            "Retraining with a kernel matrix, as before,",
            "Free some memory, or train the folder anew for linear classifiers.",
        )
    return False
