"""Above the queue: accepting what is sure, why nothing is, and the spot check."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from core.curation.checking import shown_by
from core.dataset.spot_check import LEAST_SIZE
from core.findings.queue import EVERYTHING, INBOX
from explorer.drawing.theme import GAP
from explorer.state.curation import Curation
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, panel, row
from explorer.widgets.text import label

_CHECKING = (
    "Press A if the label shown is right, L to type another, or X to leave the image out. "
    f"After {LEAST_SIZE}, Retrain (Ctrl+R) ends the check early."
)


class SureBar(QWidget):
    def __init__(self, curation: Curation, actions: Actions) -> None:
        super().__init__()
        self._curation, self.n_sure = curation, 0
        self.setProperty("kind", "card")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.count, self.remark = label(), label(wrap=True, muted=True)
        self.sure = QDoubleSpinBox(minimum=50, maximum=99.9, decimals=1, suffix="% sure")
        self.sure.setAccessibleName("How sure a suggestion must be")
        self.sure.setKeyboardTracking(False)
        self.sure.setValue(100 * curation.sure)
        self.sure.valueChanged.connect(lambda percent: curation.set_sure(percent / 100))
        self.accept = actions.button("accept sure", "primary")
        self._offer = panel(row(self.count, self.sure, None, self.accept))
        self.check = actions.button("spot check", "link")
        self.setLayout(column(self._offer, row((self.remark, 1), self.check), margin=GAP))

    def refresh(self) -> None:
        curation, said = self._curation, self._curation.suggestions
        self.n_sure = count = len(curation.sure_ones())
        waits = bool(curation.revision and curation.revision.count_waiting())
        shows_inbox = said and waits and curation.topic in (EVERYTHING, INBOX)
        self.setVisible(bool(curation.drawn or shows_inbox))
        self.count.setText(f"{count:,} {'is' if count == 1 else 'are'} at least")
        self._offer.setVisible(not curation.drawn)
        lines = [str(shown_by(said) or "")]
        if left := curation.left_to_check:
            lines = [f"{left:,} to go. {_CHECKING}"]
        elif said and not curation.drawn:
            why = said.why_check if count else said.why_none(curation.sure)
            lines += [why, "Do a spot check." * bool(said.why_check)]
        self.remark.setText(text := " ".join(filter(None, lines)))
        self.remark.setVisible(bool(text))
        self.check.setVisible(bool(said and said.why_check and not curation.drawn))
