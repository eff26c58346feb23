"""The files that look like labels and gave none, so that none is passed over in silence."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath

from core.dataset.names import parent_of, some_names, words_of
from core.dataset.readers.parts import parsed
from core.dataset.readers.reading import Folder
from core.dataset.readers.sheets import unread_labels
from core.dataset.scan import NOT_USED
from core.dataset.walk import UNREAD_LABELS, WORKBOOK_ENDINGS, Skipped
from core.runtime.errors import Refusal

_WORDS = frozenset({
    "label", "labels", "labelmap", "imagelabels", "annotation", "annotations", "annos", "anno",
    "class", "classes", "categories", "gt", "truth", "groundtruth", "boxes", "bbox", "split",
    "splits", "synsets", "setid",
})  # fmt: skip
_OF_TABLES = (".parquet", ".arrow", ".feather", ".mat", ".numbers", ".xlsb", ".tfrecord", ".ddb")
_MARKS = re.compile(
    r"""["'<](label|labels|class|classTitle|category|bbox|bndbox|shapes|objects?|regions)\W"""
    r"|<dc:subject"
    r"|^\w+([ ,]-?\d+\.?\d*){4,}",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\s,;|\"'<>=:()\[\]{}]+")
# A path with spaces. Its length is checked first, or a mask's long line would take seconds.
_QUOTED = re.compile(
    r"""(?<=["'>])(?=[^"'<>\n]{1,1000}["'<])[^"'<>\n]+ [^"'<>\n]+\.\w{3,4}(?=["'<])"""
)
_ONE_LABEL = re.compile(r"\s*[^\s.{]+( [^\s.]+){0,2}\s*")  # A caption has more words.
_HEAD = 100_000
_LOOKED_AT = 5  # Of many files of one kind in one folder.


def speaks_of_labels(name: str) -> bool:
    return not _WORDS.isdisjoint(words_of(name))


def why_refused(folder: Folder, path: str, refusal: Refusal) -> str:
    """Its message as a reason, without the file's own name at the start."""
    text = str(refusal).removeprefix(f"{folder.root / path} ").removesuffix(".")
    return text.replace(f"{folder.root}/", "") if text == str(refusal)[:-1] else f"it {text}"


def unused_files(
    folder: Folder, used: Collection[str], reasons: Mapping[str, str], otherwise: str
) -> list[Skipped]:
    """Those with `reasons`, and all others that look like labels.

    `otherwise` is the reason for any that might have been read, if there is one.
    """
    kinds = defaultdict(list)
    for path in folder.documents:
        if path not in used and path not in reasons:
            kinds[parent_of(path), PurePath(path).suffix.lower()].append(path)
    found = [Skipped(path, why) for path, why in reasons.items() if path not in used]
    for (_, ending), paths in kinds.items():
        found += (Skipped(p, why) for p, why in _among(folder, paths, ending, otherwise) if why)
    return sorted(found)


def notes_on(unused: Iterable[tuple[str, str]]) -> list[str]:
    paths = defaultdict(list)
    for path, why in unused:
        paths[why].append(path)
    return [f"{NOT_USED} ({why}): {some_names(own)}." for why, own in paths.items()]


def _among(
    folder: Folder, paths: list[str], ending: str, otherwise: str
) -> Iterator[tuple[str, str]]:
    """Files that are named after images are judged by the first few."""
    stems = [PurePath(path).stem for path in paths]
    sidecars = [p for p, image in zip(paths, folder.lookup.namesakes(stems), strict=True) if image]
    first = (_why(folder, path, ending, otherwise, True) for path in sidecars[:_LOOKED_AT])
    yield from dict.fromkeys(sidecars, next(filter(None, first), "")).items()
    for path in sorted(set(paths).difference(sidecars), key=lambda p: not speaks_of_labels(p))[
        :200
    ]:
        yield path, _why(folder, path, ending, otherwise, False)


def _why(folder: Folder, path: str, ending: str, otherwise: str, is_sidecar: bool) -> str:
    """Empty if it does not look like labels."""
    part, other_words = parsed(PurePath(path).stem)
    is_part = part and not (other_words or is_sidecar or ending in (".yaml", ".yml"))
    named = speaks_of_labels(path) or bool(is_part)
    if ending in UNREAD_LABELS:
        return f"it is {unread_labels(ending)}" * (named or ending in _OF_TABLES)
    head = ""
    with suppress(OSError), (folder.root / path).open("rb") as file:
        head = file.read(_HEAD).replace(b"\0", b"").decode("latin-1")  # Enough to know names by.
    words = {*_WORD.findall(head), *_QUOTED.findall(head)}
    words = {word for word in words if not word.isdigit() or len(word) > 3}
    images = {str(found) for found in folder.lookup.namesakes([*words]) if found}
    marked = (is_sidecar or ending not in (".txt", "")) and _MARKS.search(head)
    looks = named or len(images) > 2 or marked or (is_sidecar and _ONE_LABEL.fullmatch(head))
    if not head.strip() or not looks or "readme" in path.casefold():
        return ""
    try:
        folder.text(path)
    except Refusal as refusal:
        if ending != ".xml" and ending not in WORKBOOK_ENDINGS:
            return why_refused(folder, path, refusal)
    return otherwise or (
        "no labels for these images were found in it; COCO, VOC, YOLO and tables are read"
    )
