"""The taxonomy: ribbons as wide as their classes are many, ending in rows of thumbnails."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPainterPath

from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.outline import Outline, outline_of
from core.project.naming import Name
from core.project.summary import percentage
from explorer.drawing import painting
from explorer.drawing.dag import MARGIN, Dag, Ribbon, lay_out
from explorer.drawing.names import fitted
from explorer.drawing.painting import CENTRE, RIGHT, Key
from explorer.drawing.rows import GAP, Contents, Lane, Row, Tile
from explorer.drawing.subject import Subject
from explorer.drawing.theme import LIGHT, Theme, faded
from explorer.drawing.tiles import LONGEST_LINE, Face


@dataclass(frozen=True)
class Marks:
    """What is lit up. None of it moves anything."""

    label: int | None = None
    node: ClassSet = ()
    paths: Mapping[tuple[ClassSet, ClassSet], float] = field(default_factory=dict)
    """The branches of a descent, each with the probability of having come that way."""
    answer: int | None = None
    ends: Collection[ClassSet] = ()
    alpha: float = 0.0
    """It says which of a tree's straddlers are postponed, and so amber."""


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
    barred: Collection[ClassSet] | None = None
    """The nodes that have a bar though they have no name. None for all."""

    def laid_out(self, room: QSizeF) -> "Drawing":
        return Drawing(self, lay_out(self.outline, self._contents, room))

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.picture)

    @cached_property
    def _contents(self) -> Contents:
        project, picture, outline = self.project, self.picture, self.outline
        names, titles = project.names_in(picture), dict[int, Name | str]()
        for node, classes in enumerate(picture.sets):
            if name := names.get(classes):
                titles[node] = name
            elif node in outline.members:
                titles[node] = project.title_of(classes, picture)
            elif node == 0:
                titles[node] = Name(project.title_of(classes, picture))
            elif self.barred is None or classes in self.barred or self.is_terminal(classes):
                titles[node] = f"{len(classes):,}"
        rows = [tuple(sorted(outline.members[row])) for row in outline.rows]
        ranked = dict(zip(outline.rows, project.representatives(rows), strict=True))
        expanded = {row for row in outline.rows if picture.sets[row] in self.expanded}
        return Contents(project.classes, ranked, titles, expanded, self.pinned, self.often_wrong)

    def divides(self, classes: ClassSet) -> bool:
        return bool(self.whole.below(self.whole.numbers[classes]))

    def levels_left(self, classes: ClassSet) -> float:
        """How many more decisions the depth allows from this node; negative past the end."""
        depth = self.whole.depths[self.whole.numbers[classes]]
        return float("inf") if self.depth is None else self.depth - int(depth)

    def is_terminal(self, classes: ClassSet) -> bool:
        """Whether several classes compete here, with no more decisions."""
        left = self.levels_left(classes)
        ends = left > 0 and self.complete and not self.divides(classes)
        return len(classes) > 1 and (left == 0 or ends)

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

        def amber(painter: QPainter, area: QRectF) -> None:
            edge = painting.stroke(theme.postponed, 2)
            painting.box(painter, area.adjusted(1, 1, -1, -1), theme.postponed_ground, edge, 3)

        keys, sets, brown = [], self.picture.sets, theme.postponed_ink
        if self.outline.shared:
            keys.append(Key(amber, "has two parents (postponed)"))
        if sum(map(len, self.outline.members.values())) > len(sets[0]):
            keys.append(badge("×2", "drawn in two rows", theme.ground, brown, brown))
        if any(map(self.is_terminal, sets)):
            keys.append(Key(terminal, "last step (terminal)", 6))
        if any(self.levels_left(classes) < 0 for classes in sets):
            keys.append(painting.swatch(_paled(theme.ribbon, theme), "past the depth in use"))
        if self.often_wrong:
            keys.append(badge("!", "often wrong", theme.ground, theme.wrong, theme.wrong))
        if descent:
            keys.append(painting.swatch(theme.path, "the image's way"))
        return keys + [_folder_key(theme.folders[i], name) for name, i in self.folders.items()]


def _folder_key(colour: str, name: str) -> Key:
    return Key(
        lambda painter, area: painting.box(painter, area.adjusted(0, 5, 0, -5), colour), name
    )


