"""What the formats of boxes share: each box becomes an item, or is reported."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from core.dataset.decode import Unreadable, size_of
from core.dataset.items import Box, Item
from core.dataset.readers.reading import Folder, Reading
from core.runtime.parallel import each

EMPTY = "a box with no area"
OUTSIDE = "a box outside its picture"
OTHER_SHAPE = "its boxes were drawn on a picture of another shape"
MALFORMED = "a box that cannot be read"
NO_AREA = "a point, a line or another shape that gives no box"
NO_BOXES = "unlabelled: its label file gives it no box"
SEVERAL = "unlabelled: it has several labels"
TAG = "a tag of the whole picture, in a set whose boxes give the classes"
SHARES = (1, 1)
_SAME_PLACE = 0.8  # Of the union. It is high, since a rider's box may cover most of the bicycle's.

Size = tuple[float, float]


class Drawn(NamedTuple):
    label: str | None
    box: Sequence[float]
    """x, y, width and height; or nothing, for the whole picture."""
    part: str
    on: Size | None = None
    """The size of the picture that it was drawn on, where that is told. (1, 1) is for shares."""
    metadata: tuple[tuple[str, str], ...] = ()
    entries: tuple[int, ...] = ()
    """The numbers of the entries in its label file that give it, so that they can be edited."""


def around(xs: Iterable[float], ys: Iterable[float]) -> Box:
    """The box around some points."""
    xs, ys = list(map(float, xs)), list(map(float, ys))
    if any(map(math.isnan, xs + ys)):
        raise ValueError("a point is not a number")
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def rotated(box: Box, degrees: float, oval: bool = False) -> Box:
    """The box around a box, or around the ellipse in it, once that is turned about its centre."""
    cos, sin = (abs(side(math.radians(degrees))) for side in (math.cos, math.sin))
    sides = (box.width * cos, box.height * sin), (box.width * sin, box.height * cos)
    width, height = (math.hypot(*pair) if oval else sum(pair) for pair in sides)
    return Box(box.x + (box.width - width) / 2, box.y + (box.height - height) / 2, width, height)


def same_place(one: Box, other: Box) -> bool:
    """Whether two boxes of one picture are on the same object."""
    width = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    height = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    shared = max(width, 0) * max(height, 0)
    return shared >= _SAME_PLACE * (one.width * one.height + other.width * other.height - shared)


def grouped(shapes: Iterable[tuple[object, Drawn]]) -> list[Drawn]:
    """Shapes of one label and one group are the pieces of one object. None is no group."""
    objects: dict[object, Drawn] = {}
    for number, (group, one) in enumerate(shapes):
        key = number if group is None or not one.box else (str(group), one.label)
        if first := objects.get(key):
            xs, ys = zip(*_corners(first.box), *_corners(one.box), strict=True)
            one = one._replace(box=around(xs, ys), entries=first.entries + one.entries)
        objects[key] = one
    return list(objects.values())


def add_boxes(
    folder: Folder, reading: Reading, drawn: Mapping[str, Sequence[Drawn]]
) -> dict[tuple[str, tuple[float, ...]], Box]:
    """Boxes are cut to their picture, and follow it if it has been resized since.

    It returns where each lies now, by its picture and its numbers as they were drawn.
    """

    def size(path: str) -> Size | None:
        try:
            return size_of(folder.root / path)
        except Unreadable:
            return _told(boxes[path][0])  # It is reported when the images are read.

    boxes = {path: own for path in drawn if (own := [one for one in drawn[path] if one.box])}
    found = each(size, list(boxes), folder.progress, "Reading labels") if boxes else []
    sizes = {path: whole for path, whole in zip(boxes, found, strict=True) if whole}
    upright, places = boxes | _upright(folder.root, reading, boxes, sizes), {}
    for path, whole in sizes.items():
        for number, (given, one) in enumerate(zip(boxes[path], upright[path], strict=True), 1):
            if isinstance(box := _placed_in(one, whole), Box):
                places[path, tuple(given.box)] = box
                reading.items.append(
                    Item(path, "", one.label, one.part, box, metadata=one.metadata)
                )
            else:
                reading.report(f"{path}, box {number}", box)
    # Such as `night`: it is said of pictures with boxes, and so is no class of the others either.
    tags = {one.label for path in boxes for one in drawn[path] if not one.box}
    tags -= {one.label for own in boxes.values() for one in own}
    for path in drawn:
        whole_labels = {one.label: one for one in drawn[path] if not one.box}
        for label in [label for label in whole_labels if path in boxes or label in tags]:
            reading.report(f"{path}, {whole_labels.pop(label).label}", TAG)
        if len(whole_labels) == 1:
            (one,) = whole_labels.values()
            reading.items.append(Item(path, "", one.label, one.part, metadata=one.metadata))
        elif path not in boxes:
            reading.report(path, SEVERAL if whole_labels else NO_BOXES)
    return places


def _upright(
    root: Path, reading: Reading, boxes: Mapping[str, Sequence[Drawn]], sizes: Mapping[str, Size]
) -> dict[str, list[Drawn]]:
    """The boxes of photos that EXIF turns, where the label file gives the size as it is stored.

    Most such tools showed the photo upright and only tell the wrong size (Label Studio). Some drew
    on the stored pixels (VoTT). Boxes that fit just one of the two frames decide for the rest.
    """
    told = {path: size for path in sizes if (size := _told(boxes[path][0]))}
    votes = {
        path: _fit(boxes[path], (width, height)) - _fit(boxes[path], (height, width))
        for path, (width, height) in told.items()
        if (width - height) * (sizes[path][0] - sizes[path][1]) < 0 and _turn_of(root / path) > 4
    }
    usual, result = 1 if sum(votes.values()) > 0 else -1, {}
    if votes and not any(votes.values()):
        reading.notes.append(
            f"The labels give the stored size of {len(votes):,} photos that EXIF turns, such as "
            f"{min(votes)}. Their boxes were taken as drawn on the upright picture: check one."
        )
    for path, (width, height) in told.items():
        if (votes.get(path) or usual) > 0:
            turn = _turn_of(root / path)
            if turn < 5 or path in votes or width == height:
                result[path] = [_turned(one, turn, width, height) for one in boxes[path]]
        elif path in votes:
            result[path] = [one._replace(on=(height, width)) for one in boxes[path]]
    return result


def _turn_of(file: Path) -> int:
    with suppress(Exception), Image.open(file) as stored:  # Damaged tags raise almost any type.
        return int(stored.getexif()[ExifTags.Base.Orientation])
    return 1


def _turned(drawn: Drawn, turn: int, across: float, down: float) -> Drawn:
    x, y, width, height = drawn.box
    x = across - x - width if turn in (2, 3, 7, 8) else x
    y = down - y - height if turn in (3, 4, 6, 7) else y
    if turn > 4:
        return drawn._replace(box=(y, x, height, width), on=(down, across))
    return drawn._replace(box=(x, y, width, height))


def _fit(boxes: Iterable[Drawn], size: Size) -> bool:
    ends = (_corners(one.box)[1] for one in boxes)
    return all(right <= 1.02 * size[0] and bottom <= 1.02 * size[1] for right, bottom in ends)


def _corners(box: Sequence[float]) -> tuple[Size, Size]:
    x, y, width, height = box
    return (x, y), (x + width, y + height)


def _told(drawn: Drawn) -> Size | None:
    """The picture's size in pixels, if the label file gives a usable one."""
    usable = drawn.on and drawn.on != SHARES and min(drawn.on) > 0 and math.isfinite(sum(drawn.on))
    return drawn.on if usable else None


def _placed_in(drawn: Drawn, size: Size) -> Box | str:
    """The box in a picture of that size, or why there is none."""
    x, y, width, height = drawn.box
    if not all(map(math.isfinite, drawn.box)):
        return MALFORMED
    told = SHARES if drawn.on == SHARES else _told(drawn) or size
    across, down = size[0] / told[0], size[1] / told[1]
    if told != SHARES and not math.isclose(across, down, rel_tol=0.05):
        return OTHER_SHAPE
    if min(width * across, height * down) < 1:
        return EMPTY
    left, top = max(x * across, 0), max(y * down, 0)
    right, bottom = min((x + width) * across, size[0]), min((y + height) * down, size[1])
    if min(right - left, bottom - top) < 1:
        return OUTSIDE
    return Box(*(round(float(value), 2) for value in (left, top, right - left, bottom - top)))
