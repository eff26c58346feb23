"""Where the bars, ribbons and labels of a folded hierarchy go, so that none covers another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF

from core.hierarchy.graph import Hierarchy
from explorer.drawing import painting
from explorer.drawing.names import Caption, caption_of
from explorer.drawing.rows import Contents, Row, Rows, Tile
from explorer.drawing.tiles import TileStyle

BAR = 6.0
MARGIN = 8.0
COUNT, DIAMOND = 10, 9
"""The sizes of the text that counts a node's classes, and its postponed ones."""
_START = 22.0
_LEAST_COLUMN, _NAMED_COLUMN, _MOST_COLUMN = 42.0, 58.0, 150.0
_LAST_STRETCH = 24.0
"""Before the rows, for their counts."""
_SLICE = 64


class Band(NamedTuple):
    """A strip from (x, y) to (to_x, to_y), by its top edge. It has levelled out at `bend`."""

    x: float
    y: float
    bend: float
    to_x: float
    to_y: float
    thickness: float


class Ribbon(NamedTuple):
    parent: int
    child: int
    decided: Band
    postponed: Band
    whole: Band


class Label(NamedTuple):
    """What is written at a bar."""

    area: QRectF
    number: QPointF
    """The middle of the number of classes."""
    name: Caption | None = None
    diamond: QRectF | None = None
    """For the number of postponed classes."""


@dataclass(frozen=True)
class Dag:
    picture: Hierarchy
    size: QSizeF
    bars: list[QRectF]
    """By node."""
    ribbons: list[Ribbon]
    rows: list[Row]
    labels: dict[int, Label]
    """By node. A single class has none."""
    style: TileStyle

    @cached_property
    def parents(self) -> Counter[int]:
        """How many each node has."""
        return Counter(ribbon.child for ribbon in self.ribbons)

    def node_at(self, point: QPointF) -> int | None:
        areas = (
            *((node, bar.adjusted(-8, -4, 8, 4)) for node, bar in enumerate(self.bars)),
            *((node, label.area) for node, label in self.labels.items()),
            *((row.node, row.area) for row in self.rows),
        )
        return next((node for node, area in areas if area.contains(point)), None)

    def tile_at(self, point: QPointF) -> Tile | None:
        tiles = (tile for row in self.rows if row.area.contains(point) for tile in row.tiles)
        return next((tile for tile in tiles if tile.area.contains(point)), None)

    def row_of(self, node: int) -> Row | None:
        return next((row for row in self.rows if row.node == node), None)


def lay_out(picture: Hierarchy, contents: Contents, room: QSizeF) -> Dag:
    """Fill `room`, and grow past it rather than become illegible."""
    columns = _columns(picture)
    deepest, width = max(columns), room.width() - MARGIN
    plan = Rows(picture.sets, contents, 0.62 * width, room.height() - 2 * MARGIN)
    fixed = _START + _LAST_STRETCH + BAR + 3
    for_ribbons = max(0.32 * width, width - plan.width_for(30) - 60) - fixed
    if contents.names:
        for_ribbons = max(for_ribbons, min(_NAMED_COLUMN * deepest, 0.5 * width - fixed))
    column = min(max(for_ribbons / max(deepest, 1), _LEAST_COLUMN), _MOST_COLUMN)
    left = round(fixed + deepest * column)
    rows = plan.placed(left, MARGIN, width - left)

    unit = min((row.area.height() - 6) / len(picture.sets[row.node]) for row in rows)
    unit = min(unit, 0.3 * rows[-1].area.bottom() / len(picture.sets[0]), 16)
    nodes = _Nodes(picture, contents, unit, left - BAR - 3)
    for row in rows:
        nodes.end_in(row)
    for index in reversed(range(deepest)):
        inner = [node for node, own in enumerate(columns) if own == index and picture.below(node)]
        for node in sorted(inner, key=nodes.between_children):
            nodes.place(node, _START + index * column, min(max(1.3 * column, 76), 130))
    size = QSizeF(rows[0].area.right(), max(rows[-1].area.bottom(), nodes.bottom - 4))
    ribbons = _ribbons(picture, nodes.bars, column)
    size += QSizeF(MARGIN, MARGIN)
    return Dag(picture, size, nodes.bars, ribbons, rows, nodes.labels, plan.style)


def _columns(picture: Hierarchy) -> list[int]:
    """The longest way from the root, so that every ribbon runs to the right."""
    columns = [0] * len(picture.sets)
    for node in sorted(range(len(columns)), key=lambda node: -len(picture.sets[node])):
        for child in picture.below(node):
            columns[child] = max(columns[child], columns[node] + 1)
    return columns


