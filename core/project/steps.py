"""Work as plain records, which can be done again on any project that has the same pixels.

A step says which edits were undone and made, which names, covers and groups were set, and which
subfolders were taken as unlabelled. It describes every item that it names, and the first step
some of each class, so it depends on no path, no row and no folder's name.
"""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from typing import Any, TypeVar

import numpy as np

from core.dataset.annotations import Annotations
from core.dataset.carrying import playable
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, Revision, item_by_item
from core.dataset.items import Box, Item
from core.dataset.matching import NEW, matched, renamed_classes
from core.dataset.stamps import holds
from core.features.kernels import Vectors
from core.project.adding import extended
from core.project.project import Project
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

Step = dict[str, Any]
Key = TypeVar("Key")
Value = TypeVar("Value")
_WITNESSES = 5


def step_to(project: Project, before: Annotations, known: int, added: bool) -> Step:
    """From `before`, in the project's own terms. Empty if there is nothing to do.

    The first `known` rows are in the project that it will be done on. With `added`, it brings the
    items after those that the user has added.
    """
    now, found = project.annotations, project.found
    shared = _shared(before.edits, now.edits)
    undone, made = before.edits[shared:], now.edits[shared:]
    rows = {row for e in (*undone, *made) if e.is_of_image for row in found.targets[e.target]}
    rows.update(row for row in range(known, len(found.items)) if added and found.items[row].added)

    def vector(row: int) -> list[float] | None:
        """One that a user added has no file from which it could be read again."""
        wanted = found.of_vectors and row >= known and project.is_described(row)
        return project.vector(row).reals[0].tolist() if wanted else None

    def record(row: int) -> dict[str, Any]:
        confirmed = project.revision().confirmed_as.get(row)
        return found.items[row]._asdict() | {"vector": vector(row), "confirmed": confirmed}

    covers = _differences(before.covers, now.covers)
    step = {
        "items": [record(row) for row in sorted(rows)],
        "undone": [(e.action, e.target, e.into) for e in item_by_item(found, undone)],
        "edits": [(e.action, e.target, e.into) for e in item_by_item(found, made)],
        "names": _differences(before.names, now.names),
        "groups": _differences(before.groups, now.groups),
        "covers": [(name, jpeg and base64.b64encode(jpeg).decode()) for name, jpeg in covers],
    }
    step = {kind: entries for kind, entries in step.items() if entries}
    return step | {"classes": _witnesses(found)} if step and added else step


def replayed(project: Project, steps: Sequence[Step], progress: Progress) -> Project:
    """The project after these steps. An item that it lacks joins it, if need be as missing."""
    classes = _renamed(project.found, steps[0].get("classes", {}) if steps else {})

    def called(name: str) -> str:
        return classes.get(name, name)

    records = {
        record["id"]: record | {"label": called(record["label"])}
        for step in steps
        for record in step.get("items", ())
    }
    project, rows = _with_recorded(project, list(records.values()), progress)
    if subfolders := [name for step in steps for name in step.get("unlabelled", ())]:
        settings = replace(project.settings, unlabelled=(*project.settings.unlabelled, *subfolders))
        project = project.with_collection(replace(project.collection, settings=settings))
    found, own = project.found, project.annotations
    items = {name: found.items[row] for name, row in zip(records, rows, strict=True)}

    def edits_of(step: Step, kind: str) -> list[Edit]:
        return [
            Edit(
                e.action, items[e.target].id if e.is_of_image else called(e.target), called(e.into)
            )
            for e in starmap(Edit, step.get(kind, ()))
        ]

    undone, made = list[Edit](), list[Edit]()
    names, covers, groups = dict(own.names), dict(own.covers), dict(own.groups)
    for step in steps:
        made, earlier = _without(made, edits_of(step, "undone"))
        undone, made = undone + earlier, made + edits_of(step, "edits")
        _set(names, ((tuple(map(called, node)), name) for node, name in step.get("names", ())))
        _set(groups, ((called(n), g if g is None else tuple(g)) for n, g in step.get("groups", ())))
        _set(covers, ((called(n), c and base64.b64decode(c)) for n, c in step.get("covers", ())))
    if not undone and tuple(made) == own.edits[len(own.edits) - len(made) :]:
        made = []  # The crash came just after they were saved.

    kept = _without(item_by_item(found, own.edits) if undone else own.edits, undone)[0]
    labels = {items[name].id: record["confirmed"] for name, record in records.items()}
    anew = (edit.target for edit in made if edit.action == "confirm")
    confirmed = {name: called(labels[name]) for name in anew if labels[name]}
    edits = _upheld(found, playable(found, [*kept, *made]), confirmed)
    return project.annotated(Annotations(names, covers, edits, groups), checked=False)


