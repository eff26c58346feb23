"""Looking harder only when in doubt: the papers' idea, applied to describing an image."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.cascade.descent import Cascade, Descent
from core.cascade.query import Basis, Queries
from core.cascade.summed import Summed, Ways, branch_odds
from core.features.describe import Round
from core.features.kernels import Channel, Kernel, Vectors
from core.runtime.arrays import Array, Floats, Ints, Mask, blocks
from core.runtime.progress import Progress


def networks_in(stage: tuple[Channel, ...]) -> list[str]:
    """What an early stage is judged by."""
    return [channel.name for channel in stage if channel.work]


def leads(scores: Floats) -> Floats:
    """Of each row's best score over its second."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.asarray(first - second)


@dataclass(frozen=True, eq=False)
class Look:
    """A stage before the last, as one operating point uses it."""

    kernel: Kernel
    stage: int
    scorer: Floats
    """From the stage's embeddings and a 1 to each class's logit."""
    threshold: float
    """An image stops here if it is surer than this."""
    ways: Ways | None = None
    """With them, sureness is that of the branches. Without, it is the best class's lead."""
    guess: Floats | None = None
    """From the same to the last stage's embedding, for a cascade that cannot do without it."""

    @property
    def channels(self) -> tuple[Channel, ...]:
        return self.kernel.stages[self.stage]

    def logits(self, reals: Array) -> Floats:
        return self._times(self.scorer, reals[:, self._columns])

    def is_sure(self, reals: Array) -> Mask:
        return self._is_sure(self.logits(reals))

    def goes_on(self, features: Mapping[str, Array]) -> Mask:
        own = np.hstack([features[name] for name in networks_in(self.channels)])
        return ~self._is_sure(self._times(self.scorer, own))

    def guessed(self, queries: Queries) -> Queries:
        assert self.guess is not None
        (spared,) = set(self.kernel.channels) - set(self.channels)
        guessed, reals = (
            self._times(self.guess, queries.reals[:, self._columns]),
            queries.reals.copy(),
        )
        length = np.maximum(np.linalg.norm(guessed, axis=1, keepdims=True), 1e-9)
        reals[:, self.kernel.span(spared.name)] = guessed / length
        return Queries.of(Vectors(queries.counts, reals))

    @cached_property
    def _columns(self) -> Ints:
        return self.kernel.columns(networks_in(self.channels))

    def _is_sure(self, logits: Floats) -> Mask:
        return (self.ways.sureness(logits) if self.ways else leads(logits)) > self.threshold

    @staticmethod
    def _times(weights: Floats, values: Array) -> Floats:
        return np.asarray(values @ weights[:-1] + weights[-1])


class Doubt(NamedTuple):
    """What an image's first look left open."""

    settled: tuple[int, ...]
    """The nodes that it was sure of, from the root."""
    label: int
    rival: int
    """The best class on the other side of the first branch in doubt."""


@dataclass(frozen=True, eq=False)
class Staged:
    """A cascade, and the looks that may spare an image its full description."""

    cascade: Cascade
    kernel: Kernel
    looks: tuple[Look, ...] = ()

    @property
    def rounds(self) -> list[Round]:
        """For describing an image no further than its descent will read."""
        tests = (*(look.goes_on for look in self.looks), None)
        names = ([channel.name for channel in channels] for channels in self._channels)
        return list(map(Round, names, tests))

    def sharpened(self, sharpness: float) -> "Staged":
        if sharpness == self.cascade.sharpness:
            return self
        return replace(self, cascade=replace(self.cascade, sharpness=sharpness))

    def stops(self, reals: Array) -> Ints:
        """For each image, how many looks left it in doubt."""
        stops, going = np.zeros(len(reals), np.int64), np.arange(len(reals))
        for look, later in zip(self.looks, self._channels[1:], strict=True):
            # One that was described no further was sure then, whatever rounding would say now.
            for name in networks_in(later):
                going = going[reals[going, self.kernel.span(name)].any(axis=1)]
            sure = (look.is_sure(reals[going[block]]) for block in blocks(len(going), 512))
            going = going[~np.concatenate([np.zeros(0, bool), *sure])]
            stops[going] += 1
        return stops

    def shares(self, stops: Ints) -> dict[str, float]:
        """By channel, the share of images with these `stops` that it is computed for."""
        shares: dict[str, float] = {}
        for place, channels in enumerate(self._channels):
            shares = {channel.name: float(np.mean(stops >= place)) for channel in channels} | shares
        return shares

    def descend(self, basis: Basis, queries: Queries, row: int = 0) -> Descent:
        if not self.looks:
            return self.cascade.descend(basis, queries, row)
        own = queries.take(slice(row, row + 1))
        return self.descend_at(int(self.stops(own.reals)[0]), basis, own)

    def descend_at(self, stop: int, basis: Basis, image: Queries) -> Descent:
        """As one of the looks sees an image, or after them the full description."""
        look = self.looks[stop] if stop < len(self.looks) else None
        if look and isinstance(self.cascade, Summed):
            descent = self.cascade.by(look.logits(image.reals)[0] * self.cascade.temperature)
        else:
            descent = self.cascade.descend(basis, look.guessed(image) if look else image)
        return descent._replace(classifiers=descent.classifiers * self._times_asked(stop))

    def descend_all(
        self, basis: Basis, queries: Queries, progress: Progress, stops: Ints | None = None
    ) -> Ints:
        """As `Cascade.descend_all`. The images' `stops` may be known already."""
        if not self.looks:
            return self.cascade.descend_all(basis, queries, progress)
        stops = self.stops(queries.reals) if stops is None else stops
        results = np.zeros((queries.n, 3), np.int32)
        for stop, look in enumerate((*self.looks, None)):
            own = queries.take(rows := np.flatnonzero(stops == stop))
            if look and isinstance(self.cascade, Summed):
                results[rows, 0] = look.logits(own.reals).argmax(axis=1)
                results[rows, 1] = look.scorer.shape[1]
            else:
                seen = look.guessed(own) if look else own
                results[rows] = self.cascade.descend_all(basis, seen, progress)
            results[rows, 1] *= self._times_asked(stop)
        return results

    def doubt(self, basis: Basis, image: Queries) -> Doubt:
        """Of an image that goes past the first look."""
        look, sets = self.looks[0], self.cascade.hierarchy.sets
        logits, label = look.logits(image.reals)[0], self.descend_at(0, basis, image).label
        settled, others = [0], set(sets[0]) - {label}
        if look.ways:
            nodes, reach = look.ways.way(logits)
            count = int(np.append(branch_odds(reach) <= look.threshold, True).argmax()) + 1
            settled = nodes[:count].tolist()
            beyond = sets[nodes[count]] if count < len(nodes) else (label,)
            others = set(sets[settled[-1]]) - set(beyond)
        return Doubt(tuple(settled), label, max(sorted(others), key=logits.__getitem__))

    @property
    def _channels(self) -> list[tuple[Channel, ...]]:
        return [*(look.channels for look in self.looks), self.kernel.channels]

    def _times_asked(self, stop: int) -> int:
        """A summed descent scores every class at each look. Any other is made once."""
        return stop + 1 if isinstance(self.cascade, Summed) else 1
