"""Which classes each row of the taxonomy has room for, and where their tiles go."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from core.hierarchy.graph import ClassSet
from core.project.naming import Name
from explorer.drawing.names import Caption, caption_of
from explorer.drawing.tiles import Shape, TileStyle, shape_of

GAP = 3
CAP = 50
_LEAST_PITCH, _MOST_BESIDE, _LEAST_BELOW, _MOST_PITCH = 33, 66, 49, 112
_MOST_SPREAD = 16


@dataclass(frozen=True)
class Contents:
    """What there is to say in a picture."""

    classes: Sequence[str]
    ranked: Mapping[int, Sequence[int]]
    """By node, from the top row down: its classes, those first that are to be shown first."""
    names: Mapping[ClassSet, Name] = field(default_factory=dict)
    expanded: Collection[ClassSet] = ()
    """The rows that show all their classes."""
    pinned: Collection[int] = ()
    """The classes that show wherever they are."""
    often_wrong: Collection[int] = ()


class Tile(NamedTuple):
    label: int
    area: QRectF
    picture: QRectF
    copies: int
    corner: QPointF
    """Of its `shape`, which may be narrower than its area."""
    shape: Shape


class Row(NamedTuple):
    node: int
    area: QRectF
    tiles: list[Tile]
    hidden: int
    cap: QRectF
    """The end of the row, with the number of hidden classes."""
    name: Caption | None


class Rows:
    """The rows, as tall as `height` allows. `width` is a guess, by which names are wrapped."""

    def __init__(
        self, sets: Sequence[ClassSet], contents: Contents, width: float, height: float
    ) -> None:
        self._sets, self._contents = sets, contents
        self._copies = Counter(label for row in contents.ranked.values() for label in row)
        self._fullest = max(contents.ranked.values(), key=len)
        pitch = int(min(max((height + GAP) / len(contents.ranked), _LEAST_PITCH), _MOST_PITCH))
        room = 150 if width / len(self._fullest) > 130 else 80
        styles = [TileStyle.below_picture(pitch - GAP, room)] * (pitch >= _LEAST_BELOW)
        styles += [TileStyle.beside_picture(pitch - GAP, room)] * (pitch <= _MOST_BESIDE)
        sample = contents.classes[:: len(contents.classes) // 24 + 1]
        self.style = min(styles, key=lambda s: sum(shape_of(n, s, 1, False).width for n in sample))
        size = 11 if pitch < 70 else 12
        self._names = {
            node: caption_of(name, 7 * size, size, self.style.height // (size + 1))
            for node in contents.ranked
            if (name := contents.names.get(sets[node]))
        }
        self._head = max((int(name.width) + 12 for name in self._names.values()), default=3)

    def width_for(self, count: int) -> float:
        """What the fullest row needs to show so many classes."""
        return self._head + sum(self._shape(label).width for label in self._fullest[:count]) + CAP

    def placed(self, left: float, top: float, width: float) -> list[Row]:
        """They are wider than `width` only if some row could not show one class."""
        room = width - self._head - CAP
        lines = {node: self._lines(node, room) for node in self._contents.ranked}
        room = max(room, *(self._width(line) for some in lines.values() for line in some))
        rows, height = [], self.style.height
        for node, some in lines.items():
            tiles = []
            for index, line in enumerate(some):
                spread = min((room - self._width(line)) // len(line), _MOST_SPREAD)
                x, y = left + self._head, top + index * height
                for label in line:
                    shape, corner = self._shape(label), QPointF(x + spread // 2, y)
                    area = QRectF(x, y, shape.width + spread, height)
                    picture = shape.picture.translated(corner)
                    tiles.append(Tile(label, area, picture, self._copies[label], corner, shape))
                    x += shape.width + spread
            area = QRectF(left, top, self._head + room + CAP, height * len(some))
            cap = QRectF(area.right() - CAP, top, CAP, height)
            name = self._names.get(node)
            name = name and name._replace(
                corner=QPointF(left + 8, top + (height - name.height) / 2)
            )
            rows.append(Row(node, area, tiles, len(self._sets[node]) - len(tiles), cap, name))
            top += height * len(some) + GAP
        return rows

    def _lines(self, node: int, room: float) -> list[list[int]]:
        """A row's own classes come before its shared ones."""
        contents, copies = self._contents, self._copies
        ranked = contents.ranked[node]
        if self._sets[node] in contents.expanded:
            return self._flowed(sorted(ranked, key=lambda label: copies[label] > 1), room)
        pinned = [label for label in contents.pinned if label in ranked]
        shown: list[int] = []
        for label in dict.fromkeys([*pinned, *ranked[:60]]):
            room -= self._shape(label).width
            if room < 0 and shown:
                break
            shown.append(label)
        return [sorted(shown, key=lambda label: (copies[label] > 1, ranked.index(label)))]

    def _flowed(self, labels: Sequence[int], room: float) -> list[list[int]]:
        lines: list[list[int]] = []
        left = 0.0
        for label in labels:
            if (width := self._shape(label).width) > left:
                lines.append([])
                left = room
            lines[-1].append(label)
            left -= width
        return lines

    def _width(self, line: Sequence[int]) -> int:
        return sum(self._shape(label).width for label in line)

    def _shape(self, label: int) -> Shape:
        name, wrong = self._contents.classes[label], label in self._contents.often_wrong
        return shape_of(name, self.style, self._copies[label], wrong)
