"""Painting a taxonomy: ribbons as wide as their classes are many, ending in rows of thumbnails."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPainterPath, QRegion

from core.curation.picture import Taxonomy
from core.hierarchy.graph import ClassSet
from core.project.summary import percentage
from explorer.drawing import painting
from explorer.drawing.dag import MARGIN, Dag, lay_out
from explorer.drawing.names import fitted
from explorer.drawing.painting import CENTRE, RIGHT, Key, box, stroke, write
from explorer.drawing.rows import Lane, Row, Tile
from explorer.drawing.theme import BODY, RADIUS, SMALL, Theme
from explorer.drawing.tiles import LONGEST_LINE, ROUNDING, Face, stamp_of

__all__ = ["Drawing", "Marks", "Taxonomy", "TaxonomyFigure"]


@dataclass(frozen=True)
class Marks:
    """What is lit up. None of it moves anything."""

    label: int | None = None
    node: ClassSet = ()
    """The selected classes. They need not be a node."""
    paths: Mapping[tuple[ClassSet, ClassSet], float] = field(default_factory=dict)
    """The branches of a descent, each with the probability of having come that way."""
    answer: int | None = None
    ends: Collection[ClassSet] = ()
    alpha: float = 0.0
    """It says which of a tree's straddlers are postponed, and so amber."""
    target: ClassSet = ()
    """The node on which a drag would land."""


