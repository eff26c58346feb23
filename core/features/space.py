"""One Euclidean space for a collection, whatever its features, with each item's neighbours."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.features.kernels import INTERSECTION, Kernel, Vectors
from core.runtime.arrays import Array, Floats, Ints, blocks, class_means, main_axes, members
from core.runtime.parallel import Memo, each
from core.runtime.progress import Progress

NEIGHBOURS = 15
_WIDTH = 256
_SAMPLE = 4_000  # Images that settle the axes.
_DISTANCES = 1 << 21  # That one thread holds at once.
_EXACT = 6_000
_CELL, _PROBES = 200, 10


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
        """The graph that the map, discovery, duplicates, bursts and suspects all read."""
        count = min(NEIGHBOURS, len(self.rows) - 1)
        return self._neighbours.get(None, lambda: nearest(self.unit, count, progress), progress)

    @cached_property
    def unit(self) -> Floats:
        """The points by their directions alone. Those of few numbers need their lengths too."""
        if self.points.shape[1] <= 32:
            return self.points
        return np.asarray(self.points / (np.linalg.norm(self.points, axis=1, keepdims=True) + 1e-9))


def nearest(
    points: Floats, count: int, progress: Progress, among: Floats | None = None
) -> Neighbours:
    """For each point, the nearest of `among`, or else of the other points.

    It is exact among a few thousand. More are divided into cells, and a point looks only in the
    cells nearest to it, so that the time grows with the points and not with their square.
    """
    others = points if among is None else among
    cells, askers = _cells(points, others, count, progress)
    pieces = [
        (cell, asking[block])
        for cell, asking in zip(cells, askers, strict=True)
        for block in blocks(len(asking), _DISTANCES // len(cell) + 1)
    ]

    def search(piece: tuple[Ints, Ints]) -> tuple[Ints, Floats]:
        cell, asking = piece
        far = _farness(points[asking], others[cell])
        if among is None:
            own = np.flatnonzero(np.isin(asking, cell))
            far[own, np.searchsorted(cell, asking[own])] = np.inf
        best = _least(far, count)
        return cell[best].astype(np.int32), np.take_along_axis(far, best, axis=1)

    places: Ints = np.zeros((len(points), count), np.int64)
    far: Floats = np.full(places.shape, np.inf)
    found = each(search, pieces, progress, "Finding neighbours")
    for (_, asking), (more, farther) in zip(pieces, found, strict=True):
        both = np.hstack([places[asking], more]), np.hstack([far[asking], farther])
        best = np.argsort(both[1], axis=1, kind="stable")[:, :count]
        places[asking], far[asking] = (np.take_along_axis(one, best, 1) for one in both)
    distances = np.empty(places.shape, points.dtype)
    for block in blocks(len(points), 256):  # Afresh, since small ones were lost in the rounding.
        gaps = points[block, None] - others[places[block]]
        distances[block] = np.einsum("ijk,ijk->ij", gaps, gaps)
    return Neighbours(places, distances)


def _cells(
    points: Floats, others: Floats, count: int, progress: Progress
) -> tuple[list[Ints], list[Ints]]:
    """The `others` of each cell, by a few rounds of k-means, and the `points` that look in it."""
    if len(others) <= _EXACT or len(points) <= _CELL:
        return [np.arange(len(others))], [np.arange(len(points))]

    def nearest_centres(some: Floats, count: int) -> Ints:
        def look(block: slice) -> Ints:
            return _least(_farness(some[block], centres), count)

        return np.concatenate(each(look, blocks(len(some), 2_048), progress.quiet(), ""))

    n_cells = len(others) // _CELL
    sample = others[np.random.default_rng(0).permutation(len(others))[: 40 * n_cells]]
    centres = sample[:n_cells]
    for _ in range(3):
        used, nearest_used = np.unique(nearest_centres(sample, 1), return_inverse=True)
        centres = class_means(sample, nearest_used.ravel(), len(used))
    # A cell too small to answer a point by itself is given up.
    centres = centres[np.bincount(nearest_centres(others, 1)[:, 0], minlength=len(centres)) > count]
    probes = nearest_centres(points, _PROBES)
    homes = nearest_centres(others, 1)[:, 0]
    askers = [asking // probes.shape[1] for asking in members(probes.ravel(), len(centres))]
    return members(homes, len(centres)), askers


def _farness(points: Floats, others: Floats) -> Floats:
    """Half the squared distances, less a term that is the same along each row."""
    far = points @ others.T
    return np.asarray(np.subtract(np.einsum("ij,ij->i", others, others) / 2, far, out=far))


def _least(values: Floats, count: int) -> Ints:
    """The places of each row's least, in no order."""
    if count == 1:
        return np.asarray(values.argmin(axis=1))[:, None]
    count = min(count, values.shape[1])
    return np.argpartition(values, max(count - 1, 0), axis=1)[:, :count]


def _points(kernel: Kernel, vectors: Vectors, progress: Progress) -> Floats:
    """Channels count equally, histograms by their square roots. Wide ones keep their main axes."""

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

    if sum(channel.width for channel in kernel.channels) <= _WIDTH:
        return joined(slice(None))
    axes = _main_axes(joined(some))
    pieces = blocks(vectors.n, 2_048)
    return np.concatenate(
        each(lambda rows: joined(rows) @ axes, pieces, progress, "Placing the images")
    )


def _main_axes(sample: Floats) -> Floats:
    """As columns, by a randomised SVD. Importing scikit-learn's would take ten times as long."""
    basis = np.random.RandomState(0).normal(size=(sample.shape[1], _WIDTH + 10)).astype(np.float32)
    for _ in range(2):
        basis[:] = sample.T @ (sample @ basis)
    axes = main_axes(np.linalg.qr(sample @ basis).Q.T @ sample)[1][:, :_WIDTH]
    return np.pad(axes.astype(np.float32), ((0, 0), (0, min(_WIDTH, len(sample)) - axes.shape[1])))
