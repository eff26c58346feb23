"""Compiled similarities between images, for one pair or a whole matrix."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.runtime.arrays import Array, Floats, Ints, blocks
from core.runtime.compiled import inner
from core.runtime.parallel import each
from core.runtime.progress import Progress

INTERSECTION, CHI2, EUCLIDEAN = range(3)
METRICS = ("intersection", "chi2", "euclidean")

_TERM = np.dtype(
    [("metric", "i8"), ("start", "i8"), ("stop", "i8"), ("scale", "f8"), ("weight", "f8")]
)
_TILE = 32  # Rows that stay in the processor's cache while the columns stream past.


class Vectors(NamedTuple):
    """The features of n images, with all channels of one number type side by side."""

    counts: Array
    """uint16, shape (n, any): the channels that are compared by intersection."""
    reals: Array
    """float32, shape (n, any): the others."""

    @property
    def n(self) -> int:
        return len(self.counts)

    def take(self, rows: Ints | slice) -> "Vectors":
        return Vectors(self.counts[rows], self.reals[rows])


@dataclass(frozen=True)
class Channel:
    """One representation's share of the kernel."""

    name: str
    metric: str
    width: int
    scale: float = 1.0
    """The sum of a histogram, for intersection; otherwise γ, the mean training distance."""
    weight: float = 1.0
    work: float = 0.0
    """Its encoder's."""


