"""Small questions and messages. Each returns at once, and calls back if it is answered."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QListWidget,
    QMessageBox,
    QWidget,
)

from explorer.drawing.theme import GAP, MARGIN
from explorer.widgets.layout import button, column, row

Dialog = TypeVar("Dialog", bound=QDialog)


def opened(dialog: Dialog) -> Dialog:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
    return dialog


def ok_and_cancel(dialog: QDialog, ok: str = "OK") -> QDialogButtonBox:
    buttons = QDialogButtonBox()
    buttons.addButton(ok, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole).setAutoDefault(False)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def message(
    parent: QWidget, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning
) -> QMessageBox:
    box = QMessageBox(icon, "Taxonomy Explorer", "", QMessageBox.StandardButton.Ok, parent.window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def ask_text(parent: QWidget, title: str, text: str, answered: Callable[[str], object]) -> None:
    dialog = QInputDialog(parent.window())
    dialog.setWindowTitle(title)
    dialog.setLabelText(title)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(answered)
    opened(dialog)


def pick_file(
    parent: QWidget,
    title: str,
    answered: Callable[[Path], object],
    mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFile,
    kinds: str = "",
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, "", kinds)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == QFileDialog.FileMode.Directory)
    dialog.accepted.connect(lambda: [answered(Path(name)) for name in dialog.selectedFiles()])
    return opened(dialog)


def pick_folder(parent: QWidget, title: str, answered: Callable[[Path], object]) -> None:
    pick_file(parent, title, answered, QFileDialog.FileMode.Directory)


def save_dialog(parent: QWidget, title: str, suggested: Path) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(suggested), f"*{suggested.suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    return dialog


def pick_target(
    parent: QWidget, title: str, suggested: Path, answered: Callable[[Path], object]
) -> None:
    dialog = save_dialog(parent, title, suggested)
    dialog.accepted.connect(lambda: answered(Path(dialog.selectedFiles()[0])))
    opened(dialog)


class NameList(QWidget):
    """Names to choose from, with a line to narrow them down by."""

    def __init__(self, what: str, checkable: bool) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName(what)
        self.filter = QLineEdit(placeholderText="Type to narrow down", clearButtonEnabled=True)
        self.filter.setAccessibleName(f"Narrow down: {what}")
        self.filter.textChanged.connect(self._narrow)
        ticks = (
            [button("All", lambda: self._tick(True)), button("None", lambda: self._tick(False))]
            if checkable
            else []
        )
        self.setLayout(column(row((self.filter, 1), *ticks), self.list))

    def offer(self, names: Sequence[str], checked: Collection[int] | None = None) -> None:
        self.list.clear()
        self.list.addItems(names)
        for index in range(len(names)) if checked is not None else ():
            self.list.item(index).setCheckState(
                Qt.CheckState.Checked if index in (checked or ()) else Qt.CheckState.Unchecked
            )
        self._narrow(self.filter.text())

    def checked(self) -> tuple[int, ...]:
        return tuple(
            i
            for i in range(self.list.count())
            if self.list.item(i).checkState() == Qt.CheckState.Checked
        )

    def _narrow(self, text: str) -> None:
        shown = [
            text.casefold() in self.list.item(i).text().casefold() for i in range(self.list.count())
        ]
        for index, visible in enumerate(shown):
            self.list.setRowHidden(index, not visible)
        self.list.setCurrentRow(shown.index(True) if any(shown) else -1)

    def _tick(self, on: bool) -> None:
        for index in range(self.list.count()):
            if not self.list.isRowHidden(index):
                self.list.item(index).setCheckState(
                    Qt.CheckState.Checked if on else Qt.CheckState.Unchecked
                )


def _list_dialog(parent: QWidget, title: str, names: NameList) -> QDialog:
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(title)
    dialog.setLayout(column(names, ok_and_cancel(dialog), margin=MARGIN, spacing=GAP))
    dialog.resize(400, 460)
    return opened(dialog)


def pick_or_make(
    parent: QWidget,
    title: str,
    names: Sequence[str],
    answered: Callable[[str], object],
    what: str = "class",
) -> None:
    """One of `names`, or a new one: what is typed is offered last, to be made."""
    choices, made = NameList(title, checkable=False), len(names)
    choices.filter.setPlaceholderText(f"Type to find a {what}, or to make one")
    choices.offer([*names, ""])

    def offer_typed(text: str) -> None:
        text = text.strip()
        choices.list.item(made).setText(f"New {what}: {text}")
        choices.list.setRowHidden(made, not text or text in names)
        if text in names:
            choices.list.setCurrentRow(names.index(text))
        elif text and choices.list.currentRow() < 0:
            choices.list.setCurrentRow(made)

    def answer() -> None:
        if (row := choices.list.currentRow()) >= 0:
            answered(choices.filter.text().strip() if row == made else names[row])

    choices.filter.textChanged.connect(offer_typed)
    offer_typed("")
    dialog = _list_dialog(parent, title, choices)
    choices.list.itemDoubleClicked.connect(dialog.accept)
    dialog.accepted.connect(answer)


def pick_some(
    parent: QWidget,
    title: str,
    names: Sequence[str],
    checked: Collection[int],
    answered: Callable[[tuple[int, ...]], object],
) -> None:
    choices = NameList(title, checkable=True)
    choices.offer(names, checked)
    _list_dialog(parent, title, choices).accepted.connect(lambda: answered(choices.checked()))
