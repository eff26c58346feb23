"""What operating points cost beside the flat classifier, for people to read."""

from collections.abc import Mapping

from core.evaluation.tradeoff import MEASURES, Point
from core.project.project import Project
from core.project.summary import duration, interval, left_out_accuracy, per_image
from core.runtime.table import Table
from core.settings import FLAT, Choice

COST_TITLES = {
    "classifiers": "Classifiers",
    "kernel_evaluations": "Kernel evaluations",
    "seconds": "Time to decide",
    "total_seconds": "Time from file to label",
}


def cost_of(point: Point, measure: str) -> str:
    cost = point.cost(measure)
    if measure.endswith("seconds"):
        return duration(cost)
    return f"{cost:,.{int(cost < 100)}f}".removesuffix(".0")


def saving(point: Point, flat: Point, measure: str) -> str:
    """Empty where it costs about as much as flat."""
    own, whole = point.cost(measure), flat.cost(measure)
    if not own or not whole or (ratio := max(own / whole, whole / own)) < 1.05:
        return ""
    words = ("slower", "faster") if measure.endswith("seconds") else ("more", "fewer")
    return f"{ratio:,.{int(ratio < 100)}f}× {words[own < whole]}"


def costs_table(project: Project, choices: Mapping[str, Choice | None]) -> Table:
    """A row for each named choice, as far as it has been measured."""
    flat = project.measured(FLAT)

    def cells(choice: Choice) -> list[str]:
        if not (flat and (own := project.measured(choice))):
            return ["pending…", *[""] * len(MEASURES)]
        costs = ((cost_of(own.point, m), saving(own.point, flat.point, m)) for m in MEASURES)
        pairs = (f"{own.point.accuracy:.1%}", interval(own.point)), *costs
        return [f"{value} ({more})" if more else value for value, more in pairs]

    columns = "Setting", "Accuracy (95% interval)", *(COST_TITLES[measure] for measure in MEASURES)
    rows = [(name, *cells(choice)) for name, choice in choices.items() if choice]
    return Table("Costs", columns, rows, _note(project))


def _note(project: Project) -> str:
    """On the accuracy of the point in use."""
    now, flat = project.measured(project.choice), project.measured(FLAT)
    note = "Accuracy is a mean over the classes"
    if now and (share := per_image(now.point)):
        note += f"; {share} are right"
    if now and flat and abs(gap := 100 * (now.point.accuracy - flat.point.accuracy)) >= 0.05:
        note += f". Against flat, {abs(gap):.1f} points are {'gained' if gap > 0 else 'lost'}"
    if original := project.measured_on_original_labels(project.choice):
        note += f". It is {original.accuracy:.1%} on the original labels"
    if left_out := left_out_accuracy(project):
        note += f". Flat's leave-one-out accuracy is {left_out:.1%}"
    return f"{note}. {project.timing_note}".strip()
