"""Telling that a file is as it was, without reading it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from core.dataset.items import digest_of
from core.dataset.walk import folders_under
from core.runtime.change_time import last_change
from core.runtime.parallel import each
from core.runtime.progress import Progress

NO_STAMP = 0
CHECKING = "Checking the files"


def stamp_of(file: Path | os.DirEntry[str]) -> int:
    """A number that changes when the file is written, or another takes its name.

    Size and time of writing are not enough: the files of one archive may share both, and then be
    renumbered. A stamp that changes for no reason only costs a reading of the file.
    """
    try:
        facts = file.stat()
        return hash((facts.st_size, facts.st_mtime_ns, *last_change(file, facts)))
    except (OSError, ValueError):
        return NO_STAMP


def stamps_under(root: Path, progress: Progress) -> dict[str, int]:
    """Of every file, by its path within `root`. Saving a project there changes none."""
    return {
        folder + entry.name: stamp_of(entry)
        for folder, files, _ in folders_under(root, [], progress)
        for entry in files
        if not entry.name.endswith(".taxo")
    }


def fingerprint(stamps: Mapping[str, int], others: Iterable[Path]) -> str:
    """One short text for a folder's `stamps`, and for some files that may lie outside it."""
    paths = sorted(stamps)
    numbers = [*map(stamps.__getitem__, paths), *map(stamp_of, others)]
    return digest_of("\0".join([*paths, repr(numbers)]).encode(errors="surrogatepass"))


def digest_at(file: Path) -> str:
    """Empty if it cannot be read."""
    with suppress(OSError, ValueError):
        return digest_of(file.read_bytes()) if file.is_file() else ""
    return ""


def by_digest(root: Path, paths: Sequence[str], progress: Progress) -> dict[str, list[str]]:
    """Those of the files that can be read, by their content."""
    found: dict[str, list[str]] = {}
    digests = each(lambda path: digest_at(root / path), paths, progress, CHECKING)
    for path, digest in zip(paths, digests, strict=True):
        if digest:
            found.setdefault(digest, []).append(path)
    return found


def holds(file: Path, digest: str, stamp: int = NO_STAMP) -> bool:
    """Whether the file has this content. Any file will do where the content is not known."""
    now = stamp_of(file)
    return now != NO_STAMP and (now == stamp or not digest or digest_at(file) == digest)
