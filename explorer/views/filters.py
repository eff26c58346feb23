"""The grid's filters, its order and its search."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from core.curation.browsing import MARKS, ORDERS, Filter
from core.dataset.items import PARTS
from explorer.widgets.layout import row

_PAUSE = 300  # Milliseconds after the last key.


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.like: int | None = None
        self.part = self._choices("Any split", ((part.capitalize(), part) for part in PARTS))
        self.label = self._choices("Any label", ())
        self.mark = self._choices("Any state", ((mark.capitalize(), mark) for mark in MARKS))
        self.order = self._choices("As listed", ((f"By {order}", order) for order in ORDERS))
        self.text = QLineEdit(clearButtonEnabled=True)
        self.text.setAccessibleName("Find images")
        pause = QTimer(self, singleShot=True, interval=_PAUSE)
        pause.timeout.connect(self.changed)
        self.text.textEdited.connect(lambda: pause.start())
        self.setLayout(row(self.part, self.label, self.mark, self.order, (self.text, 1), spacing=4))

    def _choices(self, nothing: str, choices: Iterable[tuple[str, str]]) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(nothing)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setMinimumContentsLength(9)
        for text, value in ((nothing, ""), *choices):
            box.addItem(text, value)
        box.activated.connect(self.changed)
        return box

    @property
    def criteria(self) -> Filter:
        part, label, mark, order = (
            box.currentData() for box in (self.part, self.label, self.mark, self.order)
        )
        return Filter(part, label, mark, self.text.text(), order, self.like)

    def set_criteria(self, criteria: Filter) -> None:
        for name in ("part", "label", "mark", "order"):
            box = getattr(self, name)
            box.setCurrentIndex(max(box.findData(getattr(criteria, name)), 0))
        self.text.setText(criteria.text)
        self.like = criteria.like

    def offer(self, classes: Sequence[str], by_words: bool) -> None:
        chosen = self.label.currentData()
        self.label.clear()
        for text, value in (("Any label", ""), *zip(classes, classes, strict=True)):
            self.label.addItem(text, value)
        self.label.setCurrentIndex(max(self.label.findData(chosen), 0))
        self.text.setPlaceholderText(
            "Find by name, or by words such as “on a shelf”" if by_words else "Find by name"
        )
