"""Pascal VOC: an XML file of boxes for each image, and lists of the split."""

from collections.abc import Sequence
from pathlib import PurePath
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from core.dataset.names import clean
from core.dataset.readers.boxes import MALFORMED, Drawn, add_boxes
from core.dataset.readers.parts import PLAIN_NAMES, part_in
from core.dataset.readers.reading import NO_IMAGE, Folder, Reading, parent_of, stem_of
from core.runtime.errors import Refusal

UNLISTED = "in none of the lists of the split"
UNREADABLE = "not a whole XML file, or one that declares entities"
_LARGEST = 20_000_000


def read_voc(folder: Folder, paths: Sequence[str]) -> Reading | None:
    reading, drawn = Reading("voc"), dict[str, list[Drawn]]()
    listed = _split_lists(folder, reading)
    unlisted = "left out" if "train" in listed.values() else None
    for path in paths:
        if (root := parse_voc(folder, path)) is None:
            reading.report(path, UNREADABLE)
            continue
        if root.tag != "annotation":
            continue
        reading.files.append(path)
        if not (image := image_of(folder, path, root)):
            reading.report(path, NO_IMAGE)
            continue
        part = listed.get(image) or unlisted or folder.parts[parent_of(image)] or "train"
        if part == unlisted:
            reading.report(image, UNLISTED)
        drawn[image] = []
        for number, thing in enumerate(root.findall("object"), 1):
            if one := drawn_in(root, thing, part):
                drawn[image].append(one)
            else:
                reading.report(f"{image}, box {number}", MALFORMED)
    add_boxes(folder, reading, drawn)
    return reading if any(drawn.values()) else None


def parse_voc(folder: Folder, path: str) -> Element | None:
    try:
        root: Element = ElementTree.fromstring(folder.content(path, _LARGEST))
    except (ParseError, ValueError, LookupError, Refusal):
        return None
    return root


def image_of(folder: Folder, path: str, root: Element) -> str | None:
    """The file's own name comes first: the one inside is often left from before a renaming."""
    names = stem_of(PurePath(path).name), root.findtext("filename") or ""
    part = None if PurePath(path).is_absolute() else part_in(parent_of(path))
    found = (folder.find(name, parent_of(parent_of(path)), part) for name in names)
    return next(filter(None, found), None)


def drawn_in(root: Element, thing: Element, part: str) -> Drawn | None:
    def number(element: Element, name: str, missing: str = "") -> float:
        return float((element.findtext(name) or missing).replace(",", "."))

    try:
        x, y, right, bottom = (
            number(thing, f"bndbox/{n}") for n in ("xmin", "ymin", "xmax", "ymax")
        )
        size = number(root, "size/width", "0"), number(root, "size/height", "0")
    except ValueError:
        return None
    label = clean(thing.findtext("name") or "").strip()
    return Drawn(label or None, (x, y, right - x, bottom - y), part, size)


def _split_lists(folder: Folder, reading: Reading) -> dict[str, str]:
    """`trainval` only fills in what `train` and `val` leave."""
    lists = [path for path in folder.ending_in(".txt") if "imagesets/" in path.casefold()]
    lists = [path for path in lists if parent_of(path).casefold().endswith("main")] or lists
    parts: dict[str, str] = {}
    for name, part in {"trainval": "train", **PLAIN_NAMES}.items():
        for path in (path for path in lists if path.casefold().endswith(f"/{name}.txt")):
            reading.files.append(path)
            near = path[: path.casefold().index("imagesets/")].rstrip("/")
            found = (folder.find(line, near) for line in folder.text(path).splitlines())
            parts |= dict.fromkeys(filter(None, found), part)
    return parts
