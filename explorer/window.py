"""The main window: where the views lie, and nothing else."""

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDockWidget,
    QMainWindow,
    QMessageBox,
    QToolBar,
    QToolButton,
    QWidget,
)

import resources
from explorer import drops
from explorer.dialogs import questions
from explorer.documents import Documents
from explorer.figures.of_project import title_of
from explorer.menus import Menus
from explorer.state import ExplorerState
from explorer.theme import DARK, LIGHT
from explorer.views.confusion import ConfusionPanel
from explorer.views.controls import Controls, Search
from explorer.views.descent import DescentPanel
from explorer.views.figures import Figures, Notices
from explorer.views.findings import FindingsPanel
from explorer.views.inspector import Inspector
from explorer.views.layout import column, row
from explorer.views.status import Status
from explorer.views.taxonomy import TaxonomyPanel
from explorer.views.tradeoff import TradeoffPanel

_Area = Qt.DockWidgetArea
_UNEXPECTED = (
    "Something went wrong inside the program. Your project is still open, and nothing was lost. "
    "Please copy the details into a bug report."
)


class Window(QMainWindow):
    def __init__(self, state: ExplorerState, preferences: QSettings) -> None:
        super().__init__()
        self.state, self._preferences = state, preferences
        self.documents = documents = Documents(self, state, preferences)
        self.taxonomy = TaxonomyPanel(state)
        self.confusion = ConfusionPanel(state)
        self.tradeoff = TradeoffPanel(state)
        self.descent = DescentPanel(state)
        self.inspector = Inspector(state)
        self.findings = FindingsPanel(state, documents.export_table)
        self.controls, self.search, self.figures = Controls(state), Search(state), Figures(state)
        self.notices = Notices(state, documents.train_again, documents.review_open_project)
        self.status = Status(state)
        panels = {
            "Descent": self.descent,
            "Selection": self.inspector,
            "Confusion": self.confusion,
            "Trade-off": self.tradeoff,
            "Findings": self.findings,
        }
        self.docks = {name: self._dock(name, panel) for name, panel in panels.items()}
        self.setCentralWidget(self.taxonomy)
        self.setStatusBar(self.status)
        self._add_top_bar()
        self.setWindowIcon(QIcon(str(resources.ICON)))
        self.setAcceptDrops(True)
        for child in self.findChildren(QWidget):  # Text fields would keep a drop for themselves.
            child.setAcceptDrops(False)
        self.theme_name = str(preferences.value("theme", "System"))
        self.set_theme(self.theme_name)
        self.menus = Menus(self)
        self._restore()

        for signal in (state.annotations_changed, state.choice_changed):
            signal.connect(self._entitle)
        state.project_changed.connect(self._paint_in_turns)
        state.selection_changed.connect(self._raise_selection)
        state.trials.arrived.connect(self._raise_descent)
        state.refused.connect(self._refuse, Qt.ConnectionType.QueuedConnection)
        state.crashed.connect(self._apologise, Qt.ConnectionType.QueuedConnection)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._entitle()

    def _dock(self, name: str, panel: QWidget) -> QDockWidget:
        dock = QDockWidget(name, self)
        dock.setObjectName(name)
        dock.setWidget(panel)
        return dock

    def _add_top_bar(self) -> None:
        findings = QToolButton()
        findings.setDefaultAction(self.docks["Findings"].toggleViewAction())
        top = QWidget()
        top.setLayout(
            column(
                row((self.controls, 1), self.search, findings), self.figures, self.notices, margin=4
            )
        )
        bar = QToolBar("Controls", self, movable=False)
        bar.setObjectName("Controls")
        bar.toggleViewAction().setVisible(False)
        bar.addWidget(top)
        self.addToolBar(bar)

    def arrange(self) -> None:
        """The layout of a first run."""
        descent, selection, confusion, tradeoff, findings = self.docks.values()
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        areas = (
            [_Area.LeftDockWidgetArea] * 2
            + [_Area.RightDockWidgetArea] * 2
            + [_Area.BottomDockWidgetArea]
        )
        for dock, area in zip(self.docks.values(), areas, strict=True):
            dock.setFloating(False)
            self.addDockWidget(area, dock)
            dock.setVisible(dock is not findings)
        self.tabifyDockWidget(descent, selection)
        descent.raise_()
        widths = [max(round(0.2 * self.width()), 312), max(round(0.26 * self.width()), 330)]
        self.resizeDocks([descent, confusion], widths, Qt.Orientation.Horizontal)
        self.resizeDocks(
            [confusion, tradeoff],
            [self.height() * 6 // 10, self.height() * 4 // 10],
            Qt.Orientation.Vertical,
        )

    def _restore(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(QSize(1680, 1000)))
        geometry, layout = (self._preferences.value(key) for key in ("geometry", "layout"))
        if isinstance(geometry, QByteArray):
            self.restoreGeometry(geometry)
        self.arrange()
        if isinstance(layout, QByteArray):
            self.restoreState(layout)

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self._preferences.setValue("theme", name)
        system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme = DARK if name == "Dark" or (name == "System" and system) else LIGHT
        QApplication.setPalette(theme.palette())
        self.state.set_theme(theme)

    def _follow_system(self) -> None:
        self.set_theme(self.theme_name)

    def _entitle(self) -> None:
        state = self.state
        name = title_of(state.project) if state.project else ""
        name = f"{state.file.name} ({name})" if state.file else name
        self.setWindowTitle(f"{name}[*] – Taxonomy Explorer" if name else "Taxonomy Explorer[*]")
        self.setWindowModified(state.unsaved)

    def _paint_in_turns(self) -> None:
        """The first frame of a project decodes and measures everything: all at once, it stalls."""
        panels = [self.taxonomy, self.confusion, self.descent]
        for panel in panels:
            panel.setUpdatesEnabled(False)
        self._paint_next(panels)

    def _paint_next(self, panels: list[QWidget]) -> None:
        def paint() -> None:
            panels[0].setUpdatesEnabled(True)
            panels[0].repaint()
            self._paint_next(panels[1:])

        if panels:
            QTimer.singleShot(10, self, paint)

    def _raise_selection(self) -> None:
        if self.state.selection.classes or self.state.selection.images:
            self.docks["Selection"].raise_()

    def _raise_descent(self) -> None:
        self.docks["Descent"].show()
        self.docks["Descent"].raise_()

    def _refuse(self, text: str) -> None:
        if not any(
            box.isVisible() and box.text() == text for box in self.findChildren(QMessageBox)
        ):
            questions.opened(questions.message(self, text))

    def _apologise(self, details: str) -> None:
        if any(
            box.isVisible() and box.text() == _UNEXPECTED for box in self.findChildren(QMessageBox)
        ):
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
        self.documents.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.documents.may_discard():
            event.ignore()
            return
        self._preferences.setValue("geometry", self.saveGeometry())
        self._preferences.setValue("layout", self.saveState())
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()
        self.state.close()
