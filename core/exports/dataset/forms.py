"""Which form a data set leaves in."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from core.dataset.dataset import Dataset
from core.dataset.names import is_outside
from core.exports.dataset.entries import entries_of, table_of
from core.exports.dataset.folders import write_folders
from core.exports.dataset.source import write_coco_file, write_own_form
from core.project.project import Project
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
    *,
    layout: str = "classes",
    link: bool = False,
    progress: Progress | None = None,
) -> list[str]:
    """Write every item with every edit applied, and return what the user should know of it.

    A `.csv` is a table, a `.json` is a COCO set's own file, and any other path is a new or empty
    folder. That is laid out by `classes`, by `groups` and classes, or as its `source` was. With
    `link` it holds links to the images, not copies.
    """
    path, progress = Path(path), progress or Progress()
    ending = path.suffix.lower()
    if layout not in LAYOUTS:
        raise Refusal(f"--layout is one of {', '.join(LAYOUTS)}, not {layout!r}.")
    if ending in _OTHER_FILES:
        raise Refusal(f"A data set is written as a .csv or as a folder, not as {path.name}.")
    progress.report("Exporting")
    dataset, entries = project.dataset, entries_of(project)
    notes = [
        f"This project was saved without its {count:,} images past the cap. Train the folder "
        "again to have them."
        for count in [sum(count for _, count in dataset.unlisted)]
        if count
    ]
    if ending in (".csv", ".json"):
        project.require_exportable(path)
        if ending == ".json":
            return write_coco_file(project, path, progress)
        paths = [item.id if dataset.of_vectors else item.path for item in dataset.items]
        save_csv(path, _reported(table_of(entries, paths), len(entries), progress))
        return notes
    if dataset.of_vectors and not any(
        dataset.file(row).exists() for row in range(len(entries))[:20]
    ):
        raise Refusal("These vectors name no image files to put in folders. Export a .csv.")
    require_empty(path, _source_folders(dataset))
    with filling(path) as folder:
        if layout == "source":
            return write_own_form(project, entries, folder, link, progress)
        return notes + write_folders(dataset, entries, folder, layout == "groups", link, progress)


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
