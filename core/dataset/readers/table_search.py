"""The tables that lie in a folder: which are about its images, and which belong together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import compress
from json import JSONDecodeError
from pathlib import PurePath

from core.dataset.names import words_of
from core.dataset.readers import doubts
from core.dataset.readers.columns import (
    Columns,
    columns_of,
    label_headings,
    says_label,
    split_column,
)
from core.dataset.readers.parts import parsed
from core.dataset.readers.reading import Folder, Reading, by_depth
from core.dataset.readers.records import Cells
from core.dataset.readers.sheets import Sheet, key_of
from core.dataset.readers.split_lists import parts_by
from core.dataset.readers.tables import part_of, read_tables, with_image_column
from core.dataset.readers.unused import why_refused
from core.dataset.walk import TABLE_ENDINGS, WORKBOOK_ENDINGS
from core.runtime.errors import Question, Refusal

MOST_IN_VAIN = 40  # Of one ending. Thousands of captions may lie beside the images.


class Tables:
    """Opened once, for their labels and for their split."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.unused: dict[str, str] = {}
        """Those that can give no labels, each with the reason."""
        self._refusals: list[Refusal] = []
        self._joined: dict[str, list[str]] = defaultdict(list)
        opened = [*self._opened()]
        # Ids may look like the names of numbered files.
        by_ids = [s for s, image in opened if not image or doubts.goes_by_numbers(s, image)]
        sheets = [(self._with(by_ids, sheet, image), image) for sheet, image in opened if image]
        joined = {path for paths in self._joined.values() for path in paths}
        self._sheets = [(sheet, image) for sheet, image in sheets if sheet.path not in joined]
        self._sheets.sort(key=lambda own: _precedence(own[0]))

    def labels(self, column: str | None = None, known: Collection[str] = ()) -> Reading | None:
        """From the first that has labels, and all others with the same column."""
        column = column or self._folder.settings.label_column
        tables: list[tuple[Sheet, Columns]] = []
        for sheet, image in self._sheets:
            has_better = known or (tables and not doubts.is_scored(tables[0][0]))
            if has_better and doubts.is_scored(sheet):
                continue
            if tables and not known:
                same = {key_of(name): name for name in sheet.columns if name != image}
                own = [same[key] for key in map(key_of, tables[0][1].labels) if key in same]
                if own and sheet.has_headings == tables[0][0].has_headings:
                    first = tables[0][1]
                    former = first.former if first.former in sheet.columns else None
                    columns = columns_of(sheet, image, own[0])
                    tables.append((sheet, columns._replace(labels=tuple(own), former=former)))
            elif column or not sheet.is_document or doubts.is_of_labels(self._folder, sheet, image):
                columns = columns_of(sheet, image, column, known)
                tables += [(sheet, columns)] * bool(columns.labels)
        if not known and (
            asked := [r for r in self._refusals if not tables or isinstance(r, Question)]
        ):
            raise asked[0]
        if not tables:
            return None
        reading = read_tables(self._folder, tables)
        reading.files += [path for sheet, _ in tables for path in self._joined[sheet.path]]
        reading.is_ours = all(sheet.is_ours for sheet, _ in tables)
        reading.doubt = "" if column else doubts.doubt_about(*tables[0], reading)
        return reading

    def have_label_columns(self) -> bool:
        return any(label_headings(s) and not doubts.is_scored(s) for s, _ in self._sheets)

    def split(self) -> tuple[dict[str, str], list[str]]:
        """By image, its part; and the files that say so. Of splits that overlap, the first."""
        families = defaultdict(list)
        for sheet, image in sorted(self._sheets, key=lambda own: (len(own[0].path), own[0].path)):
            heading, name = split_column(sheet, [image]), PurePath(sheet.path).stem
            if not sheet.is_ours and (heading or parsed(name)[0] in ("train", "val", "test")):
                family = sheet.path if heading else (parsed(name)[1], *re.findall(r"\d+", name))
                families[family].append((sheet, image, heading))
        found, files = dict[str, str](), list[str]()
        for lists in families.values():
            if len(found) == len(self._folder.images):
                break
            parts = parts_by(self._folder, lists)
            if {"val", "test"} & set(parts.values()) and found.keys().isdisjoint(parts):
                found |= parts
                files += (sheet.path for sheet, _, _ in lists)
        splits = [p for own in files for p in self._joined[own] if "split" in p.casefold()]
        return found, files + splits

    def _opened(self) -> Iterator[tuple[Sheet, str | None]]:
        paths = by_depth(self._folder.ending_in(*TABLE_ENDINGS, ".txt", ".lst", ".list", ".json"))
        paths.sort(key=lambda path: not path.lower().endswith(TABLE_ENDINGS))
        in_vain = Counter[str]()
        for path in sorted(paths, key=lambda path: not doubts.is_promising(path)):
            if in_vain[ending := PurePath(path).suffix.lower()] >= MOST_IN_VAIN:
                continue
            in_vain[ending] += 1
            try:
                sheet, image = with_image_column(self._folder, path)
            except Refusal as refusal:
                is_broken = isinstance(refusal.__cause__, JSONDecodeError)
                is_broken = is_broken and doubts.is_promising(path)
                is_sidecar = self._folder.lookup.namesakes([PurePath(path).stem])[0]
                is_asked = isinstance(refusal, Question) and not is_sidecar
                if ending in TABLE_ENDINGS or is_asked or is_broken:
                    self.unused[path] = why_refused(self._folder, path, refusal)
                    self._refusals += [refusal] * (ending in {*TABLE_ENDINGS} - {*WORKBOOK_ENDINGS})
                continue
            image = None if image and doubts.is_chance(sheet, image) else image
            if not image and ending in TABLE_ENDINGS and label_headings(sheet):
                self.unused[path] = "none of its columns names these images"
            if why := doubts.why_no_labels(sheet):
                self.unused |= {path: why} if image else {}
            else:
                in_vain[ending] -= bool(
                    image and (sheet.length > 1 or any(map(says_label, sheet.columns)))
                )
                yield _headed(sheet, image), image

    def _with(self, others: list[Sheet], sheet: Sheet, image: str) -> Sheet:
        """A list of images with ids gains the columns of the tables that go by those ids."""
        for other in others if not label_headings(sheet) and sheet not in others else ():
            if joined := _joined(sheet, image, other):
                sheet = joined
                self._joined[sheet.path].append(other.path)
        return sheet