def _witnesses(found: Dataset) -> dict[str, list[str]]:
    """The contents of a few items of each class."""
    contents: dict[str, list[str]] = defaultdict(list)
    for item in found.items:
        if item.label and not item.missing and len(contents[item.label]) < _WITNESSES:
            contents[item.label].append(item.content)
    return contents


def _renamed(found: Dataset, witnesses: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The classes that have other names on disk by now."""
    items, nowhere = {item.content: item for item in found.items}, Item("", "", None).gone()
    before = [Item("", key, name) for name, keys in witnesses.items() for key in keys]
    now = [items.get(item.digest, nowhere) for item in before]
    return renamed_classes(before, [*now, *found.items])


def _upheld(
    found: Dataset, edits: Sequence[Edit], confirmed: Mapping[str, str]
) -> tuple[Edit, ...]:
    """To confirm a label is to give it, whatever the disk or another user has said meanwhile."""
    if not confirmed:
        return tuple(edits)
    last = {edit.target: place for place, edit in enumerate(edits) if edit.action == "confirm"}
    labels, result = Revision(found, edits).confirmed_as, list(edits)
    for name in last.keys() & confirmed.keys():
        if labels[found.targets[name][0]] != confirmed[name]:
            result[last[name]] = Edit("relabel", name, confirmed[name])
    return playable(found, result)


def _with_recorded(
    project: Project, records: Sequence[Mapping[str, Any]], progress: Progress
) -> tuple[Project, list[int]]:
    """And the row of each record."""
    found, recorded = project.found, list(map(_item, records))
    rows, items, vectors = matched(found.items, recorded), list(found.items), {}
    for place, (item, record) in enumerate(zip(recorded, records, strict=True)):
        if rows[place] == NEW:
            rows[place] = len(items)
            if record["vector"]:
                reals = np.array([record["vector"]], np.float32)
                vectors[len(items)] = Vectors(np.empty((1, 0), np.uint16), reals)
            there = (
                record["vector"] if found.of_vectors else holds(found.root / item.path, item.digest)
            )
            items.append(item._replace(id="") if there and not item.missing else item.gone())
    if len(items) > len(found.items):
        project = extended(project, items, vectors, progress)
        new = np.setdiff1d(np.arange(len(found.items), len(items)), project.found.missing)
        with suppress(Refusal):  # With no model at hand, they are described when they are needed.
            project.collection.describe(new, progress)
    return project, rows


def _item(record: Mapping[str, Any]) -> Item:
    item = Item(**{name: record[name] for name in Item._fields if name in record})
    metadata = tuple((name, value) for name, value in item.metadata)
    return item._replace(box=item.box and Box(*item.box), metadata=metadata)


def _without(edits: Sequence[Edit], undone: Sequence[Edit]) -> tuple[list[Edit], list[Edit]]:
    """The edits less the last occurrence of each that is `undone`, and those not among them."""
    left, kept = Counter(undone), list[Edit]()
    if not undone:
        return list(edits), []
    for edit in reversed(edits):
        if left[edit]:
            left[edit] -= 1
        else:
            kept.append(edit)
    return kept[::-1], list(left.elements())


def _differences(
    old: Mapping[Key, Value], new: Mapping[Key, Value]
) -> list[tuple[Key, Value | None]]:
    return [(key, new.get(key)) for key in {**old, **new} if old.get(key) != new.get(key)]


def _set(values: dict[Key, Value], differences: Iterable[tuple[Key, Value | None]]) -> None:
    for key, value in differences:
        if value is None:
            values.pop(key, None)
        else:
            values[key] = value


def _shared(old: Sequence[Edit], new: Sequence[Edit]) -> int:
    most = min(len(old), len(new))
    if old[:most] == new[:most]:
        return most
    return next(place for place in range(most) if old[place] != new[place])
