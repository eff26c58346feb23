"""One image, large."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from core.dataset.decode import Unreadable, decode
from explorer.dialogs.questions import opened
from explorer.views.layout import column
from explorer.views.text import label

_LEAST = 420


def enlarge(parent: QWidget, file: Path, thumbnail: bytes) -> None:
    """The file as the classifier reads it, or its thumbnail if the file has gone."""
    ratio, caption = parent.devicePixelRatioF(), str(file)
    try:
        picture = decode(file, round(0.8 * parent.screen().availableSize().height() * ratio))
        image = QImage(
            picture.tobytes(), *picture.size, 3 * picture.width, QImage.Format.Format_RGB888
        ).copy()
    except Unreadable as error:
        image, caption = QImage.fromData(thumbnail), f"Only the thumbnail of {file}: {error}."
    side = max(image.width(), image.height(), round(_LEAST * ratio))
    image = image.scaled(
        side, side, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )
    image.setDevicePixelRatio(ratio)
    shown = QLabel(pixmap=QPixmap.fromImage(image), alignment=Qt.AlignmentFlag.AlignCenter)
    shown.setAccessibleName(file.name)
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(file.name)
    dialog.setLayout(column(shown, label(caption, wrap=True, muted=True), margin=8))
    opened(dialog)
