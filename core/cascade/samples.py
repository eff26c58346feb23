"""The training images as the classifiers see them, and the one rule by which any are held out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from core.cascade.discriminant import TRIAL_IMAGES
from core.cascade.leave_one_out import ENOUGH_ANSWERS
from core.cascade.query import Basis, Queries
from core.dataset.dataset import Dataset
from core.features.kernels import Kernel, Vectors
from core.runtime.arrays import Floats, Ints, Mask, members
from core.runtime.progress import Progress

FOLDS = 5
LINEAR_LANDMARKS = 1_024


@dataclass(frozen=True, eq=False)
class Samples:
    kernel: Kernel
    load_vectors: Callable[[], Vectors]
    """Called when they are first needed: much can be shown of a project without them."""
    labels: Ints
    """Every class from 0 up has at least one."""
    seed: int = 0
    linear: bool = False
    """Whether the classifiers are linear, and need no kernel matrix."""
    landmarks: Ints = field(default_factory=lambda: np.arange(0))
    """The images whose kernel values linear classifiers read, if they read any."""
    parents: tuple[tuple[str, ...], ...] = ()
    matrix: Floats | None = None
    """The kernel matrix, where it is known already."""
    scene_numbers: Ints | None = None
    """Shared by the samples that show one scene. Without them each is alone."""
    model_labelled: Mask | None = None
    rule: tuple[float, bool] | None = None
    """The discriminant's shrinkage and whether it goes by distance, if they are not to be tuned."""

    @cached_property
    def vectors(self) -> Vectors:
        return self.load_vectors()

    @cached_property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def members(self) -> list[Ints]:
        return members(self.labels, self.n_classes)

    @cached_property
    def rank(self) -> Floats:
        """A random order in which every class comes once before any comes twice."""
        random, rank = np.random.default_rng(self.seed), np.empty(len(self.labels))
        for own in self.members:
            rank[own] = random.permutation(len(own)) + random.random(len(own))
        return rank

    @cached_property
    def scenes(self) -> Ints:
        """Numbered from 0, with no gaps."""
        if self.scene_numbers is None:
            return np.arange(len(self.labels))
        return np.unique(self.scene_numbers, return_inverse=True)[1]

    @cached_property
    def proven(self) -> Mask:
        """The samples whose held-out answers count.

        The model agrees with its own labels, and a class's only scene has nothing to be known by.
        """
        pairs = np.unique(self.scenes * self.n_classes + self.labels)
        several = (np.bincount(pairs % self.n_classes) > 1)[self.labels]
        return several if self.model_labelled is None else several & ~self.model_labelled

    @property
    def tuning(self) -> Mask:
        """The samples that settings are tuned on. No figure is read from the model's own labels."""
        enough = self.proven.sum() >= ENOUGH_ANSWERS
        return self.proven if enough else np.ones(len(self.labels), bool)

    def trial(self) -> tuple[Ints, Mask]:
        """A few thousand samples to try settings on, in whole scenes, and which of them count."""
        tuning = self.tuning
        order = np.lexsort((self.rank, ~tuning))[: tuning.sum()]
        scenes = self.scenes[order][np.sort(np.unique(self.scenes[order], return_index=True)[1])]
        count = np.searchsorted(np.cumsum(np.bincount(self.scenes)[scenes]), TRIAL_IMAGES) + 1
        rows = np.flatnonzero(np.isin(self.scenes, scenes[:count]))
        return rows, tuning[rows]

    def fold(self, number: int) -> tuple[Ints, Ints]:
        """Of one of `FOLDS` folds, the samples that train and those that are judged.

        Each class's scenes are dealt out in turn, and no class is lost whole.
        """
        first = np.unique(self.scenes, return_index=True)[1]
        random = np.random.default_rng(self.seed + 1).random(len(first))
        dealt = np.argsort(np.lexsort((random, self.labels[first]))) % FOLDS == number
        judged = np.bincount(self.scenes, self.proven) > 0
        out = (dealt & judged)[self.scenes]
        lost = np.bincount(self.labels[~out], minlength=self.n_classes) == 0
        out &= ~np.isin(self.scenes, self.scenes[lost[self.labels]])
        return np.flatnonzero(~out), np.flatnonzero(out & self.proven)

    def part(self, rows: Ints) -> "Samples":
        """Some of the samples, for classifiers of the same kind. Their classes close ranks."""
        fewer = replace(
            self,
            load_vectors=partial(self.vectors.take, rows),
            labels=np.unique(self.labels[rows], return_inverse=True)[1],
            matrix=None,
            scene_numbers=self.scenes[rows],
            model_labelled=None if self.model_labelled is None else self.model_labelled[rows],
        )
        return fewer.on_landmarks() if len(self.landmarks) else fewer

    def on_landmarks(self) -> "Samples":
        landmarks = np.sort(np.argsort(self.rank)[:LINEAR_LANDMARKS])
        return replace(self, linear=True, landmarks=landmarks)

    @cached_property
    def basis(self) -> Basis:
        vectors = self.vectors.take(self.landmarks) if self.linear else self.vectors
        return Basis(self.kernel.terms, *vectors)

    def queries(self, vectors: Vectors, progress: Progress) -> Queries:
        """Many images, with all their kernel values computed ahead in one fast pass."""
        basis = Vectors(self.basis.counts, self.basis.reals)
        return Queries.of(vectors, self.kernel.between(vectors, basis, progress))


def samples_of(dataset: Dataset, kernel: Kernel, load: Callable[[], Vectors], seed: int) -> Samples:
    """An image of a spot check is left out alone: it speaks for a batch that has its burst too."""
    train = dataset.train
    return Samples(
        kernel,
        load,
        dataset.labels[train],
        seed,
        parents=dataset.parents,
        scene_numbers=np.where(np.isin(train, dataset.checked), -1 - train, dataset.scenes[train]),
        model_labelled=np.isin(train, dataset.model_labelled),
    )


def share_of(rows: Ints, rank: Floats, fraction: float) -> Ints:
    """The first `fraction` of `rows` in the order of `rank`, and at least one."""
    count = max(round(fraction * len(rows)), 1)
    return rows if count == len(rows) else np.sort(rows[np.argsort(rank[rows])[:count]])
