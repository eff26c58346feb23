"""Names of files, folders and classes: their one spelling and their order."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import Path

Folders = tuple[str, ...]


_NOT_TEXT = re.compile("[\ud800-\udfff]")
_WORD, _CAPITAL = re.compile(r"[^\W\d_]+"), re.compile("(?<=[a-z])(?=[A-Z])")


def clean(name: str) -> str:
    """One spelling for each name: `as_text`, with composed accents."""
    return unicodedata.normalize("NFC", as_text(name))


def as_text(name: str) -> str:
    """A file's name as it can be written down: a byte that is not text becomes its %XX."""
    return _NOT_TEXT.sub(lambda m: f"%{ord(m[0]) & 0xFF:02X}", name)


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def is_outside(path: str) -> bool:
    """Of an item's path: whether it leads out of the project's folder, as an added image's may."""
    return path.startswith(("../", "/")) or path[1:3] == ":/"


def path_from(folder: Path, file: Path) -> str:
    """The file's path as an item of that folder has it. On another drive it stays absolute."""
    real = file.parent.resolve() / file.name
    try:
        return Path(os.path.relpath(real, folder.resolve())).as_posix()
    except ValueError:
        return real.as_posix()


def some_names(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def words_of(name: str) -> list[str]:
    """In lower case, parted at capitals, digits and marks: `segTrain_2` is seg, train."""
    return _WORD.findall(_CAPITAL.sub(" ", name).casefold())


def loosely(name: str) -> str:
    """Equal for names that differ only in case or spaces."""
    return "".join(name.casefold().split())


def meant(wanted: str, names: Collection[str]) -> str | None:
    """The name itself, else the first that is `loosely` the same."""
    alike = (name for name in names if loosely(name) == loosely(wanted))
    return wanted if wanted in names else next(alike, None)


def shared_parents(paths: Iterable[Folders]) -> Folders:
    """The folders that all the paths begin with."""
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    return tuple(names[0] for names in levels)


def natural(name: str) -> list[str]:
    """A sort key under which `a2` comes before `a10`, whatever the letter case."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name]
