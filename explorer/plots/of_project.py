"""The three views of a project as figures, for the window and for `export` alike."""

from collections.abc import Collection, Sequence
from operator import attrgetter

from core.evaluation.confusion import Confusion, taxonomy_order
from core.evaluation.tradeoff import MEASURES, Point, frontier, price
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy
from core.model.methods import METHODS, method_named
from core.project.naming import Name
from core.project.project import Project
from core.settings import FLAT, Choice
from explorer.plots.chart import Axis, Chart, Mark, Series, percent, seconds
from explorer.plots.heatmap import Heatmap

_DIALS = {"alpha": "by α", "depth": "by depth"}
ACCURACY = Axis("held-out accuracy", percent)


def cost_axis(measure: str) -> Axis:
    if measure == "seconds":
        return Axis("time per image, features to label", seconds)
    if measure == "total_seconds":
        return Axis("time per image, file to label", seconds)
    return Axis(f"{MEASURES[measure]} per image")


def method_colour(method: str) -> int:
    return METHODS.index(method)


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


def heatmap_of(
    project: Project,
    confusion: Confusion,
    whole: Hierarchy,
    picture: Hierarchy,
    by_node: bool = False,
) -> Heatmap:
    """In the order of the picture's rows: a line a class, or a line a row."""
    rows = [picture.sets[node] for node in folding.row_order(picture)]
    blocks = taxonomy_order(whole, rows)
    names = _block_names(project, picture, rows, blocks)
    if by_node:
        lines = [name if isinstance(name, str) else name.text for name in names]
        return Heatmap(confusion, blocks, lines)
    order = [label for block in blocks for label in block]
    starts = [0]
    for block in blocks[:-1]:
        starts.append(starts[-1] + len(block))
    return Heatmap(
        confusion,
        [(label,) for label in order],
        [project.classes[label] for label in order],
        starts,
        block_names=names,
    )


def _block_names(
    project: Project, picture: Hierarchy, rows: Sequence[ClassSet], blocks: Sequence[ClassSet]
) -> list[Name | str]:
    """A block is what earlier rows have left of a row, and has its name if it is most of it."""
    named = project.names_in(picture)
    first = {label: row for row in reversed(rows) for label in row}
    own = ((first[block[0]], block) for block in blocks)
    return [
        (2 * len(block) >= len(row) and named.get(row))
        or project.title_of(tuple(sorted(block)), picture)
        for row, block in own
    ]


def tradeoff_chart(
    points: Sequence[Point], choice: Choice, overlays: Collection[str], measure: str
) -> Chart:
    """The curve that the choice lies on, over the best points of each method shown."""
    known = {point.choice: point for point in points}
    if any(point.cost(measure) == 0 for point in points):  # Linear classifiers evaluate no kernel.
        measure = "classifiers"

    def marks(some: Sequence[Point]) -> list[Mark]:
        return [
            Mark(point.cost(measure), point.accuracy, point.accuracy_error, point) for point in some
        ]

    series = []
    for method in METHODS:
        own = [point for point in points if point.method == method != FLAT.method]
        if own and (method in overlays or method == choice.method):
            series.append(Series("", marks(own), method_colour(method), "dots"))
            series.append(
                Series(
                    method,
                    marks(frontier(own, measure)),
                    method_colour(method),
                    "thin",
                )
            )
    if choice.method != FLAT.method:
        dial = method_named(choice.method).dial
        fixed = attrgetter(*(vars(choice).keys() - {dial}))
        curve = [point for one, point in known.items() if fixed(one) == fixed(choice)]
        curve.sort(key=lambda p: float("inf") if getattr(p, dial) is None else getattr(p, dial))
        series.append(Series(_DIALS[dial], marks(curve), method_colour(choice.method)))
    flat, current = (marks([known[key]])[0] if key in known else None for key in (FLAT, choice))
    note = "" if current else "pending…"
    return Chart(cost_axis(measure), ACCURACY, series, flat, current, note, logarithmic=True)
