"""The folders that hold a set's images, and which of them a label file may mean."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from core.dataset.names import Folders, parent_of, path_from, words_of
from core.dataset.readers.files_by_name import keys_of
from core.dataset.readers.parts import is_held_out, is_no_class, parsed, part_in

WHOLE, END, LONGER, OTHER = range(4)
"""A row's folders are the image's; or the last of those; or those under some more; or others."""


class Fit(NamedTuple):
    """What the folders in a row's name say."""

    kind: int
    folders: frozenset[str] | None
    """Those that they may mean. None for any."""
    shared: int = 0
    """Where they have more or others: how many of their names match, from the last."""


class ImageFolders:
    def __init__(self, root: Path, images: Sequence[str]) -> None:
        self._root, self._images = root, images

    @cached_property
    def images(self) -> dict[str, list[str]]:
        """By their folder."""
        folders = defaultdict(list)
        for path in self._images:
            folders[path.rpartition("/")[0]].append(path)
        return dict(folders)

    def fit(self, given: str, near: str) -> Fit:
        """For the folders `given` in a label file that lies in the folder `near`."""
        for path in (posixpath.join(near, given), given) if given else ():
            own = posixpath.normpath(path)
            if (own := "" if own == "." else own) in self.images:
                return Fit(WHOLE, frozenset([own]))
        if not (names := _names_in(given)):
            return Fit(END, None)
        ends = (names[start:] for start in range(len(names)))
        end = next((end for end in ends if end in self._by_end), ())
        if end == names:
            return Fit(END, self._by_end[end])
        if self.is_another(given, near):
            return Fit(WHOLE, frozenset())
        above = _shared_end(names[: len(names) - len(end)], self._above)
        if not (whole := self._by_whole.get(end)) or not (end or above):
            return Fit(OTHER, self._by_end.get(end), len(end))
        return Fit(WHOLE if len(end) + above == len(names) else LONGER, whole, len(end) + above)

    def is_another(self, given: str, near: str = "") -> bool:
        """Whether it is a folder that exists in or beside the set, and is not among these."""
        place = self._root / near / given
        if is_absolute(given) or not os.path.isdir(place):  # noqa: PTH112  It never raises.
            return False
        return (own := path_from(self._root, place)) != "." and own not in self._under

    def home(self, near: str, part: str | None) -> frozenset[str] | None:
        """The folders under the label file's own, and of its part. None if that is all of them."""
        child = ""
        while near and near not in self._under:
            near, _, child = near.rpartition("/")
        if not (near or child or part):
            return None
        folders = self._under[near]
        beside = {own[len(near) :].lstrip("/").partition("/")[0] for own in folders if child}
        if any(_differ_in_number(child, name) for name in beside):
            return frozenset()  # `vid2` has lost its images, and those of `vid1` are others.
        if part:
            # Some of `train` may be held out, but a training file is never about `test`.
            others = [
                own for own in folders if part != "train" or not is_held_out(own[len(near) :])
            ]
            folders = [own for own in folders if part_in(own) == part] or others
        return None if len(folders) == len(self.images) else frozenset(folders)

    def level_of(self, names: Iterable[str]) -> int | None:
        """How far above the images lie the folders of these names. None if there are none."""
        ends = (name for own in names for name in _names_in(own.replace("\\", "/"))[-1:])
        return min((self._levels[name] for name in ends if name in self._levels), default=None)

    @cached_property
    def _under(self) -> dict[str, list[str]]:
        under = defaultdict(list, {"": list(self.images)})
        for folder in self.images:
            above = folder
            while above:
                under[above].append(folder)
                above = parent_of(above)
        return dict(under)

    @cached_property
    def _by_end(self) -> dict[Folders, frozenset[str]]:
        ends = defaultdict(list)
        for folder in self.images:
            names = _names_in(folder)
            for start in range(len(names)):
                ends[names[start:]].append(folder)
        return {end: frozenset(folders) for end, folders in ends.items()}

    @cached_property
    def _by_whole(self) -> dict[Folders, frozenset[str]]:
        return {_names_in(folder): frozenset([folder]) for folder in self.images}

    @cached_property
    def _levels(self) -> dict[str, int]:
        return {end[0]: len(end) for end in sorted(self._by_end, key=len, reverse=True)}

    @cached_property
    def _above(self) -> Folders:
        return _names_in(self._root.absolute().as_posix())


def may_have_become(given: str, folder: str, shared: int, is_whole_set: bool) -> bool:
    """Whether the folders `given` may be an old name of `folder`, with which they share an end.

    `vid2` never became `vid1`, nor `test` `train`. Unless the whole set has moved, the new name
    must say nothing, as `images` does.
    """
    first, second = ("".join(_names_in(one)[::-1][shared : shared + 1]) for one in (given, folder))
    parts = {parsed(first)[0], parsed(second)[0]} - {None}
    if len(parts) > 1 or _differ_in_number(first, second):
        return False
    return is_whole_set or not second or is_no_class(second)


def is_absolute(folder: str) -> bool:
    return folder[:1] == "/" or folder[1:2] == ":"


def _names_in(folder: str) -> Folders:
    return tuple(name for name in keys_of(folder.split("/")) if name not in ("", ".", ".."))


def _shared_end(first: Folders, second: Folders) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return [*(one == other for one, other in pairs), False].index(False)


def _differ_in_number(first: str, second: str) -> bool:
    return words_of(first) == words_of(second) and all(re.search(r"\d", n) for n in (first, second))
