"""What a newcomer sees first: what to do, and what is most worth a look."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from explorer.state import ExplorerState, Selection
from explorer.widgets.layout import button, column, row
from explorer.widgets.line import Line, fitting
from explorer.widgets.text import label, menu_text, tip

_STEPS = (
    "Open your own folder. Drop an image to see how it is classified. Drag a slider to trade "
    "accuracy for speed."
)


class Guide(QWidget):
    """One line, until it is dismissed for good."""

    def __init__(
        self,
        state: ExplorerState,
        preferences: QSettings,
        open_folder: Callable[[], None],
        explain: Callable[[], None],
    ) -> None:
        super().__init__()
        self._state, self._preferences = state, preferences
        self._random = np.random.default_rng(0)
        self.open = button("Open Your Folder…", open_folder)
        self.open.setDefault(True)
        self.example = button("Try a Test Image", self.try_an_image)
        self.explain = button("What Am I Looking At?", explain)
        self.dismiss = button("×", self._dismiss)
        self.dismiss.setFlat(True)
        self.dismiss.setFixedWidth(24)
        self.dismiss.setAccessibleName("Hide these first steps")
        self.setLayout(row(self.open, (Line(_STEPS), 1), self.example, self.explain, self.dismiss))
        if preferences.value("guided", False, bool):
            self.hide()

    def try_an_image(self) -> None:
        if project := self._state.trained:
            self._state.queries.descend(int(self._random.choice(project.dataset.test)))

    def _dismiss(self) -> None:
        self._preferences.setValue("guided", True)
        self.hide()


class Highlights(QWidget):
    """The three most useful findings, as sentences that lead to their images."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.heading = label(muted=True)
        self.heading.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.heading.setContentsMargins(8, 2, 0, 0)
        self.links = [QToolButton(autoRaise=True) for _ in range(3)]
        for index, link in enumerate(self.links):
            link.setCursor(Qt.CursorShape.PointingHandCursor)
            link.setStyleSheet("color: palette(link); border: none; padding: 0 4px")
            link.setFixedHeight(self.fontMetrics().height() + 4)
            link.clicked.connect(partial(self._follow, index))
        self.setLayout(row(self.heading, column(*self.links, None, spacing=0), None))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(3 * self.links[0].height() + 2)
        for signal in (state.project_changed, state.points.highlighted):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        found = self._state.points.highlights
        waiting = "Looking for findings…" * bool(self._state.trained)
        self.heading.setText(
            waiting if found is None else "Worth a look:" if found else "No mistakes found."
        )
        room = self.width() - self.heading.sizeHint().width() - 40
        for index, link in enumerate(self.links):
            sentence = found[index].sentence if found and index < len(found) else ""
            link.setText(menu_text(fitting(f"{sentence} ›", self.fontMetrics(), room).rstrip()))
            link.setToolTip(tip(sentence, "Click to see the images."))
            link.setVisible(bool(sentence))

    def _follow(self, index: int) -> None:
        sentence, lead = (self._state.points.highlights or [])[index]
        if lead.held_out is not None:
            self._state.set_display(held_out=lead.held_out)
        self._state.select(Selection(lead.classes, lead.taken_for, lead.images, sentence))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show()
