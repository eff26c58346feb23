"""Counts as a chart: a bar for each batch, parted by the shares of its classes and groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from core.curation.counts import Counts, Stack
from core.dataset.short_names import ShortNames
from explorer.drawing import painting
from explorer.drawing.painting import CENTRE, RIGHT, width_of, write
from explorer.drawing.theme import BODY, GAP, LIGHT, RADIUS, SMALL, TIGHT, Theme

LEAST_ROW, _MOST_ROW = 24, 80
_NAMES = 0.28  # Of the width, at most.


@dataclass(frozen=True, eq=False)
class Stacks:
    counts: Counts
    parts: Sequence[Stack]
    chosen: int | None = None
    """The batch to mark."""

    def colour(self, part: int, theme: Theme) -> str:
        return theme.ribbon if self.parts[part].node is None else theme.series[part]

    def height(self, width: float, row: float = LEAST_ROW) -> float:
        return self._head(width) + row * len(self.counts.batches)

    def row(self, area: QRectF, batch: int) -> QRectF:
        head = self._head(area.width())
        step = min((area.height() - head) / len(self.counts.batches), _MOST_ROW)
        return QRectF(area.left(), area.top() + head + step * batch, area.width(), step)

    def at(self, area: QRectF, point: QPointF) -> tuple[int, int | None] | None:
        """The batch there, and the part of its bar."""
        first = self.row(area, 0)
        if not 0 <= (batch := int((point.y() - first.top()) // first.height())) < len(self._titles):
            return None
        pieces = self._pieces(self.row(area, batch), batch)
        return batch, next((part for part, piece in pieces if piece.contains(point)), None)

    def paint(
        self, painter: QPainter, area: QRectF, theme: Theme, seen: QRectF | None = None
    ) -> None:
        painting.legend(painter, area, self._keys(theme), theme)
        first, room = self.row(area, 0), self._margins(area.width())[0] - 2 * GAP
        for batch, title in enumerate(self._titles):
            row = first.translated(0, batch * first.height())
            if seen and not seen.intersects(row):
                continue
            if batch == self.chosen:
                painting.box(painter, row, theme.accent_ground, radius=RADIUS)
            y, name = row.center().y(), self._short.of(title, lambda t: width_of(t, BODY) <= room)
            write(painter, row.left() + GAP, y, name, BODY, theme.ink)
            total = f"{len(self.counts.rows[batch]):,}"
            write(painter, row.right() - GAP, y, total, SMALL, theme.muted, RIGHT)
            for part, piece in self._pieces(row, batch):
                painting.box(
                    painter, piece.adjusted(0, 0, -(piece.width() > 2), 0), self.colour(part, theme)
                )
                text = f"{self.parts[part].counts[batch]:,.0f}"
                if text != "0" and width_of(text, SMALL) + GAP <= piece.width():
                    ink = theme.ink if self.parts[part].node is None else theme.ground
                    write(painter, piece.center().x(), y, text, SMALL, ink, CENTRE)

    def _pieces(self, row: QRectF, batch: int) -> Iterator[tuple[int, QRectF]]:
        left, right = self._margins(row.width())
        bar = row.adjusted(left, TIGHT, -right, -TIGHT)
        x, total = bar.left(), sum(part.counts[batch] for part in self.parts)
        for number, part in enumerate(self.parts):
            if width := total and bar.width() * part.counts[batch] / total:
                yield number, QRectF(x, bar.top(), width, bar.height())
                x += width

    def _keys(self, theme: Theme) -> list[painting.Key]:
        return [
            painting.swatch(self.colour(n, theme), one.name) for n, one in enumerate(self.parts)
        ]

    def _head(self, width: float) -> float:
        return painting.legend(None, QRectF(0, 0, width, 0), self._keys(LIGHT), LIGHT) + GAP

    def _margins(self, width: float) -> tuple[float, float]:
        names, totals = self._widest
        return min(names, _NAMES * width) + 2 * GAP + 1, totals + 2 * GAP

    @cached_property
    def _widest(self) -> tuple[float, float]:
        longest, total = sorted(self._titles, key=len)[-20:], max(map(len, self.counts.rows))
        return max(width_of(title, BODY) for title in longest), width_of(f"{total:,}", SMALL)

    @cached_property
    def _titles(self) -> list[str]:
        return [*map(self.counts.title, range(len(self.counts.batches)))]

    @cached_property
    def _short(self) -> ShortNames:
        return ShortNames(self._titles)
