"""Pascal VOC: an XML file of boxes for each image, and lists of the split."""

from xml.etree.ElementTree import Element

from core.dataset.names import parent_of
from core.dataset.readers.box_files import BoxFiles, label_of
from core.dataset.readers.boxes import MALFORMED, Drawn, around
from core.dataset.readers.parts import PLAIN_NAMES
from core.runtime.errors import Refusal

UNLISTED = "in none of the lists of the split"
LARGEST = 20_000_000


def read_voc(found: BoxFiles) -> None:
    names, things = {}, {}
    for path in found.beside(".xml", found.marked(".xml", r"<annotation[\s>]")):
        try:
            root = found.xml(path, LARGEST)
        except Refusal as refusal:
            found.set_aside(path, str(refusal))
            continue
        if root.tag == "annotation":
            names[path] = (root.findtext("filename") or "").strip()
            things[path] = [_drawn(root, *each) for each in enumerate(root.findall("object"))]
    listed = _split_lists(found) if names else {}
    unlisted = "left out" if "train" in listed.values() else None
    for path, image in found.images_of(names).items():
        part = listed.get(image) or unlisted or found.part_of(image)
        found.take(path, {image: [one._replace(part=part) for one in things[path] if one]})
        if part == unlisted:
            found.reading.report(image, UNLISTED)
        for number in (number for number, one in enumerate(things[path], 1) if not one):
            found.reading.report(f"{image}, box {number}", MALFORMED)


def _drawn(root: Element, entry: int, thing: Element) -> Drawn | None:
    def number(element: Element, name: str, missing: str = "") -> float:
        return float((element.findtext(name) or missing).replace(",", "."))

    try:
        box = around(*([number(thing, f"bndbox/{a}{end}") for end in ("min", "max")] for a in "xy"))
        size = number(root, "size/width", "0"), number(root, "size/height", "0")
    except ValueError:
        return None
    return Drawn(label_of(thing.findtext("name")), box, "", size, entries=(entry,))


def listed_in(found: BoxFiles, path: str, lines: list[str]) -> list[str | None]:
    """The images that the lines of a list in `ImageSets` name."""
    near = "" if found.inside(path) != path else path[: path.casefold().index("imagesets/")]
    return found.folder.lookup.find([line.strip() for line in lines], near.rstrip("/"))


def _split_lists(found: BoxFiles) -> dict[str, str]:
    """`trainval` only fills in what `train` and `val` leave."""
    lists = [path for path in found.folder.ending_in(".txt") if "imagesets/" in path.casefold()]
    lists = [path for path in lists if parent_of(path).casefold().endswith("main")] or lists
    parts: dict[str, str] = {}
    for name, part in {"trainval": "train", **PLAIN_NAMES}.items():
        for path in (path for path in lists if path.casefold().endswith(f"/{name}.txt")):
            found.reading.files.append(path)
            images = listed_in(found, path, found.folder.text(path).splitlines())
            parts |= dict.fromkeys(filter(None, images), part)
    return parts
