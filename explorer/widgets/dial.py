"""A slider with a name, a value, and words at its ends."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from explorer.drawing.theme import GAP
from explorer.widgets.layout import column, row
from explorer.widgets.text import label, tip

_END = 38  # Pixels for the words at each end, so that sliders line up.


class Dial(QWidget):
    """It snaps to the values that differ, and acts while it is dragged."""

    def __init__(
        self,
        name: str,
        ends: tuple[str, str],
        explanation: str,
        show: Callable[[Any], str],
        moved: Callable[[Any], None],
    ) -> None:
        super().__init__()
        self._explanation, self._show = explanation, show
        self._why_not: str | None = None
        self.stops: list[Any] = []
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(name)
        self.slider.setPageStep(1)
        self.slider.setMinimumWidth(70)
        self.slider.valueChanged.connect(lambda index: moved(self.stops[index]))
        self.value = label(kind="heading")
        self.value.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.value.setFixedSize(_END + GAP, 17)  # So that a new value lays nothing out anew.
        low, high = (label(end, kind="small") for end in ends)
        high.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for end in (low, high):
            end.setMinimumWidth(_END)
        title = row(label(name), None, self.value)
        self.setLayout(column(title, row(low, (self.slider, 1), high), spacing=2))

    def offer(self, stops: Sequence[Any], value: Any, why_not: str) -> None:
        """A value that lies between the stops becomes one."""
        if why_not != self._why_not:
            self._why_not = why_not
            self.setToolTip(tip(why_not or self._explanation))
            self.slider.setAccessibleDescription(why_not or self._explanation)
            self.setEnabled(not why_not)
        self.value.setText("–" if why_not else self._show(value))
        if not self.slider.isSliderDown():
            self.stops = sorted(
                {*stops, value}, key=lambda stop: float("inf") if stop is None else stop
            )
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(self.stops) - 1)
            if value in self.stops:
                self.slider.setValue(self.stops.index(value))
