"""SIFT descriptors on a regular grid, all from one set of orientation planes."""

import cv2
import numpy as np
from PIL import Image

from core.runtime.arrays import Array, Floats
from core.runtime.compiled import inner

GRID = 72
CELL = 5
"""Pixels a side of one of a descriptor's 4×4 cells."""

_SIDE = 162  # Of a square image: the grid's points are then two pixels apart.
_MOST_ELONGATED = 4
_LOW_CONTRAST = 0.15
_BLUR = 0.7


def prepare(picture: Image.Image) -> Array:
    """Grey, and of a standard area, so that a patch covers the same share of any image."""
    stretch = np.sqrt(np.clip(picture.width / picture.height, 1 / _MOST_ELONGATED, _MOST_ELONGATED))
    size = round(_SIDE * stretch), round(_SIDE / stretch)
    return np.asarray(picture.convert("L").resize(size, Image.Resampling.BILINEAR))


def patch_starts(length: int) -> Array:
    """Where the grid's patches begin, along a side of `length` pixels."""
    return np.rint(np.linspace(0, length - 4 * CELL, GRID)).astype(np.int64)


def dense_sift(grey: Array) -> Floats:
    """The descriptors of a prepared image, row by row: shape (GRID², 128)."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32) / 255, (5, 5), _BLUR)
    across = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, ksize=1)
    down = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, ksize=1)
    planes = np.zeros((*grey.shape, 8), np.float32)
    _spread(*cv2.cartToPolar(across, down), planes)
    # Pooling with a triangle is SIFT's bilinear sharing of a gradient between cells.
    triangle = (1 - np.abs(np.arange(1 - CELL, CELL)) / CELL).astype(np.float32)
    cells = cv2.sepFilter2D(planes, -1, triangle, triangle, borderType=cv2.BORDER_CONSTANT)
    descriptors = np.empty((GRID * GRID, 128), np.float32)
    tops, lefts = (patch_starts(length) for length in grey.shape)
    _gather(cells.ravel(), grey.shape[1], tops, lefts, descriptors)
    return descriptors


@inner
def _spread(magnitude: Array, angle: Array, planes: Array) -> None:
    """Share each gradient between the two nearest of eight orientations."""
    for y in range(planes.shape[0]):
        for x in range(planes.shape[1]):
            position = angle[y, x] * np.float32(4 / np.pi)
            lower = int(position)
            share = position - np.float32(lower)
            planes[y, x, lower & 7] = magnitude[y, x] * (np.float32(1) - share)
            planes[y, x, (lower + 1) & 7] = magnitude[y, x] * share


@inner
def _gather(cells: Array, side: int, tops: Array, lefts: Array, descriptors: Array) -> None:
    """Collect each descriptor's cells, normalise, clip at 0.2 and normalise again (Lowe).

    A patch of low contrast stays short, so that sensor noise on a blank wall is not a texture.
    `cells` is flat, with `side` pixels to a row.
    """
    for index in range(GRID * GRID):
        out = descriptors[index]
        top, left = tops[index // GRID] + CELL // 2, lefts[index % GRID] + CELL // 2
        for part in range(16):
            start = np.uint64(((top + part // 4 * CELL) * side + left + part % 4 * CELL) * 8)
            for turn in range(8):
                out[np.uint64(part * 8 + turn)] = cells[start + np.uint64(turn)]
        energy = np.float32(0)
        for i in range(128):
            energy += out[i] * out[i]
        length = np.sqrt(energy)
        ceiling = np.float32(0.2) * length
        energy = np.float32(1e-20)
        for i in range(128):
            out[i] = out[i] if out[i] < ceiling else ceiling
            energy += out[i] * out[i]
        gain = np.float32(min(length / _LOW_CONTRAST, 1.0) / np.sqrt(energy))
        for i in range(128):
            out[i] *= gain
