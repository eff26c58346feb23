"""The main window among the desktop's others: its title and size, drops, errors and closing."""

from PySide6.QtCore import QByteArray, QMargins, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QDialog, QMessageBox, QWidget

import resources
from core.project.summary import title_of
from explorer.dialogs import questions
from explorer.state import ExplorerState
from explorer.window import drops
from explorer.window.actions import TABLE, main_menu
from explorer.window.shell import Shell

_UNEXPECTED = (
    "Something went wrong inside the program. Your project is still open, and nothing was lost. "
    "Please copy the details into a bug report."
)
_FRAME = QMargins(4, 44, 4, 4)  # Room for the title bar and border, unknown until the window shows.


class Window(Shell):
    def __init__(self, state: ExplorerState, preferences: QSettings) -> None:
        super().__init__(state, preferences, TABLE)
        self.header.menu.setMenu(main_menu(self))
        self.setWindowIcon(QIcon(str(resources.ICON)))
        self.setAcceptDrops(True)
        for child in self.findChildren(QWidget):  # Text fields would keep a drop for themselves.
            child.setAcceptDrops(False)
        self.resize(self.screen().availableSize().shrunkBy(_FRAME).boundedTo(QSize(1680, 1000)))
        if isinstance(geometry := preferences.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.documents.changed.connect(self._entitle)
        state.refused.connect(self._refuse, Qt.ConnectionType.QueuedConnection)
        state.crashed.connect(self._apologise, Qt.ConnectionType.QueuedConnection)
        self._entitle()

    def _entitle(self) -> None:
        state, file = self.state, self.documents.file
        project = state.project
        name = title_of(project) if project else ""
        name = f"{file.name} ({name})" if file else name
        self.setWindowTitle(f"{name}[*] – Taxonomy Explorer" if name else "Taxonomy Explorer[*]")
        self.setWindowModified(self.documents.unsaved)

    def _is_saying(self, text: str) -> bool:
        return any(box.isVisible() and box.text() == text for box in self.findChildren(QMessageBox))

    def _refuse(self, text: str) -> None:
        if not self._is_saying(text):
            questions.opened(questions.message(self, text))

    def _apologise(self, details: str) -> None:
        if self._is_saying(_UNEXPECTED):
            return  # An error in painting comes again with every frame.
        box = questions.message(self, _UNEXPECTED, QMessageBox.Icon.Critical)
        box.setDetailedText(details)
        copy = box.addButton("Copy Details", QMessageBox.ButtonRole.ActionRole)
        copy.clicked.connect(lambda: QGuiApplication.clipboard().setText(details))
        questions.opened(box)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if drops.acceptable(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the source may delete.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.files.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        self._preferences.setValue("geometry", self.saveGeometry())
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()
        self.files.features.runner.close()
        self.state.close()
