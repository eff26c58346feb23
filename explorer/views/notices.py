"""The one line for notices. With nothing else to say, it says what to try."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

import resources
from explorer.dialogs import questions
from explorer.drawing.theme import GAP, MARGIN, TIGHT
from explorer.state import ExplorerState
from explorer.state.documents import Documents
from explorer.state.layout import TAXONOMY
from explorer.state.notices import Notice, notices
from explorer.widgets.actions import Actions
from explorer.widgets.layout import button, panel, restyle, row
from explorer.widgets.line import Line
from explorer.widgets.text import label

_TOLD = 8_000  # Milliseconds for which the news of something done stays.
_LAG = 50  # So that a slider which moves the taxonomy does not work them out for each frame.
_SAMPLE = Notice("This is a sample. Drop an image to watch it find its class.", "open folder")
_DROP = Notice("Drop an image here to watch it find its class.")


class NoticeLine(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions, documents: Documents) -> None:
        super().__init__()
        self._state, self._actions, self._documents = state, actions, documents
        self._dismissed: set[str] = set()
        self._told = ""
        self.waiting: list[Notice] = []
        """The first is on show."""
        self.text, self.more = Line(lines=2), button("More", self._explain, "quiet")
        self.remedy, self.example = (actions.button(one, "link") for one in ("open folder", "try"))
        self.dismiss = actions.button("dismiss", "icon")
        self.count = label(kind="small")
        parts = (self.text, 1), self.more, self.remedy, self.count, self.dismiss, self.example
        inner = row(*parts, spacing=TIGHT, margin=(MARGIN, 0, TIGHT, 0))
        self._ground = panel(inner)
        self.setLayout(row(self._ground, margin=(GAP, TIGHT, GAP, GAP)))
        self.setFixedHeight(50)
        self._expiry = QTimer(self, singleShot=True, interval=_TOLD)
        self._expiry.timeout.connect(self._tell)
        self._soon = QTimer(self, singleShot=True, interval=_LAG)
        self._soon.timeout.connect(self._show)
        self._soon.start()
        self.text.shortened.connect(self.more.setVisible)
        state.told.connect(self._tell)
        state.opened.connect(self._dismissed.clear)
        for signal in (state.project_changed, state.editor.changed):
            signal.connect(self._tell)
        for signal in (
            state.annotations_changed,
            state.taxonomy_changed,
            state.points.measured,
            state.layout.changed,
            state.curation.turned,
            state.runners["training"].changed,
            documents.checked,
        ):
            signal.connect(self._soon.start)

    def dismiss_first(self) -> None:
        if not self._told:
            self._dismissed.add(self.waiting[0].text)
        self._tell()

    def _tell(self, text: str = "") -> None:
        self._told = text
        self._expiry.start()
        self._soon.start()

    def _show(self) -> None:
        state, documents = self._state, self._documents
        true = () if documents.opening else notices(state, documents)
        self.waiting = [Notice(self._told)] * bool(self._told)
        self.waiting += [one for one in true if one.text not in self._dismissed]
        project = None if documents.opening else state.project
        invites = bool(project and state.trained and state.layout.page == TAXONOMY)
        usual = _SAMPLE if project and project.dataset.root == resources.SAMPLE else _DROP
        idle = usual if invites else Notice("Drop images here to add them." * bool(project))
        text, action = self.waiting[0] if self.waiting else idle
        self.text.say(text)
        if action and self.remedy.defaultAction() is not self._actions[action]:
            self.remedy.removeAction(self.remedy.defaultAction())
            self.remedy.setDefaultAction(self._actions[action])
            self.remedy.setAccessibleName(self._actions[action].text())
        self.remedy.setVisible(bool(action) and self._actions[action].isEnabled())
        self.count.setText(f"1 of {len(self.waiting)}")
        self.count.setVisible(len(self.waiting) > 1)
        self.dismiss.setVisible(bool(self.waiting))
        self._actions["dismiss"].setEnabled(bool(self.waiting))
        self.example.setVisible(invites)
        restyle(self._ground, "kind", "card" if self.waiting else "invitation" * bool(text))

    def _explain(self) -> None:
        questions.opened(questions.message(self, self.text.whole, QMessageBox.Icon.Information))
