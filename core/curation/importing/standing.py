"""Each item's label, part and groups as our tables give them, and the seal on a row of those.

A table alone cannot show which cells a person has changed: `train` beside an image that is left
out may be a wish, or just older than that edit. So each exported row carries a checksum of each of
the three, with whose decision it was.
"""

import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from core.dataset.dataset import Dataset
from core.dataset.edits import tests_on_val
from core.dataset.items import LEFT_OUT, PARTS, SPARE, TEST, VAL, Item
from core.dataset.names import clean
from core.dataset.readers.cells import groups_cell
from core.project.project import Project

FOUND, EDIT, MODEL = "f", "u", "m"
"""Whose a value is: nobody has decided on it, a person has, or it is the model's."""
_SEAL = re.compile(r"x([0-9a-f]{0,4})" + r"-([fum][0-9a-f]{6})" * 3)


class Fact(NamedTuple):
    value: str
    by: str


class Standing(NamedTuple):
    label: Fact
    split: Fact
    groups: Fact


class Seal(NamedTuple):
    digest: str
    """How the item's begins."""
    marks: dict[str, str]
    """For each field of `Standing`, its `by` and then the `checksum` of its value."""

    def fits(self, item: Item) -> bool:
        return not item.digest or item.digest.startswith(self.digest)

    def by(self, what: str) -> str:
        return self.marks[what][0]

    def holds(self, what: str, value: str) -> bool:
        return self.marks[what][1:] == checksum(value)


def standings(project: Project) -> list[Standing]:
    """By row, with the edits that have yet to be trained too. A missing item is left out."""
    revision, groups, found = project.revision(), groups_of_classes(project), []
    dataset = revision.dataset(project.settings.seed)
    for row, (item, split) in enumerate(zip(dataset.items, _splits(dataset), strict=True)):
        name, is_accepted = revision.labels[row] or "", row in revision.accepted
        is_edited = name != (item.label or "") or row in revision.cleared
        is_edited |= revision.labelled_by(row) == "user"
        label = Fact(name, MODEL if is_accepted else EDIT if is_edited else FOUND)
        # The model's label must neither test nor bring a test image's scene into training.
        if item.missing or (is_accepted and dataset.parts[row] == SPARE):
            split = PARTS[LEFT_OUT]
        elif revision.moved.get(row) == dataset.parts[row] == TEST:
            split = PARTS[TEST]
        is_chosen = row in revision.placed and revision.is_set_aside(row) == (
            split == PARTS[LEFT_OUT]
        )
        part = Fact(split, EDIT if is_chosen else FOUND)
        found.append(Standing(label, part, groups.get(name, Fact("", FOUND))))
    return found


def groups_of_classes(project: Project) -> dict[str, Fact]:
    revision, own = project.revision(), project.annotations.groups
    regrouped = {*own, *map(revision.became, own)}
    return {
        name: Fact(groups_cell(above), EDIT if name in regrouped else FOUND)
        for name, above in revision.grouped(own).items()
    }


def _splits(dataset: Dataset) -> Iterator[str]:
    """Images past a cap train, unless their source or their scene holds them out."""
    items, parts = dataset.items, dataset.parts.tolist()
    names = list(PARTS)
    if tests_on_val(dataset):
        names[TEST] = "val"  # It goes back as what it was.
    scenes = dataset.scenes.tolist()
    sides = {scene: part for scene, part in zip(scenes, parts, strict=True) if part < LEFT_OUT}
    held = {scene: part for scene, part in zip(scenes, parts, strict=True) if part in (VAL, TEST)}
    for item, scene, part in zip(items, scenes, parts, strict=True):
        if part != SPARE:
            yield names[part]
        elif dataset.split_by and scene in sides:
            yield names[sides[scene]]
        elif item.part in ("val", "test") and dataset.given_split:
            yield item.part
        else:
            yield names[held[scene]] if scene in held and not dataset.given_split else "train"


def seal_of(item: Item, standing: Standing) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number or a date."""
    return "-".join([f"x{item.digest[:4]}", *(by + checksum(value) for value, by in standing)])


def seal_in(cell: str) -> Seal | None:
    if not (found := _SEAL.fullmatch(cell.strip())):
        return None
    return Seal(found[1], dict(zip(Standing._fields, found.groups()[1:], strict=True)))


@lru_cache(maxsize=65_536)
def checksum(value: str) -> str:
    """The same whatever a spreadsheet does to spaces and line breaks."""
    return f"{zlib.crc32(' '.join(clean(value).split()).encode()) >> 8:06x}"
