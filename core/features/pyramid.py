"""Spatial pyramid matching (Lazebnik et al.), as Griffin and Perona use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from core.features.dense_sift import GRID, dense_sift, prepare
from core.features.encoder import Encoder, File, learn_vocabulary, some_of
from core.features.vocabulary import assign, gaussian_mixture, kmeans
from core.runtime.arrays import Array, Floats, Ints
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Settings

DEFAULT_WORDS = 200
MAX_WORDS = 2_000

_QUARTER = np.arange(GRID) * 4 // GRID
_BIN = (_QUARTER[:, None] * 4 + _QUARTER).ravel()


@dataclass(frozen=True, eq=False)
class Pyramid(Encoder):
    """Counts of visual words over the whole image, its 2×2 parts and its 4×4 parts."""

    name = "pyramid"
    metric = "intersection"

    vocabulary: Floats

    @classmethod
    def fit(cls, training: Sequence[File], settings: Settings, progress: Progress) -> Self:
        words = settings.words or DEFAULT_WORDS
        if words > MAX_WORDS:
            raise Refusal(f"pyramid takes at most {MAX_WORDS:,} words. Lower --words.")
        files = some_of(training, 300)
        count = max(40_000, 40 * words) // len(files)
        places = np.random.default_rng(settings.seed).permutation(GRID * GRID)[:count]
        cluster = kmeans if settings.vocabulary == "kmeans" else gaussian_mixture
        return cls(
            learn_vocabulary(
                (cls.name, cls.version, words, settings.vocabulary, settings.seed),
                files,
                lambda picture: dense_sift(prepare(picture))[places],
                lambda descriptors: cluster(descriptors, words, settings.seed, progress),
                progress,
            )
        )

    @classmethod
    def most_bytes(cls, settings: Settings) -> int:
        return 2 * 21 * (settings.words or DEFAULT_WORDS)

    @property
    def width(self) -> int:
        return (1 + 4 + 16) * len(self.vocabulary)

    def encode(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        grids = (assign(self.vocabulary, dense_sift(prepare(picture))) for picture in pictures)
        return np.array([pyramid_counts(grid, len(self.vocabulary)) for grid in grids])


def pyramid_counts(grid: Ints, words: int) -> Array:
    """The pyramid of a grid of words, shape (GRID²,), as uint16.

    The levels weigh ¼, ¼ and ½. Here they are counted once, once and twice, so that the plain
    intersection of two pyramids, divided by the sum of one, is the pyramid match kernel.
    """
    finest = np.bincount(_BIN * words + grid, minlength=16 * words).reshape(2, 2, 2, 2, words)
    halves = finest.sum(axis=(1, 3))
    whole = halves.sum(axis=(0, 1))
    return np.concatenate([whole, halves.ravel(), 2 * finest.ravel()]).astype(np.uint16)
