"""Metadata from every table that names the images, whether or not it gives their labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from core.dataset.items import Item
from core.dataset.metadata import with_cells
from core.dataset.readers import doubts
from core.dataset.readers.cells import varying_in_classes
from core.dataset.readers.columns import Columns, columns_of, label_headings
from core.dataset.readers.parts import are_parts
from core.dataset.readers.reading import Folder, Reading, by_depth
from core.dataset.readers.sheets import MANIFEST, Sheet
from core.dataset.readers.table_search import MOST_IN_VAIN
from core.dataset.readers.tables import images_in, metadata_in, with_image_column
from core.dataset.walk import TABLE_ENDINGS
from core.runtime.errors import Refusal

_OF_FINDINGS = {"Suspicion", "Oddness", "Likeness", "Stands for"}


def with_metadata(
    folder: Folder, reading: Reading, items: Sequence[Item], has_more: bool
) -> tuple[list[Item], list[str]]:
    """The items with the cells that they lack, and the tables that gave some.

    `has_more` says that the folder has images which `reading` knew nothing of.
    """
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    cells |= {path: dict(own) for path, own in reading.metadata.items()}
    again = reading.files if reading.source == "table" else []
    others = [path for path in by_depth(folder.ending_in(*TABLE_ENDINGS)) if path not in again]
    used, labels = list[str](), {item.path: item.label for item in items}
    for sheet, columns in _tables(folder, [*again * has_more, *others]):
        if sheet.is_ours and sheet.path in others and not sheet.path.endswith(MANIFEST):
            continue  # An export that was saved here has only what other files said then.
        paths = images_in(folder, sheet, columns.image)
        pairs = zip(paths, metadata_in(sheet, columns), strict=False)
        rows = [(path, own) for path, own in pairs if path]
        # A column may only repeat the labels, under a heading of its own.
        telling = {name for path, own in rows for name, cell in own if cell != labels.get(path)}
        for path, own in rows if telling else ():
            cells[path] = {name: cell for name, cell in own if name in telling} | cells[path]
        used += [sheet.path] * bool(telling and sheet.path in others)
    return [with_cells(i, cells[i.path]) if i.path in cells else i for i in items], used


def _tables(folder: Folder, paths: Sequence[str]) -> Iterator[tuple[Sheet, Columns]]:
    """A table of boxes, of a model's answers or of our findings says nothing of whole images."""
    in_vain = 0
    for path in paths:
        if (in_vain := in_vain + 1) > MOST_IN_VAIN:
            return
        with suppress(Refusal):
            sheet, image = with_image_column(folder, path)
            if not (image and sheet.has_headings) or doubts.is_chance(sheet, image):
                continue
            if doubts.why_no_labels(sheet) or _OF_FINDINGS & sheet.columns.keys():
                continue
            in_vain -= 1
            named = folder.settings.label_column
            labels = [named] if named in sheet.columns else label_headings(sheet)
            columns = columns_of(sheet, image, next(iter(labels), None) or image)
            called_groups = [columns.groups, *columns.ranks]
            idle = [*(varying_in_classes(sheet, columns) if labels else called_groups)]
            if columns.split and not (sheet.is_ours or are_parts(sheet.columns[columns.split])):
                idle.append(columns.split)
            if not (columns.box and labels):  # With no labels, x and y may be on a map.
                yield sheet, columns.without(idle)._replace(box=())
