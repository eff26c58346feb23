"""The formats of boxes, and how each is found in a folder or read from the file that is given."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from core.dataset.readers import coco, voc, yolo
from core.dataset.readers.reading import Folder, Reading
from core.dataset.walk import list_files
from core.runtime.errors import Refusal

FINDERS: dict[str, Callable[[Folder], Reading | None]] = {
    "coco": coco.find_coco,
    "voc": lambda folder: voc.read_voc(folder, folder.ending_in(".xml")),
    "yolo": yolo.read_yolo,
}


def given_boxes(folder: Folder, file: Path) -> Reading | None:
    """None if the file is of no such format, as a table is."""
    ending, reading = file.suffix.lower(), None
    if file.is_dir() or ending == ".xml":
        place = file if file.is_dir() else file.parent
        listed = list_files(place, folder.progress).documents
        documents = [folder.named(place / path) for path in listed]
        own = replace(folder, documents=list(dict.fromkeys([*documents, *folder.documents])))
        xml = [path for path in documents if path.lower().endswith(".xml")]
        reading = voc.read_voc(own, xml) or yolo.read_yolo(own)
    elif ending in (".yaml", ".yml"):
        reading = yolo.read_yolo(folder, folder.named(file))
    elif ending == ".json" and coco.looks_like_coco(folder, folder.named(file)):
        reading = coco.read_coco(folder, [folder.named(file)])
    else:
        return None
    if not reading:
        raise Refusal(f"{file} leads to no boxes for the images in {folder.root}.")
    return reading
