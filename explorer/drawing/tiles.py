"""A class in a row: its thumbnail, its name and its badges, none of which covers another."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter

from explorer.drawing import painting
from explorer.drawing.names import picture_or_name, wrapped_name
from explorer.drawing.page import smooth
from explorer.drawing.theme import Theme

LONGEST_LINE = 210.0
"""A name that needs more, even when wrapped, is shortened."""
_BADGE = 9


class TileStyle(NamedTuple):
    """What the tiles of one drawing share."""

    height: int
    side: int
    """Of the thumbnail."""
    beside: bool
    """Whether the name stands beside the thumbnail, and not below."""
    size: int
    lines: int
    room: int
    """A name that is wider is wrapped."""

    @classmethod
    def below_picture(cls, height: int, lines: int) -> "TileStyle":
        size = 10 + (height > 84)
        side = height - lines * (size + 1) - 4 - height // 20
        return cls(height, side, False, size, lines, max(side + 16, 64))

    @classmethod
    def beside_picture(cls, height: int) -> "TileStyle":
        size, room = (11, 72) if height >= 48 else (10, 56)
        return cls(
            height,
            height - 4 - height // 40 * 2,
            True,
            size,
            min((height - 1) // (size + 1), 3),
            room,
        )


class Shape(NamedTuple):
    """A tile's parts, from its own top left corner."""

    width: int
    picture: QRectF
    badges: float
    """Where they begin."""
    lines: tuple[str, ...]


@lru_cache(maxsize=20_000)
def shape_of(name: str, style: TileStyle, copies: int, wrong: bool) -> Shape:
    lines = wrapped_name(name, style.room, style.size, style.lines)
    text = min(max(painting.width_of(line, style.size) for line in lines), LONGEST_LINE)
    badges = painting.pill_width(f"×{copies}", _BADGE) + 2 if copies > 1 else 14 * wrong
    side = style.side
    if style.beside:
        picture = QRectF(3, (style.height - side) // 2, side, side)
        return Shape(math.ceil(side + text + badges + 13), picture, side + text + 10, lines)
    width = math.ceil(max(side + badges + 8, text + 8))
    left = int(min((width - side) / 2, width - side - badges - 3))
    return Shape(width, QRectF(left, 2 + style.height // 30, side, side), left + side + 2, lines)


@dataclass(frozen=True)
class Face:
    """All that decides how a tile looks, so that it can be painted once and kept."""

    name: str
    lines: tuple[str, ...]
    cover: bytes
    style: TileStyle
    copies: int
    wrong: bool
    folder: str
    """Its colour, if it has one."""

    def stamp(self, painter: QPainter, corner: QPointF, theme: Theme) -> None:
        """On a screen, at its usual zoom: one copy of pixels in place of a dozen strokes."""
        to_pixels = painter.deviceTransform()
        at = QPointF(to_pixels.map(corner).toPoint())
        painter.drawImage(to_pixels.inverted()[0].map(at), _stamp(self, theme, to_pixels.m11()))

    def paint(self, painter: QPainter, corner: QPointF, theme: Theme) -> None:
        style, shape = self.style, shape_of(self.name, self.style, self.copies, self.wrong)
        frame = shape.picture.translated(corner)
        painting.box(painter, frame, theme.ground)
        picture_or_name(painter, frame, self.cover, self.name, theme)
        painting.box(painter, frame, None, painting.stroke(theme.line))
        if self.folder:
            stripe = QRectF(frame.left() - 0.5, frame.bottom(), frame.width() + 1, 2.5)
            painting.box(painter, stripe, self.folder)
        badges = [(f"×{self.copies}", theme.postponed_ink)] * (self.copies > 1)
        badges += [("!", theme.wrong)] * self.wrong
        top = frame.center().y() - 6.5 * (len(badges) - 1) if style.beside else frame.top() + 6
        for index, (text, fill) in enumerate(badges):
            at = QPointF(corner.x() + shape.badges, top + 13 * index)
            painting.pill(painter, at, text, theme.ground, fill, fill, size=_BADGE)
        step = style.size + 1
        if style.beside:
            x, y = frame.right() + 5, frame.center().y() - step * (len(self.lines) - 1) / 2
        else:
            half = max(painting.width_of(line, style.size) for line in self.lines) / 2
            x, y = max(frame.center().x(), corner.x() + half + 3), frame.bottom() + 2 + step / 2
        for index, text in enumerate(self.lines):
            align = painting.LEFT if style.beside else painting.CENTRE
            painting.write(painter, x, y + index * step, text, style.size, theme.ink, align)


@lru_cache(maxsize=2_000)
def _stamp(face: Face, theme: Theme, density: float) -> QImage:
    width = shape_of(face.name, face.style, face.copies, face.wrong).width
    size = QSizeF(width + 1, face.style.height + 1) * density
    image = QImage(size.toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(density)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        smooth(painter)
        face.paint(painter, QPointF(), theme)
    return image
