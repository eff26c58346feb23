"""Metadata as further columns of the tables that we write."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from core.dataset.dataset import Dataset
from core.dataset.readers.columns import correction_of
from core.dataset.readers.sheets import EXPORTED, METADATA_MARK, key_of
from core.runtime.table import Table

AnyTable = TypeVar("AnyTable", bound=Table)

_TAKEN = frozenset(map(key_of, (*EXPORTED - {"group"}, "image")))
"""Headings that mean something when a table of ours is read again."""
_OF_FINDINGS = ("group", "kind", "across")  # The queue and the report look for them in any.


def metadata_of(dataset: Dataset, beside: Sequence[str] = ()) -> dict[str, Sequence[str]]:
    """By heading, a cell for each item. No heading can be taken for one that it stands `beside`."""
    taken = _TAKEN.union(map(key_of, beside))

    def heading(name: str) -> str:
        return METADATA_MARK * bool(key_of(name) in taken or correction_of([name])) + name

    return {heading(name): dataset.metadata.cells(name) for name in dataset.metadata}


def with_metadata(table: AnyTable, dataset: Dataset, items: Sequence[int | None]) -> AnyTable:
    """`items` are those that its rows are about."""
    columns = metadata_of(dataset, (*table.columns, *_OF_FINDINGS))
    rows = [
        (*row, *(None if item is None else cells[item] or None for cells in columns.values()))
        for row, item in zip(table.rows, items, strict=True)
    ]
    return replace(table, columns=(*table.columns, *columns), rows=rows)
