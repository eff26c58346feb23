"""The map: a place in the plane for every image, near those that look like it."""

import numpy as np

from core.curation.tsne import embed
from core.features.space import Space, nearest
from core.project.project import Project
from core.runtime.arrays import Floats, Mask
from core.runtime.progress import Progress
from core.storage.record import Map

_FEWEST = 10  # With fewer, all are neighbours of all, and the two main axes say more.
_ANCHORS = 5
_NUDGE = 0.2  # t-SNE leaves neighbours about this far apart, whatever their number.


def map_of(project: Project, *, progress: Progress | None = None) -> dict[str, tuple[float, float]]:
    """By id, where each image lies. The first call lays the map out, and `save` keeps it."""
    rows, positions = laid_out(project, progress or Progress())
    items = project.dataset.items
    return {items[row].id: (x, y) for row, (x, y) in zip(rows, positions.tolist(), strict=True)}


def laid_out(project: Project, progress: Progress) -> Map:
    """Images that have been added since join their neighbours, and no other moves.

    A missing image is not shown, and keeps its place for when it is back.
    """
    collection = project.collection
    known, gone = collection.layout.map, collection.dataset.missing
    if known is None:
        space = collection.space(progress)
        known = Map(space.rows, _afresh(space, progress))
    elif len(np.setdiff1d(collection.described(progress), known.rows)):
        known = _extended(known, collection.space(progress), progress)
    collection.layout.map = known
    shown = ~np.isin(known.rows, gone)
    return Map(known.rows[shown], known.positions[shown]) if len(gone) else known


def inside(positions: Floats, outline: Floats) -> Mask:
    """Which positions a closed line winds around. Its corners have shape (m, 2)."""
    boxed = ((positions >= outline.min(axis=0)) & (positions <= outline.max(axis=0))).all(axis=1)
    x, y = positions[boxed].T.copy()
    turns = np.zeros(len(x), np.int64)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        level = np.flatnonzero((y0 > y) != (y1 > y))
        crossed = x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
        turns[level[crossed]] += 1 if y1 > y0 else -1
    boxed[boxed] = turns != 0
    return np.asarray(boxed)


def _afresh(space: Space, progress: Progress) -> Floats:
    n, width = space.points.shape
    axes = np.linalg.eigh(space.points.T @ space.points)[1][:, ::-1][:, :2]
    # Points with the same neighbours end on one spot, where no zoom would part them.
    jitter = np.random.default_rng(0).normal(0, 0.02, (n, 2)).astype(np.float32)
    start = jitter.copy()
    start[:, : min(width, 2)] += space.points @ axes
    if n < _FEWEST:
        return 10 * start
    return embed(space.neighbours(progress).places[:, : n // 3], start, progress) + jitter


def _extended(known: Map, space: Space, progress: Progress) -> Map:
    """Beside the most central of its nearest: their mean may lie in a gap between clusters."""
    old = np.isin(space.rows, known.rows)
    if not old.any():
        return Map(space.rows, _afresh(space, progress))
    count = min(_ANCHORS, int(old.sum()))
    near = nearest(space.points[~old], count, progress, space.points[old]).places
    anchors = known.positions[np.isin(known.rows, space.rows)][near]
    apart = np.linalg.norm(anchors[:, :, None] - anchors[:, None], axis=3).sum(axis=2)
    new = anchors[np.arange(len(near)), apart.argmin(axis=1)]
    new += np.random.default_rng(len(old)).normal(0, _NUDGE, (len(near), 2))
    rows, order = np.unique(np.append(known.rows, space.rows[~old]), return_index=True)
    return Map(rows, np.vstack([known.positions, new])[order])
