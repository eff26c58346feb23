"""The status bar: what is being done, how far it has come, and Cancel."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from core.report import dataset_summary
from explorer.state import ExplorerState
from explorer.views.layout import button
from explorer.views.text import label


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
        state.activity_changed.connect(self._show_activity)
        state.taxonomy_changed.connect(self._show_summary)
        state.told.connect(lambda text: self.showMessage(text, 10_000))
        self._show_activity()

    def _show_summary(self) -> None:
        project, taxonomy = self._state.project, self._state.taxonomy
        text = dataset_summary(project.dataset)[0] if project else ""
        if taxonomy and taxonomy.whole.budget_bound:
            text += (
                f" The node budget stopped this hierarchy at {len(taxonomy.whole.sets):,} nodes."
            )
        self.summary.setText(text)

    def _show_activity(self) -> None:
        name, lane = next(
            ((name, lane) for name, lane in self._state.lanes.items() if lane.busy), ("", None)
        )
        for widget in (self.stage, self.bar, self.cancel):
            widget.setVisible(lane is not None)
        if lane:
            stage, done, total = lane.status
            if name == "sweep":
                stage, done = (
                    f"Measuring: {self._state.points.remaining} to go",
                    len(self._state.points.all()),
                )
                total = done + self._state.points.remaining
            self.stage.setText(stage or "Working")
            self.bar.setRange(0, total)
            self.bar.setValue(done)
