"""The user's corrections to a dataset. They live in the project and never touch a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from core.dataset.split import UNUSED, Dataset
from core.errors import Refusal

ACTIONS = ("leave out image", "leave out class", "relabel", "merge")

Value = TypeVar("Value")


@dataclass(frozen=True)
class Edit:
    action: str
    """One of `leave out image`, `leave out class`, `relabel` and `merge`."""
    target: str
    """An image's path within the folder, or a class."""
    into: str = ""
    """The class that an image is relabelled as, or that a class is merged into."""

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise Refusal(f"An edit is one of {', '.join(ACTIONS)}, not {self.action!r}.")

    def __str__(self) -> str:
        link = {"relabel": " as ", "merge": " into "}.get(self.action, "")
        return f"{self.action} {self.target}{link}{self.into}"


def merged_names(classes: Sequence[str], edits: Sequence[Edit]) -> dict[str, str]:
    """What each class has become."""
    names = {name: name for name in classes}
    for edit in edits:
        if edit.action == "merge":
            old, new = _known(names, edit.target), _known(names, edit.into)
            names = {name: new if now == old else now for name, now in names.items()}
    return names


def edited(source: Dataset, edits: Sequence[Edit]) -> Dataset:
    """The same rows on the same sides of the split, so that before and after can be compared."""
    if not edits:
        return source
    labels, parts = source.labels.copy(), source.parts.copy()
    numbers = {name: label for label, name in enumerate(source.classes)}
    rows = {path: row for row, path in enumerate(source.paths)}
    for edit in edits:
        match edit.action:
            case "leave out image":
                parts[_known(rows, edit.target)] = UNUSED
            case "leave out class":
                parts[labels == _known(numbers, edit.target)] = UNUSED
            case "relabel":
                labels[_known(rows, edit.target)] = _known(numbers, edit.into)
            case "merge":
                old, new = _known(numbers, edit.target), _known(numbers, edit.into)
                labels[labels == old] = new
                numbers = {name: new if now == old else now for name, now in numbers.items()}
    if len(np.unique(labels[np.intersect1d(source.train, np.flatnonzero(parts != UNUSED))])) < 2:
        raise Refusal("These edits leave fewer than two classes to train. Undo some.")
    dataset = replace(source, labels=labels, parts=parts).trainable()
    if not len(dataset.test):
        raise Refusal("These edits leave no image to test on. Undo some.")
    return dataset


def _known(table: Mapping[str, Value], name: str) -> Value:
    if name not in table:
        raise Refusal(f"An edit names {name!r}, which is not in the project.")
    return table[name]


def applicable(dataset: Dataset, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """The edits whose images and classes are in a dataset that was made with other settings."""
    known = {"", *dataset.classes, *dataset.paths}
    return tuple(edit for edit in edits if edit.target in known and edit.into in known)
