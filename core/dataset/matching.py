"""Which of the items that are there now are those that a project knows."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.items import Item, identified
from core.dataset.names import path_from
from core.dataset.scan import Scan
from core.dataset.stamps import NO_STAMP, holds, stamp_of

NEW = -1

_Key = Callable[[Item], Hashable]
_IN_PLACE: tuple[_Key, ...] = (lambda item: (item.path, item.label), lambda item: item.path)
_MOVED: tuple[_Key, ...] = (
    lambda item: (item.label, item.path.rpartition("/")[2]),
    lambda item: item.path.rpartition("/")[0],
    lambda item: item.path.rpartition("/")[2],
    lambda item: item.label,
    lambda item: None,
)


def matched(known: Sequence[Item], items: Sequence[Item]) -> list[int]:
    """For each of `items`, the row of the one in `known` that has its content, or `NEW`.

    Among copies, those that have stayed in place are paired first, and then those that have kept
    most of their place. Only an item whose content was never read is known by its place alone.
    """
    rows, taken = [NEW] * len(items), set[int]()

    def pair(among: Iterable[int], content: _Key, place: _Key) -> None:
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for row in among:
            if row not in taken:
                free[content(known[row]), place(known[row])].append(row)
        for index, item in enumerate(items) if free else ():
            if rows[index] == NEW and (same := free.get((content(item), place(item)))):
                rows[index] = same.popleft()
                taken.add(rows[index])

    read = [row for row, item in enumerate(known) if item.digest]
    read.sort(key=lambda row: known[row].missing)
    unread = [row for row, item in enumerate(known) if not item.digest]
    for place in _IN_PLACE:
        pair(read, _pixels, place)
        pair(unread, lambda item: item.box, place)
    for added in (False, True):  # An added file may well be still where it was.
        left = [row for row in read if row not in taken and known[row].added == added]
        for place in _MOVED:
            pair(left, _pixels, place)
    return rows


def _pixels(item: Item) -> Hashable:
    return item.digest, item.box


def joined(known: Dataset, scan: Scan) -> Scan:
    """The scan with every known item in its own row, found or not, and the new ones after them."""
    rows = np.array(matched(known.items, scan.items), np.int64)
    new = np.flatnonzero(rows == NEW)
    rows[new] = len(known.items) + np.arange(len(new))
    found = dict(zip(rows.tolist(), scan.items, strict=True))
    items = [
        found[row]._replace(scene=old.scene, original=old.original)
        if row in found
        else _not_found(known, row, scan.root)
        for row, old in enumerate(known.items)
    ] + [scan.items[place] for place in new.tolist()]
    classes = renamed_classes(known.items, items)
    for row, item in enumerate(items):
        if row not in found and item.label in classes:
            items[row] = item._replace(label=classes[item.label])
    kept = {item.label for item in items if item.label} - scan.parents.keys()
    vectors = None
    if scan.vectors is not None:
        vectors = np.zeros((len(items), scan.vectors.shape[1]), np.float32)
        vectors[rows] = scan.vectors
    parents = {name: known.groups.get(name, ()) for name in sorted(kept)} | scan.parents
    return replace(scan, items=identified(items), parents=parents, vectors=vectors)


def _not_found(known: Dataset, row: int, root: Path) -> Item:
    """An added file is sought where it was, and where it would be if it moved with the folder."""
    item = known.items[row]
    if item.added and known.of_vectors:
        return item
    if not item.added:
        return item.gone()
    stayed = item.path if root == known.root else path_from(root, known.file(row))
    for path in dict.fromkeys((item.path, stayed)):
        if holds(root / path, item.digest, item.stamp):
            return item.at(path, stamp_of(root / path))
    return item.at(stayed, NO_STAMP).gone()


def renamed_classes(before: Sequence[Item], now: Sequence[Item]) -> dict[str, str]:
    """Each class that has gone, and most of whose images make up most of one new class."""
    moves = Counter(
        (old.label, new.label)
        for old, new in zip(before, now, strict=False)
        if old.label and not (new.missing or new.added)
    )
    left, came = Counter[str](), Counter[str | None]()
    for (name, label), count in moves.items():
        left[name] += count
        came[label] += count
    earlier = {item.label for item in before}
    present = {item.label for item in now if not (item.missing or item.added)}
    return {
        name: label
        for (name, label), count in moves.items()
        if label and 2 * count > max(left[name], came[label])
        if label not in earlier and name not in present
    }
