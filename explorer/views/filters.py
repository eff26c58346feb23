"""The grid's filters, its order and its search."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from core.curation.browsing import MARKS, ORDERS, Filter
from core.dataset.items import PARTS
from core.dataset.metadata import Metadata
from explorer.widgets.layout import refill, row

_PAUSE = 300  # Milliseconds after the last key.
_BOXES = ("part", "label", "mark", "order", "column", "value")


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.like: int | None = None
        self.part = self._choices("Any split", ((part.capitalize(), part) for part in PARTS))
        self.label = self._choices("Any label", ())
        self.mark = self._choices("Any state", ((mark.capitalize(), mark) for mark in MARKS))
        self.order = self._choices("As listed", ((f"By {order}", order) for order in ORDERS))
        self.column, self.value = self._choices("Metadata", ()), self._choices("Any value", ())
        self.column.setToolTip("Sort by a column, and show just one of its values")
        self._metadata = Metadata(())
        self.text = QLineEdit(clearButtonEnabled=True)
        self.text.setAccessibleName("Find images")
        pause = QTimer(self, singleShot=True, interval=_PAUSE)
        pause.timeout.connect(self.changed)
        self.text.textEdited.connect(lambda: pause.start())
        self.column.currentIndexChanged.connect(self._offer_values)
        boxes = self.part, self.label, self.mark, self.order, self.column, self.value
        self.setLayout(row(*boxes, (self.text, 1), spacing=4))
        self.value.hide()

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
        chosen = {name: getattr(self, name).currentData() for name in _BOXES}
        return Filter(**chosen, text=self.text.text(), like=self.like)

    def set_criteria(self, criteria: Filter) -> None:
        for name in _BOXES:
            box = getattr(self, name)
            box.setCurrentIndex(max(box.findData(getattr(criteria, name)), 0))
        self.text.setText(criteria.text)
        self.like = criteria.like

    def offer(self, classes: Sequence[str], by_words: bool, metadata: Metadata) -> None:
        self._metadata = metadata
        _refill(self.label, classes)
        _refill(self.column, list(metadata))
        self.column.setVisible(bool(metadata))
        self._offer_values()
        self.text.setPlaceholderText(
            "Find by name, or by words such as “on a shelf”" if by_words else "Find by name"
        )

    def _offer_values(self) -> None:
        name = self.column.currentData()
        _refill(self.value, self._metadata[name].coarse.values if name else ())
        self.value.setVisible(bool(name))


def _refill(box: QComboBox, names: Sequence[str]) -> None:
    """Its list may be wider than the box."""
    refill(box, names, box.currentData(), kept=1)
    box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 480))
