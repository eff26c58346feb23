"""The confusion heatmap on screen, with its reading and its switches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from explorer.drawing import painting
from explorer.drawing.names import fitted
from explorer.drawing.theme import GAP, MARGIN, SMALL, TIGHT
from explorer.plots.figure_plot import FigurePlot
from explorer.plots.heatmap import Heatmap
from explorer.plots.plot import Box
from explorer.state import ExplorerState, Selection, shown
from explorer.state.layout import CONFUSION
from explorer.views.pairs import PairList
from explorer.widgets.actions import Actions
from explorer.widgets.heading import Heading, bound
from explorer.widgets.layout import column, focus_on, panel, row

__all__ = ["ConfusionPanel", "PairList"]

_ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}
_SOURCES = {"training images": "Training images", "test images": "Test images"}
_SWITCHES = {"diagonal": "Diagonal", "rates": "Rates", "logarithmic": "Log", "by_node": "By node"}
_REACH = 6  # Pixels. A dot is larger than a small cell, and the pointer means the dot.


class _SquareBox(Box):
    """Both axes zoom as one, so that cells stay square."""

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            super().mouseDragEvent(event)


class HeatmapView(FigurePlot[Heatmap]):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(_SquareBox(invertY=True))
        self._state, self.placeholder = state, "pending…"
        self.cell: tuple[int, int] | None = None
        """The row and column that the pointer or the arrow keys are on."""
        self.reading = ""
        self.setAccessibleName("Confusion heatmap")
        self.set_theme(state.theme)
        state.theme_changed.connect(lambda: self.set_theme(state.theme))
        state.selection_changed.connect(self.restyle)
        self.clicked.connect(self._select_at)

    def cell_at(self, position: QPointF) -> tuple[int, int] | None:
        if not (heatmap := self.figure) or not self.box.geometry().contains(position):
            return None
        (x, y), (rows, columns, *_) = self.box.mapSceneToView(position).toTuple(), heatmap.mistakes
        side = self.box.width() / self.box.viewRect().width()
        gaps = side * np.hypot(columns + 0.5 - x, rows + 0.5 - y)
        if side < _REACH and len(gaps) and gaps.min() < _REACH:
            return int(rows[gaps.argmin()]), int(columns[gaps.argmin()])
        return min(int(y), len(heatmap.groups) - 1), min(int(x), len(heatmap.groups) - 1)

    def present(self, figure: Heatmap | None) -> None:
        if figure != self.figure:
            self._point(None)
        super().present(figure)

    def paint_markers(self, painter: QPainter, heatmap: Heatmap) -> None:
        theme, chosen = self.theme, self._state.selection

        def outline(rows: Sequence[int], columns: Sequence[int], colour: str) -> None:
            start = self.on_screen(min(columns), min(rows))
            place = QRectF(start, self.on_screen(max(columns) + 1, max(rows) + 1))
            if not (place := place & self.box.geometry()).isEmpty():
                away, edge = max(1, 5 - place.width() / 2), painting.stroke(colour, 1.5)
                painting.box(painter, place.adjusted(-away, -away, away, away), None, edge, 2)

        sides = chosen.classes, chosen.taken_for or chosen.classes
        rows, columns = ([n for n in heatmap.line_of[list(one)] if n >= 0] for one in sides)
        if rows and columns:
            outline(rows, columns, theme.accent)
        if self.cell:
            outline(self.cell[:1], self.cell[1:], theme.ink)
            painting.box(painter, strip := heatmap.legend_place(self.area), theme.ground)
            lines = fitted(self.reading, (), strip.width(), SMALL, 2)
            for index, text in enumerate(lines):
                x, y = strip.center().x(), strip.center().y() + 6 * (2 * index + 1 - len(lines))
                painting.write(painter, x, y, text, SMALL, theme.ink, painting.CENTRE)

    def _point(self, cell: tuple[int, int] | None) -> None:
        if cell != self.cell:
            self.cell, heatmap = cell, self.figure
            self.reading = heatmap.reading(*cell) if heatmap and cell else ""
            self.setAccessibleDescription(self.reading)
            group = heatmap.groups[cell[0]] if heatmap and cell else ()
            self._state.point_at(group[0] if len(group) == 1 else None)
            self.restyle()

    def _select_at(self, position: QPointF) -> None:
        if (cell := self.cell_at(position)) and self.figure:
            self._select(self.figure, *cell)

    def _select(self, heatmap: Heatmap, line: int, other: int) -> None:
        truth, said = (tuple(sorted(heatmap.groups[one])) for one in (line, other))
        (images, seconds), names = heatmap.images(line, other), heatmap.names
        title = f"{names[line]} taken for {names[other]}"
        if line == other:
            title = f"{names[line]}, right"
        elif len(seconds) and not len(images):
            images, title = seconds, f"{names[line]}, second choice {names[other]}"
        self._state.select(Selection(truth, said, images.tolist(), title))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._point(self.cell_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def hideEvent(self, event: QEvent) -> None:
        self._point(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The first arrow key puts the cursor on the worst mistake."""
        key, heatmap = Qt.Key(event.key()), self.figure
        if heatmap and key in _ARROWS:
            rows, columns, values, _ = heatmap.mistakes
            cell = (
                np.array([rows, columns])[:, values.argmax()] if len(values) else np.zeros(2, int)
            )
            if self.cell:
                cell = np.add(self.cell, _ARROWS[key]) % len(heatmap.groups)
            self._point(tuple(cell.tolist()))
            if not (seen := self.box.viewRect()).contains(middle := QPointF(*cell[::-1] + 0.5)):
                self.box.translateBy(middle - seen.center())
        elif heatmap and self.cell and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._select(heatmap, *self.cell)
        else:
            super().keyPressEvent(event)


class ConfusionPanel(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self.view = HeatmapView(state)
        focus_on(self, self.view)
        self.heading = Heading("Confusion", actions, "fill confusion")
        self.switches = {
            name: bound(kind(), actions[name], text)
            for kind, texts in ((QRadioButton, _SOURCES), (QCheckBox, _SWITCHES))
            for name, text in texts.items()
        }
        boxes, fit = list(self.switches.values()), actions.button("fit plot", "icon")
        self._tools = panel(row(*boxes[:2], None, *boxes[2:], fit, spacing=MARGIN))
        self.setLayout(
            column(
                self.heading, self._tools, (self.view, 1), spacing=0, margin=(MARGIN, TIGHT, GAP, 0)
            )
        )
        self._inputs: object = None
        state.project_changed.connect(self._forget)
        shown.follow_confusion(state, self._rebuild)

    def _forget(self) -> None:
        self._inputs = None
        self.view.present(None)

    def _rebuild(self) -> None:
        """While the test images' answers are pending, the last heatmap stays."""
        state, confusion = self._state, shown.confusion(self._state)
        large = state.layout.filled == CONFUSION
        self.heading.set_large(large)
        self._tools.setVisible(large)
        self.view.box.setMouseEnabled(large, large)
        source = "test images" if state.display.held_out else "leave-one-out"
        if not confusion:
            source += ", pending…"
        elif large and len(confusion.rows):
            source += f": {confusion.accuracy:.1%} right"
        self.heading.remark.say(source)
        heatmap, taxonomy = self.view.figure, state.taxonomy
        order = taxonomy and (
            taxonomy.whole,
            taxonomy.depth,
            state.display.by_node and taxonomy.picture,
        )
        inputs = state.trained, order, state.display, confusion
        if confusion and inputs != self._inputs:
            self._inputs, heatmap = inputs, shown.heatmap(state, confusion) or heatmap
        if heatmap:
            self.view.present(replace(heatmap, detailed=large))
