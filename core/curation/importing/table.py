"""A table that is to change a project: which of its columns say what, and of which items."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from core.curation.importing.standing import Seal, seal_in
from core.dataset.dataset import Dataset
from core.dataset.metadata import SUBFOLDER
from core.dataset.names import as_text, loosely, path_from, some_names, words_of
from core.dataset.readers.boxes import Drawn, add_boxes
from core.dataset.readers.cells import varying_in_classes
from core.dataset.readers.columns import (
    Columns,
    columns_of,
    correction_of,
    image_column,
    is_tick,
    says_label,
    with_folders,
)
from core.dataset.readers.reading import Folder, Reading
from core.dataset.readers.sheets import (
    EXPORTED,
    OWN_COLUMNS,
    SEAL,
    Sheet,
    is_number,
    key_of,
    metadata_name,
    read_sheet,
)
from core.dataset.readers.tables import Row, rows_of
from core.dataset.tabling import metadata_of
from core.project.changes import OtherSet
from core.project.project import Project
from core.runtime.errors import Question, Refusal
from core.runtime.progress import Progress
from core.runtime.table import as_written
from core.settings import Settings

_TELLING = ((SEAL,), OWN_COLUMNS, ("confidence", "runner_up"), ("confidence", "accepted"))
"""Any of these sets of headings shows that we exported a table."""
_FINDINGS = (
    ("Image", "Label", "Suggested", "Suspicion", "Part"),
    ("Image", "Label", "Reason", "Oddness"),
    ("Image", "Other", "Kind", "Across", "Likeness", "Group"),
    ("Image", "Stands for"),
)
_OF_CLASSES = {"Taken for", "Leave-one-out", "Splits met", "Images lost", "Nearest sibling", "Into"}
_OF_CODES = {"id", "idx", "index", "code", "codes"}
_OF_GUESSES = {"predicted", "prediction", "pred", "suggested"}
_NO_CORRECTIONS = {
    "old", "original", "previous", "before", "was", *_OF_GUESSES,
    "note", "notes", "comment", "comments", "remark", "remarks", "unnamed", "accepted",
}  # fmt: skip
"""Words in the heading of a column that is plainly not the new label."""


class Options(NamedTuple):
    """The answers to all that a table may leave open."""

    image_column: str | None = None
    label_column: str | None = None
    similar_names: str | None = None
    """`same` or `new`: what `Red` is, beside a class `red`."""

    def answering(self, question: Question, answer: str) -> "Options":
        return self._replace(**{question.setting: answer})


class Unused(NamedTuple):
    row: int
    """From 1, under the headings."""
    path: str
    reason: str


@dataclass(frozen=True)
class LabelTable:
    folder: Folder
    sheet: Sheet
    columns: Columns
    """Its `labels` are those that a person has given, if any."""
    is_ours: bool
    shown: str | None
    """In one of our own tables, the column that we filled with labels."""
    former: list[str]
    """The other columns that hold classes: the labels that its writer saw."""
    notes: list[str]
    unused: list[Unused] = field(default_factory=list)

    def cell(self, heading: str | None, place: int) -> str:
        return (
            as_written(self.sheet.columns[heading][place]) if heading in self.sheet.columns else ""
        )

    def set_aside(self, place: int, reason: str) -> None:
        self.unused.append(Unused(place + 1, self.cell(self.columns.image, place).strip(), reason))

    def rows(self, found: Dataset) -> Iterator[tuple[Row, int, Seal | None]]:
        """Each with the item that it is about. One that names a photo is about all its boxes."""
        columns, by_path = self.columns, defaultdict[str, list[int]](list)
        for item in sorted(range(len(found.items)), key=lambda item: found.items[item].missing):
            by_path[found.items[item].path].append(item)
        columns = columns._replace(labels=columns.labels or (next(iter(self.sheet.columns)),))
        reading, named = Reading("table"), set[int]()
        rows = {row.place: row for row in rows_of(self.folder, self.sheet, columns, reading)}
        self.notes.extend(reading.notes)
        for place, name in enumerate(self.sheet.columns[columns.image]):
            if not (row := rows.get(place)) or row.path not in found.targets:
                if name.strip() != columns.image:  # Tables that were joined repeat their headings.
                    self.set_aside(place, "it names no image of the project, or several")
                continue
            seal, items = seal_in(self.cell(SEAL, place)), found.targets[row.path]
            if row.box and any(found.items[item].box for item in by_path[row.path]):
                items = self._boxes(found, row, by_path[row.path])
            if seal and len({found.items[item].box for item in items}) > 1:
                self.set_aside(place, "its image has several boxes, and it does not say which")
                continue
            if seal and items:
                same = [i for i in items if seal.fits(found.items[i])]
                if not (items := [i for i in same if i not in named][:1] or same[:1]):
                    self.set_aside(place, f"its {SEAL} is of another image than has this name now")
                named.update(items)
            elif not items:
                self.set_aside(place, "its image has no such box in the project")
            yield from ((row, item, seal) for item in items)
        if not rows:
            raise _other_set(self.sheet.path, found)

    def _boxes(self, found: Dataset, row: Row, items: Sequence[int]) -> list[int]:
        """The nearest, to within a pixel: as it is written, or else once cut to its picture."""

        def near(box: Sequence[float]) -> list[int]:
            gaps = {
                item: max(abs(a - b) for a, b in zip(own, box, strict=True))
                for item in items
                if (own := found.items[item].box)
            }
            return [item for item, gap in gaps.items() if gap <= min(1, *gaps.values())]

        if row.box and not row.on and (same := near(row.box)):
            return same
        drawn = Drawn(None, row.box or (), "", row.on)
        add_boxes(self.folder, reading := Reading("table"), {row.path: [drawn]})
        return [item for cut in reading.items if cut.box for item in near(cut.box)]


def label_table(project: Project, path: Path, options: Options, progress: Progress) -> LabelTable:
    if not path.is_file():
        raise Refusal(f"There is no table {path}. It needs the columns path and label.")
    found = project.found
    lookup = (folder := Folder(found.root, list(found.targets), (), Settings(), progress)).lookup
    sheet = read_sheet(folder, path.absolute().as_posix(), lambda c: lookup.namesakes([c])[0])
    sheet, own = _as_written(sheet)
    headings = sheet.columns.keys()
    if not headings:
        raise Refusal(f"{path} has no rows. It needs one for each image, with its label.")
    with path.open(encoding="utf-8", errors="replace") as file:
        # Where no heading speaks of images, a later row may have been taken for the headings.
        first = re.split(r'[,;\t"\n]', file.readline(200))
    if _OF_CLASSES & {*headings, *first} and not (options.image_column and options.label_column):
        raise Refusal(f"{path} is a finding about classes or edits, and gives no image a label.")
    named = options.image_column or next((h for h in ("path", "Image") if h in own), None)
    if not (image := image_column(sheet, named, lookup)):
        raise _other_set(str(path), found)
    if not (own or all(as_written(cell) in found.targets for cell in sheet.columns[image])):
        sheet = with_folders(sheet, image, lookup)
    sheet = sheet._replace(columns=sheet.columns | {image: _ids(sheet, image, found)})
    sheet, altered = _without_metadata(sheet, found, image, options.label_column, bool(own))
    headings = sheet.columns.keys()
    columns = columns_of(sheet, image, options.label_column or image)
    if columns.split in own - {"split"}:  # A finding's `Part` is for reading.
        columns = columns._replace(split=None)
    taken = {image, columns.split, columns.groups, *columns.box, *own}
    others = [h for h in headings if h not in taken and any(map(str.strip, sheet.columns[h]))]
    known = {loosely(name) for name in (*found.names, *project.revision().classes)}
    former = [heading for heading in others if _holds_classes(sheet.columns[heading], known)]
    shown = next((heading for heading in ("label", "Label") if heading in own), None)
    ticks = {heading for heading in others if heading not in former and is_tick(sheet, heading)}
    if options.label_column:  # Else `columns` has only a stand-in for the labels.
        labels = columns.labels
    elif corrections := [h for h in headings if h not in taken | ticks and correction_of([h])]:
        labels = tuple(h for h in corrections if h in others) or tuple(corrections[:1])
        if len(labels) > 1:
            raise _which(sheet, labels)
    elif own:
        labels = _added(sheet, [h for h in others if h not in ticks], former, shown)
    else:
        labels = _usual(sheet, image, former)
    if not (labels or shown or columns.split or columns.groups):
        raise Refusal(
            f"{path} has no column of labels among {', '.join(headings)}. Add one, or name it "
            "with --label-column."
        )
    seen = [] if own else [h for h in former if _OF_GUESSES.isdisjoint(words_of(h))]
    idle = [h for h in others if h not in (*labels, "accepted", *seen)]
    varying = varying_in_classes(sheet, columns._replace(labels=labels)) if labels else []
    columns, idle = columns.without(varying), [*idle, *varying]
    notes = [f"Columns not used: {some_names(idle, 10)}."] * bool(idle)
    if altered:
        notes.append(
            f"Changes to {some_names(altered)} are not taken. Metadata comes from the tables in "
            "the project's folder: edit those, and update."
        )
    columns = columns._replace(labels=() if labels == (shown,) else labels)
    former = [heading for heading in (*former, shown) if heading and heading not in labels]
    return LabelTable(folder, sheet, columns, bool(own), shown, former, notes)


def _as_written(sheet: Sheet) -> tuple[Sheet, set[str]]:
    """If it is one of ours: with the headings that we wrote spelled as we did, and which they are.

    Some may have been deleted.
    """
    by_key = {key_of(heading): heading for heading in reversed(sheet.columns)}
    authors = set(sheet.columns.get(by_key.get("labelledby", ""), ())) - {""}
    is_marked = set() < authors <= {"source", "user", "model"}
    kinds: list[tuple[Sequence[str], Collection[str]]]
    kinds = [(telling, EXPORTED) for telling in ([()] if is_marked else _TELLING)]
    kinds += [(own[2:] or own, set(own)) for own in _FINDINGS]
    own = next((own for telling, own in kinds if by_key.keys() >= set(map(key_of, telling))), ())
    names = {
        name if name in sheet.columns else by_key[key_of(name)]: name
        for name in (*own, "accepted")
        if key_of(name) in by_key
    }
    columns = {names.get(heading, heading): cells for heading, cells in sheet.columns.items()}
    return sheet._replace(columns=columns), set(names.values()).intersection(own)


def _without_metadata(
    sheet: Sheet, found: Dataset, image: str, label: str | None, is_ours: bool
) -> tuple[Sheet, list[str]]:
    """No import changes it. With the names of the columns in which the table differs."""
    names = {key_of(name): name for name in (SUBFOLDER, *found.metadata)}
    ours = set(map(key_of, (*metadata_of(found), SUBFOLDER)))
    rows = [found.targets.get(as_written(cell)) for cell in sheet.columns[image]]
    columns, altered = dict(sheet.columns), []
    for heading, cells in sheet.columns.items():
        name = metadata_name(heading)
        is_wanted = loosely(heading) in (loosely(image), loosely(label or ""))
        is_wanted |= says_label(heading) and not is_ours
        if not is_wanted and (key_of(heading) in ours or name != as_written(heading)):
            del columns[heading]
            own = found.metadata.cells(names.get(key_of(name), name))
            pairs = ((c, row) for c, row in zip(map(as_written, cells), rows, strict=True) if row)
            altered += [name] * any(all(c.strip() != own[r] for r in row) for c, row in pairs)
    return sheet._replace(columns=columns), [name for name in altered if name != SUBFOLDER]


def _ids(sheet: Sheet, image: str, found: Dataset) -> Sequence[str]:
    """A path may start at the table or, from `classify`, where that was run.

    Those of a manifest are of the copies, and its `source` names the items.
    """
    names, paths = set(map(as_text, found.targets)), sheet.columns[image]
    if sheet.is_ours:
        choices = paths, sheet.columns.get("source", ())
        return max(
            choices,
            key=lambda own: (
                sum(as_written(c) in names for c in own),
                own is not paths and bool(own),
            ),
        )
    starts = [*[Path()] * sheet.is_predictions, Path(sheet.path).parent]

    @cache
    def folders(above: str) -> list[str]:
        return [path_from(found.folder, start / above / "_")[:-1] for start in starts]

    def named(cell: str) -> str:
        above, slash, name = as_written(cell).replace(os.sep, "/").rpartition("/")
        if as_written(cell) in names or "\0" in cell:
            return cell
        return next((f + name for f in folders(above + slash) if f + name in names), cell)

    return [*map(named, paths)]


def _holds_classes(cells: Sequence[str], known: Collection[str]) -> bool:
    filled = [loosely(as_written(cell)) for cell in cells if cell.strip()]
    return 2 * sum(cell in known for cell in filled) >= len(filled)


def _may_correct(sheet: Sheet, heading: str) -> bool:
    is_index = heading == "column 1" and sheet.has_headings
    return not is_index and _NO_CORRECTIONS.isdisjoint(words_of(heading))


def _added(
    sheet: Sheet, others: Sequence[str], of_classes: Sequence[str], shown: str | None
) -> tuple[str, ...]:
    """The column that a person has added to one of our tables, whatever it is called."""
    added = [h for h in others if _may_correct(sheet, h) and _OF_CODES.isdisjoint(words_of(h))]
    named = [h for h in added if not all(map(is_number, filter(None, sheet.columns[h])))]
    likely = [h for h in added if h in of_classes or (h in named and says_label(h))]
    if len(chosen := likely or added) > 1 or (added and shown and not likely):
        raise _which(sheet, [*chosen, *[shown or ""] * bool(shown)])
    return tuple(chosen)


def _usual(sheet: Sheet, image: str, of_classes: Sequence[str]) -> tuple[str, ...]:
    """As a folder's table is read, unless another column gives other classes of the project."""
    rest = {h: cells for h, cells in sheet.columns.items() if h == image or _may_correct(sheet, h)}
    labels = columns_of(sheet._replace(columns=rest), image, None).labels
    rivals = [
        heading
        for heading in of_classes
        if len(labels) == 1
        and _may_correct(sheet, heading)
        and sheet.columns[heading] != sheet.columns[labels[0]]
        and not all(map(str.isdigit, filter(None, sheet.columns[heading])))
    ]
    if rivals:
        raise _which(sheet, [*labels, *rivals])
    return labels


def _which(sheet: Sheet, headings: Sequence[str]) -> Question:
    return Question(
        f"It is not clear which column of {sheet.path} holds the labels to give: "
        f"{', '.join(headings)}. Choose one with --label-column.",
        f"Which column of {Path(sheet.path).name} holds the labels to give?",
        "label_column",
        {heading: heading for heading in headings},
    )


def _other_set(path: str, found: Dataset) -> OtherSet:
    example = as_text(found.items[0].id)
    return OtherSet(f"No column of {path} names this project's images, such as {example}.")
