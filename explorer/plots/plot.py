"""What the heatmap and the charts share: a box of data to zoom and pan, on screen or on a page."""

import math
from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsView

from explorer.drawing import painting
from explorer.drawing.page import smooth
from explorer.drawing.theme import LIGHT, Theme
from explorer.plots.recording import Recorder, Step

# With a limit on the rate of mouse moves, a quick drag can lose them all and count as a click.
pg.setConfigOptions(antialias=True, imageAxisOrder="row-major", mouseRateLimit=0)

_KEY_ZOOM = {Qt.Key.Key_Plus: 1.5, Qt.Key.Key_Equal: 1.5, Qt.Key.Key_Minus: 1 / 1.5}


def paint_or_defer(painter: QPainter, step: Step) -> None:
    """An export may hold thousands of names, which its own thread should write."""
    if isinstance(painter, Recorder):
        painter.defer(step)
    else:
        step(painter)


class Overlay(QGraphicsItem):
    """Titles, legends and the like, as plain text: pyqtgraph's own items would read it as HTML."""

    def __init__(self, compose: Callable[[], Step]) -> None:
        super().__init__()
        self._compose, self._area = compose, QRectF()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def cover(self, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._area = area

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        smooth(painter)
        paint_or_defer(painter, self._compose())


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
    """The wheel, plus and minus zoom, a drag pans, and a double-click or Home fits.

    Items are made once and placed by `arrange`. A QGraphicsLayout would take several passes, and
    none in a plot that is exported without being shown.
    """

    clicked = Signal(QPointF)

    def __init__(self, box: Box) -> None:
        super().__init__(background=LIGHT.ground)
        self.box, self.theme = box, LIGHT
        self.placeholder = ""
        """Shown while there is nothing to plot."""
        self.overlay = Overlay(self.annotations)
        self.overlay.setZValue(1)
        self.setCentralItem(None)
        self.addItem(box)
        self.addItem(self.overlay)
        scene = self.scene()
        scene.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        scene.minDragTime = math.inf  # A slow click is still a click.
        scene.sigMouseClicked.connect(self._report_click)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setMinimumSize(260, 150)
        self.setAcceptDrops(False)  # They are for the window.
        self.area = QRectF(0, 0, 380, 300)
        self._pen_scale = 1.0

    def arrange(self) -> None:
        """Place the items within `area`."""
        raise NotImplementedError

    def annotations(self) -> Step:
        """What is painted over the items. It holds values only, since an export paints it later."""
        raise NotImplementedError

    def fit(self) -> None:
        raise NotImplementedError

    def restyle(self) -> None:
        """Give the items their pens and colours."""
        raise NotImplementedError

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.setBackground(theme.ground)
        self.restyle()

    def pen(self, colour: str, width: float = 1, dashed: bool = False) -> QPen:
        """For an item in the box: as wide at any zoom."""
        pen = QPen(painting.stroke(colour, width * self._pen_scale, dashed))
        pen.setCosmetic(True)
        return pen

    def nothing_yet(self) -> Step:
        middle, text, colour = self.area.center(), self.placeholder, self.theme.muted
        return lambda painter: painting.write(
            painter, middle.x(), middle.y(), text, 12, colour, painting.CENTRE
        )

    def zoom_by(self, factor: float) -> None:
        self.box.scaleBy([1 / factor] * 2)
        self.box.sigRangeChangedManually.emit([True, True])

    def on_screen(self, x: float, y: float) -> QPointF:
        """Where a place in the box is."""
        return QPointF(self.box.mapViewToScene(QPointF(x, y)))

    def record(self, size: QSizeF, theme: Theme) -> list[Step]:
        """The plot as it looks at this size, for a page. Not for one that is on screen."""
        self.set_theme(theme)
        self._occupy(QRectF(QPointF(), size))
        for item in self.scene().items():
            if isinstance(item, pg.GraphicsItem):
                item.setExportMode(True)
        with (recorder := Recorder()):
            self.scene().render(recorder, self.area, self.area)
        return recorder.steps

    def _occupy(self, area: QRectF) -> None:
        self.area = area
        self.overlay.cover(area.adjusted(-2, -2, 2, 2))
        self.arrange()

    def _report_click(self, event: "pg.MouseClickEvent") -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.double():
            self.clicked.emit(QPointF(event.scenePos()))

    def close(self) -> bool:
        """As any widget does. pyqtgraph's own also clears the scene, which crashes PySide6."""
        return QGraphicsView.close(self)

    def sizeHint(self) -> QSize:
        return QSize(380, 300)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event:  # pyqtgraph calls this without one, before there are any items.
            self._occupy(QRectF(self.rect()).adjusted(2, 2, -2, -2))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._pen_scale != self.devicePixelRatioF():  # Cosmetic pens count the screen's dots.
            self._pen_scale = self.devicePixelRatioF()
            self.restyle()
        super().paintEvent(event)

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
