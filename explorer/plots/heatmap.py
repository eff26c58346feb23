"""The confusion heatmap: right answers muted, second choices shaded, and mistakes as dots."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QTransform

from core.evaluation.confusion import Cells, Confusion
from core.hierarchy.graph import ClassSet
from core.runtime.arrays import Floats, Ints
from explorer.drawing import painting
from explorer.drawing.names import fitted
from explorer.drawing.painting import CENTRE, RIGHT, Key, write, write_upright
from explorer.drawing.theme import BODY, GAP, SMALL, TIGHT, Theme, faded

LEGEND = 26
"""The height of the strip under the matrix."""
_TITLE = 18
_NUMBERED = 32  # The pixels that a cell needs for its number.
_FEWEST_LINES = 4
_SMALLEST_CELL = 1.8
_MOST_MARKS, _PIXELS_A_MARK = 2_000, 400  # Of one kind. Past both, neighbouring cells are pooled.
_INK = 0.035  # The share of the matrix that the smallest dots may cover between them.
_SHADES = 8
_NUDGES = np.array([0, -2, 2, -4, 4, -6, 6])  # How far a block's name may lie from its middle.


@dataclass(frozen=True)
class Heatmap:
    """Each line of the matrix is a group of classes: one class, or all those of a folded node."""

    confusion: Confusion
    groups: Sequence[ClassSet]
    names: Sequence[str]
    blocks: Sequence[int] = ()
    """The lines at which the taxonomy's rows begin."""
    block_names: Sequence[str] = ()
    diagonal: bool = True
    rates: bool = True
    logarithmic: bool = False
    detailed: bool = True
    """Whether there is room to name the columns and the axes too."""

    @cached_property
    def line_of(self) -> Ints:
        """By class; -1 for one that is not shown."""
        lines = np.full(self.confusion.n_classes, -1)
        sizes = list(map(len, self.groups))
        lines[list(chain(*self.groups))] = np.repeat(np.arange(len(sizes)), sizes)
        return lines

    @property
    def extent(self) -> QRectF:
        return QRectF(0, 0, len(self.groups), len(self.groups))

    @property
    def axes(self) -> object:
        return len(self.groups), self.detailed

    @property
    def limits(self) -> dict[str, float]:
        n, least = len(self.groups), min(_FEWEST_LINES, len(self.groups))
        return {"xMin": 0, "xMax": n, "yMin": 0, "yMax": n, "minXRange": least, "minYRange": least}

    @cached_property
    def mistakes(self) -> Cells:
        return self.confusion.pooled(self.line_of, 1, False, self.rates)

    def images(self, row: int, column: int) -> tuple[Ints, Ints]:
        """The images of a cell, and those whose second choice it is."""
        cell = self.groups[row], self.groups[column]
        return self.confusion.images(*cell), self.confusion.second_choices.images(*cell)

    def reading(self, row: int, column: int) -> str:
        """What a cell says, in words."""
        count, seconds = map(len, self.images(row, column))
        total = int(self.confusion.sizes[list(self.groups[row])].sum())
        what = "right" if row == column else f"taken for {self.names[column]}"
        more = f"; second choice of {seconds:,}" * (row != column and seconds > 0)
        return f"{self.names[row]}: {count:,} of {total:,} {what}{more}"

    def frame(self, area: QRectF) -> QRectF:
        """The matrix's place. It is the same at any zoom."""
        beside, below = self._margins(area)
        title = _TITLE * self.detailed
        beside, below = beside + TIGHT + title, below + title + LEGEND
        side = max(math.floor(min(area.width() - beside, area.height() - below)), 20)
        left = area.center().x() + (beside - side) / 2
        return QRectF(round(left), round(area.center().y() - (side + below) / 2), side, side)

    def legend_place(self, area: QRectF) -> QRectF:
        top = self.frame(area).bottom() + 1 + self._margins(area)[1] + _TITLE * self.detailed
        return QRectF(area.left(), top, area.width(), LEGEND)

    @staticmethod
    def placing(frame: QRectF, seen: QRectF) -> QTransform:
        cell = frame.width() / seen.width()
        return QTransform(cell, 0, 0, cell, *(frame.topLeft() - seen.topLeft() * cell).toTuple())

    def paint(
        self, painter: QPainter, area: QRectF, theme: Theme, seen: QRectF | None = None
    ) -> None:
        frame, seen = self.frame(area), seen or self.extent
        to = self.placing(frame, seen)
        painting.box(painter, frame, None, painting.stroke(theme.line))
        painter.save()
        if seen != self.extent:
            painter.setClipRect(frame)
        for start, end in pairwise([*self.blocks, len(self.groups)]):
            block = to.mapRect(QRectF(start, start, end - start, end - start))
            painting.box(painter, block, faded(theme.muted, 0.08))
        painter.setPen(Qt.PenStyle.NoPen)
        seconds = self._pooled(self.confusion.second_choices, False, frame, seen)
        right = self._pooled(self.confusion, True, frame, seen)
        wrong = self._pooled(self.confusion, False, frame, seen)
        boldest = float(np.interp(to.m11(), (2, GAP, _NUMBERED), (0.9, 0.5, 0.3)))
        self._shade(painter, to, seconds, theme.accent, (0.05, boldest))
        if self.diagonal:
            self._shade(painter, to, right, theme.muted, (0.05, 0.32))
        if numbered := to.m11() >= _NUMBERED:
            self._shade(painter, to, wrong, theme.ground, (1, 1))
            self._shade(painter, to, wrong, theme.wrong, (0.16, 0.55))
            size = BODY if to.m11() > 1.5 * _NUMBERED else SMALL
            for cells in (wrong, right)[: 1 + self.diagonal]:
                for row, column, value in zip(*cells[:3], strict=True):
                    x, y = to.map(QPointF(column + 0.5, row + 0.5)).toTuple()
                    write(painter, x, y, self._format(value), size, theme.ink, CENTRE)
        else:
            self._dot(painter, to, wrong, theme.wrong, frame.width())
        painter.restore()
        self._label(painter, area, to, theme)
        strip, keys = self.legend_place(area), self._keys(wrong, numbered, theme)
        width = sum(painting.width_of(key.text, SMALL) + key.width + 20 for key in keys)
        left = min(frame.left(), area.right() - width + GAP)
        painting.legend(painter, QRectF(left, strip.top() + TIGHT, width, 0), keys, theme)

    def _pooled(self, confusion: Confusion, right: bool, frame: QRectF, seen: QRectF) -> Cells:
        """As finely as can be seen and quickly painted. Even one image still marks its pool."""
        step = math.ceil(_SMALLEST_CELL * seen.width() / frame.width())
        most = max(_MOST_MARKS, frame.width() ** 2 / _PIXELS_A_MARK)
        while True:
            cells = confusion.pooled(self.line_of, step, right, self.rates)
            if len((cells := cells.within(seen.top(), seen.left(), seen.width())).rows) <= most:
                return cells
            step = math.ceil(1.6 * step)

    def _by_shade(self, to: QTransform, cells: Cells) -> Iterator[tuple[float, Floats, Floats]]:
        """Each strength up to 1, faintest first, with the middles of the cells that have it."""
        if len(values := cells.values):
            values = np.log1p(2 * values / values.min()) if self.logarithmic else values
            shades, side = np.ceil(_SHADES * values / values.max()), cells.step * to.m11()
            x, y = to.dx() + (cells.columns + 0.5) * side, to.dy() + (cells.rows + 0.5) * side
            for shade in np.unique(shades).tolist():
                yield shade / _SHADES, x[shades == shade], y[shades == shade]

    def _shade(
        self, painter: QPainter, to: QTransform, cells: Cells, ink: str, span: tuple[float, float]
    ) -> None:
        side = cells.step * to.m11() - (to.m11() > GAP)
        for strength, *middles in self._by_shade(to, cells):
            painter.setBrush(painting.brush(faded(ink, float(np.interp(strength, (0, 1), span)))))
            corners = np.transpose(middles) - side / 2
            painter.drawRects([QRectF(x, y, side, side) for x, y in corners.tolist()])

    def _dot(self, painter: QPainter, to: QTransform, cells: Cells, ink: str, side: float) -> None:
        """A few mistakes are far larger than their cells. In a crowd the slight ones give way."""
        cell, crowded = cells.step * to.m11(), side * math.sqrt(_INK / (len(cells.values) + 1))
        least = max(min(crowded / 3, 1.4 + side / 400), 0.18 * cell)
        most = max(min(2.2 * least + 1, crowded + 1.5), 0.46 * cell)
        for strength, x, y in self._by_shade(to, cells):
            radius = least + (most - least) * (strength - 1 / _SHADES) ** 0.7
            painter.setBrush(painting.brush(faded(ink, min(0.5 * least + strength, 1))))
            for middle in map(QPointF, x.tolist(), y.tolist()):
                painter.drawEllipse(middle, radius, radius)

    def _format(self, value: float) -> str:
        return (f"{value:.0%}" if value >= 0.005 else "<1%") if self.rates else f"{value:,.0f}"

    @cached_property
    def _longest(self) -> float:
        names = (*self.names[:300], *self.block_names)
        return max(painting.width_of(name, SMALL) for name in names) + 1

    def _margins(self, area: QRectF) -> tuple[float, float]:
        """The room for names beside the matrix, and below it."""
        beside = min(self._longest, 170 if self.detailed else 96, 0.27 * area.width())
        return beside, min(beside, 0.14 * area.height()) * self.detailed

    def _label(self, painter: QPainter, area: QRectF, to: QTransform, theme: Theme) -> None:
        (beside, below), frame = self._margins(area), self.frame(area)
        left, under = frame.left() - TIGHT, frame.bottom() + TIGHT
        for y, text in self._names_along(to.dy(), to.m11(), frame.top(), frame.bottom(), beside):
            write(painter, left, y, text, SMALL, theme.muted, RIGHT)
        if self.detailed:
            for x, text in self._names_along(to.dx(), to.m11(), frame.left(), frame.right(), below):
                write_upright(painter, x, under, text, SMALL, theme.muted, RIGHT)
            (x, y), away = frame.center().toTuple(), _TITLE - GAP
            write_upright(painter, left - beside - away, y, "true class", SMALL, theme.ink, CENTRE)
            write(painter, x, under + below + away, "taken for", SMALL, theme.ink, CENTRE)

    def _names_along(
        self, origin: float, cell: float, low: float, high: float, room: float
    ) -> Iterator[tuple[float, str]]:
        """Every line's if all can be read. Else the blocks', the largest first, where they fit."""
        names, taken = tuple(self.names), list[float]()
        if cell >= SMALL or not self.block_names:
            for line in range(0, len(names), math.ceil(SMALL / cell)):
                if low < (at := origin + (line + 0.5) * cell) < high:
                    yield at, fitted(names[line], names, room, SMALL)[0]
            return
        edges = np.clip(origin + cell * np.array([*self.blocks, len(names)]), low, high)
        elided = QFontMetricsF(painting.font(SMALL)).elidedText
        for block in np.argsort(-np.diff(edges), kind="stable")[: np.count_nonzero(np.diff(edges))]:
            name, middle = self.block_names[block], float(edges[block : block + 2].mean())
            text = elided(name, Qt.TextElideMode.ElideRight, room)
            if text != name and (example := name.removesuffix("…")) in names:
                text = fitted(example, names, room, SMALL)[0]
            places = np.clip(middle + _NUDGES, low + TIGHT, high - TIGHT).tolist()
            if free := [at for at in places if all(abs(at - other) >= SMALL for other in taken)]:
                taken.append(free[0])
                yield free[0], text

    def _keys(self, wrong: Cells, numbered: bool, theme: Theme) -> list[Key]:
        def key(colour: str, text: str, radius: float = 1.5) -> Key:
            def mark(painter: QPainter, place: QRectF) -> None:
                painting.box(painter, place.adjusted(0, 3, 0, -3), colour, radius=radius)

            return Key(mark, text, GAP)

        text = "mistakes"
        if self.detailed and len(wrong.values) and wrong.step == 1:
            text += f", up to {self._format(wrong.values.max())}{' of a row' * self.rates}"
        return [
            key(faded(theme.wrong, 0.55), text) if numbered else key(theme.wrong, text, TIGHT),
            *[key(faded(theme.accent, 0.6), "second choices")] * (not self.confusion.held_out),
            *[key(faded(theme.muted, 0.32), "right")] * (self.detailed and self.diagonal),
        ]
