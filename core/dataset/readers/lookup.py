"""Which image a row of a label file means. It reaches its own, or none."""

import math
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import compress, product
from pathlib import Path
from typing import NamedTuple, cast
from urllib.parse import unquote

from core.dataset.names import (
    Folders,
    as_text,
    is_outside,
    parent_of,
    path_from,
    shared_parents,
    words_of,
)
from core.dataset.readers.files_by_name import FilesByName, Found, has_ending, keys_of
from core.dataset.readers.parts import is_no_class, parsed, part_in

_WHOLE, _END, _LONGER, _OTHER = range(4)
"""A row's folders are the image's; or the last of those; or those under some more; or others."""

_Paths = list[str | None]

_LONG = 1_000
_NEARLY_ALL = 0.9
_MOST_WEIGHED = 50  # Nothing tells more namesakes than these apart.
_ADDRESS = re.compile(r"^(?:\w+://|.*\?d=)([^?]*).*")
# Label Studio puts eight hex digits before an upload's name. Eight decimal ones may be a date.
_UPLOAD = re.compile(r"^(?:.*upload/(?:\d+/)?|(?!\d{8}))[\da-f]{8}-(?=[^/]+$)")


class _Fit(NamedTuple):
    """What the folders of some rows' names say."""

    kind: int
    folders: frozenset[str] | None
    """Those that they may mean. None for any."""
    shared: int = 0
    """Where they have more or others: how many of their names match, from the last."""


