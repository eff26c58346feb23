"""Opening, saving and exporting, with the questions that go with them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QMimeData, QObject, QSettings, QTimer
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

import resources
from core.dataset.caltech import SETS, fetch
from core.dataset.covers import covers_from
from core.prediction import Failure, Prediction
from core.progress import Progress
from core.project import Project
from core.settings import Settings
from core.storage.project_reader import load
from core.storage.tables import predictions_table
from core.table import Table
from core.training import is_project, train, train_again
from explorer import drops
from explorer.dialogs import questions
from explorer.dialogs.export import ExportDialog
from explorer.dialogs.review import ReviewDialog, offered_features
from explorer.exports import Shape, Views
from explorer.state import ExplorerState, shown
from explorer.state.trials import Arrival

_RECENT = 8
_Button = QMessageBox.StandardButton


class Documents(QObject):
    def __init__(self, window: QWidget, state: ExplorerState, preferences: QSettings) -> None:
        super().__init__(window)
        self._window, self._state, self._preferences = window, state, preferences
        self._given_up: object = None
        state.may_replace = self.may_discard
        state.project_changed.connect(self._remember)
        state.saved.connect(self._remember)

    # Opening

    def open(self, path: Path, settings: Settings | None = None) -> None:
        """A folder, a file of vectors or a project."""
        if not self.may_discard():
            return
        if is_project(path):
            self._state.open(lambda progress: load(path, progress=progress), path.absolute())
        else:
            self._state.open(lambda progress: train(path, settings, progress=progress))

    def open_sample(self) -> None:
        self.open(resources.SAMPLE)

    def ask_for_folder(self) -> None:
        questions.pick_folder(self._window, "Open a folder of labelled images", self.review)

    def ask_for_file(self) -> None:
        questions.pick_file(
            self._window, "Open", self.open, kinds="Projects and vectors (*.taxo *.npz)"
        )

    def review(self, folder: Path) -> None:
        settings = Settings(features=offered_features()[0])
        questions.opened(ReviewDialog(self._window, folder, settings, partial(self.open, folder)))

    def review_open_project(self) -> None:
        if project := self._state.project:
            dataset = project.corpus.dataset
            questions.opened(
                ReviewDialog(
                    self._window, dataset.root, project.settings, self.train_again, dataset
                )
            )

    def train_again(self, settings: Settings) -> None:
        if project := self._state.project:
            self._state.open(partial(train_again, project, settings), continues=True)

    def download(self, name: str) -> None:
        text = (
            f"Download {SETS[name].title} ({SETS[name].megabytes:,} MB) from CaltechDATA? It is "
            "kept for next time."
        )
        box = questions.message(self._window, text, QMessageBox.Icon.Question)
        box.setStandardButtons(_Button.Ok | _Button.Cancel)
        box.accepted.connect(
            lambda: self._state.lanes["training"].run(partial(fetch, name), self.review)
        )
        questions.opened(box)

    def locate(self) -> None:
        project = self._state.project
        pick = (
            questions.pick_file if project and project.dataset.of_vectors else questions.pick_folder
        )
        pick(self._window, "Where are the project's images now?", self._state.relocate)

    def take_covers(self) -> None:
        def read(project: Project, folder: Path) -> None:
            self._state.lanes["reading"].run(
                partial(covers_from, folder, project.classes), self._state.editor.set_covers
            )

        if project := self._state.project:
            questions.pick_folder(
                self._window, "A folder with a picture for each class", partial(read, project)
            )

    @property
    def recent(self) -> list[str]:
        stored = self._preferences.value("recent", [], list)
        return [str(path) for path in stored] if isinstance(stored, list) else []

    def _remember(self) -> None:
        if project := self._state.project:
            path = self._state.file or project.dataset.root
            if path != resources.SAMPLE:
                self._preferences.setValue(
                    "recent", list(dict.fromkeys([str(path), *self.recent]))[:_RECENT]
                )

    # Classifying

    def receive(self, data: QMimeData) -> None:
        """A drop or a paste. Opening may ask a question, which must wait for the drop to end."""

        def act() -> None:
            dropped = drops.interpret(data, self._state.project is not None)
            if dropped.to_open:
                QTimer.singleShot(0, self, partial(self.open, dropped.to_open))
            else:
                self._state.trials.add(dropped.to_classify)

        self._state.attempt(act)

    def paste(self) -> None:
        self.receive(QGuiApplication.clipboard().mimeData() or QMimeData())

    def ask_for_images(self) -> None:
        questions.pick_file(
            self._window, "Classify images", self._classify, QFileDialog.FileMode.ExistingFiles
        )

    def ask_for_unlabelled_folder(self) -> None:
        questions.pick_folder(self._window, "Classify the images in a folder", self._classify)

    def _classify(self, path: Path) -> None:
        self._state.trials.add([Arrival(str(path), path)])

    # Saving

    def save(self) -> None:
        if self._state.file:
            self._state.save(self._state.file)
        else:
            self.save_as()

    def save_as(self) -> None:
        questions.pick_target(
            self._window, "Save the project", self._suggested("", ".taxo"), self._state.save
        )

    def may_discard(self) -> bool:
        """Whether the open project may go: all is saved, or the user has given it up."""
        state = self._state
        self._finish_writing()
        if not (project := state.project) or not state.unsaved:
            return True
        if self._given_up == (work := (id(project), project.annotations, project.choice)):
            return True
        box = questions.message(
            self._window, "This project has changes that are not saved. Save them?"
        )
        box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
        answer = box.exec()
        box.deleteLater()
        if answer == _Button.Discard:
            self._given_up = work
            return True
        if answer == _Button.Save:
            dialog = questions.save_dialog(
                self._window, "Save the project", self._suggested("", ".taxo")
            )
            if file := state.file or (Path(dialog.selectedFiles()[0]) if dialog.exec() else None):
                state.save(file)
                self._finish_writing()
            dialog.deleteLater()
        return not state.unsaved

    def _finish_writing(self) -> None:
        lane, loop = self._state.lanes["files"], QEventLoop()
        lane.changed.connect(loop.quit)
        while lane.busy:
            loop.exec()
        lane.changed.disconnect(loop.quit)

    # Exporting

    def ask_for_export(self) -> None:
        def save(view: str, ending: str, shape: Shape) -> None:
            questions.pick_target(
                self._window,
                "Export",
                self._suggested(f"-{view}", ending),
                lambda path: self.export(view, path, shape),
            )

        questions.opened(ExportDialog(self._window, save, self.copy))

    def export(self, view: str, path: Path, shape: Shape) -> None:
        if views := self._views():
            self._write(path, partial(views.save, view, path, shape))

    def copy(self, view: str, shape: Shape | None = None) -> None:
        def done(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self._state.told.emit("Copied to the clipboard.")

        if views := self._views():
            self._state.write(lambda _: views.page(view, shape or Shape()).image(), done)

    def export_table(self, table: Table) -> None:
        name = "-" + table.title.lower().replace(" ", "-")
        questions.pick_target(
            self._window,
            "Export",
            self._suggested(name, ".csv"),
            lambda path: self._write(path, lambda _: table.save(path)),
        )

    def export_predictions(self) -> None:
        project, trials = self._state.project, self._state.trials
        if not project or not (trials.dropped or trials.failures):
            self._state.refused.emit(
                "There are no predictions yet. Drop some images, or choose File › Classify Folder."
            )
            return
        dropped, failures, choice = trials.dropped, trials.failures, project.choice

        def work(path: Path, progress: Progress) -> None:
            predictor = project.predictor(choice, progress)
            answers: list[Prediction | Failure] = []
            for trial in dropped:
                progress.report("Classifying", len(answers), len(dropped))
                answers.append(predictor.predict(trial.name, trial.vectors))
            predictions_table([*answers, *failures]).save(path)

        questions.pick_target(
            self._window,
            "Export",
            self._suggested("-predictions", ".csv"),
            lambda path: self._write(path, partial(work, path)),
        )

    def _views(self) -> Views | None:
        views = shown.views(self._state)
        if not views:
            self._state.refused.emit(
                "This operating point is still pending. Export it when it shows."
            )
        return views

    def _write(self, path: Path, work: Callable[[Progress], None]) -> None:
        self._state.write(work, lambda _: self._state.told.emit(f"Exported {path}."))

    def _suggested(self, what: str, ending: str) -> Path:
        state = self._state
        stem = (state.file or state.project.dataset.root).stem if state.project else "taxonomy"
        return (state.file.parent if state.file else Path.cwd()) / f"{stem}{what}{ending}"
