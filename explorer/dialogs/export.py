"""The one sheet for all that can be exported: what, in which form, and how that will look."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QListWidget,
    QSpinBox,
    QStackedLayout,
    QWidget,
)

from core.exports.dataset.source import has_own_form
from core.exports.takeaways import Takeaway
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.runtime.table import Table
from explorer.drawing.page import FORMATS, smooth
from explorer.drawing.theme import GAP, MARGIN, TIGHT
from explorer.exports.views import ENDINGS, Shape
from explorer.state import ExplorerState, shown
from explorer.state.jobs import JobRunner
from explorer.widgets.layout import button, column, panel, row
from explorer.widgets.table import TableView
from explorer.widgets.text import label

VIEWS = {
    "taxonomy": ("Taxonomy", "As you have folded it, with the descent that is on show."),
    "confusion": ("Confusion heatmap", "With its switches as you have set them."),
    "tradeoff": ("Speed and accuracy", "The curve, with the methods that you compare."),
    "counts": ("Counts", "How many of each class and group every batch holds."),
}
TAKEAWAYS = {
    "dataset": ("Data set", "Every image, with every edit applied. Your files are not touched."),
    "predictions": ("Predictions", "A CSV file with a label for each image that came with none."),
    "model": ("Model", "The most accurate classifier, as one file that needs only onnxruntime."),
    "report": ("Report", "One web page, with pictures, for someone who lacks this program."),
}
_FORMS = ENDINGS | {
    "dataset": ("source", "classes", "groups", ".csv"),
    "predictions": (".csv",),
    "model": (".onnx",),
    "report": (".html",),
}
_NAMES = {
    ".nwk": "Newick",
    ".graphml": "GraphML",
    "source": "In the form that it came in",
    "classes": "Folders: split/class",
    "groups": "Folders: split/your groups/class",
}
_SIZES = {
    "Slide, 16:9": (1920, 1080),
    "Slide, 4K": (3840, 2160),
    "A4 landscape": (2339, 1654),
    "Square": (1600, 1600),
    "Other": None,
}
_EXTENTS = {"folded": "Fitted to the size", "whole": "Every class", "unfolded": "Every node"}
_N_EXTENTS = {"taxonomy": 3, "confusion": 2}


class Order(NamedTuple):
    what: Takeaway
    """Its `view` may also be one of those that are drawn."""
    ending: str
    """Empty for a folder."""
    shape: Shape


class _Picture(QWidget):
    image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = QSizeF(self.image.size()).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        (place := QRectF(QPointF(), size)).moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            smooth(painter)
            painter.drawImage(place, self.image)


class ExportSheet(QDialog):
    """A format is a file's ending, or the layout of a folder."""

    copied = Signal()

    def __init__(self, parent: QWidget, state: ExplorerState, runner: JobRunner, view: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._state, self._runner = state, runner
        self.offered = (VIEWS if state.trained else {}) | TAKEAWAYS
        self.list = QListWidget()
        self.list.addItems([title for title, _ in self.offered.values()])
        self.list.setAccessibleName("What to export")
        self.list.setFixedWidth(180)
        self.format, self.extent, self.preset = QComboBox(), QComboBox(), QComboBox()
        self.preset.addItems(list(_SIZES))
        self.sides = [QSpinBox(minimum=320, maximum=10_000, suffix=" px") for _ in range(2)]
        self._fields: dict[QWidget, QWidget] = {}
        fields = self.format, self.extent, self.preset, *self.sides
        for name, field in zip(("Format", "Show", "Size", "Width", "Height"), fields, strict=True):
            field.setAccessibleName(name)
            self._fields[field] = panel(column(label(name, kind="small"), field))
        self.link = QCheckBox("&Link to the images that need no converting")
        self.all_images = QCheckBox("&Train on all labelled images first")
        self.title, self.hint = label(kind="title"), label(muted=True, wrap=True)
        self.picture, self.table, self.message = _Picture(), TableView("Preview"), label(wrap=True)
        self.table.setSortingEnabled(False)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._previews = QStackedLayout()
        for preview in (self.message, self.picture, self.table):
            self._previews.addWidget(preview)
        self.copy, self.export = button("Copy", self._copy), button("Export…", self.accept)
        self.copy.setShortcut(QKeySequence.StandardKey.Copy)
        self.export.setDefault(True)
        ticks = column(None, self.link, self.all_images, margin=(0, 0, 0, TIGHT))
        self._options = options = panel(row(*self._fields.values(), ticks, None))
        options.setFixedHeight(48)
        card = panel(column(self._previews, margin=MARGIN), "card")
        right = column(column(self.title, self.hint), options, (card, 1), spacing=GAP + TIGHT)
        buttons = row(None, button("Cancel", self.reject), self.copy, self.export)
        body = row(self.list, (right, 1), spacing=MARGIN)
        self.setLayout(column((body, 1), buttons, margin=MARGIN, spacing=MARGIN))
        self.resize(QSize(960, 640).boundedTo(parent.size()))
        self._soon = QTimer(self, singleShot=True, interval=80)  # Arrow keys pass many choices.
        self._soon.timeout.connect(self._preview)
        self.list.currentRowChanged.connect(self._offer)
        for combo in (self.format, self.extent, self.preset):
            combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            combo.activated.connect(self._follow)
        for box in (self.link, self.all_images):
            box.toggled.connect(self._follow)
        for side in self.sides:
            side.valueChanged.connect(self._follow)
        for signal in (state.taxonomy_changed, state.items_changed):
            signal.connect(self._follow)
        self.list.setCurrentRow(list(self.offered).index(view))
        self.list.setFocus()

    @property
    def view(self) -> str:
        return list(self.offered)[self.list.currentRow()]

    @property
    def is_previewing(self) -> bool:
        return self._soon.isActive() or self._runner.busy

    def order(self) -> Order:
        form, extent = self.format.currentData(), self.extent.currentData()
        layout, ending = ("classes", form) if form.startswith(".") else (form, "")
        what = Takeaway(self.view, layout, self.link.isChecked(), self.all_images.isChecked())
        return Order(what, ending, Shape(self.sides[0].value(), self.sides[1].value(), extent))

    def choose_format(self, form: str) -> None:
        self.format.setCurrentIndex(self.format.findData(form))
        self._follow()

    def done(self, result: int) -> None:
        self._soon.blockSignals(True)
        self._runner.cancel()
        super().done(result)

    def _copy(self) -> None:
        self.copied.emit()
        self.reject()

    def _offer(self) -> None:
        view, project = self.view, self._state.project
        own_form = project and has_own_form(project)
        self.title.setText(self.offered[view][0])
        self.format.clear()
        for form in _FORMS[view]:
            if form not in (".gv", ".newick") and (form != "source" or own_form):
                self.format.addItem(_NAMES.get(form, form[1:].upper()), form)
        self.extent.clear()
        for extent, name in list(_EXTENTS.items())[: _N_EXTENTS.get(view, 1)]:
            self.extent.addItem(name, extent)
        self._show("")
        self._follow()

    def _follow(self) -> None:
        """Show only the fields that count."""
        what, ending, _ = self.order()
        drawn, size = ending in FORMATS, _SIZES[self.preset.currentText()]
        for side, length in zip(self.sides, size or (), strict=False):
            side.setValue(length)
        choices = self.format.count() > 1, drawn and self.extent.count() > 1
        counts = *choices, drawn, *[drawn and not size] * 2
        for field, counted in zip(self._fields.values(), counts, strict=True):
            field.setVisible(counted)
        self.link.setVisible(not ending)
        self.all_images.setVisible(what.view == "model")
        self.copy.setVisible(drawn)
        self._runner.cancel()
        self._soon.start()

    def _preview(self) -> None:
        state, (what, ending, shape) = self._state, self.order()
        project, views = state.project, shown.views(state) if what.view in VIEWS else None
        what = replace(what, asked=shown.asked(state))
        room = QSizeF(self.message.size()) * self.devicePixelRatioF()

        def work(progress: Progress) -> QImage | Table | str:
            try:
                if views:
                    return views.preview(what.view, ending, shape, room, progress)
                if project and what.view in TAKEAWAYS:
                    return what.preview(project, ending, progress)
            except Refusal as refusal:
                return str(refusal)
            return shown.PENDING

        self._runner.run(work, self._show, partial(self._show, ""))

    def _show(self, preview: QImage | Table | str) -> None:
        """A text says why there is nothing to export. An empty one is for a preview to come."""
        note = preview.note if isinstance(preview, Table) else ""
        self.hint.setText(f"{self.offered[self.view][1]} {note}")
        self.export.setVisible(possible := not (isinstance(preview, str) and preview))
        self._options.setVisible(self.format.count() > 1 or (self.view == "model" and possible))
        if isinstance(preview, str):
            self.message.setText(preview or "Making a preview…")
            self._previews.setCurrentWidget(self.message)
        elif isinstance(preview, Table):
            self._previews.setCurrentWidget(self.table)
            self.table.horizontalHeader().setVisible(any(preview.columns))
            self.table.present(preview)
        else:
            self.picture.image = preview
            self.picture.update()
            self._previews.setCurrentWidget(self.picture)
