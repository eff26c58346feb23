"""A class in a row: its thumbnail, its name and its badges, none of which covers another."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter

from explorer.drawing import painting
from explorer.drawing.names import wrapped_name
from explorer.drawing.page import smooth
from explorer.drawing.theme import SMALL, Theme

LONGEST_LINE = 210.0
"""A name that needs more, even when wrapped, is shortened."""
ROUNDING = 0.15
"""Of a picture's corners, as a share of its side."""


class TileStyle(NamedTuple):
    """What the tiles of one drawing share."""

    height: int
    side: int
    """Of the thumbnail."""
    beside: bool
    """Whether the name stands beside the thumbnail, and not below."""
    lines: int
    room: int
    """A name that is wider is wrapped."""

    @classmethod
    def below_picture(cls, height: int, lines: int) -> "TileStyle":
        side = height - lines * (SMALL + 1) - 3 - max(height - 52, 0) // 5
        return cls(height, side, False, lines, max(side + 16, 70))

    @classmethod
    def beside_picture(cls, height: int) -> "TileStyle":
        return cls(height, height - height // 6, True, min(height // (SMALL + 1), 3), 68)


class Shape(NamedTuple):
    """A tile's parts, from its own top left corner."""

    width: int
    picture: QRectF
    name: QRectF
    lines: tuple[str, ...]
    badges: float
    """Where they begin."""


@lru_cache(maxsize=20_000)
def shape_of(name: str, style: TileStyle, copies: int, wrong: bool) -> Shape:
    lines = wrapped_name(name, style.room, SMALL, style.lines)
    text = min(max(painting.width_of(line, SMALL) for line in lines), LONGEST_LINE)
    badges = painting.width_of(f"×{copies}", SMALL) + 2 if copies > 1 else 12 * wrong
    side, tall = style.side, len(lines) * (SMALL + 1)
    if style.beside:
        picture = QRectF(3, (style.height - side) // 2, side, side)
        words = QRectF(side + 9, (style.height - tall) / 2, text, tall)
        width = math.ceil(words.right() + badges + 6)
        return Shape(width, picture, words, lines, words.right() + 3)
    width = math.ceil(max(side + 2 * badges, text) / 2) * 2 + 6
    picture = QRectF((width - side) // 2, 1, side, side)
    words = QRectF((width - text) / 2, side + 3, text, tall)
    return Shape(width, picture, words, lines, picture.right() + 3)


class Face(NamedTuple):
    """All that decides how a tile looks, so that it can be painted once and kept."""

    name: str
    lines: tuple[str, ...]
    cover: bytes
    style: TileStyle
    copies: int
    wrong: bool
    folder: str
    """Its colour, if it has one."""

    def paint(self, painter: QPainter, corner: QPointF, theme: Theme) -> None:
        shape = shape_of(self.name, self.style, self.copies, self.wrong)
        frame, words = shape.picture.translated(corner), shape.name.translated(corner)
        radius, side = ROUNDING * frame.width(), frame.width()
        if self.cover:
            painting.picture(painter, frame, self.cover, ROUNDING)
        else:  # A vector has no picture. Its initials and number stand for it.
            painting.box(painter, frame, theme.window, radius=radius)
            text = "".join(re.findall(r"\d+|(?<![^\W\d_])[^\W\d_]", self.name)).upper()[-3:]
            x, y = frame.center().toTuple()
            painting.write(painter, x, y, text, round(side / 3), theme.muted, painting.CENTRE, True)
        inner = frame.adjusted(0.5, 0.5, -0.5, -0.5)
        painting.box(painter, inner, None, painting.stroke(theme.line), radius)
        if self.folder:
            stripe = frame.adjusted(0, side - max(side // 8, 4), 0, 0)
            painting.box(painter, stripe, self.folder, radius=2)
        badges = [(f"×{self.copies}", theme.postponed_ink)] * (self.copies > 1)
        for index, (text, colour) in enumerate(badges + [("!", theme.wrong)] * self.wrong):
            x, y = corner.x() + shape.badges, frame.top() + 6 + SMALL * index
            painting.write(painter, x, y, text, SMALL, colour, bold=text == "!")
        align = painting.LEFT if self.style.beside else painting.CENTRE
        for index, text in enumerate(self.lines):
            x, y = words.left() + align * words.width(), words.top() + (index + 0.5) * (SMALL + 1)
            painting.write(painter, x, y, text, SMALL, theme.muted, align)


@lru_cache(maxsize=2_000)
def stamp_of(face: Face, theme: Theme, density: float) -> QImage:
    """For a screen at its usual zoom: one copy of pixels in place of a dozen strokes."""
    width = shape_of(face.name, face.style, face.copies, face.wrong).width
    size = QSizeF(width + 1, face.style.height + 2) * density
    image = QImage(size.toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(density)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        smooth(painter)
        face.paint(painter, QPointF(), theme)
    return image