def _headed(sheet: Sheet, image: str | None) -> Sheet:
    """Of two columns with no headings, as in CUB's files, the file's name tells the second."""
    if sheet.has_headings or len(sheet.columns) != 2 or image == "column 2":
        return sheet
    keys, values = sheet.columns.values()
    words = words_of(PurePath(sheet.path).stem)
    if "partition" in words:
        return sheet._replace(columns={"column 1": keys, "partition": values})
    if "split" in words and set(values) == {"0", "1"}:
        return sheet._replace(columns={"column 1": keys, "is_train": values})
    return sheet


def _joined(sheet: Sheet, image: str, other: Sheet) -> Sheet | None:
    """None unless it adds labels or a split. A file with no headings must list every id."""
    cells = other.columns
    if not other.has_headings and len(cells) == 2 and "label" in other.path.casefold():
        cells = dict(zip(("column 1", "label"), cells.values(), strict=True))
    if not (any(map(says_label, cells)) or split_column(other)):
        return None
    keys = {key_of(name): name for name in cells}
    for own, ids in sheet.columns.items():
        key = keys.get(f"image{key_of(own)}") or keys.get(key_of(own))
        if own == image or not key or not key_of(own).endswith(("id", "column1")):
            continue
        places = {one.strip(): place for place, one in enumerate(ids)}
        given = [*map(str.strip, cells[key])]  # Camtrap DP leaves it empty for a whole event.
        rows = [places[one] for one in given if one in places]
        if (
            len(places) == len(ids)
            and 0 < len(rows) == sum(map(bool, given))
            and (own != "column 1" or len(rows) == len(ids))
        ):
            left = {name: [column[row] for row in rows] for name, column in sheet.columns.items()}
            right: Cells = {name: [*compress(column, given)] for name, column in cells.items()}
            return sheet._replace(columns=right | left, blanks=other.blanks)
    return None


def _precedence(sheet: Sheet) -> tuple[bool, bool, bool, int]:
    named = any(map(says_label, sheet.columns))
    return doubts.is_scored(sheet), part_of(sheet) not in (None, "train"), not named, -sheet.length
