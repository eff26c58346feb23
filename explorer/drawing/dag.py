"""Where the bars, ribbons and labels of a folded hierarchy go, so that none covers another.

A node owns the heights of the rows under it. A ribbon that must cross those heights has done so
before the node's label begins, so that no name lies on a ribbon.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainterPath

from core.hierarchy.graph import Hierarchy
from core.hierarchy.outline import Branch, Outline
from core.project.naming import Name
from explorer.drawing.names import Caption, caption_of
from explorer.drawing.rows import Contents, Lane, Row, Rows, Tile
from explorer.drawing.tiles import TileStyle

BAR = 5.0
MARGIN = 8.0
_LAST_STRETCH, _BEND = 30.0, 18.0
"""Before a row there is always room for a descent's probability."""
_THINNEST, _CLEAR = 3.0, 8.0
"""A label keeps `_CLEAR` above the middle of its ribbon, for a descent's probability."""


class Ribbon(NamedTuple):
    """Its middle runs from `start`, has levelled out at x = `bend`, and stops at `end`."""

    branch: Branch
    start: QPointF
    bend: float
    end: QPointF
    thickness: float

    def line(self, offset: float = 0) -> QPainterPath:
        y, to_y = self.start.y() + offset, self.end.y() + offset
        path, middle = QPainterPath(QPointF(self.start.x(), y)), (self.start.x() + self.bend) / 2
        path.cubicTo(middle, y, middle, to_y, self.bend, to_y)
        path.lineTo(self.end.x(), to_y)
        return path

    def shape(self) -> QPainterPath:
        path = self.line(-self.thickness / 2)
        path.connectPath(self.line(self.thickness / 2).toReversed())
        return path


@dataclass(frozen=True)
class Dag:
    outline: Outline
    size: QSizeF
    bars: dict[int, QRectF]
    """By node, of those that are drawn: parents first, and from the top down."""
    ribbons: list[Ribbon]
    rows: list[Row]
    lanes: list[Lane]
    labels: dict[int, Caption]
    """Of the nodes that are no rows."""
    style: TileStyle

    @property
    def picture(self) -> Hierarchy:
        return self.outline.picture

    def node_at(self, point: QPointF) -> int | None:
        areas = (
            *((node, bar.adjusted(-8, -4, 4, 4)) for node, bar in self.bars.items()),
            *((node, label.area) for node, label in self.labels.items()),
            *((row.node, row.area) for row in self.rows),
        )
        if (found := next((n for n, area in areas if area.contains(point)), None)) is not None:
            return found
        tile = self.tile_at(point)
        return self.outline.shared[tile.label].rows[0] if tile else None

    def tile_at(self, point: QPointF) -> Tile | None:
        lines: list[Row | Lane] = [*self.rows, *self.lanes]
        tiles = (tile for line in lines if line.area.contains(point) for tile in line.tiles)
        return next((tile for tile in tiles if tile.area.contains(point)), None)


