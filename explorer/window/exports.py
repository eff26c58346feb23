"""Exporting and copying, with the questions that go with them."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMessageBox, QWidget

from core.exports.takeaways import Takeaway
from core.runtime.atomic import require_writable
from core.runtime.progress import Progress
from core.runtime.table import Table
from explorer.dialogs import questions
from explorer.dialogs.export import ExportDialog
from explorer.exports.views import Shape, Views, for_report
from explorer.state import ExplorerState, shown
from explorer.state.documents import Documents


class Exports:
    def __init__(self, window: QWidget, state: ExplorerState, documents: Documents) -> None:
        self._window, self._state, self._documents = window, state, documents

    def ask(self) -> None:
        def save(view: str, ending: str, shape: Shape) -> None:
            questions.pick_target(
                self._window,
                "Export",
                self._documents.suggested(f"-{view}", ending),
                lambda path: self.export(view, path, shape),
            )

        def take(what: Takeaway, ending: str) -> None:
            title = "Export" if ending else "Export: name a new folder"
            suggested = self._documents.suggested(f"-{what.view}", ending)
            questions.pick_target(self._window, title, suggested, partial(self.take, what))

        if project := self._state.project:
            questions.opened(ExportDialog(self._window, project, save, self.copy, take))

    def take(self, what: Takeaway, path: Path) -> None:
        """At the operating point of this moment, wherever the sliders go meanwhile."""

        def done(notes: list[str]) -> None:
            self._state.told.emit(f"Exported {path}.")
            if notes:
                text = "\n\n".join([f"Exported {path}.", *notes])
                questions.opened(
                    questions.message(self._window, text, QMessageBox.Icon.Information)
                )

        if what.view == "predictions" and self._documents.inbox.busy:
            self._state.refused.emit("Images are still being added. Export when that is done.")
        elif project := self._state.project:
            now, dropped = copy(project), self._state.queries.files()
            what = replace(what, asked=(*dropped, *self._state.queries.failures), draw=for_report)

            def work(progress: Progress) -> list[str]:
                if path.suffix and not path.is_dir():
                    require_writable(path, dropped)
                return what.save(now, path, progress)

            self._documents.write(work, done)

    def export(self, view: str, path: Path, shape: Shape) -> None:
        if views := self._views():
            self._write(path, partial(views.save, view, path, shape))

    def copy(self, view: str, shape: Shape | None = None) -> None:
        def done(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self._state.told.emit("Copied to the clipboard.")

        if views := self._views():
            self._documents.write(lambda p: views.page(view, shape or Shape(), p).image(), done)

    def export_table(self, table: Table) -> None:
        name = "-" + table.title.lower().replace(" ", "-")
        questions.pick_target(
            self._window,
            "Export",
            self._documents.suggested(name, ".csv"),
            lambda path: self._write(path, lambda _: table.save(path)),
        )

    def export_predictions(self) -> None:
        what = Takeaway("predictions")
        suggested = self._documents.suggested("-predictions", ".csv")
        questions.pick_target(self._window, "Export", suggested, partial(self.take, what))

    def _views(self) -> Views | None:
        views = shown.views(self._state)
        if not views:
            self._state.refused.emit(
                "This operating point is still pending. Export it when it shows."
            )
        return views

    def _write(self, path: Path, work: Callable[[Progress], None]) -> None:
        project, dropped = self._state.project, self._state.queries.files()

        def guarded(progress: Progress) -> None:
            require_writable(path, dropped)
            if project:
                project.require_exportable(path)
            work(progress)

        self._documents.write(guarded, lambda _: self._state.told.emit(f"Exported {path}."))
