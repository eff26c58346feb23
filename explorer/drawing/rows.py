"""Which classes each row of the taxonomy has room for, and where their tiles go."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from core.curation.picture import Contents
from core.hierarchy.outline import Outline
from core.project.naming import Name
from explorer.drawing.names import Caption, caption_of
from explorer.drawing.theme import BODY, SMALL
from explorer.drawing.tiles import Shape, TileStyle, shape_of

GAP = 2
CAP = 50
_LEAST_PITCH, _MOST_PITCH = 27, 104
"""From one line of tiles to the next."""
_USUAL_LANES, _LANES_PITCH, _ROOMY_PITCH = 2, 33, 53
"""So many lanes may bring the pitch down to the first of these, and any more to the second."""
_LEAST_BELOW, _TWO_BELOW, _MOST_BESIDE = 42, 62, 76
"""The heights of tile that suit a name below its picture, on two lines there, and beside it."""
_LOOSEST = 1.5
"""How much wider than most tiles their columns may grow."""
_OVERHANG = 6
"""How far the first name of a row may begin before its column."""
_CANDIDATES = 40
"""No line has room for more tiles."""


class Tile(NamedTuple):
    label: int
    area: QRectF
    picture: QRectF
    copies: int
    shape: Shape


class Row(NamedTuple):
    node: int
    area: QRectF
    tiles: list[Tile]
    """Those that lie in a lane beside it too."""
    labels: list[int]
    """All its classes, shown or not, in the order in which the keys come to them."""
    hidden: set[int]
    cap: QRectF
    """The end of the row, with the number of hidden classes."""
    title: Caption


class Lane(NamedTuple):
    """A line between two rows, for the classes that they share."""

    rows: tuple[int, int]
    area: QRectF
    tiles: list[Tile]


class Rows:
    """Rows and lanes that fill `height`. `slots` are the rows, and nodes that need a blank line."""

    def __init__(
        self, outline: Outline, contents: Contents, slots: list[int], width: float, height: float
    ) -> None:
        self._outline, self._contents, self._slots = outline, contents, slots
        self._copies = Counter(label for own in outline.members.values() for label in own)
        room = min(len(slots) + _USUAL_LANES, height // _LANES_PITCH)
        room = max(room, height // _ROOMY_PITCH) - len(slots)
        if len(slots) * _LEAST_PITCH > height:  # It scrolls anyway.
            room = len(slots)
        self._lanes = list(outline.between)[: max(int(room), 0)]
        self.pitch = max((height + GAP) / (len(slots) + len(self._lanes)), _LEAST_PITCH)
        self.text = BODY if self.pitch >= 48 and width > 700 else SMALL
        """The size of titles."""
        self.spans: dict[int, tuple[float, float]] = {}
        """Each slot's top and bottom, once they are `placed`."""
        self._lines = max(int(self.pitch // (0.8 * _MOST_PITCH)), 1)
        in_lanes = {one.label for pair in self._lanes for one in outline.between[pair]}
        self._fullest = max(len(own - in_lanes) for own in outline.members.values())
        if self._fullest * _MOST_PITCH < 0.6 * width:
            self._lines = 1
        tall = int(min((self.pitch - GAP) / self._lines, _MOST_PITCH))
        styles = [TileStyle.below_picture(tall, 1)] * (tall >= _LEAST_BELOW)
        styles += [TileStyle.below_picture(tall, 2)] * (tall >= _TWO_BELOW)
        styles += [TileStyle.beside_picture(tall)] * (tall <= _MOST_BESIDE)
        roomy = [one for one in styles if self._usual_width(one) * self._fullest < 0.52 * width]
        densest = min(styles, key=lambda style: self._usual_width(style) / style.side**0.5)
        self.style = max(roomy, key=lambda style: style.side, default=densest)
        self.lift = 0 if self.style.beside else (tall - self.style.side) // 2 - 1
        """How far the middle of a picture lies above that of its line."""
        self._cell = self._usual_width(self.style)
        self._titles = {row: self._title(row, min(0.135 * width, 160)) for row in outline.rows}
        self._head = max(int(title.width) for title in self._titles.values()) + 12
        firsts = [own[:_CANDIDATES] for own in contents.ranked.values()]
        widest = max(self._shape(label).width for own in firsts for label in own)
        self.least_width = self._head + widest + CAP
        """What it takes for each row to show a class."""
        more = math.ceil(min(self._fullest, _CANDIDATES) / self._lines) - 1
        self.wanted_width = self.least_width + more * min(widest, _LOOSEST * self._cell)
        """What it takes to show them all, in straight columns."""

    def placed(self, left: float, top: float, width: float) -> tuple[list[Row], list[Lane]]:
        """They are wider than `width` only if some row could not show one class."""
        outline, contents = self._outline, self._contents
        room = max(width, self.least_width) - self._head - CAP
        columns = max(min(room // self._cell, math.ceil(self._fullest / self._lines) + 0.3), 1)
        self._cell, x = min(room / columns, _LOOSEST * self._cell), left + self._head
        between = {
            pair: self._flowed([one.label for one in outline.between[pair]], room, 1)
            for pair in self._lanes
        }
        moved = {label for (line,) in between.values() for label in line}
        rows, lanes = {}, []
        below = {pair[0]: pair for pair in between}
        for node in self._slots:
            tall = self.pitch - GAP
            if node in outline.members:
                own = [label for label in contents.ranked[node] if label not in moved]
                if near := contents.leading.get(node):
                    own = list(dict.fromkeys([*near[:1], *(n for n in near if n in own), *own]))
                most = len(own) if node in contents.expanded else self._lines
                lines = self._shown(own, room, most)
                tall = max(tall, len(lines) * self.style.height)
                area = QRectF(left, round(top), self._head + room + CAP, round(tall))
                tiles, title = self._tiles(lines, x, area), self._titles[node]
                corner = QPointF(left + 6, area.center().y() - self.lift - title.height / 2)
                cap = QRectF(area.right() - CAP, area.top(), CAP, area.height())
                hidden = set(own).difference(tile.label for tile in tiles)
                rows[node] = Row(node, area, tiles, own, hidden, cap, title._replace(corner=corner))
            self.spans[node] = top, top + tall
            top += tall + GAP
            if pair := below.get(node):
                area = QRectF(left, round(top), self._head + room, round(self.pitch - GAP))
                lanes.append(Lane(pair, area, self._tiles(between[pair], x, area)))
                top += self.pitch
        for tile in (tile for lane in lanes for tile in lane.tiles):
            (home := rows[outline.shared[tile.label].rows[0]]).tiles.append(tile)
            home.labels.extend({tile.label}.difference(home.labels))
        return list(rows.values()), lanes

    def _title(self, row: int, room: float) -> Caption:
        """Examples give way to fewer, and then to a count, so that no class's name is cut."""
        size, title = self.text, self._contents.titles[row]
        lines = min(int(self.pitch - GAP - 2 * self.lift) // (size + 2), 3)
        count = len(self._outline.picture.sets[row])
        if isinstance(title, Name):
            return caption_of(title, room, size, lines, f"{count:,}")
        first = self._contents.classes[self._contents.ranked[row][0]]
        briefer = (f"{first} +{count - 1:,}", f"{count:,} in all") if count > 1 else ("",)
        captions = [caption_of(text, room, size, min(lines, 2)) for text in (title, *briefer)]
        return next((caption for caption in captions if caption.width <= room), captions[-1])

    def _usual_width(self, style: TileStyle) -> float:
        """Tiles stand in columns that suit most names. A longer name borrows from the next."""
        some = [label for own in self._contents.ranked.values() for label in own[:6]]
        widths = sorted(self._shape(label, style).width for label in some[:: len(some) // 80 + 1])
        return widths[int((0.7 if style.beside else 0.85) * (len(widths) - 0.5))]

    def _shown(self, labels: Sequence[int], room: float, most: int) -> list[list[int]]:
        """A pinned class that would be hidden takes the last place, and the others stay."""
        lines = self._flowed(labels, room, most)
        shown = [label for line in lines for label in line]
        pinned = [one for one in self._contents.pinned if one in labels]
        while shown and not set(pinned) <= {label for line in lines for label in line}:
            shown.pop()
            lines = self._flowed(dict.fromkeys([*shown, *pinned]), room, most)
        return lines

    def _flowed(self, labels: Iterable[int], room: float, most: int) -> list[list[int]]:
        lines: list[list[int]] = []
        x = math.inf
        for label in labels:
            if not lines or (x := self._after(x, len(lines[-1]), label)) > room + 0.5:
                if len(lines) == most:
                    break
                lines.append([])
                x = self._after(-_OVERHANG, 0, label)
            lines[-1].append(label)
        return lines

    def _after(self, x: float, column: int, label: int) -> float:
        """Where a tile ends that begins at `x` or later: its picture keeps to its column."""
        width = self._shape(label).width
        inset = 0 if self.style.beside else (self._cell - width) / 2
        return max(x, round(column * self._cell + inset)) + width

    def _tiles(self, lines: Sequence[Sequence[int]], left: float, area: QRectF) -> list[Tile]:
        height, tiles = self.style.height, []
        top = area.top() + (area.height() - height * len(lines)) // 2
        for index, line in enumerate(lines):
            x: float = -_OVERHANG
            for column, label in enumerate(line):
                shape, x = self._shape(label), self._after(x, column, label)
                own = QRectF(left + x - shape.width, top + index * height, shape.width, height)
                picture = shape.picture.translated(own.topLeft())
                tiles.append(Tile(label, own, picture, self._copies[label], shape))
        return tiles

    def _shape(self, label: int, style: TileStyle | None = None) -> Shape:
        name, wrong = self._contents.classes[label], label in self._contents.often_wrong
        return shape_of(name, style or self.style, self._copies[label], wrong)
