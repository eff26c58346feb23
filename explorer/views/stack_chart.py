"""The chart of counts on screen. A click or an arrow key picks a batch."""

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QToolTip,
    QWidget,
)

from explorer.drawing.page import smooth
from explorer.drawing.theme import LIGHT, Theme
from explorer.plots.stacks import Stacks
from explorer.widgets.text import tip


class StackChart(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._theme = LIGHT
        self.figure: Stacks | None = None
        self.setAccessibleName("Counts of each batch")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect())

    def present(self, figure: Stacks | None, theme: Theme) -> None:
        self.figure, self._theme = figure, theme
        self.setMinimumHeight(round(figure.height(self.width())) if figure else 0)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.present(self.figure, self._theme)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.figure:
            with QPainter(self) as painter:
                smooth(painter)
                self.figure.paint(painter, self.area, self._theme, QRectF(event.rect()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.figure and (hit := self.figure.at(self.area, event.position())):
            self.picked.emit(hit[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if self.figure and step:
            self.picked.emit(((self.figure.chosen or 0) + step) % len(self.figure.counts.batches))
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and self.figure):
            return super().event(event)
        counts, text = self.figure.counts, ""
        if hit := self.figure.at(self.area, event.pos().toPointF()):
            node = None if hit[1] is None else self.figure.parts[hit[1]].node
            own = "" if node is None else f"{counts.nodes[node].name}: {counts.of(hit[0], node)}"
            text = tip(counts.title(hit[0]), own)
        QToolTip.showText(event.globalPos(), text, self)
        return True
