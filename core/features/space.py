"""One Euclidean space for a collection, whatever its features, with each item's neighbours."""

from functools import partial
from typing import NamedTuple

import numpy as np

from core.features.kernels import INTERSECTION, Kernel, Vectors
from core.runtime.arrays import Array, Floats, Ints, blocks
from core.runtime.imports import IMPORTING
from core.runtime.parallel import Memo, each
from core.runtime.progress import Progress

NEIGHBOURS = 15
_WIDTH = 256
_SAMPLE = 4_000  # Images that settle the axes.
_CELLS = 1 << 24  # Distances that one thread holds at once.


class Neighbours(NamedTuple):
    places: Ints
    """Shape (n, up to NEIGHBOURS), the nearest first. No item is its own."""
    distances: Floats
    """Squared."""


class Space:
    """It uses no label, and no classifier uses it. An item's place is its index in `rows`."""

    def __init__(self, rows: Ints, kernel: Kernel, vectors: Vectors, progress: Progress) -> None:
        self.rows = rows
        self.points = _points(kernel, vectors, progress)
        """Centred, with a mean squared length of about 1."""
        self._neighbours: Memo[None, Neighbours] = Memo()

    def places(self, rows: Ints) -> Ints:
        """Those of the rows that have one."""
        return np.searchsorted(self.rows, rows[np.isin(rows, self.rows)])

    def neighbours(self, progress: Progress) -> Neighbours:
        count = min(NEIGHBOURS, len(self.rows) - 1)
        return self._neighbours.get(None, partial(nearest, self.points, count, progress), progress)


def nearest(
    points: Floats, count: int, progress: Progress, among: Floats | None = None
) -> Neighbours:
    """Exactly, for each point: the nearest of `among`, or else of the other points."""
    others = points if among is None else among
    halves = np.einsum("ij,ij->i", others, others) / 2

    def some(block: slice) -> Neighbours:
        far = points[block] @ others.T
        np.subtract(halves, far, out=far)
        if among is None:
            np.fill_diagonal(far[:, block], np.inf)
        # Few distances beat the best of a sample, and only those need sorting.
        sample = far[:, :: max(len(others) // (100 * count + 100), 1)]
        limits = np.partition(sample, max(count - 1, 0), axis=1)[:, max(count - 1, 0)]
        places = np.empty((len(far), count), np.int64)
        for row, (values, limit) in enumerate(zip(far, limits, strict=True)):
            near = np.flatnonzero(values <= limit)
            places[row] = near[np.argsort(values[near], kind="stable")[:count]]
        gaps = points[block, None] - others[places]
        return Neighbours(places, np.einsum("ijk,ijk->ij", gaps, gaps))

    pieces = blocks(len(points), min(_CELLS // len(others) + 1, 1_024))
    found = each(some, pieces, progress, "Finding neighbours")
    return Neighbours(*map(np.concatenate, zip(*found, strict=True)))


def _points(kernel: Kernel, vectors: Vectors, progress: Progress) -> Floats:
    """Channels count equally, histograms by their square roots. Wide ones keep their main axes."""
    with IMPORTING:
        from sklearn.utils.extmath import randomized_svd

    def channels(rows: Ints | slice) -> list[Array]:
        some, made = vectors.take(rows), []
        for channel, (metric, start, stop, _, _) in zip(kernel.channels, kernel.terms, strict=True):
            own = (some.counts if metric == INTERSECTION else some.reals)[:, start:stop]
            made.append(own if channel.metric == "euclidean" else np.sqrt(own, dtype=np.float32))
        return made

    progress.report("Placing the images")
    some = np.unique(np.linspace(0, vectors.n - 1, _SAMPLE).astype(int))
    centres = [own.mean(axis=0) for own in channels(some)]
    spreads = [np.sqrt(own.var(axis=0).sum() * len(centres)) or 1 for own in channels(some)]

    def joined(rows: Ints | slice) -> Floats:
        parts = zip(channels(rows), centres, spreads, strict=True)
        return np.hstack(
            [(own - centre) / spread for own, centre, spread in parts], dtype=np.float32
        )

    if sum(kernel.widths) <= _WIDTH:
        return joined(slice(None))
    axes = randomized_svd(joined(some), min(_WIDTH, len(some)), n_iter=2, random_state=0)[2].T
    pieces = blocks(vectors.n, 2_048)
    return np.concatenate(
        each(lambda rows: joined(rows) @ axes, pieces, progress, "Placing the images")
    )
