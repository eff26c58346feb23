"""Opening and saving, with the questions that go with them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QMimeData, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

import resources
from core.dataset.caltech import SETS, fetch
from core.dataset.covers import covers_from
from core.dataset.walk import WHOLE_SET_ENDINGS, is_label_file
from core.features.backbones import with_features
from core.project.changes import Changes
from core.project.loading import load
from core.project.project import Project
from core.project.training import is_project
from core.settings import NO_DOWNLOAD, Settings
from explorer.dialogs import questions
from explorer.dialogs.label_source import ask_for_source
from explorer.dialogs.settings import SettingsDialog
from explorer.dialogs.update import UpdateDialog
from explorer.state import ExplorerState
from explorer.state.documents import Documents
from explorer.state.queries import Arrival
from explorer.window import drops
from explorer.window.exports import Exports
from explorer.window.features import FeatureChoice
from explorer.window.tables import Tables

_RECENT = 8
_OPENED = " ".join(f"*{ending}" for ending in (".taxo", ".npz", *WHOLE_SET_ENDINGS))
_Button = QMessageBox.StandardButton


class Files(QObject):
    def __init__(
        self, window: QWidget, state: ExplorerState, documents: Documents, preferences: QSettings
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._preferences = window, state, preferences
        self._documents = documents
        self.exports = Exports(window, state, documents)
        self.tables = Tables(window, state, self.open)
        self.features = FeatureChoice(window, preferences)
        self.features.runner.crashed.connect(state.crashed)
        self._given_up: object = None
        documents.may_replace = self.may_discard
        state.items_changed.connect(self._remember)
        documents.saved.connect(self._remember)
        state.opened.connect(self._forget_given_up)
        documents.proposed.connect(self._look_over)
        documents.collided.connect(self._offer_both, Qt.ConnectionType.QueuedConnection)
        documents.asked.connect(partial(ask_for_source, window))
        documents.inbox.held.connect(self._offer_networks, Qt.ConnectionType.QueuedConnection)

    # Opening

    def open(self, path: Path, settings: Settings | None = None) -> None:
        """A folder, a label file, vectors or a project. Without `settings`, the user's features."""
        if settings is None:
            folder, labels = (path.parent, str(path)) if is_label_file(path) else (path, None)
            self.features.settle(folder, Settings(labels=labels), partial(self.open, folder))
        elif self.may_discard():
            if is_project(path):
                self._documents.open(
                    lambda progress: load(path, progress=progress), path.absolute()
                )
            else:
                self._documents.train(path, settings)

    def open_sample(self) -> None:
        self.open(resources.SAMPLE)

    def ask_for_folder(self) -> None:
        questions.pick_folder(self._window, "Open a folder of images", self.open)

    def ask_for_file(self) -> None:
        questions.pick_file(
            self._window, "Open", self.open, kinds=f"Projects, vectors and labels ({_OPENED})"
        )

    def ask_for_folder_and_settings(self) -> None:
        questions.pick_folder(self._window, "Open a folder of images", self.review)

    def review(self, folder: Path) -> None:
        """For a folder that needs other settings before it can be opened at all."""
        settings = self.features.remembered(Settings()) or with_features(Settings())
        self._review(SettingsDialog(self._window, folder, settings), partial(self.open, folder))

    def review_open_project(self) -> None:
        if project := self._state.project:
            dataset = project.dataset
            dialog = SettingsDialog(self._window, dataset.root, project.settings, dataset)
            self._review(dialog, self._documents.train_again)

    def _review(self, dialog: SettingsDialog, train: Callable[[Settings], None]) -> None:
        def accepted() -> None:
            if (chosen := dialog.settings()).features != before:
                self.features.remember(chosen)
            train(chosen)

        before = dialog.settings().features
        questions.opened(dialog).accepted.connect(accepted)

    def download(self, name: str) -> None:
        text = (
            f"Download {SETS[name].title} ({SETS[name].megabytes:,} MB) from CaltechDATA? It is "
            "kept for next time."
        )
        box = questions.message(self._window, text, QMessageBox.Icon.Question)
        box.setStandardButtons(_Button.Ok | _Button.Cancel)
        box.accepted.connect(
            lambda: self._state.runners["training"].run(partial(fetch, name), self.open)
        )
        questions.opened(box)

    def locate(self) -> None:
        project = self._state.project
        pick = (
            questions.pick_file if project and project.dataset.of_vectors else questions.pick_folder
        )
        pick(self._window, "Where are the project's images now?", self._documents.propose_update)

    def _look_over(self, found: Changes) -> None:
        if project := self._state.project:
            update = partial(self._documents.update, train=True)
            questions.opened(UpdateDialog(self._window, project, found, update))

    def take_covers(self) -> None:
        def read(project: Project, folder: Path) -> None:
            self._state.runners["covers"].run(
                partial(covers_from, folder, project.classes, project.found.scale),
                self._state.editor.set_covers,
            )

        if project := self._state.trained:
            questions.pick_folder(
                self._window, "A folder with a picture for each class", partial(read, project)
            )

    @property
    def recent(self) -> list[str]:
        stored = self._preferences.value("recent", [], list)
        return [str(path) for path in stored] if isinstance(stored, list) else []

    def _remember(self) -> None:
        if project := self._state.project:
            path = self._documents.file or project.dataset.root
            if path != resources.SAMPLE:
                self._preferences.setValue(
                    "recent", list(dict.fromkeys([str(path), *self.recent]))[:_RECENT]
                )

    # Classifying

    def receive(self, data: QMimeData) -> None:
        """A drop or a paste. Opening may ask a question, which must wait for the drop to end."""

        def act() -> None:
            dropped = drops.interpret(data, self._state.project is not None)
            if dropped.to_import:
                self.tables.take(dropped.to_import, or_open=True)
            elif dropped.to_open:
                QTimer.singleShot(0, self, partial(self.open, dropped.to_open))
            else:
                self._documents.inbox.receive(dropped.to_classify)

        self._state.attempt(act)

    def _offer_networks(self, absent: str) -> None:
        """The dropped images wait in the inbox for either answer."""
        inbox = self._documents.inbox
        if not (project := self._state.project):
            return
        text = f"Classifying your own images needs a download of {absent}."
        box = questions.message(self._window, text, QMessageBox.Icon.NoIcon)
        box.setInformativeText(
            "It is downloaded once, and your images never leave this computer. Or train this "
            "project again on shape and colour alone, which is far less accurate on photos."
        )
        box.setStandardButtons(_Button.Cancel)
        plain = replace(project.settings, features=NO_DOWNLOAD)
        again = box.addButton("Use Shape and Colour", QMessageBox.ButtonRole.AcceptRole)
        again.clicked.connect(lambda: self._documents.train_again(plain))
        box.setDefaultButton(box.addButton("Download", QMessageBox.ButtonRole.AcceptRole))
        box.defaultButton().clicked.connect(inbox.download)
        box.rejected.connect(inbox.let_go)
        questions.opened(box)

    def paste(self) -> None:
        self.receive(QGuiApplication.clipboard().mimeData() or QMimeData())

    def ask_for_images(self) -> None:
        questions.pick_file(
            self._window, "Classify images", self._classify, QFileDialog.FileMode.ExistingFiles
        )

    def ask_for_unlabelled_folder(self) -> None:
        questions.pick_folder(self._window, "Classify the images in a folder", self._classify)

    def _classify(self, path: Path) -> None:
        self._documents.inbox.receive([Arrival(str(path), path)])

    # Saving

    def save(self) -> None:
        if self._documents.file:
            self._documents.save(self._documents.file)
        else:
            self.save_as()

    def save_as(self) -> None:
        questions.pick_target(
            self._window,
            "Save the project",
            self._documents.suggested("", ".taxo"),
            self._documents.save,
        )

    def _offer_both(self, collision: str) -> None:
        advice = "Keep Both saves your changes on top of those. Where the two differ, yours win."
        box = questions.message(self._window, f"{collision}\n\n{advice}")
        box.setStandardButtons(_Button.Cancel)
        for text, act in (("Keep Both", self._documents.keep_both), ("Save As…", self.save_as)):
            box.addButton(text, QMessageBox.ButtonRole.AcceptRole).clicked.connect(act)
        questions.opened(box)

    def may_discard(self) -> bool:
        """Whether the open project may go: all is saved, or the user has given it up."""
        state = self._state
        self._finish_writing()
        if not (document := state.document) or not document.unsaved:
            return True
        project = document.project
        if self._given_up == (work := (project.found, project.annotations, project.choice)):
            return True
        box = questions.message(
            self._window, "This project has changes that are not saved. Save them?"
        )
        box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
        answer = box.exec()
        box.deleteLater()
        if answer == _Button.Discard:
            self._given_up = work
            document.discard()
            return True
        if answer == _Button.Save:
            dialog = questions.save_dialog(
                self._window, "Save the project", self._documents.suggested("", ".taxo")
            )
            if file := self._documents.file or (
                Path(dialog.selectedFiles()[0]) if dialog.exec() else None
            ):
                self._documents.save(file)
                self._finish_writing()
            dialog.deleteLater()
        return not self._documents.unsaved

    def _forget_given_up(self) -> None:
        self._given_up = None

    def _finish_writing(self) -> None:
        runner, loop = self._state.runners["files"], QEventLoop()
        runner.changed.connect(loop.quit)
        while runner.busy:
            loop.exec()
        runner.changed.disconnect(loop.quit)
