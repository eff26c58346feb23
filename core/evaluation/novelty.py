"""Noticing an image that is unlike anything in training."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.evaluation.ranking import ranked
from core.evaluation.tradeoff import Tradeoff
from core.features.kernels import Vectors
from core.model.fit import Fit
from core.runtime.arrays import Floats, Ints
from core.runtime.progress import Progress

_UNFAMILIAR = 0.05
_CAUGHT = 0.2  # The share of an unseen class's images that the mark must catch, to be worth it.
_OUTLANDISH = 0.9  # Of the likeness of the strangest known image. Below it no trial is needed.
_NEIGHBOURS = 2
_MOST_TRIED = 1_500


@dataclass(frozen=True, eq=False)
class NoveltyScore:
    """An image's likeness is its mean kernel value with the two nearest images of its class.

    It reads one stage: the first of the full description, or a glance for images that get no more.
    """

    usual: Floats
    """The 101 percentiles of likeness among images that do belong to a class."""
    unfamiliar_below: float
    """The familiarity under which an image is marked."""

    @classmethod
    def fit(cls, fit: Fit, stage: int, val: Tradeoff | None, progress: Progress) -> Self:
        """From `val` if there is one; otherwise from training images against the other scenes.

        The mark is tried on the same images, each as if its own class had been left out.
        """
        samples = fit.samples
        rows = np.flatnonzero(samples.tuning)
        rows = rows[np.argsort(samples.rank[rows])[:_MOST_TRIED]]
        table, images = fit.flat.left_out.take(rows), samples.vectors.take(rows)
        rivals = np.where(table.right, table.classes[:, 1], table.labels)
        strange = likeness(fit, stage, images, rivals, progress, samples.scenes[rows])
        if val:
            images = val.vectors.take(slice(None, None, len(val.truth) // _MOST_TRIED + 1))
            known = likeness(
                fit, stage, images, ranked(fit, images, progress.quiet()).labels, progress
            )
        else:
            known = likeness(fit, stage, images, table.labels, progress, samples.scenes[rows])
        usual = np.percentile(known, np.arange(101))
        works = np.mean(strange < usual[round(100 * _UNFAMILIAR)]) >= _CAUGHT
        beyond_all = float(cls(usual, 0).of(_OUTLANDISH * usual[:1])[0])
        return cls(usual, _UNFAMILIAR if works else min(beyond_all, 0.01))

    def of(self, values: Floats) -> Floats:
        """The share of known images that are less like their class than each: from 0 to 1."""
        levels = np.concatenate([[0], self.usual[1:-1], [1]])
        return np.asarray(np.interp(values + 1e-6, levels, np.linspace(0, 1, 101)))


def likeness(
    fit: Fit,
    stage: int,
    images: Vectors,
    labels: Ints,
    progress: Progress,
    scenes: Ints | None = None,
) -> Floats:
    """Of each image to the class given for it; with `scenes`, to that class's other scenes."""
    samples, found = fit.samples, np.zeros(images.n)
    kernel = samples.kernel.by_stage[stage]
    for label in np.unique(labels).tolist():
        progress.check()
        rows, own = np.flatnonzero(labels == label), samples.members[label]
        values = kernel.rough(images.take(rows), samples.vectors.take(own))
        if scenes is not None:
            values[scenes[rows, None] == samples.scenes[own]] = 0
        nearest = np.sort(values, axis=1)[:, -_NEIGHBOURS:]
        found[rows] = nearest.sum(axis=1) / np.maximum(np.count_nonzero(nearest, axis=1), 1)
    return found
