"""Which page is in front, and which view fills the window."""

from PySide6.QtCore import QObject, Signal

TAXONOMY, DISCOVER, IMAGES, REVIEW, MAP = "taxonomy", "discover", "images", "review", "map"
COUNTS = "counts"
"""It has no place in the rail, and belongs to Images."""
CONFUSION, TRADEOFF, DETAIL = "confusion", "tradeoff", "detail"
"""With the taxonomy, the views of its page. The detail is a descent or a selection."""


class Layout(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.page, self.filled = TAXONOMY, ""

    def turn_to(self, page: str, filled: str = "") -> None:
        if (page, filled) != (self.page, self.filled):
            self.page, self.filled = page, filled
            self.changed.emit()

    def fill(self, view: str) -> None:
        """Give a view the whole window, or take it back."""
        self.turn_to(TAXONOMY, "" if view == self.filled else view)
