"""What the formats of boxes share: each box becomes an item, or is reported."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from core.dataset.decode import Unreadable, size_of
from core.dataset.items import Box, Item
from core.dataset.readers.reading import Folder, Reading
from core.runtime.parallel import each

EMPTY = "a box with no area"
OUTSIDE = "a box outside its picture"
OTHER_SHAPE = "its boxes were drawn on a picture of another shape"
MALFORMED = "a box that cannot be read"


class Drawn(NamedTuple):
    label: str | None
    box: Sequence[float]
    """x, y, width and height; or nothing, for the whole picture."""
    part: str
    on: tuple[float, float] | None = None
    """The size of the picture that it was drawn on, where that is told. (1, 1) is for shares."""
    metadata: tuple[tuple[str, str], ...] = ()


def add_boxes(folder: Folder, reading: Reading, drawn: Mapping[str, Sequence[Drawn]]) -> None:
    """Boxes are cut to their picture, and follow it if it has been resized since."""

    def size(path: str) -> tuple[int, int] | None:
        try:
            return size_of(folder.root / path)
        except Unreadable:
            return None  # It is reported when the images are read.

    sizes = each(size, list(drawn), folder.progress, "Reading labels") if drawn else []
    for (path, boxes), whole in zip(drawn.items(), sizes, strict=True):
        for number, one in enumerate(boxes, 1) if whole else ():
            placed = placed_in(one, whole or (0, 0))
            if isinstance(placed, Box):
                reading.items.append(
                    Item(path, "", one.label, one.part, placed, metadata=one.metadata)
                )
            else:
                reading.report(f"{path}, box {number}", placed)


def placed_in(drawn: Drawn, size: tuple[int, int]) -> Box | str:
    """The box in a picture of that size, or why there is none."""
    x, y, width, height = drawn.box
    if not all(map(math.isfinite, drawn.box)):
        return MALFORMED
    told = drawn.on if drawn.on and min(drawn.on) > 0 and math.isfinite(sum(drawn.on)) else size
    across, down = size[0] / told[0], size[1] / told[1]
    if told != (1, 1) and not math.isclose(across, down, rel_tol=0.05):
        return OTHER_SHAPE
    if min(width * across, height * down) < 1:
        return EMPTY
    left, top = max(x * across, 0), max(y * down, 0)
    right, bottom = min((x + width) * across, size[0]), min((y + height) * down, size[1])
    if min(right - left, bottom - top) < 1:
        return OUTSIDE
    return Box(*(round(float(value), 2) for value in (left, top, right - left, bottom - top)))