@dataclass(frozen=True)
class Kernel:
    """A weighted sum of channels, each of which is 1 between an image and itself."""

    channels: tuple[Channel, ...]
    glances: tuple[Channel, ...] = ()
    """Embeddings that lie after the others in a vector, and have no part in the sum."""

    @cached_property
    def terms(self) -> Array:
        """The channels as the compiled code reads them."""
        used = {True: 0, False: 0}
        rows = []
        for channel in self.channels:
            metric = METRICS.index(channel.metric)
            start = used[metric == INTERSECTION]
            used[metric == INTERSECTION] += channel.width
            rows.append((metric, start, start + channel.width, channel.scale, channel.weight))
        return np.array(rows, _TERM)

    @property
    def widths(self) -> tuple[int, int]:
        """Those of a vector's `counts` and `reals`."""
        counted = sum(c.width for c in self.channels if c.metric == "intersection")
        return counted, self.width + sum(channel.width for channel in self.glances)

    @property
    def width(self) -> int:
        """That of the `reals` in the sum, which are what linear classifiers read."""
        return sum(c.width for c in self.channels if c.metric != "intersection")

    @property
    def gains(self) -> Floats:
        """For each number of embeddings, what makes its channel count as it does in the sum."""
        gains = np.sqrt([channel.weight / channel.scale for channel in self.channels])
        return np.repeat(gains, [channel.width for channel in self.channels])

    def pack(self, features: Mapping[str, Array]) -> Vectors:
        """Lay the channels' arrays, each of shape (n, width), side by side."""
        n = len(features[self.channels[0].name])

        def joined(counted: bool, dtype: type) -> Array:
            own = [
                features[channel.name]
                for channel in (*self.channels, *self.glances)
                if (channel.metric == "intersection") == counted
            ]
            whole = own[0] if len(own) == 1 else np.hstack([np.empty((n, 0), dtype), *own])
            return np.require(whole, dtype, ["C", "W"])

        return Vectors(joined(True, np.uint16), joined(False, np.float32))

    def span(self, name: str) -> slice:
        """Where a channel of reals lies within a vector's."""
        start = 0
        for channel in (*self.channels, *self.glances):
            if channel.name == name:
                return slice(start, start + channel.width)
            start += channel.width * (channel.metric != "intersection")
        raise LookupError(f"There is no channel called {name}.")

    def columns(self, names: Iterable[str]) -> Ints:
        return np.concatenate([np.arange(span.start, span.stop) for span in map(self.span, names)])

    @cached_property
    def stages(self) -> tuple[tuple[Channel, ...], ...]:
        """The descriptions that an image can get, the cheapest first. The last is the full one.

        Each glance stands alone. After them, each stage adds one network to the one before.
        """
        levels = sorted({channel.work for channel in self.channels} - {0})[:-1]
        early = (tuple(c for c in self.channels if c.work <= level) for level in levels)
        return *((glance,) for glance in self.glances), *early, self.channels

    @cached_property
    def by_stage(self) -> tuple["Kernel", ...]:
        """For the same vectors, with just the channels of each stage, in the same proportions."""
        every = Kernel((*self.channels, *self.glances))
        kept = ([c.weight * (c in stage) for c in every.channels] for stage in self.stages)
        return tuple(every.weighted(np.divide(own, sum(own) or 1)) for own in kept)

    def weighted(self, weights: Floats) -> "Kernel":
        pairs = zip(self.channels, weights, strict=True)
        return replace(self, channels=tuple(replace(c, weight=float(w)) for c, w in pairs))

    def scaled_to(self, training: Vectors) -> "Kernel":
        """Set each γ to the mean distance between training images (Marszałek and Schmid, 4.1).

        Past 400 images the mean is taken over an evenly spread 400: 80,000 pairs settle it.
        """
        some = training.take(np.unique(np.linspace(0, training.n - 1, 400).astype(int)))
        every, channels = Kernel((*self.channels, *self.glances)), []
        for channel, (metric, start, stop, _, _) in zip(every.channels, every.terms, strict=True):
            if metric == INTERSECTION:
                scale = float(some.counts[0, start:stop].sum())
            elif metric == EUCLIDEAN:
                spread = float(some.reals[:, start:stop].var(axis=0, dtype=float).sum())
                scale = 2 * spread * some.n / max(some.n - 1, 1)
            else:
                distances = _distances(metric, some, some, start, stop)
                scale = float(distances.sum()) / max(some.n * (some.n - 1), 1)
                scale *= scale > 1e-6  # Less is rounding, between equal images.
            channels.append(replace(channel, scale=scale or 1.0))
        count = len(self.channels)
        return Kernel(tuple(channels[:count]), tuple(channels[count:]))

    def between(self, rows: Vectors, columns: Vectors, progress: Progress) -> Floats:
        """The kernel values of every pair: float32, shape (rows.n, columns.n)."""
        values = np.empty((rows.n, columns.n), np.float32)

        def fill(tile: slice) -> None:
            values[tile] = self.tile(rows.take(tile), columns)

        each(fill, blocks(rows.n if columns.n else 0, _TILE), progress, "Comparing images")
        return values

    def among(self, images: Vectors, progress: Progress) -> Floats:
        """The symmetric kernel matrix, as the float64 that the SVM solver reads in place."""
        values = np.empty((images.n, images.n), np.float64)

        def fill(tile: slice) -> None:
            lower = self.tile(images.take(tile), images.take(slice(tile.stop)))
            values[tile, : tile.stop] = lower
            values[: tile.stop, tile] = lower.T

        each(fill, blocks(images.n, _TILE), progress, "Comparing images")
        return values

    def rough(self, rows: Vectors, columns: Vectors) -> Floats:
        """Like `tile`, but embeddings go through one matrix product, and lose a few digits."""
        if any(channel.metric != "euclidean" for channel in self.channels):
            return self.tile(rows, columns)
        values = np.zeros((rows.n, columns.n), np.float32)
        for _, start, stop, scale, weight in self.terms[self.terms["weight"] > 0].tolist():
            centre = columns.reals[:, start:stop].mean(axis=0)
            a, b = ((one.reals[:, start:stop] - centre) / scale**0.5 for one in (rows, columns))
            powers = 2 * a @ b.T - (a**2).sum(axis=1)[:, None] - (b**2).sum(axis=1)
            values += weight * np.exp(np.minimum(powers, 0, out=powers), out=powers)
        return values

    def tile(self, rows: Vectors, columns: Vectors) -> Floats:
        """Like `between`, for a few rows, on the caller's thread."""
        values = np.zeros((rows.n, columns.n), np.float32)
        for metric, start, stop, scale, weight in self.terms.tolist():
            if weight and metric == INTERSECTION:
                _add_intersections(rows.counts, columns.counts, start, stop, weight / scale, values)
            elif weight:
                values += weight * np.exp(_distances(metric, rows, columns, start, stop) / -scale)
        return values


