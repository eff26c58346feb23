"""The most confused pairs of classes, each with its two pictures and its count."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from core.findings.confused import TopPairs
from explorer.drawing.names import fitted, picture_or_name
from explorer.drawing.painting import RIGHT, brush, width_of, write
from explorer.drawing.theme import BODY, GAP, MARGIN, SMALL, Theme
from explorer.plots.heatmap import Heatmap

_WIDTH, _ROW = 330, 46


def paint_pair(painter: QPainter, area: QRectF, pairs: TopPairs, index: int, theme: Theme) -> None:
    classes, labels, side = pairs.project.classes, pairs.labels(index), area.height() - 6
    painter.setBrush(brush(theme.ground))  # In a PDF, a picture is as faint as the last brush.
    for place, label in enumerate(labels):
        frame = QRectF(area.left() + place * (side + 2), area.top() + 3, side, side)
        picture_or_name(painter, frame, pairs.cover(label), classes[label], theme, 0.12)
    x, y, count = area.left() + 2 * side + 2 + GAP, area.center().y(), pairs.count(index)
    write(painter, area.right(), y, count, SMALL, theme.muted, RIGHT)
    room = area.right() - width_of(count, SMALL) - GAP - x
    if width_of(both := pairs.name(index), BODY) <= room:
        write(painter, x, y, both, BODY, theme.ink)
    else:
        names = [classes[label] for label in labels]
        size = BODY if all(width_of(name, BODY) <= room for name in names) else SMALL
        for name, at in zip(names, (y - 7.5, y + 7.5), strict=True):
            write(painter, x, at, fitted(name, classes, room, size)[0], size, theme.ink)


@dataclass(frozen=True)
class WithPairs:
    """The large view on a page: the heatmap, and the pairs beside it if the page is wide."""

    heatmap: Heatmap
    pairs: TopPairs

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        is_wide = area.width() > area.height() + _WIDTH
        rest = area.adjusted(0, GAP, -(_WIDTH + 2 * MARGIN) * is_wide, 0)
        self.heatmap.paint(painter, rest, theme)
        if is_wide:
            x, y = area.right() - _WIDTH, self.heatmap.frame(rest).top() + GAP
            write(painter, x, y, self.pairs.title, BODY, theme.ink, bold=True)
            for index in range(min(len(self.pairs), int((area.bottom() - y - MARGIN) / _ROW))):
                place = QRectF(x, y + MARGIN + index * _ROW, _WIDTH, _ROW)
                paint_pair(painter, place, self.pairs, index, theme)
