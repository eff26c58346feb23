"""What each stage before the last can tell by itself, and the looks that are made of that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, product
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from core.cascade.leave_one_out import Ranking
from core.cascade.linear import LinearTrainer
from core.cascade.samples import Samples
from core.cascade.staged import Look, leads, networks_in
from core.cascade.summed import Ways
from core.features.kernels import Channel, Kernel, Vectors
from core.runtime.arrays import Floats, Mask, blocks
from core.runtime.progress import Progress

_RIDGE = 0.1  # Of the mean variance.
_SUREST = 7.0  # The log odds that a branch needs as α nears 0: one doubt in a thousand.
_FADE = 0.2  # The last part of α, over which even a cheap look is given up.
_ANY_ODDS = -1e9
_LEAST_SAVING = 0.05  # Of the work. A stage that saves less is not worth its mistakes.
_MOST_TRIED = 3_000


@dataclass(frozen=True, eq=False)
class Stage:
    """A discriminant on the embeddings that are there by then."""

    samples: Samples
    number: int
    scorer: Floats
    """As a `Look` has it."""
    left_out: Ranking
    """Of every sample, in logits."""
    _sureness: WeakKeyDictionary[Ways, Floats] = field(default_factory=WeakKeyDictionary)

    @classmethod
    def trained(cls, samples: Samples, number: int, progress: Progress) -> Self:
        kernel = samples.kernel
        channels = tuple(channel for channel in kernel.stages[number] if channel.work)
        reals = samples.vectors.reals[:, kernel.columns(channel.name for channel in channels)]
        vectors = Vectors(samples.vectors.counts[:, :0], np.ascontiguousarray(reals))
        alone = Kernel(channels).scaled_to(vectors).weighted(np.ones(len(channels)))
        own = replace(samples, kernel=alone, load_vectors=lambda: vectors, landmarks=np.arange(0))
        scorers, table, _ = LinearTrainer.of(own, progress.quiet()).flat(progress.quiet())
        heat = table.take(samples.tuning).temperature
        scorer = np.array([[*one.dense, one.bias] for one in scorers], np.float32).T / heat
        scorer = np.ascontiguousarray(scorer)  # As it is when read from a file, to round alike.
        logits = replace(table, scores=table.scores / heat, own=table.own / heat)
        return cls(samples, number, scorer, logits)

    def for_share(self, share: float, guesses: bool) -> Look:
        """A look that leaves about this share of images in doubt: those with the least lead."""
        lead = leads(self.left_out.scores[self.samples.tuning])
        threshold = float(np.quantile(lead, share)) if share else _ANY_ODDS
        guess = self._guess() if guesses else None
        return Look(self.samples.kernel, self.number, self.scorer, threshold, guess=guess)

    def sureness(self, ways: Ways) -> Floats:
        """That of some training images, each with its scene left out. Every α asks for it."""
        if ways in self._sureness:
            return self._sureness[ways]
        rows = np.flatnonzero(self.samples.tuning)
        table, parts = self.left_out.take(rows[:: len(rows) // _MOST_TRIED + 1]), []
        for block in blocks(len(table), 256):
            logits = np.full((block.stop - block.start, self.samples.n_classes), -np.inf)
            np.put_along_axis(logits, table.classes[block], table.scores[block], axis=1)
            parts.append(ways.sureness(logits))
        return self._sureness.setdefault(ways, np.concatenate(parts))

    def _guess(self) -> Floats:
        """By ridge regression, with no penalty on the constant."""
        kernel, reals = self.samples.kernel, self.samples.vectors.reals
        own = kernel.stages[self.number]
        (spared,) = set(kernel.channels) - set(own)
        given = np.insert(
            reals[:, (read := kernel.columns(networks_in(own)))], len(read), 1, axis=1
        )
        gram = (given.T @ given).astype(np.float64)
        gram += _RIDGE * np.diag(gram)[:-1].mean() * np.diag(np.append(np.ones(len(read)), 0))
        solution = np.linalg.solve(gram, given.T @ reals[:, kernel.span(spared.name)])
        return np.asarray(solution, np.float32)


def paying_looks(stages: Sequence[Stage], ways: Ways, alpha: float) -> tuple[Look, ...]:
    """A look for each stage that saves work at this α, going by the held-out training images.

    A doubt is worth settling in proportion as that is cheap, so a look must be the surer, the less
    the next stage adds. At α = 1 any answer will do.
    """
    kernel = stages[0].samples.kernel
    full, sureness = _work(kernel.channels), [stage.sureness(ways) for stage in stages]

    def plan(kept: Sequence[Stage]) -> tuple[float, tuple[Look, ...]]:
        looks, work, paid = [], 0.0, set[Channel]()
        going: Mask = np.ones(len(sureness[0]), bool)
        ahead = [*(kernel.stages[stage.number] for stage in kept), kernel.channels]
        for stage, own, later in zip(kept, ahead, ahead[1:], strict=False):
            work += going.mean() * _work(set(own) - paid)
            paid |= set(own)
            cheapness = np.log(full / _work(set(later) - paid))
            odds = (1 - alpha) * _SUREST + min((1 - alpha) / _FADE, 1) * cheapness
            threshold = float(odds) if alpha < 1 else _ANY_ODDS
            looks.append(Look(kernel, stage.number, stage.scorer, threshold, ways))
            going = going & (sureness[stage.number] <= threshold)
        work += going.mean() * _work(set(kernel.channels) - paid)
        return work * (1 + _LEAST_SAVING) ** len(kept), tuple(looks)

    subsets = (list(compress(stages, kept)) for kept in product((0, 1), repeat=len(stages)))
    return min(map(plan, subsets), key=lambda made: made[0])[1]


def _work(channels: Sequence[Channel] | set[Channel]) -> float:
    return sum(channel.work for channel in channels)
