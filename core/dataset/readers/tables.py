"""Tables of image and label: CSV, TSV and JSON Lines."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import repeat
from pathlib import PurePath
from typing import NamedTuple

from core.dataset.items import PARTS, Item
from core.dataset.names import clean, is_outside, loosely
from core.dataset.readers.boxes import Drawn, add_boxes
from core.dataset.readers.columns import Columns, columns_of, image_column, is_yes, key_of
from core.dataset.readers.parts import TO_PREDICT, parsed, part_in
from core.dataset.readers.reading import NO_IMAGE, Folder, Reading, by_depth, parent_of
from core.dataset.readers.sheets import LIST_MARK, Sheet, read_sheet
from core.runtime.errors import Question, Refusal
from core.runtime.table import as_written

ENDINGS = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson")
SEVERAL = "unlabelled: it has several labels"

_MOST_TRIED = 40
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
_NO_VALUE = frozenset({"", "nan", "NaN", "NA", "N/A", "#N/A", "null", "NULL", "<NA>"})

_Table = tuple[Sheet, Columns]


class Row(NamedTuple):
    place: int
    """In each of the sheet's columns."""
    path: str
    labels: tuple[str, ...]
    part: str
    """Empty if the row does not say."""
    groups: tuple[str, ...]
    box: tuple[float, ...] | None
    metadata: tuple[tuple[str, str], ...]


def find_tables(folder: Folder, known: Collection[str] = ()) -> Reading | None:
    """From every table that is about these images. A contest's sample answers are no labels."""
    paths = by_depth(folder.ending_in(*ENDINGS)) + by_depth(folder.ending_in(".txt", ".json"))
    sheets: list[tuple[Sheet, str]] = []
    refusals: list[Refusal] = []
    for path in [path for path in paths if "submission" not in path.casefold()][:_MOST_TRIED]:
        try:
            sheet, image = with_image_column(folder, path)
            sheets += [(sheet, image)] if image else []
        except Refusal as refusal:
            refusals += [refusal] * path.lower().endswith(ENDINGS)
    sheets.sort(
        key=lambda pair: (
            part_in(pair[0].path) not in (None, "train"),
            -len(pair[0].columns[pair[1]]),
        )
    )
    tables: list[_Table] = []
    for sheet, image in sheets:
        if tables and not known:  # One without the first's labels, as a test set's is, has none.
            same = {key_of(name): name for name in sheet.columns}
            own = [same[key] for key in map(key_of, tables[0][1].labels) if key in same]
            tables += (
                [(sheet, columns_of(sheet, image, own[0])._replace(labels=tuple(own)))]
                if own
                else []
            )
        elif (columns := columns_of(sheet, image, folder.settings.label_column, known)).labels:
            tables.append((sheet, columns))
    if refusals and not known and (not tables or any(isinstance(r, Question) for r in refusals)):
        raise refusals[0]
    if not tables:
        return None
    reading = _read(folder, tables)
    reading.notes += [str(refusal) for refusal in refusals if not known]
    return reading


def read_table(folder: Folder, path: str) -> Reading:
    sheet, image = with_image_column(folder, path)
    if not sheet.columns:
        raise Refusal(f"{path} has no rows. It needs one for each image, with its label.")
    if not image:
        example = f", such as {folder.images[0]}" if folder.images else ""
        raise Refusal(f"No column of {path} names the images in {folder.root}{example}.")
    columns = columns_of(sheet, image, folder.settings.label_column)
    if not columns.labels:
        raise Refusal(
            f"{path} has no column of labels among {', '.join(sheet.columns)}. "
            "If one of them is, name it with --label-column."
        )
    return _read(folder, [(sheet, columns)])


def with_image_column(folder: Folder, path: str) -> tuple[Sheet, str | None]:
    find = partial(folder.find, near=parent_of(path), part=_own_part(path))
    sheet = read_sheet(folder, path, find)
    if sheet.is_ours and any(folder.exactly(as_written(cell)) for cell in sheet.columns["path"]):
        return sheet, "path"
    return sheet, image_column(sheet, folder.settings.image_column, find)


