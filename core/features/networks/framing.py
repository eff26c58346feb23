"""Showing the whole picture to a model whose own preprocessing would crop it to its centre."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from core.runtime.arrays import Array

_PROBE = 512  # Pixels.
_NO_CROP = 0.02  # Of a picture's width. Resampling alone moves its edge by less.


def margin_of(pixels: Callable[[Image.Image], Array]) -> float | None:
    """The share of a square's width that `pixels` cuts from each side. None if it never crops.

    Every family of models says this in its own way, so it is measured: on a ramp from black to
    white, the darkest level that is left tells where the crop begins.
    """

    def cut(width: int) -> float:
        black, white, ramp = (
            pixels(Image.fromarray(np.tile(row, (_PROBE, 1)).astype(np.uint8)).convert("RGB"))
            for row in (np.zeros(width), np.full(width, 255), np.linspace(0, 255, width))
        )
        seen = white != black
        return float(((ramp - black)[seen] / (white - black)[seen]).min())

    if cut(2 * _PROBE) < _NO_CROP:
        return None
    return share if (share := cut(_PROBE)) >= _NO_CROP else 0.0


def framed(picture: Image.Image, margin: float | None) -> Image.Image:
    """Squeezed to a square, inside a frame that the crop takes away again."""
    if margin is None:
        return picture
    side = max(*picture.size, _PROBE)
    frame = round(side * margin / (1 - 2 * margin))
    square = np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))
    return Image.fromarray(np.pad(square, ((frame, frame), (frame, frame), (0, 0)), "edge"))
