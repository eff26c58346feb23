"""A chart: lines and points on two axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QTransform

from core.evaluation.tradeoff import LEAST_ACCURACY, LEAST_DECADES
from core.runtime.arrays import Floats
from explorer.drawing import painting
from explorer.drawing.painting import CENTRE, RIGHT, Key, stroke, write
from explorer.drawing.theme import GAP, LIGHT, MARGIN, SMALL, Theme, faded
from explorer.plots.ticks import Axis

_PADDING = 0.06
_LEFT, _BOTTOM, _TITLE = 36, 20, 20
_CLOSEST = 100
"""How far one can zoom in. Beyond it, long dashed lines are slow to paint."""


class Mark(NamedTuple):
    x: float
    y: float
    error: float = 0
    meaning: Any = None
    """What a click on it stands for."""


class Series(NamedTuple):
    name: str
    """For the legend; one without a name is left out of it."""
    marks: Sequence[Mark]
    colour: int
    style: str = "line"
    """`line`, with error bars; `thin`, without; or `dots`."""


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    series: Sequence[Series]
    reference: Mark | None = None
    """The flat classifier, drawn as a level with its error."""
    current: Mark | None = None
    logarithmic: bool = False
    """Of the x axis."""
    detailed: bool = True
    """Otherwise it has only its lines and flat, with room kept for the dots."""

    @cached_property
    def marks(self) -> list[Mark]:
        extra = [mark for mark in (self.reference, self.current) if mark]
        return [mark for series in self.series for mark in series.marks] + extra

    def places(self, marks: Sequence[Mark]) -> tuple[Floats, Floats, Floats]:
        """The x, y and error of each mark. On a logarithmic axis, x is the power of ten."""
        x, y, error = np.array([mark[:3] for mark in marks], float).reshape(-1, 3).T
        return np.log10(np.maximum(x, 1e-9)) if self.logarithmic else x, y, error * self.detailed

    def points(self, marks: Sequence[Mark], to: QTransform) -> list[QPointF]:
        x, y, _ = self.places(marks)
        return [to.map(QPointF(*place)) for place in zip(x.tolist(), y.tolist(), strict=True)]

    @cached_property
    def extent(self) -> QRectF:
        """The places of all marks and error bars, with some room around them."""
        x, y, error = self.places(self.marks or [Mark(1, 0)])
        left, width = _padded(x.min(), x.max(), LEAST_DECADES if self.logarithmic else 0.04)
        top = min((y + error).max(), self.y.most)
        bottom, height = _padded((y - error).min(), top, LEAST_ACCURACY)
        bottom = min(bottom, self.y.most - (1 - _PADDING) * height)
        return QRectF(left, bottom, width, height)

    @property
    def axes(self) -> object:
        return self.x, self.detailed

    @property
    def limits(self) -> dict[str, float]:
        """The marks cannot be left far behind."""
        x, y = (self.extent.size() / 2).toTuple()
        bounds = self.extent.adjusted(-x, -y, x, y)
        low = {"xMin": bounds.left(), "yMin": bounds.top(), "minXRange": 2 * x / _CLOSEST}
        return low | {
            "xMax": bounds.right(),
            "yMax": bounds.bottom(),
            "minYRange": 2 * y / _CLOSEST,
        }

    def frame(self, area: QRectF) -> QRectF:
        if not self.detailed:
            return area.adjusted(_LEFT, 2, -MARGIN, -_BOTTOM)
        inner = area.adjusted(_LEFT + _TITLE, 0, -MARGIN, -_BOTTOM - _TITLE)
        legend = painting.legend(None, inner, self._keys(LIGHT), LIGHT)
        return inner.adjusted(0, max(legend, _TITLE) + GAP, 0, 0)

    @staticmethod
    def placing(frame: QRectF, seen: QRectF) -> QTransform:
        x, y = frame.width() / seen.width(), -frame.height() / seen.height()
        left, bottom = frame.left() - seen.left() * x, frame.bottom() - seen.top() * y
        return QTransform(x, 0, 0, y, left, bottom)

    def paint(
        self, painter: QPainter, area: QRectF, theme: Theme, seen: QRectF | None = None
    ) -> None:
        frame, seen = self.frame(area), seen or self.extent
        to = self.placing(frame, seen)
        if self.marks:
            self._paint_axes(painter, area, frame, seen, theme)
        painter.save()
        if seen != self.extent:
            painter.setClipRect(frame.adjusted(0, 0, MARGIN, 0))
        if self.reference:
            (flat,), (high, low) = self.points([self.reference], to), self._bar(self.reference, to)
            if self.detailed:
                band = QRectF(frame.left(), high, frame.width(), low - high)
                painting.box(painter, band, faded(theme.muted, 0.08))
                level = stroke(theme.muted, dashed=True)
                painting.line(painter, frame.left(), flat.y(), frame.right(), flat.y(), level)
        for series in self.series:
            self._paint_series(painter, series, to, _colour(series, theme))
        if self.reference:
            painting.box(painter, QRectF(flat.x() - 4, flat.y() - 4, 8, 8), theme.ink, radius=1)
            label = QRectF(flat.x() + 6, flat.y() - 6, 22, 12)
            painting.box(painter, label, theme.ground, radius=3)
            write(painter, label.center().x(), flat.y(), "flat", SMALL, theme.muted, CENTRE)
        painter.restore()
        if self.current:
            ring(painter, self.points([self.current], to)[0], theme.accent, theme)

    def _bar(self, mark: Mark, to: QTransform) -> tuple[float, float]:
        high, low = min(mark.y + mark.error, self.y.most), mark.y - mark.error
        return to.dy() + high * to.m22(), to.dy() + low * to.m22()

    def _paint_series(self, painter: QPainter, series: Series, to: QTransform, ink: str) -> None:
        points, bold = self.points(series.marks, to), series.style == "line"
        if is_line := series.style != "dots":
            painter.setPen(stroke(ink, 2 if bold else 1))
            painter.drawPolyline(points)
        for at, mark in zip(points, series.marks, strict=True) if self.detailed else ():
            if bold and mark.error:
                high, low = self._bar(mark, to)
                painting.line(painter, at.x(), high, at.x(), low, stroke(faded(ink, 0.4)))
            painting.dot(painter, at, 2.5 + bold / 2, faded(ink, 1 if is_line else 0.35))

    def _paint_axes(
        self, painter: QPainter, area: QRectF, frame: QRectF, seen: QRectF, theme: Theme
    ) -> None:
        to, grid, muted = self.placing(frame, seen), stroke(faded(theme.line, 0.7)), theme.muted
        for place, text in self.y.ticks(seen.top(), seen.bottom(), frame.height(), False):
            y = math.floor(to.dy() + place * to.m22()) + 0.5
            painting.line(painter, frame.left(), y, frame.right(), y, grid)
            write(painter, frame.left() - 6, y, text, SMALL, muted, RIGHT)
        across = self.x.ticks(seen.left(), seen.right(), frame.width(), True, self.logarithmic)
        for place, text in across:
            x = to.dx() + place * to.m11()
            if self.detailed:
                painting.line(painter, x, frame.top(), x, frame.bottom(), grid)
            if x + painting.width_of(text, SMALL) / 2 <= area.right():
                write(painter, x, frame.bottom() + 12, text, SMALL, muted, CENTRE)
        if self.detailed:
            (x, y), ink = frame.center().toTuple(), theme.ink
            write(painter, x, area.bottom() - GAP, self.x.title, SMALL, ink, CENTRE)
            painting.write_upright(painter, area.left() + GAP, y, self.y.title, SMALL, ink, CENTRE)
            above = QRectF(frame.left(), area.top(), frame.width(), 0)
            painting.legend(painter, above, self._keys(theme), theme)

    def _keys(self, theme: Theme) -> list[Key]:
        named = (series for series in self.series if series.name)
        keys = [painting.swatch(_colour(series, theme), series.name) for series in named]
        in_use = Key(lambda painter, at: ring(painter, at.center(), theme.accent, theme), "in use")
        return keys + [in_use] * any(mark.meaning for mark in self.marks[:1])


def ring(painter: QPainter, at: QPointF, colour: str, theme: Theme) -> None:
    painting.dot(painter, at, 5.5, theme.ground, stroke(colour, 2.5))


def _colour(series: Series, theme: Theme) -> str:
    others = theme.series[2], *theme.series[4:], theme.ink  # None is green or near to amber.
    return others[(series.colour - 1) % len(others)] if series.colour else theme.accent


def _padded(low: float, high: float, least: float) -> tuple[float, float]:
    padding = max(_PADDING * (high - low), (least - (high - low)) / 2)
    return low - padding, high - low + 2 * padding
