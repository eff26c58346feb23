"""Listing the images under a folder, without the clutter that systems leave there."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.dataset.decode import begins_as_image
from core.errors import Refusal, reason
from core.limits import MAX_FILES, MAX_NESTING
from core.progress import Progress

EMPTY = "a folder with no images"

_CLUTTER = {"__macosx", "@eadir", "thumbs.db", "desktop.ini", "$recycle.bin", "__pycache__"}
# A file with one of these endings is reported if it gives no picture. Any other file is used if
# it gives one, and is otherwise taken for notes.
_PICTURE_ENDING = re.compile(
    r"\.(jpe?g?|jfif|a?png|webp|avif|hei[cf]|bmp|gif|tiff?|p[bgpn]m|jp2"
    r"|jxl|svg|psd|dng|cr[23]|nef|arw|raf|orf|rw2|tga|exr|dcm)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, order=True)
class Skipped:
    """A file or folder that was not used, and why."""

    path: str
    reason: str


def natural(name: str) -> list[str]:
    """A sort key under which `a2` comes before `a10`, whatever the letter case."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name]


def list_images(root: Path, progress: Progress) -> tuple[list[str], list[Skipped]]:
    """Every image file under `root`, relative to it and in natural order. Links are followed."""
    files: list[str] = []
    skipped: list[Skipped] = []
    real = root.resolve()
    pending = [("", frozenset(real.parents))]
    seen = 0
    while pending:
        folder, ancestors = pending.pop()
        progress.report("Listing files", len(files))
        if folder.count("/") > MAX_NESTING:
            raise Refusal(
                f"{root / folder} is nested more than {MAX_NESTING} folders deep. "
                "Open a folder nearer to the images."
            )
        try:
            real = (root / folder).resolve()
            if real in ancestors:
                skipped.append(Skipped(folder.rstrip("/"), "a link to a folder that contains it"))
                continue
            with os.scandir(root / folder) as listing:
                entries = [entry for entry in listing if not _is_clutter(entry.name)]
        except OSError as error:
            skipped.append(Skipped(folder.rstrip("/") or ".", reason(error)))
            continue
        seen += len(entries)
        if seen > MAX_FILES:
            raise Refusal(f"{root} holds more than {MAX_FILES:,} files. Open a part of it.")
        before = len(files), len(pending), len(skipped)
        for entry in entries:
            progress.check()
            path = folder + entry.name
            try:
                if entry.is_dir():
                    pending.append((path + "/", ancestors | {real}))
                elif entry.is_file():
                    if _PICTURE_ENDING.search(path) or begins_as_image(root / path):
                        files.append(path)
                elif entry.is_symlink():
                    skipped.append(Skipped(path, "a link to something that is not there"))
            except OSError as error:
                skipped.append(Skipped(path, reason(error)))
        if folder and before == (len(files), len(pending), len(skipped)):
            skipped.append(Skipped(folder.rstrip("/"), EMPTY))
    return sorted(files, key=natural), skipped


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _CLUTTER


def has_subfolders(folder: Path) -> bool:
    with suppress(OSError), os.scandir(folder) as listing:
        return any(entry.is_dir() and not _is_clutter(entry.name) for entry in listing)
    return False