def lay_out(outline: Outline, contents: Contents, room: QSizeF) -> Dag:
    """Fill `room`, and grow past it rather than become illegible."""
    sets, width = outline.picture.sets, room.width() - MARGIN
    branches = outline.branches(contents.titles.__contains__)
    parents = {branch.child: branch.parent for branch in branches if not branch.second}
    drawn, above = [0, *parents], set(parents.values())
    slots = [node for node in drawn if node not in above]
    plan = Rows(outline, contents, slots, width, room.height() - 2 * MARGIN)
    under = Counter(slots)
    for node in reversed(parents):
        under[parents[node]] += under[node]
    columns = dict.fromkeys(drawn, 0)  # The longest way, so that every ribbon runs to the right.
    for branch in sorted(branches, key=lambda branch: -len(sets[branch.parent])):
        columns[branch.child] = max(columns[branch.child], columns[branch.parent] + 1)
    last = max(columns.values())

    labels, needs = {}, [0.0] * last + [_LAST_STRETCH]
    for node in (node for node in drawn if node not in outline.members):
        title = contents.titles.get(node, count := f"{len(sets[node]):,}")
        count *= isinstance(title, Name) and title.text != f"All {count}"
        wrap = 0.1 * width / max(last - 1, 1) ** 0.5 if node else 0.04 * width
        lines = min(max(int(0.6 * under[node] * plan.pitch) // (plan.text + 1), 1), 3)
        labels[node] = caption_of(title, wrap, plan.text, lines, count)
        needs[columns[node]] = max(needs[columns[node]], labels[node].width)
    start = MARGIN + needs[0] + 4
    free = width - start - BAR - 3
    spare = free - plan.wanted_width
    share = min(
        max(spare, min(0.11 * (last + 0.5), 0.25) * width), min(0.28 + 0.06 * last, 0.7) * width
    )
    steps = [need + _BEND for need in needs[1:]]
    share = min(max(share, sum(steps)), free - plan.least_width)
    slack = max((share - sum(steps)) / max(last, 1), -_BEND / 2)
    xs = [int(x) for x in accumulate((step + slack for step in steps), initial=start)]
    rows, lanes = plan.placed(xs[-1] + BAR + 3, MARGIN, width - xs[-1] - BAR - 3)

    spans = plan.spans
    for node in reversed(parents):
        spans[parents[node]] = spans[node][0], spans.get(parents[node], spans[node])[1]
    unit, bars = min(0.22 * spans[0][1] / len(sets[0]), 14), dict[int, QRectF]()
    for node in drawn:
        (top, bottom), label = spans[node], labels.get(node)
        x, y = xs[columns[node] if label else last], (top + bottom) / 2
        tall = label.height + 1 if label and node else 0
        most = min(0.6 * (bottom - top - tall), bars[parents[node]].height() if node else bottom)
        height = max(min(unit * len(sets[node]), most), _THINNEST)
        if label and node:  # On the side away from its parent, from where its ribbon comes.
            half, upper = max(height / 2, _CLEAR), y <= bars[parents[node]].center().y()
            y = max(y, top + tall + half) if upper else min(y, bottom - tall - half)
            corner = QPointF(x + BAR - label.width, y - half - tall if upper else y + half + 1)
            labels[node] = label._replace(corner=corner)
        elif label:
            labels[node] = label._replace(corner=QPointF(MARGIN, y - label.height / 2))
        bars[node] = QRectF(x, y - height / 2, BAR, height)
    owned = {
        node: QRectF(label.area.left(), spans[node][0], 1, spans[node][1] - spans[node][0])
        for node, label in labels.items()
    }
    ribbons = _ribbons(branches, bars, labels, owned)
    for bar in bars.values():
        bar.adjust(0, min(bar.height() - 9, 0) / 2, 0, max(9 - bar.height(), 0) / 2)
    extent = QSizeF(rows[0].area.right() + MARGIN, spans[0][1] + MARGIN)
    return Dag(outline, extent, bars, ribbons, rows, lanes, labels, plan.style)


def _ribbons(
    branches: Sequence[Branch],
    bars: Mapping[int, QRectF],
    labels: Mapping[int, Caption],
    owned: Mapping[int, QRectF],
) -> list[Ribbon]:
    """They leave a bar in their children's order, and bend as gently as the labels allow.

    `owned` has each labelled node's heights, at the place where its label begins.
    """
    leaving = defaultdict(list)
    for branch in sorted(branches, key=lambda branch: bars[branch.child].center().y()):
        leaving[branch.parent].append(branch)
    ribbons = []
    for parent, own in leaving.items():
        bar, before, fan = bars[parent], 0.0, list[Ribbon]()
        thicknesses = [_THINNEST if one.second else bars[one.child].height() for one in own]
        total, labelled = sum(thicknesses), [one.child for one in own if one.child in labels]
        for branch, thickness in zip(own, thicknesses, strict=True):
            along, half = before / (total - thickness), thickness / 2
            start = QPointF(bar.right(), bar.top() + half + along * (bar.height() - thickness))
            end = QPointF(bars[branch.child].left(), bars[branch.child].center().y())
            swept = QRectF(start, end).normalized().adjusted(0, -half, 0, half)
            ahead = (labels[n].area if n == branch.child else owned[n] for n in labelled)
            bend = min((a.left() - 2 for a in ahead if a.intersects(swept)), default=end.x())
            fan.append(Ribbon(branch, start, bend, end, thickness))
            before += thickness
        rising = [one for one in reversed(fan) if one.end.y() < one.start.y()]
        for side in (rising, [one for one in fan if one.end.y() >= one.start.y()]):
            # One that bent later than those inside it would cross them.
            bends = accumulate((one.bend for one in side), min)
            ribbons += [one._replace(bend=x) for one, x in zip(side, bends, strict=True)]
    return ribbons
