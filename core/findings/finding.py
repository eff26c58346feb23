"""A finding is a table whose rows lead to images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from core.hierarchy.graph import ClassSet
from core.runtime.table import Cell, Table

MOST_ROWS = 2_000


class FindingTarget(NamedTuple):
    """What a row is about."""

    classes: ClassSet
    images: Sequence[int] = ()
    """As rows of the dataset."""
    taken_for: ClassSet = ()
    held_out: bool | None = None
    """For a cell of a confusion matrix: which of the two matrices."""


@dataclass(frozen=True)
class Finding(Table):
    leads: Sequence[FindingTarget] = ()


Row = tuple[Sequence[Cell], FindingTarget]


def tabulated(columns: str, rows: Sequence[Row], note: str, *, whole: bool = False) -> Finding:
    """A list that one works through to its end is kept `whole`."""
    if len(rows) > MOST_ROWS and not whole:
        rows, note = rows[:MOST_ROWS], f"{note} The first {MOST_ROWS:,} of {len(rows):,}."
    return Finding("", tuple(columns.split("|")), [r[0] for r in rows], note, [r[1] for r in rows])
