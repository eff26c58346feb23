"""The top of a view that can fill the window, and the switches that it then shows."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QWidget

from explorer.widgets.actions import Actions
from explorer.widgets.layout import row
from explorer.widgets.line import Line
from explorer.widgets.text import label, menu_text

Box = TypeVar("Box", bound=QAbstractButton)


class Heading(QWidget):
    def __init__(self, title: str, actions: Actions, enlarging: str) -> None:
        super().__init__()
        self.remark = Line(kind="muted")
        self.remark.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._in, self._out = actions.button(enlarging, "icon"), actions.button("shrink", "quiet")
        self.setLayout(row(label(title, kind="heading"), (self.remark, 1), self._in, self._out))
        self.setFixedHeight(30)  # So that a new remark lays out nothing around it.

    def set_large(self, large: bool) -> None:
        self._in.setVisible(not large)
        self._out.setVisible(large)


def bound(box: Box, action: QAction, text: str = "") -> Box:
    """A check box or a radio button that stands for an action."""

    def follow() -> None:
        box.setChecked(action.isChecked())
        box.setEnabled(action.isEnabled())
        box.setToolTip(action.toolTip())

    box.setText(menu_text(text))
    box.setAccessibleName(action.text())
    box.setAutoExclusive(False)
    box.clicked.connect(action.trigger)
    box.clicked.connect(follow)
    action.changed.connect(follow)
    follow()
    return box
