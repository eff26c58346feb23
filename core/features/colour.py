"""Colour histograms, which supply what grey SIFT cannot see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from PIL import Image

from core.features.encoder import Encoder, File
from core.runtime.arrays import Array, Ints
from core.runtime.progress import Progress
from core.settings import Settings

_SIDE = 64
_HUES, _SATURATIONS, _VALUES, _GREYS = 18, 3, 3, 6
_BINS = _HUES * _SATURATIONS * _VALUES + _GREYS
_DULL = 40  # Of 255: below this saturation or value, hue is mostly noise.


@dataclass(frozen=True, eq=False)
class Colour(Encoder):
    """One HSV histogram for the centre, where the subject tends to be, and one for the border."""

    name = "colour"
    metric = "chi2"

    @classmethod
    def fit(cls, training: Sequence[File], settings: Settings, progress: Progress) -> Self:
        return cls()

    @property
    def width(self) -> int:
        return 2 * _BINS

    def encode(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        return np.array([histograms(picture) for picture in pictures], np.float32)


def histograms(picture: Image.Image) -> Array:
    small = picture.resize((_SIDE, _SIDE), Image.Resampling.NEAREST).convert("HSV")
    hue, saturation, value = np.asarray(small, np.int32).reshape(-1, 3).T
    tone = (saturation - _DULL) * _SATURATIONS // (256 - _DULL)
    light = (value - _DULL) * _VALUES // (256 - _DULL)
    coloured = _GREYS + (hue * _HUES // 256 * _SATURATIONS + tone) * _VALUES + light
    bins = np.where(np.minimum(saturation, value) < _DULL, value * _GREYS // 256, coloured)
    counts = np.bincount(bins + _BINS * _in_centre(), minlength=2 * _BINS).reshape(2, _BINS)
    shares: Array = counts / (2 * counts.sum(axis=1, keepdims=True))
    return shares.ravel()


@cache
def _in_centre() -> Ints:
    inner = np.abs(np.linspace(-1, 1, _SIDE)) < 0.6
    return np.outer(inner, inner).ravel().astype(np.int32)
