"""How far a table that was found unasked is believed to hold the set's labels."""

import re
from pathlib import PurePath

from core.dataset.names import words_of
from core.dataset.readers.class_names import is_called_names
from core.dataset.readers.columns import Columns, label_headings, says_label, share_with_one
from core.dataset.readers.parts import parsed
from core.dataset.readers.reading import NO_IMAGE, SCORED, Folder, Reading
from core.dataset.readers.sheets import IMAGE_WORDS, Sheet, is_number, key_of
from core.dataset.readers.unused import speaks_of_labels

NOT_PLAIN = "none of its columns is plainly a label"
_SCORE = re.compile("conf(idence)?|prob(ability)?|score")
_FRACTION = re.compile(r"\s*0?[.,]\d*[1-9]")
_PLAIN_FILE = re.compile("labels?|class(es)?|gt|(ground)?truth")
_OF_BOXES = ("name", "object", "objectname", "type")  # Beside a box, these say its class.
_SAMPLE = 50


def why_no_labels(sheet: Sheet) -> str:
    if sheet.is_predictions or sheet.columns.keys() >= {"image_id", "bbox", "score"}:
        return "it holds a model's predictions"
    if any(cells[0].startswith("<loc") for cells in sheet.columns.values() if cells):
        return "it is in PaliGemma's form, which is not read; export it as COCO"
    return "it is a contest's sample of answers" * ("submission" in sheet.path.casefold())


def doubt_about(sheet: Sheet, columns: Columns, reading: Reading) -> str:
    """Why it would not be put before class folders, if there is a reason."""
    if 2 * reading.problems[NO_IMAGE] > sheet.length and goes_by_numbers(sheet, columns.image):
        return "most of its ids name no image, so it may be about other things"
    if not _is_plain(sheet, columns):
        return NOT_PLAIN
    return SCORED * is_scored(sheet)


def is_scored(sheet: Sheet) -> bool:
    """Whether it looks like some model's answers, by its name or by a column of scores."""
    if any(word.startswith("predict") or word in ("pred", "preds") for word in _words(sheet)):
        return True
    return not _is_called_labels(sheet) and any(
        _SCORE.fullmatch(key_of(heading.rpartition(".")[2]))
        and not heading.startswith("predictions.")  # FiftyOne's lie beside the true labels.
        and any(map(_FRACTION.match, cells[:: len(cells) // _SAMPLE + 1]))
        for heading, cells in sheet.columns.items()
    )


def is_promising(path: str) -> bool:
    name = PurePath(path).stem
    return speaks_of_labels(name) or bool(parsed(name)[0])


def goes_by_numbers(sheet: Sheet, image: str) -> bool:
    return all(map(is_number, sheet.columns[image]))


def is_chance(sheet: Sheet, image: str) -> bool:
    """Whether nothing but its numbers ties it to the images, as with the epochs in a log."""
    if not goes_by_numbers(sheet, image):
        return False
    if set(sheet.columns[image]) == {"0", "1"} and sheet.length > 2 and not sheet.has_headings:
        return True
    if is_called_names(sheet.path) and "label" not in sheet.path.casefold():
        return all(len(set(cells)) == len(cells) for cells in sheet.columns.values())
    if not sheet.has_headings or label_headings(sheet) or speaks_of_labels(sheet.path):
        return False
    part, other_words = parsed(PurePath(sheet.path).stem)
    return set(words_of(image)).isdisjoint(IMAGE_WORDS) and not (part and not other_words)


def is_of_labels(folder: Folder, sheet: Sheet, image: str) -> bool:
    """Whether a JSON object is mostly about images, and names their labels or has a few values."""
    if 2 * sum(map(bool, folder.lookup.namesakes(sheet.columns[image]))) <= sheet.length:
        return False
    if sheet.has_headings or len(sheet.columns) != 2:
        return any(map(says_label, sheet.columns))
    return 1 < min(len(set(cells)) for cells in sheet.columns.values()) <= sheet.length / 2


def _is_plain(sheet: Sheet, columns: Columns) -> bool:
    """By the column's name, or else by the file's."""
    heading = columns.labels[0]
    if _is_called_labels(sheet) or columns.ranks:
        return True
    if columns.labels[1:]:
        return share_with_one(sheet, columns.labels) >= 0.9
    if not sheet.has_headings:
        return bool(columns.box) or is_promising(sheet.path)
    if columns.box and key_of(heading.rpartition(".")[2]) in _OF_BOXES:
        return True
    return heading in label_headings(sheet) and key_of(heading) != "tags"  # A photo site's.


def _is_called_labels(sheet: Sheet) -> bool:
    return any(map(_PLAIN_FILE.fullmatch, _words(sheet)))


def _words(sheet: Sheet) -> list[str]:
    return words_of(PurePath(sheet.path).stem)
