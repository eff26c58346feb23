"""The three views of a project as figures, for the window and for `export` alike."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate

from core.evaluation.confusion import Confusion, taxonomy_order
from core.evaluation.tradeoff import MEASURES, Point, frontier, price
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy
from core.model.methods import METHODS
from core.project.project import Project
from core.settings import FLAT, Choice
from explorer.plots.chart import Chart, Mark, Series
from explorer.plots.heatmap import Heatmap
from explorer.plots.ticks import Axis, percent, seconds

ACCURACY = Axis("held-out accuracy", percent, 1)


def cost_axis(measure: str) -> Axis:
    if measure == "seconds":
        return Axis("time per image, features to label", seconds)
    if measure == "total_seconds":
        return Axis("time per image, file to label", seconds)
    return Axis(f"{MEASURES[measure]} per image")


def settings_line(project: Project, choice: Choice) -> str:
    """The operating point, and its price against flat where that has been measured."""
    text = f"{len(project.classes):,} classes. {choice}."
    outcome, flat = (project.measured(one) for one in (choice, FLAT))
    if outcome and flat:
        cost = (
            ""
            if choice == FLAT
            else f", {price(outcome.point, flat.point, project.usual_cost(choice))}"
        )
        text += f" Held-out accuracy {outcome.point.accuracy:.1%}{cost}."
    if original := project.measured_on_original_labels(choice):
        text += f" On the original test labels: {original.accuracy:.1%}."
    return text


def opening_picture(whole: Hierarchy, depth: int | None) -> Hierarchy:
    return folding.top(whole.to_depth(depth or None))


def heatmap_of(
    project: Project,
    confusion: Confusion,
    whole: Hierarchy,
    picture: Hierarchy,
    by_node: bool = False,
) -> Heatmap:
    """In the order of the picture's rows: a line a class, or a line a row."""
    rows = [picture.sets[node] for node in folding.row_order(picture)]
    blocks, named = taxonomy_order(whole, rows), project.names_in(picture)
    first = {label: row for row in reversed(rows) for label in row}

    def name(block: ClassSet) -> str:
        """A block is what earlier rows have left of a row, and has its name if it is most of it."""
        if 2 * len(block) >= len(row := first[block[0]]) and row in named:
            return named[row].text
        title = project.title_of(tuple(sorted(block)), picture)
        return title if by_node or len(block) == 1 else re.sub(", .*", "…", title)

    if by_node:
        return Heatmap(confusion, blocks, list(map(name, blocks)))
    order = [label for block in blocks for label in block]
    starts = [0, *accumulate(map(len, blocks[:-1]))]
    lines, names = [(label,) for label in order], [project.classes[label] for label in order]
    return Heatmap(confusion, lines, names, starts, list(map(name, blocks)))


def usable_measure(points: Sequence[Point], measure: str) -> str:
    """Linear classifiers evaluate no kernel, and a cost of 0 has no place on the axis."""
    return "classifiers" if any(point.cost(measure) == 0 for point in points) else measure


def mark_of(point: Point, measure: str) -> Mark:
    return Mark(point.cost(measure), point.accuracy, point.accuracy_error, point)


def tradeoff_chart(
    points: Sequence[Point],
    choice: Choice,
    compared: Collection[str],
    measure: str,
    detailed: bool = True,
) -> Chart:
    """The frontier of the method in use, up to flat. In detail, those of the `compared` too."""
    measure = usable_measure(points, measure)

    def marks(some: Iterable[Point]) -> list[Mark]:
        return [mark_of(point, measure) for point in some]

    def at(wanted: Choice) -> list[Mark]:
        return marks(p for p in points if p.method == wanted.method and p.choice == wanted)

    flat, series = at(FLAT), list[Series]()
    others = [name for name in METHODS if detailed and name in compared and name != choice.method]
    for colour, method in enumerate((choice.method, *others)):
        if own := [point for point in points if point.method == method != FLAT.method]:
            best = marks(frontier(own, measure))
            best += [end for end in flat if not colour and end.x > best[-1].x]
            near = (p for p in own if detailed or p.branch_fraction == choice.branch_fraction)
            series[:0] = [
                Series("", marks(near), colour, "dots"),
                Series(method, best, colour, "thin" if colour else "line"),
            ]
    reference, current = (next(iter(found), None) for found in (flat, at(choice)))
    return Chart(cost_axis(measure), ACCURACY, series, reference, current, True, detailed)
