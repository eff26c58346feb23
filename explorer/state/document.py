"""The open project as a file: opening, retraining, saving, and whether it has unsaved work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.dataset.annotations import Annotations
from core.dataset.edits import applicable
from core.dataset.readers.vectors import holds_vectors
from core.features.estimates import preview
from core.hierarchy.graph import Hierarchy
from core.project.adding import add
from core.project.journal import Journal, Unsaved
from core.project.project import Project
from core.project.training import carry_over, collect, retrain, train_again
from core.runtime.errors import Question, Refusal
from core.runtime.progress import Progress
from core.settings import Choice, Settings
from explorer.state.explorer import ExplorerState
from explorer.state.inbox import Inbox


class Document(QObject):
    changed = Signal()
    """Its file, or whether it has unsaved work, may be different."""
    saved = Signal()
    asked = Signal(object, object)
    """A `Question` about what is being opened, and what to call with its answer."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state)
        self._state = state
        self.file: Path | None = None
        self.may_replace: Callable[[], bool] = lambda: True
        """Asked just before a newly opened project takes the place of one with unsaved work."""
        self._saved: tuple[Annotations, Choice] | None = None
        self._awaited: Settings | None = None
        """Those of the training under way, if what is open only stands in for its result."""
        self._added: tuple[Path, ...] = ()
        """What has come into the inbox since the last save."""
        self._journal: Journal | None = None
        self.inbox = Inbox(state)
        self.inbox.added.connect(self._note_added)
        state.curation.relabelled.connect(self._keep_journal)
        state.annotations_changed.connect(self.changed)
        state.choice_changed.connect(self.changed)
        state.curation.relabelled.connect(self._train_once_possible)

    @property
    def unsaved(self) -> bool:
        """An operating point is worth a prompt only in a project that has a file."""
        if not (project := self._state.curation.project):
            return False
        if self._added or self._saved is None or self._saved[0] != project.annotations:
            return True
        return self.file is not None and self._saved[1] != project.choice

    def train(self, path: Path, settings: Settings) -> None:
        """With `best`, the taxonomy of `quick` shows first, and can be worked on meanwhile."""
        first = None if holds_vectors(path) else preview(settings)

        def ask(question: Question) -> None:
            self.asked.emit(
                question, lambda one: self.train(path, settings.answering(question, one))
            )

        self.open(
            lambda progress: collect(path, first or settings, progress=progress),
            awaited=settings if first else None,
            ask=ask,
        )

    def open(
        self,
        make: Callable[[Progress], Project],
        file: Path | None = None,
        awaited: Settings | None = None,
        ask: Callable[[Question], None] | None = None,
    ) -> None:
        """What is open stays open until `make` has succeeded. What a crash left is replayed."""

        def journal_of(project: Project) -> Journal:
            return Journal(file or project.dataset.root, project.annotations.edits)

        def recover(progress: Progress) -> Project:
            project = make(progress)
            if added := journal_of(project).read().added:
                project = add(project, added, progress=progress)[0]
            return project

        def done(project: Project, top: Hierarchy | None) -> None:
            if self.may_replace():
                self.file, self._saved = file, (project.annotations, project.choice)
                self._journal = journal_of(project)
                unsaved = self._journal.read()  # The user may just have given it up.
                self._added = unsaved.added
                self._state.show(project, top)
                self._replay(project, unsaved)
                self._go_on_to(awaited)

        self._prepare(recover, done, ask)

    def give_up(self) -> None:
        """Forget what the journal holds: it is saved, or the user has chosen not to save it."""
        if self._journal:
            self._journal.clear()

    def _replay(self, project: Project, unsaved: Unsaved) -> None:
        if unsaved != Unsaved(project.annotations.edits):
            edits = applicable(project.found, unsaved.edits)
            self._state.editor.restore(edits)
            lost = len(unsaved.edits) - len(edits)
            self._state.told.emit(
                "Your unsaved work from last time is back."
                + f" {lost:,} edits name images or classes that are gone." * bool(lost)
            )

    def _note_added(self, files: list[Path]) -> None:
        self._added += tuple(files)
        self._keep_journal()
        self.changed.emit()

    def _keep_journal(self) -> None:
        if self._journal and (project := self._state.curation.project):
            try:
                self._journal.write(Unsaved(project.annotations.edits, self._added))
            except Refusal as refusal:
                self._state.told.emit(f"Save often: a crash would lose your work. {refusal}")

    def retrain(self) -> None:
        if project := self._state.curation.project:
            edits = project.annotations.edits
            awaited = self._awaited if self._state.runners["training"].busy else None
            self._continue(lambda progress: retrain(project, edits, progress=progress), awaited)

    def _train_once_possible(self) -> None:
        """The heatmap and the curve appear as soon as the labels allow."""
        state, curation = self._state, self._state.curation
        if state.project or not curation.project or not curation.revision:
            return
        if len(curation.revision.classes) < 2:
            return
        if not curation.revision.dataset(curation.project.settings.seed).why_unavailable():
            self.retrain()

    def train_again(self, settings: Settings) -> None:
        if project := self._state.curation.project:
            self._continue(partial(train_again, project, settings))

    def _go_on_to(self, awaited: Settings | None) -> None:
        if awaited:
            self.train_again(awaited)
            self._awaited = awaited
            self._state.told.emit("This is Quick's taxonomy. Best's will take its place.")

    def _continue(
        self, make: Callable[[Progress], Project], awaited: Settings | None = None
    ) -> None:
        """The new project takes over the file, and all that the user has added meanwhile."""

        def done(project: Project, top: Hierarchy | None) -> None:
            if self._state.curation.project and (
                dropped := carry_over(self._state.curation.project, project)
            ):
                self._state.refused.emit(
                    f"{dropped} of your edits name images or classes that these settings do not "
                    "find, and were dropped."
                )
            self._saved = None if self.file else self._saved
            self._state.show(project, top)
            self._go_on_to(awaited)

        self._prepare(make, done)
        self._awaited = awaited

    def _prepare(
        self,
        make: Callable[[Progress], Project],
        done: Callable[[Project, Hierarchy | None], None],
        ask: Callable[[Question], None] | None = None,
    ) -> None:
        def work(progress: Progress) -> tuple[Project, Hierarchy | None]:
            project = make(progress)
            if not project.has_classifier:
                return project, None
            top = project.built(project.choice) or project.opening(project.choice, progress)
            _load_ahead(project)
            return project, top

        self._awaited = None
        self._state.runners["training"].run(work, lambda result: done(*result), ask=ask)

    def save(self, file: Path) -> None:
        if project := self._state.curation.project:
            saving = project.annotations, project.choice
            added = len(self._added)

            def done(_: None) -> None:
                now = self._state.curation.project
                if now and now.shares_items_with(project):
                    self.file, self._saved = file, saving if now is project else None
                    self.give_up()
                    self._journal, self._added = Journal(file, saving[0].edits), self._added[added:]
                    self._keep_journal()
                    self.changed.emit()
                    self.saved.emit()
                self._state.told.emit(f"Saved {file}.")

            self.write(lambda progress: project.save(file, progress=progress), done)

    def write(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        """Unlike other work, writing a file must not be cancelled by the next request."""
        state = self._state
        if state.runners["files"].busy:
            state.refused.emit("Another file is still being written. Try again when that is done.")
        else:
            state.runners["files"].run(work, done)

    def suggested(self, what: str, ending: str) -> Path:
        """A name for a file that comes of the project."""
        project = self._state.curation.project
        stem = (self.file or project.dataset.root).stem if project else "taxonomy"
        stem = stem if ending else stem.replace(".", "-")  # A folder's name must show no ending.
        return (self.file.parent if self.file else Path.cwd()) / f"{stem}{what}{ending}"

    def relocate(self, root: Path) -> None:
        state = self._state
        if (project := state.curation.project) and state.attempt(partial(project.relocate, root)):
            self._saved = None
            self.changed.emit()
            state.told.emit(f"The images are now read from {root}.")


def _load_ahead(project: Project) -> None:
    """Have the project compute and keep what its first frame or first click would wait for."""
    project.vector(int(project.dataset.used[0]))
    project.representatives([tuple(range(len(project.classes)))])
    _ = project.dataset.copies_in_test
