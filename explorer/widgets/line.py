"""Text that keeps to its lines, however narrow the window."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from explorer.widgets.text import tip

_RAGGED = 90  # Pixels that a line may leave empty where it breaks.


class Line(QLabel):
    """It shows as many whole sentences as fit. The tooltip has them all."""

    shortened = Signal(bool)

    def __init__(self, text: str = "", kind: str = "", lines: int = 1) -> None:
        super().__init__()
        self._lines = lines
        self.setWordWrap(lines > 1)
        self.setProperty("kind", kind)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.say(text)

    def say(self, text: str) -> None:
        self.whole = text
        self.ensurePolished()
        shown = fitting(
            text, self.fontMetrics(), self.width() * self._lines - _RAGGED * (self._lines - 1)
        )
        self.setText(shown)
        self.setToolTip(tip(text) if shown != text else "")
        self.shortened.emit(shown != text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.say(self.whole)


def fitting(text: str, metrics: QFontMetrics, room: int) -> str:
    while metrics.horizontalAdvance(text) > room and ". " in text:
        text = text.rpartition(". ")[0] + "."
    while metrics.horizontalAdvance(text) > room and " " in text:  # Half a name may be another's.
        text = text.rpartition(" ")[0] + "…"
    return metrics.elidedText(text, Qt.TextElideMode.ElideRight, room + 1)
