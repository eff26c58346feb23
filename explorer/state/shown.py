"""The figures that follow from the state, for the views and the exports alike."""

import math
from dataclasses import replace

from explorer.drawing.taxonomy import Marks
from explorer.exports.views import Views
from explorer.plots.chart import Chart
from explorer.plots.heatmap import Heatmap
from explorer.plots.of_project import heatmap_of, tradeoff_chart
from explorer.state.explorer import ExplorerState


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


def heatmap(state: ExplorerState) -> Heatmap | None:
    """None while what it would show is pending."""
    project, taxonomy, display = state.trained, state.taxonomy, state.display
    if not project or not taxonomy:
        return None
    confusion = project.confusion()
    if display.held_out:
        if not (outcome := state.points.outcome(project.choice)):
            return None
        confusion = project.confusion(outcome)
    plain = heatmap_of(project, confusion, taxonomy.whole, taxonomy.picture, display.by_node)
    return replace(
        plain, diagonal=display.diagonal, rates=display.rates, logarithmic=display.logarithmic
    )


def chart(state: ExplorerState) -> Chart | None:
    if not state.trained:
        return None
    return tradeoff_chart(
        state.points.all(), state.trained.choice, state.points.overlays, state.display.measure
    )


def views(state: ExplorerState) -> Views | None:
    matrix, curve = heatmap(state), chart(state)
    if not (state.trained and state.taxonomy and matrix and curve):
        return None
    descent = replace(marks(state), label=None, node=())
    return Views(state.trained, state.trained.choice, state.taxonomy, descent, matrix, curve)
