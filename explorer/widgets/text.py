"""Keeping the user's text as text in widgets that would read it as markup."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy


def tip(*lines: str) -> str:
    """A tooltip. Marked as rich text, it also wraps."""
    return "<qt>" + "<br>".join(escape(line) for line in lines if line) + "</qt>"


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def label(text: str = "", *, wrap: bool = False, muted: bool = False, kind: str = "") -> QLabel:
    """Plain text, of a `kind` in `look.qss`. One that wraps never forces its panel wider."""
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setWordWrap(wrap)
    if wrap:
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        result.setSizePolicy(policy)
    result.setProperty("kind", "muted" if muted else kind)
    return result
