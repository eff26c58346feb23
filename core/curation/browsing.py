"""Which items to look at, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.curation.suggestions import Suggestions
from core.curation.suspects import suspects
from core.curation.words import fit_to, understands_words
from core.dataset.edits import Revision
from core.dataset.items import PARTS
from core.project.project import Project
from core.runtime.arrays import Floats, Ints, Mask
from core.runtime.progress import Progress

SURE = 0.98
MARKS = ("edited", "not reviewed", "doubtful", "unfamiliar", "suspect")
ORDERS = ("label", "suggestion", "doubt", "suspicion", "likeness")
_DOUBTFUL = 0.9


@dataclass(frozen=True)
class Filter:
    """What is empty lets everything through."""

    part: str = ""
    """One of `PARTS`."""
    label: str = ""
    mark: str = ""
    """One of `MARKS`."""
    text: str = ""
    """With `best`, words that order the images, after those named so. Else a part of a name."""
    order: str = ""
    """One of `ORDERS`."""
    like: int | None = None
    """The row to which `likeness` refers."""
    column: str = ""
    """Of metadata. Without another `order`, the images are sorted by it."""
    value: str = ""
    """One of that column's values, or of its ranges."""

    @property
    def needs_suggestions(self) -> bool:
        return self.mark in MARKS[2:] or self.order in ("suggestion", "doubt", "suspicion")


class Section(NamedTuple):
    title: str
    start: int
    stop: int


class Listing(NamedTuple):
    rows: Ints
    sections: Sequence[Section] = ()
    """Runs of places in `rows`, if they fall into groups."""


def listed(
    project: Project,
    revision: Revision,
    predictions: Suggestions | None,
    among: Sequence[int] | None,
    criteria: Filter,
    progress: Progress,
) -> Listing:
    """Those of the rows `among`, or of all present, that pass. Ties keep their order."""
    n = len(revision.labels)
    predictions = predictions or Suggestions((), np.full(n, -1), np.zeros(n), np.zeros(n, bool))
    rows: Ints = np.arange(n) if among is None else np.array(list(dict.fromkeys(among)), np.int64)
    if among is None and not criteria.part:
        rows = np.setdiff1d(rows, revision.source.missing)
    if criteria.part:
        rows = rows[
            revision.dataset(project.settings.seed).parts[rows] == PARTS.index(criteria.part)
        ]
    if criteria.label:
        rows = rows[np.array([revision.labels[row] == criteria.label for row in rows], bool)]
    column = project.found.metadata[criteria.column] if criteria.column else None
    if column and criteria.value in (values := column.coarse.values):
        rows = rows[column.coarse.codes[rows] == values.index(criteria.value)]
    if criteria.mark == "suspect":
        rows = rows[suspects(project, revision, predictions, progress).listed[rows]]
    elif criteria.mark:
        rows = rows[_marked(revision, predictions, criteria.mark)[rows]]
    if wanted := criteria.text.strip().casefold():
        named = _named(revision, wanted)
        if understands_words(project):
            known, cosines = fit_to(project, [wanted], progress)
            fit = np.full(n, -1.0)
            fit[known] = cosines[:, 0]
            return Listing(_by(rows, -(fit + 2 * named)))
        rows = rows[named[rows]]
    match criteria.order:
        case "" if column:
            titles = [f"{column.name}: {value}" for value in column.coarse.values]
            return _grouped(
                _by(rows, column.codes), column.coarse.codes, titles, f"No {column.name}"
            )
        case "label":
            names = sorted({name for name in revision.labels if name}, key=str.casefold)
            return _grouped(rows, _numbered(revision, names), names, "No label")
        case "suggestion":
            return by_suggestion(rows, predictions)
        case "doubt":
            rows = _by(rows, np.where(predictions.labels < 0, np.inf, predictions.confidence))
        case "suspicion":
            found = suspects(project, revision, predictions, progress)
            rows = _by(rows, -(found.suspicion + found.listed))
        case "likeness" if criteria.like is not None:
            rows = _by(rows, distances_from(project, criteria.like, n, progress))
    return Listing(rows)


def by_suggestion(rows: Sequence[int] | Ints, predictions: Suggestions) -> Listing:
    """Under each class, the surest first."""
    titles = [f"Suggested: {name}" for name in predictions.classes]
    surest = _by(np.asarray(rows), -predictions.confidence)
    return _grouped(surest, predictions.labels, titles, "No suggestion")


def _marked(revision: Revision, predictions: Suggestions, mark: str) -> Mask:
    match mark:
        case "edited":
            return _mask(revision, revision.reviewed | revision.accepted)
        case "not reviewed":
            return ~_mask(revision, revision.reviewed)
        case "doubtful":
            return (predictions.labels >= 0) & (predictions.confidence < _DOUBTFUL)
    return predictions.unfamiliar


def _mask(revision: Revision, rows: set[int]) -> Mask:
    mask = np.zeros(len(revision.labels), bool)
    mask[list(rows)] = True
    return mask


def _named(revision: Revision, wanted: str) -> Mask:
    pairs = zip(revision.source.items, revision.labels, strict=True)
    return np.array([wanted in f"{item.id}\n{name or ''}".casefold() for item, name in pairs])


def _numbered(revision: Revision, names: Sequence[str]) -> Ints:
    numbers: dict[str | None, int] = {name: label for label, name in enumerate(names)}
    return np.array([numbers.get(name, -1) for name in revision.labels], np.int64)


def distances_from(project: Project, row: int, n: int, progress: Progress) -> Floats:
    space, distances = project.collection.space(progress), np.full(n, np.inf)
    for place in space.places(np.array([row])):
        distances[space.rows] = np.square(space.unit - space.unit[place]).sum(axis=1)
    return distances


def _by(rows: Ints, keys: Floats | Ints) -> Ints:
    return rows[np.argsort(keys[rows], kind="stable")]


def _grouped(rows: Ints, numbers: Ints, titles: Sequence[str], rest: str) -> Listing:
    numbers, titles = np.where(numbers < 0, len(titles), numbers), [*titles, rest]
    rows = _by(rows, numbers)
    runs = np.array(np.unique(numbers[rows], return_index=True, return_counts=True)).T.tolist()
    return Listing(rows, [Section(titles[one], start, start + count) for one, start, count in runs])
