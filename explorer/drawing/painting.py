"""What all figures share: the protocol, and a few ways of putting ink down."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product, starmap
from typing import NamedTuple, Protocol

from PIL import Image
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPaintEngine,
    QPainter,
    QPen,
)

from core.dataset.decode import THUMBNAIL_SIDE, Unreadable, decode
from core.exports.graphs import printable
from explorer.drawing.theme import Theme, typeface

Colour = str
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_WHOLE = Qt.AspectRatioMode.KeepAspectRatio


class Figure(Protocol):
    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None: ...


@lru_cache(maxsize=64)
def font(size: int, bold: bool = False, italic: bool = False) -> QFont:
    """Sized in pixels and unhinted, so that text is as wide at any zoom and in any format."""
    result = QFont(typeface())
    result.setPixelSize(size)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    result.setItalic(italic)
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return result


@lru_cache(maxsize=50_000)
def width_of(text: str, size: int, bold: bool = False, italic: bool = False) -> float:
    return QFontMetricsF(font(size, bold, italic)).horizontalAdvance(text)


@lru_cache(maxsize=50_000)
def shortened(text: str, room: float, size: int, bold: bool = False) -> str:
    """Cut in the middle: names that begin alike tend to differ at the end, and the other way."""
    if width_of(text, size, bold) <= room:
        return text
    return QFontMetricsF(font(size, bold)).elidedText(text, Qt.TextElideMode.ElideMiddle, room)


def wrapped(text: str, room: float, size: int) -> list[str]:
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and width_of(f"{lines[-1]} {word}", size) > room:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}" if lines[-1] else word
    return [shortened(line, room, size) for line in lines if line]


def write(
    painter: QPainter,
    x: float,
    y: float,
    text: str,
    size: int,
    colour: Colour,
    align: float = LEFT,
    bold: bool = False,
    italic: bool = False,
) -> None:
    """One line of plain text, centred on the height `y`."""
    painter.setFont(font(size, bold, italic))
    painter.setPen(stroke(colour))
    painter.drawText(
        QPointF(x - align * width_of(text, size, bold, italic), y + 0.36 * size), printable(text)
    )


def write_upright(
    painter: QPainter, x: float, y: float, text: str, size: int, colour: Colour, align: float = LEFT
) -> None:
    painter.save()
    painter.translate(x, y)
    painter.rotate(-90)
    write(painter, 0, 0, text, size, colour, align)
    painter.restore()


@lru_cache(maxsize=512)
def stroke(colour: Colour, width: float = 1, dashed: bool = False) -> QPen:
    """Never a cosmetic pen: other programs draw those wrongly in an SVG."""
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin)


@lru_cache(maxsize=512)
def brush(colour: Colour | None) -> QBrush:
    return QBrush(QColor(colour)) if colour else QBrush()


def box(
    painter: QPainter,
    area: QRectF,
    fill: Colour | None,
    edge: QPen | None = None,
    radius: float = 0,
) -> None:
    painter.setPen(edge or Qt.PenStyle.NoPen)
    painter.setBrush(brush(fill))
    if radius:
        painter.drawRoundedRect(area, radius, radius)
    else:
        painter.drawRect(area)


def dot(
    painter: QPainter, at: QPointF, radius: float, fill: Colour | None, edge: QPen | None = None
) -> None:
    box(painter, QRectF(at, at).adjusted(-radius, -radius, radius, radius), fill, edge, radius)


def line(painter: QPainter, x: float, y: float, to_x: float, to_y: float, edge: QPen) -> None:
    painter.setPen(edge)
    painter.drawLine(QPointF(x, y), QPointF(to_x, to_y))


def pill_width(text: str, size: int = 10) -> float:
    return width_of(text, size, True) + size * 0.8


def pill(
    painter: QPainter,
    at: QPointF,
    text: str,
    ink: Colour,
    fill: Colour,
    edge: Colour,
    align: float = LEFT,
    size: int = 10,
) -> None:
    width, height = pill_width(text, size), size + 4
    area = QRectF(at.x() - align * width, at.y() - height / 2, width, height)
    box(painter, area, fill, stroke(edge), height / 2)
    write(painter, area.center().x(), at.y(), text, size, ink, CENTRE, bold=True)


@lru_cache(maxsize=4_000)
def decoded(jpeg: bytes) -> QImage:
    """Kept, for what is painted again and again."""
    return read_thumbnail(jpeg)


def read_thumbnail(jpeg: bytes) -> QImage:
    """Null if it cannot be read. On a worker, Qt's own decoding can deadlock with the window."""
    try:
        return image_of(decode(jpeg, None))
    except Unreadable:
        return QImage()


