"""Which classes stand for a row of the picture, when there is room for only some."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from core.cascade.leave_one_out import Ranking
from core.hierarchy.graph import ClassSet
from core.runtime.arrays import Ints

_RUNNERS_UP = 3
_SHARED_EVERY = 3
"""Every third place goes to a postponed class, so that even a short row shows its overlap."""
_PLACES, _MOST_PLACES = 14, 600
"""How many are picked one by one: in a row, which is about what a screen shows, and in all."""
_ABOUT_EQUAL = 0.8
"""A class with this share of the images of the largest that is left may come before it."""

# What is left of a class's claim after each pick of: itself for another row, its folder for this
# row, its folder for any row, and a class that it resembles for this row. Set by eye.
_REPEATED, _FOLDER_HERE, _FOLDER_ANYWHERE, _ALIKE = 0.15, 0.4, 0.85, 0.6


class Representatives:
    """Classes resemble those that their training images are next most likely to be taken for."""

    def __init__(self, left_out: Ranking, parents: Sequence[Sequence[str]], sizes: Ints) -> None:
        """`sizes` is the number of each class's images."""
        n, self._sizes = len(parents), sizes
        near = left_out.classes[:, : _RUNNERS_UP + 1]
        truth = np.broadcast_to(left_out.truth[:, None], near.shape)
        other = near != truth
        votes = csr_array((np.ones(other.sum()), (truth[other], near[other])), shape=(n, n))
        votes = votes + votes.T
        self._likeness = csr_array(votes / np.maximum(votes.sum(axis=1), 1)[:, None])
        numbers: dict[tuple[str, ...], int] = {}
        self._folders = np.array([numbers.setdefault(tuple(p), len(numbers)) for p in parents])
        self.ranked = lru_cache(maxsize=256)(self._ranked)

    def _ranked(self, rows: tuple[ClassSet, ...]) -> Sequence[Sequence[int]]:
        """Each row's classes: the large first, and of those about as large, the most telling.

        A class's claim is the share of its likeness that lies within the row, divided among the
        rows that hold it. The rows pick in turn, and each pick weakens the claims of its like.
        """
        likeness, folders, n = self._likeness, self._folders, len(self._folders)
        members = [np.array(row) for row in rows]
        copies = np.bincount(np.concatenate(members), minlength=n)
        claims = []
        for own in members:
            inside = np.zeros(n)
            inside[own] = 1
            within = (likeness @ inside)[own] if len(own) > _SHARED_EVERY else 1
            claims.append((0.25 + within) / copies[own] ** 2)

        picks: list[list[int]] = [[] for _ in rows]
        fresh = np.ones(n)
        for place in range(min(_PLACES, _MOST_PLACES // len(rows))):
            wants_shared = place % _SHARED_EVERY == _SHARED_EVERY - 1
            for own, claim, picked in zip(members, claims, picks, strict=True):
                if place >= len(own):
                    continue
                sizes = self._sizes[own]
                now = claim * fresh[own] * (sizes >= _ABOUT_EQUAL * sizes[claim > 0].max())
                fitting = now * ((copies[own] > 1) == wants_shared)
                best = (fitting if fitting.any() else now).argmax()
                label = int(own[best])
                picked.append(label)
                beside = folders == folders[label]
                fresh[beside] *= _FOLDER_ANYWHERE
                fresh[label] *= _REPEATED
                left = np.where(beside, _FOLDER_HERE, 1.0)
                span = slice(*likeness.indptr[label : label + 2])
                alike = likeness.data[span]
                left[likeness.indices[span]] *= _ALIKE ** (alike / alike.max(initial=1e-9))
                claim *= left[own]
                claim[best] = 0
        for own, claim, picked in zip(members, claims, picks, strict=True):
            rest = np.lexsort((-claim, -self._sizes[own]))
            picked += own[rest[claim[rest] > 0]].tolist()
        return picks
