"""The taxonomy: ribbons as wide as their classes are many, ending in rows of thumbnails."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from core.hierarchy.folding import row_order
from core.hierarchy.graph import ClassSet, Hierarchy
from core.project.naming import Name
from explorer.drawing import painting
from explorer.drawing.dag import COUNT, DIAMOND, MARGIN, Band, Dag, Ribbon, lay_out
from explorer.drawing.names import fitted
from explorer.drawing.painting import CENTRE, Key
from explorer.drawing.rows import Contents, Row, Tile
from explorer.drawing.subject import Subject
from explorer.drawing.theme import LIGHT, Theme, faded
from explorer.drawing.tiles import LONGEST_LINE, Face

_THINNEST = 3.0


@dataclass(frozen=True)
class Marks:
    """What is lit up."""

    label: int | None = None
    node: ClassSet = ()
    paths: Mapping[tuple[ClassSet, ClassSet], float] = field(default_factory=dict)
    """The branches of a descent, each with the probability of having come that way."""
    answer: int | None = None
    ends: Collection[ClassSet] = ()


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """What is to be drawn, at any size."""

    project: Subject
    whole: Hierarchy
    """The hierarchy, however deep. It says which rows can unfold."""
    picture: Hierarchy
    depth: int | None
    expanded: Collection[ClassSet] = ()
    pinned: Collection[int] = ()
    complete: bool = True
    """False while only the top of the hierarchy has been built."""

    def laid_out(self, room: QSizeF) -> "Drawing":
        names = self.project.names_in(self.picture)
        contents = Contents(
            self.project.classes, self._ranked, names, self.expanded, self.pinned, self.often_wrong
        )
        return Drawing(self, lay_out(self.picture, contents, room), names)

    @cached_property
    def _ranked(self) -> dict[int, Sequence[int]]:
        order = row_order(self.picture)
        rows = [self.picture.sets[node] for node in order]
        return dict(zip(order, self.project.representatives(rows), strict=True))

    def divides(self, classes: ClassSet) -> bool:
        return bool(self.whole.below(self.whole.numbers[classes]))

    def levels_left(self, classes: ClassSet) -> float:
        """How many more decisions the depth allows from this node; negative past the end."""
        depth = self.whole.depths[self.whole.numbers[classes]]
        return float("inf") if self.depth is None else self.depth - int(depth)

    def is_terminal(self, classes: ClassSet) -> bool:
        left = self.levels_left(classes)
        return left == 0 or (
            left > 0 and not self.divides(classes) and (self.complete or len(classes) == 1)
        )

    @cached_property
    def folders(self) -> dict[str, int]:
        """The top folders that get a colour: the largest."""
        tops = Counter(above[0] for above in self.project.parents if above)
        largest = sorted(name for name, _ in tops.most_common(len(LIGHT.folders)))
        return {name: index for index, name in enumerate(largest)}

    @cached_property
    def often_wrong(self) -> Collection[int]:
        return self.project.often_wrong()

    def keys(self, theme: Theme, descent: bool = False) -> list[Key]:
        def badge(text: str, meaning: str, ink: str, fill: str, edge: str) -> Key:
            def mark(painter: QPainter, area: QRectF) -> None:
                painting.pill(painter, area.center(), text, ink, fill, edge, CENTRE, 9)

            return Key(mark, meaning, painting.pill_width(text, 9))

        def terminal(painter: QPainter, area: QRectF) -> None:
            painting.box(painter, area, theme.ground, painting.stroke(theme.ink, 1.5), 1.5)

        def joined(painter: QPainter, area: QRectF) -> None:
            end = QPointF(area.right() - 3, area.center().y())
            for y in (area.top() + 1, area.bottom() - 1):
                edge = painting.stroke(theme.join, 2)
                painting.line(painter, area.left(), y, end.x(), end.y(), edge)
            painting.dot(painter, end, 3.5, theme.join)

        keys, sets = [], self.picture.sets
        if sum(len(sets[node]) for node in self._ranked) > len(sets[0]) or self._has_joins:
            amber, brown = theme.postponed, theme.postponed_ink
            keys.append(badge("◆", "go both ways (postponed)", brown, theme.ground, amber))
            keys.append(badge("×2", "in two rows", theme.ground, brown, brown))
        if self._has_joins:
            keys.append(Key(joined, "branches meet"))
        if any(map(self.is_terminal, sets)):
            keys.append(Key(terminal, "last step (terminal)", 6))
        if any(self.levels_left(classes) < 0 for classes in sets):
            keys.append(painting.swatch(faded(theme.ribbon, 0.55), "past the depth in use"))
        if self.often_wrong:
            keys.append(badge("!", "often wrong", theme.ground, theme.wrong, theme.wrong))
        if descent:
            keys.append(painting.swatch(theme.path, "the image's way"))
        return keys + [_folder_key(theme.folders[i], name) for name, i in self.folders.items()]

    @property
    def _has_joins(self) -> bool:
        """A tree has one branch fewer than it has nodes."""
        return int(np.sum(self.picture.children >= 0)) >= len(self.picture.sets)


def _folder_key(colour: str, name: str) -> Key:
    return Key(
        lambda painter, area: painting.box(painter, area.adjusted(0, 5, 0, -5), colour), name
    )


class Drawing:
    """A taxonomy at one size."""

    def __init__(self, taxonomy: Taxonomy, dag: Dag, node_names: Mapping[ClassSet, Name]) -> None:
        self.taxonomy, self.dag, self.node_names = taxonomy, dag, node_names
        self._sets = dag.picture.sets
        self.names = {tile.label: tile.shape.lines for row in dag.rows for tile in row.tiles}
        size, classes = dag.style.size, taxonomy.project.classes
        too_long = {
            label: classes[label]
            for label, lines in self.names.items()
            if any(painting.width_of(line, size) > LONGEST_LINE for line in lines)
        }
        self.names |= fitted(too_long, LONGEST_LINE, size, min(dag.style.lines, 2))

    def paint(
        self, painter: QPainter, exposed: QRectF, theme: Theme, marks: Marks, live: bool = False
    ) -> None:
        """`live` is for the window, where rows can be clicked and are painted again and again."""
        dag = self.dag
        top, bottom = exposed.top() - 70, exposed.bottom() + 70
        ribbons = [
            ribbon
            for ribbon in dag.ribbons
            if min(ribbon.whole.y, ribbon.whole.to_y) < bottom
            and max(ribbon.whole.y, ribbon.whole.to_y) + ribbon.whole.thickness > top
        ]
        for postponed in (False, True):
            for ribbon in ribbons:
                used = self.taxonomy.levels_left(self._sets[ribbon.parent]) > 0
                colour = faded(
                    theme.postponed if postponed else theme.ribbon, 0.88 if used else 0.55
                )
                _fill(painter, ribbon.postponed if postponed else ribbon.decided, colour)
        for ribbon in ribbons:
            if dag.parents[ribbon.child] > 1:
                middle = _edge(ribbon.whole, ribbon.whole.thickness / 2)
                painter.strokePath(middle, painting.stroke(faded(theme.join, 0.8), 2.2))
        for ribbon in ribbons if marks.paths or marks.label is not None else ():
            self._light(painter, ribbon, theme, marks)
        for row in dag.rows:
            if row.area.intersects(exposed):
                self._row(painter, row, exposed, theme, marks, live)
        for node, bar in enumerate(dag.bars):
            if bar.bottom() > top and bar.top() < bottom:
                self._bar(painter, node, theme, marks)
        for ribbon in ribbons if marks.paths else ():
            self._reach(painter, ribbon, theme, marks)

    def _light(self, painter: QPainter, ribbon: Ribbon, theme: Theme, marks: Marks) -> None:
        parent, child = self._sets[ribbon.parent], self._sets[ribbon.child]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if (reach := marks.paths.get((parent, child))) is not None:
            painter.setPen(painting.stroke(theme.path, 1.5 + 4 * (1 if np.isnan(reach) else reach)))
            painter.drawPath(_edge(ribbon.whole, ribbon.whole.thickness / 2))
        if marks.label in child:
            both = marks.label in self.dag.picture.postponed(ribbon.parent)
            band = ribbon.postponed if both else ribbon.decided
            painter.setPen(painting.stroke(theme.accent, 2.2))
            painter.drawPath(_edge(band, band.thickness / 2))

    def _reach(self, painter: QPainter, ribbon: Ribbon, theme: Theme, marks: Marks) -> None:
        """The probability of having come this way, at the last point on it that hides no label."""
        reach = marks.paths.get((self._sets[ribbon.parent], self._sets[ribbon.child]), np.nan)
        if np.isnan(reach):
            return
        text = f"{reach:.0%}" if reach >= 0.01 else "<1%"
        way = _edge(ribbon.whole, ribbon.whole.thickness / 2)
        width, near = painting.pill_width(text, 9), way.boundingRect().adjusted(-40, -9, 40, 9)
        labels = (part for one in self.dag.labels.values() for part in (one.area, one.diamond))
        taken = [area for area in (*labels, *self.dag.bars) if area and area.intersects(near)]

        def hidden(at: QPointF) -> float:
            pill = QRectF(at.x() - width / 2 - 1, at.y() - 7, width + 2, 14)
            return sum((both := pill & area).width() * both.height() for area in taken)

        at = min((way.pointAtPercent(step / 20) for step in range(18, 3, -1)), key=hidden)
        painting.pill(painter, at, text, theme.ground, theme.path, theme.ground, CENTRE, 9)

    def _bar(self, painter: QPainter, node: int, theme: Theme, marks: Marks) -> None:
        bar, classes = self.dag.bars[node], self._sets[node]
        unused = self.taxonomy.levels_left(classes) < 0
        colour = theme.accent if classes == marks.node else theme.muted if unused else theme.ink
        if classes == marks.node:
            painting.box(painter, bar.adjusted(-3, -3, 3, 3), faded(theme.accent, 0.25), radius=4)
        if self.taxonomy.is_terminal(classes):
            painting.box(painter, bar, theme.ground, painting.stroke(colour, 1.5), 1.5)
        else:
            painting.box(painter, bar, colour, radius=2)
        if self.dag.parents[node] > 1:
            at = QPointF(bar.left() - 2.5, bar.center().y())
            painting.dot(painter, at, 4.5, theme.join, painting.stroke(theme.ground))
        if not (label := self.dag.labels.get(node)):
            return
        crossed = classes in marks.ends or marks.label in classes
        if crossed and not self.dag.picture.below(node):
            painting.box(painter, label.area.adjusted(-1, 0, 1, 0), theme.ground, radius=4)
        x, y = label.number.x(), label.number.y()
        painting.write(painter, x, y, f"{len(classes):,}", COUNT, colour, CENTRE, bold=True)
        if label.name:
            behind = label.name.area.adjusted(-3, -1, 3, 1)
            painting.box(painter, behind, faded(theme.ground, 0.85), radius=4)
            label.name.paint(painter, colour, CENTRE)
        if label.diamond:
            text = f"◆{len(self.dag.picture.postponed(node))}"
            colours = theme.postponed_ink, theme.ground, theme.postponed
            painting.pill(painter, label.diamond.center(), text, *colours, CENTRE, DIAMOND)

    def _row(
        self, painter: QPainter, row: Row, exposed: QRectF, theme: Theme, marks: Marks, live: bool
    ) -> None:
        classes = self._sets[row.node]
        lit = marks.label in classes or classes == marks.node
        edge = painting.stroke(theme.accent, 1.5) if lit else painting.stroke(theme.line)
        painting.box(
            painter,
            row.area,
            theme.card,
            painting.stroke(theme.path, 2) if classes in marks.ends else edge,
            6,
        )
        if row.name:
            row.name.paint(painter, theme.ink)
        stamped = live and painter.transform().m11() == 1
        tiles = [tile for tile in row.tiles if tile.area.intersects(exposed)]
        lines: dict[float, QRectF] = {}
        for tile in tiles:
            if tile.copies > 1:
                lines[tile.area.top()] = lines.get(tile.area.top(), tile.area).united(tile.area)
        for area in lines.values():
            painting.box(painter, area.adjusted(0, 1, 0, -1), theme.postponed_ground, radius=5)
        for tile in tiles:
            answer = tile.label == marks.answer and (classes in marks.ends)
            self._tile(
                painter,
                tile,
                theme,
                theme.path if answer else theme.accent if tile.label == marks.label else "",
                stamped,
            )
        hiding = marks.label in classes and all(tile.label != marks.label for tile in row.tiles)
        more = f"+{row.hidden:,}" if row.hidden else ""
        if not live:
            at = row.cap.center()
            if more:
                painting.write(painter, at.x(), at.y(), more, 12, theme.muted, CENTRE, bold=True)
        elif text := f"{more} {'›' * self.taxonomy.divides(classes)}".strip():
            colours = (
                (theme.ground, theme.accent, theme.accent)
                if hiding
                else (theme.muted, theme.ground, theme.line)
            )
            size = 11 if len(text) < 6 else 9 if len(text) < 8 else 8
            painting.pill(painter, row.cap.center(), text.center(3), *colours, CENTRE, size)

    def _tile(self, painter: QPainter, tile: Tile, theme: Theme, light: str, stamped: bool) -> None:
        taxonomy, project, label = self.taxonomy, self.taxonomy.project, tile.label
        if light:
            painting.box(painter, tile.area.adjusted(0, 1, 0, -1), faded(light, 0.18), radius=5)
        above = project.parents[label]
        folder = taxonomy.folders.get(above[0]) if above else None
        face = Face(
            project.classes[label],
            self.names[label],
            project.cover(label),
            self.dag.style,
            tile.copies,
            label in taxonomy.often_wrong,
            "" if folder is None else theme.folders[folder],
        )
        (face.stamp if stamped else face.paint)(painter, tile.corner, theme)
        if light:
            painting.box(painter, tile.picture, None, painting.stroke(light, 2.5))


def _edge(band: Band, offset: float) -> QPainterPath:
    y, to_y, middle = band.y + offset, band.to_y + offset, (band.x + band.bend) / 2
    path = QPainterPath(QPointF(band.x, y))
    path.cubicTo(middle, y, middle, to_y, band.bend, to_y)
    path.lineTo(band.to_x, to_y)
    return path


def _fill(painter: QPainter, band: Band, colour: str) -> None:
    """A steep or slender band would vanish, so those are drawn as a line of their width."""
    if not band.thickness:
        return
    if band.thickness < 5:
        painter.strokePath(
            _edge(band, band.thickness / 2), painting.stroke(colour, max(band.thickness, _THINNEST))
        )
        return
    path = _edge(band, 0)
    path.connectPath(_edge(band, band.thickness).toReversed())
    painter.fillPath(path, painting.brush(colour))


@dataclass(frozen=True)
class TaxonomyFigure:
    """A taxonomy with its legend, for export. What is too large for the area is scaled to fit."""

    taxonomy: Taxonomy
    marks: Marks = field(default_factory=Marks)
    room: QSizeF | None = None
    """What to lay it out for, if not the area that it is painted in."""

    def grown(self, width: float, theme: Theme) -> tuple["TaxonomyFigure", QSizeF]:
        """The figure with rows as tall as their number allows, and the size that it then needs."""
        rows = int(np.sum(self.taxonomy.picture.children[:, 0] < 0))
        room = QSizeF(width, 2 * MARGIN + rows * (92 if rows <= 40 else 42))
        size = self.taxonomy.laid_out(room).dag.size
        keys = painting.legend(None, QRectF(0, 0, size.width(), 0), self._keys(theme), theme, 12)
        return replace(self, room=room), size + QSizeF(0, keys)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        area = area.adjusted(0, painting.legend(painter, area, self._keys(theme), theme, 12), 0, 0)
        drawing = self.taxonomy.laid_out(self.room or area.size())
        size = drawing.dag.size
        if (scale := min(area.width() / size.width(), area.height() / size.height(), 1)) < 0.999:
            drawing = self.taxonomy.laid_out(QSizeF(area.width() / scale, area.height()))
            size = drawing.dag.size
            scale = min(area.width() / size.width(), area.height() / size.height())
        painter.save()
        painter.translate(area.left(), area.center().y() - scale * size.height() / 2)
        painter.scale(scale, scale)
        drawing.paint(painter, QRectF(QPointF(), size), theme, self.marks)
        painter.restore()

    def _keys(self, theme: Theme) -> list[Key]:
        return self.taxonomy.keys(theme, bool(self.marks.paths))
