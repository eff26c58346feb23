"""An image's kernel values: computed on demand, remembered, and counted here alone."""

from typing import NamedTuple

import numpy as np

from core.features.kernels import Vectors, similarity
from core.runtime.arrays import Array, Ints
from core.runtime.compiled import inner


class Basis(NamedTuple):
    """The training images that classifiers may rest on, and the kernel's `terms`."""

    terms: Array
    counts: Array
    reals: Array


class Queries(NamedTuple):
    """Images to classify, row by row."""

    counts: Array
    reals: Array
    given: Array
    """Their kernel values against the basis where those are known already, else shape (n, 0).

    A given value is counted like a computed one, so that a whole test set can be costed quickly.
    """

    @classmethod
    def of(cls, vectors: Vectors, given: Array | None = None) -> "Queries":
        known = np.empty((vectors.n, 0)) if given is None else given
        return cls(vectors.counts, vectors.reals, np.require(known, np.float32, ["C", "W"]))

    @property
    def n(self) -> int:
        return len(self.given)

    def take(self, rows: Ints | slice) -> "Queries":
        return Queries(self.counts[rows], self.reals[rows], self.given[rows])

    def afresh(self) -> "Queries":
        """The same images with nothing known, as a user's would come."""
        return Queries.of(Vectors(self.counts, self.reals))


@inner
def demand(basis: Basis, queries: Queries, row: int, columns: Array, values: Array) -> int:
    """Fill those `columns` of `values` that are still NaN, and return how many there were."""
    terms, basis_counts, basis_reals = basis
    counts, reals, given = queries.counts[row], queries.reals[row], queries.given[row]
    made = 0
    for column in columns:
        if np.isnan(values[column]):
            made += 1
            if len(given):
                values[column] = given[column]
            else:
                values[column] = similarity(
                    terms, counts, reals, basis_counts[column], basis_reals[column]
                )
    return made
