"""The rows of the table of actions that act on the plots, the operating point and the exports."""

from functools import partial

from core.model.methods import METHODS, method_named
from core.settings import FLAT
from explorer.state import layout
from explorer.views import explanations
from explorer.views.methods import title_of
from explorer.widgets.actions import Action
from explorer.window.shell import Shell

A = Action[Shell]
_is_trained = Shell.is_trained
_PLOTS = layout.CONFUSION, layout.TRADEOFF


def _in_front(w: Shell) -> str:
    """What there is to export of it."""
    shown, revision = w.state.layout, w.state.curation.revision
    if shown.page == layout.TAXONOMY and w.state.trained:
        return shown.filled if shown.filled in _PLOTS else layout.TAXONOMY
    has_inbox = revision and revision.count_waiting()
    return "predictions" if shown.page == layout.REVIEW and has_inbox else "dataset"


def _copy(w: Shell) -> None:
    shown = w.state.layout
    if shown.page == layout.TAXONOMY and shown.filled != layout.DETAIL:
        w.files.exports.copy(_in_front(w))
    else:
        w.files.exports.to_clipboard(w.stage.views[shown.filled or shown.page].grab().toImage())


def _enlarge(view: str, w: Shell) -> None:
    w.stage.views[view].setFocus()
    w.state.layout.turn_to(layout.TAXONOMY, view)


def _switch(name: str, text: str, about: str) -> A:
    def is_on(w: Shell) -> bool:
        return bool(getattr(w.state.display, name))

    def toggle(w: Shell) -> None:
        w.state.set_display(**{name: not is_on(w)})

    return A(name, f"Heatmap: {text}", toggle, _is_trained, about=about, ticked=is_on)


# fmt: off
def _source(name: str, held_out: bool, about: str) -> A:
    return A(name, f"Heatmap: {name.title()}", lambda w: w.state.set_display(held_out=held_out),
             _is_trained, about=about, ticked=lambda w: w.state.display.held_out == held_out)


def _of_method(name: str) -> tuple[A, ...]:
    def can_run(w: Shell) -> bool:
        return bool(w.state.trained and not w.state.trained.why_unavailable(name))

    use = A(f"use {name}", f"Use Method: {title_of(name)}", lambda w: w.state.choose_method(name),
            can_run, about=method_named(name).summary,
            ticked=lambda w: bool(w.state.trained and w.state.trained.choice.method == name))

    def compare(w: Shell) -> None:
        w.state.points.overlay(w.state.points.overlays ^ {name})
        w.state.layout.turn_to(layout.TAXONOMY, layout.TRADEOFF)

    other = A(f"compare {name}", f"Compare with {title_of(name)}", compare, can_run,
              ticked=lambda w: name in w.state.points.overlays)
    return (use,) if name == FLAT.method else (use, other)


PLOT_ACTIONS: tuple[A, ...] = (
    A("export", "Export", lambda w: w.files.exports.ask(_in_front(w)), lambda w: w.state.project,
      "Ctrl+E"),
    A("copy", "Copy the View in Front", _copy, lambda w: w.state.project, "Ctrl+C"),
    A("fill confusion", "Enlarge the Heatmap", partial(_enlarge, layout.CONFUSION),
      _is_trained, icon="maximize-2", about="With its switches, and all the confused pairs."),
    A("fill tradeoff", "Enlarge the Curve", partial(_enlarge, layout.TRADEOFF),
      _is_trained, icon="maximize-2", about="With the methods, the presets and the costs."),
    A("shrink", "Back to the Taxonomy", lambda w: w.state.layout.turn_to(layout.TAXONOMY),
      lambda w: w.state.layout.filled, icon="minimize-2"),
    A("fit plot", "Fit the Plot",
      lambda w: (w.confusion if w.confusion.isVisible() else w.tradeoff).view.fit(),
      lambda w: w.state.layout.filled in _PLOTS, icon="scan", about="So does Home."),
    _source("training images", False, explanations.TRAINING),
    _source("test images", True, explanations.TEST),
    _switch("diagonal", "Diagonal", "Show the right answers."),
    _switch("rates", "Rates", "Shares of each row's images, and not counts."),
    _switch("logarithmic", "Log Scale", "Bring out the rare mistakes."),
    _switch("by_node", "Fold by Node", "A line for each row of the taxonomy."),
    A("most accurate", "Most Accurate", lambda w: w.state.choose_most_accurate(), _is_trained,
      about=explanations.MOST_ACCURATE),
    A("clearest", "Clearest Picture", lambda w: w.state.choose_clearest(), _is_trained,
      about=explanations.CLEAREST),
    A("fastest", "Fastest Within a Few Points",
      lambda w: w.state.choose_fastest(w.state.display.within), _is_trained,
      about=explanations.FASTEST),
    *(action for name in METHODS for action in _of_method(name)),
)
# fmt: on
