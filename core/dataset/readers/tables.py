"""Tables of image and label: from their rows to items."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import compress, count, repeat
from pathlib import PurePath
from typing import Any, NamedTuple

from core.dataset.decode import Unreadable, size_of
from core.dataset.items import Item
from core.dataset.names import Folders, clean, is_outside, parent_of, some_names
from core.dataset.readers.boxes import SEVERAL, SHARES, Drawn, add_boxes
from core.dataset.readers.cells import groups_in, labels_in, parts_in, varying_in_classes
from core.dataset.readers.class_names import with_class_names
from core.dataset.readers.columns import Columns, columns_of, image_column, with_folders
from core.dataset.readers.parts import part_in
from core.dataset.readers.reading import NO_IMAGE, Folder, Reading
from core.dataset.readers.sheets import SEAL, Sheet, metadata_name, read_sheet
from core.dataset.readers.strays import Reach, strays_among
from core.dataset.readers.table_boxes import boxes_in
from core.runtime.errors import Question, Refusal
from core.runtime.table import as_written

NAMESAKES = "named in the label file, but several images have that name"
OUTSIDE = "outside the folder; it is taken only if its table is chosen as the labels"

_Metadata = tuple[tuple[str, str], ...]


class Row(NamedTuple):
    place: int
    """In each of the sheet's columns."""
    path: str
    labels: tuple[str, ...]
    part: str
    """Empty if the row does not say."""
    groups: Folders
    box: tuple[float, ...] | None
    metadata: _Metadata
    on: tuple[float, float] | None
    """(1, 1) if the box is in shares of its picture."""


def read_table(folder: Folder, path: str) -> Reading:
    sheet, image = with_image_column(folder, path)
    if not sheet.columns:
        raise Refusal(f"{path} has no rows. It needs one for each image, with its label.")
    example = f", such as {folder.images[0]}" if folder.images else ""
    about_others = Refusal(f"No column of {path} names the images in {folder.root}{example}.")
    if not image:
        raise about_others
    columns = columns_of(sheet, image, folder.settings.label_column)
    if not columns.labels:
        raise Refusal(
            f"{path} has no column of labels among {', '.join(sheet.columns)}. "
            "If one of them is, name it with --label-column."
        )
    reading = read_tables(folder, [(sheet, columns)])
    if not (reading.items or reading.mentioned):
        raise about_others
    return reading


def with_image_column(folder: Folder, path: str) -> tuple[Sheet, str | None]:
    if not (sheet := folder.opened.get(path)):
        sheet = read_sheet(folder, path, lambda cell: folder.lookup.namesakes([cell])[0])
        folder.opened[path] = sheet
    if sheet.is_ours and not folder.settings.image_column:
        return sheet, "path"
    image = image_column(sheet, folder.settings.image_column, folder.lookup)
    return with_folders(sheet, image, folder.lookup) if image else sheet, image


def part_of(sheet: Sheet) -> str | None:
    """That which its path speaks of. Of a table outside the folder, only the name counts."""
    return part_in(PurePath(sheet.path).name if is_outside(sheet.path) else sheet.path)


def images_in(
    folder: Folder, sheet: Sheet, image: str, parts: Sequence[str] = ()
) -> list[str | None]:
    """Each row's image. Its part of the split tells it from a namesake in another part."""
    names = sheet.columns[image]
    names = [*map(as_written, names)] if "'" in "".join(names) else names
    near = "" if sheet.is_ours and folder.lookup.exactly(names[0]) else parent_of(sheet.path)
    paths = folder.lookup.find(names, near, None if any(parts) else part_of(sheet))
    for part in set(parts) & set(folder.parts.values()) if any(parts) else ():
        own = folder.lookup.find(names, near, part)
        paths = [
            new if told == part else old for old, new, told in zip(paths, own, parts, strict=True)
        ]
    if sheet.is_ours and folder.may_leave:
        return [path or _outside(folder, name) for path, name in zip(paths, names, strict=True)]
    return paths


def _outside(folder: Folder, path: str) -> str | None:
    """An image that was added to the project which the table came from."""
    with suppress(Unreadable, OSError, ValueError):
        if is_outside(path) and (folder.root / path).is_file() and size_of(folder.root / path):
            return path
    return None


def rows_of(folder: Folder, sheet: Sheet, columns: Columns, reading: Reading) -> Iterator[Row]:
    """Those that name an image. The others are reported."""
    return map(Row._make, _rows(folder, sheet, columns, reading))


def _rows(folder: Folder, sheet: Sheet, columns: Columns, reading: Reading) -> Iterator[Any]:
    """As plain tuples, since a million named ones take a second."""
    folder.progress.report("Reading labels")
    parts = parts_in(sheet, columns.split, reading)
    paths = images_in(folder, sheet, columns.image, parts)
    labels = [*labels_in(sheet, columns, reading)]
    for place in () if all(paths) else (n for n, path in enumerate(paths) if not path):
        if not (sheet.is_ours and parts[place] == "left out" and not labels[place]):  # A mask.
            _report(folder, sheet, columns.image, place, reading)
    boxes, shares = boxes_in(folder, sheet, columns.box, paths) if columns.box else ([], False)
    if varying := varying_in_classes(sheet, columns):
        reading.notes.append(
            f"In {sheet.path}, {some_names(varying)} differs within classes, so it is no taxonomy."
        )
    columns = columns.without([*varying, *[columns.split] * (not any(parts))])
    others = groups_in(sheet, columns), boxes or repeat(None), metadata_in(sheet, columns)
    folder.progress.report("Reading labels")
    on = repeat(SHARES if shares else None)
    return compress(zip(count(), paths, labels, parts, *others, on, strict=False), paths)


