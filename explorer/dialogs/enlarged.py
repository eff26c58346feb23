"""One image, large."""

from pathlib import Path

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from core.dataset.decode import Unreadable, decode, size_of
from core.dataset.items import Item
from core.dataset.stamps import holds
from explorer.dialogs.questions import opened
from explorer.widgets.layout import column
from explorer.widgets.text import label

_LEAST = 420


def enlarge(parent: QWidget, file: Path, thumbnail: bytes, item: Item | None = None) -> None:
    """The file as the classifier reads it, with any box marked; or its thumbnail if it has gone."""
    ratio, caption, box = parent.devicePixelRatioF(), str(file), item and item.box
    try:
        if item and item.digest and file.exists() and not holds(file, item.digest, item.stamp):
            raise Unreadable("the file holds another picture by now")
        picture = decode(file, round(0.8 * parent.screen().availableSize().height() * ratio))
        image = QImage(
            picture.tobytes(), *picture.size, 3 * picture.width, QImage.Format.Format_RGB888
        ).copy()
        whole = size_of(file) if box else None
    except Unreadable as error:
        image, caption = QImage.fromData(thumbnail), f"Only the thumbnail of {file}: {error}."
        whole = None
    side = max(image.width(), image.height(), round(_LEAST * ratio))
    image = image.scaled(
        side, side, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )
    if box and whole:
        _mark(image, QRectF(*(value * image.width() / whole[0] for value in box)), 2 * ratio)
    image.setDevicePixelRatio(ratio)
    shown = QLabel(pixmap=QPixmap.fromImage(image), alignment=Qt.AlignmentFlag.AlignCenter)
    shown.setAccessibleName(file.name)
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(file.name)
    dialog.setLayout(column(shown, label(caption, wrap=True, muted=True), margin=8))
    opened(dialog)


def _mark(image: QImage, box: QRectF, width: float) -> None:
    """A light line in a dark one shows on any photo."""
    with QPainter(image) as painter:
        for colour, wide in (("black", 2 * width), ("yellow", width)):
            painter.setPen(QPen(QColor(colour), wide))
            painter.drawRect(box)
