"""Finding near copies: one picture, resized, recompressed or retouched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from core.dataset.dataset import Dataset
from core.dataset.thumbnails import Thumbnails
from core.features.space import NEIGHBOURS, nearest
from core.runtime.arrays import Array, Floats, Ints, Mask
from core.runtime.cache import Cache
from core.runtime.progress import Progress

_SIDE = 16  # At 32, saving a 32-pixel picture as JPEG moves its edges more than a new subject does.
_KIND = f"grey-{_SIDE}"
# One less the cosine of two pictures' edges: at most, and as a share of that to their neighbours.
# Re-saved images stayed under half of each, and unrelated glyphs and plankton above the second.
_NEAR, _STANDS_OUT = 0.07, 0.1
_NEAR_VECTORS = 0.1  # Of the usual distance from a vector to its neighbours.
_BY_CHANCE = 0.001  # The number of such pairs that a set of unrelated vectors may give.
_PARTNERS = 3


class NearCopies(NamedTuple):
    pairs: Ints
    """Shape (n, 2): places, the lesser first."""
    likeness: Floats


def edges_of(greys: Array) -> Floats:
    """From square pictures to vectors of length 1, or 0 for a blank one."""
    steps = (np.diff(greys.astype(np.float32), axis=axis) for axis in (1, 2))
    edges = np.hstack([one.reshape(len(one), one.shape[1] * one.shape[2]) for one in steps])
    return np.asarray(edges / (np.linalg.norm(edges, axis=1, keepdims=True) + 1e-9))


def small_grey(picture: Image.Image, side: int = _SIDE) -> Array:
    return np.asarray(picture.convert("L").resize((side, side), Image.Resampling.BILINEAR))


def near_pictures(
    dataset: Dataset, thumbnails: Thumbnails, rows: Sequence[int], asked: Mask, progress: Progress
) -> NearCopies:
    """Between the `asked` of some distinct items, and any of them."""
    keys = list(map(dataset.key, rows))
    with Cache() as cache:
        known = cache.get(_KIND, keys)
        lacking = [row for row, key in zip(rows, keys, strict=True) if key not in known]
        made = thumbnails.measured(small_grey, dataset, lacking, progress)
        fresh = {dataset.key(row): grey.tobytes() for row, grey in made.items()}
        cache.put(_KIND, fresh)
    known, blank = known | fresh, bytes(_SIDE**2)
    greys = np.frombuffer(b"".join(known.get(key, blank) for key in keys), np.uint8)
    edges = edges_of(greys.reshape(-1, _SIDE, _SIDE))
    drawn = np.flatnonzero(edges.any(axis=1))
    near, squares = _neighbours(edges[drawn], asked[drawn], NEIGHBOURS, progress)
    gaps = squares / 2
    # A small set has too few neighbours to say what is usual, so unrelated ones are imagined.
    usual = (gaps.sum(axis=1, keepdims=True) + NEIGHBOURS - gaps.shape[1]) / NEIGHBOURS
    close = gaps <= np.minimum(_NEAR, _STANDS_OUT * usual)
    return _found(drawn[asked[drawn]], drawn[near], close, 1 - gaps)


def near_vectors(points: Floats, asked: Mask, progress: Progress) -> NearCopies:
    """By distance, with every column at the same spread, so that none decides alone."""
    if len(points) < 3:
        return NearCopies(np.empty((0, 2), np.int64), np.empty(0))
    spread = points.std(axis=0)
    points = (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1)
    near, squares = _neighbours(points, asked, _PARTNERS, progress)
    shares = np.sqrt(squares / (np.median(squares[:, -1]) or 1))
    # Chance puts about n × share^d of n points in d dimensions within that share.
    limit = min(_NEAR_VECTORS, (_BY_CHANCE / len(points)) ** (1 / points.shape[1]))
    return _found(np.flatnonzero(asked), near, shares <= limit, 1 - shares)


def _neighbours(points: Floats, asked: Mask, count: int, progress: Progress) -> tuple[Ints, Floats]:
    if (count := min(count, len(points) - 1)) < 1 or not asked.any():
        return np.empty((asked.sum(), 0), np.int64), np.empty((asked.sum(), 0))
    near, squares = nearest(points[asked], count + 1, progress, points)
    others = np.argsort(near == np.flatnonzero(asked)[:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(near, others, 1), np.take_along_axis(squares, others, 1)


def _found(askers: Ints, near: Ints, close: Mask, likeness: Floats) -> NearCopies:
    pairs = np.column_stack([askers[np.nonzero(close)[0]], near[close]])
    pairs, first = np.unique(np.sort(pairs, axis=1), axis=0, return_index=True)
    return NearCopies(pairs, likeness[close][first])