def _report(folder: Folder, sheet: Sheet, image: str, place: int, reading: Reading) -> None:
    name, why = sheet.columns[image][place].strip(), NO_IMAGE
    if sheet.is_ours and name.startswith("../") and not folder.may_leave:
        why = OUTSIDE
    elif folder.lookup.is_ambiguous(name):
        why = NAMESAKES
    if name != image:  # Tables that were joined repeat their headings.
        reading.report(name or f"{sheet.path}, row {place + 1}", why)


def read_tables(folder: Folder, tables: Sequence[tuple[Sheet, Columns]]) -> Reading:
    reading = Reading("table", files=[sheet.path for sheet, _ in tables])
    by_image: dict[str, tuple[tuple[str, ...], str, _Metadata, str]] = {}
    drawn: dict[str, list[Drawn]] = defaultdict(list)
    in_parts = any(folder.parts.values())
    for sheet, rows in _at_home(folder, tables, reading):
        own_part, file = part_of(sheet) if len(tables) > 1 else None, sheet.path
        for _, path, labels, part, groups, box, metadata, on in rows:
            part = part or own_part or (in_parts and folder.parts.get(parent_of(path))) or "train"
            if groups and len(labels) == 1:
                reading.parents[labels[0]] = groups
            if box:
                label = labels[0] if len(labels) == 1 else None
                drawn[path].append(Drawn(label, box, part, on, metadata))
            elif not (earlier := by_image.get(path)) or not earlier[0]:
                by_image[path] = labels, part, metadata, file
            elif labels and labels != earlier[0]:
                if earlier[3] != file:
                    raise _which_table(earlier[3], file, path)
                by_image[path] = tuple(dict.fromkeys(earlier[0] + labels)), *earlier[1:]
            elif earlier[1] == "train":  # A list of all the images, and one of those that test.
                by_image[path] = earlier[0], part, earlier[2], file
    for path, (labels, part, metadata, _) in by_image.items():
        if len(labels) != 1 and metadata:
            reading.metadata[path] = metadata
        if len(labels) > 1:
            reading.report(path, SEVERAL)
        elif labels or part == "left out" or is_outside(path):
            label = labels[0] if labels else None
            reading.items.append(Item(path, "", label, part, None, "", "", metadata))
        else:
            reading.mentioned.add(path)
    add_boxes(folder, reading, drawn)
    if (
        outside := sum(map(is_outside, by_image))
        if tables[0][0].is_ours and folder.may_leave
        else 0
    ):
        reading.notes.append(f"{outside:,} of the table's images lie outside the folder.")
    return reading if tables[0][0].is_ours else with_class_names(folder, reading, tables[0][0])


def _at_home(
    folder: Folder, tables: Sequence[tuple[Sheet, Columns]], reading: Reading
) -> Iterator[tuple[Sheet, Iterable[Any]]]:
    """Each table's rows, without the strays."""
    if len(tables) == 1 and not (tables[0][1].split and any(folder.parts.values())):
        yield tables[0][0], _rows(folder, *tables[0], reading)
        return
    every = [(s, part_of(s) or "", [*_rows(folder, s, columns, reading)]) for s, columns in tables]
    said = (
        (sheet.path, part or own_part, path, (labels, box))
        for sheet, own_part, rows in every
        for _, path, labels, part, _, box, _, _ in rows
    )
    strays = strays_among(said, folder.parts)
    for sheet, own_part, rows in every:
        for place, row in enumerate(map(Row._make, rows) if strays else ()):
            if Reach(sheet.path, row.part or own_part, parent_of(row.path)) in strays:
                reading.report(f"{sheet.path}, row {row.place + 1}", NO_IMAGE)
                rows[place] = None
        yield sheet, filter(None, rows)


def metadata_in(sheet: Sheet, columns: Columns) -> Iterator[_Metadata]:
    """For each row, its filled cells in the columns that have no other use."""
    used = {columns.image, *columns.labels, columns.split, columns.groups, *columns.box}
    own = "label", "original_label", SEAL, "labelled_by", "source"
    used.update(own * sheet.is_ours, columns.ranks, ["column 1"] * sheet.has_headings)
    named = {metadata_name(name): name for name in sheet.columns if name not in used}
    if not (names := sorted(named)):
        return repeat(())

    @cache
    def text(cell: str) -> str:
        return clean(as_written(cell).strip()) * (sheet.is_ours or cell.strip() not in sheet.blanks)

    return (
        tuple(pair for pair in zip(names, map(text, row), strict=True) if pair[1])
        for row in zip(*(sheet.columns[named[name]] for name in names), strict=True)
    )


def _which_table(first: str, second: str, image: str) -> Question:
    return Question(
        f"{first} and {second} give {image} different labels. Choose one with --labels.",
        "These tables disagree. Which holds the labels?",
        "labels",
        {first: first, second: second},
    )
