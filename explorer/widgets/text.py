"""Keeping the user's text as text in widgets that would read it as markup."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy


def tip(*lines: str) -> str:
    """A tooltip. Marked as rich text, it also wraps."""
    return "<qt>" + "<br>".join(escape(line) for line in lines if line) + "</qt>"


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def label(text: str = "", *, wrap: bool = False, muted: bool = False) -> QLabel:
    """A label of plain text. One that wraps never forces its panel wider."""
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setWordWrap(wrap)
    if wrap:
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        result.setSizePolicy(policy)
    if muted:
        result.setForegroundRole(result.palette().ColorRole.PlaceholderText)
    return result
