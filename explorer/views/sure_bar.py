"""Above the grid: accepting what is sure, why nothing is, and the spot check."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from core.curation.checking import shown_by
from explorer.state.curation import Curation
from explorer.widgets.layout import button, column, row
from explorer.widgets.text import label

_CHECKING = (
    "Give each its true label: A if the one shown is right, L for another, X to leave it out."
)


class SureBar(QWidget):
    changed = Signal()
    """The user has asked for another sureness."""

    def __init__(self, curation: Curation, accept: Callable[[], object]) -> None:
        super().__init__()
        self._curation = curation
        self.accept = button("", accept)
        self.sure = QDoubleSpinBox(minimum=50, maximum=99.9, decimals=1, suffix="% sure")
        self.sure.setAccessibleName("How sure a suggestion must be")
        self.sure.setKeyboardTracking(False)
        self.sure.setValue(100 * curation.sure)
        self.sure.valueChanged.connect(self._set_sure)
        self.check = button("Spot Check", curation.spot_check)
        self.check.setToolTip("Label a few dozen images drawn at random, to measure this batch.")
        self.remark = label(wrap=True, muted=True)
        self.setLayout(column(row(self.accept, self.sure, None, self.check), self.remark))

    def show_count(self, count: int) -> None:
        """`count` of the listed images are sure enough."""
        curation, said = self._curation, self._curation.suggestions
        those = f"the {count:,} that {'is' if count == 1 else 'are'}" if count else "those that are"
        self.accept.setText(f"Accept {those} at least")
        self.accept.setEnabled(bool(count))
        for widget in (self.accept, self.sure):
            widget.setVisible(not curation.scope.is_check)
        self.check.setVisible(not curation.left_to_check)
        lines = [str(shown_by(said) or "")]
        if left := curation.left_to_check:
            lines = [f"{left:,} to go. {_CHECKING}"]
        elif said and not curation.scope.is_check and curation.revision:
            waits = curation.revision.count_waiting()
            why = said.why_check if count or not waits else said.why_none(curation.sure)
            lines += [why, "Do a spot check." * bool(said.why_check)]
        self.remark.setText(text := " ".join(filter(None, lines)))
        self.remark.setVisible(bool(text))

    def _set_sure(self, percent: float) -> None:
        self._curation.sure = percent / 100
        self.changed.emit()
