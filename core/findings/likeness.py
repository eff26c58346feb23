"""Pairs of items that show the same thing."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from core.features.copies import edges_of, small_grey
from core.project.collection import Collection
from core.project.seeking import near_copies
from core.runtime.arrays import Ints, blocks
from core.runtime.progress import Progress

_SIDE = 32
_BY_EDGES = 0.4
_SIMILAR = 0.35  # Below it, by eye, most pairs of Caltech-101 have only a pose in common.


class Pair(NamedTuple):
    first: int
    second: int
    kind: str
    """`copy`, of the same file; `near`, the same picture; or `similar`, which wants a look."""
    likeness: float


def alike(
    collection: Collection, rows: Sequence[int], progress: Progress, *, similar: bool = True
) -> list[Pair]:
    """Without `similar`, only copies and near copies, for which no image is described."""
    dataset, pairs = collection.dataset, []
    originals: dict[str, int] = {}
    for row in rows:
        item = dataset.items[row]
        if (first := originals.setdefault(item.content or item.id, row)) != row:
            pairs.append(Pair(first, row, "copy", 1.0))
    distinct = np.array(sorted(originals.values()), np.int64)
    if dataset.of_vectors:
        distinct = np.intersect1d(distinct, collection.described(progress))
    everyone = np.ones(len(distinct), bool)
    found = near_copies(dataset, collection.compared_by, distinct, everyone, progress)
    near = dict(
        zip(map(tuple, distinct[found.pairs].tolist()), found.likeness.tolist(), strict=True)
    )
    pairs += [Pair(first, second, "near", value) for (first, second), value in near.items()]
    if similar and not dataset.of_vectors:
        pairs += [one for one in _similar(collection, distinct, progress) if one[:2] not in near]
    return pairs


def _similar(collection: Collection, wanted: Ints, progress: Progress) -> list[Pair]:
    """Edges tell one picture from another of its class, and the project's features see through a
    crop or a shift. A mean of the two likenesses ranks the edges of the neighbour graph."""
    space, measure = collection.space(progress), partial(small_grey, side=_SIDE)
    greys = collection.thumbnails.measured(measure, collection.dataset, wanted.tolist(), progress)
    if len(space.rows) < 2:
        return []
    blank = np.zeros((_SIDE, _SIDE), np.uint8)
    pictures = np.array([greys.get(row, blank) for row in space.rows.tolist()])
    near, squares = space.neighbours(progress)
    usual, drawn = squares.mean(axis=1), np.ptp(pictures, axis=(1, 2)) > 0
    ends = np.column_stack([np.arange(len(near)).repeat(near.shape[1]), near.ravel()])
    ends, first = np.unique(np.sort(ends, axis=1), axis=0, return_index=True)
    # Against their other neighbours: in a uniform class, all pictures lie close together.
    standing_out = 1 - squares.ravel()[first] / (usual[ends].mean(axis=1) + 1e-9)
    kept = drawn[ends].all(axis=1) & (standing_out * (1 - _BY_EDGES) + _BY_EDGES >= _SIMILAR)
    ends, likeness = ends[kept], standing_out[kept] * (1 - _BY_EDGES)
    for block in blocks(len(ends), 2_048):
        progress.check()
        one, other = (edges_of(pictures[side]) for side in ends[block].T)
        likeness[block] += np.einsum("ij,ij->i", one, other).clip(max=1) * _BY_EDGES
    found = zip(space.rows[ends].tolist(), likeness.tolist(), strict=True)
    return [Pair(a, b, "similar", value) for (a, b), value in found if value >= _SIMILAR]
