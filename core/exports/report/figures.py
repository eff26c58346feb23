"""The report's taxonomy, heatmap and curve, as the numbers and words that its template draws."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from core.dataset.short_names import ShortNames
from core.evaluation.confusion import Confusion, taxonomy_order
from core.evaluation.tradeoff import LEAST_ACCURACY, LEAST_DECADES, MEASURES, Point
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.outline import outline_of
from core.project.naming import Name
from core.project.project import Project
from core.project.summary import duration
from core.runtime.progress import Progress
from core.settings import FLAT, Choice

_MOST_NODES = 500  # With the next three, they keep the page to a few megabytes.
_MOST_LISTED = 120
_MOST_LINES = 130
_PREVIEWED = 8
_LONGEST_LABEL = 24


@dataclass
class Node:
    title: str
    name: Name | None
    classes: Sequence[int]
    """The large and the most telling come first."""
    postponed: Collection[int]
    """Of its classes, those that have another parent too."""
    unfolded: bool
    children: list["Node"] = field(default_factory=list)

    @property
    def preview(self) -> Sequence[int]:
        return self.classes[:_PREVIEWED]

    @property
    def listed(self) -> Sequence[int]:
        return self.classes[:_MOST_LISTED]


def taxonomy(project: Project, whole: Hierarchy, picture: Hierarchy, alpha: float) -> Node:
    """The picture's bars and rows, and the splits below. A node divides under one parent only."""
    outline, names = outline_of(picture), project.names_in(picture)
    amber = {one.label for one in outline.shared.values() if alpha < one.until}

    def node(classes: ClassSet, within: Hierarchy, ranked: Sequence[int]) -> Node:
        name, title = project.names_in(within).get(classes), project.title_of(classes, within)
        unfolded = within is picture and bool(picture.below(picture.numbers[classes]))
        return Node(title, name, ranked, amber.intersection(classes), unfolded)

    rows = [picture.sets[row] for row in outline.rows]
    ranks = dict(zip(rows, project.representatives(rows), strict=True))

    def drawn(classes: ClassSet) -> Node:
        return node(classes, picture, ranks.get(classes) or project.representatives([classes])[0])

    nodes = {picture.sets[0]: drawn(picture.sets[0])}
    for branch in outline.branches(lambda node: picture.sets[node] in names):
        if not branch.second:
            nodes[picture.sets[branch.child]] = child = drawn(picture.sets[branch.child])
            nodes[picture.sets[branch.parent]].children.append(child)
    waiting = [classes for classes in rows if len(classes) > 1]
    while waiting and len(nodes) < _MOST_NODES:
        waiting.remove(above := max(waiting, key=len))
        sets = [whole.sets[child] for child in whole.below(whole.numbers[above])]
        for classes, ranked in zip(
            sets, project.representatives(sets) if sets else (), strict=True
        ):
            nodes[above].children.append(made := node(classes, whole, ranked))
            if nodes.setdefault(classes, made) is made and len(classes) > _PREVIEWED // 2:
                waiting.append(classes)
    return nodes[picture.sets[0]]


class Heatmap(NamedTuple):
    names: list[str]
    labels: list[str]
    """The names, cut to fit beside the cells."""
    cells: list[tuple[int, int, int, float]]
    """Line, column, images, and how dark it is drawn."""
    borders: list[int]
    """The lines at which a row of the taxonomy begins."""
    by_class: bool


def heatmap(
    project: Project, confusion: Confusion, whole: Hierarchy, picture: Hierarchy
) -> Heatmap:
    """A line a class, in the taxonomy's order; or a line for a run of them, if there are many."""
    blocks = taxonomy_order(whole, [picture.sets[node] for node in folding.row_order(picture)])
    run = math.ceil(len(project.classes) / _MOST_LINES)
    lines, borders = list[ClassSet](), []
    for block in blocks:
        borders.append(len(lines))
        lines += [block[start : start + run] for start in range(0, len(block), run)]
    line_of = np.empty(len(project.classes), np.int64)
    for number, line in enumerate(lines):
        line_of[list(line)] = number
    counts = confusion.counts(line_of)
    rates = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = [
        (row, column, int(counts[row, column]), round(math.sqrt(rates[row, column]), 2))
        for row, column in np.argwhere(counts).tolist()
    ]
    firsts = [(project.classes[line[0]], f" +{len(line) - 1}" * (len(line) > 1)) for line in lines]
    short = ShortNames(project.classes)
    labels = [short.of(name, lambda s: len(s) <= _LONGEST_LABEL) + more for name, more in firsts]
    return Heatmap(["".join(first) for first in firsts], labels, cells, borders[1:], run == 1)


class Spot(NamedTuple):
    """A point, placed from 0 to 1 across and down."""

    x: float
    y: float
    point: Point


class Curve(NamedTuple):
    cost: str
    dial: str
    spots: list[Spot]
    flat: Spot
    chosen: Spot
    across: list[tuple[float, str]]
    down: list[tuple[float, str]]


def curve(project: Project, choice: Choice, progress: Progress) -> Curve:
    """Along the one setting that the window's curve follows, through the project's own point."""
    method = project.method(choice.method)
    dial = method.dial
    stops = dict.fromkeys(getattr(one, dial) for one in method.grid())
    turns: list[dict[str, Any]] = [{dial: stop} for stop in stops]
    points = project.measure([replace(choice, **turn) for turn in turns], progress)
    flat, chosen = (project.point(one, progress=progress) for one in (FLAT, project.choice))
    measure, everyone = project.usual_cost(choice), [*points, flat, chosen]
    costs = [math.log10(max(point.cost(measure), 1e-9)) for point in everyone]
    most = max(costs) + 0.05
    least = min(min(costs) - 0.05, most - LEAST_DECADES)
    high = min(max(point.accuracy for point in everyone) + 0.01, 1.005)
    low = min(min(point.accuracy for point in everyone) - 0.01, high - LEAST_ACCURACY)

    def spot(point: Point, cost: float) -> Spot:
        return Spot((cost - least) / (most - least), (high - point.accuracy) / (high - low), point)

    *spots, flat_spot, chosen_spot = map(spot, everyone, costs)
    word = duration if measure.endswith("seconds") else "{:,g}".format
    across = [
        ((math.log10(cost) - least) / (most - least), word(cost))
        for cost in _round_costs(10**least, 10**most)
    ]
    step = next(step for step in (1, 2, 5, 10, 20) if 100 * (high - low) <= 6 * step)
    down = [
        ((high - percent / 100) / (high - low), f"{percent}%")
        for percent in range(0, 101, step)
        if low <= percent / 100 <= high
    ]
    settings = {"alpha": "α", "depth": "depth"}
    cost = "time from file to label" if measure.endswith("seconds") else MEASURES[measure]
    return Curve(
        cost, settings[dial], sorted(spots, key=lambda s: s.x), flat_spot, chosen_spot, across, down
    )


def _round_costs(least: float, most: float) -> list[float]:
    """Two to six ticks for a logarithmic axis."""
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    ticks: list[float] = []
    for digits in ((1, 2, 5), (1, 1.5, 2, 3, 5, 7), np.arange(1, 10, 0.5).tolist()):
        if len(ticks) < 2:
            ticks = [d * 10.0**p for p in powers for d in digits if least <= d * 10.0**p <= most]
    return ticks[:: len(ticks) // 7 + 1]
