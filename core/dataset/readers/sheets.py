"""A table's cells and headings, from a file as people save it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from core.dataset.names import words_of
from core.dataset.readers.reading import Folder
from core.runtime.errors import Refusal

LIST_MARK = "\x1f"
"""Joins the entries of a cell that was a list in JSON."""
IMAGE_WORDS = (
    "file",
    "filename",
    "filepath",
    "filepaths",
    "path",
    "image",
    "img",
    "photo",
    "id",
    "name",
)

OWN_COLUMNS = ("path", "label", "split", "groups", "original_label")
"""How an exported data set's table begins."""

_SAMPLE = 200
_NAMES_AN_IMAGE = re.compile(r"\.(jpe?g|png|tiff?|webp|bmp|gif|heic|avif)$", re.IGNORECASE)
_MOST_COLUMNS = 5_000


class Sheet(NamedTuple):
    path: str
    columns: dict[str, Sequence[str]]
    """By heading. Cells keep the spaces around them."""

    @property
    def is_ours(self) -> bool:
        """Whether it was exported from a project, so that every name is just as it is meant."""
        return self.columns.keys() >= set(OWN_COLUMNS)


def read_sheet(folder: Folder, path: str, is_image: Callable[[str], object]) -> Sheet:
    text = folder.text(path)
    ours = text.startswith(",".join(OWN_COLUMNS))
    try:
        if path.lower().endswith((".jsonl", ".ndjson", ".json")):
            return Sheet(path, _records(text))
        delimiter = "," if ours else _delimiter(text, is_image)
        rows = [row for row in _rows(text, delimiter) if any(map(str.strip, row))]
    except (csv.Error, ValueError, RecursionError) as error:
        raise Refusal(f"{folder.root / path} is not a whole table: {error}.") from error
    if (width := max(map(len, rows), default=0)) > _MOST_COLUMNS or width * len(rows) > 20 * len(
        text
    ):
        raise Refusal(f"{folder.root / path} is not a table of labels: a row has {width:,} cells.")
    start = 1 if ours else _first_data_row(rows, is_image)
    headings, columns = rows[start - 1] if start else [], dict[str, Sequence[str]]()
    cells = zip_longest(*rows[start:], fillvalue="")
    for number, (heading, column) in enumerate(zip_longest(headings, cells), 1):
        name = " ".join((heading or "").split()).removeprefix("# ")
        if column:
            columns[name if name and name not in columns else f"column {number}"] = column
    return Sheet(path, columns)


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _delimiter(text: str, is_image: Callable[[str], object]) -> str:
    """The one under which most rows have several cells, of which one names an image."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [row for row in islice(_rows(text[:100_000], delimiter), _SAMPLE) if len(row) > 1]
        return sum(any(map(is_image, row)) for row in rows), len(rows) * (delimiter != " ")

    return max(",;\t| ", key=merit)


def _first_data_row(rows: Sequence[Sequence[str]], is_image: Callable[[str], object]) -> int:
    """The heading stands just above it, under any title. It is 0 if there is no heading."""

    def names_a_file(row: Sequence[str]) -> bool:
        return any(is_image(cell) or _NAMES_AN_IMAGE.search(cell.strip()) for cell in row)

    def filled(row: Sequence[str]) -> int:
        return sum(bool(cell.strip()) for cell in row)

    top = rows[:_SAMPLE]
    usual = sorted(map(filled, top))[len(top) // 2] if top else 0
    first = next(
        (i for i, row in enumerate(top) if filled(row) >= usual and names_a_file(row)), len(top)
    )
    above = [index for index in range(first) if filled(top[index]) > 1]
    for index in reversed(above):
        words = (words_of(cell) for cell in top[index] if not any(map(str.isdigit, cell)))
        if any(word in IMAGE_WORDS for own in words for word in own):
            return index + 1
    below = {(place, cell) for row in top[first:] for place, cell in enumerate(row) if cell}
    unlike = [index for index in above if below.isdisjoint(enumerate(top[index]))]
    return (unlike[-1] if first < len(top) else unlike[0]) + 1 if unlike else 0


def _records(text: str) -> dict[str, Sequence[str]]:
    """JSON Lines, or one JSON list of the same objects."""
    records: list[Any] = []
    if text.lstrip().startswith("["):
        records = json.loads(text)
    else:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            try:
                records += [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number} is not JSON") from error
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("each record must be an object")
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) * len(records) > 20 * len(text):
        raise ValueError("its records have hardly any keys in common")
    return {key.strip(): [_cell(record.get(key)) for record in records] for key in keys}


def _cell(value: object) -> str:
    if isinstance(value, list):
        return LIST_MARK.join(map(str, value))
    return "" if value is None else str(value)
