"""A whole tree as a circle, with every class's picture and name around the rim."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from core.hierarchy.folding import row_order
from core.hierarchy.graph import Hierarchy
from core.project.project import Project
from explorer.drawing import painting
from explorer.drawing.names import Caption, caption_of, fitted
from explorer.drawing.theme import Theme

_TEXT = 12
_COLOURED_DEPTH = 3


@dataclass(frozen=True, eq=False)
class Wheel:
    project: Project
    tree: Hierarchy
    """Grown down to single classes."""

    @cached_property
    def _radius(self) -> float:
        return max(len(self.project.classes) * 20 / math.tau, 220)

    @cached_property
    def _picture(self) -> float:
        return min(self._radius * math.tau / len(self.project.classes) - 2, 44)

    @property
    def side(self) -> float:
        longest = min(max(painting.width_of(name, _TEXT) for name in self.project.classes), 260)
        return 2 * (self._radius + self._picture + longest + 12)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        tree, leaves = self.tree, row_order(self.tree)
        angles = {node: 360 * (place + 0.5) / len(leaves) for place, node in enumerate(leaves)}
        heights = dict.fromkeys(leaves, 0)
        for node in reversed(range(len(tree.sets))):
            if children := tree.below(node):
                angles[node] = sum(angles[child] for child in children) / 2
                heights[node] = 1 + max(heights[child] for child in children)
        colours = {0: theme.ink}
        groups = [
            n for n in sorted(angles, key=angles.__getitem__) if tree.depths[n] == _COLOURED_DEPTH
        ]
        for node in range(len(tree.sets)):
            for child in tree.below(node):
                colours[child] = (
                    theme.colour(groups.index(child)) if child in groups else colours[node]
                )

        def radius(node: int) -> float:
            return self._radius * (1 - 0.92 * heights[node] / heights[0])

        painter.save()
        painter.translate(area.center())
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for node in range(len(tree.sets)):
            ring = QRectF(-radius(node), -radius(node), 2 * radius(node), 2 * radius(node))
            for child in tree.below(node):
                path, turn = QPainterPath(), math.radians(angles[child])
                path.arcMoveTo(ring, -angles[node])
                path.arcTo(ring, -angles[node], angles[node] - angles[child])
                path.lineTo(QPointF(math.cos(turn), math.sin(turn)) * radius(child))
                width = 1 + 0.4 * math.log2(len(tree.sets[child]))
                painter.strokePath(path, painting.stroke(colours[child], width))
        for node in leaves:
            self._leaf(painter, tree.sets[node][0], angles[node], theme)
        turns = {node: math.radians(angle) for node, angle in angles.items()}
        places = {n: QPointF(math.cos(t), math.sin(t)) * radius(n) for n, t in turns.items()}
        for node, caption in self.captions(places).items():
            behind = caption.area.adjusted(-4, -2, 4, 2)
            painting.box(painter, behind, theme.ground, painting.stroke(colours[node]), 5)
            caption.paint(painter, theme.ink, painting.CENTRE)
        painter.restore()

    def captions(self, places: Mapping[int, QPointF]) -> dict[int, Caption]:
        """Names on their nodes, or a little inward. Where two would collide, the larger node's."""
        names, sets = self.project.names_in(self.tree), self.tree.sets
        placed: dict[int, Caption] = {}
        for node in sorted(places, key=lambda node: -len(sets[node])):
            if not (name := names.get(sets[node])):
                continue
            caption = caption_of(name, 90, _TEXT - 1, 3)
            half = QPointF(caption.width, caption.height) / 2
            for inward in (1, 0.95, 0.9):
                moved = caption._replace(corner=places[node] * inward - half)
                area = moved.area.adjusted(-9, -5, 9, 5)
                far = math.hypot(max(-area.left(), area.right()), max(-area.top(), area.bottom()))
                if far < self._radius + 4 and not any(
                    area.intersects(other.area) for other in placed.values()
                ):
                    placed[node] = moved
                    break
        return placed

    def _leaf(self, painter: QPainter, label: int, angle: float, theme: Theme) -> None:
        """Those on the left are turned over, so that no name is upside down."""
        outward, side = -1 if 90 < angle < 270 else 1, self._picture
        painter.save()
        painter.rotate(angle if outward > 0 else angle - 180)
        middle = outward * (self._radius + 2 + side / 2)
        frame = QRectF(middle - side / 2, -side / 2, side, side)
        painting.picture(painter, frame, self.project.cover(label))
        (name,) = fitted(self.project.classes[label], self.project.classes, 260, _TEXT)
        painting.write(
            painter, middle + outward * (side / 2 + 4), 0, name, _TEXT, theme.ink, (1 - outward) / 2
        )
        painter.restore()
