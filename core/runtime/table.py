"""Rows under headings: what findings and experiments give, and what views and CSV files take."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from core.runtime.atomic import replacing

Cell = str | int | float | None

# A plain negative number runs nothing. What begins with apostrophes gets one more, to stay itself.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)'* *[=+\-@\t\r]")


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def records(self) -> list[dict[str, Any]]:
        keys = [column.lower().replace(" ", "_").replace("-", "_") for column in self.columns]
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def save(self, path: Path) -> None:
        save_csv(path, [self.columns, *self.rows])


def write_csv(stream: TextIO, rows: Iterable[Sequence[Cell]]) -> None:
    for row in rows:
        line = io.StringIO()
        padded = any(isinstance(cell, str) and cell[:1] == " " for cell in row)
        writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC if padded else csv.QUOTE_MINIMAL)
        writer.writerow(map(_inert, row))  # With its usual ending it quotes both kinds.
        stream.write(line.getvalue().removesuffix("\r\n") + "\n")


def save_csv(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    """With a byte order mark, without which Excel garbles every name that is not ASCII."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
        write_csv(text, rows)
        text.detach()


def _inert(cell: Cell) -> Cell:
    """An apostrophe keeps a spreadsheet from running a name such as =SUM(A1) as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_written(cell: str) -> str:
    """A cell of one of our tables, without the apostrophe that made it inert."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def display(cell: Cell) -> str:
    """A cell for people to read."""
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
    return "" if cell is None else str(cell)