def image_of(picture: Image.Image) -> QImage:
    image = QImage(picture.tobytes(), *picture.size, 3 * picture.width, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)  # With pixels of its own.


def picture(painter: QPainter, frame: QRectF, jpeg: bytes, rounding: float = 0) -> None:
    """All of a thumbnail, in the middle of a square frame. With corners rounded by a share of its
    side, it fills the frame.

    On a grid of pixels it is scaled once and kept: quicker, and smoother than the painter's.
    """
    if (image := decoded(jpeg)).isNull():
        return
    to_pixels = painter.deviceTransform()
    side = round(to_pixels.mapRect(frame).width())
    snaps = is_raster(painter) and 0 < side <= 2 * THUMBNAIL_SIDE and not to_pixels.isRotating()
    if snaps or rounding:
        image = _scaled(jpeg, side if snaps else THUMBNAIL_SIDE, rounding)
    area = QRectF(QPointF(), QSizeF(image.size()).scaled(frame.size(), _WHOLE))
    area.moveCenter(frame.center())
    if snaps:
        snapped = QRectF(to_pixels.map(area.topLeft()).toPoint(), image.size())
        area = to_pixels.inverted()[0].mapRect(snapped)
    painter.drawImage(area, image)


def framed(jpeg: bytes, side: int) -> QImage:
    """All of a thumbnail on a clear square, for where only an image will do."""
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        picture(painter, QRectF(image.rect()), jpeg)
    return image


@lru_cache(maxsize=2_000)
def _scaled(jpeg: bytes, side: int, rounding: float) -> QImage:
    """To fill a square, a photo is cropped. A thing on a plain ground gets more ground instead."""
    whole, image = decoded(jpeg), framed(b"", side)
    corners = starmap(whole.pixelColor, product((0, whole.width() - 1), (0, whole.height() - 1)))
    darkest, _, ground, lightest = sorted(corners, key=QColor.lightness)
    plain = ground.lightness() > 240 or lightest.lightness() - darkest.lightness() < 6
    mode = _WHOLE if plain or not rounding else Qt.AspectRatioMode.KeepAspectRatioByExpanding
    small = whole.scaled(side, side, mode, Qt.TransformationMode.SmoothTransformation)
    if not rounding:
        return small
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        box(painter, QRectF(image.rect()), ground.name(), radius=rounding * side)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceAtop)
        painter.drawImage((side - small.width()) // 2, (side - small.height()) // 2, small)
    return image


def is_raster(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.Raster


class Key(NamedTuple):
    """An entry of a legend: a mark, which paints itself into a box, and what it means."""

    mark: Callable[[QPainter, QRectF], None]
    text: str
    width: float = 14


def swatch(colour: Colour, text: str) -> Key:
    return Key(
        lambda painter, area: box(painter, area.adjusted(0, 2, 0, -2), colour, radius=2), text
    )


def legend(
    painter: QPainter | None, area: QRectF, keys: Sequence[Key], theme: Theme, size: int = 11
) -> float:
    """Flow the keys into lines, and return the height. Without a painter it only measures."""
    x, y, step = area.left(), area.top(), size + 7
    for key in keys:
        text = shortened(key.text, area.width() - key.width - 5, size)
        width = key.width + 5 + width_of(text, size)
        if x > area.left() and x + width > area.right():
            x, y = area.left(), y + step
        if painter:
            key.mark(painter, QRectF(x, y + step / 2 - 7, key.width, 14))
            write(painter, x + key.width + 5, y + step / 2, text, size, theme.muted)
        x += width + 14
    return y + step - area.top() if keys else 0
