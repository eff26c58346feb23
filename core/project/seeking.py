"""Looking for the scenes of the items that have not been looked at yet. See `dataset/scenes.py`."""

from collections.abc import Callable, Sequence

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.items import LEFT_OUT, PARTS, TEST, VAL, Item, digest_of
from core.dataset.scenes import joined_keys, links
from core.dataset.thumbnails import Thumbnails
from core.features.bursts import likely_pairs, repeated_shots, unmatched_shots
from core.features.colour import Colour, histograms
from core.features.copies import NearCopies, near_pictures, near_vectors
from core.features.encoder import File
from core.features.kernels import Kernel
from core.features.space import Space
from core.features.store import Features
from core.runtime.arrays import Ints, Mask, components
from core.runtime.cache import Cache, from_bytes, to_bytes
from core.runtime.progress import Progress

_KIND = "scenes-1"  # Raise the number when the search changes.
_NO_PAIRS = np.empty((0, 2), np.int64)


def near_copies(
    dataset: Dataset, source: Thumbnails | Features, rows: Ints, asked: Mask, progress: Progress
) -> NearCopies:
    """Among distinct `rows`: by their thumbnails or, where the user brought vectors, by those."""
    if isinstance(source, Features):
        return near_vectors(source.take(rows).reals, asked, progress)
    return near_pictures(dataset, source, rows.tolist(), asked, progress)


def with_copies(
    dataset: Dataset, source: Thumbnails | Features, progress: Progress
) -> tuple[Item, ...]:
    """The items, each with its `original`."""
    items = dataset.items
    firsts = {item.content: row for row, item in reversed([*enumerate(items)]) if _is_read(item)}
    rows = np.array(sorted(firsts.values()), np.int64)
    keys = [item.original or item.content * _is_read(item) for item in items]
    if keys == [item.original for item in items]:
        return items
    asked = np.array([not items[row].original for row in rows.tolist()], bool)

    def seek() -> Ints:
        return near_copies(dataset, source, rows, asked, progress).pairs

    pairs = rows[_remembered(dataset, rows, asked, seek)] if asked.any() else _NO_PAIRS
    exact = np.array(links(item.content for item in items), np.int64).reshape(-1, 2)
    keys = joined_keys(items, keys, np.vstack([pairs, exact]))
    return tuple(item._replace(original=key) for item, key in zip(items, keys, strict=True))


def with_bursts(
    dataset: Dataset, rows: Ints, space: Callable[[Ints], Space], by: str, progress: Progress
) -> tuple[Item, ...]:
    """The items, with a `scene` for each of `rows`. `by` names what the `space` is made of.

    The user's own held-out images stay where they are in any case, and are passed over.
    """
    items = dataset.items
    rows = rows[~(np.isin(dataset.parts[rows], (VAL, TEST)) & dataset.given_split)]
    own, labels = [items[row] for row in rows.tolist()], dataset.labels[rows]
    asked = np.array([not item.scene for item in own], bool)
    if dataset.of_vectors or not asked.any() or not dataset.root.is_dir():
        return items

    def seek() -> Ints:
        graph, known = space(rows).neighbours(progress), links(item.scene for item in own)
        alike = components(len(rows), known + links(item.original for item in own))
        files = [File.of(dataset, row) for row in rows.tolist()]
        found = repeated_shots(files, likely_pairs(graph, labels, asked), alike, progress)
        scenes = components(len(rows), known + found.tolist())
        return np.vstack([found, unmatched_shots(graph, labels, scenes, asked)])

    pairs = _remembered(dataset, rows, asked, seek, by, labels.tolist()) if len(own) > 1 else None
    keys = [item.scene for item in items]
    for row in rows[asked].tolist():
        keys[row] = items[row].content
    keys = joined_keys(items, keys, _NO_PAIRS if pairs is None else rows[pairs])
    return tuple(item._replace(scene=key) for item, key in zip(items, keys, strict=True))


def by_colour(dataset: Dataset, thumbnails: Thumbnails, progress: Progress, rows: Ints) -> Space:
    """For before there are features: a vocabulary is learned only once the split is settled."""
    found = thumbnails.measured(histograms, dataset, rows.tolist(), progress)
    kernel = Kernel((Colour().channel,))
    blank = np.zeros(kernel.widths[1])
    colours = np.array([found.get(row, blank) for row in rows.tolist()], np.float32)
    return Space(rows, kernel, kernel.pack({Colour.name: colours}), progress)


def _is_read(item: Item) -> bool:
    return not item.missing and item.part != PARTS[LEFT_OUT]


def _remembered(
    dataset: Dataset, rows: Ints, asked: Mask, seek: Callable[[], Ints], *more: Sequence[object]
) -> Ints:
    pictures = [(dataset.key(row), dataset.items[row].scene) for row in rows.tolist()]
    key = digest_of(repr((pictures, asked.tobytes(), more)).encode())
    with Cache() as cache:
        if known := cache.get(_KIND, [key]):
            return from_bytes(known[key])
        cache.put(_KIND, {key: to_bytes(pairs := seek())})
    return pairs
