"""JSON as a table: nested objects become columns, and a list of objects becomes rows."""

import ast
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

LIST_MARK = "\x1f"
"""Joins the entries of a cell that was a list."""

_HOLDERS = {"labels", "annotations", "images", "data", "samples", "items", "records"}
_OF_ONE_IMAGE = {"image", "file", "file_name", "filename", "path"}

Cells = dict[str, Sequence[str]]
_Record = dict[str, Any]


def parsed_json(text: str, lines: bool) -> Any:
    """JSON Lines give a list. They may be in a file that is called .json."""
    if not lines or text.lstrip().startswith("["):
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
    records = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not JSON") from error
    return records


def cells_in(content: Any, room: int) -> Cells:
    """Of a list of records, or a mapping from images or to them. Either may stand under a key."""
    if isinstance(content, dict):
        if content.keys() >= {"images", "annotations"}:
            raise ValueError("it is of COCO's kind")
        inner = [own for key, own in content.items() if key in _HOLDERS]
        content = max(
            (own for own in inner if isinstance(own, list | dict)), key=len, default=content
        )
    if isinstance(content, dict):
        content = [content] if not _OF_ONE_IMAGE.isdisjoint(content) else _pairs(content)
    if not isinstance(content, list):
        raise ValueError("it holds no records")
    return _cells([row for record in content for row in _rows(_record(record))], room)


def unfolded(cells: Cells) -> Cells:
    """A text table whose cells hold JSON, or Python's lists, as if it were JSON itself."""
    nested = {name for name, own in cells.items() if any(map(_structure, own[:50]))}
    if not nested:
        return cells
    rows = (dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True))
    records = (
        row | {name: _structure(row[name]) or row[name].strip("[]{} ") for name in nested}
        for row in rows
    )
    size = sum(len(cell) + 1 for own in cells.values() for cell in own)
    return _cells([row for record in records for row in _rows(record)], 20 * size)


def _pairs(mapping: _Record) -> list[tuple[str, Any]]:
    """A class's list of images gives a pair for each, as does an image's list of labels."""
    return [
        (key, one)
        for key, value in mapping.items()
        for one in (value if isinstance(value, list) and value else [value])
    ]


def _structure(cell: str) -> Any:
    if cell[:1] in ("[", "{"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell) if "'" in cell[:3] else json.loads(cell)
    return None


def _record(entry: Any) -> _Record:
    if isinstance(entry, dict):
        return entry
    values = entry if isinstance(entry, list | tuple) else [entry]
    return {f"column {number}": value for number, value in enumerate(values, 1)}


def _rows(record: _Record, above: str = "") -> Iterator[_Record]:
    """One for each object that it lists, as a list of records or as a record of equal lists."""
    flat: _Record = {}
    lists: list[list[_Record]] = []
    for key, value in record.items():
        name = f"{above}{key}".strip()
        if isinstance(value, dict):
            lists.append([*_rows(value, f"{name}.")])
        elif isinstance(value, list) and value and all(isinstance(one, dict) for one in value):
            lists.append([row for one in value for row in _rows(one, f"{name}.")])
        else:
            flat[name] = value
    boxes = next((own for own in flat.values() if _lists_boxes(own)), None)
    if boxes:
        equal = {
            k: own for k, own in flat.items() if isinstance(own, list) and len(own) == len(boxes)
        }
        lists.append(
            [dict(zip(equal, row, strict=True)) for row in zip(*equal.values(), strict=True)]
        )
    longest: list[_Record] = max(lists, key=len, default=[{}])
    for own in lists:
        flat |= own[0] if len(own) == 1 else {}
    return (flat | row for row in longest)


def _lists_boxes(value: object) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and isinstance(value[0], list)
        and len(value[0]) == 4
    )


def _cells(rows: Sequence[_Record], room: int) -> Cells:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    if len(keys) * len(rows) > room:
        raise ValueError("its records have hardly any keys in common")
    cells: Cells = {key: [_cell(row.get(key)) for row in rows] for key in keys}
    return {
        key: own
        for key, own in cells.items()
        if any(own) or not any(k.startswith(f"{key}.") for k in keys)
    }


def _cell(value: object) -> str:
    if isinstance(value, list):
        return LIST_MARK.join(map(str, value))
    return "" if value is None else str(value)
