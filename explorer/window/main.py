"""The main window: it makes the views, and takes drops and errors."""

from functools import partial

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import (
    QDialog,
    QMainWindow,
    QMessageBox,
    QToolBar,
    QToolButton,
    QWidget,
)

import resources
from core.project.summary import title_of
from explorer.dialogs import questions
from explorer.state import ExplorerState
from explorer.state.discovery import Discovery
from explorer.state.documents import Documents
from explorer.views.confusion import ConfusionPanel
from explorer.views.controls import Controls
from explorer.views.descent import DescentPanel
from explorer.views.discover import DiscoverPage
from explorer.views.findings import FindingsPanel
from explorer.views.groups import GroupsPanel
from explorer.views.guide import Guide, Highlights
from explorer.views.images import ImagesPage
from explorer.views.inspector import Inspector
from explorer.views.map import MapPanel
from explorer.views.notices import Notices
from explorer.views.readouts import Readouts
from explorer.views.search import Search
from explorer.views.status import Status
from explorer.views.taxonomy import TaxonomyPanel
from explorer.views.tradeoff import TradeoffPanel
from explorer.widgets.layout import column
from explorer.window import drops, pages
from explorer.window.files import Files
from explorer.window.layout import Layout
from explorer.window.menus import Menus, explain_picture
from explorer.window.pages import Pages

_UNEXPECTED = (
    "Something went wrong inside the program. Your project is still open, and nothing was lost. "
    "Please copy the details into a bug report."
)


class Window(QMainWindow):
    def __init__(self, state: ExplorerState, preferences: QSettings) -> None:
        super().__init__()
        self.state = state
        self.documents = documents = Documents(state)
        self.files = files = Files(self, state, documents, preferences)
        self.taxonomy = TaxonomyPanel(state)
        self.confusion = ConfusionPanel(state)
        self.tradeoff = TradeoffPanel(state)
        self.descent = DescentPanel(state)
        self.inspector, self.images = Inspector(state), ImagesPage(state)
        self.findings = FindingsPanel(state, files.exports.export_table)
        self.groups, self.highlights = GroupsPanel(state), Highlights(state)
        self.search, self.readouts, findings = Search(state), Readouts(self, state), QToolButton()
        self.controls = Controls(state, self.readouts, self.search, findings)
        self.guide = Guide(state, preferences, files.ask_for_folder, partial(explain_picture, self))
        self.notices = Notices(state, documents, files.review_open_project, files.locate)
        self.status = Status(state)
        panels = {
            "Descent": self.descent,
            "Selection": self.inspector,
            "Confusion": self.confusion,
            "Trade-off": self.tradeoff,
            "Findings": self.findings,
            "My Groups": self.groups,
        }
        discovery, middle = Discovery(state), QWidget()
        middle.setLayout(column((self.taxonomy, 1), self.highlights, spacing=2))
        self.pages = Pages(
            state,
            {
                pages.TAXONOMY: middle,
                pages.IMAGES: self.images,
                pages.MAP: MapPanel(state, discovery),
                pages.DISCOVER: DiscoverPage(state, discovery, self._show_duplicates),
            },
        )
        self.panels = Layout(self, state, self.pages, panels, preferences)
        self.docks = self.panels.docks
        findings.setDefaultAction(self.docks["Findings"].toggleViewAction())
        self.setStatusBar(self.status)
        self._add_top_bar()
        self.setWindowIcon(QIcon(str(resources.ICON)))
        self.setAcceptDrops(True)
        for child in self.findChildren(QWidget):  # Text fields would keep a drop for themselves.
            child.setAcceptDrops(child in (self.groups.tree, self.groups.tree.viewport()))
        self.menus = Menus(
            self, state, documents, files, self.panels, self.taxonomy.view, self.search
        )
        self.panels.restore()

        documents.changed.connect(self._entitle)
        self.images.named.connect(partial(self.pages.turn_to, pages.DISCOVER))
        state.project_changed.connect(self._paint_in_turns)
        state.items_changed.connect(self._show_what_is_learned)
        state.selection_changed.connect(self._raise_selection)
        state.queries.arrived.connect(partial(self.panels.offer, "Descent", True))
        state.queries.answered.connect(self._hide_empty_descent)
        state.groups_wanted.connect(partial(self.panels.offer, "My Groups", True))
        state.refused.connect(self._refuse, Qt.ConnectionType.QueuedConnection)
        state.crashed.connect(self._apologise, Qt.ConnectionType.QueuedConnection)
        self._entitle()

    def _add_top_bar(self) -> None:
        top, self._top = QWidget(), QWidget()
        self._top.setLayout(column(self.guide, self.controls, spacing=3))
        top.setLayout(column(self._top, self.notices, margin=3, spacing=3))
        bar = QToolBar("Controls", self, movable=False)
        bar.setObjectName("Controls")
        bar.toggleViewAction().setVisible(False)
        bar.addWidget(top)
        self.addToolBar(bar)

    def _entitle(self) -> None:
        state, file = self.state, self.documents.file
        project = state.project
        name = title_of(project) if project else ""
        name = f"{file.name} ({name})" if file else name
        self.setWindowTitle(f"{name}[*] – Taxonomy Explorer" if name else "Taxonomy Explorer[*]")
        self.setWindowModified(self.documents.unsaved)

    def _show_what_is_learned(self) -> None:
        """Until there is a classifier, its controls and its views give way."""
        learned = self.state.trained is not None
        if learned == self._top.isHidden():
            self._top.setVisible(learned)
            for name in ("Confusion", "Trade-off"):
                self.docks[name].setVisible(learned)

    def _show_duplicates(self) -> None:
        self.findings.show_kind("duplicates")
        self.docks["Findings"].show()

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
        chosen = self.state.selection
        if not self.groups.tree.hasFocus():  # The two share a place.
            self.panels.offer("Selection", bool(chosen.classes or chosen.images))

    def _hide_empty_descent(self) -> None:
        if not self.state.queries.current:
            self.panels.offer("Descent", False)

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
        self.files.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        if not self._top.isHidden():  # Or the next run would lack the views that have given way.
            self.panels.save()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()
        self.files.features.runner.close()
        self.state.close()