class Lookup:
    """A name may begin with the folders of another machine, or lack some or all of its own.

    Folders that contradict the image's are forgiven only where the whole file shows that the set
    has moved. A name without folders means an image near the label file, or in its part.
    """

    def __init__(self, root: Path, images: Sequence[str]) -> None:
        self._root, self._images = root, images
        self._files, self._home = cache(self._files_in), cache(self._home_of)
        self._is_apart = cache(self._shares_no_name)

    def find(self, names: Sequence[str], near: str = "", part: str | None = None) -> _Paths:
        """For all the names in one label file, which lies in the folder `near`."""
        near = "" if is_outside(near) else near
        if found := self._by_names_alone(names, near, part):
            return found
        get = self._by_path.get
        if near:
            found = [get(f"{near}/{name}") or get(name if "/" in name else "") for name in names]
        else:
            found = [*map(get, names)]
        as_given = any(found)
        if not (as_given or near) and len(names) > 1:
            found = self._alike(names) or found
        if all(found):
            return found
        rest = dict.fromkeys(name for name, path in zip(names, found, strict=True) if not path)
        exact = dict(compress(zip(names, found, strict=True), found))
        reached = self._inexactly(rest, exact, as_given, near, part)
        return [path or reached.get(name) for name, path in zip(names, found, strict=True)]

    def exactly(self, path: str) -> str | None:
        return self._by_path.get(path)

    def is_ambiguous(self, name: str) -> bool:
        return "/" not in _path_in(name) and isinstance(self._files(None).look_up([name])[0], list)

    def namesakes(self, names: Sequence[str]) -> list[Found]:
        """For each, its image, or else those of its name in any folder."""
        if all(found := [*map(self._by_path.get, names)]):
            return [*found]
        return self._files(None).look_up([_path_in(name).rpartition("/")[2] for name in names])

    def level_of(self, names: Iterable[str]) -> int | None:
        """How far above the images lie the folders of these names. None if there are none."""
        ends = (_names_in(name.replace("\\", "/"))[-1:] for name in names)
        return min(
            (self._levels[end[0]] for end in ends if end and end[0] in self._levels), default=None
        )

    @property
    def size(self) -> int:
        return len(self._images)

    def _by_names_alone(self, names: Sequence[str], near: str, part: str | None) -> _Paths:
        """The quick way for a long list with no folders, if no two spellings reach one image."""
        if len(names) < _LONG or re.search(r"[/\\]", "".join(names)) or _UPLOAD.match(names[0]):
            return []
        found = self._reach(names, _Fit(_END, None), near, part)
        reached = set(found) - {None}
        if len(reached) == len(names) or len(reached) == len(set(compress(names, found))):
            return found
        return []

    def _alike(self, names: Sequence[str]) -> _Paths:
        """The quick way, where all names differ from their paths as one of the first does."""
        get = self._by_path.get
        if "\\" in names[0]:
            names = [name.replace("\\", "/") for name in names]
        start = _shared_folders(names)
        cuts = [slash.end() for slash in re.finditer("/", start)]
        starts = [(0, ""), (0, self._wrapper), *((cut, "") for cut in cuts)]
        for name, (cut, above), ending in product(names[:5], starts, ("", self._ending)):
            if get(above + name[cut:] + ending) and not (
                cut and ("/" not in name[cut:] or self._is_another_folder(parent_of(name), ""))
            ):
                return [get(f"{above}{name[cut:]}{ending}") for name in names]
        return []

    def _inexactly(
        self,
        names: Iterable[str],
        exact: dict[str, str | None],
        as_given: bool,
        near: str,
        part: str | None,
    ) -> dict[str, str]:
        """By name. Other rows have been found, in `exact`, perhaps just `as_given`."""
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            given, _, own = _path_in(name).rpartition("/")
            groups[given][name] = own
        fits = {given: self._fit(given, near) for given in groups}
        found: dict[str, str] = {}
        elsewhere: dict[str, str] = {}
        for given, fit in fits.items():
            if fit.kind == _LONGER and as_given and not _is_absolute(given):
                continue  # `new/red` is not `red`, in a file that also says `red`.
            own_part = None if part and part_in(given) else part
            paths = self._reach([*groups[given].values()], fit, near, own_part)
            pairs = [(name, path) for name, path in zip(groups[given], paths, strict=True) if path]
            (elsewhere if fit.kind == _OTHER else found).update(pairs)
        if not (found or exact):
            found = self._if_moved(elsewhere, fits)
        taken = set(exact.values())
        if len(taken.union(found.values())) < len(taken) + len(found):
            for name in [*_outdone(found, exact, fits)]:
                found.pop(name, None)
        return found

    def _fit(self, given: str, near: str) -> _Fit:
        for own in (posixpath.join(near, given), given) if given else ():
            if (own := posixpath.normpath(own)) in self._folders or (
                own == "." and "" in self._folders
            ):
                return _Fit(_WHOLE, frozenset([own if own != "." else ""]))
        if not (names := _names_in(given)):
            return _Fit(_END, None)
        ends = (names[start:] for start in range(len(names)))
        end = next((end for end in ends if end in self._by_end), ())
        if end == names:
            return _Fit(_END, self._by_end[end])
        if self._is_another_folder(given, near):
            return _Fit(_WHOLE, frozenset())
        above = _shared_end(names[: len(names) - len(end)], self._above)
        if not (whole := self._by_whole.get(end)) or not (end or above):
            return _Fit(_OTHER, self._by_end.get(end), len(end))
        return _Fit(_WHOLE if len(end) + above == len(names) else _LONGER, whole, len(end) + above)

    def _is_another_folder(self, given: str, near: str) -> bool:
        """Whether it is one that exists in or beside the set, and is not among these."""
        place = self._root / near / given
        if _is_absolute(given) or not os.path.isdir(place):  # noqa: PTH112  It never raises.
            return False
        return (own := path_from(self._root, place)) != "." and own not in self._under

    def _reach(self, names: Sequence[str], fit: _Fit, near: str, part: str | None) -> _Paths:
        """A name leaves its home only for a folder that has none of the names that occur there."""
        home = None if fit.kind == _WHOLE else self._home(near, part)
        own = fit.folders if home is None else home if fit.folders is None else home & fit.folders
        found = self._files(own).look_up(names)
        if home and not all(found):
            farther = self._files(fit.folders).look_up(names)
            found = [one or self._apart(far, home) for one, far in zip(found, farther, strict=True)]
        if list not in set(map(type, found)):
            return cast(_Paths, found)
        return [
            _best(one, name, near, part) if isinstance(one, list) else one
            for one, name in zip(found, names, strict=True)
        ]

    def _apart(self, found: Found, home: frozenset[str]) -> Found:
        paths = [found] if isinstance(found, str) else (found or [])[: _MOST_WEIGHED + 1]
        return [path for path in paths if self._is_apart(parent_of(path), home)] or None

    def _shares_no_name(self, folder: str, home: frozenset[str]) -> bool:
        return not self._files(home).shares_names(self._files(frozenset([folder])))

    def _home_of(self, near: str, part: str | None) -> frozenset[str] | None:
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
        folders = [own for own in folders if part and part_in(own) == part] or folders
        return None if len(folders) == len(self._folders) else frozenset(folders)

    def _if_moved(self, found: dict[str, str], fits: dict[str, _Fit]) -> dict[str, str]:
        """All, if they are the whole set. Else those in folders whose names say nothing."""
        whole = len(set(found.values())) >= _NEARLY_ALL * len(self._images)

        @cache
        def may_be(given: str, folder: str) -> bool:
            level = slice(fits[given].shared, fits[given].shared + 1)
            first, second = ("".join(_names_in(one)[::-1][level]) for one in (given, folder))
            parts = {parsed(first)[0], parsed(second)[0]} - {None}
            if len(parts) > 1 or _differ_in_number(first, second):
                return False
            return whole or not second or is_no_class(second)

        return {n: p for n, p in found.items() if may_be(parent_of(_path_in(n)), parent_of(p))}

    def _files_in(self, folders: Iterable[str] | None) -> FilesByName:
        if folders is None:
            return FilesByName(self._images)
        return FilesByName([path for folder in folders for path in self._folders[folder]])

    @cached_property
    def _by_path(self) -> dict[str, str]:
        keys = self._images if all(map(str.isascii, self._images)) else map(as_text, self._images)
        return dict(zip(keys, self._images, strict=True))

    @cached_property
    def _wrapper(self) -> str:
        return _shared_folders(self._images)

    @cached_property
    def _ending(self) -> str:
        """The one that all images have, if they do."""
        ending = posixpath.splitext(self._images[0])[1] if self._images else ""
        return ending if all(path.endswith(ending) for path in self._images) else ""

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for path in self._images:
            folders[path.rpartition("/")[0]].append(path)
        return dict(folders)

    @cached_property
    def _under(self) -> dict[str, list[str]]:
        under = defaultdict(list, {"": list(self._folders)})
        for folder in self._folders:
            above = folder
            while above:
                under[above].append(folder)
                above = parent_of(above)
        return dict(under)

    @cached_property
    def _by_end(self) -> dict[Folders, frozenset[str]]:
        ends = defaultdict(list)
        for folder in self._folders:
            names = _names_in(folder)
            for start in range(len(names)):
                ends[names[start:]].append(folder)
        return {end: frozenset(folders) for end, folders in ends.items()}

    @cached_property
    def _by_whole(self) -> dict[Folders, frozenset[str]]:
        return {_names_in(folder): frozenset([folder]) for folder in self._folders}

    @cached_property
    def _levels(self) -> dict[str, int]:
        return {end[0]: len(end) for end in sorted(self._by_end, key=len, reverse=True)}

    @cached_property
    def _above(self) -> Folders:
        return _names_in(self._root.absolute().as_posix())


