"""The one question that opening a folder asks: Best, Quick or No download."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QGridLayout, QRadioButton, QWidget

from core.features.estimates import OFFERED, QUESTION, Estimate, download_words, estimate, roughly
from core.settings import Settings
from explorer.dialogs.questions import ok_and_cancel
from explorer.drawing.theme import MARGIN
from explorer.state.jobs import JobRunner
from explorer.widgets.layout import column
from explorer.widgets.text import label

_PREVIEW = " Quick's taxonomy shows while you wait."


class FeaturesDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        folder: Path,
        settings: Settings,
        runner: JobRunner,
        answered: Callable[[Settings], object],
    ) -> None:
        """The times are worked out on `runner`, and nobody has to wait for them."""
        super().__init__(parent)
        self.setWindowTitle(f"Open {folder.name}")
        self.choices = {name: QRadioButton(f"&{OFFERED[name][0]}") for name in OFFERED}
        self.downloads = {name: label(download_words(settings, name)) for name in OFFERED}
        self.times = {name: label("Timing…") for name in OFFERED}
        self.basis = label("The times are for this folder, on this computer.", muted=True)
        grid = QGridLayout()
        grid.setHorizontalSpacing(24)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        grid.setColumnMinimumWidth(2, self.fontMetrics().horizontalAdvance("About 100 minutes"))
        for index, (name, choice) in enumerate(self.choices.items()):
            account = label(OFFERED[name][1] + _PREVIEW * (name == "best"), muted=True)
            account.setContentsMargins(22, 0, 0, 10)
            choice.setAccessibleDescription(f"{account.text()} {self.downloads[name].text()}")
            for place, widget in enumerate((choice, self.downloads[name], self.times[name])):
                grid.addWidget(widget, 2 * index, place)
            grid.addWidget(account, 2 * index + 1, 0, 1, 3)
        self.choices["best"].setChecked(True)
        question = label(QUESTION, kind="title")
        kept = "Your images stay here. You can change this answer in Settings."
        notes = column(self.basis, label(kept, muted=True), spacing=2)
        buttons = ok_and_cancel(self, "Open")
        self.setLayout(column(question, grid, notes, buttons, margin=MARGIN, spacing=MARGIN))
        self.finished.connect(runner.cancel)
        self.accepted.connect(lambda: answered(replace(settings, features=self.features)))
        runner.run(partial(estimate, folder, settings), self._show, self._show_no_times)

    @property
    def features(self) -> str:
        return next(name for name, choice in self.choices.items() if choice.isChecked())

    def _show(self, found: Estimate) -> None:
        for name, seconds in found.seconds.items():
            self.times[name].setText(roughly(seconds))
        self.basis.setText(f"The times are to describe {found.images:,} images on this computer.")

    def _show_no_times(self) -> None:
        """Training will say what is wrong with the folder."""
        for time in self.times.values():
            time.clear()
