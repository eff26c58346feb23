"""The window's own help: the picture's marks, the keys, and what the program is."""

from html import escape
from importlib.metadata import version

from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from explorer.dialogs import questions
from explorer.drawing.theme import MARGIN
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column

_PICTURE = """
<h3>The taxonomy</h3>
<p>All your classes start on the left, and <b>ribbons</b> lead to smaller groups of classes that
are alike. A ribbon is as wide as its classes are many. Each <b>row</b> on the right shows one
group. A name in <i>italics</i> is the program's suggestion.</p>
<p>An <b>amber</b> class has images on both sides of a split, so it has two parents (the papers
say <i>postponed</i>). It lies between their rows, or else is framed in its own; point at it to
see both. One with an arrow is not postponed at this α, and belongs where that points. A red
mark is for a class that is often wrong. The way that an image takes is <b>green</b>.</p>
<h3>The heatmap</h3>
<p>It has a row for each true class and a column for each answer. <b>Red</b> marks mistakes, and
<b>blue</b> the classifier's second choices. Click a cell or a pair to see its images.</p>
<h3>The curve and the sliders</h3>
<p>Each point of the curve is a setting, with its cost and its accuracy on test images.
<b>Decisiveness (α)</b> is how readily a decision is final: an image in doubt gets a closer look,
or goes down both branches. <b>Depth</b> is how many decisions are made before the classes that
are left compete directly. More of either is faster and less accurate.</p>
"""
_GESTURES = {
    "Taxonomy": "A click selects, and Ctrl adds. A row's count unfolds it, and a double-click on a "
    "bar folds it. Drag a class onto a row to move it there. The arrows walk, Enter unfolds, and "
    "Backspace folds.",
    "Plots and map": "The wheel, + and − zoom. A drag pans, and a double-click or Home fits.",
    "Images": "Space enlarges one, and Enter shows its descent. Shift and Ctrl select several.",
}
_ABOUT = (
    "<h3>Taxonomy Explorer {}</h3><p>Learns how the classes of an image folder relate, after "
    "Marszałek and Schmid (ECCV 2008) and Griffin and Perona (CVPR 2008).</p><p>The sample is "
    "public-domain art from the Open Clip Art Library. The icons are Lucide's, and the typeface "
    "is Inter.</p>"
)


def explain_picture(parent: QWidget) -> None:
    _show(parent, "Reading the picture", _PICTURE, 460)


def list_keys(parent: QWidget, actions: Actions) -> None:
    keys = {actions.key_of(name): one.text for name, one in actions.table.items() if one.keys}
    line = '<tr><td width="130"><b>{}</b></td><td>{}</td></tr>'
    rows = (line.format(*map(escape, pair)) for pair in (_GESTURES | keys).items())
    _show(parent, "Mouse and keys", f'<table cellpadding="3">{"".join(rows)}</table>', 560)


def about(parent: QWidget) -> None:
    _show(parent, "About", _ABOUT.format(version("taxonomy-explorer")), 200)


def _show(parent: QWidget, title: str, html: str, height: int) -> None:
    dialog, text = QDialog(parent), QTextBrowser()
    text.setHtml(html)
    dialog.setWindowTitle(title)
    dialog.setLayout(column(text, margin=MARGIN))
    dialog.resize(600, height)
    questions.opened(dialog)