def _own_part(path: str) -> str | None:
    """Of a table outside the folder, only the name counts."""
    return part_in(PurePath(path).name if PurePath(path).is_absolute() else path)


def rows_of(folder: Folder, sheet: Sheet, columns: Columns, reading: Reading) -> Iterator[Row]:
    """Those that name an image. The others are reported."""
    cells, near, own_part = sheet.columns, parent_of(sheet.path), _own_part(sheet.path)
    rows = zip(
        cells[columns.image],
        _labels(sheet, columns),
        _parts(sheet, columns.split, reading),
        cells[columns.groups] if columns.groups else repeat(""),
        _boxes(sheet, columns),
        _metadata(sheet, columns),
        strict=False,
    )
    for number, (name, labels, part, groups, box, others) in enumerate(rows):
        if not number % 50_000:
            folder.progress.report("Reading labels", number, len(cells[columns.image]))
        path = folder.exactly(as_written(name)) if sheet.is_ours else None
        if sheet.is_ours and not path and part == "left out" and not labels:
            continue  # A mask or a copy, which is set aside before any labels are read.
        if path := path or folder.find(as_written(name), near, None if part else own_part):
            yield Row(number, path, labels, part, _groups(groups, sheet.is_ours), box, others)
        elif name.strip() != columns.image:  # Tables that were joined repeat their headings.
            reading.report(name.strip() or f"{sheet.path}, row {number + 1}", NO_IMAGE)


def _read(folder: Folder, tables: Sequence[_Table]) -> Reading:
    reading = Reading("table", files=[sheet.path for sheet, _ in tables])
    by_image: dict[str, tuple[tuple[str, ...], str, str]] = {}
    drawn: dict[str, list[Drawn]] = defaultdict(list)
    metadata: dict[str, tuple[tuple[str, str], ...]] = {}
    for sheet, columns in tables:
        own_part = _own_part(sheet.path)
        for _, path, labels, part, groups, box, others in rows_of(folder, sheet, columns, reading):
            if not part:
                inside = folder.parts.get(parent_of(path))
                part = (own_part or inside if len(tables) > 1 else inside) or "train"
            if groups and len(labels) == 1:
                reading.parents[labels[0]] = groups
            if box:
                drawn[path].append(Drawn(labels[0] if labels else None, box, part, None, others))
            elif path not in by_image or not by_image[path][0]:
                by_image[path], metadata[path] = (labels, part, sheet.path), others
            elif labels and labels != by_image[path][0]:
                if by_image[path][2] != sheet.path:
                    raise _which_table(by_image[path][2], sheet.path, path)
                by_image[path] = (
                    tuple(dict.fromkeys(by_image[path][0] + labels)),
                    *by_image[path][1:],
                )
            elif (
                by_image[path][1] == "train"
            ):  # A list of all the images, and one of those that test.
                by_image[path] = by_image[path][0], part, sheet.path
    for path, (labels, part, _) in by_image.items():
        if len(labels) > 1:
            reading.report(path, SEVERAL)
        elif labels or part == "left out" or is_outside(path):
            label = labels[0] if labels else None
            reading.items.append(Item(path, "", label, part, metadata=metadata[path]))
    add_boxes(folder, reading, drawn)
    return reading


def _labels(sheet: Sheet, columns: Columns) -> Iterator[tuple[str, ...]]:
    if len(columns.labels) > 1:
        names = [clean(name) for name in columns.labels]
        rows = zip(*(sheet.columns[name] for name in columns.labels), strict=True)
        return map(
            cache(lambda row: tuple(n for n, cell in zip(names, row, strict=True) if is_yes(cell))),
            rows,
        )
    heading, cells = columns.labels[0], sheet.columns[columns.labels[0]]
    if sheet.is_ours:
        return ((clean(as_written(cell)),) * bool(cell) for cell in cells)
    plain = {cell: _label(cell) for cell in set(cells)}
    alone = set(plain.values())
    marks = "[|;, ]+" if key_of(heading) in ("labels", "tags", "classes") else r"\s*[|;,]\s*"

    def pieces(label: str) -> tuple[str, ...]:
        """A cell lists several only if each is also some image's one label."""
        listed = re.split(marks, label)
        listed = listed if len(listed) > 1 and alone.issuperset(listed) else label.split(LIST_MARK)
        return tuple(dict.fromkeys(filter(None, listed)))

    return map({cell: pieces(label) for cell, label in plain.items()}.__getitem__, cells)