class Drawing:
    """A taxonomy at one size."""

    def __init__(self, taxonomy: Taxonomy, dag: Dag) -> None:
        self.taxonomy, self.dag = taxonomy, dag
        self.lacking: set[int] = set()
        """The classes that were painted without their pictures, which are not at hand."""
        self._sets, self._shared = dag.picture.sets, dag.outline.shared
        self._postponed = taxonomy.postponed

    @classmethod
    def of(cls, taxonomy: Taxonomy, room: QSizeF, blank: float = 0) -> "Drawing":
        dag = lay_out(taxonomy.outline, taxonomy.contents, room, taxonomy.branches, blank)
        return cls(taxonomy, dag)

    def changed_by(self, alpha: float, other: float) -> Iterator[QRectF]:
        """Where the amber differs between two values of α."""
        low, high = sorted((alpha, other))
        turned = {label for label, one in self._shared.items() if low < one.until <= high}
        for row in self.dag.rows if turned else ():
            yield from (t.area.adjusted(-8, 0, 0, 0) for t in row.tiles if t.label in turned)
            yield from [row.cap] * bool(turned & row.hidden)
        for lane in self.dag.lanes:
            if low < max(self._shared[tile.label].until for tile in lane.tiles) <= high:
                upper, lower = (self.dag.bars[row] for row in lane.rows)
                yield from (upper | lower, lane.area)

    def paint(
        self, painter: QPainter, exposed: QRegion, theme: Theme, marks: Marks, live: bool = False
    ) -> None:
        """`live` is for the window, where rows can be clicked and are painted again and again."""

        def shows(area: QRectF, margin: float = 3) -> bool:
            return exposed.intersects(area.adjusted(-margin, -margin, margin, margin).toRect())

        dag, holders = self.dag, self._holders(marks)
        ribbons = [ribbon for ribbon in dag.ribbons if shows(ribbon.area, 10)]
        rows = [row for row in dag.rows if shows(row.area, dag.style.height + 3)]
        for row in (row for row in rows if shows(row.area, 2)):
            self._row(painter, row, theme, marks, live)
        for ribbon in ribbons:
            colour = theme.postponed if ribbon.branch.second else theme.ribbon
            used = self.taxonomy.levels_left(self._sets[ribbon.branch.via]) > 0
            painter.fillPath(
                ribbon.shape, painting.brush(colour if used else _paled(colour, theme))
            )
        for lane in dag.lanes:
            if shows(lane.area | dag.bars[lane.rows[0]] | dag.bars[lane.rows[1]]):
                self._lane(painter, lane, theme, marks)
        # The probability of having come each way, through any levels that are folded into it.
        steps = ((self._sets[one.branch.via], self._sets[one.branch.child]) for one in ribbons)
        reaches = list(zip(ribbons, map(marks.paths.get, steps), strict=True))
        for ribbon, reach in reaches:
            if reach is not None:
                width = 1.5 + 2.5 * (1 if math.isnan(reach) else reach)
                painter.strokePath(ribbon.line, stroke(theme.path, width))
            elif ribbon.branch.child in holders:
                painter.strokePath(ribbon.line, stroke(theme.accent, 2))
        is_node = len(marks.node) > 1 and marks.node in dag.picture.numbers
        lit = {marks.label, *(() if is_node else marks.node)}
        density = painter.device().devicePixelRatioF()
        stamped = live and not painter.transform().isScaling()
        for tile in (tile for row in rows for tile in row.tiles if shows(tile.area)):
            face = self._face(tile, theme, live)
            if stamped:
                painter.drawImage(tile.area.topLeft(), stamp_of(face, theme, density))
            else:
                face.paint(painter, tile.area.topLeft(), theme)
            colour = theme.postponed * self._postponed(tile.label, marks.alpha)
            colour = theme.path if tile.label == marks.answer else colour
            if colour := theme.accent if tile.label in lit else colour:
                box(painter, tile.picture, None, stroke(colour, 2.5), ROUNDING * dag.style.side)
        for node, bar in dag.bars.items():
            if shows(bar | dag.labels[node].area if node in dag.labels else bar, 8):
                self._bar(painter, node, theme, marks)
        for ribbon, reach in reaches:
            self._probability(painter, ribbon.end - QPointF(1, 0), reach, theme)
        for row in (row for row in rows if row.node in self.taxonomy.contents.leading):
            self._last_steps(painter, row, theme, marks)

    def _holders(self, marks: Marks) -> set[int]:
        """The nodes above the class that is lit, by way of each of its parents."""
        if (label := marks.label) is None:
            return set()
        rows = self._shared[label].rows if self._postponed(label, marks.alpha) else ()
        some = {label, *(self._sets[row][0] for row in rows if label not in self._sets[row])}
        return {node for node in self.dag.bars if not some.isdisjoint(self._sets[node])}

    def _probability(self, painter: QPainter, at: QPointF, p: float | None, theme: Theme) -> None:
        if p is not None and not math.isnan(p):
            painting.pill(painter, at, percentage(p), theme.ground, theme.path, theme.ground, RIGHT)

    def _last_steps(self, painter: QPainter, row: Row, theme: Theme, marks: Marks) -> None:
        """What is left of a descent lies within a row, from its title to its first tile."""
        if not (row.tiles and row.tiles[0].label == marks.answer):
            return
        picture = row.tiles[0].picture
        start, end, y = row.title.area.right() + 6, picture.left(), picture.center().y()
        painting.line(painter, start, y, end, y, stroke(theme.path, 3))
        last = [p for (_, child), p in marks.paths.items() if child == (marks.answer,)]
        if last and len(self._sets[row.node]) > 1:
            at = QPointF(end - 5, y) if end - start > 44 else picture.topRight() + QPointF(28, 5)
            self._probability(painter, at, max(last), theme)

    def _bar(self, painter: QPainter, node: int, theme: Theme, marks: Marks) -> None:
        bar, classes, label = self.dag.bars[node], self._sets[node], self.dag.labels.get(node)
        colour = theme.muted if self.taxonomy.levels_left(classes) < 0 else theme.ink
        colour = theme.accent if classes in (marks.node, marks.target) else colour
        if label and classes in (marks.node, marks.target):
            _wash(
                painter, (bar | label.area).adjusted(-5, -4, 5, 4), theme, classes == marks.target
            )
        elif label:
            box(painter, label.area, theme.ground)  # A second parent's line may pass.
        if self.taxonomy.is_terminal(classes):
            box(painter, bar, theme.ground, stroke(colour, 1.5), 2)
        else:
            box(painter, bar, colour, radius=2)
        if label:
            label.paint(painter, colour if label.bold else theme.muted, RIGHT, theme.muted)

    def _row(self, painter: QPainter, row: Row, theme: Theme, marks: Marks, live: bool) -> None:
        classes, node = self._sets[row.node], self.dag.picture.numbers.get(marks.node, 0)
        # A selected node may have no bar, so its rows show it.
        selected = classes == marks.node or (
            node not in self.dag.bars and {*classes} < {*marks.node}
        )
        if selected or classes == marks.target:
            _wash(painter, row.area.adjusted(0, -1, 0, 1), theme, classes == marks.target)
        row.title.paint(painter, theme.ink if row.title.bold else theme.muted, muted=theme.muted)
        more = f"+{len(row.hidden):,}" if row.hidden else ""
        if live and classes in self.taxonomy.expanded:
            more = "‹"
        elif live and (more or (selected and self.taxonomy.divides(classes))):
            more = f"{more} ›".strip()
        unseen, hiding = row.hidden & self._shared.keys(), marks.label in row.hidden
        x, y = row.cap.center().x(), row.title.area.center().y()
        colour, size = theme.accent if hiding else theme.muted, BODY if len(more) < 7 else SMALL
        write(painter, x, y, more, size, colour, CENTRE, hiding)
        if shared := sum(self._postponed(label, marks.alpha) for label in unseen):
            text, y = f"{shared:,}" + " shared" * (shared < 100), min(y + 14, row.cap.bottom() - 2)
            write(painter, x, y, text, SMALL, theme.postponed_ink, CENTRE)

    def _lane(self, painter: QPainter, lane: Lane, theme: Theme, marks: Marks) -> None:
        """A class that is not postponed keeps its place, with an arrow to its own row."""
        plain = [tile for tile in lane.tiles if not self._postponed(tile.label, marks.alpha)]
        amber, first = len(plain) < len(lane.tiles), lane.tiles[0].picture
        y, edge = first.center().y(), stroke(theme.postponed if amber else theme.ribbon, 2)
        for bar in (self.dag.bars[row] for row in lane.rows):
            x, path = bar.center().x(), QPainterPath(bar.center())
            path.lineTo(x, y + math.copysign(lane.area.height() / 2, bar.center().y() - y))
            path.quadTo(x, y, x + 30, y)
            path.lineTo(first.left() - (0 if amber else 12), y)
            painter.strokePath(path, edge)
        words, ink = ("in both", theme.postponed_ink) if amber else ("near both", theme.muted)
        write(painter, (x + 24 + first.left()) / 2, y - 9, words, SMALL, ink, CENTRE)
        for tile in plain:
            arrow = "↑" if self._shared[tile.label].rows[0] == lane.rows[0] else "↓"
            write(painter, tile.picture.left() - 1, y, arrow, SMALL, theme.muted, RIGHT)

    def _face(self, tile: Tile, theme: Theme, live: bool) -> Face:
        taxonomy, label, lines, colour = self.taxonomy, tile.label, tile.shape.lines, ""
        names, wrong = taxonomy.contents.classes, label in taxonomy.contents.often_wrong
        if tile.shape.name.width() >= LONGEST_LINE:
            lines = fitted(names[label], names, LONGEST_LINE, SMALL, self.dag.style.lines)
        if taxonomy.folders and (above := taxonomy.project.parents[label]):
            colour = dict(zip(taxonomy.folders, theme.folders, strict=False)).get(above[0], "")
        if lacks := live and not taxonomy.has_cover(label):
            self.lacking.add(label)
        cover = b"" if lacks else taxonomy.project.cover(label)
        return Face(names[label], lines, cover, self.dag.style, tile.copies, wrong, colour)


