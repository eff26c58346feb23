"""What is known of items besides their labels, a column at a time."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.dataset.items import Item
from core.dataset.names import (
    as_text,
    clean,
    is_outside,
    loosely,
    meant,
    natural,
    parent_of,
    some_names,
)
from core.runtime.arrays import Ints
from core.runtime.errors import Refusal

SUBFOLDER, CAPTURE_TIME, CAPTURE_DAY = "subfolder", "capture_time", "capture_day"
"""The columns that come of the files themselves, where no table gives them."""
NO_VALUE = -1

_Home = tuple[str, str | None]
_HOW = "Put a table in their folder, with that column and one that names them."
_RANGES = 8
_FEW_VALUES = 24
_PASTED = re.compile(r"(^|/)images/[0-9a-f]{32}$")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Sequence[str]
    """Each once, in order: by size if all are numbers."""
    codes: Ints
    """For each item, its place in `values`, or `NO_VALUE`."""

    @classmethod
    def of(cls, name: str, cells: Sequence[str]) -> "Column":
        numbers = {cell: _number(cell) for cell in set(cells) - {""}}
        values = sorted(numbers, key=natural)
        if all(map(math.isfinite, numbers.values())):
            values.sort(key=numbers.__getitem__)
        places = {"": NO_VALUE} | {value: place for place, value in enumerate(values)}
        return cls(name, values, np.fromiter(map(places.__getitem__, cells), np.int64, len(cells)))

    def __getitem__(self, row: int) -> str:
        return "" if self.codes[row] == NO_VALUE else self.values[self.codes[row]]

    @cached_property
    def coarse(self) -> "Column":
        """Itself; or, if it is a measurement or hardly ever repeats, a few equally full ranges."""
        if len(self.values) <= _FEW_VALUES:
            return self
        given = self.codes[self.codes != NO_VALUE]
        is_measured = any(_number(value) % 1 > 0 for value in self.values[:100])
        if not (is_measured or 3 * len(self.values) > len(given)):
            return self
        starts = np.unique(np.sort(given)[np.arange(_RANGES) * len(given) // _RANGES])
        ends = zip(starts.tolist(), [*(starts[1:] - 1).tolist(), -1], strict=True)
        ranges = [" to ".join(dict.fromkeys((self.values[a], self.values[b]))) for a, b in ends]
        return Column(self.name, ranges, np.searchsorted(starts, self.codes, "right") - 1)


class Metadata(Mapping[str, Column]):
    """The columns that say something. Each is worked out when it is first asked for."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items, self._columns = items, dict[str, Column]()

    __eq__, __hash__ = object.__eq__, object.__hash__  # A mapping's would work out every column.

    def __getitem__(self, name: str) -> Column:
        """Any name will do: no item has a value in an unknown column."""
        if name not in self._columns:
            self._columns[name] = Column.of(name, self.cells(name))
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def cells(self, name: str) -> Sequence[str]:
        """For each item; empty where it has none."""
        given = self._given.get(name) or [""] * len(self._items)
        if name == SUBFOLDER:
            return [own or found for own, found in zip(given, self._subfolders, strict=True)]
        if name == CAPTURE_DAY:
            times = self.cells(CAPTURE_TIME)
            return [own or time[:10] for own, time in zip(given, times, strict=True)]
        return given

    def named(self, wanted: str, flag: str) -> Column:
        """The column that the user means."""
        if (name := meant(wanted, [*self, SUBFOLDER])) is None:
            advice = f"Give {flag} one of: {some_names([*self], 30)}." if self else _HOW
            raise Refusal(f"The images have no column {wanted!r}. {advice}")
        return self[name]

    @cached_property
    def _names(self) -> Sequence[str]:
        names = sorted(self._given.keys() - {CAPTURE_TIME}, key=natural)
        names += [SUBFOLDER] * (len(set(self._subfolders)) > 1)
        names += [CAPTURE_DAY, CAPTURE_TIME] * (CAPTURE_TIME in self._given)
        return [*dict.fromkeys(names)]

    @cached_property
    def _given(self) -> Mapping[str, Sequence[str]]:
        return given_columns(self._items)

    @cached_property
    def _subfolders(self) -> Sequence[str]:
        homes = [(parent_of(item.path), item.label) for item in self._items]
        return [*map(_subfolders(set(homes)).__getitem__, homes)]


def _subfolders(homes: Collection[_Home]) -> dict[_Home, str]:
    """Without the folders of classes and of their groups. One outside has only its last names."""
    outside = {folder for folder, _ in homes if is_outside(f"{folder}/")}
    last = Counter(folder.rpartition("/")[2] for folder in outside)
    of_class, found = defaultdict[str, list[_Home]](list), {}
    for home in homes:
        folder, label = home
        if folder in outside:
            names = [name for name in folder.split("/") if name not in ("", "..")] or [".."]
            tail = "/".join(names[-last[folder.rpartition("/")[2]] :])
            found[home] = "pasted" if _PASTED.search(folder) else tail
        elif label and (own := loosely(label.rpartition("/")[2])) in _loose_names(folder):
            of_class[own].append(home)
        else:
            found[home] = folder
    dividing: set[str] = set()  # The names that hold some, but not all, of a class.
    for places in of_class.values():
        paths = [_loose_names(folder) for folder, _ in places]
        dividing |= set.union(*paths) - set.intersection(*paths)
    for own, places in of_class.items():
        for home in places:
            kept = (n for n in home[0].split("/") if own != loosely(clean(n)) in dividing)
            found[home] = "/".join(kept)
    return {home: as_text(folder) for home, folder in found.items()}


def _loose_names(folder: str) -> set[str]:
    return set(loosely(clean(folder)).split("/"))


def given_columns(items: Sequence[Item]) -> dict[str, list[str]]:
    """What the items themselves hold, with empty cells where one has none."""
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(items))
    for row, item in enumerate(items):
        for name, value in item.metadata:
            columns[name][row] = value
    return dict(sorted(columns.items()))


def with_cells(item: Item, cells: Mapping[str, str]) -> Item:
    """With those of them that it lacks, unless they are empty."""
    if not (cells := {name: cell for name, cell in cells.items() if cell}):
        return item
    return item._replace(metadata=tuple(sorted({**cells, **dict(item.metadata)}.items())))


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
