"""The confusion heatmap on screen, with its switches and read-out."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QSizePolicy, QWidget

from core.findings.cautions import divergence
from core.hierarchy.graph import ClassSet
from explorer.plots.heatmap_plot import HeatmapPlot
from explorer.state import ExplorerState, Selection, shown
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, menu_button, row
from explorer.widgets.text import label, tip

_ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


class HeatmapView(HeatmapPlot):
    read = Signal(str)

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.placeholder = "Shown after training"
        self.setAccessibleName("Confusion heatmap")
        self.setAccessibleDescription("Arrow keys move between cells; plus and minus zoom.")
        for signal in (state.taxonomy_changed, state.display_changed, state.annotations_changed):
            signal.connect(self._rebuild)
        for signal in (state.points.measured, state.choice_changed):
            signal.connect(self._rebuild_if_held_out)
        state.project_changed.connect(self.fit)
        state.selection_changed.connect(self._outline_selection)
        state.theme_changed.connect(self._follow_theme)
        self.clicked.connect(self._select_at)

    def _rebuild(self) -> None:
        if self._state.trained:
            self.placeholder = "pending…"
        self.set_heatmap(shown.heatmap(self._state))
        self._outline_selection()
        self.read.emit("")

    def _rebuild_if_held_out(self) -> None:
        if self._state.display.held_out:
            self._rebuild()

    def _follow_theme(self) -> None:
        self.set_theme(self._state.theme)

    def _selected(self) -> tuple[ClassSet, ClassSet]:
        chosen = self._state.selection
        return chosen.classes, chosen.taken_for or chosen.classes

    def _outline_selection(self) -> None:
        self.outline(*self._selected())

    def _select_at(self, position: QPointF) -> None:
        if cell := self.cell_at(position):
            self._select(*cell)

    def _select(self, line: int, other: int) -> None:
        if heatmap := self.heatmap:
            truth, predicted = (tuple(sorted(heatmap.groups[one])) for one in (line, other))
            reading = heatmap.reading(line, other)
            self._state.select(
                Selection(
                    truth, predicted, heatmap.confusion.images(truth, predicted).tolist(), reading
                )
            )
            self.read.emit(reading)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        cell = self.cell_at(event.position())
        self.read.emit(self.heatmap.reading(*cell) if self.heatmap and cell else "")
        group = self.heatmap.groups[cell[0]] if self.heatmap and cell else ()
        self._state.point_at(group[0] if len(group) == 1 else None)

    def leaveEvent(self, event: QEvent) -> None:
        self._state.point_at(None)
        self.read.emit("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (steps := _ARROWS.get(Qt.Key(event.key()))) and (heatmap := self.heatmap):
            now = [int(heatmap.line_of[side[0]]) if side else 0 for side in self._selected()]
            line, other = (
                (one + step) % len(heatmap.groups) for one, step in zip(now, steps, strict=True)
            )
            self._select(line, other)
            self.centre_on(line, other)
        else:
            super().keyPressEvent(event)


class PairList(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()


class ConfusionPanel(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self.view = HeatmapView(state)
        self.source = QComboBox()
        self.source.addItems(["Training (leave-one-out)", "Test images (held-out)"])
        self.source.setAccessibleName("Images of the heatmap")
        self.source.setToolTip(
            tip(
                "Leave-one-out: each training image, judged by a flat classifier that "
                "never saw it.",
                "Held-out: the test images, through the operating point in use.",
            )
        )
        self.source.currentIndexChanged.connect(
            lambda index: state.set_display(held_out=bool(index))
        )
        state.display_changed.connect(self._show_source)
        self.diagonal = QCheckBox("Diagonal")
        self.diagonal.setChecked(True)
        self.diagonal.setToolTip(tip("Hide the right answers to see the mistakes better."))
        self.diagonal.toggled.connect(partial(self._switch, "diagonal"))
        self.options = QMenu(self)
        for switch, text in (
            ("rates", "Rates, Not Counts"),
            ("logarithmic", "Log Scale"),
            ("by_node", "Fold by Node"),
        ):
            action = self.options.addAction(text)
            action.setCheckable(True)
            action.setChecked(getattr(state.display, switch))
            action.toggled.connect(partial(self._switch, switch))
        self.options.addAction("Fit", self.view.fit)
        self.reading = label(wrap=True, muted=True)  # On two lines, so that no name is cut.
        self.reading.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.reading.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        self.reading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.view.read.connect(self._read)
        switches = row(self.source, self.diagonal, None, menu_button("Options", self.options))
        self.caution = label(wrap=True)
        self.caution.hide()
        for signal in (state.project_changed, state.points.measured, state.theme_changed):
            signal.connect(self._warn)
        self.setLayout(column(switches, self.caution, (self.view, 1), self.reading, margin=4))

    def _warn(self) -> None:
        text = divergence(self._state.trained) if self._state.trained else ""
        palette = self.caution.palette()
        palette.setColor(palette.ColorRole.WindowText, self._state.theme.postponed_ink)
        self.caution.setPalette(palette)
        self.caution.setText(text)
        self.caution.setVisible(bool(text))

    def _show_source(self) -> None:
        self.source.setCurrentIndex(self._state.display.held_out)

    def _switch(self, name: str, on: bool) -> None:
        self._state.set_display(**{name: on})

    def _read(self, text: str) -> None:
        if not text and self.view.heatmap:
            confusion, text = self.view.heatmap.confusion, "No label here is a person's."
            if len(confusion.rows):
                text = f"{confusion.accuracy:.1%} right. Scroll to zoom, click a cell."
        self.reading.setText(text)
