"""The figures that follow from the state, for the views and the exports alike."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from core.evaluation.confusion import Confusion
from core.features.inputs import Failure
from explorer.drawing.taxonomy import Marks
from explorer.exports.views import Views
from explorer.plots.heatmap import Heatmap
from explorer.plots.of_project import heatmap_of, opening_picture
from explorer.state.explorer import ExplorerState

PENDING = "This taxonomy is still being built. Export it when it shows."


def marks(state: ExplorerState) -> Marks:
    label = state.selection.label if state.pointed is None else state.pointed
    node = state.selection.classes if not state.selection.taken_for else ()
    alpha = (state.trained.choice.alpha or 0) if state.trained else 0
    if not (answer := state.queries.answer) or not state.trained:
        return Marks(label, node, alpha=alpha)
    sets, prediction = answer.hierarchy.sets, answer.prediction
    sure = answer.has_probabilities
    paths = {(sets[s.node], sets[s.child]): s.reach if sure else math.nan for s in prediction.steps}
    return Marks(
        label,
        node,
        paths,
        state.trained.classes.index(prediction.label),
        {sets[prediction.node]},
        alpha,
    )


def confusion(state: ExplorerState) -> Confusion | None:
    """None while the test images' answers are pending."""
    if not (project := state.trained):
        return None
    if not state.display.held_out:
        return project.confusion()
    outcome = project.measured(project.choice)
    return project.confusion(outcome) if outcome else None


def follow_confusion(state: ExplorerState, rebuild: Callable[[], None]) -> None:
    """Call back when the confusion or its order may have changed, but not while a slider moves."""

    def at_rest() -> None:
        if not state.points.is_moving:
            rebuild()

    for signal in (state.project_changed, state.display_changed, state.layout.changed):
        signal.connect(rebuild)
    for signal in (state.taxonomy_changed, state.annotations_changed, state.points.rested):
        signal.connect(at_rest)
    state.points.measured.connect(lambda: at_rest() if state.display.held_out else None)


def heatmap(state: ExplorerState, confusion: Confusion) -> Heatmap | None:
    """The classes keep the order of the opening picture, whatever is unfolded or descends."""
    project, taxonomy, display = state.trained, state.taxonomy, state.display
    if not project or not taxonomy or taxonomy.project.classes != project.classes:
        return None  # For a moment after opening, the taxonomy is still the last project's.
    whole, by_node = taxonomy.whole, display.by_node
    picture = taxonomy.picture if by_node else opening_picture(whole, taxonomy.depth)
    plain = heatmap_of(project, confusion, whole, picture, by_node)
    return replace(
        plain, diagonal=display.diagonal, rates=display.rates, logarithmic=display.logarithmic
    )


def asked(state: ExplorerState) -> tuple[Path | Failure, ...]:
    """The files that were dropped on the window, which get a row among the predictions."""
    return *state.queries.files(), *state.queries.failures


def counted_by(state: ExplorerState) -> str | None:
    """The chosen column, if this project has it."""
    by = state.display.by
    return by if state.project and by in state.project.found.metadata else None


def views(state: ExplorerState) -> Views | None:
    project, display = state.trained, state.display
    if not (project and state.taxonomy and (matrix := heatmap(state, project.confusion()))):
        return None
    descent = replace(marks(state), label=None, node=())
    more = display.measure, state.points.overlays, counted_by(state)
    return Views(project, project.choice, state.taxonomy, descent, matrix, display.held_out, *more)
