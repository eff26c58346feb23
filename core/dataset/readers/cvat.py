"""CVAT's own XML, in its form for images: one file, with shapes and tags under each image."""

import posixpath
from itertools import groupby
from xml.etree.ElementTree import Element

from core.dataset.items import Box
from core.dataset.names import parent_of
from core.dataset.readers.box_files import BAD_VALUE, BoxFiles, label_of
from core.dataset.readers.boxes import MALFORMED, NO_AREA, Drawn, around, grouped, rotated
from core.dataset.readers.parts import part_in
from core.dataset.readers.reading import NO_IMAGE, by_depth
from core.runtime.errors import Refusal
from core.runtime.limits import MAX_LABEL_BYTES

_TRACKS = "CVAT's video tracks, which are not read; export the task as CVAT for images"


def read_cvat(found: BoxFiles) -> None:
    for path in by_depth(found.marked(".xml", r"<annotations[\s>][\s\S]*<(meta|image|track)\b")):
        try:
            root = found.xml(path, MAX_LABEL_BYTES)
        except Refusal as refusal:
            raise Refusal(f"{found.folder.root / path} is CVAT's, but {refusal}.") from refusal
        images = root.findall("image[@name]")
        if root.find("track") is not None:
            if not any(map(len, images)):
                found.reading.unused[path] = _TRACKS
                continue
            found.reading.notes.append(f"{path} also has {_TRACKS}.")
        drawn: dict[str, list[Drawn]] = {}
        for image, file in zip(images, _files(found, parent_of(path), images), strict=True):
            if file:
                part = part_in(image.get("subset", "")) or found.part_of(file)
                drawn.setdefault(file, []).extend(_drawn(found, file, image, part))
            else:
                found.reading.report(image.attrib["name"], NO_IMAGE)
        if images:
            found.take(path, drawn)


def _files(found: BoxFiles, near: str, images: list[Element]) -> list[str | None]:
    """The export of a project has a folder for each subset, and that of a task has none."""
    files: list[str | None] = []
    for subset, own in groupby(images, lambda image: image.get("subset", "")):
        names = [image.attrib["name"] for image in own]
        loose = found.folder.lookup.find(names, near, part_in(subset))
        for name, other in zip(names, loose, strict=True):
            exact = (posixpath.join(near, home, subset, name) for home in ("images", ""))
            files.append(next((path for path in exact if path in found.images), other))
    return files


def _drawn(found: BoxFiles, file: str, image: Element, part: str) -> list[Drawn]:
    pieces = []
    for number, shape in enumerate(image, 1):
        try:
            size = float(image.get("width") or 0), float(image.get("height") or 0)
            if (box := _box(shape)) is None:
                found.reading.report(f"{file}, {shape.tag} {number}", NO_AREA)
            elif shape.get("outside") != "1":
                group = int(shape.get("group_id") or 0) or None
                pieces.append((group, Drawn(label_of(shape.get("label")), box, part, size)))
        except BAD_VALUE:
            found.reading.report(f"{file}, {shape.tag} {number}", MALFORMED)
    return grouped(pieces)


def _box(shape: Element) -> Box | tuple[()] | None:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    degrees = float(shape.get("rotation") or 0)
    match shape.tag:
        case "tag":
            return ()
        case "box":
            return rotated(around(numbers("xtl", "xbr"), numbers("ytl", "ybr")), degrees)
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            return rotated(Box(x - across, y - down, 2 * across, 2 * down), degrees, oval=True)
        case "mask":
            return Box(*numbers("left", "top", "width", "height"))
        case "polygon":
            values = list(map(float, shape.attrib["points"].replace(";", ",").split(",")))
            return around(values[::2], values[1::2])
    return None
