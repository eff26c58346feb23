"""A table's cells and headings, from a file as people save it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from operator import itemgetter
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from core.dataset.names import words_of
from core.dataset.readers.files_by_name import NAMES_AN_IMAGE
from core.dataset.readers.parts import PLAIN_NAMES, parsed
from core.dataset.readers.reading import Folder
from core.dataset.readers.records import LIST_MARK, Cells, cells_in, parsed_json, unfolded
from core.dataset.walk import UNREAD_LABELS, WORKBOOK_ENDINGS
from core.runtime.errors import Refusal, reason
from core.runtime.table import as_written

IMAGE_WORDS = (
    "file", "filename", "filepath", "filepaths", "path", "image", "img", "photo", "id", "name",
)  # fmt: skip
OWN_COLUMNS = ("path", "label", "split", "groups", "original_label")
"""How an exported data set's table begins."""
MANIFEST = "manifest.csv"
OWN_BOX = ("x", "y", "width", "height")
SEAL = "as_exported"
EXPORTED = frozenset({
    *OWN_COLUMNS, *OWN_BOX, SEAL, "labelled_by", "source",
    "confidence", "runner_up", "runner_up_probability", "unfamiliar", "error", "accepted", "group",
})  # fmt: skip
"""Every heading of a data set's table, a manifest or predictions, but for metadata."""
METADATA_MARK = "metadata:"
"""In our tables it comes before a name of metadata that would be taken for something else."""
NO_VALUE = frozenset({"NA", "null", "NULL"})
"""What R and databases write for none. In quotes, and in JSON, they are text."""

_SAMPLE = 200
_LISTED_BOX = re.compile(r"\.[a-zA-Z]{3,4} +(-?[\d.]+,){4}\d+(\s|$)")
_ID = re.compile(r"\d+|[\da-f]{8}-[\da-f-]{27}")
_HEADS = re.compile(r"\b(class|label|groups)\b", re.IGNORECASE)
_TYPES = ("[t]", "[f]")  # EcoTaxa has a row of them under the heading.
_MOST_COLUMNS = 5_000

_Rows = Sequence[Sequence[str]]
_IsImage = Callable[[str], object]


class Sheet(NamedTuple):
    path: str
    columns: Cells
    """By heading. Cells keep the spaces around them."""
    blanks: frozenset[str] = frozenset()
    """Those of `NO_VALUE` that may mean none here."""
    classes: tuple[str, ...] = ()
    """The names that it gives for its numbered labels."""
    is_document: bool = False
    """Whether it was drawn from a JSON object, which may be about anything."""

    @property
    def is_ours(self) -> bool:
        """Whether it was exported from a project, so that every name is just as it is meant."""
        return self.columns.keys() >= set(OWN_COLUMNS)

    @property
    def is_predictions(self) -> bool:
        """Whether it has our own classifier's answers."""
        return self.columns.keys() >= {"label", "confidence", "runner_up"}

    @property
    def has_headings(self) -> bool:
        return not all(name.startswith("column ") for name in self.columns)

    @property
    def length(self) -> int:
        return max(map(len, self.columns.values()), default=0)


def read_sheet(folder: Folder, path: str, is_image: _IsImage) -> Sheet:
    ending = "." + path.lower().rpartition(".")[2]
    if ending in UNREAD_LABELS:
        raise Refusal(f"{folder.root / path} is {unread_labels(ending)}.")
    try:
        if ending in WORKBOOK_ENDINGS:
            return Sheet(path, _workbook(folder.content(path), is_image), NO_VALUE)
        text = folder.text(path)
        if ending in (".json", ".jsonl", ".ndjson"):
            content = parsed_json(text, lines=ending != ".json")
            is_document = isinstance(content, dict)
            classes = content.get("classes") if is_document else None
            names = tuple(map(str, classes)) if isinstance(classes, list) else ()
            return Sheet(path, cells_in(content, 20 * len(text)), frozenset(), names, is_document)
        blanks = frozenset(word for word in NO_VALUE if f'"{word}"' not in text)
        return Sheet(path, _text_table(text, is_image), blanks)
    except (csv.Error, ValueError, RecursionError, CalamineError) as error:
        raise Refusal(f"{folder.root / path} is not a whole table: {reason(error)}.") from error


