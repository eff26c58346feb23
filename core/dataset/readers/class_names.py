"""Labels that are numbers or codes, and the file that gives their names."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import PurePath
from statistics import mode

import yaml

from core.dataset.names import clean, some_names, words_of
from core.dataset.readers.reading import Folder, Reading, by_depth
from core.dataset.readers.records import parsed_json
from core.dataset.readers.sheets import Sheet, is_number
from core.runtime.errors import Refusal

_OF_CLASSES = re.compile("class(es|names)?|label(s|map)?|synsets?|categor(y|ies)|species")
_OF_NAMES = frozenset({"name", "names", "words", "map", "mapping", "to", "id", "idx", "cat"})
_OF_ELSE = re.compile("count(?!r|y|ies)|weight|colou?r|freq")
_CODE = re.compile(r"[a-zA-Z]?\d+|/[mg]/\w+")  # WordNet's and Open Images' among them.
_FIRST = re.compile(r"""["']?([^\s,;:"']+)["']?\s*[\s,;:]\s*(.+)""")
_LAST = re.compile(r"(.+?)\s*[\s,;:]\s*(\d+)")
_LARGEST = 20_000_000

_Names = dict[str, str]


def with_class_names(folder: Folder, reading: Reading, sheet: Sheet) -> Reading:
    """The numbers stay unless some file names them all, and no other names them differently."""
    codes = set(filter(None, map(attrgetter("label"), reading.items)))
    if sheet.classes:
        listed = {str(number): name for number, name in enumerate(sheet.classes)}
        return _renamed(reading, {code: listed.get(code, code) for code in codes})
    if not codes or not all(map(_CODE.fullmatch, codes)):
        return reading
    if codes <= folder.layout.parents.keys() and not folder.settings.labels:
        return reading  # The class folders go by these codes too.
    found = {
        path: {code: names[code] for code in codes}
        for path, names in _files_of_names(folder, reading, codes)
        if names.keys() >= codes
    }
    if not found:
        return reading
    names, *others = found.values()
    if any(own != names for own in others):
        why = f"{some_names([*found])} name the classes differently, so those keep their numbers"
        reading.unused |= dict.fromkeys(found, why)
        return reading
    reading.files += found
    return _renamed(reading, names)


def _renamed(reading: Reading, names: _Names) -> Reading:
    """Two classes may have one name, as ImageNet's cranes do."""
    uses = Counter(names.values())
    names = {code: clean(n if uses[n] == 1 else f"{n} ({code})") for code, n in names.items()}
    reading.items = [item._replace(label=names.get(item.label or "")) for item in reading.items]
    reading.parents = {names[code]: own for code, own in reading.parents.items() if code in names}
    return reading


def _files_of_names(
    folder: Folder, reading: Reading, codes: Collection[str]
) -> Iterator[tuple[str, _Names]]:
    paths = folder.ending_in(".txt", ".names", ".csv", ".tsv", ".json", ".yaml", ".yml")
    named = (p for p in paths if p.endswith((".yaml", ".names")) or is_called_names(p))
    for path in by_depth(path for path in named if path not in reading.files)[:20]:
        with suppress(Refusal, ValueError, RecursionError, csv.Error, yaml.YAMLError):
            text = folder.text(path, _LARGEST)
            if path.lower().endswith((".json", ".yaml", ".yml")):
                is_json = path.lower().endswith(".json")
                content = parsed_json(text, False) if is_json else yaml.load(text, yaml.BaseLoader)
                names = _in_structure(content, codes, is_called_names(path))
            elif path.lower().endswith((".csv", ".tsv")):
                names = _in_table(text.strip("\r\n").splitlines(), codes)
            else:
                names = _in_lines([line.strip() for line in text.strip().splitlines()], codes)
            some = [names[code] for code in codes if code in names]
            if not all(map(is_number, some)) and not all(folder.lookup.namesakes(some)):
                yield path, names


def is_called_names(path: str) -> bool:
    words = words_of(name := PurePath(path).stem)
    of_classes = any(map(_OF_CLASSES.fullmatch, words)) and not _OF_ELSE.search(name.casefold())
    return of_classes or (bool(words) and _OF_NAMES.issuperset(words))


def _in_structure(content: object, codes: Collection[str], is_names: bool) -> _Names:
    """Unless it `is_names` as a whole, they must stand under a key that says so."""
    if isinstance(content, list) and is_names:
        return _by_place([str(name) for name in content if isinstance(name, str)], codes)
    if not isinstance(content, dict):
        return {}
    for key in ("names", "classes", "labels", "id2label"):
        if isinstance(content.get(key), list | dict):
            return _in_structure(content[key], codes, True)
    if not is_names:
        return {}
    pairs = {key: own[-1] if isinstance(own, list) and own else own for key, own in content.items()}
    if pairs.keys() >= set(codes):
        return {key: own for key, own in pairs.items() if isinstance(own, str)}
    return {str(own): key for key, own in pairs.items()}


def _in_table(lines: list[str], codes: Collection[str]) -> _Names:
    """By a column that has each code once, and the column of text that is headed as names."""
    rows = [*csv.reader(lines, delimiter=max(",;\t", key="".join(lines).count))]
    rows = [row for row in rows if any(map(str.isalnum, "".join(row)))]
    width = mode(map(len, rows))  # A title has fewer cells.
    cells = zip(*(row for row in rows if len(row) >= width), strict=False)
    columns = [[" ".join(cell.split()).removesuffix(".0") for cell in own] for own in cells]

    def merit(column: list[str]) -> tuple[bool, bool]:
        words = words_of(column[0])
        return "name" in words, any(map(_OF_CLASSES.fullmatch, words))

    if len(columns) == 1:
        (names,) = columns
        is_headed = any(merit(names)) and not any(merit(names[1:] or [""]))  # Unlike `Class A`.
        return _by_place(names[is_headed:], codes)
    keys = [own for own in columns if len(set(own[1:])) == len(own) - 1 and set(own) >= set(codes)]
    keys = [own for own in keys if not _OF_ELSE.search(own[0].casefold())]
    key = min(keys, key=lambda own: not own[0], default=[])  # Pandas heads its index with nothing.
    texts = [own for own in columns if own is not key and not all(map(is_number, own[1:]))]
    pairs = zip(key, max(texts, key=merit, default=[]), strict=False)
    return {code: name for code, name in pairs if name}


def _in_lines(lines: list[str], codes: Collection[str]) -> _Names:
    """Each line has a code and a name, in either order; or just a name."""
    for pattern, code, name in ((_FIRST, 1, 2), (_LAST, 2, 1)):
        pairs = [match for line in lines if (match := pattern.fullmatch(line))]
        names = {match[code]: match[name].strip("\"', ") for match in pairs}
        if names.keys() >= set(codes):
            return names if len(names) == len(pairs) else {}
        if [*names] == [str(number + 1) for number in range(len(lines))]:
            return _by_place([*names.values()], codes)  # Its lines are numbered, and labels from 0.
    return _by_place([line for line in lines if line], codes)


def _by_place(names: list[str], codes: Collection[str]) -> _Names:
    """Counted from 0, or from 1 if the labels reach the list's length. Else neither is sure."""
    first = 0 if "0" in codes else 1 if str(len(names)) in codes else None
    if first is None or not all(names):
        return {}
    return {str(number): name for number, name in enumerate(names, first)}
