"""LabelMe: a JSON file of shapes and flags for each image."""

import json
import math
from typing import Any

from core.dataset.items import Box
from core.dataset.readers.box_files import BAD_VALUE, BoxFiles, label_of
from core.dataset.readers.boxes import MALFORMED, NO_AREA, Drawn, around, grouped
from core.runtime.errors import Refusal, reason

_IGNORED = ("__ignore__", "_background_")  # LabelMe's own names for what is no object.


def read_labelme(found: BoxFiles) -> None:
    names, things, problems = {}, {}, {}
    for path in found.marked(".json", r'"(shapes|imagePath|imageData)"\s*:'):
        try:
            content = json.loads(found.folder.content(path))
            if isinstance(content, dict) and content.keys() >= {"shapes", "imagePath"}:
                things[path], problems[path] = _drawn(content)
                names[path] = str(content["imagePath"])
        except (Refusal, *BAD_VALUE) as error:
            found.set_aside(path, f"not a whole LabelMe file: {reason(error)}")
    for path, image in found.images_of(names).items():
        found.take(path, {image: [one._replace(part=found.part_of(image)) for one in things[path]]})
        for number, problem in problems[path].items():
            found.reading.report(f"{path}, shape {number + 1}", problem)


def _drawn(content: dict[str, Any]) -> tuple[list[Drawn], dict[int, str]]:
    """With the problems of the other shapes. Flags are numbered after the shapes."""
    size = float(content.get("imageWidth") or 0), float(content.get("imageHeight") or 0)
    shapes, pieces, problems = content["shapes"] or [], [], {}
    for number, shape in enumerate(shapes):
        try:
            if (label := label_of(shape["label"])) in _IGNORED:
                problems[number] = "a region that is marked as no object"
            elif box := _box(shape):
                pieces.append((shape.get("group_id"), Drawn(label, box, "", size, (), (number,))))
            else:
                problems[number] = NO_AREA
        except BAD_VALUE:
            problems[number] = MALFORMED
    flags = enumerate((content.get("flags") or {}).items(), len(shapes))
    tags = [
        Drawn(label_of(name), (), "", entries=(number,))
        for number, (name, on) in flags
        if on is True and name not in _IGNORED
    ]
    return grouped(pieces) + tags, problems


def _box(shape: dict[str, Any]) -> Box | None:
    kind, points = shape.get("shape_type"), shape["points"]
    if kind in ("point", "points", "line", "linestrip"):
        return None
    if kind == "circle":
        (x, y), radius = points[0], math.dist(*points)
        return around((x - radius, x + radius), (y - radius, y + radius))
    return around(*zip(*points, strict=True))
