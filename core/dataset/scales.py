"""The one scale on which a set's deep samples are shown, and how it follows from their levels."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from core.runtime.arrays import Array

_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_NARROW = 8  # Levels within one part in this many of their bit depth would get under 32 greys.
# The usual stand-ins for no data, as float32 has them; and any of `_ABSURD` size.
_STAND_INS = (-(2**31), -99999, -32768, -32767, -9999, -999, 32767, 65535, 2**31, 2**32)
_ABSURD = 1e19
_FLAT_TONES = 16  # A drawing has no more, and a measurement has.
_MEASURED = 1 << 22  # Pixels. A larger picture is measured on a grid.

Span = tuple[float, float]
"""A picture's lowest and highest level."""


class Scale(NamedTuple):
    """The levels that are shown as black and as white. Those beyond them look the same."""

    black: float
    white: float

    def shown(self, levels: Array) -> Array:
        """As 8 bits. What is not a number is black."""
        with np.errstate(over="ignore", invalid="ignore"):
            greys: Array = levels.astype(np.result_type(levels, np.float32))
            greys -= self.black
            greys *= 255 / (self.white - self.black)
        np.fmin(np.fmax(greys, 0, out=greys), 255, out=greys)
        np.rint(greys, out=greys)
        return greys.astype(np.uint8)

    def spoils(self, span: Span) -> bool:
        """Whether a picture lies well beyond it, or all its levels get one grey."""
        (low, high), width = span, self.white - self.black
        is_beyond = max(self.black - low, high - self.white) > width / 4 or self.blanks(span)
        return is_beyond or 0 < high - low < width / 255

    def blanks(self, span: Span) -> bool:
        """Whether all of a picture lies beyond it."""
        return span[0] > self.white or span[1] < self.black


def scaled_key(content: str, scale: Scale | None) -> str:
    """Under which to keep what is made of a picture."""
    return f"{content}@{scale.black!r}:{scale.white!r}" if content and scale else content


def scale_for(spans: Collection[Span]) -> Scale:
    """The narrowest usual bit depth that holds the levels; or round numbers just outside them.

    Either is coarse, so it seldom depends on which pictures of a set were measured.
    """
    lows, highs = zip(*spans or [(0, _WHITES[-1])], strict=True)
    low, high = min(lows), max(highs)
    white = next((white for white in _WHITES if high <= white), None)
    if white and low >= 0 and (low == high or _NARROW * (high - low) >= white):
        return Scale(0.0, float(white))
    if low == high:
        low, high = min(low, 0), max(high, 0)
    step = 2.0 ** (math.floor(math.log2(high - low)) - 2)
    return Scale(math.floor(low / step) * step, math.ceil(high / step) * step)


def span_of(levels: Array) -> Span | None:
    """Of `levels`, shape (height, width, channels), less stray pixels. None if all is no data.

    A level counts if a patch of 2 × 2 pixels reaches it, or one pixel in a hundred, as lines do.
    """
    import cv2

    stride = math.isqrt(levels[..., 0].size // _MEASURED) + 1
    levels = levels[::stride, ::stride]
    with np.errstate(over="ignore", invalid="ignore"):
        values = levels.astype(np.float32)
    # To leave out one of these where it is a true level does no harm: its neighbours remain.
    stand_ins = np.isin(values, _STAND_INS).all(axis=2)
    known = (np.abs(values) < _ABSURD).all(axis=2) & ~stand_ins
    if not known.any():
        return None
    if stand_ins.mean() > 0.5 and len(np.unique(values[known])) <= _FLAT_TONES:
        known |= stand_ins & (values[..., 0] > 0)  # It is white paper.
    rest = values.ravel() if known.all() else values[known].ravel()
    low, high = np.quantile(rest[:: len(rest) // 10**5 * 6 + 1], (0.01, 0.99), method="nearest")
    values[~known] = low
    patch = np.ones((2, 2), np.uint8)  # In the first row and column it is cut short.
    darkest, brightest = cv2.dilate(values, patch)[1:, 1:], cv2.erode(values, patch)[1:, 1:]
    return float(darkest.min(initial=low)), float(brightest.max(initial=high))
