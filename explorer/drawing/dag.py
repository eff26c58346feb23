"""Where the bars, ribbons and labels of a folded hierarchy go, so that none covers another.

A node owns the heights of the rows under it. A ribbon that must cross those heights has done so
before the node's label begins, so that no name lies on a ribbon.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainterPath

from core.curation.picture import Contents
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.outline import Branch, Outline
from core.project.naming import Name
from explorer.drawing.names import Caption, caption_of
from explorer.drawing.rows import Lane, Row, Rows
from explorer.drawing.tiles import TileStyle

BAR = 5.0
MARGIN = 10.0
_LAST_STRETCH, _BEND = 36.0, 18.0
"""Before a row there is always room for a descent's probability."""
_THINNEST, _CLEAR = 3.0, 8.0
"""A label keeps `_CLEAR` above the middle of its ribbon, for a descent's probability."""


@dataclass(frozen=True)
class Ribbon:
    """Its middle runs from `start`, has levelled out at x = `bend`, and stops at `end`."""

    branch: Branch
    start: QPointF
    bend: float
    end: QPointF
    thickness: float

    @cached_property
    def line(self) -> QPainterPath:
        return self._edge(0, 0)

    @cached_property
    def shape(self) -> QPainterPath:
        """Its edges also part sideways, or it would grow thin where it is steep."""
        half, rise = self.thickness / 2, self.end.y() - self.start.y()
        run = self.bend - self.start.x()
        aside = min(0.6 * half + 1, run / 6) * rise / (abs(rise) + run)
        path = self._edge(-half, aside)
        path.connectPath(self._edge(half, -aside).toReversed())
        return path

    @cached_property
    def area(self) -> QRectF:
        return self.shape.boundingRect()

    def _edge(self, down: float, aside: float) -> QPainterPath:
        y, to_y = self.start.y() + down, self.end.y() + down
        path = QPainterPath(QPointF(self.start.x(), y))
        middle = (self.start.x() + self.bend) / 2 + aside
        path.cubicTo(middle, y, middle, to_y, self.bend, to_y)
        path.lineTo(self.end.x(), to_y)
        return path


class Spot(NamedTuple):
    """A place in the picture: a node, or a class in its row."""

    node: ClassSet = ()
    label: int | None = None
    part: str = ""
    """`name`; `body`, which is a picture or a bar; `cap`; or none, for the blank of a row."""

    @property
    def classes(self) -> ClassSet:
        return self.node if self.label is None else (self.label,)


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

    def spot_at(self, point: QPointF) -> Spot:
        sets = self.picture.sets
        for row in self.rows:
            for tile in (tile for tile in row.tiles if tile.area.contains(point)):
                name = tile.shape.name.translated(tile.area.topLeft())
                return Spot(sets[row.node], tile.label, "name" if name.contains(point) else "body")
        areas = (
            *((node, bar.adjusted(-8, -4, 4, 4), "body") for node, bar in self.bars.items()),
            *((node, label.area, "name") for node, label in self.labels.items()),
            *((row.node, row.title.area.adjusted(0, -4, 0, 4), "name") for row in self.rows),
            *((row.node, row.cap, "cap") for row in self.rows),
            *((row.node, row.area, "") for row in self.rows),
        )
        found = (Spot(sets[node], None, part) for node, area, part in areas if area.contains(point))
        return next(found, Spot())

    def spot_of(self, classes: ClassSet) -> Spot:
        """Their node; or, if they are none, the first of them."""
        if len(classes) > 1 and classes in self.picture.numbers:
            return Spot(classes)
        row = next((row.node for row in self.rows if classes[0] in row.labels), 0)
        return Spot(self.picture.sets[row], classes[0])

    def step(self, spot: Spot, right: int, down: int) -> Spot:
        """Up and down go through every bar and row. Right leads in, to a row's classes."""
        sets, nodes = self.picture.sets, list(self.bars)
        if (node := self.picture.numbers.get(spot.node)) is None:
            return Spot(sets[0])
        while node not in self.bars:
            node = self.outline.parents[node][0]
        labels: dict[int, Sequence[int | None]] = {row.node: row.labels for row in self.rows}
        place = labels[node].index(spot.label) if spot.label in labels.get(node, ()) else -1
        if down or (right > 0 and node not in labels):
            among = list(labels) if place >= 0 else nodes
            node = among[(among.index(node) + (down or 1)) % len(among)]
        elif right < 0 and place < 0:
            above = (one.branch.parent for one in self.ribbons if one.branch.child == node)
            node = next(above, 0)
        else:
            place += right
        own = labels.get(node, [])[: place + 1]
        return Spot(sets[node], own[-1] if own else None)

    def name_of(self, spot: Spot) -> QRectF | None:
        """Where its name stands, if it is drawn."""
        node = self.picture.numbers.get(spot.node)
        for row in sorted(self.rows, key=lambda row: row.node != node):
            if row.node == node and spot.label is None:
                return row.title.area
            for tile in (tile for tile in row.tiles if tile.label == spot.label):
                return tile.shape.name.translated(tile.area.topLeft())
        return self.labels[node].area if node in self.labels else None


def lay_out(
    outline: Outline, contents: Contents, room: QSizeF, branches: Sequence[Branch], blank: float = 0
) -> Dag:
    """Fill `room`, and grow past it rather than become illegible. The top `blank` stays empty."""
    sets, width = outline.picture.sets, room.width() - MARGIN
    parents = {branch.child: branch.parent for branch in branches if not branch.second}
    drawn, above = [0, *parents], set(parents.values())
    slots = [node for node in drawn if node not in above]
    plan = Rows(outline, contents, slots, width, room.height() - 2 * MARGIN - blank)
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
        lines = min(max(int(0.6 * under[node] * plan.pitch) // (plan.text + 2), 1), 3)
        labels[node] = caption_of(title, wrap, plan.text, lines, count)
        needs[columns[node]] = max(needs[columns[node]], labels[node].width)
    start = MARGIN + needs[0] + 4
    free = width - start - BAR - 3
    spare = free - plan.wanted_width
    share = min(max(spare, min(0.11 * (last + 0.5), 0.25) * width), 0.7 * width)
    steps = [need + _BEND for need in needs[1:]]
    share = min(max(share, sum(steps)), free - plan.least_width)
    slack = max((share - sum(steps)) / max(last, 1), -_BEND / 2)
    xs = [int(x) for x in accumulate((step + slack for step in steps), initial=start)]
    rows, lanes = plan.placed(xs[-1] + BAR + 3, MARGIN + blank, width - xs[-1] - BAR - 3)

    spans = plan.spans
    for node in reversed(parents):
        spans[parents[node]] = spans[node][0], spans.get(parents[node], spans[node])[1]
    unit, bars = min(0.22 * spans[0][1] / len(sets[0]), 14), dict[int, QRectF]()
    for node in drawn:
        (top, bottom), label = spans[node], labels.get(node)
        x, y = xs[columns[node] if label else last], (top + bottom) / 2 - plan.lift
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
            ribbons += [replace(one, bend=x) for one, x in zip(side, bends, strict=True)]
    return sorted(ribbons, key=lambda ribbon: ribbon.branch.second)
