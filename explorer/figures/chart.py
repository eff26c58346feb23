"""Lines and points on two axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from explorer.figures import pen
from explorer.figures.pen import CENTRE, RIGHT, Key
from explorer.theme import Theme, faded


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


class Axis(NamedTuple):
    title: str
    format: Callable[[float], str] = "{:,g}".format
    logarithmic: bool = False


class Scale(NamedTuple):
    low: float
    high: float
    logarithmic: bool

    @classmethod
    def over(cls, values: Sequence[float], logarithmic: bool) -> "Scale":
        spread = [math.log10(max(v, 1e-9)) if logarithmic else v for v in values] or [0]
        pad = 0.06 * (max(spread) - min(spread)) or (0.3 if logarithmic else 0.02)
        return cls(min(spread) - pad, max(spread) + pad, logarithmic)

    def share(self, value: float) -> float:
        value = math.log10(max(value, 1e-9)) if self.logarithmic else value
        return (value - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[float]:
        """Round values, as many as fit."""
        low, high = (10**self.low, 10**self.high) if self.logarithmic else self[:2]
        if self.logarithmic and high > 3 * low:
            decades = range(math.floor(self.low), math.ceil(self.high) + 1)
            for digits in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
                ticks = [d * 10.0**e for e in decades for d in digits if low <= d * 10.0**e <= high]
                if len(ticks) <= most:
                    break
            return ticks
        power = 10.0 ** math.floor(math.log10((high - low) / most))
        step = next(d * power for d in (1, 2, 5, 10) if (high - low) / (d * power) <= most)
        return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]


class Frame(NamedTuple):
    """The plot's place, and the way from values to it."""

    area: QRectF
    x: Scale
    y: Scale

    def at(self, x: float, y: float) -> QPointF:
        area = self.area
        return QPointF(
            area.left() + self.x.share(x) * area.width(),
            area.bottom() - self.y.share(y) * area.height(),
        )


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    series: Sequence[Series]
    reference: Mark | None = None
    """The flat classifier, drawn as a level with its error."""
    current: Mark | None = None
    note: str = ""
    """Shown over the plot, as while a point is pending."""

    def frame(self, area: QRectF, theme: Theme) -> Frame:
        marks = self._marks()
        top = pen.legend(None, area, self._keys(theme), theme, 10) + 4
        ys = [mark.y + sign * mark.error for mark in marks for sign in (-1, 1)]
        return Frame(
            area.adjusted(54, top, -12, -34),
            Scale.over([mark.x for mark in marks], self.x.logarithmic),
            Scale.over(ys, self.y.logarithmic),
        )

    def nearest(self, frame: Frame, point: QPointF, reach: float = 14) -> Mark | None:
        def distance(mark: Mark) -> float:
            gap = frame.at(mark.x, mark.y) - point
            return math.hypot(gap.x(), gap.y())

        mark = min(self._marks(), key=distance, default=None)
        return mark if mark and distance(mark) <= reach else None

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        frame = self.frame(area, theme)
        plot = frame.area
        pen.legend(painter, area.adjusted(8, 0, 8, 0), self._keys(theme), theme, 10)
        self._axes(painter, area, frame, theme)
        if flat := self.reference:
            upper, lower = (frame.at(flat.x, flat.y + sign * flat.error).y() for sign in (1, -1))
            pen.box(
                painter,
                QRectF(plot.left(), upper, plot.width(), lower - upper),
                faded(theme.muted, 0.13),
            )
            at = frame.at(flat.x, flat.y)
            pen.line(
                painter,
                plot.left(),
                at.y(),
                plot.right(),
                at.y(),
                pen.stroke(theme.muted, 1.2, dashed=True),
            )
            pen.box(painter, QRectF(at.x() - 4, at.y() - 4, 8, 8), theme.ink)
        for series in self.series:
            _series(painter, frame, series, theme.colour(series.colour))
        if self.current:
            _ring(painter, frame.at(self.current.x, self.current.y), theme)
        if self.note:
            at = plot.bottomRight() - QPointF(6, 14)
            pen.pill(
                painter,
                at,
                self.note,
                theme.postponed_ink,
                theme.postponed_ground,
                theme.postponed,
                RIGHT,
            )

    def _marks(self) -> list[Mark]:
        extra = [mark for mark in (self.reference, self.current) if mark]
        return [mark for series in self.series for mark in series.marks] + extra

    def _axes(self, painter: QPainter, area: QRectF, frame: Frame, theme: Theme) -> None:
        plot, grid = frame.area, pen.stroke(faded(theme.line, 0.7))
        if self._marks():
            for value in frame.x.ticks(max(int(plot.width() / 56), 2)):
                x = frame.at(value, 1).x()
                pen.line(painter, x, plot.top(), x, plot.bottom(), grid)
                text = self.x.format(value)
                x = min(x, area.right() - pen.width_of(text, 10) / 2)
                pen.write(painter, x, plot.bottom() + 10, text, 10, theme.muted, CENTRE)
            for value in frame.y.ticks(max(int(plot.height() / 28), 2)):
                y = frame.at(1, value).y()
                pen.line(painter, plot.left(), y, plot.right(), y, grid)
                pen.write(painter, plot.left() - 5, y, self.y.format(value), 10, theme.muted, RIGHT)
        pen.box(painter, plot, None, pen.stroke(theme.line))
        pen.write(
            painter, plot.center().x(), plot.bottom() + 25, self.x.title, 11, theme.ink, CENTRE
        )
        pen.write_upright(
            painter, area.left() + 8, plot.center().y(), self.y.title, 11, theme.ink, CENTRE
        )

    def _keys(self, theme: Theme) -> list[Key]:
        def line(
            colour: str, width: float, dashed: bool = False
        ) -> Callable[[QPainter, QRectF], None]:
            return lambda painter, a: pen.line(
                painter,
                a.left(),
                a.center().y(),
                a.right(),
                a.center().y(),
                pen.stroke(colour, width, dashed),
            )

        keys = [
            Key(line(theme.colour(s.colour), 2.5 if s.style == "line" else 1), s.name)
            for s in self.series
            if s.name
        ]
        if self.reference:
            keys.append(Key(line(theme.muted, 1.2, True), "flat"))
        if self.current:
            keys.append(Key(lambda painter, area: _ring(painter, area.center(), theme), "in use"))
        return keys


def _ring(painter: QPainter, at: QPointF, theme: Theme) -> None:
    pen.dot(painter, at, 6, faded(theme.postponed, 0.75), pen.stroke(theme.ink, 1.8))


def _series(painter: QPainter, frame: Frame, series: Series, colour: str) -> None:
    points = [frame.at(mark.x, mark.y) for mark in series.marks]
    if series.style == "dots":
        dots = QPen(pen.stroke(faded(colour, 0.3), 4))
        dots.setCapStyle(Qt.PenCapStyle.RoundCap)
        painter.setPen(dots)
        painter.drawPoints(points)
        return
    bold = series.style == "line"
    painter.setPen(pen.stroke(colour, 2 if bold else 1))
    painter.drawPolyline(points)
    for mark, at in zip(series.marks, points, strict=True):
        if bold and mark.error:
            upper, lower = (frame.at(mark.x, mark.y + sign * mark.error).y() for sign in (1, -1))
            pen.line(painter, at.x(), upper, at.x(), lower, pen.stroke(faded(colour, 0.5), 1.2))
        pen.dot(painter, at, 3 if bold else 1.8, colour)


def percent(value: float) -> str:
    """A tick's label, with as many decimals as it has."""
    return f"{round(100 * value, 4):g}%" if 0 <= round(value, 6) <= 1 else ""
