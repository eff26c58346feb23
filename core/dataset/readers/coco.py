"""COCO's JSON: lists of images, of categories, and of boxes that join the two."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from core.dataset.items import Item
from core.dataset.names import clean
from core.dataset.readers.boxes import MALFORMED, Drawn, add_boxes
from core.dataset.readers.parts import part_in
from core.dataset.readers.reading import NO_IMAGE, Folder, Reading, by_depth, parent_of
from core.runtime.errors import Refusal, reason

CROWD = "a box around a crowd, not one thing"
_MOST_TRIED = 20


def looks_like_coco(folder: Folder, path: str) -> bool:
    content = folder.content(path)
    return all(
        b'"%s"' % key in content.replace(b"\0", b"") for key in (b"categories", b"file_name")
    )


def find_coco(folder: Folder) -> Reading | None:
    """COCO's own download has captions and key points beside its instances."""
    paths = by_depth(folder.ending_in(".json"))
    paths = [path for path in paths if "instances" in path] or paths[:_MOST_TRIED]
    found = [path for path in paths if looks_like_coco(folder, path)]
    return read_coco(folder, found) if found else None


def read_coco(folder: Folder, paths: Sequence[str]) -> Reading:
    reading, drawn = Reading("coco", files=list(paths)), dict[str, list[Drawn]]()
    for path in paths:
        with whole_file(folder, path):
            drawn |= _boxes(folder, path, json.loads(folder.content(path)), reading, len(paths) > 1)
    if len(set(reading.parents.values()) - {()}) < 2:  # Exporters name one for the whole set.
        reading.parents = {}
    add_boxes(folder, reading, drawn)
    return reading


@contextmanager
def whole_file(folder: Folder, path: str) -> Iterator[None]:
    """Whatever is amiss in the file's structure becomes a refusal that names it."""
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        what = f"it lacks {error}" if isinstance(error, KeyError) else reason(error)
        raise Refusal(f"{folder.root / path} is not a whole COCO file: {what}.") from error


def _boxes(
    folder: Folder, path: str, coco: dict[str, Any], reading: Reading, several: bool
) -> dict[str, list[Drawn]]:
    classes = classes_in(coco)
    for entry in coco["categories"]:
        name, above = classes[str(entry["id"])], clean(str(entry.get("supercategory") or "none"))
        reading.parents[name] = () if above in ("none", name) else (above,)
    drawn: dict[str, list[Drawn]] = defaultdict(list)
    for _, file, one in annotations_in(folder, path, coco, reading, several):
        if one.box:
            drawn[file].append(one)
        else:
            reading.items.append(Item(file, "", one.label, one.part))
    return drawn


def classes_in(coco: dict[str, Any]) -> dict[str, str]:
    """By their ids, as text."""
    return {str(entry["id"]): clean(str(entry["name"])).strip() for entry in coco["categories"]}


def images_in(
    folder: Folder, path: str, coco: dict[str, Any]
) -> dict[str, tuple[str | None, dict[str, Any]]]:
    """By their ids, as text: each one's file, if there is one, and its entry."""
    near, part = parent_of(path), _own_part(path)
    return {str(i["id"]): (folder.find(i["file_name"], near, part), i) for i in coco["images"]}


def _own_part(path: str) -> str | None:
    return part_in(PurePath(path).name if PurePath(path).is_absolute() else path)


def annotations_in(
    folder: Folder, path: str, coco: dict[str, Any], reading: Reading, several: bool = False
) -> Iterator[tuple[dict[str, Any], str, Drawn]]:
    """Each one that can be used, with its image and what it says. The others are reported."""
    own_part, classes, images = _own_part(path), classes_in(coco), images_in(folder, path, coco)
    for file, image in images.values():
        if not file:
            reading.report(image["file_name"], NO_IMAGE)
    for number, entry in enumerate(coco.get("annotations") or (), 1):
        try:
            file, image = images[str(entry["image_id"])]
            label = classes[str(entry["category_id"])] or None
            if not file:
                continue
            inside = folder.parts[parent_of(file)]
            part = (own_part or inside if several else inside) or "train"
            if entry.get("iscrowd"):
                reading.report(f"{file}, annotation {number}", CROWD)
            elif "bbox" not in entry:  # Camera-trap sets label whole images in this form.
                yield entry, file, Drawn(label, (), part)
            else:
                x, y, width, height = map(float, entry["bbox"])
                size = float(image.get("width") or 0), float(image.get("height") or 0)
                yield entry, file, Drawn(label, (x, y, width, height), part, size)
        except (ValueError, KeyError, TypeError, OverflowError):
            reading.report(f"{path}, annotation {number}", MALFORMED)
