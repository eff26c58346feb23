"""Which form a data set leaves in."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.items import LEFT_OUT
from core.dataset.levels import deep_rows, spoiled_note
from core.dataset.names import is_outside, some_names
from core.dataset.stamps import NO_STAMP, stamp_of
from core.dataset.walk import list_images
from core.exports.dataset.entries import entries_of, table_of
from core.exports.dataset.folders import write_folders
from core.exports.dataset.source import require_unmoved, write_coco_file, write_own_form
from core.project.project import Project
from core.project.summary import missing_note
from core.project.updating import located
from core.runtime.atomic import filling, require_empty
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.runtime.table import Cell, save_csv

LAYOUTS = ("classes", "groups", "source")
_OTHER_FILES = (
    ".tsv",
    ".txt",
    ".xlsx",
    ".xls",
    ".jsonl",
    ".parquet",
    ".zip",
    ".tar",
    ".gz",
    ".npz",
)


def export_dataset(
    project: Project,
    path: str | PathLike[str],
    layout: str = "classes",
    link: bool = False,
    *,
    progress: Progress | None = None,
) -> list[str]:
    """Write every item with every edit applied, and return what the user should know of it.

    A `.csv` is a table, a `.json` is a COCO set's own file, and any other path is a new or empty
    folder. That is laid out by `classes`, by `groups` and classes, or as its `source` was. With
    `link` it holds links to the images, not copies.

    Every file is checked first. One that has been renamed is followed, and an image that is not
    there any more is left out and listed.
    """
    path, progress = Path(path), progress or Progress()
    ending = path.suffix.lower()
    if layout not in LAYOUTS:
        raise Refusal(f"--layout is one of {', '.join(LAYOUTS)}, not {layout!r}.")
    if ending in _OTHER_FILES:
        raise Refusal(f"A data set is written as a .csv or as a folder, not as {path.name}.")
    progress.report("Exporting")
    if ending in (".csv", ".json"):
        project.require_exportable(path)
    else:
        require_empty(path, _source_folders(project.dataset))
    now = located(project, progress)
    if ending in (".csv", ".json") and _is_away(now.found):
        now = project  # A file of labels is still true of the folder as it was.
    dataset, entries, notes = now.found, entries_of(now), _notes(now, progress)
    if ending == ".json" or (ending != ".csv" and layout == "source"):
        require_unmoved(project.found, dataset)
    if ending == ".json":
        return notes + write_coco_file(now, path, progress)
    if ending == ".csv":
        paths = [entry.item.id if dataset.of_vectors else entry.item.path for entry in entries]
        save_csv(path, _reported(table_of(entries, paths), len(entries), progress))
        return notes
    if len(dataset.missing) == len(dataset.items):
        raise Refusal(
            f"None of the project's images is in {dataset.root}. Connect its drive, or update the "
            "project from the folder where they are. Nothing was written."
        )
    if dataset.of_vectors and not any(
        dataset.file(row).exists() for row in range(len(entries))[:20]
    ):
        raise Refusal("These vectors name no image files to put in folders. Export a .csv.")
    there = [entry for entry in entries if not entry.item.missing]
    with filling(path) as folder:
        if layout == "source":
            return notes + write_own_form(now, there, folder, link, progress)
        notes += spoiled_note(dataset, deep_rows(dataset) if dataset.scale else (), progress)
        return notes + write_folders(dataset, there, folder, layout == "groups", link, progress)


def _is_away(found: Dataset) -> bool:
    """Whether none of the folder's own files is there, as when its drive is not connected."""
    own = (item for item in found.items if not item.added)
    return all(item.missing and stamp_of(found.folder / item.path) == NO_STAMP for item in own)


def _notes(project: Project, progress: Progress) -> list[str]:
    found, notes = project.found, missing_note(project)
    revision = project.revision()
    parts = revision.dataset(project.settings.seed).parts
    aside = np.flatnonzero(parts == LEFT_OUT).tolist()
    if orphans := [found.items[row].id for row in aside if not revision.is_left_out(row)]:
        notes.append(f"Left out, since their class has no training image: {some_names(orphans)}.")
    if not found.of_vectors and found.root.is_dir():
        known = {item.path for item in found.items if not item.missing}
        known.update(one.path for one in found.skipped)
        if new := [path for path in list_images(found.root, progress)[0] if path not in known]:
            what = "1 image" if len(new) == 1 else f"{len(new):,} images"
            notes.append(
                f"The folder has {what} that the project has not taken in: "
                f"{some_names(new)}. Update the project first."
            )
    return notes


def _reported(
    rows: Iterator[Sequence[Cell]], total: int, progress: Progress
) -> Iterator[Sequence[Cell]]:
    for done, row in enumerate(rows):
        if not done % 1_000:
            progress.report("Writing the table", done, total)
        yield row


def _source_folders(dataset: Dataset) -> set[Path]:
    """Each folder of images is listed, since any of them may be a link to another place."""
    if dataset.of_vectors:
        return set()
    inner = {path.rpartition("/")[0] for path in dataset.paths if not is_outside(path)}
    return {dataset.root / up for own in inner for up in (Path(own), *Path(own).parents)}
