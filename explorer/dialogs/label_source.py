"""Where the labels are: the rows of a form, and the question when that is not clear."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QGridLayout,
    QLabel,
    QLineEdit,
    QRadioButton,
    QScrollArea,
    QWidget,
)

from core.dataset.names import as_text
from core.dataset.readers.examples import SHOWN, Examples, examples
from core.runtime.errors import Question
from core.runtime.progress import Progress
from core.settings import Settings
from explorer.dialogs import questions
from explorer.drawing.painting import framed
from explorer.drawing.theme import GAP, MARGIN
from explorer.state.jobs import JobRunner
from explorer.widgets.layout import column, panel
from explorer.widgets.text import label, menu_text, tip

_SIDE, _CHOICE, _LINE = 112, 200, 24
_SOURCES = {
    None: "Wherever they are found",
    "folders": "The folders",
    "names": "The files' names",
    "none": "None: discover groups",
}
_ASK = "A label file…"


class LabelQuestion(QDialog):
    """A row for each answer, with the labels that it would give the images above."""

    def __init__(
        self,
        parent: QWidget,
        question: Question,
        find: Callable[[Progress], Examples],
        answered: Callable[[str], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Which labels are meant?")
        self.grid, self.choices = QGridLayout(), dict[str, QRadioButton]()
        self.grid.setSpacing(GAP)
        self.grid.setRowMinimumHeight(0, _SIDE)
        self.grid.setColumnMinimumWidth(0, _CHOICE)
        for place in range(1, SHOWN + 2):
            self.grid.setColumnMinimumWidth(place, _SIDE)
        for line, (words, answer) in enumerate(question.answers.items(), 2):
            self.choices[answer] = QRadioButton(menu_text(self._cut(words, _CHOICE - 2 * MARGIN)))
            self.choices[answer].setToolTip(tip(words))
            self.grid.addWidget(self.choices[answer], line, 0)
            self.grid.setRowMinimumHeight(line, _LINE)
        rows = QScrollArea(widgetResizable=True)
        rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        rows.setWidget(panel(column(self.grid, None)))
        rows.setMinimumWidth(_CHOICE + (SHOWN + 1) * (_SIDE + GAP) + MARGIN)
        rows.setMinimumHeight(_SIDE + (min(len(self.choices), 8) + 1) * (_LINE + GAP) + GAP)
        next(iter(self.choices.values())).setChecked(True)
        prompt = label(question.prompt, wrap=True, kind="title")
        buttons = questions.ok_and_cancel(self, "Continue")
        self.setLayout(column(prompt, (rows, 1), buttons, margin=MARGIN, spacing=MARGIN))
        self.runner = JobRunner(self)
        self.finished.connect(self.runner.close)
        self.accepted.connect(lambda: answered(self._answer()))
        self.runner.run(find, self._show)

    def _answer(self) -> str:
        return next(answer for answer, choice in self.choices.items() if choice.isChecked())

    def _cut(self, text: str, width: int = _SIDE) -> str:
        return self.fontMetrics().elidedText(as_text(text), Qt.TextElideMode.ElideMiddle, width)

    def _show(self, found: Examples) -> None:
        def put(line: int, place: int, text: str, kind: str = "") -> QLabel:
            cell = label(self._cut(text), kind=kind)
            cell.setToolTip(tip(as_text(text)))
            cell.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self.grid.addWidget(cell, line, place)
            return cell

        for place, (path, jpeg) in enumerate(found.pictures.items(), 1):
            put(0, place, path).setPixmap(QPixmap.fromImage(framed(jpeg, _SIDE)))
            put(1, place, PurePath(path).name, "small")
        for line, answer in enumerate(self.choices, 2):
            for place, name in enumerate(found.labels.get(answer, ()), 1):
                put(line, place, name or "no label", "" if name else "muted")
            if count := found.n_classes.get(answer):
                put(line, SHOWN + 1, f"{count:,} {'class' if count == 1 else 'classes'}", "muted")


def ask_for_source(
    parent: QWidget,
    path: Path,
    settings: Settings,
    question: Question,
    answered: Callable[[Settings], object],
) -> None:
    """Of a folder that is being opened."""

    def settle(answer: str) -> None:
        answered(settings.answering(question, answer))

    find = partial(examples, path, settings, question)
    questions.opened(LabelQuestion(parent, question, find, settle))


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
