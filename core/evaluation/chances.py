"""From the flat classifier's scores to each class's probability, whatever the classes' shares."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from core.cascade.leave_one_out import Ranking
from core.runtime.arrays import Floats, Mask

_MOST_FITTED = 10_000
_TRIED = {
    "temperature": np.geomspace(0.6, 1.6, 9),
    "tail": np.geomspace(0.1, 10, 5),
    "stray": np.geomspace(0.1, 10, 5),
}
"""The factors by which each round of fitting may change a field."""


class Chances(NamedTuple):
    """For each image: the probabilities of its best few classes, and a remainder that all share."""

    best: csr_array
    rest: Floats
    shares: Floats

    def sums(self, weights: Floats) -> Floats:
        """By class, over the images."""
        return np.asarray(self.best.T @ weights + (self.rest @ weights) * self.shares)

    def take(self, rows: Mask | slice) -> "Chances":
        return Chances(self.best[rows], self.rest[rows], self.shares)

    def of(self, sets: csr_array) -> Floats:
        """`sets` has a column of ones for each. Shape (images, sets)."""
        return np.asarray((self.best @ sets).toarray() + np.outer(self.rest, sets.T @ self.shares))


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Temperature scaling with a bias for each class (Alexandari, Kundaje and Shrikumar, 2020)."""

    temperature: float
    gains: Floats
    """By class. With them, it expects as many of each among held-out images as there were."""
    doubts: Floats
    """The variances of the gains' logarithms."""
    sizes: Floats
    """Of the classes among the held-out images, with half an image more."""
    tail: float = 0.3
    """How likely any class past the best few is, beside the last of those."""
    stray: float = 0.02
    """How likely all classes are together, whatever the scores, beside the best."""

    @classmethod
    def fitted(cls, known: Ranking, n_classes: int) -> "Likelihood":
        known = known.take(slice(None, None, len(known) // _MOST_FITTED + 1))
        sizes, each = np.bincount(known.truth, minlength=n_classes), np.ones(len(known))
        shares, hits = sizes + 0.5, known.classes == known.truth[:, None]

        def fit(model: Likelihood) -> float:
            said = model.chances(known, shares)
            own = (said.best.data.reshape(hits.shape) * hits).sum(axis=1)
            return float(np.log(own + said.rest * said.shares[known.truth]).sum())

        model = cls(known.temperature, np.ones(n_classes), np.ones(n_classes), shares)
        for _ in range(2):
            for name, factors in _TRIED.items():
                now = getattr(model, name)
                model = max((replace(model, **{name: now * one}) for one in factors), key=fit)
            for _ in range(10):
                said = model.chances(known, shares).sums(each)
                excess = sizes - said - np.log(model.gains)  # The last is a standard normal prior.
                steps = excess / (np.maximum(said, sizes) + 1)
                model = replace(model, gains=model.gains * np.exp(steps))
        last = model.chances(known, shares)
        in_doubt = last.sums(each) - (last.best**2).sum(axis=0)
        return replace(model, doubts=1 / (in_doubt + 1))

    def chances(self, answers: Ranking, shares: Floats) -> Chances:
        """Bayes' rule. The shares need not add up to one."""
        odds = np.exp((answers.scores - answers.scores[:, :1]) / self.temperature)
        weights = shares * self.gains
        best = odds * weights[answers.classes]
        rest = (self.tail * odds[:, -1] + self.stray / len(shares)) * weights.sum()
        whole, (n, width) = best.sum(axis=1) + rest, best.shape
        cells = (best / whole[:, None]).ravel(), answers.classes.ravel(), np.arange(n + 1) * width
        return Chances(csr_array(cells, (n, len(shares))), rest / whole, weights / weights.sum())