def _distances(metric: int, rows: Vectors, columns: Vectors, start: int, stop: int) -> Floats:
    """Shape (rows.n, columns.n)."""
    distances = np.zeros((columns.n, rows.n))
    if metric == CHI2:
        own = np.array(rows.reals[:, start:stop].T, order="C")
        _chi2_columns(own, columns.reals, start, distances)
        return np.asarray(np.maximum(distances + own.sum(axis=0, dtype=float), 0).T / 2)
    _euclidean_columns(rows.reals, columns.reals, start, stop, distances)
    return distances.T


@inner
def _intersection(a: Array, b: Array) -> int:
    # A histogram sums to less than 2¹⁶, so the total fits the narrowest runners there are.
    total = np.uint16(0)
    for i in range(len(a)):
        total = np.uint16(total + min(a[i], b[i]))
    return int(total)


@inner
def _chi2(a: Array, b: Array) -> float:
    """With its factor ½ (Marszałek and Schmid, equation 9)."""
    total = np.float32(0)
    for i in range(len(a)):
        gap = a[i] - b[i]
        total += gap * gap / (a[i] + b[i] + np.float32(1e-20))
    return float(total) / 2


@inner
def _euclidean(a: Array, b: Array) -> float:
    """Squared."""
    total = np.float32(0)
    for i in range(len(a)):
        gap = a[i] - b[i]
        total += gap * gap
    return float(total)


@inner
def similarity(
    terms: Array, counts: Array, reals: Array, other_counts: Array, other_reals: Array
) -> float:
    """One kernel evaluation. Distances become similarities by the extended Gaussian (eq. 3)."""
    total = 0.0
    for index in range(len(terms)):
        term = terms[index]
        start, stop = term.start, term.stop
        if term.weight == 0:
            continue
        if term.metric == INTERSECTION:
            shared = _intersection(counts[start:stop], other_counts[start:stop])
            total += term.weight * shared / term.scale
        else:
            a, b = reals[start:stop], other_reals[start:stop]
            distance = _chi2(a, b) if term.metric == CHI2 else _euclidean(a, b)
            total += term.weight * np.exp(-distance / term.scale)
    return total


@inner
def _add_intersections(
    rows: Array, columns: Array, start: int, stop: int, gain: float, out: Array
) -> None:
    """Two rows against two columns at once, which halves the loads that limit the speed."""
    for j in range(0, len(columns), 2):
        more_columns = j + 1 < len(columns)
        c, d = columns[j][start:stop], columns[j + more_columns][start:stop]
        for i in range(0, len(rows), 2):
            more_rows = i + 1 < len(rows)
            a, b = rows[i][start:stop], rows[i + more_rows][start:stop]
            ac = ad = bc = bd = np.uint16(0)
            for k in range(len(a)):
                ac, ad = np.uint16(ac + min(a[k], c[k])), np.uint16(ad + min(a[k], d[k]))
                bc, bd = np.uint16(bc + min(b[k], c[k])), np.uint16(bd + min(b[k], d[k]))
            out[i, j] += gain * ac
            out[i, j + more_columns] += gain * ad * more_columns
            out[i + more_rows, j] += gain * bc * more_rows
            out[i + more_rows, j + more_columns] += gain * bd * more_rows * more_columns


@inner
def _chi2_columns(rows_on_end: Array, columns: Array, start: int, out: Array) -> None:
    """2χ² − Σa, to which only a column's filled bins add; in a bag, most are empty."""
    for j in range(len(columns)):
        totals = out[j]
        for k in range(len(rows_on_end)):
            b, own = columns[j, start + k], rows_on_end[k]
            if b > 0:
                for i in range(len(totals)):
                    totals[i] += b * (b - np.float32(3) * own[i]) / (own[i] + b)


@inner
def _euclidean_columns(rows: Array, columns: Array, start: int, stop: int, out: Array) -> None:
    for j in range(len(columns)):
        for i in range(len(rows)):
            out[j, i] = _euclidean(rows[i][start:stop], columns[j][start:stop])
