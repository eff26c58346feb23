"""What a table's cells say: labels, parts of the split, and groups."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat

from core.dataset.items import PARTS
from core.dataset.names import Folders, clean
from core.dataset.readers.columns import Columns, is_yes
from core.dataset.readers.parts import TO_PREDICT, parsed
from core.dataset.readers.reading import Reading
from core.dataset.readers.records import LIST_MARK
from core.dataset.readers.sheets import SEAL, Sheet, key_of
from core.runtime.errors import Refusal
from core.runtime.table import as_written

NO_CHANGE = frozenset({"-", "--", "–", "—", "?", "n/a"})
"""What people type in place of a correction. It counts unless a class is called so."""
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
_NEVER_A_VALUE = frozenset({"", "nan", "NaN", "N/A", "#N/A", "<NA>"})
_YES_AND_NO = {
    "isvalid": ("val", "train"),
    "istrain": ("train", "test"),
    "istraining": ("train", "test"),
    "istest": ("test", "train"),
}


def labels_in(sheet: Sheet, columns: Columns, reading: Reading) -> Iterator[tuple[str, ...]]:
    if len(columns.labels) > 1:
        names = [clean(name) for name in columns.labels]
        rows = zip(*(sheet.columns[name] for name in columns.labels), strict=True)
        return map(
            cache(lambda row: tuple(n for n, cell in zip(names, row, strict=True) if is_yes(cell))),
            rows,
        )
    heading, cells = columns.labels[0], sheet.columns[columns.labels[0]]
    if columns.former:
        pairs = zip(cells, sheet.columns[columns.former], strict=True)
        marks_of_none = NO_CHANGE.difference(sheet.columns[columns.former])
        cells = [
            new if _text(new) and new.strip() not in marks_of_none else old for new, old in pairs
        ]
    if sheet.is_ours:
        return ((clean(as_written(cell)),) * bool(cell) for cell in cells)
    cells = _with_genus(sheet, columns, _if_confirmed(sheet, cells, reading))
    plain = {cell: _text(cell) for cell in set(cells)}
    alone = set(plain.values())
    blanks = _blanks(sheet, alone, reading)
    marks = "[|;, ]+" if key_of(heading) in ("labels", "tags", "classes") else r"\s*[|;,]\s*"

    def pieces(label: str) -> tuple[str, ...]:
        """A cell lists several only if each is also some image's one label."""
        listed = re.split(marks, label)
        listed = listed if len(listed) > 1 and alone.issuperset(listed) else label.split(LIST_MARK)
        return tuple(dict.fromkeys(one for one in listed if one and one not in blanks))

    return map({cell: pieces(label) for cell, label in plain.items()}.__getitem__, cells)


def _text(cell: str) -> str:
    text = LIST_MARK.join(" ".join(one.split()) for one in clean(as_written(cell)).split(LIST_MARK))
    if text in _NEVER_A_VALUE:
        return ""
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def _blanks(sheet: Sheet, labels: set[str], reading: Reading) -> set[str]:
    """A bare NA is R's word for none, but among codes such as EU it is a class."""
    blanks = labels & sheet.blanks
    if "NA" in blanks and any(re.fullmatch("[A-Z]{2}", label) for label in labels - blanks):
        reading.notes.append(
            f"NA in {sheet.path} is taken for a class. Empty the cell if it is none."
        )
        return blanks - {"NA"}
    reading.notes += (
        f"{word} in {sheet.path} is taken for no label. If it is a class, put it in quotes."
        for word in sorted(blanks)
    )
    return blanks