class _Nodes:
    """Bars and their labels, each put as near its place as those before it allow."""

    def __init__(self, picture: Hierarchy, contents: Contents, unit: float, last: float) -> None:
        self._picture, self._names, self._last = picture, contents.names, last
        self._heights = [max(unit * len(own), min(3 + 2 * len(own), 11)) for own in picture.sets]
        self._taken: dict[int, list[QRectF]] = defaultdict(list)
        self.bars = [QRectF()] * len(picture.sets)
        self.labels: dict[int, Label] = {}
        self.bottom = 0.0

    def end_in(self, row: Row) -> None:
        y, height = row.area.center().y(), self._heights[row.node]
        self.bars[row.node] = QRectF(self._last, y - height / 2, BAR, height)
        if len(self._picture.sets[row.node]) > 1:
            width = self._count_width(row.node)
            area = QRectF(self._last - 7 - width, y - 6, width, 12)
            self.labels[row.node] = Label(area, area.center())
            self._take([area])

    def between_children(self, node: int) -> float:
        return sum(self.bars[child].center().y() for child in self._picture.below(node)) / 2

    def place(self, node: int, x: float, room: float) -> None:
        """The label goes above the bar or below it, whichever moves the bar less."""
        height, name = self._heights[node], self._names.get(self._picture.sets[node])
        bar = QRectF(x, self.between_children(node) - height / 2, BAR, height)
        caption = caption_of(name, room, 10 + (room > 100), 4) if name else None
        width = max(caption.width + 6 if caption else 0, self._count_width(node))
        tall = 12 + (caption.height + 2 if caption else 0)
        left = max(min(x + (BAR - width) / 2, self._last - width - 3), 1)
        fixed = [bar.adjusted(-5, -1, 1, 1)]
        if both := len(self._picture.postponed(node)):
            wide = painting.pill_width(f"◆{both}", DIAMOND)
            fixed.append(QRectF(bar.right() + 2, bar.center().y() - 7, wide, 14))
        whole = fixed[0] | fixed[-1]
        above, below = (QRectF(left, y, width, tall) for y in (whole.top() - tall, whole.bottom()))
        shift, area = self._shift([*fixed, above]), above
        if shift and abs(other := self._shift([*fixed, below])) + 4 < abs(shift):
            shift, area = other, below
        for part in (bar, area, *fixed):
            part.translate(0, shift)
        count_y = area.bottom() - 6 if area is above else area.top() + 6
        if caption:
            top = area.top() + (1 if area is above else 13)
            caption = caption._replace(corner=QPointF(area.center().x() - caption.width / 2, top))
        half = self._count_width(node) / 2
        count = QPointF(
            min(max(bar.center().x(), area.left() + half), area.right() - half), count_y
        )
        self.bars[node] = bar
        self.labels[node] = Label(area, count, caption, fixed[1] if both else None)
        self._take([area, *fixed])

    def _count_width(self, node: int) -> float:
        return painting.width_of(f"{len(self._picture.sets[node]):,}", COUNT, True) + 2

    def _shift(self, parts: Sequence[QRectF]) -> float:
        """The least move up or down that takes the parts clear of all that is placed."""
        highest = 1 - min(part.top() for part in parts)
        down = max(highest, 0)
        while clash := self._clash(parts, down):
            down = clash[1].bottom() - clash[0].top() + 1
        up = 0.0
        while up > -down and (clash := self._clash(parts, up)):
            up = clash[1].top() - clash[0].bottom() - 1
        overflows = max(part.bottom() for part in parts) + down > self.bottom
        free = up >= highest and (up > -down or (overflows and not self._clash(parts, up)))
        return up if free else down

    def _clash(self, parts: Sequence[QRectF], shift: float) -> tuple[QRectF, QRectF] | None:
        for part in parts:
            moved = part.translated(0, shift)
            for index in _slices(moved):
                for other in self._taken[index]:
                    if moved.intersects(other):
                        return part, other
        return None

    def _take(self, areas: Iterable[QRectF]) -> None:
        for area in areas:
            self.bottom = max(self.bottom, area.bottom())
            for index in _slices(area):
                self._taken[index].append(area)


def _slices(area: QRectF) -> range:
    """The picture is filed in horizontal slices, so that thousands of nodes are placed quickly."""
    return range(int(area.top() // _SLICE), int(area.bottom() // _SLICE) + 1)


def _ribbons(picture: Hierarchy, bars: list[QRectF], column: float) -> list[Ribbon]:
    """A bar is, from the top: the upper child's classes, the postponed ones, the lower child's."""
    ribbons = []
    for node, bar in enumerate(bars):
        children = sorted(picture.below(node), key=lambda child: bars[child].center().y())
        unit, both = bar.height() / len(picture.sets[node]), len(picture.postponed(node))
        for lower, child in enumerate(children):
            target, whole, shared = bars[child], unit * len(picture.sets[child]), unit * both
            y, to_y = bar.bottom() - whole if lower else bar.top(), target.center().y() - whole / 2
            bend = min(bar.right() + 1.3 * column, target.left())
            spans = (shared, whole - shared), (0.0, shared)
            if not lower:
                spans = (0.0, whole - shared), (whole - shared, shared)
            bands = (
                Band(bar.right(), y + offset, bend, target.left(), to_y + offset, thickness)
                for offset, thickness in (*spans, (0, whole))
            )
            ribbons.append(Ribbon(node, child, *bands))
    return ribbons
