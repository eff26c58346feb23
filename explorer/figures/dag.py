"""Where the bars, ribbons and rows of a folded hierarchy go. Geometry only: no text, no colour."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF

from core.hierarchy.folding import row_order
from core.hierarchy.graph import ClassSet, Hierarchy

BAR = 6.0
_MARGIN = 12.0
_GAP = 4.0
_CAP = 54.0
_NAME_LINE = 11.0
_TWO_LINES = 76.0
_LEAST_TALL, _MOST_TALL = 62.0, 112.0
_LEAST_COMPACT, _MOST_COMPACT = 28.0, 44.0
_LEAST_COLUMN = 46.0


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


class Tile(NamedTuple):
    label: int
    area: QRectF
    picture: QRectF
    copies: int


class Row(NamedTuple):
    node: int
    area: QRectF
    tiles: list[Tile]
    hidden: int
    cap: QRectF
    """The end of the row, with the number of hidden classes."""


@dataclass(frozen=True)
class Dag:
    picture: Hierarchy
    size: QSizeF
    bars: list[QRectF]
    """By node."""
    ribbons: list[Ribbon]
    rows: list[Row]
    compact: bool
    """Whether names stand beside their thumbnails, and not below."""

    def node_at(self, point: QPointF) -> int | None:
        for node, bar in enumerate(self.bars):
            if bar.adjusted(-10, -16, 10, 6).contains(point):
                return node
        return next((row.node for row in self.rows if row.area.contains(point)), None)

    def tile_at(self, point: QPointF) -> Tile | None:
        tiles = (tile for row in self.rows if row.area.contains(point) for tile in row.tiles)
        return next((tile for tile in tiles if tile.area.contains(point)), None)

    def row_of(self, node: int) -> Row | None:
        return next((row for row in self.rows if row.node == node), None)


def lay_out(
    picture: Hierarchy,
    room: QSizeF,
    expanded: Collection[ClassSet] = (),
    pinned: Collection[int] = (),
    name_width: float = 90,
) -> Dag:
    """Fill `room`, and grow past it rather than become illegible.

    `expanded` rows show all their classes; the `pinned` classes show wherever they are.
    """
    order = row_order(picture)
    columns = _columns(picture)
    deepest = max(columns)
    pitch = (room.height() - 2 * _MARGIN) / len(order)
    fullest = max(len(picture.sets[node]) for node in order)
    compact = pitch < _LEAST_TALL
    if compact:
        pitch = min(max(pitch, _LEAST_COMPACT), _MOST_COMPACT)
        side = pitch - _GAP - 6
        tile = QSizeF(side + name_width + 16, pitch - _GAP)
    else:
        pitch = min(pitch, _MOST_TALL)
        side = pitch - _GAP - _NAME_LINE * (2 if pitch >= _TWO_LINES else 1) - 12
        spare = (0.62 * room.width() - _CAP) / fullest
        for_names = min(name_width, max(spare, 64 if pitch >= _TWO_LINES else 76))
        tile = QSizeF(max(side + 14, for_names, 64), pitch - _GAP)

    start = _MARGIN + 10
    for_ribbons = max(
        0.32 * room.width(),
        room.width() - start - 2 * _MARGIN - _CAP - BAR - fullest * tile.width(),
    )
    column = min(max(for_ribbons / max(deepest, 1), _LEAST_COLUMN), 150)
    left = start + deepest * column + BAR + 3
    fewest = 1 if compact else min(2, fullest)
    across = max(int((room.width() - left - _MARGIN - _CAP - 4) // tile.width()), fewest)
    width = max(room.width() - left - _MARGIN, across * tile.width() + _CAP + 4)
    tile.setWidth(min((width - _CAP - 4) / across, 1.25 * tile.width()))

    copies = Counter(label for node in order for label in picture.sets[node])
    rows, y = [], _MARGIN
    for node in order:
        classes = picture.sets[node]
        shown = _shown(classes, copies, pinned, len(classes) if classes in expanded else across)
        tiles = []
        for place, label in enumerate(shown):
            area = QRectF(
                QPointF(
                    left + 4 + place % across * tile.width(), y + place // across * tile.height()
                ),
                tile,
            )
            corner = (
                QPointF(area.left() + 3, area.top() + 3)
                if compact
                else QPointF(area.center().x() - side / 2, area.top() + 6)
            )
            tiles.append(Tile(label, area, QRectF(corner, QSizeF(side, side)), copies[label]))
        area = QRectF(left, y, width, tiles[-1].area.bottom() - y)
        cap = QRectF(area.right() - _CAP, y, _CAP, tile.height())
        rows.append(Row(node, area, tiles, len(classes) - len(shown), cap))
        y = area.bottom() + _GAP

    unit = min(
        (row.area.height() - (6 if compact else 18)) / len(picture.sets[row.node]) for row in rows
    )
    unit = min(unit, 0.45 * y / len(picture.sets[0]), 16)
    bars = _bars(picture, rows, [start + c * column for c in columns], left - BAR - 3, unit)
    height = max(y - _GAP, max(bar.bottom() for bar in bars)) + _MARGIN
    size = QSizeF(left + width + _MARGIN, height)
    return Dag(picture, size, bars, _ribbons(picture, bars, column), rows, compact)


def _columns(picture: Hierarchy) -> list[int]:
    """The longest way from the root, so that every ribbon runs to the right."""
    columns = [0] * len(picture.sets)
    for node in sorted(range(len(columns)), key=lambda node: -len(picture.sets[node])):
        for child in picture.below(node):
            columns[child] = max(columns[child], columns[node] + 1)
    return columns


def _shown(
    classes: ClassSet, copies: Counter[int], pinned: Collection[int], room: int
) -> list[int]:
    """A row's own classes, then its shared ones, each kind in proportion to its number."""
    ranked = sorted(classes, key=lambda label: label not in pinned)
    own = [label for label in ranked if copies[label] == 1]
    shared = [label for label in ranked if copies[label] > 1]
    if len(classes) > room:
        wanted = min(max(round(room * len(shared) / len(classes)), bool(shared)), room - bool(own))
        kept = max(wanted, min(sum(label in pinned for label in shared), room))
        own, shared = own[: room - kept], shared[:kept]
    return sorted(own) + sorted(shared)


def _bars(
    picture: Hierarchy, rows: list[Row], xs: list[float], last: float, unit: float
) -> list[QRectF]:
    """Each inner bar lies between its children, moved down where another is in its way."""
    heights = [max(unit * len(classes), 3) for classes in picture.sets]
    bars = [QRectF()] * len(heights)
    for row in rows:
        bars[row.node] = QRectF(
            last, row.area.center().y() - heights[row.node] / 2, BAR, heights[row.node]
        )
    inner = [node for node in range(len(heights)) if picture.below(node)]

    def middle(node: int) -> float:
        return sum(bars[child].center().y() for child in picture.below(node)) / 2

    for x in sorted({xs[node] for node in inner}, reverse=True):
        floor = 2.0
        for node in sorted((node for node in inner if xs[node] == x), key=middle):
            top = max(middle(node) - heights[node] / 2, floor + 16)
            bars[node] = QRectF(x, top, BAR, heights[node])
            floor = bars[node].bottom()
    return bars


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