def read_plain_sheet(folder: Folder, path: str, is_known: _IsImage, limit: int) -> Sheet:
    """Of a table that is not about images. It has headings, unless one would be `is_known`."""

    def cells(rows: _Rows) -> Cells:
        start = next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
        is_data = (
            rows and any(map(is_known, rows[start])) and not _HEADS.search(" ".join(rows[start]))
        )
        return _columns(rows[start:], int(bool(rows) and not is_data))

    try:
        if path.lower().endswith(WORKBOOK_ENDINGS):
            book = CalamineWorkbook.from_filelike(io.BytesIO(folder.content(path, limit)))
            tabs = [_filled(_texts(book.get_sheet_by_name(name))) for name in book.sheet_names]
            best = max(tabs, key=lambda rows: sum(any(map(is_known, row)) for row in rows))
            return Sheet(path, cells(best), NO_VALUE)
        text = folder.text(path, limit)
        heads = text[:100_000].splitlines()[:_SAMPLE]
        delimiter = max(",;\t|", key=lambda mark: sum(mark in line for line in heads))
        return Sheet(path, cells(_whole_rows(text, delimiter)), NO_VALUE)
    except (csv.Error, ValueError, CalamineError) as error:
        raise Refusal(f"{folder.root / path} is not a whole table: {reason(error)}.") from error


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def metadata_name(heading: str) -> str:
    return re.sub(f"(?i)^{METADATA_MARK}", "", as_written(heading))


def unread_labels(ending: str) -> str:
    return f"a {UNREAD_LABELS[ending]} file, which is not read; save its labels as CSV"


def _text_table(text: str, is_image: _IsImage) -> Cells:
    if text.startswith(",".join(OWN_COLUMNS)):
        return _columns(_whole_rows(text, ","), 1)
    if _LISTED_BOX.search(text[:10_000]):
        return _listed_boxes(text)
    delimiter = _delimiter(text, is_image)
    rows = _whole_rows(text, delimiter)
    if delimiter == " ":
        rows = _as_list(rows, is_image)
    if (width := max(map(len, rows), default=0)) * len(rows) > 20 * len(text):
        raise ValueError(f"a row has {width:,} cells")
    return unfolded(_columns(rows, _first_data_row(rows, is_image)))


def _listed_boxes(text: str) -> Cells:
    """As Keras's YOLO has them: an image, and then each of its boxes as `x1,y1,x2,y2,class`."""
    rows = [["image", "x1", "y1", "x2", "y2", "class"]]
    for line in filter(str.strip, text.splitlines()):
        name, *boxes = re.split(r" +(?=-?[\d.]+,)", line.strip())
        rows += ([name, *box.split(",")] for box in boxes or [""])
    return _columns(rows, 1)


