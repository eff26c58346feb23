"""The status bar: what is being done, how far it has come, and Cancel."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from core.project.summary import dataset_summary
from explorer.state import ExplorerState
from explorer.widgets.layout import button
from explorer.widgets.text import label

_LAG = 100  # Milliseconds. A progress bar paints the window at once, which would slow a short job.


class Status(QStatusBar):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.summary, self.stage = label(muted=True), label()
        self.summary.setMinimumWidth(1)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedSize(150, 12)
        self.cancel = button("Cancel", state.cancel)
        self.addWidget(self.summary, 1)
        for widget in (self.stage, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.sizeHint().height())
        self._lag = QTimer(self, singleShot=True, interval=_LAG)
        self._lag.timeout.connect(self._show_activity)
        state.activity_changed.connect(self._show_activity_soon)
        state.taxonomy_changed.connect(self._show_summary)
        state.told.connect(lambda text: self.showMessage(text, 10_000))
        self._show_activity()

    def _show_summary(self) -> None:
        project, taxonomy = self._state.trained, self._state.taxonomy
        text = dataset_summary(project.dataset, project.settings)[0] if project else ""
        if taxonomy and taxonomy.whole.budget_bound:
            text += (
                f" The node budget stopped this hierarchy at {len(taxonomy.whole.sets):,} nodes."
            )
        self.summary.setText(text)

    def _show_activity_soon(self) -> None:
        if not self._lag.isActive():
            self._lag.start()

    def _show_activity(self) -> None:
        name, runner = next(
            ((name, runner) for name, runner in self._state.runners.items() if runner.busy),
            ("", None),
        )
        for widget in (self.stage, self.bar, self.cancel):
            widget.setVisible(runner is not None)
        if runner:
            stage, done, total = runner.status
            if name == "sweep":
                stage, done = (
                    f"Measuring: {self._state.points.remaining} to go",
                    len(self._state.points.all()),
                )
                total = done + self._state.points.remaining
            self.stage.setText(stage or "Working")
            self.bar.setRange(0, total)
            self.bar.setValue(done)
