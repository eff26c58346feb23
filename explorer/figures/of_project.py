"""The three views of a project as figures, for the window and for `export` alike."""

from collections.abc import Collection, Sequence
from operator import attrgetter

from core.evaluation.confusion import Confusion, taxonomy_order
from core.evaluation.tradeoff import MEASURES, Point, frontier, price
from core.hierarchy import folding
from core.hierarchy.graph import Hierarchy
from core.methods import METHODS
from core.project import Project
from core.report import duration
from core.settings import FLAT, Choice
from explorer.figures.chart import Axis, Chart, Mark, Series, percent
from explorer.figures.heatmap import Heatmap

ACCURACY = Axis("held-out accuracy", percent)


def cost_axis(measure: str) -> Axis:
    if measure == "seconds":
        return Axis("time per image, features to label", duration, logarithmic=True)
    return Axis(f"{MEASURES[measure]} per image", logarithmic=True)


def method_colour(method: str) -> int:
    return list(METHODS).index(method)


def title_of(project: Project) -> str:
    root = project.dataset.root
    name = f"{root.parent.name}/{root.name}" if root.name.casefold() == "train" else root.name
    return f"{name}, {project.settings.features}"


def settings_line(project: Project, choice: Choice) -> str:
    """The operating point, and its price against flat where that has been measured."""
    text = f"{len(project.classes):,} classes. {choice}."
    outcome, flat = (project.tradeoff.outcomes.peek(one) for one in (choice, FLAT))
    if outcome and flat:
        cost = "" if choice == FLAT else f", {price(outcome.point, flat.point)}"
        text += f" Held-out accuracy {outcome.point.accuracy:.1%}{cost}."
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
    if by_node:
        names = [
            project.name_of(tuple(sorted(block)))
            or f"{project.classes[block[0]]} +{len(block) - 1}"
            for block in blocks
        ]
        return Heatmap(confusion, blocks, names)
    order = [label for block in blocks for label in block]
    starts = [0]
    for block in blocks[:-1]:
        starts.append(starts[-1] + len(block))
    return Heatmap(
        confusion,
        [(label,) for label in order],
        [project.classes[label] for label in order],
        starts,
    )


def tradeoff_chart(
    points: Sequence[Point], choice: Choice, overlays: Collection[str], measure: str
) -> Chart:
    """The curve that the choice lies on, over the best points of each method shown."""
    settings = attrgetter(*vars(choice))
    known = {settings(point): point for point in points}
    if any(point.cost(measure) == 0 for point in points):  # Linear classifiers evaluate no kernel.
        measure = "classifiers"

    def marks(some: Sequence[Point]) -> list[Mark]:
        return [
            Mark(point.cost(measure), point.accuracy, point.accuracy_error, point) for point in some
        ]

    series = []
    for method in METHODS:
        own = [point for point in points if point.method == method != "flat"]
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
    if choice != FLAT:
        dial = "alpha" if choice.method == "hedged" else "depth"
        fixed = attrgetter("method", "branch_fraction", "depth" if dial == "alpha" else "alpha")
        curve = [point for point in points if fixed(point) == fixed(choice)]
        curve.sort(
            key=lambda point: float("inf") if getattr(point, dial) is None else getattr(point, dial)
        )
        name = "by α" if dial == "alpha" else "by depth"
        series.append(Series(name, marks(curve), method_colour(choice.method)))
    flat, current = (
        marks([known[key]])[0] if key in known else None for key in map(settings, (FLAT, choice))
    )
    return Chart(cost_axis(measure), ACCURACY, series, flat, current, "" if current else "pending…")
