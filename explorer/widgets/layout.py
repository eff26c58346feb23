"""Rows, columns and buttons, each said in one line."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from explorer.drawing.theme import GAP, TIGHT

# A widget or a layout; one with its stretch; or None for empty space that stretches.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margin = int | tuple[int, int, int, int]  # All round, or left, top, right and bottom.


def row(*parts: Part, margin: Margin = 0, spacing: int = GAP) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: Margin = 0, spacing: int = TIGHT) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def _filled(
    layout: QBoxLayout, parts: tuple[Part, ...], margin: Margin, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(*margin if isinstance(margin, tuple) else [margin] * 4)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch)
        else:
            layout.addLayout(item, stretch)
    return layout


def panel(layout: QLayout, kind: str = "") -> QWidget:
    """A widget around a layout, of a `kind` in `look.qss`."""
    result = QWidget()
    result.setLayout(layout)
    result.setProperty("kind", kind)
    return result


def focus_on(view: QWidget, canvas: QWidget) -> None:
    """The view hands its focus to this child. Call it first: Tab skips all that came before."""
    canvas.setParent(view)
    view.setFocusProxy(canvas)


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that `look.qss` reads."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        QWidget.update(widget)  # In PySide6 6.8, a list's own `update` wants an item.


def refill(box: QComboBox, names: Iterable[str], chosen: object, kept: int = 0) -> None:
    """Its first `kept` entries stay. Each name is its own data, and `chosen` is sought there."""
    with QSignalBlocker(box):
        box.model().removeRows(kept, box.count() - kept)
        for name in names:
            box.addItem(name, name)
        box.setCurrentIndex(max(box.findData(chosen), 0))


def button(text: str, pressed: Callable[[], object], kind: str = "") -> QPushButton:
    """For what is not in the table of actions, such as a dialog's own steps."""
    result = QPushButton(text)
    result.setProperty("kind", kind)
    result.setAutoDefault(False)
    result.clicked.connect(lambda: pressed())
    return result
