"""What a picture of a taxonomy holds, at any size, and the figure that exports it."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QRegion

from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.outline import Branch, Outline, outline_of
from core.project.groups import titles_of_groups
from core.project.naming import Name
from explorer.drawing import painting
from explorer.drawing.dag import MARGIN, Dag, lay_out
from explorer.drawing.drawing import Drawing, Marks, paled
from explorer.drawing.painting import CENTRE, Key
from explorer.drawing.rows import Contents
from explorer.drawing.subject import Subject
from explorer.drawing.theme import LIGHT, SMALL, Theme

__all__ = ["Marks", "Taxonomy", "TaxonomyFigure"]


@dataclass(frozen=True, eq=False)
class Taxonomy:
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
    way: Sequence[ClassSet] = ()
    """The nodes that a descent has come to, and last its answer."""
    places: Mapping[int, int] | None = None
    """Given if it is of the user's own groups: by class, how far down it was last seen."""
    renamed: Mapping[int, str] = field(default_factory=dict)
    """What classes will be called after the next training."""
    coloured: bool = False
    """Whether a class shows the colour of its folder."""
    has_cover: Callable[[int], bool] = lambda _: True
    """Whether a class's picture can be had without decoding a file."""
    _dags: dict[object, Dag] = field(default_factory=dict, init=False)

    def laid_out(self, room: QSizeF, top: float = 0) -> Drawing:
        """`top` is left blank."""
        if (key := (room.toTuple(), top)) not in self._dags:
            self._dags.clear()
            self._dags[key] = lay_out(self.outline, self.contents, room, self.branches, top)
        return Drawing(self, self._dags[key])

    @property
    def is_laid_out(self) -> bool:
        return bool(self._dags)

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.picture)

    @cached_property
    def branches(self) -> list[Branch]:
        return self.outline.branches(self.titles.__contains__, self.places)

    @cached_property
    def titles(self) -> dict[int, Name | str]:
        """By node, of those that are drawn. Among the user's own groups no name is suggested."""
        project, picture, titles = self.project, self.picture, dict[int, Name | str]()
        own, barred = self.places is not None, picture.numbers if self.barred is None else self.barred
        names, groups = project.names_in(picture), titles_of_groups(project.parents) if own else {}
        for node, classes in enumerate(picture.sets):
            name = names.get(classes)
            if name and not (own and name.suggested):
                titles[node] = name
            elif groups.get(classes):
                titles[node] = Name(groups[classes])
            elif node in self.outline.members:
                titles[node] = self.renamed.get(classes[0], "") * (len(classes) == 1)
                titles[node] = titles[node] or project.title_of(classes, picture)
            elif node == 0:
                titles[node] = Name(project.title_of(classes, picture))
            elif classes in barred or classes in groups or self.is_terminal(classes):
                titles[node] = f"{len(classes):,}"
        return titles

    @cached_property
    def contents(self) -> Contents:
        project, sets, rows = self.project, self.picture.sets, self.outline.rows
        members = [tuple(sorted(self.outline.members[row])) for row in rows]
        ranked = dict(zip(rows, project.representatives(members), strict=True))
        expanded = {row for row in rows if sets[row] in self.expanded}
        near = sorted((own for own in self.way if self.way[-1][0] in own), key=len)
        leading = {row: near for row in rows if sets[row] in self.way[:-1] and sets[row] in near}
        names = [self.renamed.get(label, name) for label, name in enumerate(project.classes)]
        wrong = project.often_wrong()
        return Contents(tuple(names), ranked, self.titles, expanded, self.pinned, wrong, leading)

    def divides(self, classes: ClassSet) -> bool:
        return bool(self.whole.below(self.whole.numbers[classes]))

    def is_open(self, classes: ClassSet) -> bool:
        return bool(self.picture.below(self.picture.numbers[classes]))

    def levels_left(self, classes: ClassSet) -> float:
        """How many more decisions the depth allows from this node; negative past the end."""
        if self.depth is None:
            return float("inf")
        return self.depth - int(self.whole.depths[self.whole.numbers[classes]])

    def is_terminal(self, classes: ClassSet) -> bool:
        """Whether several classes compete here, with no more decisions."""
        left = self.levels_left(classes)
        ends = left > 0 and self.complete and not self.divides(classes)
        return len(classes) > 1 and (left == 0 or ends)

    @cached_property
    def folders(self) -> dict[str, int]:
        """The top folders that get a colour: the largest."""
        tops = Counter(above[0] for above in self.project.parents if above and self.coloured)
        largest = sorted(name for name, _ in tops.most_common(len(LIGHT.folders)))
        return {name: index for index, name in enumerate(largest)}

    def folder_keys(self, theme: Theme) -> list[Key]:
        return [painting.swatch(theme.folders[i], name) for name, i in self.folders.items()]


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
        size = self.taxonomy.laid_out(room).dag.size
        keys = painting.legend(None, QRectF(0, 0, size.width(), 0), self._keys(theme), theme, 12)
        return replace(self, room=room), size + QSizeF(0, keys)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        area = area.adjusted(0, painting.legend(painter, area, self._keys(theme), theme, 12), 0, 0)
        taxonomy = replace(self.taxonomy)  # The window may be laying out its own meanwhile.
        drawing = taxonomy.laid_out(self.room or area.size())
        size = drawing.dag.size
        if (scale := min(area.width() / size.width(), area.height() / size.height(), 1)) < 0.999:
            drawing = taxonomy.laid_out(area.size() / scale)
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
            return Key(
                lambda p, a: painting.write(p, *a.center().toTuple(), text, SMALL, ink, CENTRE),
                meaning,
            )

        def outlined(colour: str, meaning: str, width: float) -> Key:
            edge = painting.stroke(colour, 1.5)
            return Key(lambda p, area: painting.box(p, area, None, edge, 2), meaning, width)

        taxonomy, outline, sets = self.taxonomy, self.taxonomy.outline, self.taxonomy.picture.sets
        amber = any(self.marks.alpha < one.until for one in outline.shared.values())
        copied = sum(map(len, outline.members.values())) > len(sets[0])
        unused = any(taxonomy.levels_left(classes) < 0 for classes in sets)
        keys = (
            (amber, outlined(theme.postponed, "has two parents (postponed)", 14)),
            (copied, badge("×2", "drawn in two rows", theme.postponed_ink)),
            (any(map(taxonomy.is_terminal, sets)), outlined(theme.ink, "last step (terminal)", 5)),
            (unused, painting.swatch(paled(theme.ribbon, theme), "past the depth in use")),
            (taxonomy.contents.often_wrong, badge("!", "often wrong", theme.wrong)),
            (self.marks.paths, painting.swatch(theme.path, "the image's way")),
        )
        return [key for wanted, key in keys if wanted] + taxonomy.folder_keys(theme)
