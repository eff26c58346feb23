"""The heatmap or a chart on screen. An export paints the same figure onto a page."""

from typing import Generic, TypeVar

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPixmap

from explorer.drawing.page import smooth
from explorer.plots.chart import Chart
from explorer.plots.heatmap import Heatmap
from explorer.plots.plot import Box, Plot, Step

Shown = TypeVar("Shown", Chart, Heatmap)


class FigurePlot(Plot, Generic[Shown]):
    """The figure is painted once and kept, so a frame in which only a marker moves is a copy."""

    def __init__(self, box: Box) -> None:
        super().__init__(box)
        self.figure: Shown | None = None
        self.zoomed = False
        self._kept: tuple[object, QPixmap] = None, QPixmap()
        box.sigRangeChangedManually.connect(self._hold)
        box.sigRangeChanged.connect(self.restyle)

    def present(self, figure: Shown | None) -> None:
        """The zoom is kept while the axes mean the same."""
        if figure != (before := self.figure):
            self.figure, self._kept = figure, (None, QPixmap())
            self.arrange()
            if not (self.zoomed and before and figure and before.axes == figure.axes):
                self.fit()
            self.restyle()

    def arrange(self) -> None:
        if self.figure:
            self.box.setGeometry(self.figure.frame(self.area))

    def fit(self) -> None:
        self.zoomed = False
        if self.figure:
            self.box.setLimits(**self.figure.limits)
            self.box.setRange(self.figure.extent, padding=0)

    def annotations(self) -> Step:
        return self._paint if self.figure else self.nothing_yet()

    def paint_markers(self, painter: QPainter, figure: Shown) -> None:
        raise NotImplementedError

    def _hold(self) -> None:
        self.zoomed = True

    def _paint(self, painter: QPainter) -> None:
        assert self.figure
        density, seen = self.devicePixelRatioF(), QRectF(self.box.viewRect())
        if (looks := (self.area, seen, self.theme, density)) != self._kept[0]:
            self._kept = looks, (pixmap := QPixmap(self.size() * density))
            pixmap.setDevicePixelRatio(density)
            pixmap.fill(self.theme.ground)
            with QPainter(pixmap) as inner:
                smooth(inner)
                self.figure.paint(inner, self.area, self.theme, seen)
        painter.drawPixmap(0, 0, self._kept[1])
        self.paint_markers(painter, self.figure)
