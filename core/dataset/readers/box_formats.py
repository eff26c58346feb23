"""The formats of boxes, and how each is found in a folder or read from the file that is given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.dataset.readers import coco, cvat, labelme, voc, yolo
from core.dataset.readers.box_files import BoxFiles
from core.dataset.readers.reading import Folder, Reading
from core.dataset.readers.yolo_config import YAML
from core.dataset.walk import list_files
from core.runtime.errors import Refusal

_READERS = {
    "coco": coco.read_coco,
    "voc": voc.read_voc,
    "yolo": yolo.read_yolo,
    "labelme": labelme.read_labelme,
    "cvat": cvat.read_cvat,
}


def read_boxes(source: str, folder: Folder, paths: Sequence[str], given: str = "") -> BoxFiles:
    found = BoxFiles(source, folder, paths, given)
    _READERS[source](found)
    return found.finish()


def _find(source: str, folder: Folder) -> Reading | None:
    """None if no file is of the format. If none gives a label, it has only `unused` files."""
    reading = read_boxes(source, folder, folder.documents).reading
    return reading if reading.items or reading.unused else None


FINDERS: dict[str, Callable[[Folder], Reading | None]] = {
    source: partial(_find, source) for source in _READERS
}


def given_boxes(folder: Folder, file: Path) -> Reading | None:
    """None if the file is of no such format, as a table is."""
    ending, name, unused = file.suffix.lower(), folder.named(file), dict[str, str]()
    if not file.is_dir() and ending not in (".json", ".xml", *YAML):
        return None

    def read(source: str, paths: Sequence[str]) -> Reading:
        own = replace(folder, documents=list(dict.fromkeys([*paths, *folder.documents])))
        reading = read_boxes(source, own, paths, name).reading
        unused.update(reading.unused)
        return reading

    def under(place: Path) -> list[str]:
        return [folder.named(place / path) for path in list_files(place, folder.progress).documents]

    if ending in YAML and not file.is_dir():
        lists = map(folder.named, file.parent.glob("*.txt"))
        readings = [read("yolo", list(dict.fromkeys([name, *lists, *folder.documents])))]
    else:
        paths = under(file) if file.is_dir() else [name]
        readings = [read(source, paths) for source in _READERS]
    for reading in readings:
        if reading.source in ("voc", "labelme") and name in (*reading.files, *reading.unused):
            reading = read(reading.source, under(file.parent))  # One file stands for its folder.
        if reading.items:
            return reading
    if ending == ".json" and not file.is_dir() and not unused:
        return None
    why = "".join(f" {path}: {why}." for path, why in list(unused.items())[:1])
    raise Refusal(f"{file} leads to no boxes for the images in {folder.root}.{why}")
