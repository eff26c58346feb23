"""Axes of values and of class names."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from explorer.drawing import painting
from explorer.drawing.names import fitted
from explorer.drawing.theme import LIGHT, Theme, faded
from explorer.plots.plot import paint_or_defer

TEXT = 10
LEAST_NAMED = 8.5
"""The pixels that a line of the heatmap needs if it is to have its name."""
_LOG_TICK_ROOM = 56


class _Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, orientation: str) -> None:
        super().__init__(orientation, maxTickLength=0)
        self.enableAutoSIPrefix(False)

    def place(self, area: QRectF) -> None:
        """Left alone, an axis would size itself to its labels."""
        if self.orientation == "bottom":
            self.setHeight(area.height())
        else:
            self.setWidth(area.width())
        self.setGeometry(area)


class ValueAxis(_Axis):
    """One level of round values, whose labels never collide."""

    def __init__(self, orientation: str, size: int = TEXT) -> None:
        super().__init__(orientation)
        self._format: Callable[[float], str] = str
        self._logarithmic = False
        self.setTickDensity(1.5)
        self.setStyle(
            tickFont=painting.font(size),
            tickTextOffset=4,
            tickAlpha=180,
            maxTickLevel=0,
            autoExpandTextSpace=False,
        )

    def set_theme(self, theme: Theme) -> None:
        self.setPen(QPen(Qt.PenStyle.NoPen))
        self.setTickPen(painting.stroke(faded(theme.line, 0.7)))
        self.setTextPen(painting.stroke(theme.muted))

    def set_scale(self, format: Callable[[float], str], logarithmic: bool = False) -> None:
        """The range of a logarithmic axis is in powers of ten."""
        if (format, logarithmic) != (self._format, self._logarithmic):
            self._format, self._logarithmic = format, logarithmic
            self.setTicks(None)

    def round_values(self, low: float, high: float, length: float) -> list[float]:
        values: list[float] = super().tickValues(low, high, length)[0][1]
        return [value for value in values if value <= high]

    def tickValues(self, low: float, high: float, length: float) -> list[tuple[None, list[float]]]:
        if not self._logarithmic:
            ticks = self.round_values(low, high, length)
        elif high - low > math.log10(3):
            ticks = _round_in_each_decade(low, high, max(length / _LOG_TICK_ROOM, 2))
        else:
            ticks = [math.log10(value) for value in self.round_values(10**low, 10**high, length)]
        if self.orientation == "bottom":
            widest = max((painting.width_of(t, TEXT) for t in self.tickStrings(ticks)), default=0)
            nearest = min((b - a for a, b in pairwise(ticks)), default=high - low)
            ticks = ticks[:: math.ceil((widest + 8) / (nearest * length / (high - low)))]
        return [(None, ticks)]

    def tickStrings(self, values: list[float], *_: object) -> list[str]:
        return [self._format(10**v if self._logarithmic else round(v, 12) + 0.0) for v in values]

    def boundingRect(self) -> QRectF:
        """With room for a label at either end, which would otherwise be left out."""
        x, y = (12, 0) if self.orientation == "bottom" else (0, 8)
        return QRectF(super().boundingRect()).adjusted(-x, -y, x, y)


def _round_in_each_decade(low: float, high: float, most: float) -> list[float]:
    """pyqtgraph's own logarithmic ticks label every digit, and the labels collide."""
    decades = range(math.floor(low), math.ceil(high) + 1)
    for digits in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        places = (decade + math.log10(digit) for decade in decades for digit in digits)
        ticks = [place for place in places if low <= place <= high]
        if len(ticks) <= most:
            break
    return ticks


class NameAxis(_Axis):
    """As many names as can be read: every one, once the view is close enough."""

    def __init__(self, orientation: str, box: pg.ViewBox) -> None:
        super().__init__(orientation)
        self.linkToView(box)
        self.names: Sequence[str] = ()
        self.colour = LIGHT.ink
        self.all_or_none = False
        """For when something else names the lines from afar."""
        self.backing = ""
        """A colour to lay under the names, for when they are written over the cells.
        They then show only from close by."""
        self.setStyle(hideOverlappingLabels=False)

    def paint(self, painter: QPainter, *_: object) -> None:
        """The stock axis can neither turn nor shorten a label."""
        upright, (start, end) = self.orientation == "bottom", sorted(self.range)
        length, room = (self.size() if upright else self.size().transposed()).toTuple()
        cell = length / (end - start)
        afar = cell < LEAST_NAMED or (self.backing and end - start > len(self.names) - 0.5)
        if self.all_or_none and afar:
            return
        size = TEXT if cell >= TEXT + 1 or cell < LEAST_NAMED else int(cell) - 1 + (cell < 10)
        every = math.ceil((size + 0.5) / cell) if cell < LEAST_NAMED else 1
        lines = range(math.ceil((start - 0.5) / every) * every, math.ceil(end - 0.5), every)
        names, colour, backing = tuple(self.names), self.colour, self.backing

        def write(painter: QPainter) -> None:
            for line in lines:
                (name,) = fitted(names[line], names, room, size)
                along = (line + 0.5 - start) * cell
                if backing:
                    wide = painting.width_of(name, size) + 4
                    strip = QRectF(along - size / 2 - 1, room - wide, size + 2, wide)
                    painting.box(painter, strip, backing)
                    painting.write_upright(painter, along, room - 2, name, size, colour)
                elif upright:
                    painting.write_upright(painter, along, 0, name, size, colour, painting.RIGHT)
                else:
                    painting.write(painter, room, along, name, size, colour, painting.RIGHT)

        paint_or_defer(painter, write)
