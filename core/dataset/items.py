"""The things that a project holds."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

TRAIN, VAL, TEST, LEFT_OUT, SPARE, UNLABELLED, MISSING = range(7)
PARTS = ("train", "val", "test", "left out", "past the cap", "unlabelled", "missing")
"""Where an item stands. The first three are the split."""


class Box(NamedTuple):
    """A part of a picture, in pixels from the top left of the picture as a viewer shows it."""

    x: float
    y: float
    width: float
    height: float


class Item(NamedTuple):
    """One thing to classify, as it was last found. It is the same item while its content is."""

    path: str
    """Within the project's folder, with forward slashes. Several items may share one."""
    digest: str
    """Of the file's content, or of the vector. Empty if the file has not been read."""
    label: str | None
    part: str = "train"
    """One of `PARTS`. All that is labelled and wanted trains unless its source says otherwise."""
    box: Box | None = None
    scene: str = ""
    """Shared by the shots of one burst. Empty until they have been sought: see `scenes.py`."""
    id: str = ""
    """What people and edits call it. It follows the path: see `identified`."""
    metadata: tuple[tuple[str, str], ...] = ()
    """The other cells of its rows in tables, and its capture time, in the order of their names."""
    stamp: int = 0
    """Of its file, when the digest was taken: see `stamps.py`."""
    added: bool = False
    """Whether the user brought it, and no scan finds it."""
    missing: bool = False
    """Whether its content has gone. It keeps its record, and takes no part until it is back."""
    pictured: str = ""
    """For a vector: the digest of the image that it named when it was first read, if any."""
    original: str = ""
    """Shared by copies and near copies of one picture. Empty until they have been sought."""
    deep: bool | None = None
    """Whether its file has deep samples, which are shown on a scale. None if that is not known."""

    def gone(self) -> "Item":
        return self._replace(missing=True, stamp=0)

    def at(self, path: str, stamp: int) -> "Item":
        """The item in a place where its content has just been seen."""
        own = self.id if path == self.path else ""
        return self._replace(path=path, id=own, stamp=stamp, missing=False)

    @property
    def content(self) -> str:
        """A key that two items share if they show the same pixels."""
        return content_key(self.digest, self.box)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def content_key(digest: str, box: Box | None) -> str:
    return f"{digest}{fragment(box)}" if digest else ""


def identified(items: Sequence[Item]) -> tuple[Item, ...]:
    """The items, each with an id of its own. One that has an id keeps it, if it is free.

    An id is the path, with the box if there is one. Where that repeats, each gets its number too.
    A missing item gives way to one that has taken its place.
    """
    result, taken = list(items), set[str]()
    for missing in (False, True):
        rows, names = [row for row, item in enumerate(items) if item.missing == missing], {}
        for row in rows:
            if (item := items[row]).id and item.id not in taken:
                taken.add(item.id)
            else:
                names[row] = item.path + fragment(item.box)
        for row, own in zip(names, _distinct(names.values(), taken), strict=True):
            result[row] = items[row]._replace(id=own)
        taken.update(name for row in rows for name in (result[row].id, result[row].path))
    return tuple(result)


def _distinct(names: Collection[str], taken: Collection[str]) -> Iterator[str]:
    uses, numbers = Counter([*taken, *names]), Counter[str]()
    for name in names:
        if uses[name] == 1:
            yield name
            continue
        numbers[name] += 1
        while (numbered := f"{name}#{numbers[name]}") in uses:
            numbers[name] += 1
        yield numbered


def fragment(box: Box | None) -> str:
    return "#xywh={:g},{:g},{:g},{:g}".format(*box) if box else ""