def _if_confirmed(sheet: Sheet, cells: Sequence[str], reading: Reading) -> Sequence[str]:
    """EcoTaxa lists its model's guesses too, and Open Images the classes that are not there."""
    for heading, marks in sheet.columns.items():
        key = key_of(heading)
        if key == "objectannotationstatus":
            denied = {"predicted", "dubious"}
        elif key == "confidence" and set(marks) <= {"0", "1"}:
            denied = {"0"}
        else:
            continue
        if count := sum(mark.strip() in denied for mark in marks):
            words = " or ".join(sorted(denied))
            reading.notes.append(
                f"{count:,} rows of {sheet.path} are no labels: {heading} is {words}."
            )
            cells = ["" if m.strip() in denied else c for m, c in zip(marks, cells, strict=True)]
    return cells


def _with_genus(sheet: Sheet, columns: Columns, cells: Sequence[str]) -> Sequence[str]:
    """`alba` alone names an owl and a wagtail."""
    genus = next((name for name in columns.ranks if key_of(name) == "genus"), None)
    if not genus or key_of(columns.labels[0]) != "species":
        return cells
    pairs = [*zip(sheet.columns[genus], cells, strict=True)]
    named = {(above.strip(), own.strip()) for above, own in pairs if above.strip() and _text(own)}
    if len(named) == len({own for _, own in named}):
        return cells
    return [f"{above} {own}" if _text(own) and own.strip() != "NA" else "" for above, own in pairs]


def groups_cell(groups: Sequence[str]) -> str:
    """Parted by slashes. A name's own slash is written as %2F."""
    return "/".join(re.sub("%(?=2[5F])", "%25", name).replace("/", "%2F") for name in groups)


def unescaped(names: Iterable[str]) -> Folders:
    """The groups, from the pieces of a `groups_cell`."""
    return tuple(clean(name).replace("%2F", "/").replace("%25", "%") for name in names if name)


def varying_in_classes(sheet: Sheet, columns: Columns) -> list[str]:
    """The columns that are called like a taxonomy, and may well hold patients' ids.

    `groups` must have one value a class. A rank may have a slip in it.
    """
    headings = [*filter(None, (columns.groups, *columns.ranks))]
    if sheet.is_ours or SEAL in sheet.columns or not headings:
        return []
    labels, found = [*labels_in(sheet, columns, Reading("table"))], []
    for heading in headings:
        pairs = set(zip(labels, sheet.columns[heading], strict=True))
        cleaned = {(own, _text(cell)) for own, cell in pairs if cell not in sheet.blanks}
        values = Counter(own for own, cell in cleaned if own and cell)
        varying = sum(count > 1 for count in values.values())
        found += [heading] * (varying > (0 if key_of(heading) == "groups" else len(values) / 2))
    return found


def groups_in(sheet: Sheet, columns: Columns) -> Iterator[Folders]:
    if not columns.groups:
        rows = zip(*(sheet.columns[name] for name in columns.ranks), strict=True)
        above = cache(lambda row: tuple(n for n in map(_text, row) if n and n not in sheet.blanks))
        return map(above, rows) if columns.ranks else repeat(())
    ends_in_class = key_of(columns.groups) != "groups"

    @cache
    def groups(cell: str) -> Folders:
        names = cell.split(">")[:-1] if ends_in_class else as_written(cell).split("/")
        return unescaped(name if sheet.is_ours else name.strip() for name in names)

    return map(groups, sheet.columns[columns.groups])


def parts_in(sheet: Sheet, heading: str | None, reading: Reading) -> Sequence[str]:
    """Empty for a row that does not say."""
    if not heading:
        return [""] * sheet.length
    cells = sheet.columns[heading]

    if key_of(heading) == "partition" and "2" in cells and set(cells) <= {"0", "1", "2"}:  # CelebA.
        return [PARTS[int(cell)] for cell in cells]

    def part(cell: str) -> str | None:
        if sides := _YES_AND_NO.get(key_of(heading)):
            return sides[not is_yes(cell)] if cell.strip() else ""
        if key_of(cell) in ("leftout", "pastthecap"):
            return next(name for name in PARTS if key_of(name) == key_of(cell))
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
    return [parts[cell] or "" for cell in cells]
