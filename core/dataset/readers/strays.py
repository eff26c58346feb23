"""Rows about an absent part or folder, whose names recur in one that is here.

They show where two rows disagree about an image that lies in the part or the folder of just one.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from core.dataset.names import parent_of


class Reach(NamedTuple):
    """A table's rows of one part, as far as they reach one folder of images."""

    file: str
    part: str
    folder: str

    @property
    def is_inside(self) -> bool:
        return f"{self.folder}/".startswith(f"{parent_of(self.file)}/")


def strays_among(
    rows: Iterable[tuple[str, str, str, object]], parts: Mapping[str, str | None]
) -> set[Reach]:
    """Each row has its file, its part, its image and what it says. `parts` are the folders'."""
    first: dict[str, tuple[str, str, str, object]] = {}
    disputes = set()
    for row in rows:
        other = first.setdefault(row[2], row)
        if other[3] != row[3]:
            one, two = (Reach(*own[:2], parent_of(row[2])) for own in (row, other))
            disputes |= {(one, two), (two, one)}
    return {one for one, other in disputes if _yields(one, other, parts.get(one.folder))}


def _yields(one: Reach, other: Reach, part: str | None) -> bool:
    if one.part and one.part != other.part == part:
        return True
    return other.is_inside and not one.is_inside and bool(parent_of(one.file))