def _path_in(name: str) -> str:
    """With forward slashes, and without what a web address or an upload adds."""
    if "?" in name or "://" in name:
        name = _ADDRESS.sub(lambda address: unquote(address[1]), name.strip())
    return (_UPLOAD.sub("", name) if "-" in name else name).replace("\\", "/")


def _shared_folders(paths: Sequence[str]) -> str:
    """Those that all begin with, each with its slash."""
    ends = (tuple(pick(paths, default="").split("/")[:-1]) for pick in (min, max))
    return "".join(f"{name}/" for name in shared_parents(ends))


def _is_absolute(folder: str) -> bool:
    return folder[:1] == "/" or folder[1:2] == ":"


def _names_in(folder: str) -> Folders:
    return tuple(name for name in keys_of(folder.split("/")) if name not in ("", ".", ".."))


def _shared_end(first: Folders, second: Folders) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return [*(one == other for one, other in pairs), False].index(False)


def _differ_in_number(first: str, second: str) -> bool:
    return words_of(first) == words_of(second) and all(re.search(r"\d", n) for n in (first, second))


def _best(paths: list[str], name: str, near: str, part: str | None) -> str | None:
    def merit(path: str) -> tuple[bool, bool, bool]:
        folder, _, own = path.rpartition("/")
        return folder == near, part_in(folder) == (part or "train"), own.startswith(name.strip())

    if not 1 < len(paths) <= _MOST_WEIGHED:
        return paths[0] if len(paths) == 1 else None
    first, second = sorted(paths, key=merit, reverse=True)[:2]
    return first if merit(first) > merit(second) else None


def _outdone(
    found: dict[str, str], exact: dict[str, str | None], fits: dict[str, _Fit]
) -> Iterator[str]:
    """The names that reach an image which another, meaning another file, fits as well or better."""
    rivals = defaultdict(list)
    for name, path in (*exact.items(), *found.items()):
        rivals[path or ""].append(name)
    folders = {name: parent_of(_path_in(name)) for name in found}
    beaten = set()

    def merit(name: str) -> float:
        fit = fits[folders[name]] if name in found else None
        return fit.shared if fit and fit.kind >= _LONGER else math.inf

    for path, names in rivals.items():
        if len(names) > 1:
            own, *spelled = keys_of([re.split(r"[/\\]", name)[-1] for name in (path, *names)])
            if len({key for key in spelled if has_ending(key)}) > 1:
                yield from (n for n, key in zip(names, spelled, strict=True) if key != own)
            best = max(map(merit, names))
            beaten |= {folders[name] for name in names if merit(name) < best}
            if best < math.inf and len({folders[n] for n in names if merit(n) == best}) > 1:
                yield from names
    yield from (name for name, folder in folders.items() if folder in beaten)
