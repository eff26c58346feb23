"""A pyqtgraph scene, written down so that any thread can paint it into any format.

pyqtgraph's own SVG exporter fails on PySide6, and what its items paint does not travel: they
stroke with cosmetic pens under the data's transform, which other programs draw wrongly, and leave
an image to be enlarged by the reader, which blurs it. A recording has neither.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QFont,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPicture,
    QPolygonF,
    QTextItem,
    QTransform,
)

Step = Callable[[QPainter], None]

_DENSITY = 3
"""Pixels of an image in an SVG or PDF, for each unit of the page."""
_LONGEST_SIDE = {QPaintEngine.Type.SVG: 6_000, QPaintEngine.Type.Pdf: 3_000}
"""Qt takes far more memory for a pixel of a PDF, whose readers blur less."""


class Recorder(QPainter):
    """A painter that only takes notes. It does not clip, so what it records must not be zoomed."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self._device = _Device(_Engine(self))
        self.begin(self._device)

    def defer(self, step: Step) -> None:
        """Leave some painting to the replay. It must need nothing of the scene."""
        self.steps.append(partial(_transformed, QTransform(self.transform()), step))


def _transformed(transform: QTransform, step: Step, painter: QPainter) -> None:
    painter.save()
    painter.setTransform(transform, combine=True)
    step(painter)
    painter.restore()


def _shape(path: QPainterPath, pen: QPen, brush: QBrush, painter: QPainter) -> None:
    painter.setPen(pen)
    painter.setBrush(brush)
    painter.drawPath(path)


def _text(at: QPointF, text: str, font: QFont, pen: QPen, painter: QPainter) -> None:
    painter.setFont(font)
    painter.setPen(pen)
    painter.drawText(at, text)


def _pixels(target: QRectF, image: QImage, painter: QPainter) -> None:
    if longest := _LONGEST_SIDE.get(painter.paintEngine().type()):
        image = _repeated(image, target.size(), longest)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    painter.drawImage(target, image)
    painter.restore()


def _repeated(image: QImage, size: QSizeF, longest: int) -> QImage:
    """Each pixel as a block. QImage.scaled drifts by a part of a cell."""
    pixels = np.frombuffer(image.constBits(), f"u{image.depth() // 8}")
    pixels = pixels.reshape(image.height(), -1)[:, : image.width()]
    for axis, units in enumerate((size.height(), size.width())):
        count = pixels.shape[axis]
        times = min(math.ceil(_DENSITY * units / count), longest // count)
        pixels = pixels.repeat(max(times, 1), axis)
    height, width = pixels.shape
    larger = QImage(pixels.data, width, height, pixels.strides[0], image.format()).copy()
    larger.setColorTable(image.colorTable())
    return larger


class _Engine(QPaintEngine):
    """Qt reduces lines, rectangles and ellipses to the few calls below."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._recorder = recorder

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def begin(self, device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def updateState(self, state: object) -> None:
        """The recorder is asked for its pen, brush and transform when they are used."""

    def drawPath(self, path: QPainterPath) -> None:
        self._note(path, self._recorder.brush())

    def drawPolygon(self, points: Iterable[Any], mode: QPaintEngine.PolygonDrawMode) -> None:
        path = QPainterPath()
        path.addPolygon(QPolygonF(list(points)))
        if mode == QPaintEngine.PolygonDrawMode.PolylineMode:
            self._note(path, QBrush())
        else:
            path.closeSubpath()
            self.drawPath(path)

    def drawTextItem(self, at: Any, item: QTextItem) -> None:
        pen = QPen(self._recorder.pen().color())
        self._recorder.defer(partial(_text, QPointF(at), item.text(), QFont(item.font()), pen))

    def drawImage(self, target: Any, image: QImage, *_: object) -> None:
        # Copied, since the pixels are those of an array that goes with the scene.
        target = self._recorder.transform().mapRect(target)
        self._recorder.steps.append(partial(_pixels, target, image.copy()))

    def _note(self, path: QPainterPath, brush: QBrush) -> None:
        """Every pen in our plots has its width in the units of the page, not of the data."""
        pen = QPen(self._recorder.pen())
        pen.setCosmetic(False)
        if pen.style() != Qt.PenStyle.NoPen or brush.style() != Qt.BrushStyle.NoBrush:
            path = self._recorder.transform().map(path)
            self._recorder.steps.append(partial(_shape, path, pen, QBrush(brush)))


class _Device(QPaintDevice):
    def __init__(self, engine: _Engine) -> None:
        super().__init__()
        self._engine = engine

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        """An axis keeps itself as a QPicture, which would be rescaled at any other resolution."""
        return QPicture().metric(metric)
