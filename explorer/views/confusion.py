"""The confusion heatmap on screen, with its switches and read-out."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QSizePolicy, QWidget

from explorer.figures.heatmap import Heatmap, Window
from explorer.state import ExplorerState, Selection, shown
from explorer.views.canvas import Canvas
from explorer.views.layout import column, menu_button, row
from explorer.views.text import label, tip

_ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


class HeatmapView(Canvas):
    read = Signal(str)

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state, "Confusion heatmap")
        self.setAccessibleDescription("Arrow keys move between cells; plus and minus zoom.")
        self.heatmap: Heatmap | None = None
        self.seen = Window(0, 0, 1)
        self._lines = 0
        self._pressed: QPointF | None = None
        self._dragged = False
        for signal in (state.taxonomy_changed, state.display_changed, state.annotations_changed):
            signal.connect(self._rebuild)
        for signal in (state.points.measured, state.choice_changed):
            signal.connect(self._rebuild_if_held_out)
        state.project_changed.connect(self.fit)
        state.selection_changed.connect(self.update)

    def _rebuild(self) -> None:
        self.heatmap = shown.heatmap(self.state)
        if self.heatmap and len(self.heatmap.groups) != self._lines:
            self._lines = len(self.heatmap.groups)
            self.fit()
        self.read.emit("")
        self.update()

    def _rebuild_if_held_out(self) -> None:
        if self.state.display.held_out:
            self._rebuild()

    def fit(self) -> None:
        self._move(0, 0, self._lines)

    def _move(self, left: float, top: float, span: float) -> None:
        span = max(min(max(span, 4), self._lines), 1)
        left, top = (min(max(edge, 0), max(self._lines - span, 0)) for edge in (left, top))
        self.seen = Window(left, top, span)
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        left, top, span = self.seen
        x, y = self._place(about) if about else (left + span / 2, top + span / 2)
        factor = span / min(max(span / factor, 4), max(self._lines, 1))
        self._move(x - (x - left) / factor, y - (y - top) / factor, span / factor)

    def draw(self, painter: QPainter) -> bool:
        if self.heatmap:
            chosen = self.state.selection
            outlined = chosen.classes, chosen.taken_for or chosen.classes
            self.heatmap.paint(painter, self.area, self.state.theme, self.seen, outlined)
        return self.heatmap is not None

    def _place(self, point: QPointF) -> tuple[float, float]:
        matrix = self.heatmap.matrix_area(self.area) if self.heatmap else self.area
        inside = (point - matrix.topLeft()) * (self.seen.span / matrix.width())
        return self.seen.left + inside.x(), self.seen.top + inside.y()

    def _cell(self, point: QPointF) -> tuple[int, int] | None:
        if not self.heatmap or not self.heatmap.matrix_area(self.area).contains(point):
            return None
        x, y = self._place(point)
        return min(int(y), self._lines - 1), min(int(x), self._lines - 1)

    def _select(self, line: int, other: int) -> None:
        if heatmap := self.heatmap:
            truth, said = (tuple(sorted(heatmap.groups[one])) for one in (line, other))
            reading = heatmap.reading(line, other)
            self.state.select(
                Selection(truth, said, heatmap.confusion.images(truth, said).tolist(), reading)
            )
            self.read.emit(reading)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.002 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and (
            self._dragged or (event.position() - self._pressed).manhattanLength() > 4
        ):
            (x, y), (to_x, to_y) = self._place(self._pressed), self._place(event.position())
            self._move(self.seen.left + x - to_x, self.seen.top + y - to_y, self.seen.span)
            self._pressed, self._dragged = event.position(), True
        cell = self._cell(event.position())
        self.read.emit(self.heatmap.reading(*cell) if self.heatmap and cell else "")
        group = self.heatmap.groups[cell[0]] if self.heatmap and cell else ()
        self.state.point_at(group[0] if len(group) == 1 else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (
            self._pressed is not None
            and not self._dragged
            and (cell := self._cell(event.position()))
        ):
            self._select(*cell)
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def leaveEvent(self, event: QEvent) -> None:
        self.state.point_at(None)
        self.read.emit("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, chosen = Qt.Key(event.key()), self.state.selection
        if key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom_by(1 / 1.5 if key == Qt.Key.Key_Minus else 1.5)
        elif key in _ARROWS and self.heatmap:
            sides = chosen.classes, chosen.taken_for or chosen.classes
            now = [int(self.heatmap.line_of[side[0]]) if side else 0 for side in sides]
            line, other = (
                (one + step) % self._lines for one, step in zip(now, _ARROWS[key], strict=True)
            )
            self._select(line, other)
            span = self.seen.span
            self._move(other + 0.5 - span / 2, line + 0.5 - span / 2, span)
        else:
            super().keyPressEvent(event)


class ConfusionPanel(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.view = HeatmapView(state)
        self.source = QComboBox()
        self.source.addItems(["Leave-one-out", "Held-out"])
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
        self.reading = label(muted=True)
        self.reading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.view.read.connect(self._read)
        switches = row(self.source, self.diagonal, None, menu_button("Options", self.options))
        self.setLayout(column(switches, (self.view, 1), self.reading, margin=4))

    def _show_source(self) -> None:
        self.source.setCurrentIndex(self._state.display.held_out)

    def _switch(self, name: str, on: bool) -> None:
        self._state.set_display(**{name: on})

    def _read(self, text: str) -> None:
        if not text and self.view.heatmap:
            text = (
                f"{self.view.heatmap.confusion.accuracy:.1%} right. Scroll to zoom, click a cell."
            )
        self.reading.setText(
            self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideMiddle, max(self.view.width(), 320)
            )
        )
