"""The confusion heatmap on pyqtgraph."""

import math
from functools import cache, partial
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QTransform

from core.hierarchy.graph import ClassSet
from core.project.naming import Name
from core.runtime.arrays import Array
from explorer.drawing import painting
from explorer.drawing.names import Caption, caption_of
from explorer.drawing.painting import CENTRE, RIGHT
from explorer.drawing.theme import Theme, faded
from explorer.plots.axes import LEAST_NAMED, TEXT, NameAxis, ValueAxis
from explorer.plots.chart import percent
from explorer.plots.heatmap import FAINTEST, Heatmap
from explorer.plots.plot import Box, Plot
from explorer.plots.recording import Step

_BAR_ROOM = 48
_TITLE_ROOM = 17
_BLOCK_NAME_ROOM = 74
_FEWEST_LINES = 4
_SMALLEST_CELL = 1.5
"""In pixels. Smaller ones are pooled."""
_MOST_CELLS = 6_000
"""Along one side of the image, however large the page."""
_MOST_BLOCKS = 60
_ROOM_FOR_A_NUMBER = 26


class _SquareBox(Box):
    """Both axes zoom as one, wherever the pointer is, so that cells stay square."""

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        super().wheelEvent(event)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            super().mouseDragEvent(event)


class _Frame(NamedTuple):
    """The matrix's place, the cells that it shows, and the room for names beside it."""

    matrix: QRectF
    seen: QRectF
    name_room: float
    by_block: bool
    """Whether it is too small to name every class on both sides. Only the rows are then named, by
    their blocks if need be."""

    @property
    def bar(self) -> QRectF:
        return QRectF(self.matrix.right() + 8, self.matrix.top(), 9, self.matrix.height())

    @property
    def from_cells(self) -> QTransform:
        cell = self.matrix.width() / self.seen.width()
        return QTransform(
            cell, 0, 0, cell, *(self.matrix.topLeft() - self.seen.topLeft() * cell).toTuple()
        )


