"""Listing the images under a folder, without the clutter that systems leave there."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import is_zipfile

from core.dataset.decode import Unreadable, begins_as_image, size_of
from core.dataset.formats import head_of, is_about_format, unread_format
from core.dataset.names import natural
from core.runtime.errors import Refusal, reason
from core.runtime.limits import MAX_FILES, MAX_NESTING
from core.runtime.progress import Progress

EMPTY = "a folder with no images"
WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", *WORKBOOK_ENDINGS)
WHOLE_SET_ENDINGS = (*TABLE_ENDINGS, ".json", ".yaml", ".yml")
UNREAD_LABELS = {
    ".parquet": "Parquet", ".arrow": "Arrow", ".feather": "Feather", ".mat": "MATLAB",
    ".numbers": "Numbers", ".xlsb": "binary Excel", ".tfrecord": "TFRecord", ".record": "TFRecord",
    ".h5": "HDF5", ".hdf5": "HDF5", ".pkl": "pickle", ".pickle": "pickle", ".npy": "NumPy",
    ".rds": "R", ".rdata": "R", ".sqlite": "SQLite", ".db": "SQLite", ".ddb": "Timelapse",
    ".geojson": "GeoJSON", ".pbtxt": "Protocol Buffers",
}  # fmt: skip
"""Formats in which people keep labels, and that we do not read."""
LABEL_ENDINGS = (
    *WHOLE_SET_ENDINGS, ".xml", ".txt", ".lst", ".list", ".names", ".cls", ".dat", ".manifest",
    ".xmp", ".label", ".labels", ".ann", *UNREAD_LABELS,
)  # fmt: skip

_CLUTTER = {"__macosx", "@eadir", "thumbs.db", "desktop.ini", "$recycle.bin", "__pycache__"}
# A file with one of these endings is reported if it gives no picture. Any other file is used if
# it gives one, reported if it is of a format that we know and do not read, or else taken for notes.
_PICTURE_ENDING = re.compile(
    r"\.(jpe?g?|jfif|a?png|webp|avif|hei[cf]|bmp|gif|tiff?|p[bgpn]m|jp2)$", re.IGNORECASE
)


class Skipped(NamedTuple):
    """A file or folder that was not used, and why."""

    path: str
    reason: str


class Listing(NamedTuple):
    """Paths are relative to the folder, and in natural order."""

    images: list[str]
    skipped: list[Skipped]
    documents: list[str]
    """Files that may hold labels."""


def list_images(root: Path, progress: Progress) -> tuple[list[str], list[Skipped]]:
    return list_files(root, progress)[:2]


def list_files(root: Path, progress: Progress) -> Listing:
    """Everything under `root`. Links are followed."""
    documents: list[str] = []
    files: list[str] = []
    skipped: list[Skipped] = []
    for folder, entries, has_folders in folders_under(root, skipped, progress):
        before = len(files), len(skipped)
        for entry in entries:
            progress.check()
            path = folder + entry.name
            try:
                if entry.is_file():
                    if _PICTURE_ENDING.search(path):
                        files.append(path)
                        continue
                    head = head_of(file := Path(entry))
                    if begins_as_image(file, head):
                        files.append(path)
                    elif why := unread_format(entry.name, head):
                        skipped.append(Skipped(path, why))
                    elif path.lower().endswith(LABEL_ENDINGS) or "." not in entry.name:
                        documents.append(path)
                elif entry.is_symlink():
                    skipped.append(Skipped(path, "a link to something that is not there"))
            except OSError as error:
                skipped.append(Skipped(path, reason(error)))
        if folder and not has_folders and before == (len(files), len(skipped)):
            skipped.append(Skipped(folder.rstrip("/"), EMPTY))
    return Listing(sorted(files, key=natural), skipped, sorted(documents, key=natural))


def folders_under(
    root: Path, skipped: list[Skipped], progress: Progress
) -> Iterator[tuple[str, list[os.DirEntry[str]], bool]]:
    """Each folder, with all in it but folders and clutter, and whether it has folders.

    A folder's path ends in a slash, unless it is the root. Those not entered go to `skipped`.
    """
    pending = [("", frozenset(root.resolve().parents))]
    seen = 0
    while pending:
        folder, ancestors = pending.pop()
        progress.report("Listing files", seen)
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
        files = []
        for entry in entries:
            if _is_folder(entry):
                pending.append((f"{folder}{entry.name}/", ancestors | {real}))
            else:
                files.append(entry)
        yield folder, files, len(files) < len(entries)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # It is reported among the files.
        return False


def unread_file(path: Path) -> str:
    """Its format and the remedy, if it is a file of a format that we know and do not read."""
    try:
        if path.is_file():
            size_of(path)
    except Unreadable as error:
        return str(error) if is_about_format(str(error)) else ""
    return ""


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in _CLUTTER


def is_label_file(path: Path) -> bool:
    """Whether it is of a kind that labels a whole set. A project may have any name."""
    ending = path.suffix.lower()
    return (
        ending in WHOLE_SET_ENDINGS
        and path.is_file()
        and (ending in WORKBOOK_ENDINGS or not is_zipfile(path))
    )


def looks_labelled(folder: Path) -> bool:
    """Whether it holds folders or label files. A list of predictions is none."""

    def labels(name: str) -> bool:
        return name.endswith((*TABLE_ENDINGS, ".xml", "coco.json")) and "predict" not in name

    with suppress(OSError), os.scandir(folder) as listing:
        entries = (entry for entry in listing if not _is_clutter(entry.name))
        return any(entry.is_dir() or labels(entry.name.lower()) for entry in entries)
    return False
