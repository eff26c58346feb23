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
from explorer.dialogs.export import VIEWS, ExportSheet
from explorer.exports.views import Shape, Views, for_report
from explorer.state import ExplorerState, shown
from explorer.state.documents import Documents


class Exports:
    def __init__(self, window: QWidget, state: ExplorerState, documents: Documents) -> None:
        self._window, self._state, self._documents = window, state, documents

    def ask(self, view: str, ending: str = "") -> None:
        """Open the sheet on a view, or on one of the things that leave whole."""

        def pick_target() -> None:
            what, ending, shape = sheet.order()
            title = "Export" if ending else "Export: name a new folder"
            suggested = self._documents.suggested(f"-{what.view}", ending)
            drawn, taken = partial(self.export, what.view, shape=shape), partial(self.take, what)
            write = drawn if what.view in VIEWS else taken
            questions.pick_target(self._window, title, suggested, write)

        sheet = ExportSheet(self._window, self._state, self._state.runners["previewing"], view)
        if ending:
            sheet.choose_format(ending)
        sheet.accepted.connect(pick_target)
        sheet.copied.connect(lambda: self.copy(sheet.view, sheet.order().shape))
        questions.opened(sheet)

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
            what = replace(
                what,
                asked=shown.asked(self._state),
                draw=for_report,
                by=shown.counted_by(self._state),
            )

            def work(progress: Progress) -> list[str]:
                if path.suffix and not path.is_dir():
                    require_writable(path, dropped)
                return what.save(now, path, progress)

            self._documents.write(work, done)

    def export(self, view: str, path: Path, shape: Shape) -> None:
        if views := self._views():
            self._write(path, partial(views.save, view, path, shape))

    def copy(self, view: str, shape: Shape | None = None) -> None:
        if views := self._views():
            page = partial(views.page, view, shape or Shape())
            self._documents.write(lambda progress: page(progress).image(), self.to_clipboard)

    def to_clipboard(self, image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        self._state.told.emit("Copied to the clipboard.")

    def export_table(self, table: Table) -> None:
        name = "-" + table.title.lower().replace(" ", "-")
        questions.pick_target(
            self._window,
            "Export",
            self._documents.suggested(name, ".csv"),
            lambda path: self._write(path, lambda _: table.save(path)),
        )

    def _views(self) -> Views | None:
        if not (views := shown.views(self._state)):
            self._state.refused.emit(shown.PENDING)
        return views

    def _write(self, path: Path, work: Callable[[Progress], None]) -> None:
        project, dropped = self._state.project, self._state.queries.files()

        def guarded(progress: Progress) -> None:
            require_writable(path, dropped)
            if project:
                project.require_exportable(path)
            work(progress)

        self._documents.write(guarded, lambda _: self._state.told.emit(f"Exported {path}."))