def folder_keys(taxonomy: Taxonomy, theme: Theme) -> list[Key]:
    return list(map(painting.swatch, theme.folders, taxonomy.folders))


def _wash(painter: QPainter, area: QRectF, theme: Theme, is_target: bool) -> None:
    box(painter, area, theme.accent_ground, stroke(theme.accent, 2) if is_target else None, RADIUS)


def _paled(colour: str, theme: Theme) -> str:
    """Opaque, so that ribbons are no darker where they overlap."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(theme.ground[1:]), strict=True)
    return "#" + bytes((own + ground) // 2 for own, ground in pairs).hex()


@dataclass(frozen=True)
class TaxonomyFigure:
    """A taxonomy with its legend, for export. What is too large for the area is scaled to fit."""

    taxonomy: Taxonomy
    marks: Marks = field(default_factory=Marks)
    room: QSizeF | None = None
    """What to lay it out for, if not the area that it is painted in."""

    def grown(self, width: float, theme: Theme) -> tuple["TaxonomyFigure", QSizeF]:
        """The figure with rows as tall as their number allows, and the size that it then needs."""
        rows = len(self.taxonomy.outline.rows) + len(self.taxonomy.outline.between)
        room = QSizeF(width, 2 * MARGIN + rows * (88 if rows <= 40 else 56))
        size = Drawing.of(self.taxonomy, room).dag.size
        keys = painting.legend(None, QRectF(0, 0, size.width(), 0), self._keys(theme), theme, 12)
        return replace(self, room=room), size + QSizeF(0, keys)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        area = area.adjusted(0, painting.legend(painter, area, self._keys(theme), theme, 12), 0, 0)
        drawing = Drawing.of(self.taxonomy, self.room or area.size())
        size = drawing.dag.size
        if (scale := min(area.width() / size.width(), area.height() / size.height(), 1)) < 0.999:
            drawing = Drawing.of(self.taxonomy, area.size() / scale)
            size = drawing.dag.size
            scale = min(area.width() / size.width(), area.height() / size.height())
        painter.save()
        painter.translate(area.left(), area.center().y() - scale * size.height() / 2)
        painter.scale(scale, scale)
        drawing.paint(painter, QRegion(QRectF(QPointF(), size).toRect()), theme, self.marks)
        painter.restore()

    def _keys(self, theme: Theme) -> list[Key]:
        """A page has no tooltips, so it says what each mark means."""

        def badge(text: str, meaning: str, ink: str) -> Key:
            return Key(lambda p, a: write(p, a.left(), a.center().y(), text, SMALL, ink), meaning)

        def outlined(colour: str, meaning: str, width: float) -> Key:
            return Key(lambda p, area: box(p, area, None, stroke(colour, 1.5), 2), meaning, width)

        taxonomy, outline, sets = self.taxonomy, self.taxonomy.outline, self.taxonomy.picture.sets
        amber = any(self.marks.alpha < one.until for one in outline.shared.values())
        copied = sum(map(len, outline.members.values())) > len(sets[0])
        unused = any(taxonomy.levels_left(classes) < 0 for classes in sets)
        keys = (
            (amber, outlined(theme.postponed, "has two parents (postponed)", 14)),
            (copied, badge("×2", "drawn in two rows", theme.postponed_ink)),
            (any(map(taxonomy.is_terminal, sets)), outlined(theme.ink, "last step (terminal)", 5)),
            (unused, painting.swatch(_paled(theme.ribbon, theme), "past the depth in use")),
            (taxonomy.contents.often_wrong, badge("!", "often wrong", theme.wrong)),
            (self.marks.paths, painting.swatch(theme.path, "the image's way")),
        )
        return [key for wanted, key in keys if wanted] + folder_keys(taxonomy, theme)
