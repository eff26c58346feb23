"""The things that a project holds."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

TRAIN, VAL, TEST, LEFT_OUT, SPARE, UNLABELLED = range(6)
PARTS = ("train", "val", "test", "left out", "past the cap", "unlabelled")
"""Where an item stands. The first three are the split."""


class Box(NamedTuple):
    """A part of a picture, in pixels from the top left of the picture as a viewer shows it."""

    x: float
    y: float
    width: float
    height: float


class Item(NamedTuple):
    """One thing to classify, as it was found."""

    path: str
    """Within the project's folder, with forward slashes. Several items may share one."""
    digest: str
    """Of the file's content, or of the vector. Empty if the file has not been read."""
    label: str | None
    part: str = "train"
    """One of `PARTS`. All that is labelled and wanted trains unless its source says otherwise."""
    box: Box | None = None
    scene: str = ""
    """Items of one scene share a side of the split. Copies, and crops of one file, always do."""
    id: str = ""
    """Its own within the project, for good: see `identified`."""

    @property
    def content(self) -> str:
        """A key that two items share if they show the same pixels."""
        return content_key(self.digest, self.box)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def content_key(digest: str, box: Box | None) -> str:
    return f"{digest}{fragment(box)}" if digest else ""


def identified(items: Sequence[Item], taken: Collection[str] = ()) -> tuple[Item, ...]:
    """The items with ids that are none of those `taken`.

    An id is the path, with the box if there is one. Where that repeats, each gets its number too.
    So it can be read, and a second scan gives the same item the same id.
    """
    names = [item.path + fragment(item.box) for item in items]
    uses, numbers = Counter([*taken, *names]), Counter[str]()

    def distinct(name: str) -> str:
        if uses[name] == 1:
            return name
        numbers[name] += 1
        while (numbered := f"{name}#{numbers[name]}") in uses:
            numbers[name] += 1
        return numbered

    return tuple(item._replace(id=distinct(name)) for item, name in zip(items, names, strict=True))


def fragment(box: Box | None) -> str:
    return "#xywh={:g},{:g},{:g},{:g}".format(*box) if box else ""
