"""A chart on pyqtgraph."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from explorer.drawing import painting
from explorer.drawing.painting import CENTRE, RIGHT, Key
from explorer.drawing.theme import Theme, faded
from explorer.plots.axes import ValueAxis
from explorer.plots.chart import Chart, Mark, Series
from explorer.plots.plot import Box, Plot
from explorer.plots.recording import Step

_LEFT, _RIGHT, _BOTTOM = 54, 12, 34
_CLOSEST = 100
"""How far one can zoom in. Beyond it, long dashed lines are slow to paint."""
_REACH = 14
_DOT_SIZES = {"line": 6, "thin": 3.6, "dots": 4}


class ChartPlot(Plot):
    def __init__(self, chart: Chart | None = None) -> None:
        super().__init__(Box())
        self.chart: Chart | None = None
        self.zoomed = False
        """Once the user has chosen a range, new marks no longer change it."""
        self._x, self._y = ValueAxis("bottom"), ValueAxis("left")
        for axis in (self._x, self._y):
            axis.linkToView(self.box)
            axis.setGrid(255)
            axis.setZValue(self.box.zValue() - 1)
            self.addItem(axis)
        self._reference = _Reference(self)
        self._lines: list[_Line] = []
        self._current = pg.ScatterPlotItem(size=12)
        self._current.setZValue(1)
        self.box.addItem(self._current)
        self.box.sigRangeChangedManually.connect(self._hold)
        self.restyle()
        self.set_chart(chart)

    def set_chart(self, chart: Chart | None) -> None:
        """Only the items whose marks have changed are given new data."""
        before, self.chart = self.chart, chart
        self.overlay.update()
        self.box.setVisible(chart is not None)
        for axis in (self._x, self._y):
            axis.setOpacity(bool(chart and chart.marks))
        if not chart:
            return
        self._x.set_scale(chart.x.format, chart.logarithmic)
        self._y.set_scale(chart.y.format)
        self._lines += [_Line(self) for _ in chart.series[len(self._lines) :]]
        for line, series in zip_longest(self._lines, chart.series):
            line.show(chart, series)
        self._reference.show(chart)
        self._current.setData(*chart.places([chart.current] if chart.current else [])[:2])
        self.arrange()
        if self.zoomed and before and before.x.title == chart.x.title:
            self._limit(chart.extent, self.box.viewRect())
        else:
            self.fit()

    def fit(self) -> None:
        self.zoomed = False
        if self.chart:
            self._limit(self.chart.extent, self.chart.extent)
            self.box.setRange(self.chart.extent, padding=0)

    def _hold(self) -> None:
        self.zoomed = True

    def _limit(self, extent: QRectF, seen: QRectF) -> None:
        """The marks cannot be left far behind, and what is seen now stays allowed."""
        x, y = extent.width() / 2, extent.height() / 2
        bounds = extent.adjusted(-x, -y, x, y) | seen
        self.box.setLimits(
            xMin=bounds.left(),
            xMax=bounds.right(),
            yMin=bounds.top(),
            yMax=bounds.bottom(),
            minXRange=min(extent.width() / _CLOSEST, seen.width()),
            minYRange=min(extent.height() / _CLOSEST, seen.height()),
        )

    def position(self, mark: Mark) -> QPointF:
        assert self.chart
        x, y, _ = self.chart.places([mark])
        return self.on_screen(x[0], y[0])

    def mark_at(self, position: QPointF) -> Mark | None:
        """The nearest mark in view, if it is within reach."""
        plot, seen = self.box.geometry(), self.box.viewRect()
        if not (self.chart and self.chart.marks and plot.contains(position)):
            return None
        x, y, _ = self.chart.places(self.chart.marks)
        x, y = (x - seen.left()) / seen.width(), (y - seen.top()) / seen.height()
        distances = np.hypot(
            plot.left() + x * plot.width() - position.x(),
            plot.bottom() - y * plot.height() - position.y(),
        )
        distances[np.maximum(abs(x - 0.5), abs(y - 0.5)) > 0.5] = np.inf
        return self.chart.marks[distances.argmin()] if distances.min() <= _REACH else None

    def restyle(self) -> None:
        theme = self.theme
        self._x.set_theme(theme)
        self._y.set_theme(theme)
        self._reference.restyle()
        self._current.setPen(self.pen(theme.ink, 1.8))
        self._current.setBrush(painting.brush(faded(theme.postponed, 0.75)))
        for line in self._lines:
            line.restyle()

    def arrange(self) -> None:
        keys = _keys(self.chart, self.theme) if self.chart else []
        top = painting.legend(None, self.area, keys, self.theme, 10) + 4
        plot = self.area.adjusted(_LEFT, top, -_RIGHT, -_BOTTOM)
        if plot != self.box.geometry():
            self.box.setGeometry(plot)
            self._x.place(QRectF(plot.left(), plot.bottom(), plot.width(), _BOTTOM))
            self._y.place(QRectF(self.area.left(), plot.top(), _LEFT, plot.height()))

    def annotations(self) -> Step:
        if not self.chart:
            return self.nothing_yet()
        return partial(_annotate, self.chart, self.area, self.box.geometry(), self.theme)


class _Line:
    """The items of one series."""

    def __init__(self, plot: ChartPlot) -> None:
        self._plot = plot
        self._shown: tuple[Series | None, bool] = None, False
        self._curve, self._bars = pg.PlotCurveItem(), pg.ErrorBarItem()
        self._dots = pg.ScatterPlotItem(pen=None)
        for item in (self._curve, self._bars, self._dots):
            plot.box.addItem(item)

    def show(self, chart: Chart, series: Series | None) -> None:
        before = self._shown[0]
        if (series, chart.logarithmic) == self._shown:
            return
        self._shown = series, chart.logarithmic
        if series:
            x, y, error = chart.places(series.marks)
            self._dots.setData(x, y)
            if series.style != "dots":
                self._curve.setData(x, y)
            if series.style == "line":
                self._bars.setData(x=x, y=y, height=2 * error)
            if not before or (before.colour, before.style) != (series.colour, series.style):
                self.restyle()
        style = series.style if series and series.marks else None
        self._dots.setVisible(style is not None)
        self._curve.setVisible(style in ("line", "thin"))
        self._bars.setVisible(style == "line")

    def restyle(self) -> None:
        if series := self._shown[0]:
            plot, colour = self._plot, self._plot.theme.colour(series.colour)
            self._curve.setPen(plot.pen(colour, 2 if series.style == "line" else 1))
            self._bars.opts["pen"] = plot.pen(faded(colour, 0.5), 1.2)
            self._dots.setSize(_DOT_SIZES[series.style])
            self._dots.setBrush(
                painting.brush(faded(colour, 0.3) if series.style == "dots" else colour)
            )


class _Reference:
    """The flat classifier: its mark, its level, and a band for its error."""

    def __init__(self, plot: ChartPlot) -> None:
        self._plot = plot
        self._shown: tuple[Mark | None, bool] | None = None
        self._band = pg.LinearRegionItem(orientation="horizontal", movable=False)
        self._level = pg.InfiniteLine(angle=0)
        self._square = pg.ScatterPlotItem(symbol="s", size=8, pen=None)
        for edge in self._band.lines:
            edge.hide()
        for item in (self._band, self._level, self._square):
            plot.box.addItem(item)

    def show(self, chart: Chart) -> None:
        if (flat := chart.reference, chart.logarithmic) == self._shown:
            return
        self._shown = flat, chart.logarithmic
        for item in (self._band, self._level, self._square):
            item.setVisible(flat is not None)
        if flat:
            self._band.setRegion((flat.y - flat.error, flat.y + flat.error))
            self._level.setPos(flat.y)
            self._square.setData(*chart.places([flat])[:2])

    def restyle(self) -> None:
        theme = self._plot.theme
        self._band.setBrush(painting.brush(faded(theme.muted, 0.13)))
        self._level.setPen(self._plot.pen(theme.muted, 1.2, dashed=True))
        self._square.setBrush(painting.brush(theme.ink))


def _annotate(chart: Chart, area: QRectF, plot: QRectF, theme: Theme, painter: QPainter) -> None:
    painting.legend(painter, area.adjusted(8, 0, 8, 0), _keys(chart, theme), theme, 10)
    painting.box(painter, plot, None, painting.stroke(theme.line))
    middle = plot.center()
    painting.write(painter, middle.x(), plot.bottom() + 25, chart.x.title, 11, theme.ink, CENTRE)
    painting.write_upright(
        painter, area.left() + 8, middle.y(), chart.y.title, 11, theme.ink, CENTRE
    )
    if chart.note:
        colours = theme.postponed_ink, theme.postponed_ground, theme.postponed
        painting.pill(painter, plot.bottomRight() - QPointF(6, 14), chart.note, *colours, RIGHT)


def _keys(chart: Chart, theme: Theme) -> list[Key]:
    def line(colour: str, width: float, dashed: bool = False) -> Callable[[QPainter, QRectF], None]:
        pen = painting.stroke(colour, width, dashed)
        return lambda painter, a: painting.line(
            painter, a.left(), a.center().y(), a.right(), a.center().y(), pen
        )

    def ring(painter: QPainter, area: QRectF) -> None:
        edge = painting.stroke(theme.ink, 1.8)
        painting.dot(painter, area.center(), 6, faded(theme.postponed, 0.75), edge)

    keys = [
        Key(line(theme.colour(s.colour), 2.5 if s.style == "line" else 1), s.name)
        for s in chart.series
        if s.name
    ]
    if chart.reference:
        keys.append(Key(line(theme.muted, 1.2, True), "flat"))
    if chart.current:
        keys.append(Key(ring, "in use"))
    return keys
