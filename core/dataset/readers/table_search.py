"""The tables that lie in a folder: which are about its images, and which belong together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from json import JSONDecodeError
from pathlib import PurePath

from core.dataset.names import words_of
from core.dataset.readers.cells import parts_in
from core.dataset.readers.columns import (
    Columns,
    columns_of,
    label_headings,
    says_label,
    split_column,
)
from core.dataset.readers.parts import parsed
from core.dataset.readers.reading import Folder, Reading, by_depth
from core.dataset.readers.sheets import Sheet, is_number, key_of
from core.dataset.readers.tables import images_in, part_of, read_tables, with_image_column
from core.dataset.readers.unused import speaks_of_labels, why_refused
from core.dataset.walk import TABLE_ENDINGS, WORKBOOK_ENDINGS
from core.runtime.errors import Question, Refusal

NOT_PLAIN = "none of its columns is plainly a label"
_MOST_IN_VAIN = 40  # Of one ending. Thousands of captions may lie beside the images.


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
        by_ids = [s for s, image in opened if not image or all(map(is_number, s.columns[image]))]
        sheets = [(self._with(by_ids, sheet, image), image) for sheet, image in opened if image]
        joined = {path for paths in self._joined.values() for path in paths}
        self._sheets = [(sheet, image) for sheet, image in sheets if sheet.path not in joined]
        self._sheets.sort(key=lambda own: _precedence(own[0]))

    def labels(self, column: str | None = None, known: Collection[str] = ()) -> Reading | None:
        """From the first that has labels, and all others with the same column."""
        column = column or self._folder.settings.label_column
        tables: list[tuple[Sheet, Columns]] = []
        for sheet, image in self._sheets:
            if tables and not known:
                same = {key_of(name): name for name in sheet.columns if name != image}
                own = [same[key] for key in map(key_of, tables[0][1].labels) if key in same]
                if own and sheet.has_headings == tables[0][0].has_headings:
                    first = tables[0][1]
                    former = first.former if first.former in sheet.columns else None
                    columns = columns_of(sheet, image, own[0])
                    tables.append((sheet, columns._replace(labels=tuple(own), former=former)))
            elif column or not sheet.is_document or _is_of_labels(self._folder, sheet, image):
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
        reading.doubt = "" if column or _is_plain(*tables[0]) else NOT_PLAIN
        return reading

    def are_ours(self, paths: Collection[str]) -> bool:
        return {sheet.path for sheet, _ in self._sheets if sheet.is_ours} >= set(paths)

    def have_label_columns(self) -> bool:
        return any(label_headings(sheet) for sheet, _ in self._sheets)

    def split(self) -> tuple[dict[str, str], list[str]]:
        """By image, its part; and the files that say so. Of several splits, the first."""
        families = defaultdict(list)
        for sheet, image in sorted(self._sheets, key=lambda own: (len(own[0].path), own[0].path)):
            heading, name = split_column(sheet, [image]), PurePath(sheet.path).stem
            if not sheet.is_ours and (heading or parsed(name)[0] in ("train", "val", "test")):
                family = sheet.path if heading else (parsed(name)[1], *re.findall(r"\d+", name))
                families[family].append((sheet, image, heading))
        for lists in families.values():
            parts: dict[str, str] = {}
            for sheet, image, heading in lists:
                told = parts_in(sheet, heading, Reading("table"))
                for path, part in zip(
                    images_in(self._folder, sheet, image, told), told, strict=True
                ):
                    if path and parts.get(path, "train") == "train":
                        parts[path] = part or part_of(sheet) or "train"
            if {"val", "test"} & set(parts.values()):
                paths = [sheet.path for sheet, _, _ in lists]
                splits = (p for own in paths for p in self._joined[own] if "split" in p.casefold())
                return parts, [*paths, *splits]
        return {}, []

    def _opened(self) -> Iterator[tuple[Sheet, str | None]]:
        paths = by_depth(self._folder.ending_in(*TABLE_ENDINGS, ".txt", ".lst", ".json"))
        paths.sort(key=lambda path: not path.lower().endswith(TABLE_ENDINGS))
        in_vain = Counter[str]()
        for path in sorted(paths, key=lambda path: not _is_promising(path)):
            if in_vain[ending := PurePath(path).suffix.lower()] >= _MOST_IN_VAIN:
                continue
            in_vain[ending] += 1
            try:
                sheet, image = with_image_column(self._folder, path)
            except Refusal as refusal:
                is_broken = isinstance(refusal.__cause__, JSONDecodeError) and _is_promising(path)
                if ending in TABLE_ENDINGS or isinstance(refusal, Question) or is_broken:
                    self.unused[path] = why_refused(self._folder, path, refusal)
                    self._refusals += [refusal] * (ending in {*TABLE_ENDINGS} - {*WORKBOOK_ENDINGS})
                continue
            if why := _why_no_labels(sheet):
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
    if "split" in words_of(PurePath(sheet.path).stem) and set(values) == {"0", "1"}:
        return sheet._replace(columns={"column 1": keys, "is_train": values})
    if all(parsed(value)[0] for value in set(values)) and len(set(values)) > 1:
        return sheet._replace(columns={"column 1": keys, "split": values})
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
        rows = [places[one] for one in map(str.strip, cells[key]) if one in places]
        if (
            len(places) == len(ids)
            and len(rows) == other.length
            and (own != "column 1" or len(rows) == len(ids))
        ):
            left = {name: [column[row] for row in rows] for name, column in sheet.columns.items()}
            return sheet._replace(columns=cells | left, blanks=other.blanks)
    return None


def _why_no_labels(sheet: Sheet) -> str:
    if sheet.is_predictions or sheet.columns.keys() >= {"image_id", "bbox", "score"}:
        return "it holds a model's predictions"
    return "it is a contest's sample of answers" * ("submission" in sheet.path.casefold())


def _precedence(sheet: Sheet) -> tuple[bool, bool, int]:
    named = any(map(says_label, sheet.columns))
    return part_of(sheet) not in (None, "train"), not named, -sheet.length


def _is_promising(path: str) -> bool:
    name = PurePath(path).stem
    return speaks_of_labels(name) or bool(parsed(name)[0])


def _is_of_labels(folder: Folder, sheet: Sheet, image: str) -> bool:
    """Whether a JSON object is mostly about images, and names their labels or has a few values."""
    if 2 * sum(map(bool, folder.lookup.namesakes(sheet.columns[image]))) <= sheet.length:
        return False
    if sheet.has_headings or len(sheet.columns) != 2:
        return any(map(says_label, sheet.columns))
    return 1 < min(len(set(cells)) for cells in sheet.columns.values()) <= sheet.length / 2


def _is_plain(sheet: Sheet, columns: Columns) -> bool:
    """By the column's name, or else by the file's."""
    if (
        columns.labels[1:]
        or columns.box
        or columns.ranks
        or columns.labels[0] in label_headings(sheet)
    ):
        return True
    name = PurePath(sheet.path).stem
    return speaks_of_labels(name) or (not sheet.has_headings and bool(parsed(name)[0]))
