"""The training images as the classifiers see them, and whether their kernel matrix fits."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints, members
from core.cascade.query import Basis, Queries
from core.cascade.svm import spread_ranks
from core.kernels import Kernel, Vectors
from core.limits import MAX_KERNEL_IMAGES, memory_at_hand
from core.progress import Progress

LINEAR_LANDMARKS = 1_024


@dataclass(frozen=True, eq=False)
class Samples:
    kernel: Kernel
    vectors: Vectors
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

    @cached_property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def made_linear(self) -> "Samples":
        """The same samples for linear classifiers: on embeddings as they are, else on landmarks."""
        if [channel.metric for channel in self.kernel.channels] == ["euclidean"]:
            return replace(self, linear=True)
        rank = spread_ranks(members(self.labels, self.n_classes), self.seed)
        return replace(self, linear=True, landmarks=np.sort(np.argsort(rank)[:LINEAR_LANDMARKS]))

    @cached_property
    def basis(self) -> Basis:
        vectors = self.vectors.take(self.landmarks) if self.linear else self.vectors
        return Basis(self.kernel.terms, *vectors)

    def queries(self, vectors: Vectors, progress: Progress) -> Queries:
        """Many images, with all their kernel values computed ahead in one fast pass."""
        basis = Vectors(self.basis.counts, self.basis.reals)
        return Queries.of(vectors, self.kernel.between(vectors, basis, progress))


def matrix_fits(n_train: int, n_test: int) -> bool:
    """Room for the kernel matrix, two working copies of most of it, and the test images' rows."""
    needed = n_train * (20 * n_train + 4 * n_test)
    return n_train <= MAX_KERNEL_IMAGES and needed <= max(memory_at_hand(), 10**8)
