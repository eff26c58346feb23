"""What a data set says of each item once every edit is made, and that as a table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.dataset.dataset import Dataset
from core.dataset.items import LEFT_OUT, PARTS, SPARE, TEST, UNLABELLED, VAL, Item
from core.dataset.names import Folders, as_text
from core.dataset.readers.cells import groups_cell
from core.dataset.readers.sheets import OWN_COLUMNS
from core.project.project import Project
from core.runtime.table import Cell

MANIFEST = "manifest.csv"
ASIDE = (PARTS[LEFT_OUT], PARTS[UNLABELLED])


class Entry(NamedTuple):
    item: Item
    """As it was found."""
    label: str | None
    split: str
    """`train`, `val` or `test`; or one of `ASIDE`."""
    groups: Folders
    labelled_by: str
    """`source`, `user` or `model`; empty where there is no label."""


def entries_of(project: Project) -> list[Entry]:
    """With the edits that have yet to be trained too. A missing item counts as left out.

    One whose path is now another item's has no entry: its label would land on other pixels.
    """
    revision = project.revision()
    dataset = revision.dataset(project.settings.seed)
    groups = revision.grouped(project.annotations.groups)
    taken = {item.path for item in dataset.items if not item.missing}
    entries = []
    for row, split in enumerate(_splits(dataset)):
        item, label = dataset.items[row], dataset.label_of(row)
        # The model's label must neither test nor bring a test image's scene into training.
        if item.missing or (row in revision.accepted and dataset.parts[row] == SPARE):
            split = PARTS[LEFT_OUT]
        if not (item.missing and item.path in taken):
            above = groups.get(label or "", ())
            entries.append(Entry(item, label, split, above, revision.labelled_by(row)))
    return entries


def _splits(dataset: Dataset) -> Iterator[str]:
    """Images past a cap train, unless their source or their scene holds them out."""
    items, parts = dataset.items, dataset.parts.tolist()
    names = list(PARTS)
    given = {item.part for item in items if not item.missing}
    if "val" in given and "test" not in given:
        names[TEST] = "val"  # It stood in for a test set, and goes back as what it was.
    scenes = dataset.scenes.tolist()
    held = {scene: part for scene, part in zip(scenes, parts, strict=True) if part in (VAL, TEST)}
    for item, scene, part in zip(items, scenes, parts, strict=True):
        if part != SPARE:
            yield names[part]
        elif item.part in ("val", "test"):
            yield item.part
        else:
            yield names[held[scene]] if scene in held and not dataset.given_split else "train"


def table_of(entries: Sequence[Entry], paths: Sequence[str]) -> Iterator[Sequence[Cell]]:
    """The heading, and then the rows."""
    boxed = any(entry.item.box for entry in entries)
    yield (*OWN_COLUMNS, *("x", "y", "width", "height") * boxed, "labelled_by")
    for entry, path in zip(entries, paths, strict=True):
        box = entry.item.box or (None,) * 4
        yield (*_cells(entry, path), *box * boxed, entry.labelled_by)


def manifest_of(entries: Sequence[Entry], paths: Sequence[str]) -> Iterator[Sequence[Cell]]:
    """The table of a folder in which each entry has become a file of its own."""
    yield (*OWN_COLUMNS, "labelled_by", "source")
    for entry, path in zip(entries, paths, strict=True):
        yield (*_cells(entry, path), entry.labelled_by, as_text(entry.item.id))


def _cells(entry: Entry, path: str) -> tuple[Cell, ...]:
    return as_text(path), entry.label, entry.split, groups_cell(entry.groups), entry.item.label
