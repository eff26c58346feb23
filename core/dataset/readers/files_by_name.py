"""Some images, by the ways in which a label file may spell their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from core.dataset.names import clean

Found = str | list[str] | None
"""One image, several, or none."""

NAMES_AN_IMAGE = re.compile(r"\.(jpe?g|png|tiff?|webp|bmp|gif|heic|avif)$", re.IGNORECASE)
_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")
_ENDING = re.compile(r"(?<=.)\.[a-z][a-z\d]{1,3}$")
_NOT_IN_UPLOADS = re.compile(r"[^-\w.]")


class FilesByName:
    """Their folders do not count. Each index is built when a name first needs it."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths

    def look_up(self, names: Sequence[str]) -> list[Found]:
        """A name may have another case, another ending or none, and a number may lack its zeros."""
        keys = keys_of(names)
        bare = bool(keys) and "." not in "".join(keys)
        found = [*map((self._stems if bare else self._names).get, keys)]
        if all(found):
            return found
        return [one or self._loosely(key) for one, key in zip(found, keys, strict=True)]

    def shares_names(self, other: "FilesByName") -> bool:
        return not self._stems.keys().isdisjoint(other._stems.keys())

    def _loosely(self, key: str) -> Found:
        stem = _ENDING.sub("", key)
        return (
            self._stems.get(key)
            or self._stems.get(stem)
            or self._stems.get(_plain(key) if key[:1].isdigit() else key)
            or self._plain.get(_plain(stem))
        )

    @cached_property
    def _keys(self) -> list[str]:
        return keys_of([path.rpartition("/")[2] for path in self._paths])

    @cached_property
    def _names(self) -> dict[str, str | list[str]]:
        return _by(self._keys, self._paths)

    @cached_property
    def _stem_keys(self) -> list[str]:
        return [key.rpartition(".")[0] or key for key in self._keys]

    @cached_property
    def _stems(self) -> dict[str, str | list[str]]:
        return _by(self._stem_keys, self._paths)

    @cached_property
    def _plain(self) -> dict[str, str | list[str]]:
        odd = [
            (_plain(key), path)
            for key, path in zip(self._stem_keys, self._paths, strict=True)
            if key[:1] == "0" or " " in key
        ]
        return _by([key for key, _ in odd], [path for _, path in odd])


def _by(keys: Sequence[str], paths: Sequence[str]) -> dict[str, str | list[str]]:
    unique: dict[str, str | list[str]] = dict(zip(keys, paths, strict=True))
    if len(unique) == len(keys):
        return unique
    groups = defaultdict(list)
    for key, path in zip(keys, paths, strict=True):
        groups[key].append(path)
    return {key: own if len(own) > 1 else own[0] for key, own in groups.items()}


def keys_of(names: Sequence[str]) -> list[str]:
    """Equal for names that differ in case, in Unicode form or in the spaces around them."""
    plain = names if all(map(str.isascii, names)) else map(clean, names)
    return [*map(str.casefold, map(str.strip, plain))]


def has_ending(key: str) -> bool:
    return bool(_ENDING.search(key))


def _plain(stem: str) -> str:
    """A spreadsheet turns 007 into 7, pandas 7 into 7.0, and a web form `a (1)` into `a_1`."""
    if number := _NUMBER.fullmatch(stem):
        return number[1]
    return _NOT_IN_UPLOADS.sub("", stem.replace(" ", "_"))
