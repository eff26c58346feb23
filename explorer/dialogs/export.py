"""What to export, and in what form."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLayout,
    QSpinBox,
    QWidget,
)

from core.exports.dataset.source import has_own_form
from core.exports.model import why_no_model
from core.exports.takeaways import Takeaway
from core.project.project import Project
from explorer.dialogs.questions import ok_and_cancel
from explorer.drawing.page import FORMATS
from explorer.exports.views import ENDINGS, Shape
from explorer.widgets.layout import column, row
from explorer.widgets.text import label

VIEWS = {"taxonomy": "Taxonomy", "confusion": "Confusion heatmap", "tradeoff": "Trade-off curve"}
TAKEAWAYS = {
    "dataset": "The data set",
    "model": "The model",
    "predictions": "The predictions",
    "report": "A report",
}
_HINTS = {
    "dataset": "Every image, with every edit applied. Your own files are not touched.",
    "model": "The most accurate classifier, as one file that needs only onnxruntime.",
    "predictions": "A label for each image that came with none: yours, or the classifier's.",
    "report": "One page, with pictures, for someone who does not have this program.",
}
_SIZES = {
    "Slide, 16:9": (1920, 1080),
    "Slide, 4K": (3840, 2160),
    "A4 landscape": (2339, 1654),
    "Square": (1600, 1600),
}
_EXTENTS = {
    "folded": "As folded now, fitted to the size",
    "whole": "Whole: every class shown",
    "unfolded": "Unfolded: every node shown",
}
_NAMES = {
    ".nwk": "Newick (trees only)",
    ".graphml": "GraphML",
    "classes": "Folders: split/class",
    "groups": "Folders: split/your groups/class",
}


class ExportDialog(QDialog):
    """A format is a file's ending, or the layout of a folder."""

    def __init__(
        self,
        parent: QWidget,
        project: Project,
        save: Callable[[str, str, Shape], None],
        copy: Callable[[str, Shape], None],
        take: Callable[[Takeaway, str], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._project, self._save, self._take = project, save, take
        self.view, self.ending, self.preset, self.extent = (QComboBox() for _ in range(4))
        self.sides = [QSpinBox(minimum=320, maximum=10_000, suffix=" px") for _ in range(2)]
        for side, name in zip(self.sides, ("Width", "Height"), strict=True):
            side.setAccessibleName(name)
        for view, name in (TAKEAWAYS | (VIEWS if project.has_classifier else {})).items():
            self.view.addItem(name, view)
        self.preset.addItems(list(_SIZES))
        self.link = QCheckBox("&Link to the images, and copy none")
        self.all_images = QCheckBox("&Train on all labelled images first")
        self.hint = label(wrap=True, muted=True)
        self.hint.setFixedWidth(48 * self.fontMetrics().averageCharWidth())
        self._size = row(self.sides[0], label("×"), self.sides[1], None)
        self._form = form = QFormLayout()
        form.addRow("&What", self.view)
        form.addRow("&Format", self.ending)
        form.addRow("S&how", self.extent)
        form.addRow("&Size", self.preset)
        form.addRow("", self._size)
        for widget in (self.link, self.all_images, self.hint):
            form.addRow("", widget)
        buttons = ok_and_cancel(self, "Export…")
        (self.export,) = (b for b in buttons.buttons() if b.text() == "Export…")
        self.copy = buttons.addButton("Copy to Clipboard", QDialogButtonBox.ButtonRole.ActionRole)
        self.setLayout(layout := column(form, buttons, margin=12, spacing=12))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.view.currentIndexChanged.connect(self._offer)
        self.ending.currentIndexChanged.connect(self._enable)
        self.preset.currentIndexChanged.connect(self._resize)
        self.accepted.connect(self._answer)
        self.copy.clicked.connect(lambda: copy(self.view.currentData(), self._shape()))
        self.copy.clicked.connect(self.reject)
        self._offer()
        self._resize()

    def _answer(self) -> None:
        view, chosen = self.view.currentData(), self.ending.currentData()
        if view in VIEWS:
            self._save(view, chosen, self._shape())
        else:
            layout, ending = ("classes", chosen) if chosen.startswith(".") else (chosen, "")
            self._take(
                Takeaway(view, layout, self.link.isChecked(), self.all_images.isChecked()), ending
            )

    def _shape(self) -> Shape:
        return Shape(self.sides[0].value(), self.sides[1].value(), self.extent.currentData())

    def _offer(self) -> None:
        view, dataset = self.view.currentData(), self._project.dataset
        formats = ENDINGS | {"model": [".onnx"], "predictions": [".csv"], "report": [".html"]}
        self.ending.clear()
        for ending in formats.get(view, ["classes", "groups", ".csv"]):
            if ending not in (".gv", ".newick"):
                self.ending.addItem(_NAMES.get(ending, ending[1:].upper()), ending)
        if view == "dataset" and has_own_form(self._project):
            self.ending.insertItem(0, f"{dataset.source.upper()}, as it came", "source")
            self.ending.setCurrentIndex(0)
        self.extent.clear()
        for extent, name in list(_EXTENTS.items())[: 3 - [*VIEWS, view].index(view)]:
            self.extent.addItem(name, extent)

    def _enable(self) -> None:
        view, chosen = self.view.currentData(), self.ending.currentData() or "."
        for widget in (self.preset, self.extent, self.copy, *self.sides):
            widget.setEnabled(chosen in FORMATS)
        why_not = why_no_model(self._project) if view == "model" else ""
        self.hint.setText(why_not or _HINTS.get(view, ""))
        self.export.setEnabled(not why_not)
        self.copy.setVisible(view in VIEWS)
        self._form.setRowVisible(self._size, view in VIEWS)
        for field, shown in (
            (self.extent, view in VIEWS),
            (self.preset, view in VIEWS),
            (self.link, not chosen.startswith(".")),
            (self.all_images, view == "model" and not why_not),
            (self.hint, view in TAKEAWAYS),
        ):
            self._form.setRowVisible(field, shown)

    def _resize(self) -> None:
        for side, length in zip(self.sides, _SIZES[self.preset.currentText()], strict=True):
            side.setValue(length)