class HeatmapPlot(Plot):
    def __init__(self, heatmap: Heatmap | None = None) -> None:
        super().__init__(_SquareBox(invertY=True))
        self.heatmap: Heatmap | None = None
        self._lines, self._name_room, self._by_block = 0, 0.0, False
        self._outlined: tuple[ClassSet, ClassSet] = (), ()
        self._ticked: object = None
        self._cells = pg.ImageItem()
        self.box.addItem(self._cells)
        self._rows, self._columns = NameAxis("left", self.box), NameAxis("bottom", self.box)
        self._bar, self._scale = pg.ImageItem(), ValueAxis("right", 9)
        self._bar.setImage(
            np.arange(255, FAINTEST - 1, -1, dtype=np.uint8)[:, None], autoLevels=False
        )
        self._scale.setRange(0, 1)
        self._beside = self._rows, self._columns, self._bar, self._scale
        for item in self._beside:
            self.addItem(item)
        self._columns.setZValue(0.5)
        self.box.sigRangeChanged.connect(self._pool)
        self.restyle()
        self.set_heatmap(heatmap)

    def set_heatmap(self, heatmap: Heatmap | None) -> None:
        """The zoom is kept while the number of lines stays the same."""
        before, self.heatmap = self.heatmap, heatmap
        if before and heatmap and heatmap.looks_like(before):
            return
        self.overlay.update()
        for item in (self.box, *self._beside):
            item.setOpacity(heatmap is not None)
        if not heatmap:
            return
        self._rows.names = self._columns.names = heatmap.names
        if (lines := len(heatmap.groups)) != self._lines:
            self._lines, fewest = lines, min(_FEWEST_LINES, lines)
            self.box.setLimits(
                xMin=0, xMax=lines, yMin=0, yMax=lines, minXRange=fewest, minYRange=fewest
            )
            self.fit()
        self.arrange()

    def outline(self, truth: ClassSet, predicted: ClassSet) -> None:
        if (truth, predicted) != self._outlined:
            self._outlined = truth, predicted
            self.overlay.update()

    def fit(self) -> None:
        if self._lines:
            self.box.setRange(QRectF(0, 0, self._lines, self._lines), padding=0)

    def centre_on(self, row: int, column: int) -> None:
        self.box.translateBy(QPointF(column + 0.5, row + 0.5) - self.box.viewRect().center())

    def cell_at(self, position: QPointF) -> tuple[int, int] | None:
        """Its row and column."""
        if not self.heatmap or not self.box.geometry().contains(position):
            return None
        place, last = self.box.mapSceneToView(position), self._lines - 1
        return min(int(place.y()), last), min(int(place.x()), last)

    def restyle(self) -> None:
        self._cells.setLookupTable(_ramp(self.theme))
        self._bar.setLookupTable(_ramp(self.theme))
        self._rows.colour = self._columns.colour = self.theme.ink
        self._columns.backing = faded(self.theme.ground, 0.85) * self._by_block
        self._scale.set_theme(self.theme)

    def arrange(self) -> None:
        if not (heatmap := self.heatmap):
            return
        area = self.area
        longest = max(painting.width_of(name, TEXT) for name in heatmap.names[:300])

        def side_with(beside: float, below: float) -> float:
            across = area.width() - beside - _TITLE_ROOM - _BAR_ROOM
            return float(max(min(across, area.height() - below - _TITLE_ROOM - 6), 20))

        room = below = min(longest + 1, 170)
        by_block = bool(heatmap.block_names) and side_with(room, room) < LEAST_NAMED * self._lines
        if by_block and side_with(room, 0) >= LEAST_NAMED * self._lines:
            below = 0
        elif by_block:
            widest = max(caption.width for caption in _block_captions(heatmap))
            room, below = max(widest + 5, _BLOCK_NAME_ROOM), 0
        else:
            room = below = min(room, 0.35 * min(area.width(), area.height()))
        side = side_with(room, below)
        left = area.center().x() + (room + _TITLE_ROOM - side - _BAR_ROOM) / 2
        top = area.center().y() + (6 - side - below - _TITLE_ROOM) / 2
        matrix = QRectF(left, top, side, side)
        if (matrix, room, by_block) != (self.box.geometry(), self._name_room, self._by_block):
            self._name_room, self._by_block = room, by_block
            self._rows.all_or_none = self._columns.all_or_none = by_block
            self.restyle()
            self.box.setGeometry(matrix)
            self._rows.place(QRectF(left - 4 - room, top, room, side))
            self._columns.place(QRectF(left, top + side + (-room if by_block else 4), side, room))
            bar = self._frame().bar
            self._bar.setRect(bar)
            self._scale.place(QRectF(bar.right(), top, _BAR_ROOM - 17, side))
        if (scale := (heatmap.extremes, heatmap.rates, heatmap.logarithmic, side)) != self._ticked:
            self._ticked = scale
            self._scale.setTicks([self._ticks(heatmap, side)])
        self._pool()

    def annotations(self) -> Step:
        if not self.heatmap:
            return self.nothing_yet()
        return partial(_annotate, self.heatmap, self._frame(), self._outlined, self.theme)

    def _frame(self) -> _Frame:
        return _Frame(self.box.geometry(), self.box.viewRect(), self._name_room, self._by_block)

    def _ticks(self, heatmap: Heatmap, length: float) -> list[tuple[float, str]]:
        """Of the colour bar."""
        low, high = heatmap.extremes
        if heatmap.logarithmic:
            values = np.geomspace(low, high, 4)
        else:
            values = np.array(self._scale.round_values(0, high, min(length, 200)))
        values = np.unique(values if heatmap.rates else np.rint(values))
        label = percent if heatmap.rates and not heatmap.logarithmic else heatmap.format
        ticks: list[tuple[float, str]] = []
        for value, shade in zip(values.tolist(), heatmap.shade(values).tolist(), strict=True):
            if not ticks or (shade - ticks[-1][0]) * length > 11:
                ticks.append((shade, label(value)))
        return ticks

    def _pool(self) -> None:
        """Give the image the cells in view."""
        if not self.heatmap or not self.box.width():
            return
        seen, n = self.box.viewRect(), self._lines
        step = math.ceil(seen.width() / min(self.box.width() / _SMALLEST_CELL, _MOST_CELLS))
        rows, columns = (
            range(int(start) // step * step, min(math.ceil(end), n), step)
            for start, end in ((seen.top(), seen.bottom()), (seen.left(), seen.right()))
        )
        self._cells.setImage(self.heatmap.levels(rows, columns), autoLevels=False)
        width, height = (min(len(lines) * step, n - lines.start) for lines in (columns, rows))
        self._cells.setRect(columns.start, rows.start, width, height)


def _annotate(
    heatmap: Heatmap,
    frame: _Frame,
    outlined: tuple[ClassSet, ClassSet],
    theme: Theme,
    painter: QPainter,
) -> None:
    matrix, from_cells = frame.matrix, frame.from_cells

    def part(rows: tuple[int, int], columns: tuple[int, int]) -> QRectF:
        cells = QRectF(QPointF(columns[0], rows[0]), QPointF(columns[1], rows[1]))
        return from_cells.mapRect(cells) & matrix

    if len(heatmap.blocks) <= _MOST_BLOCKS:
        for lines in pairwise([*heatmap.blocks, len(heatmap.groups)]):
            if not (block := part(lines, lines)).isEmpty():
                painting.box(painter, block, None, painting.stroke(faded(theme.muted, 0.45)))
    for rows, columns in product(*map(heatmap.runs, outlined)):
        if not (block := part(rows, columns)).isEmpty():
            painting.box(
                painter, block.adjusted(-1, -1, 1, 1), None, painting.stroke(theme.path, 2)
            )
    for edge in (matrix, frame.bar):
        painting.box(painter, edge, None, painting.stroke(theme.line))
    if from_cells.m11() >= _ROOM_FOR_A_NUMBER:
        _numbers(painter, heatmap, frame, theme)
    if heatmap.block_names:
        _name_blocks(painter, heatmap, frame, theme)
    middle, away = matrix.center(), frame.name_room + 11
    painting.write_upright(
        painter, matrix.left() - away, middle.y(), "true class", TEXT, theme.muted, CENTRE
    )
    below = 10 if frame.by_block else away
    painting.write(
        painter, middle.x(), matrix.bottom() + below, "taken for", TEXT, theme.muted, CENTRE
    )


def _block_captions(heatmap: Heatmap) -> list[Caption]:
    names = (Name(one, True) if isinstance(one, str) else one for one in heatmap.block_names)
    return [caption_of(name, _BLOCK_NAME_ROOM - 4, TEXT, 3) for name in names]


def _name_blocks(painter: QPainter, heatmap: Heatmap, frame: _Frame, theme: Theme) -> None:
    """In the margin while the classes' names are not, and otherwise beside each block."""
    matrix, to = frame.matrix, frame.from_cells
    in_margin = frame.by_block and to.m11() < LEAST_NAMED
    spans = pairwise([*heatmap.blocks, len(heatmap.groups)])
    blocks = [to.mapRect(QRectF(a, a, b - a, b - a)) & matrix for a, b in spans]
    named = [
        (block, caption)
        for block, caption, name in zip(
            blocks, _block_captions(heatmap), heatmap.block_names, strict=True
        )
        if (in_margin or isinstance(name, Name)) and not block.isEmpty()
    ]
    for block, caption in stacked(named, matrix.top(), matrix.bottom()):
        y = caption.corner.y()
        if in_margin:
            x = matrix.left() - 3
            edge = painting.stroke(theme.muted)
            painting.line(painter, x, block.top() + 1, x, block.bottom() - 1, edge)
            painting.line(painter, x - 4, y + caption.height / 2, x, block.center().y(), edge)
            caption._replace(corner=QPointF(x - 5 - caption.width, y)).paint(
                painter, theme.ink, RIGHT
            )
        elif to.m11() < _ROOM_FOR_A_NUMBER or frame.seen.width() >= len(heatmap.groups):
            rightward = block.center().x() < matrix.center().x()
            x = block.right() + 6 if rightward else block.left() - 6 - caption.width
            moved = caption._replace(corner=QPointF(x, y))
            if matrix.contains(moved.area):
                behind = moved.area.adjusted(-2, -1, 2, 1)
                painting.box(painter, behind, faded(theme.ground, 0.7), radius=3)
                moved.paint(painter, theme.ink, 1 - rightward)


def stacked(
    named: list[tuple[QRectF, Caption]], top: float, bottom: float
) -> list[tuple[QRectF, Caption]]:
    """Each caption as nearly level with its block as can be. The smallest blocks may get none."""
    kept, room = [], bottom - top
    for block, caption in sorted(named, key=lambda pair: -pair[0].height()):
        if (room := room - caption.height - 3) < 0:
            break
        kept.append((block, caption))
    kept.sort(key=lambda pair: pair[0].top())
    tops = []
    for block, caption in kept:
        tops.append(max(block.center().y() - caption.height / 2, top))
        top = tops[-1] + caption.height + 3
    result = []
    for (block, caption), y in zip(reversed(kept), reversed(tops), strict=True):
        result.append((block, caption._replace(corner=QPointF(0, min(y, bottom - caption.height)))))
        bottom = result[-1][1].corner.y() - 3
    return result


def _numbers(painter: QPainter, heatmap: Heatmap, frame: _Frame, theme: Theme) -> None:
    rows, columns, values = heatmap.cells
    to, inside = frame.from_cells, frame.matrix.adjusted(11, 6, -11, -6)
    xs, ys = to.dx() + (columns + 0.5) * to.m11(), to.dy() + (rows + 0.5) * to.m22()
    fits = (
        (xs >= inside.left())
        & (xs <= inside.right())
        & (ys >= inside.top())
        & (ys <= inside.bottom())
    )
    for x, y, value, shade in zip(
        xs[fits], ys[fits], values[fits], heatmap.shade(values[fits]), strict=True
    ):
        colour = theme.ground if shade > 0.45 else theme.ink
        painting.write(painter, x, y, heatmap.format(value), 9, colour, CENTRE)


@cache
def _ramp(theme: Theme) -> Array:
    colours = pg.ColorMap(None, [QColor(colour) for colour in theme.heat])
    return np.asarray(colours.getLookupTable(nPts=256, alpha=False))