def _workbook(content: bytes, is_image: _IsImage) -> Cells:
    """The tabs that name images, one under another. Their titles may be the split, or folders."""
    book, tabs = CalamineWorkbook.from_filelike(io.BytesIO(content)), dict[str, Cells]()
    for tab in book.sheets_metadata:
        if tab.visible == SheetVisibleEnum.Visible:
            rows = _filled(_texts(book.get_sheet_by_name(tab.name)))
            tabs[tab.name] = _columns(rows, _first_data_row(rows, is_image))
    naming = {
        title: cells
        for title, cells in tabs.items()
        if any(is_image(cell) for own in cells.values() for cell in own[:: len(own) // _SAMPLE + 1])
    }
    if len(naming) < 2:
        return next(iter((naming or tabs).values()), {})
    lengths = {title: len(next(iter(cells.values()))) for title, cells in naming.items()}
    stacked: Cells = {
        name: [
            cell for title, own in naming.items() for cell in own.get(name, [""] * lengths[title])
        ]
        for name in dict.fromkeys(name for cells in naming.values() for name in cells)
    }
    titles = [title for title in naming for _ in range(lengths[title])]
    if all(parsed(title)[0] for title in naming):
        stacked.setdefault("split", titles)
    elif any(isinstance(is_image(cells[0]), list) for cells in stacked.values()):
        stacked.setdefault("folder", titles)  # Several images have that name.
    return stacked


def _texts(tab: CalamineSheet) -> list[list[str]]:
    """A cell that is merged down some rows counts in each."""
    rows = [
        [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]
        for row in tab.to_python(skip_empty_area=False)
    ]
    for (top, left), (bottom, _) in tab.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _columns(rows: _Rows, start: int) -> Cells:
    if (width := max(map(len, rows), default=0)) > _MOST_COLUMNS:
        raise ValueError(f"a row has {width:,} cells")
    headings, columns = rows[start - 1] if start else [], Cells()
    start += any(row[0] in _TYPES for row in rows[start : start + 1])
    rows = rows[start:]
    if min(map(len, rows), default=width) < width:
        rows = [(*row, *[""] * (width - len(row))) for row in rows]
    cells = ([*map(itemgetter(place), rows)] for place in range(width))
    for number, (heading, column) in enumerate(zip_longest(headings, cells), 1):
        name = " ".join((heading or "").split()).removeprefix("# ")
        if column and (heading or any(column)):
            columns[name if name and name not in columns else f"column {number}"] = column
    return columns


def _filled(rows: Iterable[Sequence[str]]) -> _Rows:
    """As tuples, which the garbage collector soon stops looking at."""
    return [tuple(row) for row in rows if (row and row[0].strip()) or "".join(row).strip()]


def _whole_rows(text: str, delimiter: str) -> _Rows:
    rows = _filled(_rows(text, delimiter))
    if rows and "\n" in rows[-1][-1] and text.count('"') % 2:
        raise ValueError(f"a quote in the row that begins {rows[-1][0][:60]!r} is never closed")
    return rows


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _delimiter(text: str, is_image: _IsImage) -> str:
    """The one under which most rows have several cells, of which one names an image."""

    merits = {}
    for delimiter in ",;\t| ":
        rows = [*islice(_rows(text[:100_000], delimiter), _SAMPLE)]
        if delimiter == " ":
            listed = (r for r in rows if r and (_ID.fullmatch(r[0]) or not is_image(" ".join(r))))
            rows = [_with_whole_name(row, is_image) for row in listed]
        cut = [row for row in rows if len(row) > 1]
        naming = (any(map(is_image, row)) for row in cut if not _is_heading(row))
        merits[delimiter] = sum(naming), len(cut) if delimiter != " " else min(len(cut), 0.5)
        if merits[delimiter][0] > 0.9 * len(rows):
            break
    return max(merits, key=merits.__getitem__)


def _is_heading(row: Sequence[str]) -> bool:
    """Even where a file is called image.jpg."""
    cells = [cell.strip().casefold() for cell in row]
    return any(cell in IMAGE_WORDS for cell in cells) and not any(map(NAMES_AN_IMAGE.search, cells))


def _with_whole_name(words: list[str], is_image: _IsImage) -> list[str]:
    """A file's name may have spaces in it, and an id before it."""
    last = next((place for place, word in enumerate(words) if NAMES_AN_IMAGE.search(word)), 0)
    if last and not (is_image(words[last]) and (last == len(words) - 1 or _ID.fullmatch(words[0]))):
        for first in (0, 1):
            if is_image(name := " ".join(words[first : last + 1])):
                return [*words[:first], name, *words[last + 1 :]]
    return words


def _as_list(rows: _Rows, is_image: _IsImage) -> _Rows:
    """Lines of words. After an image's name the rest is its label, unless that makes columns."""
    rows = [_with_whole_name([word for word in row if word], is_image) for row in rows]
    if (
        rows
        and len(rows[0]) > 2
        and not any(map(is_image, rows[0]))
        and len(set(map(len, rows))) == 1
    ):
        return rows  # They have headings.
    rests = [row[1:] for row in rows[: _SAMPLE * 10] if is_image(row[0]) and row[1:]]
    if max(map(len, rests), default=0) < 2:
        return rows
    columns = [set(own) for own in zip(*rests, strict=False)]
    if len(set(map(len, rests))) == 1 and (
        any(all(map(is_number, own)) or own <= PLAIN_NAMES.keys() for own in columns)
        or len(set(map(tuple, rests))) > max(map(len, columns))
    ):
        return rows
    mark = LIST_MARK if all(is_number(word) for rest in rests for word in rest) else " "
    return [[row[0], mark.join(row[1:])] for row in rows]


def is_number(word: str) -> bool:
    return word.lstrip("-").replace(".", "", 1).isdigit()


def _first_data_row(rows: Sequence[Sequence[str]], is_image: _IsImage) -> int:
    """The heading stands just above it, under any title. It is 0 if there is no heading."""

    def names_a_file(row: Sequence[str]) -> bool:
        if any(NAMES_AN_IMAGE.search(cell.strip()) for cell in row):
            return True
        return not _is_heading(row) and any(map(is_image, row))

    def filled(row: Sequence[str]) -> int:
        return sum(bool(cell.strip()) for cell in row)

    top = rows[:_SAMPLE]
    usual = sorted(map(filled, top))[len(top) // 2] if top else 0
    first = next(
        (i for i, row in enumerate(top) if filled(row) >= usual and names_a_file(row)), len(top)
    )
    above = [index for index in range(first) if filled(top[index]) > 1]
    for index in reversed(above):
        words = (words_of(cell) for cell in top[index] if not any(map(str.isdigit, cell)))
        if any(word in IMAGE_WORDS for own in words for word in own):
            return index + 1
    below = {(place, cell) for row in top[first:] for place, cell in enumerate(row) if cell}
    unlike = [index for index in above if below.isdisjoint(enumerate(top[index]))]
    if first == len(top):  # It may be a list that goes by ids.
        unlike = [index for index in unlike[:1] if not any(map(str.isdigit, top[index][0]))]
    return unlike[-1] + 1 if unlike else 0
