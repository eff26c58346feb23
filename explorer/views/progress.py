"""What is being done, how far it has come, and the way to stop it."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from explorer.drawing.theme import GAP, MARGIN
from explorer.state import ExplorerState
from explorer.state.documents import Documents
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, panel, row
from explorer.widgets.line import Line

_LAG = 150  # Milliseconds. A progress bar paints the window at once, which would slow a short job.
_UNSEEN = ("comparing", "pictures", "hedging", "previewing")
_WELCOME = "Drop a folder of images here, with labels or without."


def _bar(width: int) -> QProgressBar:
    bar = QProgressBar(textVisible=False)
    bar.setAccessibleName("Progress")
    bar.setFixedWidth(width)
    return bar


class Activity(QWidget):
    """In the header: the work that goes on behind an open project."""

    def __init__(self, state: ExplorerState, actions: Actions, documents: Documents) -> None:
        super().__init__()
        self._state, self._documents = state, documents
        self.stage, self.bar = Line(kind="small"), _bar(64)
        self.stage.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.cancel = actions.button("cancel", "icon")
        self.setLayout(row((self.stage, 1), self.bar, self.cancel))
        self._lag = QTimer(self, singleShot=True, interval=_LAG)
        self._lag.timeout.connect(self._show)
        state.activity_changed.connect(lambda: self._lag.isActive() or self._lag.start())
        self._show()

    def _show(self) -> None:
        state, points = self._state, self._state.points
        busy = [name for name, one in state.runners.items() if one.busy and name not in _UNSEEN]
        name = busy[0] if busy and not self._documents.opening else ""
        stage, done, total = state.runners[name].status if name else ("", 0, 1)
        if name == "sweep":
            stage, done = "Measuring the curve", len(points.all())
            total = done + points.remaining
        self.stage.say(stage or "Working" * bool(name))
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        self.bar.setVisible(bool(name))
        self.cancel.setVisible(name not in ("", "choosing", "sweep", "findings"))


class Opening(QWidget):
    """Where the picture will be: the progress of opening, or an invitation to open something."""

    def __init__(self, state: ExplorerState, actions: Actions, documents: Documents) -> None:
        super().__init__()
        self._runner, self._documents = state.runners["training"], documents
        self.title, self.stage, self.bar = Line(kind="title"), Line(kind="muted"), _bar(360)
        for line in (self.title, self.stage):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.cancel = actions.button("cancel", "link")
        bar, cancel = row(None, self.bar, None), row(None, self.cancel, None)
        self._working = panel(column(bar, self.stage, cancel, spacing=GAP))
        ways = actions.button("open folder", "primary"), actions.button("open sample")
        self._idle = panel(row(None, *ways, None))
        self.setLayout(column(None, self.title, self._working, self._idle, None, spacing=MARGIN))
        state.activity_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        opening, (stage, done, total) = self._documents.opening, self._runner.status
        self._working.setVisible(opening)
        self._idle.setVisible(not opening)
        self.title.say("Learning how the images relate" if opening else _WELCOME)
        if opening:
            self.stage.say(f"{stage or 'Opening'}…" + f" {done:,} of {total:,}" * (total > 1))
            self.bar.setRange(0, total)
            self.bar.setValue(done)
