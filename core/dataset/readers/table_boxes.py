"""Boxes in a table: which columns hold them, and what their four numbers mean."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from core.dataset.decode import Unreadable, size_of
from core.dataset.readers.reading import Folder
from core.dataset.readers.records import LIST_MARK
from core.dataset.readers.sheets import Sheet, is_number, key_of

Numbers = tuple[float, ...]

_SIZES = (("width", "height"), ("w", "h"))
_STARTS = (("xmin", "ymin"), ("minx", "miny"), ("x1", "y1"), ("left", "top"), ("x", "y"))
_CENTRES = (
    ("xcenter", "ycenter"), ("xcentre", "ycentre"), ("centerx", "centery"), ("cx", "cy"),
    ("xc", "yc"),
)  # fmt: skip
_CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
    ("xtl", "ytl", "xbr", "ybr"),
    ("left", "top", "right", "bottom"),
)
# Corners come first, since beside them `width` and `height` are the picture's.
_FORMS = (*_CORNERS, *(point + size for point in _STARTS + _CENTRES for size in _SIZES))
_BOX = re.compile("^(?:b?box(?:es)?|boundingbox(?:es)?|bndbox|roi|rect)")
_SAMPLE = 50


def box_columns(sheet: Sheet) -> tuple[str, ...]:
    """Four that hold a number each, one that holds all four, or none."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for heading in reversed(sheet.columns):
        families[heading.rpartition(".")[0]][_role(heading)] = heading
    for roles in families.values():
        if form := next((form for form in _FORMS if roles.keys() >= set(form)), None):
            return tuple(roles[role] for role in form)
    for heading, cells in sheet.columns.items():
        if not _role(heading) and any(len(_listed(cell)) == 4 for cell in cells):
            return (heading,)
    if not sheet.has_headings and len(headings := [*sheet.columns]) == 6:
        # Image, four numbers, class: as RetinaNet's lists have it.
        numeric = [any(map(is_number, sheet.columns[name][:_SAMPLE])) for name in headings]
        rows = zip(*(sheet.columns[name][:_SAMPLE] for name in headings[1:5]), strict=True)
        corners = (n and n[0] < n[2] > 1 and n[1] < n[3] > 1 for n in map(_numbers, rows))
        return tuple(headings[1:5]) * (all(numeric[1:5]) and (not numeric[5] or all(corners)))
    return ()


def boxes_in(
    folder: Folder, sheet: Sheet, headings: Sequence[str], paths: Sequence[str | None]
) -> tuple[list[Numbers | None], bool]:
    """Each row's x, y, width and height, and whether those are shares of its picture."""
    columns = [sheet.columns[heading] for heading in headings]
    rows = zip(*columns, strict=True) if len(columns) > 1 else map(_listed, columns[0])
    numbers, roles = [*map(_numbers, rows)], tuple(map(_role, headings))
    if any(heading.endswith("original_width") for heading in sheet.columns):  # Label Studio's.
        numbers = [own and tuple(value / 100 for value in own) for own in numbers]
    drawn = [own for own in numbers if own and any(own)]
    shares = 2 * sum(max(own) < 1.5 for own in drawn) > len(drawn)
    if roles in _CORNERS or (roles not in _FORMS and _are_corners(folder, numbers, paths, shares)):
        return [n and (n[0], n[1], n[2] - n[0], n[3] - n[1]) for n in numbers], shares
    if roles[:2] in _CENTRES or headings[0].endswith("coordinates.x"):  # Create ML's.
        return [n and (n[0] - n[2] / 2, n[1] - n[3] / 2, *n[2:]) for n in numbers], shares
    return numbers, shares


def _are_corners(
    folder: Folder, numbers: Sequence[Numbers | None], paths: Sequence[str | None], shares: bool
) -> bool:
    """Where no heading tells: if all could be, and as sizes many would leave their pictures."""
    pairs = [
        (own, path) for own, path in zip(numbers, paths, strict=True) if own and any(own) and path
    ]
    if not all(x <= right and y <= bottom for (x, y, right, bottom), _ in pairs):
        return False
    some, beyond = pairs[:: len(pairs) // _SAMPLE + 1], 0
    for (x, y, width, height), path in some:
        with suppress(Unreadable):
            size = (1, 1) if shares else size_of(folder.root / path)
            beyond += max((x + width) / size[0], (y + height) / size[1]) > 1.05
    # Sizes that all exceed their own x and y are no chance, either.
    return (
        beyond > len(some) / 10
        or sum(min(own[:2]) > max(own[2:]) / 5 for own, _ in pairs) > _SAMPLE
    )


def _role(heading: str) -> str:
    return _BOX.sub("", key_of(heading.rpartition(".")[2]) or "?")


def _listed(cell: str) -> list[str]:
    return [word for word in re.split(rf"[\s,;()\[\]{LIST_MARK}]+", cell) if word]


def _numbers(cells: Sequence[str]) -> Numbers | None:
    """Cells that are no box give one with no area, which is reported."""
    if not any(map(str.strip, cells)):
        return None
    with suppress(ValueError):
        if len(cells) == 4:
            return tuple(float(cell.replace(",", ".")) for cell in cells)
    return (0, 0, 0, 0)
