"""Scenes: the items that say too much about each other to lie on two sides of a split or a fold.

They are copies, near copies, crops of one photo, and the shots of a burst that have one label.
"""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from core.dataset.items import Item
from core.runtime.arrays import Ints, components


def scenes_of(items: Sequence[Item], labels: Sequence[Hashable]) -> Ints:
    """A number for each item. Its label is None if it has none.

    Where most classes would be a single scene, as under a fixed camera, nothing could be tested.
    Bursts are then not counted, and if need be near copies neither.
    """
    files = same_file(items)
    if all(item.scene in ("", item.content) and _is_first(item) for item in items):
        return files
    needed = divisible(files, labels) / 2
    looser = (same_picture(items, with_bursts) for with_bursts in (labels, None))
    return next((scenes for scenes in looser if divisible(scenes, labels) >= needed), files)


def same_file(items: Sequence[Item]) -> Ints:
    """A number that only copies, and crops of one file, share."""
    return components(len(items), links(item.digest or item.path for item in items))


def same_picture(items: Sequence[Item], labels: Sequence[Hashable] | None = None) -> Ints:
    """A number that near copies share too; and with `labels`, the shots of a burst."""
    found = links(item.digest or item.path for item in items) + links(i.original for i in items)
    if labels is not None:
        found += links(i.scene and (i.scene, name) for i, name in zip(items, labels, strict=True))
    return components(len(items), found)


def divisible(scenes: Ints, labels: Sequence[Hashable]) -> int:
    """How many classes have several scenes."""
    first: dict[Hashable, int] = {}
    pairs = zip(labels, scenes.tolist(), strict=True)
    return len({name for name, scene in pairs if first.setdefault(name, scene) != scene} - {None})


def links(keys: Iterable[Hashable]) -> list[tuple[int, int]]:
    """From each place to the first that has its key, unless that is empty."""
    first: dict[Hashable, int] = {}
    pairs = ((place, first.setdefault(key, place)) for place, key in enumerate(keys) if key)
    return [pair for pair in pairs if pair[0] != pair[1]]


def joined_keys(items: Sequence[Item], keys: Sequence[str], pairs: Ints) -> list[str]:
    """`keys` after these pairs of places are linked. A group's key is its first item's content."""
    groups = components(len(items), [*links(keys), *pairs.tolist()])
    firsts = np.unique(groups, return_index=True)[1][groups].tolist()
    return [key and items[first].content for key, first in zip(keys, firsts, strict=True)]


def _is_first(item: Item) -> bool:
    return item.original in ("", item.content)
