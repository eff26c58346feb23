"""The rows of the table of actions that act on the plots, the operating point and the exports."""

from explorer.widgets.actions import Action
from explorer.window.shell import Shell

A = Action[Shell]

PLOT_ACTIONS: tuple[A, ...] = (
    A("export", "Export", lambda w: w.files.exports.ask(), lambda w: w.state.project, "Ctrl+E"),
    A(
        "copy",
        "Copy the Picture",
        lambda w: w.files.exports.copy("taxonomy"),
        lambda w: w.state.trained,
        "Ctrl+C",
    ),
)
