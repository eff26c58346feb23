"""Labels in the names of the files: `cat.12.jpg`, `Abyssinian_3.jpg`, `07-dog.png`."""

import re
from collections import Counter

from core.dataset.items import Item
from core.dataset.names import clean, parent_of
from core.dataset.readers.parts import is_no_class
from core.dataset.readers.reading import Folder, Reading, stem_of

_NUMBER_AFTER = re.compile(r"(.*?[^\W\d_].*?)(?:[ _.-]+\(?\d+\)?)+|(.*[^\W\d_])\(?\d+\)?")
_NUMBER_BEFORE = re.compile(r"\d+[ _.-]+(\D*[^\W\d_])")
_TWO_NUMBERS = re.compile(r"(\d+)[ _.-]+\d+")
_FROM_A_CAMERA = frozenset({
    "dsc", "dscn", "dscf", "pxl", "dji", "gopr", "mvimg", "p", "photo", "picture", "pic", "frame",
    "screenshot", "scan", "untitled", "file", "download",
})  # fmt: skip


def label_in(path: str) -> str | None:
    """The name without its number. None if that leaves nothing that could be a class."""
    stem = clean(stem_of(path.rpartition("/")[2])).strip()
    found = (
        _NUMBER_AFTER.fullmatch(stem)
        or _NUMBER_BEFORE.fullmatch(stem)
        or _TWO_NUMBERS.fullmatch(stem)
    )
    label = found[found.lastindex or 1] if found else stem if stem[-1:].isalpha() else ""
    generic = label.casefold() in _FROM_A_CAMERA or (
        is_no_class(label) and label.casefold() != "train"
    )
    return label if label and not generic else None


def likely_classes(folder: Folder) -> list[str]:
    """The commonest first, if the names look like labels: most give one, and those repeat."""
    paths = [path for path in folder.images if folder.parts[parent_of(path)] in (None, "train")]
    counts = Counter(label for path in paths if (label := label_in(path)) and not label.isdigit())
    repeated = [label for label, count in counts.most_common() if count >= 3]
    enough = sum(counts[label] for label in repeated) >= 0.8 * len(paths)
    return repeated if enough and len(repeated) > 1 else []


def read_file_names(folder: Folder) -> Reading:
    items = [
        Item(path, "", label, folder.parts[parent_of(path)] or "train")
        for path in folder.images
        if (label := label_in(path))
    ]
    return Reading("names", items)
