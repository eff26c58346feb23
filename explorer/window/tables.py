"""Taking a table's labels into the open project, with the questions that go with it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from core.curation.importing.changes import LabelChanges, label_changes
from core.curation.importing.examples import table_examples
from core.curation.importing.table import Options
from core.dataset.annotations import Annotations
from core.dataset.carrying import names_alike
from core.dataset.walk import TABLE_ENDINGS
from core.project.changes import OtherSet
from core.runtime.errors import Question
from core.runtime.progress import Progress
from explorer.dialogs import questions
from explorer.dialogs.label_source import LabelQuestion
from explorer.dialogs.table_import import ImportDialog
from explorer.state import ExplorerState

_KINDS = " ".join(f"*{ending}" for ending in (*TABLE_ENDINGS, ".json", ".txt"))


class Tables(QObject):
    def __init__(self, window: QWidget, state: ExplorerState, open: Callable[[Path], None]) -> None:
        super().__init__(window)
        self._window, self._state, self._open = window, state, open
        self._runner = state.runners["importing"]
        state.opened.connect(self._runner.cancel)

    def ask(self) -> None:
        questions.pick_file(self._window, "Import labels", self.take, kinds=f"Tables ({_KINDS})")

    def take(self, table: Path, options: Options | None = None, or_open: bool = False) -> None:
        """With `or_open`, a table that is about other images opens its folder."""
        if not (project := self._state.project):
            return
        given = options or Options()

        def work(progress: Progress) -> LabelChanges | None:
            try:
                return label_changes(project, table, *given, progress=progress)
            except OtherSet:
                if or_open:
                    return None
                raise

        def show(found: LabelChanges | None) -> None:
            instead = partial(self._open, table)
            if found is None:
                instead()
            else:
                apply = partial(self._apply, again=partial(self.take, table, given))
                questions.opened(ImportDialog(self._window, table, found, apply, instead))

        def ask(question: Question) -> None:
            def settle(answer: str) -> None:
                self.take(table, given.answering(question, answer), or_open)

            find = partial(table_examples, project, table, given, question)
            questions.opened(LabelQuestion(self._window, question, find, settle))

        self._runner.run(work, show, ask=ask)

    def _apply(self, found: LabelChanges, again: Callable[[], None]) -> None:
        def work(_: Progress) -> Annotations:
            """The edits are played here, and the window's thread finds that done."""
            return found.project.annotated(found.annotations()).annotations

        def done(work: Annotations) -> None:
            now, then = self._state.project, found.project
            if now and now.annotations == then.annotations and names_alike(then.found, now.found):
                self._state.told.emit(f"Imported: {found.summary()}.")
                self._state.editor.take(work)
            else:
                self._state.told.emit(
                    "The project has changed meanwhile. Look over the table again."
                )
                again()

        if found.made:
            self._runner.run(work, done)
