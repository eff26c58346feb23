"""Taking a table's labels, or a taxonomy, into the open project, and the questions on the way."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox, QWidget

from core.curation.importing.changes import LabelChanges, label_changes
from core.curation.importing.examples import table_examples
from core.curation.importing.table import Options
from core.dataset.annotations import Annotations
from core.dataset.carrying import names_alike
from core.dataset.names import as_text
from core.dataset.readers.taxonomies import is_tree_file
from core.dataset.readers.trees import TREE_FORMATS
from core.dataset.walk import TABLE_ENDINGS
from core.project.changes import OtherSet
from core.project.taxonomy_files import Placement, holds_taxonomy, placement
from core.runtime.errors import Question
from core.runtime.progress import Progress
from explorer.dialogs import questions
from explorer.dialogs.label_source import LabelQuestion
from explorer.dialogs.table_import import ImportDialog
from explorer.state import ExplorerState

_KINDS = " ".join(f"*{ending}" for ending in (*TABLE_ENDINGS, ".json", ".txt"))
_TREES = " ".join([_KINDS, *(f"*{ending}" for ending in TREE_FORMATS)])


class Tables(QObject):
    def __init__(self, window: QWidget, state: ExplorerState, open: Callable[[Path], None]) -> None:
        super().__init__(window)
        self._window, self._state, self._open = window, state, open
        self._runner = state.runners["importing"]
        state.opened.connect(self._runner.cancel)

    def ask(self) -> None:
        questions.pick_file(self._window, "Import labels", self.take, kinds=f"Tables ({_KINDS})")

    def ask_for_taxonomy(self) -> None:
        def read(file: Path) -> None:
            if project := self._state.project:
                self._runner.run(partial(placement, project, file), partial(self._regroup, file))

        questions.pick_file(self._window, "Import a taxonomy", read, kinds=f"Taxonomies ({_TREES})")

    def take(self, table: Path, options: Options | None = None, or_open: bool = False) -> None:
        """With `or_open`, a table that is about other images opens its folder."""
        if not (project := self._state.project):
            return
        given = options or Options()

        def work(progress: Progress) -> LabelChanges | Placement | None:
            try:
                if is_tree_file(table):
                    return placement(project, table, progress)
                return label_changes(project, table, *given, progress=progress)
            except OtherSet:
                if holds_taxonomy(project, table, progress):
                    return placement(project, table, progress)
                if or_open:
                    return None
                raise

        def show(found: LabelChanges | Placement | None) -> None:
            instead = partial(self._open, table)
            if found is None:
                instead()
            elif isinstance(found, Placement):
                self._regroup(table, found)
            else:
                apply = partial(self._apply, again=partial(self.take, table, given))
                questions.opened(ImportDialog(self._window, table, found, apply, instead))

        def ask(question: Question) -> None:
            def settle(answer: str) -> None:
                self.take(table, given.answering(question, answer), or_open)

            find = partial(table_examples, project, table, given, question)
            questions.opened(LabelQuestion(self._window, question, find, settle))

        self._runner.run(work, show, ask=ask)

    def _regroup(self, file: Path, found: Placement) -> None:
        done = f"{as_text(file.name)} is now My Groups, and the figures follow it."
        self._state.take_groups(found.groups)
        self._state.told.emit(done)
        if notes := found.notes():
            text = "\n\n".join([done, *notes])
            questions.opened(questions.message(self._window, text, QMessageBox.Icon.Information))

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
