"""Opening images that have no labels, and giving them labels from a table."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from core.curation.named_groups import names_groups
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
    wanted = {}
    for item in reading.items:
        target = item.path + fragment(item.box)
        if target not in dataset.targets:
            reading.report(target, "there is no such box in the project")
        elif item.label:
            _require_same_image(dataset, dataset.targets[target][0])
            wanted[target] = item.label, item.part
    labels = {dataset.targets[target][0]: label for target, (label, _) in wanted.items()}
    of_groups, edits = names_groups(project, labels, progress), []
    for target, (label, part) in wanted.items():
        rows = dataset.targets[target]
        same = all(revision.labels[row] == label for row in rows)
        if of_groups and revision.labelled_by(rows[0]) in ("source", "user"):
            if not same:
                reading.report(target, "its own label stays, and its group's name is not used")
            continue
        if part != PARTS[LEFT_OUT]:
            edits += revision.bringing_back(rows)
        if same and not of_groups:
            edits.append(Edit("confirm", target))
        else:
            edits += revision.moving("accept" if of_groups else "relabel", [target], label)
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
