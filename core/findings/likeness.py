"""Pairs of items that show the same thing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from core.dataset.decode import Unreadable, decode
from core.features.space import NEIGHBOURS, nearest
from core.project.collection import Collection
from core.runtime.arrays import Floats, Ints, blocks
from core.runtime.parallel import each
from core.runtime.progress import Progress

T = TypeVar("T")

_SIDE = 32
_PARTNERS = 3
_NEAR = 0.93  # Edges this alike are one picture, resized, recompressed or retouched.
_SIMILAR = 0.35  # Below it, by eye, most pairs of Caltech-101 have only a pose in common.
_NEAR_VECTORS = 0.1  # Of the usual distance from a vector to its neighbours.
_BY_CHANCE = 0.001  # The number of such pairs that a set of unrelated vectors may give.


class Pair(NamedTuple):
    first: int
    second: int
    kind: str
    """`copy`, of the same file; `near`, the same picture; or `similar`, which wants a look."""
    likeness: float


def components(count: int, links: Sequence[tuple[int, int]]) -> Ints:
    """For each of `count` things, a number that those which are linked share."""
    ends = np.array(links, np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def of_thumbnails(
    measure: Callable[[Image.Image], T], collection: Collection, rows: list[int], progress: Progress
) -> dict[int, T]:
    """A measure of each row that has a picture. Only a few pictures are held at once."""

    def some(block: slice) -> dict[int, T]:
        measured = {}
        thumbnails = collection.many_thumbnails(rows[block], progress.quiet())
        for row, thumbnail in zip(rows[block], thumbnails, strict=True):
            with suppress(Unreadable):
                measured[row] = measure(decode(thumbnail))
        return measured

    parts = each(some, blocks(len(rows), 256), progress, "Looking at pictures")
    return {row: value for part in parts for row, value in part.items()}


def alike(
    collection: Collection, rows: Sequence[int], progress: Progress, *, similar: bool = True
) -> list[Pair]:
    """Without `similar`, only copies and near copies, for which no image is described."""
    items, pairs = collection.dataset.items, []
    originals: dict[str, int] = {}
    for row in rows:
        if (first := originals.setdefault(items[row].content or items[row].id, row)) != row:
            pairs.append(Pair(first, row, "copy", 1.0))
    distinct = list(originals.values())
    if collection.dataset.of_vectors:
        return pairs + _near_vectors(collection, np.array(distinct, np.int64), progress)
    return pairs + _alike_pictures(collection, distinct, similar, progress)


def _near_vectors(collection: Collection, rows: Ints, progress: Progress) -> list[Pair]:
    """By distance, with every column at the same spread, so that none decides alone."""
    rows = np.intersect1d(rows, collection.described(progress))
    if len(rows) < 3:
        return []
    points = collection.features.take(rows).reals
    spread = points.std(axis=0)
    points = (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1)
    near, squares = nearest(points, min(_PARTNERS, len(rows) - 1), progress)
    shares = np.sqrt(squares / (np.median(squares[:, -1]) or 1))
    # Chance puts about n × share^d of n points in d dimensions within that share.
    limit = min(_NEAR_VECTORS, (_BY_CHANCE / len(rows)) ** (1 / points.shape[1]))
    found = {
        tuple(sorted((int(rows[i]), int(rows[near[i, rank]])))): 1 - float(shares[i, rank])
        for i, rank in np.argwhere(shares <= limit)
    }
    return [Pair(first, second, "near", value) for (first, second), value in found.items()]


def _alike_pictures(
    collection: Collection, wanted: list[int], similar: bool, progress: Progress
) -> list[Pair]:
    """Edges tell one picture from another of its class, and the project's features see through a
    crop or a shift. Each proposes partners, and the mean of the two likenesses ranks them."""
    prints = {
        row: edges
        for row, edges in of_thumbnails(_edges, collection, wanted, progress).items()
        if edges.any()
    }
    rows = np.array(sorted(prints), np.int64)
    if similar:
        rows = np.intersect1d(rows, collection.described(progress))
    if len(rows) < 2:
        return []
    edges = np.array([prints.pop(row) for row in rows.tolist()])
    partners = _likest(edges, progress)
    if similar:
        space = collection.space(progress)
        points = space.points[space.places(rows)]
        around = nearest(points, min(NEIGHBOURS, len(rows) - 1), progress)
        partners = np.hstack([partners, around.places[:, :_PARTNERS]])
        usual = around.distances.mean(axis=1)
    ends = np.column_stack([np.arange(len(rows)).repeat(partners.shape[1]), partners.ravel()])
    ends = np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1), axis=0)
    pairs = []
    for some in (ends[block] for block in blocks(len(ends), 4_096)):
        progress.check()
        likeness = np.minimum(np.einsum("ij,ij->i", *edges[some.T]), 1)
        kept = near = likeness >= _NEAR
        if similar:
            # Against their other neighbours: in a uniform class, all pictures lie close together.
            apart = (np.subtract(*points[some.T]) ** 2).sum(axis=1)
            standing_out = 1 - apart / (usual[some].mean(axis=1) + 1e-9)
            likeness = np.where(near, likeness, (likeness + standing_out) / 2)
            kept = likeness >= _SIMILAR
        for i in np.flatnonzero(kept):
            first, second = rows[some[i]].tolist()
            pairs.append(Pair(first, second, "near" if near[i] else "similar", float(likeness[i])))
    return pairs


def _likest(points: Floats, progress: Progress) -> Ints:
    """For each unit vector, its nearest among those before it: a group is then always connected."""
    count = min(_PARTNERS, len(points) - 1)

    def some(block: slice) -> Ints:
        own = np.arange(block.start, block.stop)
        cosines = points[block] @ points[: block.stop].T
        cosines[:, block][np.triu_indices(len(own))] = -np.inf
        found = []
        for _ in range(count):
            found.append(best := cosines.argmax(axis=1))
            cosines[own - block.start, best] = -np.inf
        return np.column_stack(found)

    return np.concatenate(each(some, blocks(len(points), 256), progress, "Looking for duplicates"))


def _edges(picture: Image.Image) -> Floats:
    small = picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    grey = np.asarray(small, np.float32)
    return _unit(np.concatenate([np.diff(grey, axis=0).ravel(), np.diff(grey, axis=1).ravel()]))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
