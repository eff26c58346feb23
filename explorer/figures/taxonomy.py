"""The taxonomy: ribbons as wide as their classes are many, ending in rows of thumbnails."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from core.evaluation.confusion import Confusion
from core.hierarchy.graph import ClassSet, Hierarchy
from core.project import Project
from explorer.figures import pen
from explorer.figures.dag import Band, Dag, Ribbon, Row, Tile, lay_out
from explorer.figures.names import fitted, picture_or_name
from explorer.figures.pen import CENTRE, RIGHT, Key
from explorer.theme import Theme, faded

_NAME = 10
_MOST_FOLDERS = 9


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

    project: Project
    whole: Hierarchy
    """The hierarchy, however deep. It says which rows can unfold."""
    picture: Hierarchy
    depth: int | None
    expanded: Collection[ClassSet] = ()
    pinned: Collection[int] = ()
    complete: bool = True
    """False while only the top of the hierarchy has been built."""

    def laid_out(self, room: QSizeF) -> "Drawing":
        names = self.project.classes
        widths = [pen.width_of(names[label], _NAME + 1) for label in self.picture.sets[0][:300]]
        name_width = float(np.clip(np.percentile(widths, 90), 40, 150))
        return Drawing(self, lay_out(self.picture, room, self.expanded, self.pinned, name_width))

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
        tops = [above[0] for above in self.project.dataset.parents if above]
        names, sizes = np.unique(tops, return_counts=True)
        largest = sorted(names[np.argsort(-sizes, kind="stable")[:_MOST_FOLDERS]].tolist())
        return {name: index for index, name in enumerate(largest)}

    @cached_property
    def often_wrong(self) -> set[int]:
        confusion = Confusion.left_out(self.project)
        return set(np.flatnonzero(confusion.class_accuracies < confusion.accuracy / 2).tolist())

    def keys(self, theme: Theme, descent: bool = False) -> list[Key]:
        def badge(text: str, meaning: str, ink: str, fill: str, edge: str) -> Key:
            def mark(painter: QPainter, area: QRectF) -> None:
                pen.pill(painter, area.center(), text, ink, fill, edge, CENTRE, 9)

            return Key(mark, meaning, pen.pill_width(text, 9))

        def terminal(painter: QPainter, area: QRectF) -> None:
            pen.box(painter, area, theme.ground, pen.stroke(theme.ink, 1.5), 1.5)

        keys = [pen.swatch(theme.ribbon, "width = classes")]
        if any(self.picture.postponed(node) for node in range(len(self.picture.sets))):
            keys.append(
                badge(
                    "◆",
                    "postponed: sent down both branches",
                    theme.ink,
                    theme.postponed,
                    theme.postponed,
                )
            )
            keys.append(
                badge("×2", "in two rows", theme.ground, theme.postponed_ink, theme.postponed_ink)
            )
        keys.append(Key(terminal, "terminal node", 6))
        if any(self.levels_left(classes) < 0 for classes in self.picture.sets):
            keys.append(pen.swatch(faded(theme.ribbon, 0.4), "below the depth in use"))
        if self.often_wrong:
            keys.append(badge("!", "often wrong", theme.ground, theme.wrong, theme.wrong))
        if descent:
            keys.append(pen.swatch(theme.path, "the image's descent"))
        return keys + [
            _folder_key(theme.colour(index), name) for name, index in self.folders.items()
        ]


def _folder_key(colour: str, name: str) -> Key:
    return Key(lambda painter, area: pen.box(painter, area.adjusted(0, 5, 0, -5), colour), name)


class Drawing:
    """A taxonomy at one size."""

    def __init__(self, taxonomy: Taxonomy, dag: Dag) -> None:
        self.taxonomy = taxonomy
        self.dag = dag
        self._sets = dag.picture.sets
        tile = dag.rows[0].tiles[0]
        room = tile.area.width() - (tile.picture.width() + 12 if dag.compact else 3)
        names = {t.label: taxonomy.project.classes[t.label] for row in dag.rows for t in row.tiles}
        self._name_size = _NAME + (dag.compact or tile.picture.width() > 64)
        height = tile.area.height() - 8 - (0 if dag.compact else tile.picture.height())
        self.names = fitted(names, room, self._name_size, 2 if height >= 24 else 1)

    def paint(self, painter: QPainter, exposed: QRectF, theme: Theme, marks: Marks) -> None:
        dag = self.dag
        top, bottom = exposed.top() - 30, exposed.bottom() + 30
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
                    theme.postponed if postponed else theme.ribbon, 0.88 if used else 0.35
                )
                _fill(painter, ribbon.postponed if postponed else ribbon.decided, colour)
        for ribbon in ribbons:
            self._light(painter, ribbon, theme, marks)
        for row in dag.rows:
            if row.area.intersects(exposed):
                self._row(painter, row, exposed, theme, marks)
        for node, bar in enumerate(dag.bars):
            if bar.bottom() > top and bar.top() < bottom:
                self._bar(painter, node, theme, marks)
        for ribbon in ribbons:
            self._badges(painter, ribbon, theme, marks)

    def _light(self, painter: QPainter, ribbon: Ribbon, theme: Theme, marks: Marks) -> None:
        parent, child = self._sets[ribbon.parent], self._sets[ribbon.child]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if (reach := marks.paths.get((parent, child))) is not None:
            painter.setPen(pen.stroke(theme.path, 1.5 + 4 * (1 if np.isnan(reach) else reach)))
            painter.drawPath(_edge(ribbon.whole, ribbon.whole.thickness / 2))
        if marks.label in child:
            both = marks.label in self.dag.picture.postponed(ribbon.parent)
            band = ribbon.postponed if both else ribbon.decided
            painter.setPen(pen.stroke(theme.accent, 2.2))
            painter.drawPath(_edge(band, band.thickness / 2))

    def _badges(self, painter: QPainter, ribbon: Ribbon, theme: Theme, marks: Marks) -> None:
        band = ribbon.postponed
        if band.thickness and ribbon.child == self.dag.picture.below(ribbon.parent)[0]:
            text = f"◆{len(self.dag.picture.postponed(ribbon.parent))}"
            at = QPointF(band.x + 2, band.y + band.thickness / 2)
            pen.pill(painter, at, text, theme.postponed_ink, theme.ground, theme.postponed, size=9)
        reach = marks.paths.get((self._sets[ribbon.parent], self._sets[ribbon.child]), np.nan)
        if not np.isnan(reach):
            whole = ribbon.whole
            crowded = (
                self.dag.compact
                and not self.dag.picture.below(ribbon.child)
                and len(self._sets[ribbon.child]) > 1
            )
            at = QPointF(whole.to_x - (28 if crowded else 3), whole.to_y + whole.thickness / 2)
            text = f"{reach:.0%}" if reach >= 0.01 else "<1%"
            pen.pill(painter, at, text, theme.ground, theme.path, theme.ground, RIGHT, 9)

    def _bar(self, painter: QPainter, node: int, theme: Theme, marks: Marks) -> None:
        bar, classes = self.dag.bars[node], self._sets[node]
        unused = self.taxonomy.levels_left(classes) < 0
        colour = theme.accent if classes == marks.node else theme.muted if unused else theme.ink
        if classes == marks.node:
            pen.box(painter, bar.adjusted(-3, -3, 3, 3), faded(theme.accent, 0.25), radius=4)
        if self.taxonomy.is_terminal(classes):
            pen.box(painter, bar, theme.ground, pen.stroke(colour, 1.5), 1.5)
        else:
            pen.box(painter, bar, colour, radius=2)
        if len(classes) == 1:
            return
        text, is_row = f"{len(classes):,}", not self.dag.picture.below(node)
        name = self.taxonomy.project.name_of(classes)
        x, y = bar.right() if is_row else bar.center().x(), bar.top() - 8
        if is_row and self.dag.compact:
            x, y = bar.left() - 3, bar.center().y()
        if name:
            text = f"{pen.shortened(name, 96, 10, True)} {text}"
            left = max(x - (RIGHT if is_row else CENTRE) * pen.pill_width(text), 1)
            pen.pill(
                painter, QPointF(left, y - 1), text, colour, faded(theme.ground, 0.9), theme.line
            )
        else:
            pen.write(painter, x, y, text, 11, colour, RIGHT if is_row else CENTRE, bold=True)

    def _row(
        self, painter: QPainter, row: Row, exposed: QRectF, theme: Theme, marks: Marks
    ) -> None:
        classes = self._sets[row.node]
        lit = marks.label in classes or classes == marks.node
        edge = pen.stroke(theme.accent, 1.5) if lit else pen.stroke(theme.line)
        pen.box(
            painter,
            row.area,
            theme.card,
            pen.stroke(theme.path, 2) if classes in marks.ends else edge,
            6,
        )
        tiles = [tile for tile in row.tiles if tile.area.intersects(exposed)]
        lines: dict[float, QRectF] = {}
        for tile in tiles:
            if tile.copies > 1:
                lines[tile.area.top()] = lines.get(tile.area.top(), tile.area).united(tile.area)
        for area in lines.values():
            pen.box(painter, area.adjusted(0, 2, 0, -2), theme.postponed_ground, radius=5)
        for tile in tiles:
            answer = tile.label == marks.answer and (classes in marks.ends)
            self._tile(
                painter,
                tile,
                theme,
                theme.path if answer else theme.accent if tile.label == marks.label else "",
            )
        hiding = marks.label in classes and all(tile.label != marks.label for tile in row.tiles)
        text = " ".join(
            [f"+{row.hidden:,}"] * bool(row.hidden) + ["›"] * self.taxonomy.divides(classes)
        )
        if text:
            colours = (
                (theme.ground, theme.accent, theme.accent)
                if hiding
                else (theme.muted, theme.ground, theme.line)
            )
            size = 12 if len(text) < 6 else 10 if len(text) < 8 else 9
            pen.pill(painter, row.cap.center(), text.center(3), *colours, CENTRE, size)

    def _tile(self, painter: QPainter, tile: Tile, theme: Theme, light: str) -> None:
        project, frame = self.taxonomy.project, tile.picture
        if light:
            pen.box(painter, tile.area.adjusted(0, 1, 0, -1), faded(light, 0.18), radius=5)
        cover, name = project.cover(tile.label), project.classes[tile.label]
        picture_or_name(painter, frame, cover, name, theme)
        edge = light or (theme.postponed if tile.copies > 1 else theme.line)
        pen.box(
            painter, frame, None, pen.stroke(edge, 2.5 if light else 1.5 if tile.copies > 1 else 1)
        )
        above = project.dataset.parents[tile.label]
        if above and above[0] in self.taxonomy.folders:
            stripe = QRectF(frame.left() - 0.5, frame.bottom() - 2, frame.width() + 1, 3.5)
            pen.box(painter, stripe, theme.colour(self.taxonomy.folders[above[0]]))
        small = 8 if frame.width() < 44 else 9
        if tile.copies > 1:
            at = frame.topRight() + QPointF(3 if self.dag.compact else 8, 3)
            pen.pill(
                painter,
                at,
                f"×{tile.copies}",
                theme.ground,
                theme.postponed_ink,
                theme.postponed_ink,
                RIGHT,
                small,
            )
        if tile.label in self.taxonomy.often_wrong:
            pen.pill(
                painter,
                frame.bottomLeft() + QPointF(0, -5),
                "!",
                theme.ground,
                theme.wrong,
                theme.ground,
                CENTRE,
                small,
            )
        lines, size = self.names[tile.label], self._name_size
        for index, text in enumerate(lines):
            if self.dag.compact:
                y = frame.center().y() + (index - (len(lines) - 1) / 2) * (size + 1)
                pen.write(painter, frame.right() + 6, y, text, size, theme.ink)
            else:
                y = frame.bottom() + 9 + index * (size + 0.5)
                pen.write(painter, frame.center().x(), y, text, size, theme.ink, CENTRE)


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
            _edge(band, band.thickness / 2), pen.stroke(colour, max(band.thickness, 1.5))
        )
        return
    path = _edge(band, 0)
    path.connectPath(_edge(band, band.thickness).toReversed())
    painter.fillPath(path, pen.brush(colour))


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
        room = QSizeF(width, 24 + rows * (92 if rows <= 40 else 30))
        size = self.taxonomy.laid_out(room).dag.size
        keys = pen.legend(None, QRectF(0, 0, size.width(), 0), self._keys(theme), theme, 12)
        return replace(self, room=room), size + QSizeF(0, keys)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        area = area.adjusted(0, pen.legend(painter, area, self._keys(theme), theme, 12), 0, 0)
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