def _label(cell: str) -> str:
    text = LIST_MARK.join(" ".join(one.split()) for one in clean(as_written(cell)).split(LIST_MARK))
    return (
        ""
        if text in _NO_VALUE
        else number[1]
        if (number := _WHOLE_NUMBER.fullmatch(text))
        else text
    )


def groups_cell(groups: Sequence[str]) -> str:
    """Parted by slashes. A name's own slash is written as %2F."""
    return "/".join(re.sub("%(?=2[5F])", "%25", name).replace("/", "%2F") for name in groups)


def _groups(cell: str, exact: bool) -> tuple[str, ...]:
    names = (name if exact else name.strip() for name in clean(as_written(cell)).split("/"))
    return tuple(name.replace("%2F", "/").replace("%25", "%") for name in names if name)


def _parts(sheet: Sheet, heading: str | None, reading: Reading) -> Iterator[str]:
    if not heading:
        return repeat("")
    cells, yes_and_no = (
        sheet.columns[heading],
        {"isvalid": ("val", "train"), "istrain": ("train", "test")},
    )

    def part(cell: str) -> str | None:
        if sides := yes_and_no.get(key_of(heading)):
            return sides[not is_yes(cell)]
        if loosely(cell) in ("leftout", "pastthecap"):
            return next(name for name in PARTS if loosely(name) == loosely(cell))
        found = parsed(cell)[0]
        return "" if found == TO_PREDICT or not cell.strip() or cell.strip() == heading else found

    parts = {cell: part(cell) for cell in set(cells)}
    if unknown := sorted(cell for cell, found in parts.items() if found is None):
        if any(parts.values()):
            raise Refusal(
                f"The column {heading} of {sheet.path} has {unknown[0]!r}, which is not train, val "
                "or test. Correct it, or leave the cell empty."
            )
        reading.notes.append(f"The column {heading} names no train, val or test, and is not used.")
    return (parts[cell] or "" for cell in cells)


def _boxes(sheet: Sheet, columns: Columns) -> Iterator[tuple[float, ...] | None]:
    if not columns.box:
        return repeat(None)
    corners = key_of(columns.box[-1]) == "ymax"

    def box(cells: Sequence[str]) -> tuple[float, ...] | None:
        if not any(map(str.strip, cells)):
            return None
        with suppress(ValueError):
            x, y, a, b = (float(cell.replace(",", ".")) for cell in cells)
            return (x, y, a - x, b - y) if corners else (x, y, a, b)
        return (0, 0, 0, 0)

    return map(box, zip(*(sheet.columns[name] for name in columns.box), strict=True))


def _metadata(sheet: Sheet, columns: Columns) -> Iterator[tuple[tuple[str, str], ...]]:
    """For each row, its filled cells in the columns that have no other use."""
    used = {columns.image, *columns.labels, columns.split, columns.groups, *columns.box}
    used.update(("original_label", "labelled_by", "source") * sheet.is_ours)
    if not (names := sorted(sheet.columns.keys() - used)):
        return repeat(())
    return (
        tuple((name, text) for name, cell in zip(names, row, strict=True) if (text := cell.strip()))
        for row in zip(*(sheet.columns[name] for name in names), strict=True)
    )


def _which_table(first: str, second: str, image: str) -> Question:
    return Question(
        f"{first} and {second} give {image} different labels. Choose one with --labels.",
        "These tables disagree. Which holds the labels?",
        "labels",
        {first: first, second: second},
    )
