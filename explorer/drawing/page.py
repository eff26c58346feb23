"""A figure under a title, as a PNG, SVG or PDF file."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import shiboken6
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from core.exports.graphs import printable
from core.runtime.atomic import replacing
from core.runtime.errors import Refusal
from explorer.drawing import painting
from explorer.drawing.theme import LIGHT, SMALL, TITLE, Theme

FORMATS = (".png", ".svg", ".pdf")
SLIDE = QSizeF(1440, 810)

MARGIN = 20
_MOST_PIXELS, _LONGEST_SIDE = 150e6, 32_000
_LONGEST_PAGE = 14_400  # Points: what PDF readers must accept.

T = TypeVar("T", QPainter, QSvgGenerator)


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    figure: painting.Figure
    size: QSizeF
    """In the figure's own units, which are pixels on a screen."""
    zoom: float = 1.5
    """Pixels of a PNG for each unit."""
    theme: Theme = LIGHT

    @classmethod
    def around(cls, title: str, subtitle: str, figure: painting.Figure, inner: QSizeF) -> "Page":
        """The page that leaves the figure just this much room."""
        head = _head(subtitle, inner.width())
        size = QSizeF(
            math.ceil(inner.width()) + 2 * MARGIN, math.ceil(inner.height() + head) + MARGIN
        )
        return cls(title, subtitle, figure, size)

    def image(self) -> QImage:
        width, height = self.size.width(), self.size.height()
        zoom = min(
            self.zoom,
            math.sqrt(_MOST_PIXELS / (width * height)),
            _LONGEST_SIDE / max(width, height),
        )
        if zoom < min(self.zoom, 0.75):
            raise Refusal("This picture is too large for a PNG to be legible. Export it as SVG.")
        image = QImage((self.size * zoom).toSize(), QImage.Format.Format_RGB32)
        self._paint(image, zoom)
        return image

    def save(self, path: Path) -> None:
        if path.suffix.lower() not in FORMATS:
            raise Refusal(f"{path} should end in {', '.join(FORMATS)}.")
        content = self.content(path.suffix.lower())
        with replacing(path) as file:
            file.write(content)

    def content(self, ending: str) -> bytes:
        if ending == ".svg":
            return self._svg()
        buffer = QBuffer()
        buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        if ending == ".png":
            self.image().save(buffer, "PNG")  # type: ignore[call-overload]
        else:
            longest = max(self.size.width(), self.size.height())
            scale = min(0.75 * self.zoom, _LONGEST_PAGE / longest)
            pdf = QPdfWriter(buffer)
            pdf.setTitle(self.title)
            pdf.setResolution(72)
            exact = QPageSize.SizeMatchPolicy.ExactMatch
            pdf.setPageSize(QPageSize(self.size * scale, QPageSize.Unit.Point, "", exact))
            pdf.setPageMargins(QMarginsF())
            self._paint(pdf, scale)
        return bytes(buffer.data().data())

    def _svg(self) -> bytes:
        """By way of a file: Qt would ask a buffer of ours for the GIL while it holds a lock."""
        with TemporaryDirectory() as folder:
            with _deleting(QSvgGenerator()) as svg:
                svg.setFileName(str(file := Path(folder, "page.svg")))
                svg.setResolution(96)
                svg.setSize((self.size * self.zoom).toSize())
                svg.setViewBox(QRectF(0, 0, self.size.width(), self.size.height()))
                svg.setTitle(printable(self.title))
                svg.setDescription(printable(self.subtitle))
                self._paint(svg, 1)
            content = file.read_bytes()
        if not content.rstrip().endswith(b"</svg>"):  # Qt reports no failed write.
            raise Refusal(f"There is no room in {Path(folder).parent} to draw the SVG.")
        # A reader that lacks our font needs one that is no wider.
        others = rb"Arial, Helvetica, DejaVu Sans Condensed, sans-serif"
        return re.sub(rb'(\sfont-family="[^"]+)"', rb'\1, %s"' % others, content)

    def _paint(self, device: QPaintDevice, scale: float) -> None:
        theme, width = self.theme, self.size.width() - 2 * MARGIN
        with _deleting(QPainter(device)) as painter:
            smooth(painter)
            painter.scale(scale, scale)
            page = QRectF(0, 0, self.size.width(), self.size.height())
            painter.fillRect(page.adjusted(0, 0, 1, 1), theme.ground)
            title = painting.shortened(self.title, width, TITLE, True)
            painting.write(painter, MARGIN, 28, title, TITLE, theme.ink, bold=True)
            for index, line in enumerate(painting.wrapped(self.subtitle, width, SMALL)):
                painting.write(painter, MARGIN, 50 + 17 * index, line, SMALL, theme.muted)
            head = _head(self.subtitle, width) if self.title or self.subtitle else MARGIN
            self.figure.paint(painter, page.adjusted(MARGIN, head, -MARGIN, -MARGIN), theme)


@contextmanager
def _deleting(thing: T) -> Iterator[T]:
    """Ends it with the GIL released, which `QPainter.end` does not: an SVG then takes a lock."""
    try:
        yield thing
    finally:
        shiboken6.delete(thing)


def _head(subtitle: str, width: float) -> float:
    return 44 + 17 * len(painting.wrapped(subtitle, width, SMALL))


def smooth(painter: QPainter) -> None:
    hints = QPainter.RenderHint
    painter.setRenderHints(
        hints.Antialiasing | hints.TextAntialiasing | hints.SmoothPixmapTransform
    )
