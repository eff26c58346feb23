"""Noticing an image that is unlike anything in training."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.cascade.samples import Samples
from core.evaluation.tradeoff import Tradeoff
from core.features.kernels import Vectors
from core.runtime.arrays import Floats, members
from core.runtime.progress import Progress
from core.settings import CLOSER_CHANNEL

UNFAMILIAR = 0.05
_NEIGHBOURS = 2
_MOST_CLASSES = 500


@dataclass(frozen=True, eq=False)
class NoveltyScore:
    """An image's likeness is its mean kernel value with the two nearest images of its class.

    The closer look takes no part, so that it is the same whether an image got one or not.
    """

    usual: Floats
    """The 101 percentiles of likeness among images that do belong to a class."""

    @classmethod
    def fit(cls, samples: Samples, val: Tradeoff | None, progress: Progress) -> Self:
        """From `val` if there is one; otherwise from each training image against the others."""
        classes = members(samples.labels, samples.n_classes)
        seen = []
        for label in range(0, len(classes), len(classes) // _MOST_CLASSES + 1):
            progress.check()
            own = samples.vectors.take(classes[label][:500])
            if val:
                seen.append(
                    likeness(samples, val.vectors.take(np.flatnonzero(val.truth == label)), own)
                )
            elif own.n > 1:
                values = samples.kernel.without(CLOSER_CHANNEL).tile(own, own)[
                    ~np.eye(own.n, dtype=bool)
                ]
                seen.append(_nearest(values.reshape(own.n, -1)))
        values = np.concatenate([*seen, np.empty(0)])
        return cls(np.percentile(values, np.arange(101)) if len(values) else np.zeros(101))

    def of(self, value: float) -> float:
        """The share of known images that are less like their class than this: from 0 to 1."""
        levels = np.concatenate([[0], self.usual[1:-1], [1]])
        return float(np.interp(value + 1e-6, levels, np.linspace(0, 1, 101)))


def likeness(samples: Samples, images: Vectors, own: Vectors) -> Floats:
    return _nearest(samples.kernel.without(CLOSER_CHANNEL).tile(images, own))


def _nearest(values: Floats) -> Floats:
    return np.asarray(np.sort(values, axis=1)[:, -_NEIGHBOURS:].mean(axis=1))
