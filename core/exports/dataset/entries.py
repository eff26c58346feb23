"""What a data set says of each item once every edit is made, and that as a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from core.curation.importing.standing import seal_of, standings
from core.dataset.items import LEFT_OUT, PARTS, UNLABELLED, Item
from core.dataset.names import Folders, as_text
from core.dataset.readers.cells import groups_cell
from core.dataset.readers.sheets import OWN_BOX, OWN_COLUMNS, SEAL
from core.dataset.tabling import metadata_of
from core.project.project import Project
from core.runtime.table import Cell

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
    seal: str
    metadata: Mapping[str, str]
    """Under the headings that our tables give it."""


def entries_of(project: Project) -> list[Entry]:
    """With the edits that have yet to be trained too. A missing item counts as left out.

    One whose path is now another item's has no entry: its label would land on other pixels.
    """
    revision, items = project.revision(), project.found.items
    groups = revision.grouped(project.annotations.groups)
    taken = {item.path for item in items if not item.missing}
    entries, metadata = [], metadata_of(project.found)
    for row, (item, now) in enumerate(zip(items, standings(project), strict=True)):
        if not (item.missing and item.path in taken):
            label, by = revision.labels[row], revision.labelled_by(row)
            above = groups.get(label or "", ())
            cells = {heading: own[row] for heading, own in metadata.items()}
            entries.append(
                Entry(item, label, now.split.value, above, by, seal_of(item, now), cells)
            )
    return entries


def table_of(entries: Sequence[Entry], paths: Sequence[str]) -> Iterator[Sequence[Cell]]:
    """The heading, and then the rows."""
    boxed = any(entry.item.box for entry in entries)
    yield (*OWN_COLUMNS, *OWN_BOX * boxed, "labelled_by", SEAL, *_headings(entries))
    for entry, path in zip(entries, paths, strict=True):
        box = entry.item.box or (None,) * 4
        own = entry.labelled_by, entry.seal, *entry.metadata.values()
        yield (*_cells(entry, path), *box * boxed, *own)


def manifest_of(entries: Sequence[Entry], paths: Sequence[str]) -> Iterator[Sequence[Cell]]:
    """The table of a folder in which each entry has become a file of its own."""
    yield (*OWN_COLUMNS, "labelled_by", "source", SEAL, *_headings(entries))
    for entry, path in zip(entries, paths, strict=True):
        own = entry.labelled_by, as_text(entry.item.id), entry.seal, *entry.metadata.values()
        yield (*_cells(entry, path), *own)


def _headings(entries: Sequence[Entry]) -> list[str]:
    return [*entries[0].metadata] if entries else []


def _cells(entry: Entry, path: str) -> tuple[Cell, ...]:
    return as_text(path), entry.label, entry.split, groups_cell(entry.groups), entry.item.label
