"""What the plots and the map share on screen: a box of data to zoom and pan."""

import math
from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from explorer.drawing import painting
from explorer.drawing.page import smooth
from explorer.drawing.theme import BODY, LIGHT, Theme

Step = Callable[[QPainter], None]

# With a limit on the rate of mouse moves, a quick drag can lose them all and count as a click.
pg.setConfigOptions(mouseRateLimit=0)

_KEY_ZOOM = {Qt.Key.Key_Plus: 1.5, Qt.Key.Key_Equal: 1.5, Qt.Key.Key_Minus: 1 / 1.5}


class Box(pg.ViewBox):  # type: ignore[misc]
    def __init__(self, **options: bool) -> None:
        super().__init__(enableMenu=False, **options)
        self.disableAutoRange()

    def scaleBy(
        self,
        s: list[float | None] | None = None,
        center: QPointF | None = None,
        x: float | None = None,
        y: float | None = None,
    ) -> None:
        """Zooming stops at its limit. The stock box would go on sliding towards the pointer."""
        limits = self.state["limits"]
        factors = [
            factor and max(factor, (limits[name][0] or 0) / (high - low))
            for factor, name, (low, high) in zip(
                s or (x, y), ("xRange", "yRange"), self.viewRange(), strict=True
            )
        ]
        super().scaleBy(factors, center)


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """The wheel, plus and minus zoom, a drag pans, and a double-click or Home fits."""

    clicked = Signal(QPointF)

    def __init__(self, box: Box) -> None:
        super().__init__(background=LIGHT.ground)
        self.box, self.theme = box, LIGHT
        self.placeholder = ""
        """Shown while there is nothing to plot."""
        self.setCentralItem(None)
        self.addItem(box)
        scene = self.scene()
        scene.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        scene.minDragTime = math.inf  # A slow click is still a click.
        scene.sigMouseClicked.connect(self._report_click)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setMinimumSize(260, 100)
        self.setAcceptDrops(False)  # They are for the window.
        self.area = QRectF(0, 0, 380, 300)

    def arrange(self) -> None:
        """Place the box within `area`."""
        raise NotImplementedError

    def annotations(self) -> Step:
        raise NotImplementedError

    def fit(self) -> None:
        raise NotImplementedError

    def restyle(self) -> None:
        self.viewport().update()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.setBackground(theme.ground)
        self.restyle()

    def nothing_yet(self) -> Step:
        middle, text, colour = self.area.center(), self.placeholder, self.theme.muted
        return lambda painter: painting.write(
            painter, middle.x(), middle.y(), text, BODY, colour, painting.CENTRE
        )

    def zoom_by(self, factor: float) -> None:
        self.box.scaleBy([1 / factor] * 2)
        self.box.sigRangeChangedManually.emit([True, True])

    def on_screen(self, x: float, y: float) -> QPointF:
        """Where a place in the box is."""
        return QPointF(self.box.mapViewToScene(QPointF(x, y)))

    def _report_click(self, event: "pg.MouseClickEvent") -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.double():
            self.clicked.emit(QPointF(event.scenePos()))

    def close(self) -> bool:
        """As any widget does. pyqtgraph's own also clears the scene, which crashes PySide6."""
        return QGraphicsView.close(self)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        """All is painted here. pyqtgraph's own items would read the user's text as HTML."""
        smooth(painter)
        self.annotations()(painter)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event:  # pyqtgraph calls this without one, before there are any items.
            self.area = QRectF(self.viewport().rect()).adjusted(2, 2, -2, -2)
            self.arrange()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():  # No item answers to hovering, and the scene is slow to find that out.
            super().mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        super().mouseDoubleClickEvent(event)
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _KEY_ZOOM:
            self.zoom_by(_KEY_ZOOM[key])
        elif key == Qt.Key.Key_Home:
            self.fit()
        else:
            event.ignore()