class Drawing:
    """A taxonomy at one size."""

    def __init__(self, taxonomy: Taxonomy, dag: Dag) -> None:
        self.taxonomy, self.dag = taxonomy, dag
        self._sets, self._shared = dag.picture.sets, dag.outline.shared

    def postponed(self, label: int, alpha: float) -> bool:
        return label in self._shared and alpha < self._shared[label].until

    def paint(
        self, painter: QPainter, exposed: QRectF, theme: Theme, marks: Marks, live: bool = False
    ) -> None:
        """`live` is for the window, where rows can be clicked and are painted again and again."""
        dag, margin = self.dag, max(self.dag.style.height, 70)
        near = exposed.adjusted(0, -margin, 0, margin)
        ribbons = [
            ribbon
            for ribbon in dag.ribbons
            if min(ribbon.start.y(), ribbon.end.y()) - ribbon.thickness < near.bottom()
            and max(ribbon.start.y(), ribbon.end.y()) + ribbon.thickness > near.top()
        ]
        for ribbon in sorted(ribbons, key=lambda ribbon: ribbon.branch.second):
            self._ribbon(painter, ribbon, theme)
        holders = self._holders(marks)
        for ribbon in ribbons:
            if (reach := self._reach(ribbon, marks)) is not None:
                edge = painting.stroke(theme.path, 1.5 + 3 * (1 if math.isnan(reach) else reach))
                painter.strokePath(ribbon.line(), edge)
            if ribbon.branch.child in holders:
                painter.strokePath(ribbon.line(), painting.stroke(theme.accent, 2))
        rows = [row for row in dag.rows if row.area.intersects(near)]
        for row in rows:
            self._card(painter, row, theme, marks, row.node in holders, live)
        for lane in dag.lanes:
            if lane.area.top() < near.bottom() and lane.area.bottom() > near.top():
                self._lane(painter, lane, theme, marks)
        stamped = live and painter.transform().m11() == 1
        for tile in (tile for row in rows for tile in row.tiles if tile.area.intersects(exposed)):
            self._tile(painter, tile, theme, marks, stamped)
        for node, bar in dag.bars.items():
            if bar.bottom() > near.top() and bar.top() < near.bottom():
                self._bar(painter, node, theme, marks)
        for ribbon in ribbons:
            if (reach := self._reach(ribbon, marks)) is not None and not math.isnan(reach):
                text, at = percentage(reach), ribbon.end - QPointF(1, 0)
                painting.pill(painter, at, text, theme.ground, theme.path, theme.ground, RIGHT, 9)

    def _holders(self, marks: Marks) -> set[int]:
        """The nodes above the class that is lit, by way of each of its parents."""
        if (label := marks.label) is None:
            return set()
        holders = {node for node in self.dag.bars if label in self._sets[node]}
        for node in self._shared[label].rows if self.postponed(label, marks.alpha) else ():
            while node:
                holders.add(node)
                node = self.dag.outline.parents[node][0]
        return holders

    def _reach(self, ribbon: Ribbon, marks: Marks) -> float | None:
        """The probability of having come this way, through any levels that are folded into it."""
        step = self._sets[ribbon.branch.via], self._sets[ribbon.branch.child]
        return marks.paths.get(step) if marks.paths else None

    def _ribbon(self, painter: QPainter, ribbon: Ribbon, theme: Theme) -> None:
        """Its middle is drawn too, since a ribbon grows thin where it is steep."""
        used = self.taxonomy.levels_left(self._sets[ribbon.branch.via]) > 0
        colour = theme.postponed if ribbon.branch.second else theme.ribbon
        colour = colour if used else _paled(colour, theme)
        if ribbon.thickness > 3:
            painter.fillPath(ribbon.shape(), painting.brush(colour))
        painter.strokePath(ribbon.line(), painting.stroke(colour, 2.5))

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
        if label := self.dag.labels.get(node):
            painting.box(painter, label.area, theme.ground)  # A second parent's line may pass.
            label.paint(painter, colour if label.bold else theme.muted, RIGHT, theme.muted)

    def _card(
        self, painter: QPainter, row: Row, theme: Theme, marks: Marks, holds: bool, live: bool
    ) -> None:
        classes, edge = self._sets[row.node], painting.stroke(theme.ribbon)
        if classes in marks.ends:
            edge = painting.stroke(theme.path, 2)
        elif holds or (marks.node and self._is_under(row.node, marks.node)):
            edge = painting.stroke(theme.accent, 1.5)
        painting.box(painter, row.area.adjusted(0.5, 0.5, -0.5, -0.5), theme.card, edge, 6)
        row.title.paint(painter, theme.ink if row.title.bold else theme.muted, muted=theme.muted)
        unseen = row.hidden & self._shared.keys()
        shared = sum(self.postponed(label, marks.alpha) for label in unseen)
        more = f"+{len(row.hidden):,}" if row.hidden else ""
        more = f"{more} {'›' * (live and self.taxonomy.divides(classes))}".strip()
        x, y, hiding = row.cap.center().x(), row.cap.center().y(), marks.label in row.hidden
        if more:
            colour, size = theme.accent if hiding else theme.muted, 12 if len(more) < 7 else 10
            painting.write(painter, x, y - 5 * bool(unseen), more, size, colour, CENTRE, hiding)
        if shared:
            text = f"{shared:,} shared" if shared < 100 else f"{shared:,}"
            painting.write(painter, x, y + 7, text, 9, theme.postponed_ink, CENTRE)

    def _is_under(self, row: int, classes: ClassSet) -> bool:
        """A selected node may have no bar, so its rows show it."""
        above, parents = self.dag.picture.numbers.get(classes), self.dag.outline.parents
        if above is None or above in self.dag.bars:
            return row == above
        while row and row != above:
            row = parents[row][0]
        return row == above

    def _lane(self, painter: QPainter, lane: Lane, theme: Theme, marks: Marks) -> None:
        """A class that is not postponed keeps its place, on a tab of its own row."""
        amber = [tile for tile in lane.tiles if self.postponed(tile.label, marks.alpha)]
        for tile in (tile for tile in lane.tiles if tile not in amber):
            up = self._shared[tile.label].rows[0] == lane.rows[0]
            left, width = round(tile.area.left()) + 0.5, round(tile.area.width()) - 1
            seam = QRectF(left - 1, 0, width + 2, 8)
            seam.moveTop(lane.area.top() - GAP - 9 if up else lane.area.bottom() + GAP + 1)
            tab = QRectF(left, lane.area.top() + 0.5, width, lane.area.height() - 1)
            tab |= seam.adjusted(1, 1, -1, -1)
            painting.box(painter, tab, theme.card, painting.stroke(theme.ribbon), 5)
            painting.box(painter, seam, theme.card)
        if not amber:
            return
        y, end = lane.area.center().y(), amber[0].area.left()
        for tile in amber:
            painting.box(painter, tile.area, theme.postponed_ground, radius=6)
        for bar in (self.dag.bars[row] for row in lane.rows):
            x = bar.center().x()
            turn = y + math.copysign(lane.area.height() / 2, bar.center().y() - y)
            path = QPainterPath(bar.center())
            path.lineTo(x, turn)
            path.quadTo(x, y, x + 28, y)
            path.lineTo(end, y)
            painter.strokePath(path, painting.stroke(theme.postponed, 2.2))
        painting.write(painter, end - 8, y - 8, "in both", 10, theme.postponed_ink, RIGHT)

    def _tile(
        self, painter: QPainter, tile: Tile, theme: Theme, marks: Marks, stamped: bool
    ) -> None:
        taxonomy, project, label = self.taxonomy, self.taxonomy.project, tile.label
        name, style, lines = project.classes[label], self.dag.style, tile.shape.lines
        light = theme.path if label == marks.answer else theme.accent * (label == marks.label)
        if light:
            painting.box(painter, tile.area, faded(light, 0.18), radius=6)
        if any(painting.width_of(line, style.size) > LONGEST_LINE for line in lines):
            lines = fitted(name, project.classes, LONGEST_LINE, style.size, style.lines)
        above = project.parents[label]
        folder = taxonomy.folders.get(above[0]) if above else None
        colour = "" if folder is None else theme.folders[folder]
        wrong = label in taxonomy.often_wrong
        face = Face(name, lines, project.cover(label), style, tile.copies, wrong, colour)
        (face.stamp if stamped else face.paint)(painter, tile.corner, theme)
        if frame := light or theme.postponed * self.postponed(label, marks.alpha):
            painting.box(painter, tile.picture, None, painting.stroke(frame, 2.5), 2)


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
        room = QSizeF(width, 2 * MARGIN + rows * (88 if rows <= 40 else 52))
        size = self.taxonomy.laid_out(room).dag.size
        keys = painting.legend(None, QRectF(0, 0, size.width(), 0), self._keys(theme), theme, 12)
        return replace(self, room=room), size + QSizeF(0, keys)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        area = area.adjusted(0, painting.legend(painter, area, self._keys(theme), theme, 12), 0, 0)
        drawing = self.taxonomy.laid_out(self.room or area.size())
        size = drawing.dag.size
        if (scale := min(area.width() / size.width(), area.height() / size.height(), 1)) < 0.999:
            drawing = self.taxonomy.laid_out(area.size() / scale)
            size = drawing.dag.size
            scale = min(area.width() / size.width(), area.height() / size.height())
        painter.save()
        painter.translate(area.left(), area.center().y() - scale * size.height() / 2)
        painter.scale(scale, scale)
        drawing.paint(painter, QRectF(QPointF(), size), theme, self.marks)
        painter.restore()

    def _keys(self, theme: Theme) -> list[Key]:
        return self.taxonomy.keys(theme, bool(self.marks.paths))
