"""A user's taxonomy out of its file: a tree, or a table of classes with their groups or ranks."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import dropwhile, pairwise
from pathlib import Path
from xml.etree.ElementTree import ParseError

from core.dataset.names import clean, words_of
from core.dataset.readers.cells import unescaped
from core.dataset.readers.columns import RANKS, says_label
from core.dataset.readers.files_by_name import NAMES_AN_IMAGE
from core.dataset.readers.reading import Folder
from core.dataset.readers.records import Cells
from core.dataset.readers.sheets import Sheet, is_number, key_of, read_plain_sheet
from core.dataset.readers.trees import TREE_FORMATS, Entry, Lineage, newick, node_link
from core.dataset.walk import TABLE_ENDINGS
from core.runtime.errors import Refusal, reason
from core.runtime.progress import Progress
from core.runtime.table import as_written
from core.settings import Settings

IsClass = Callable[[str], str | None]
"""Gives the class that a name stands for."""

_LARGEST = 50_000_000
_OF_PATHS = re.compile(".*(lineage|hierarchy)|groups|taxonomy|higher(taxa|classification)")
_RANKS = [
    f"{step}{rank}"
    for rank in ("domain", *RANKS[:-1], "tribe", "genus")
    for step in ("super", "", "sub", "infra")
]
_OF_GROUPS = re.compile(r"(super|sub)?(group|category|parent|clade|level|tier)(name)?\d*|rank\d+")


def is_tree_file(path: Path) -> bool:
    """By its ending; or, among JSON files, by how our graphs begin."""
    with suppress(OSError):
        if path.suffix.lower() == ".json":
            with path.open("rb") as file:
                return b'"directed"' in file.read(100)
    return path.suffix.lower() in TREE_FORMATS


def is_taxonomy(path: Path, is_class: IsClass, progress: Progress) -> bool:
    """Of a table that was dropped: whether it is about classes, and not about images."""
    with suppress(Refusal):
        sheet = read_plain_sheet(_folder(path, progress), path.name, is_class, _LARGEST)
        columns = sheet.columns.values()
        if columns and not any(NAMES_AN_IMAGE.search(c.strip()) for own in columns for c in own):
            names = [cell for cell in sheet.columns[_leaves(sheet, is_class)] if cell.strip()]
            return len(columns) > 1 and 2 * len(set(names)) > len(names)
    return False


def read_taxonomy(path: Path, is_class: IsClass, progress: Progress) -> list[Entry]:
    """Every name that it places, whether that `is_class` or not."""
    folder, ending = _folder(path, progress), path.suffix.lower()
    if not path.is_file():
        raise Refusal(f"There is no taxonomy file {path}.")
    if ending not in TABLE_ENDINGS:
        text = folder.text(path.name, _LARGEST)
        by_start = newick if re.match(r"\s*(\[[^\]]*\]\s*)?\(", text) else None
        if parse := (TREE_FORMATS | {".json": node_link}).get(ending, by_start):
            try:
                return [(clean(name), lineage) for name, lineage in parse(text) if name]
            except (ValueError, ParseError) as error:
                raise Refusal(f"{path} is not a whole tree: {reason(error)}.") from error
            except Exception as error:  # A graph of another kind may lack any field.
                raise Refusal(f"{path} is not a taxonomy that this program exported.") from error
    sheet = read_plain_sheet(folder, path.name, is_class, _LARGEST)
    if len(sheet.columns) < 2:
        raise Refusal(
            f"{path} gives no groups. It needs the columns class and groups, or one for each rank."
        )
    try:
        return list(_rows(sheet, is_class))
    except ValueError as error:
        raise Refusal(f"{path} is not a tree: {reason(error)}.") from error


def _folder(path: Path, progress: Progress) -> Folder:
    return Folder(path.parent, (), (), Settings(), progress)


def _leaves(sheet: Sheet, is_class: IsClass) -> str:
    """The column that names most classes; else the one with most values. Numbers may be ids."""

    def merit(heading: str) -> tuple[int, bool, int]:
        names = {as_written(cell).strip() for cell in sheet.columns[heading]}
        return sum(map(bool, map(is_class, names))), says_label(heading), len(names)

    return max(sheet.columns, key=merit)


def _rows(sheet: Sheet, is_class: IsClass) -> Iterator[Entry]:
    columns: Cells = {
        heading: [clean(as_written(c).strip()) * (c.strip() not in sheet.blanks) for c in cells]
        for heading, cells in sheet.columns.items()
    }
    keys = {key_of(heading): heading for heading in columns}
    if {"genus", "species"} <= keys.keys():  # `alba` alone names an owl and a wagtail.
        columns[keys["species"]] = [
            f"{genus} {own}" if own.islower() and " " not in own and not is_class(own) else own
            for genus, own in zip(columns[keys["genus"]], columns[keys["species"]], strict=True)
        ]
    leaves = "label" if sheet.is_ours else _leaves(sheet._replace(columns=columns), is_class)
    names, others = columns[leaves], [key for key in keys if keys[key] != leaves]
    paths = sorted(filter(_OF_PATHS.fullmatch, others), key=lambda key: key != "groups")
    ranks = [keys[paths[0]]] if paths else _ranks(columns, leaves)
    rows = list(zip(*(columns[heading] for heading in ranks), strict=True)) or [()] * len(names)
    if paths or (len(ranks) == 1 and not sheet.has_headings):
        mark = max("/>;|", key=lambda mark: sum(mark in row[0] for row in rows))
        mark = "/" if sheet.is_ours else mark
        rows = [unescaped(map(str.strip, row[0].split(mark))) for row in rows]
        if paths[:1] != ["groups"]:  # A lineage may end in the class itself.
            rows = [
                row[: len(row) - (row[-1:] == (n,))] for n, row in zip(names, rows, strict=True)
            ]
    elif len(ranks) == 1 and key_of(ranks[0]).startswith("parent"):
        ids = next((columns[keys[key]] for key in others if key in ("id", "taxonid")), names)
        called = dict(zip(ids, names, strict=True))
        above = {name: called.get(row[0], row[0]) for name, row in zip(names, rows, strict=True)}
        rows = [_ancestors(name, above) for name in names]
    for name, row in zip(names, rows, strict=True):
        lineage: Lineage = tuple(filter(None, row))
        if name:
            yield name, lineage
        elif lineage and not sheet.is_ours:  # It is known only down to a higher rank.
            yield str(lineage[-1]), lineage[:-1]


def _ranks(columns: Cells, leaves: str) -> list[str]:
    """From the highest: the ranks of biology, else those called groups, else any that gather."""

    def gathers(heading: str) -> bool:
        return len(set(columns[heading]) - {""}) < sum(map(bool, columns[heading]))

    def nests(higher: str, lower: str) -> bool:
        pairs = {pair for pair in zip(columns[lower], columns[higher], strict=True) if all(pair)}
        return len(pairs) == len(dict(pairs))

    headings = [heading for heading in columns if heading != leaves]
    texts = [h for h in headings if not all(map(is_number, filter(None, columns[h])))]
    known = {h: word for h in texts for word in words_of(h) if word in _RANKS}
    if len(known) > 1:
        return sorted(known, key=lambda heading: _RANKS.index(known[heading]))
    called = [h for h in texts if h in known or _OF_GROUPS.fullmatch(key_of(h))]
    parents = [heading for heading in headings if key_of(heading).startswith("parent")]
    # Ranks run up to the names, and remarks follow them. The last ranks may hardly repeat.
    before = [heading for heading in texts if heading in [*columns][: [*columns].index(leaves)]]
    run = [*dropwhile(lambda heading: not gathers(heading), before)] or filter(gathers, texts)
    ranks = called or parents[:1] or [*run] or headings * (len(headings) == 1)
    down, up = (sum(nests(*pair[::way]) for pair in pairwise(ranks)) for way in (1, -1))
    return ranks[:: -1 if up > down else 1]


def _ancestors(name: str, above: dict[str, str]) -> tuple[str, ...]:
    line = [name]
    while (parent := above.get(line[0])) and parent != line[0]:  # A root may be its own.
        if parent in line:
            raise ValueError(f"{parent} lies within itself")
        line.insert(0, parent)
    return tuple(line[:-1])
