"""Which image a row of a label file means. It reaches its own, or none."""

import heapq
import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import compress, product
from pathlib import Path
from typing import cast
from urllib.parse import unquote

from core.dataset.names import as_text, is_outside, parent_of, shared_parents
from core.dataset.readers.files_by_name import (
    NAMES_AN_IMAGE,
    FilesByName,
    Found,
    has_ending,
    keys_of,
)
from core.dataset.readers.image_folders import (
    END,
    LONGER,
    OTHER,
    WHOLE,
    Fit,
    ImageFolders,
    is_absolute,
    may_have_become,
)
from core.dataset.readers.parts import is_held_out, part_in

_Paths = list[str | None]

_LONG = 1_000
_NEARLY_ALL = 0.9
_MOST_WEIGHED = 50  # Nothing tells more namesakes than these apart.
# Such a name means a picture drawn from it, as a spectrogram is, unless the file names pictures.
_RECORDING = re.compile(r"\.(mp[34]|avi|mov|mkv|wav|ogg)$", re.IGNORECASE | re.MULTILINE)
_ADDRESS = re.compile(r"^(?:\w+://|.*\?d=)([^?]*).*")
# Label Studio puts eight hex digits before an upload's name. Eight decimal ones may be a date.
_UPLOAD = re.compile(r"^(?:.*upload/(?:\d+/)?|(?!\d{8}))[\da-f]{8}-(?=[^/]+$)")


