"""Marszałek and Schmid's bag of features (their section 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from PIL import Image

from core.features.encoder import Encoder, File, learn_vocabulary, some_of
from core.features.vocabulary import assign, kmeans
from core.runtime.arrays import Array, Floats
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Settings

DEFAULT_WORDS = 8_000
MAX_WORDS = 20_000

_SIDE = 300
_DESCRIPTORS_A_WORD = 10  # With fewer, a word is a single patch and no two images share it.
_MAX_REGIONS = 1_000


@dataclass(frozen=True, eq=False)
class Bag(Encoder):
    """The share of an image's interest regions that falls on each visual word."""

    name = "bag"
    metric = "chi2"

    vocabulary: Floats

    @classmethod
    def fit(cls, training: Sequence[File], settings: Settings, progress: Progress) -> Self:
        most = settings.words or DEFAULT_WORDS
        if most > MAX_WORDS:
            raise Refusal(f"bag takes at most {MAX_WORDS:,} words. Lower --words.")

        def sample(picture: Image.Image) -> Floats:
            descriptors = region_descriptors(picture)
            return descriptors[:: len(descriptors) // 250 + 1]

        def cluster(descriptors: Floats) -> Floats:
            words = min(most, max(len(descriptors) // _DESCRIPTORS_A_WORD, 1))
            return kmeans(descriptors, words, settings.seed, progress)

        recipe = (cls.name, cls.version, most, settings.seed)
        return cls(learn_vocabulary(recipe, some_of(training, 800), sample, cluster, progress))

    @classmethod
    def most_bytes(cls, settings: Settings) -> int:
        return 4 * (settings.words or DEFAULT_WORDS)

    @property
    def width(self) -> int:
        return len(self.vocabulary)

    def encode(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        histograms = np.empty((len(pictures), self.width), np.float32)
        for histogram, picture in zip(histograms, pictures, strict=True):
            progress.check()
            words = assign(self.vocabulary, region_descriptors(picture))
            histogram[:] = np.bincount(words, minlength=self.width) / len(words)
        return histograms


def region_descriptors(picture: Image.Image) -> Floats:
    """Upright SIFT over Harris-Laplace corners and Laplacian blobs: shape (regions, 128).

    An image with no regions is described by one region at its centre.
    """
    zoom = _SIDE / max(picture.size)
    size = max(round(picture.width * zoom), 32), max(round(picture.height * zoom), 32)
    grey = np.asarray(picture.convert("L").resize(size, Image.Resampling.BICUBIC))
    sift = cv2.SIFT.create(nfeatures=_MAX_REGIONS, contrastThreshold=0.015, edgeThreshold=20)
    harris = cv2.xfeatures2d.HarrisLaplaceFeatureDetector.create(
        numOctaves=4, corn_thresh=0.002, DOG_thresh=0.005, maxCorners=_MAX_REGIONS
    )
    # OpenCV gives a blob's size as 2σ and a corner's as 6σ, and repeats a blob for each direction.
    regions = {(*blob.pt, blob.size / 2) for blob in sift.detect(grey, None)}
    regions |= {(*corner.pt, corner.size / 6) for corner in harris.detect(grey, None)}
    centre = size[0] / 2, size[1] / 2, min(size) / 12
    _, descriptors = sift.compute(
        grey, [_upright(*region) for region in sorted(regions or {centre})]
    )
    return np.asarray(descriptors, np.float32) / 512


def _upright(x: float, y: float, sigma: float) -> cv2.KeyPoint:
    """A key point that has SIFT read the level of its scale space nearest to `sigma`."""
    octave, layer = divmod(int(np.clip(round(3 * np.log2(sigma / 1.6)), 0, 11)), 3)
    return cv2.KeyPoint(x, y, 2 * max(sigma, 1.2), 0, 0, octave | layer << 8)
