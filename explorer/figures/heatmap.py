"""The confusion heatmap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from core.arrays import Array, Floats, Ints
from core.evaluation.confusion import Confusion
from core.hierarchy.graph import ClassSet
from explorer.figures import pen
from explorer.figures.chart import Scale
from explorer.figures.names import fitted
from explorer.figures.pen import CENTRE, RIGHT
from explorer.theme import Theme, faded

_TEXT = 10
_BAR_ROOM = 50


class Window(NamedTuple):
    """The square of cells in view."""

    left: float
    top: float
    span: float


@dataclass(frozen=True, eq=False)
class Heatmap:
    """Each line of the matrix is a group of classes: one class, or all those of a folded node."""

    confusion: Confusion
    groups: Sequence[ClassSet]
    names: Sequence[str]
    blocks: Sequence[int] = ()
    """The lines at which the taxonomy's rows begin."""
    diagonal: bool = True
    rates: bool = True
    logarithmic: bool = False

    @cached_property
    def line_of(self) -> Ints:
        """By class; -1 for one that is not shown."""
        lines = np.full(self.confusion.n_classes, -1)
        lines[np.concatenate(self.groups)] = np.repeat(
            np.arange(len(self.groups)), [len(g) for g in self.groups]
        )
        return lines

    @cached_property
    def _cells(self) -> tuple[Ints, Ints, Floats]:
        n, confusion = len(self.groups), self.confusion
        truth, said = self.line_of[confusion.truth], self.line_of[confusion.predicted]
        sizes = np.bincount(truth[truth >= 0], minlength=n)
        shown = (truth >= 0) & (said >= 0) & (self.diagonal | (truth != said))
        codes, counts = np.unique(truth[shown] * n + said[shown], return_counts=True)
        return codes // n, codes % n, counts / (sizes[codes // n] if self.rates else 1)

    @cached_property
    def _range(self) -> tuple[float, float]:
        values = self._cells[2]
        return (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)

    def reading(self, row: int, column: int) -> str:
        """What a cell says, in words."""
        count = len(self.confusion.images(self.groups[row], self.groups[column]))
        total = int(self.confusion.sizes[list(self.groups[row])].sum())
        what = "right" if row == column else f"taken for {self.names[column]}"
        return f"{self.names[row]}: {count} of {total} ({count / max(total, 1):.0%}) {what}"

    def _name_room(self, area: QRectF) -> float:
        longest = max(pen.width_of(name, _TEXT) for name in self.names[:300])
        return min(longest + 1, 0.22 * min(area.width(), area.height()), 170)

    def matrix_area(self, area: QRectF) -> QRectF:
        margin = self._name_room(area) + 20
        side = max(min(area.width() - margin - _BAR_ROOM, area.height() - margin - 6), 20)
        left = area.left() + (area.width() - margin - side - _BAR_ROOM) / 2 + margin
        top = area.top() + 6 + (area.height() - margin - side - 6) / 2
        return QRectF(left, top, side, side)

    def paint(
        self,
        painter: QPainter,
        area: QRectF,
        theme: Theme,
        window: Window | None = None,
        outlined: tuple[ClassSet, ClassSet] = ((), ()),
    ) -> None:
        window = window or Window(0, 0, len(self.groups))
        matrix = self.matrix_area(area)
        cell = matrix.width() / window.span
        on_screen = painter.device().devicePixelRatioF() * painter.transform().m11()
        pixels = min(round(matrix.width() * (on_screen if pen.is_raster(painter) else 3)), 6_000)
        painter.drawImage(matrix, self._image(window, pixels, int(matrix.width() / 1.5), theme))

        def part(top: float, bottom: float, left: float, right: float) -> QRectF:
            corner = matrix.topLeft() + QPointF(left - window.left, top - window.top) * cell
            return (
                QRectF(corner.x(), corner.y(), (right - left) * cell, (bottom - top) * cell)
                & matrix
            )

        ends = [*self.blocks[1:], len(self.groups)]
        for start, end in zip(self.blocks, ends, strict=False) if len(self.blocks) <= 60 else ():
            if not (block := part(start, end, start, end)).isEmpty():
                pen.box(painter, block, None, pen.stroke(faded(theme.muted, 0.45)))
        rows, columns = (_runs(self.line_of[list(classes)]) for classes in outlined)
        for first, last in rows:
            for start, end in columns:
                if not (block := part(first, last, start, end)).isEmpty():
                    pen.box(painter, block.adjusted(-1, -1, 1, 1), None, pen.stroke(theme.path, 2))
        pen.box(painter, matrix, None, pen.stroke(theme.line))
        if cell >= 26:
            self._numbers(painter, matrix, window, theme)
        self._labels(painter, area, matrix, window, theme)
        self._colour_bar(
            painter, QRectF(matrix.right() + 8, matrix.top(), 9, matrix.height()), theme
        )

    def _shade(self, values: Array) -> Floats:
        low, high = self._range
        if self.logarithmic:
            return np.asarray(np.log1p(values / (low / 2)) / np.log1p(high / (low / 2)))
        return np.asarray(values / high)

    def _image(self, window: Window, pixels: int, most: int, theme: Theme) -> QImage:
        """Cells too small to see are pooled by their maximum, which keeps the diagonal."""
        pool = math.ceil(window.span / most)
        centres = (np.arange(pixels) + 0.5) * window.span / pixels
        ys, xs = ((start + centres).astype(int) // pool for start in (window.top, window.left))
        rows, columns, values = self._cells
        y, x = rows // pool - ys[0], columns // pool - xs[0]
        grid = np.zeros((ys[-1] - ys[0] + 1, xs[-1] - xs[0] + 1), np.uint8)
        seen = (y >= 0) & (y < grid.shape[0]) & (x >= 0) & (x < grid.shape[1])
        levels = np.ceil(20 + 235 * self._shade(values[seen])).clip(0, 255).astype(np.uint8)
        np.maximum.at(grid, (y[seen], x[seen]), levels)
        return _coloured(grid.take(ys - ys[0], axis=0).take(xs - xs[0], axis=1), theme)

    def _numbers(self, painter: QPainter, matrix: QRectF, window: Window, theme: Theme) -> None:
        cell = matrix.width() / window.span
        for row, column, value in zip(*(a.tolist() for a in self._cells), strict=True):
            at = (
                matrix.topLeft()
                + QPointF(column + 0.5 - window.left, row + 0.5 - window.top) * cell
            )
            if matrix.adjusted(11, 6, -11, -6).contains(at):
                colour = theme.ground if self._shade(np.array(value)) > 0.45 else theme.ink
                pen.write(painter, at.x(), at.y(), self._format(value), 9, colour, CENTRE)

    def _labels(
        self, painter: QPainter, area: QRectF, matrix: QRectF, window: Window, theme: Theme
    ) -> None:
        """As many names as can be read: every one, once the view is close enough."""
        cell = matrix.width() / window.span
        size = _TEXT if cell >= _TEXT + 1 or cell < 8.5 else int(cell) - 1 + (cell < 10)
        every = math.ceil((size + 0.5) / cell) if cell < 8.5 else 1
        room = self._name_room(area)
        for upright, start in enumerate((window.top, window.left)):
            lines = range(
                math.ceil((start - 0.5) / every) * every,
                math.ceil(start + window.span - 0.5),
                every,
            )
            names = fitted({line: self.names[line] for line in lines}, room, size, 1)
            for line, (name,) in names.items():
                along = (line + 0.5 - start) * cell
                if upright:
                    pen.write_upright(
                        painter,
                        matrix.left() + along,
                        matrix.bottom() + 4,
                        name,
                        size,
                        theme.ink,
                        RIGHT,
                    )
                else:
                    pen.write(
                        painter,
                        matrix.left() - 4,
                        matrix.top() + along,
                        name,
                        size,
                        theme.ink,
                        RIGHT,
                    )
        pen.write_upright(
            painter,
            matrix.left() - room - 12,
            matrix.center().y(),
            "true class",
            _TEXT,
            theme.muted,
            CENTRE,
        )
        pen.write(
            painter,
            matrix.center().x(),
            matrix.bottom() + room + 12,
            "taken for",
            _TEXT,
            theme.muted,
            CENTRE,
        )

    def _colour_bar(self, painter: QPainter, bar: QRectF, theme: Theme) -> None:
        painter.drawImage(
            bar, _coloured(np.linspace(255, 20, 256).astype(np.uint8)[:, None].repeat(8, 1), theme)
        )
        pen.box(painter, bar, None, pen.stroke(theme.line))
        low, high = self._range
        ticks = np.geomspace(low, high, 4) if self.logarithmic else Scale(0, high, False).ticks(5)
        last = np.inf
        for value in np.unique(ticks if self.rates else np.rint(ticks)):
            y = bar.bottom() - float(self._shade(value)) * bar.height()
            if y < last - 11:
                pen.write(painter, bar.right() + 3, last := y, self._format(value), 9, theme.muted)

    def _format(self, value: float) -> str:
        return f"{value:.0%}" if self.rates else f"{value:.0f}"


def _runs(lines: Ints) -> list[tuple[int, int]]:
    """The stretches of consecutive lines; one over all if they are too many to tell apart."""
    lines = np.unique(lines[lines >= 0])
    runs = [run for run in np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1) if len(run)]
    return [(int(run[0]), int(run[-1]) + 1) for run in (runs if len(runs) <= 12 else [lines])]


@cache
def _ramp(theme: Theme) -> Array:
    stops = np.array([QColor(colour).getRgb() for colour in theme.heat])
    ramp = [np.interp(np.arange(256), np.linspace(0, 255, len(stops)), part) for part in stops.T]
    return np.column_stack(ramp).astype(np.uint8).view(np.uint32).ravel()


def _coloured(levels: Array, theme: Theme) -> QImage:
    pixels = _ramp(theme)[levels]
    height, width = levels.shape
    return QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBX8888).copy()