class Lookup:
    """A name may begin with the folders of another machine, or lack some or all of its own.

    Folders that contradict the image's are forgiven only where the whole file shows that the set
    has moved. A name without folders means an image near the label file, or in its part.
    """

    def __init__(self, root: Path, images: Sequence[str]) -> None:
        self._images, self.folders = images, ImageFolders(root, images)
        self._files, self._home = cache(self._files_in), cache(self.folders.home)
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
        if not (any(found) or near) and len(names) > 1:
            found = self._alike(names, part) or found
        if all(found):
            return found
        rest = dict.fromkeys(name for name, path in zip(names, found, strict=True) if not path)
        if _RECORDING.search("\n".join(rest)) and any(map(NAMES_AN_IMAGE.search, names)):
            rest = {name: None for name in rest if not _RECORDING.search(name)}
        exact = dict(compress(zip(names, found, strict=True), found))
        reached = self._inexactly(rest, exact, near, part)
        return [path or reached.get(name) for name, path in zip(names, found, strict=True)]

    def exactly(self, path: str) -> str | None:
        return self._by_path.get(path)

    def is_ambiguous(self, name: str) -> bool:
        return "/" not in _path_in(name) and isinstance(self._files(None).look_up([name])[0], list)

    def namesakes(self, names: Sequence[str]) -> list[Found]:
        """For each, its image, or else those of its name in any folder."""
        if all(found := [*map(self._by_path.get, names)]):
            return [*found]
        return self._files(None).look_up([self._parted(name)[1] for name in names])

    @property
    def size(self) -> int:
        return len(self._images)

    def _parted(self, name: str) -> tuple[str, str]:
        """Its folders and its file's name. That keeps an upload's digits if a file has them."""
        given, _, own = _path_in(name).rpartition("/")
        if "-" in name and (whole := _address_in(name).rpartition("/")[2]) != own:
            return given, whole if self._files(None).look_up([whole])[0] else own
        return given, own

    def _by_names_alone(self, names: Sequence[str], near: str, part: str | None) -> _Paths:
        """The quick way for a long list with no folders, if no two spellings reach one image."""
        if len(names) < _LONG or re.search(r"[/\\]", "".join(names)):
            return []
        endings = {name[-4:] for name in names}
        if self._parted(names[0])[1] != names[0] or any(map(_RECORDING.search, endings)):
            return []
        found = self._reach(names, Fit(END, None), near, part)
        reached = set(found) - {None}
        if len(reached) == len(names) or len(reached) == len(set(compress(names, found))):
            return found
        return []

    def _alike(self, names: Sequence[str], part: str | None) -> _Paths:
        """The quick way, where all names differ from their paths as one of the first does."""
        names = [name.replace("\\", "/") for name in names] if "\\" in names[0] else names
        cuts = [slash.end() for slash in re.finditer("/", _shared_folders(names))]
        wrapper = "" if part == "train" and is_held_out(self._wrapper) else self._wrapper
        starts = [(0, ""), (0, wrapper), *((cut, "") for cut in cuts)]
        ends: list[tuple[int | None, str]] = [(None, ""), (None, self._ending)]
        if self._ending and has_ending(own := "x" + _shared_ending(names).casefold()):
            ends.append((1 - len(own), self._ending))
        for folded, name, (cut, above), (end, ending) in product((0, 1), names[:5], starts, ends):
            if cut and ("/" not in name[cut:] or self.folders.is_another(parent_of(name))):
                continue
            get, spell = (self._by_folded.get, str.casefold) if folded else (self._by_path.get, str)
            if get(spell(above + name[cut:end] + ending)):
                return [get(spell(f"{above}{name[cut:end]}{ending}")) for name in names]
        return []

    def _inexactly(
        self,
        names: Iterable[str],
        exact: dict[str, str | None],
        near: str,
        part: str | None,
    ) -> dict[str, str]:
        """By name. Other rows have been found, in `exact`."""
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            given, own = self._parted(name)
            groups[given][name] = own
        fits = {given: self.folders.fit(given, near) for given in groups}
        found: dict[str, str] = {}
        elsewhere: dict[str, str] = {}
        for given, fit in fits.items():
            own_part = None if part and part_in(given) else part
            paths = self._reach([*groups[given].values()], fit, near, own_part)
            pairs = [(name, path) for name, path in zip(groups[given], paths, strict=True) if path]
            (elsewhere if fit.kind == OTHER else found).update(pairs)
        if longer := {given for given, fit in fits.items() if fit.kind == LONGER}:
            reached = {name: path for name, path in (*exact.items(), *found.items()) if path}
            for name in (name for given in longer & _deeper(reached) for name in groups[given]):
                found.pop(name, None)
        if not (found or exact):
            found = self._if_moved(elsewhere, fits)
        taken = set(exact.values())
        if len(taken.union(found.values())) < len(taken) + len(found):
            for name in [*_outdone(found, exact, fits)]:
                found.pop(name, None)
        return found

    def _reach(self, names: Sequence[str], fit: Fit, near: str, part: str | None) -> _Paths:
        """A name leaves its home only for a folder that has none of the names that occur there."""
        home = None if fit.kind == WHOLE else self._home(near, part)
        own = fit.folders if home is None else home if fit.folders is None else home & fit.folders
        found = self._files(own).look_up(names)
        if home and not all(found):
            farther = self._files(fit.folders).look_up(names)
            found = [one or self._apart(far, home) for one, far in zip(found, farther, strict=True)]
        if list not in set(map(type, found)):
            return cast(_Paths, found)
        best = {
            name: _best(one, name, near, part) if isinstance(one, list) else one
            for name, one in dict(zip(names, found, strict=True)).items()
        }
        return [best[name] for name in names]

    def _apart(self, found: Found, home: frozenset[str]) -> Found:
        paths = [found] if isinstance(found, str) else found or []
        if len(paths) > _MOST_WEIGHED:
            return None
        return [path for path in paths if self._is_apart(parent_of(path), home)] or None

    def _shares_no_name(self, folder: str, home: frozenset[str]) -> bool:
        return not self._files(home).shares_names(self._files(frozenset([folder])))

    def _if_moved(self, found: dict[str, str], fits: dict[str, Fit]) -> dict[str, str]:
        """All, if they are the whole set. Else those in folders whose names say nothing."""
        whole = len(set(found.values())) >= _NEARLY_ALL * len(self._images)

        may_be = cache(lambda given, own: may_have_become(given, own, fits[given].shared, whole))
        return {n: p for n, p in found.items() if may_be(parent_of(_path_in(n)), parent_of(p))}

    def _files_in(self, folders: Iterable[str] | None) -> FilesByName:
        if folders is None:
            return FilesByName(self._images)
        return FilesByName([path for folder in folders for path in self.folders.images[folder]])

    @cached_property
    def _by_path(self) -> dict[str, str]:
        keys = self._images if all(map(str.isascii, self._images)) else map(as_text, self._images)
        return dict(zip(keys, self._images, strict=True))

    @cached_property
    def _wrapper(self) -> str:
        return _shared_folders(self._images)

    @cached_property
    def _ending(self) -> str:
        return _shared_ending(self._images)

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        """Empty if two paths differ only in case."""
        folded = dict(zip(map(str.casefold, self._images), self._images, strict=True))
        return folded if len(folded) == self.size else {}


