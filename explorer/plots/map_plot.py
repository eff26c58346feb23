"""The map: points that become thumbnails as one zooms, and a lasso."""

from collections import OrderedDict
from collections.abc import Callable, Mapping

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPolygonF
from PySide6.QtWidgets import QToolTip

from core.curation.map import inside
from core.runtime.arrays import Floats, Ints, members
from explorer.drawing import painting
from explorer.drawing.names import fitted
from explorer.drawing.theme import faded
from explorer.plots.colouring import Colouring
from explorer.plots.plot import Box, Plot, Step

_SIDE = 52  # Of a thumbnail, in pixels.
_ROOMY = 45  # Thumbnails show once points, if evenly spread, would be this many pixels apart.
_KEPT = 3_000  # Thumbnails.
_MOST_NAMES = 120
_REACH = 8


class MapPlot(Plot):
    """A point is known by its place in `positions`. A frame stamps all points into one image."""

    lassoed = Signal(object)
    pictures_wanted = Signal()

    def __init__(self) -> None:
        self.positions: Floats = np.empty((0, 2), np.float32)
        self.colouring = Colouring(np.empty(0, np.int64), [])
        self.tiles: dict[int, QRectF] = {}
        """The thumbnails of the last frame."""
        self.lacking: list[int] = []
        """Those of them that `take_pictures` has yet to bring."""
        self.lassoing = self.has_pictures = False
        self.tip_of: Callable[[int], str] = str
        self._pictures: OrderedDict[int, QImage] = OrderedDict()
        self._outline: list[QPointF] = []
        self._keys: list[painting.Key] = []
        self._names: list[tuple[int, int]] = []
        self._extent, self._fitted = QRectF(-1, -1, 2, 2), True
        super().__init__(Box(lockAspect=True, invertY=True))
        self.setAccessibleName("Map of the images")
        self.box.sigTransformChanged.connect(lambda: self.viewport().update())
        self.box.sigRangeChangedManually.connect(self._leave_fit)

    def show_points(self, positions: Floats, colouring: Colouring, *, fit: bool) -> None:
        if positions is not self.positions:
            self._pictures.clear()
            self.tiles, self.lacking = {}, []
        self.positions, self.colouring = positions, colouring
        kinds, keys = colouring.kinds, colouring.keys
        counts = np.bincount(kinds, minlength=len(keys))
        self._order = np.argsort(kinds > 0 if colouring.named_in_place else kinds, kind="stable")
        self._x, self._y = positions[self._order].T.copy()
        self._inks = np.array([QColor(c).rgba() for _, c in keys], np.uint32)[kinds[self._order]]
        listed = [0] if colouring.named_in_place else [*range(1, len(keys)), 0]
        self._keys = [
            painting.swatch(keys[kind][1], f"{keys[kind][0]} ({counts[kind]:,})")
            for kind in listed
            if keys and counts[kind]
        ]
        self._names = []
        if colouring.named_in_place:
            named = sorted(enumerate(members(kinds, len(keys))), key=lambda one: -len(one[1]))
            self._names = [(k, _heart(positions, own)) for k, own in named if k and len(own)]
        self._named = positions[[place for _, place in self._names]]
        if len(positions):
            low, high = positions.min(axis=0) - 1, positions.max(axis=0) + 1
            self._extent = QRectF(*low.tolist(), *(high - low).tolist())
            far = 8 * float((high - low).max())
            self.box.setLimits(minXRange=0.05, minYRange=0.05, maxXRange=far, maxYRange=far)
        self._fitted |= fit
        self.arrange()
        self.viewport().update()

    def take_pictures(self, pictures: Mapping[int, QImage]) -> None:
        self._pictures.update(pictures)
        self.lacking = [place for place in self.lacking if place not in pictures]
        while len(self._pictures) > _KEPT:
            self._pictures.popitem(last=False)
        self.viewport().update()

    @property
    def picture_side(self) -> int:
        return int(_SIDE * self.devicePixelRatioF())

    def arrange(self) -> None:
        legend = painting.legend(None, self.area.adjusted(8, 0, -8, 0), self._keys, self.theme)
        self.box.setGeometry(self.area.adjusted(0, 0, 0, -legend - 4))
        if self._fitted:
            self.fit()

    def fit(self) -> None:
        self._fitted = True
        self.box.setRange(self._extent, padding=0.05)

    def restyle(self) -> None:
        self.viewport().update()

    def _leave_fit(self) -> None:
        self._fitted = False

    def _projection(self) -> tuple[float, float, float]:
        """Pixels to a unit of the map, and where its origin is."""
        origin = self.on_screen(0, 0)
        return self.on_screen(1, 0).x() - origin.x(), origin.x(), origin.y()

    def annotations(self) -> Step:
        return self._paint if len(self.positions) else self.nothing_yet()

    def _paint(self, painter: QPainter) -> None:
        frame, theme = self.box.geometry(), self.theme
        scale, left, top = self._projection()
        x, y = self._x * scale + left, self._y * scale + top
        spacing = scale * (self._extent.width() * self._extent.height() / len(x)) ** 0.5
        painter.save()
        painter.setClipRect(frame)
        painter.drawImage(0, 0, self._dots(x, y, float(np.clip(spacing / 5, 1, 3.6))))
        self.tiles = self._tiles(x, y) if self.has_pictures and spacing > _ROOMY else {}
        self._paint_tiles(painter)
        self._paint_names(painter, self._named * scale + (left, top), frame)
        if self._outline:
            painter.setPen(painting.stroke(theme.accent, 1.5))
            painter.setBrush(painting.brush(faded(theme.accent, 0.15)))
            painter.drawPolygon(QPolygonF(self._outline), Qt.FillRule.WindingFill)
        painter.restore()
        below = QRectF(frame.left() + 8, frame.bottom() + 2, frame.width() - 16, 0)
        painting.legend(painter, below, self._keys, theme)

    def _dots(self, x: Floats, y: Floats, radius: float) -> QImage:
        density = self.devicePixelRatioF()
        reach = int(radius * density)
        width, height = (int(side * density) + 2 * reach for side in self.size().toTuple())
        x, y = x * density, y * density
        seen = (x >= reach) & (x < width - reach) & (y >= reach) & (y < height - reach)
        down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
        disc = (down * width + across)[down**2 + across**2 <= (radius * density) ** 2]
        centres = y[seen].astype(np.int64) * width + x[seen].astype(np.int64)
        image = QImage(width, height, QImage.Format.Format_RGB32)
        image.fill(QColor(self.theme.ground))
        np.frombuffer(image.bits(), np.uint32)[centres[:, None] + disc] = self._inks[seen, None]
        image.setDevicePixelRatio(density)
        return image

    def _tiles(self, x: Floats, y: Floats) -> dict[int, QRectF]:
        """One to a cell of a grid that is fixed to the map, so that panning changes none."""
        scale, left, top = self._projection()
        cell = scale * 2 ** (np.ceil(3 * np.log2((_SIDE + 6) / scale)) / 3)
        seen = np.flatnonzero(
            (x > -cell) & (x < self.width() + cell) & (y > -cell) & (y < self.height() + cell)
        )
        at = self.positions[self._order[seen]] * (scale / cell)
        cells = np.floor(at)
        off = at - cells - 0.5
        backdrop = self.colouring.kinds[self._order[seen]] == 0
        best = np.argsort((off**2).sum(axis=1) + backdrop)
        best = best[np.unique(cells[best] @ (1, 1j), return_index=True)[1]]
        slack = (cell - _SIDE - 6) / 2
        middles = (cells[best] + 0.5) * cell + np.clip(off[best] * cell, -slack, slack)
        corners = np.rint(middles + np.array([left, top]) - _SIDE / 2).tolist()
        places = self._order[seen[best]].tolist()
        return {p: QRectF(a, b, _SIDE, _SIDE) for p, (a, b) in zip(places, corners, strict=True)}

    def _paint_tiles(self, painter: QPainter) -> None:
        self.lacking = [place for place in self.tiles if place not in self._pictures]
        for place, tile in self.tiles.items():
            if (picture := self._pictures.get(place)) is not None and not picture.isNull():
                self._pictures.move_to_end(place)
                colour = self.colouring.keys[self.colouring.kinds[place]][1]
                painter.fillRect(tile.adjusted(-2, -2, 2, 2), painting.brush(colour))
                painter.drawImage(tile, picture)
        if self.lacking:
            self.pictures_wanted.emit()

    def _paint_names(self, painter: QPainter, at: Floats, frame: QRectF) -> None:
        """The largest first; one that would cover another waits for a closer zoom."""
        taken, names = np.empty((0, 3)), tuple(name for name, _ in self.colouring.keys)
        seen = ((at > 8) & (at < (frame.right(), frame.bottom() - 8))).all(axis=1)
        for index in np.flatnonzero(seen)[: 2 * _MOST_NAMES].tolist():
            name, colour = self.colouring.keys[self._names[index][0]]
            (name,) = fitted(name, names, 150, 10, bold=True)
            half, (x, y) = painting.pill_width(name) / 2 + 2, at[index].tolist()
            x, y = min(max(x, frame.left() + half), frame.right() - half), max(y - 14, 10)
            if not (
                (abs(taken[:, 0] - x) < taken[:, 2] + half) & (abs(taken[:, 1] - y) < 17)
            ).any():
                taken = np.vstack([taken, (x, y, half)])
                area = QRectF(round(x - half + 2), round(y - 7), round(2 * half - 4), 14)
                painter.fillRect(area, painting.brush(faded(self.theme.ground, 0.8)))
                painter.fillRect(area.adjusted(0, 13, 0, 1), painting.brush(colour))
                painting.write(painter, x, y - 1, name, 10, self.theme.ink, painting.CENTRE, True)
            if len(taken) == _MOST_NAMES:
                break

    def place_at(self, at: QPointF) -> int | None:
        if not len(self.positions):
            return None
        if hit := [place for place, tile in self.tiles.items() if tile.contains(at)]:
            return hit[0]
        gaps = np.hypot(*(self._in_pixels() - (at.x(), at.y())).T)
        return int(gaps.argmin()) if gaps.min() <= _REACH else None

    def _in_pixels(self) -> Floats:
        """Where each point is seen: one that has a thumbnail is at its middle."""
        scale, left, top = self._projection()
        at: Floats = self.positions * scale + (left, top)
        for place, tile in self.tiles.items():
            at[place] = tile.center().x(), tile.center().y()
        return at

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return bool(super().viewportEvent(event))
        place = self.place_at(QPointF(event.pos()))
        QToolTip.showText(event.globalPos(), "" if place is None else self.tip_of(place), self)
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        wanted = self.lassoing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if wanted and event.button() == Qt.MouseButton.LeftButton:
            self._outline = [event.position()]
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._outline:
            super().mouseMoveEvent(event)
        elif (event.position() - self._outline[-1]).manhattanLength() > 3:
            self._outline.append(event.position())
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._outline:
            super().mouseReleaseEvent(event)
            return
        outline, self._outline = np.array([(p.x(), p.y()) for p in self._outline]), []
        self.viewport().update()
        if len(places := np.flatnonzero(inside(self._in_pixels(), outline))):
            self.lassoed.emit(places)


def _heart(positions: Floats, places: Ints) -> int:
    """The point in the thick of these. Their mean may lie between two clusters."""
    some = places[:: len(places) // 40 + 1]
    gaps = np.linalg.norm(positions[some, None] - positions[some], axis=2)
    return int(some[np.sqrt(gaps).sum(axis=1).argmin()])
