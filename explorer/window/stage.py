"""The one fixed layout of the pages, and of the views beside the taxonomy."""

from collections.abc import Mapping

from PySide6.QtCore import QRect
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QWidget

from explorer.state.layout import CONFUSION, DETAIL, TAXONOMY, TRADEOFF
from explorer.widgets.layout import column, panel

OPENING, PAIRS, NOTICES = "opening", "pairs", "notices"
_RULES = {TRADEOFF: "below"}
_SIDE, _LEAST_SIDE, _MOST_SIDE = 0.29, 340, 460  # Of the width, and in pixels.
_CURVE, _LEAST_CURVE = 0.42, 290  # Of the height, and in pixels.
_PAIRS = 112


class Stage(QWidget):
    """Each view's place follows from the window's size alone, so nothing in one moves another."""

    def __init__(self, views: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.views = views
        self._rule = panel(column(), "right")
        self._frames = {
            name: panel(column(view), _RULES.get(name, "")) for name, view in views.items()
        }
        for frame in (self._rule, *self._frames.values()):
            frame.setParent(self)
        self._shown = OPENING, "", False
        self.setMinimumSize(820, 560)

    def present(self, page: str, filled: str, has_detail: bool) -> None:
        if (page, filled, has_detail) != self._shown:
            self._shown = page, filled, has_detail
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        places = self._places(*self._shown)
        if self._shown[0] == OPENING:  # So that the picture is laid out once, at its true size.
            self._frames[TAXONOMY].setGeometry(self._places(TAXONOMY, "", False)[TAXONOMY])
            for layout in self._frames[TAXONOMY].findChildren(QLayout):
                layout.activate()
        for name, frame in self._frames.items():
            if name in places:
                frame.setGeometry(places[name])
            else:
                frame.hide()
        for name in places:
            self._frames[name].show()
        self._rule.setGeometry(places[NOTICES].right(), 0, 1, self.height())
        self._rule.setVisible(places[NOTICES].width() < self.width())
        self._rule.raise_()

    def _places(self, page: str, filled: str, has_detail: bool) -> dict[str, QRect]:
        width, height, line = self.width(), self.height(), self.views[NOTICES].maximumHeight()
        side = min(max(round(_SIDE * width), _LEAST_SIDE), _MOST_SIDE)
        left = width - side * (page == TAXONOMY and filled in ("", CONFUSION))
        places = {
            filled or page: QRect(0, 0, left, height - line),
            NOTICES: QRect(0, height - line, left, line),
        }
        if filled == CONFUSION:
            places[DETAIL if has_detail else PAIRS] = QRect(left, 0, side, height)
        elif left < width:
            top = height - max(round(_CURVE * height), _LEAST_CURVE)
            places[TRADEOFF] = QRect(left, top, side, height - top)
            if has_detail:
                places[DETAIL] = QRect(left, 0, side, top)
            else:
                places[CONFUSION] = QRect(left, 0, side, top - _PAIRS)
                places[PAIRS] = QRect(left, top - _PAIRS, side, _PAIRS)
        return places
