"""YOLO: a text file of boxes for each image."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from core.dataset.items import Box
from core.dataset.names import parent_of
from core.dataset.readers import yolo_config
from core.dataset.readers.box_files import DETECTIONS, BoxFiles
from core.dataset.readers.boxes import MALFORMED, SHARES, Drawn, around
from core.dataset.readers.yolo_config import LARGEST, YAML, is_above, nearest
from core.runtime.errors import Refusal

_MARK = r"(?m)^[ \t]*\d[\d.e+]*([ \t]+-?[\d.][\d.,e+-]*){4}"
_RUN = re.compile(r"(^|/)runs/(detect|segment|pose|obb|track|predict)")  # Where Ultralytics saves.
_PAST_THE_EDGE = 1.5
_UNNAMED = "Classes that no data.yaml or list names are called by their numbers."
_MORE = "YOLO rows have a confidence or a track's number, so they may be a model's detections."


class Row(NamedTuple):
    number: int
    """Of its class."""
    values: list[float]
    ends_whole: bool
    """Whether its last value is written as a track's number is."""


class _Form(NamedTuple):
    """What the rows of a folder show of their kind, since one row alone may be either."""

    posed: bool
    tracked: bool
    outlined: bool


def read_yolo(found: BoxFiles) -> None:
    rows = _rows(found)
    images = found.images_of(dict.fromkeys(rows, ""))
    if not any(any(rows[path].values()) for path in images):
        return
    reading = found.reading
    own = [found.given] if found.given.lower().endswith(YAML) else found.folder.documents
    configs = yolo_config.configs_in(found, own)
    lists, listed = yolo_config.class_lists(found, configs), yolo_config.split_of(found, configs)
    usable, homes = _usable(lists), dict[str, list[Row]]()
    for path in images:
        homes.setdefault(parent_of(path), []).extend(filter(None, rows[path].values()))

    @cache
    def setting(home: str) -> tuple[_Form, dict[int, str]]:
        posed = "kpt_shape" in configs.get(nearest(configs, home), ())
        names = lists.get(own := nearest(usable, home), {})
        if not is_above(own, home) and any(lists[other] != names for other in usable):
            reading.notes.append(f"{home} has no list of classes, so that of {own} is used.")
        return _form(homes[home], posed), names

    doubts = set()
    for path, image in images.items():
        (form, names), drawn = setting(parent_of(path)), []
        part = listed.get(image) or found.part_of(image)
        for number, row in rows[path].items():
            if not row:
                reading.report(f"{path}, line {number + 1}", MALFORMED)
                continue
            box, doubt = _box(row, form)
            doubts |= {doubt, _UNNAMED * (row.number not in names)}
            label = names.get(row.number, str(row.number))
            drawn.append(Drawn(label, box, part, SHARES, entries=(number,)))
        found.take(path, {image: drawn})
    used = [setting(home)[1] for home in homes]
    reading.files += [path for path in configs | lists if lists.get(path, used[0]) in used]
    reading.unused |= {
        path: "another file names the classes" for path in lists if lists[path] not in used
    }
    reading.notes += sorted(doubts - {""})
    reading.doubt = DETECTIONS * (_MORE in doubts and not configs)


def _usable(lists: Mapping[str, dict[int, str]]) -> list[str]:
    """A folder's own list counts, unless all have the same one and the YAML has replaced it."""
    configs = [path for path in lists if path.lower().endswith(YAML)]
    others = {tuple(lists[path].values()) for path in lists if path not in configs}
    known = {name for path in configs for name in lists[path].values()}
    replaced = configs and len(others) == 1 and not known.issuperset(*others)
    return [path for path in (configs if replaced else lists) if lists[path] or not configs]


def _rows(found: BoxFiles) -> dict[str, dict[int, Row | None]]:
    """The label files, with each line that is not blank by its number. A file may have none."""
    marked, files = set(found.marked(".txt", _MARK)), {}
    for path in found.beside(".txt", marked):
        try:
            lines = found.folder.text(path, LARGEST).splitlines()
        except Refusal as refusal:
            if path in marked:
                found.set_aside(path, str(refusal))
            continue
        rows = {number: row_of(line) for number, line in enumerate(lines) if line.strip()}
        boxed = any(row and _are_shares(row.values[:4]) for row in rows.values())
        if boxed and _RUN.search(path) and not found.given:
            found.reading.unused[path] = DETECTIONS
        elif boxed or not rows:
            files[path] = rows
    homes = {parent_of(path) for path, rows in files.items() if rows}
    for path in (p for p in marked - files.keys() if parent_of(p) in homes):
        found.reading.unused.setdefault(path, "its numbers are not shares of the picture")
    return {path: rows for path, rows in files.items() if parent_of(path) in homes}


def row_of(line: str) -> Row | None:
    words = line.replace(",", ".").split()
    try:
        number, *values = map(float, words)
    except ValueError:
        return None
    usable = len(values) > 3 and number.is_integer() and number >= 0 and math.isfinite(sum(values))
    return Row(int(number), values, words[-1].isdigit() and values[-1] > 0) if usable else None


def _are_shares(values: Iterable[float]) -> bool:
    return all(1 - _PAST_THE_EDGE <= value <= _PAST_THE_EDGE for value in values)


def _form(rows: Sequence[Row], posed: bool) -> _Form:
    long = [row for row in rows if len(row.values) > 5]
    # Without `kpt_shape`, key points are known by every third value: 0, 1 or, if visible, 2.
    seen = {v for row in long for v in (row.values[6::3] if len(row.values) % 3 == 1 else [-1])}
    posed = posed or (2 in seen and seen <= {0, 1, 2} and any(len(r.values) > 7 for r in long))
    outlined = any(
        len(row.values) > 7 or not any(value.is_integer() for value in row.values[4:])
        for row in long
    )
    return _Form(posed, all(row.ends_whole for row in long), outlined)


def _box(row: Row, form: _Form) -> tuple[Box, str]:
    """From a centre and a size, or around an outline. With it comes any doubt about the row.

    A confidence, a track's number or both may follow either.
    """
    values, (x, y, width, height) = row.values, row.values[:4]
    box = Box(x - width / 2, y - height / 2, width, height)
    if len(values) == 4 or form.posed:
        return box, ""
    points = values[:-1] if form.tracked or values[-1] > _PAST_THE_EDGE else values
    points = points[: len(points) // 2 * 2]
    more = _MORE * (len(points) < len(values) or not form.outlined)
    if len(points) < 6 or not form.outlined:
        return box, more
    if len(points) >= 10 and math.dist(box, around(points[4::2], points[5::2])) < 0.01:
        return box, more  # Some tools write the box and then its outline.
    triangle = "YOLO rows of a class and six numbers were read as triangles." * (len(points) == 6)
    return around(points[::2], points[1::2]), more or triangle
