"""The rows of a form that say where the labels are."""

from dataclasses import replace
from pathlib import Path, PurePath

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from core.settings import Settings
from explorer.dialogs import questions

_SOURCES = {
    None: "Wherever they are found",
    "folders": "The folders",
    "names": "The files' names",
    "none": "None: discover groups",
}
_ASK = "A label file…"


class LabelSource(QObject):
    changed = Signal()

    def __init__(self, parent: QWidget, settings: Settings) -> None:
        super().__init__(parent)
        self.source, self.image_column, self.label_column = QComboBox(), QLineEdit(), QLineEdit()
        self.source.activated.connect(self._choose)
        for field in (self.image_column, self.label_column):
            field.setPlaceholderText("found by its name")
            field.editingFinished.connect(self._typed)
        self.show(settings)

    def show(self, settings: Settings) -> None:
        self._shown = settings
        self.source.clear()
        own = {settings.labels: PurePath(settings.labels).name} if settings.labels else {}
        for value, words in (own | _SOURCES).items():
            self.source.addItem(words, value)
            if value == settings.labels:
                self.source.setCurrentIndex(self.source.count() - 1)
        self.source.addItem(_ASK)
        for field, name in (
            (self.image_column, settings.image_column),
            (self.label_column, settings.label_column),
        ):
            field.setText(name or "")
            field.setEnabled(settings.labels not in ("folders", "names", "none"))

    def change_to(self, settings: Settings) -> None:
        differs = settings != self._shown
        self.show(settings)
        if differs:
            self.changed.emit()

    def applied_to(self, settings: Settings) -> Settings:
        own = self._shown
        return replace(
            settings,
            labels=own.labels,
            image_column=own.image_column,
            label_column=own.label_column,
        )

    def _choose(self, index: int) -> None:
        def use(labels: Path | str | None) -> None:
            self.change_to(Settings(labels=(labels and str(labels)) or None))

        if index < self.source.count() - 1:
            use(self.source.itemData(index))
        else:
            self.show(self._shown)
            questions.pick_file(self.source, "The file that holds the labels", use)

    def _typed(self) -> None:
        image, label = (f.text().strip() or None for f in (self.image_column, self.label_column))
        self.change_to(replace(self._shown, image_column=image, label_column=label))
