"""Opening images that have no labels, and giving them labels from a table."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from core.dataset.dataset import Dataset
from core.dataset.edits import Edit
from core.dataset.items import LEFT_OUT, PARTS, fragment
from core.dataset.readers.reading import Folder
from core.dataset.readers.tables import read_table
from core.dataset.walk import Skipped
from core.project.project import Project
from core.project.training import collect
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Settings


def discover(
    path: str | PathLike[str], settings: Settings | None = None, *, progress: Progress | None = None
) -> Project:
    """A project of all the images under a folder, with no labels unless `settings` name some."""
    return collect(path, without_labels(settings or Settings()), progress=progress)


def without_labels(settings: Settings) -> Settings:
    return replace(settings, labels=settings.labels or "none")


def edits_from(
    project: Project, table: Path, progress: Progress
) -> tuple[list[Edit], list[Skipped]]:
    """What a table of path and label asks for, and the rows of it that cannot be used."""
    if not table.is_file():
        raise Refusal(f"There is no table {table}. It needs the columns path and label.")
    dataset, revision = project.dataset, project.revision()
    folder = Folder(dataset.root, list(dataset.targets), (), Settings(), progress)
    reading = read_table(folder, table.absolute().as_posix())
    edits = []
    for item in reading.items:
        target = item.path + fragment(item.box)
        if target not in dataset.targets:
            reading.report(target, "there is no such box in the project")
        elif item.label:
            _require_same_image(dataset, dataset.targets[target][0])
            if item.part != PARTS[LEFT_OUT]:
                edits += revision.bringing_back(dataset.targets[target])
            same = all(revision.labels[row] == item.label for row in dataset.targets[target])
            edits += (
                [Edit("confirm", target)]
                if same
                else revision.moving("relabel", [target], item.label)
            )
    return edits, reading.skipped


def _require_same_image(dataset: Dataset, row: int) -> None:
    """Otherwise the table may mean the image that was there, or the one that is."""
    item = dataset.items[row]
    if dataset.of_vectors or item.missing or dataset.is_in_place(row):
        return
    if dataset.file(row).exists():
        raise Refusal(
            f"{item.path} is another image than the project has under that name. Update the "
            "project from its folder first. Nothing was labelled."
        )