def _path_in(name: str) -> str:
    """Without what an upload adds."""
    path = _address_in(name)
    return _UPLOAD.sub("", path) if "-" in name else path


def _address_in(name: str) -> str:
    """With forward slashes, and without what a web address adds."""
    if "?" in name or "://" in name:
        name = _ADDRESS.sub(lambda address: unquote(address[1]), name.strip())
    return name.replace("\\", "/")


def _deeper(found: dict[str, str]) -> set[str]:
    """The folders in names that lie deeper than the set, by the other names.

    `new/red` is not `red` in a file that also says `red`, nor `/u/new/red` beside `/u/red`.
    """
    pairs = {(parent_of(_path_in(n)), parent_of(p)) for n, p in found.items() if "?" not in n}
    tops = {given: given[: max(len(given) - len(own), 0)].rstrip("/") for given, own in pairs}
    distinct = set(tops.values())

    def is_deeper(top: str) -> bool:
        above = [top[: slash.start()] for slash in re.finditer("(?<=.)/", top)]
        return not distinct.isdisjoint(above if is_absolute(top) else ["", *above])

    return {given for given, top in tops.items() if top and is_deeper(top)}


def _shared_ending(paths: Sequence[str]) -> str:
    ending = posixpath.splitext(paths[0])[1] if paths else ""
    return ending if all(path.endswith(ending) for path in paths) else ""


def _shared_folders(paths: Sequence[str]) -> str:
    """Those that all begin with, each with its slash."""
    ends = (tuple(pick(paths, default="").split("/")[:-1]) for pick in (min, max))
    return "".join(f"{name}/" for name in shared_parents(ends))


def _best(paths: list[str], name: str, near: str, part: str | None) -> str | None:
    """Of namesakes: the one in the label file's folder or above it, of its part, or in its case."""

    def merit(path: str) -> tuple[int, bool, bool]:
        folder, _, own = path.rpartition("/")
        is_above = not folder or f"{near}/".startswith(f"{folder}/")
        height = len(folder) if is_above else -1
        return height, part_in(folder) == (part or "train"), own.startswith(name.strip())

    if len(paths) < 2:
        return paths[0] if paths else None
    first, second = heapq.nlargest(2, paths, key=merit)
    return first if merit(first) > merit(second) else None


def _outdone(
    found: dict[str, str], exact: dict[str, str | None], fits: dict[str, Fit]
) -> Iterator[str]:
    """The names that reach an image which another, meaning another file, fits as well or better."""
    rivals = defaultdict(list)
    for name, path in (*exact.items(), *found.items()):
        rivals[path or ""].append(name)
    folders = {name: parent_of(_path_in(name)) for name in found}
    beaten = set()

    def merit(name: str) -> float:
        fit = fits[folders[name]] if name in found else None
        return fit.shared if fit and fit.kind >= LONGER else math.inf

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
