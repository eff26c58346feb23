"""A picture that pans and zooms, and scrolls where it is larger than the view."""

from PySide6.QtCore import QPoint, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QTransform, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea


class Zooming(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.zoom, self._size = 1.0, QSizeF(1, 1)
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.setSingleStep(30)

    @property
    def to_screen(self) -> QTransform:
        spare = QSizeF(self.viewport().size()) - self._size * self.zoom
        x = max(spare.width(), 0) // 2 - self.horizontalScrollBar().value()
        y = max(spare.height(), 0) // 2 - self.verticalScrollBar().value()
        return QTransform(self.zoom, 0, 0, self.zoom, x, y)

    def on_screen(self, point: QPointF) -> QPoint:
        return self.to_screen.map(point).toPoint()

    def in_picture(self, point: QPointF) -> QPointF:
        return self.to_screen.inverted()[0].map(point)

    def set_size(self, size: QSizeF) -> None:
        self._size, size = size, size * self.zoom
        room, bar = self.maximumViewportSize(), self.verticalScrollBar().sizeHint().width()
        width = room.width() - bar * (size.height() > room.height() + 1)
        height = room.height() - bar * (size.width() > width + 1)
        for scroll, length, seen in (
            (self.horizontalScrollBar(), size.width(), width),
            (self.verticalScrollBar(), size.height(), height),
        ):
            scroll.setRange(0, round(length - seen) if length > seen + 1 else 0)
            scroll.setPageStep(seen)
        self.viewport().update()

    def put(self, point: QPointF, at: QPointF) -> None:
        """Scroll so that a point of the picture lies at a point of the screen."""
        offset = point * self.zoom - at
        self.horizontalScrollBar().setValue(round(offset.x()))
        self.verticalScrollBar().setValue(round(offset.y()))

    def bring_into_view(self, point: QPointF) -> None:
        inner, at = self.viewport().rect().adjusted(40, 40, -40, -20), self.on_screen(point)
        y = at.y() if inner.top() <= at.y() <= inner.bottom() else inner.center().y()
        self.put(point, QPointF(min(max(at.x(), inner.left()), inner.right()), y))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = about or QRectF(self.viewport().rect()).center()
        fixed = self.in_picture(about)
        self.reset_zoom(min(max(self.zoom * factor, min(self._fitting(), 0.3)), 6))
        self.put(fixed, about)

    def fit(self) -> None:
        self.reset_zoom(self._fitting())

    def reset_zoom(self, zoom: float = 1.0) -> None:
        self.zoom = zoom
        self.set_size(self._size)

    def _fitting(self) -> float:
        room, size = self.maximumViewportSize(), self._size
        return min(room.width() / size.width(), room.height() / size.height(), 1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel scrolls where there is somewhere to scroll to, and zooms with Ctrl."""
        held = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        zoomed = self.zoom != 1 and event.pixelDelta().isNull()
        if held or zoomed or not self.verticalScrollBar().maximum():
            self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())
        else:
            super().wheelEvent(event)
