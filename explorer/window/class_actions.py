"""The rows of the table of actions that act on the taxonomy and its classes."""

from explorer.state.folds import Folds
from explorer.views.context_menus import browse_classes, classes_menu
from explorer.widgets.actions import Action
from explorer.window.shell import Shell

A = Action[Shell]


def _refold(w: Shell) -> None:
    w.state.fold(Folds())
    w.taxonomy.view.reset_zoom()


def _menu(w: Shell) -> None:
    classes_menu(w, w.state, w.state.selection.classes).popup(w.cursor().pos())


def _shown(w: Shell) -> bool:
    return w.taxonomy.isVisible()


def _selected(w: Shell) -> bool:
    return bool(w.state.selection.classes)


CLASS_ACTIONS: tuple[A, ...] = (
    A("zoom in", "Zoom In", lambda w: w.taxonomy.view.zoom_by(1.25), _shown, "Ctrl++; Ctrl+="),
    A("zoom out", "Zoom Out", lambda w: w.taxonomy.view.zoom_by(0.8), _shown, "Ctrl+-"),
    A("fit", "Fit", lambda w: w.taxonomy.view.fit(), _shown, "Ctrl+0"),
    A("refold", "Fold as at First", _refold, _shown, "Ctrl+9"),
    A("use as groups", "Use as My Groups", lambda w: w.state.use_as_groups(), _shown, "Ctrl+G"),
    A(
        "browse selection",
        "All Images",
        lambda w: browse_classes(w.state, w.state.selection.classes),
        _selected,
    ),
    A("merge", "Merge…", _menu, _selected),
    A("class menu", "More…", _menu, _selected),
)
