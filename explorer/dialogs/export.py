"""Which view to export, in what format and size, and how much of it."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from explorer.dialogs.questions import ok_and_cancel
from explorer.exports import ENDINGS, Shape
from explorer.figures.page import FORMATS
from explorer.views.layout import column, row
from explorer.views.text import label

VIEWS = {"taxonomy": "Taxonomy", "confusion": "Confusion heatmap", "tradeoff": "Trade-off curve"}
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
_NAMES = {".nwk": "Newick (trees only)", ".graphml": "GraphML"}


class ExportDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        save: Callable[[str, str, Shape], None],
        copy: Callable[[str, Shape], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.view, self.ending, self.preset, self.extent = (QComboBox() for _ in range(4))
        self.sides = [QSpinBox(minimum=320, maximum=10_000, suffix=" px") for _ in range(2)]
        for side, name in zip(self.sides, ("Width", "Height"), strict=True):
            side.setAccessibleName(name)
        for view, name in VIEWS.items():
            self.view.addItem(name, view)
        self.preset.addItems(list(_SIZES))
        form = QFormLayout()
        form.addRow("&View", self.view)
        form.addRow("&Format", self.ending)
        form.addRow("S&how", self.extent)
        form.addRow("&Size", self.preset)
        form.addRow("", row(self.sides[0], label("×"), self.sides[1], None))
        buttons = ok_and_cancel(self, "Export…")
        self.copy = buttons.addButton("Copy to Clipboard", QDialogButtonBox.ButtonRole.ActionRole)
        self.setLayout(column(form, buttons, margin=12, spacing=12))
        self.view.currentIndexChanged.connect(self._offer)
        self.ending.currentIndexChanged.connect(self._enable)
        self.preset.currentIndexChanged.connect(self._resize)
        self.accepted.connect(
            lambda: save(self.view.currentData(), self.ending.currentData(), self._shape())
        )
        self.copy.clicked.connect(lambda: copy(self.view.currentData(), self._shape()))
        self.copy.clicked.connect(self.reject)
        self._offer()
        self._resize()

    def _shape(self) -> Shape:
        return Shape(self.sides[0].value(), self.sides[1].value(), self.extent.currentData())

    def _offer(self) -> None:
        view = self.view.currentData()
        self.ending.clear()
        for ending in ENDINGS[view]:
            if ending not in (".gv", ".newick"):
                self.ending.addItem(_NAMES.get(ending, ending[1:].upper()), ending)
        self.extent.clear()
        for extent, name in list(_EXTENTS.items())[: 3 - list(VIEWS).index(view)]:
            self.extent.addItem(name, extent)

    def _enable(self) -> None:
        for widget in (self.preset, self.extent, self.copy, *self.sides):
            widget.setEnabled(self.ending.currentData() in FORMATS)

    def _resize(self) -> None:
        for side, length in zip(self.sides, _SIZES[self.preset.currentText()], strict=True):
            side.setValue(length)
