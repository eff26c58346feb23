"""Opening, training, updating and saving the document, each in the background."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from core.curation.document import Document
from core.dataset.carrying import Conflict
from core.features.estimates import awaited_after
from core.hierarchy.graph import Hierarchy
from core.project.changes import Changes, changes, survey, taking_the_disk
from core.project.project import Project
from core.project.training import collect, retrain, up_to_date
from core.project.updating import restamped, updated
from core.runtime.errors import Question, Refusal, WouldLoseWork
from core.runtime.progress import Progress
from core.settings import Settings
from explorer.state.explorer import ExplorerState
from explorer.state.inbox import Inbox
from explorer.state.ready import top_of, warmed

Made = TypeVar("Made", Project, Document)


class Documents(QObject):
    changed = Signal()
    """The document's file, or whether it has unsaved work, may be different."""
    saved = Signal()
    asked = Signal(object, object, object, object)
    """What is being opened, its settings, a `Question`, and what to call with those it settles."""
    checked = Signal()
    """`news` or `lost` is different."""
    proposed = Signal(object)
    """The `Changes` that the user is to look over, and pass to `update`."""
    collided = Signal(str)
    """Why the document was not saved: someone else has saved its file meanwhile."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state)
        self._state = state
        self.may_replace: Callable[[], bool] = lambda: True
        """Asked just before a newly opened project takes the place of one with unsaved work."""
        self.news: Changes | None = None
        """What had changed in the folder when the project was opened, until it is taken in."""
        self.lost = ""
        """Why the folder could not be checked."""
        self._awaited: Settings | None = None
        """Those of the training under way, if what is open only stands in for its result."""
        self._opens = False
        self.inbox = Inbox(state)
        for signal in (state.annotations_changed, state.choice_changed, state.items_changed):
            signal.connect(self.changed)
        state.curation.relabelled.connect(self._train_once_possible)

    @property
    def file(self) -> Path | None:
        return self._state.document.file if self._state.document else None

    @property
    def unsaved(self) -> bool:
        return bool(self._state.document and self._state.document.unsaved)

    # Opening

    @property
    def opening(self) -> bool:
        """Whether another project is on its way."""
        return self._opens and self._state.runners["training"].busy

    def train(self, path: Path, settings: Settings) -> None:
        """While `best` describes images, the taxonomy of `quick` shows, and can be worked on."""

        def ask(question: Question) -> None:
            self.asked.emit(path, settings, question, partial(self.train, path))

        self.open(
            lambda progress: collect(path, settings, progress=progress, hurried=True),
            wanted=settings,
            ask=ask,
        )

    def open(
        self,
        make: Callable[[Progress], Project],
        file: Path | None = None,
        wanted: Settings | None = None,
        ask: Callable[[Question], None] | None = None,
    ) -> None:
        """What is open stays open until `make` has succeeded. What a crash left is replayed."""

        def recover(progress: Progress) -> Document:
            project = make(progress)
            with suppress(Refusal):  # It opens all the same, and says why when an image is dropped.
                project = project.refreshed(progress, download=False)
            return Document.open(project, file, progress)

        def done(document: Document, top: Hierarchy | None) -> None:
            if not self.may_replace():
                document.close()
                return
            self._show(document, top)
            if wanted and (awaited := awaited_after(document.project.settings, wanted)):
                self._go_on_to(awaited)
            elif wanted:
                self._state.choose_default()
            if document.recovered:
                self._state.told.emit("Your unsaved work from last time is back.")
                self._train_once_possible()

        self._prepare(recover, done, ask)
        self._opens = True

    def _show(self, document: Document, top: Hierarchy | None) -> None:
        self._state.runners["checking"].cancel()
        self._tell_of_folder(None)
        self._state.open(document, top)
        if document.file:
            self._check(document.project)

    # Following the folder

    def _check(self, project: Project) -> None:
        def work(progress: Progress) -> tuple[Changes, Project] | str:
            try:
                found = changes(project, progress=progress)
            except Refusal as refusal:
                return str(refusal)
            return found, project if found else warmed(restamped(project, found))

        def done(result: tuple[Changes, Project] | str) -> None:
            if isinstance(result, str):
                self._tell_of_folder(None, result)
            elif result[0]:
                self._tell_of_folder(result[0])
            elif result[1] is not project and not self._state.runners["training"].busy:
                self._state.adopt(result[1], project)

        self._state.runners["checking"].run(work, done)

    def _tell_of_folder(self, news: Changes | None, lost: str = "") -> None:
        self.news, self.lost = news, lost
        self.checked.emit()

    def propose_update(self, root: Path | None = None) -> None:
        """From the project's folder, or from the place that this has moved to."""

        def done(found: Changes) -> None:
            if found:
                self.proposed.emit(found)
            else:
                self.update(found)
                moved = f"The images are now read from {root}."
                self._state.told.emit(moved if root else "Nothing has changed in the folder.")

        if project := self._state.project:
            self._survey(project, root or project.found.root, project.settings, done)

    def train_again(self, settings: Settings) -> None:
        """Files that have come or gone meanwhile are shown first, as for an update."""

        def done(found: Changes) -> None:
            if found.added or found.missing or found.moved or found.changed or found.conflicts:
                self.proposed.emit(found)
            else:
                self.update(found, train=True)

        if project := self._state.project:
            self._survey(project, project.found.root, settings, done)

    def _survey(
        self, project: Project, root: Path, settings: Settings, done: Callable[[Changes], None]
    ) -> None:
        self._awaited, self._opens = None, False
        work = partial(survey, project, root.absolute(), settings, earlier=self.news)
        self._state.runners["training"].run(work, done)

    def update(
        self, found: Changes, for_disk: Sequence[Conflict] = (), train: bool = False
    ) -> None:
        """The conflicts `for_disk` go its way. In all others the user's edit stays."""

        def make(project: Project, progress: Progress) -> Project:
            fresh = updated(project, found, progress)
            return up_to_date(fresh, progress) if train else fresh

        if project := self._state.project:
            awaited = self._awaited
            self._state.editor.edit(*taking_the_disk(project, for_disk))
            self._state.runners["checking"].cancel()
            self._continue(make, then=partial(self._tell_of_folder, None))
            self._awaited = awaited

    # Training

    def retrain(self) -> None:
        def make(project: Project, progress: Progress) -> Project:
            return retrain(project, project.annotations.edits, progress=progress)

        awaited = self._awaited if self._state.runners["training"].busy else None
        self._continue(make, then=partial(self._go_on_to, awaited))
        self._awaited = awaited

    def _train_once_possible(self) -> None:
        """The heatmap and the curve appear as soon as the labels allow, and follow a spot check."""
        project, curation = self._state.project, self._state.curation
        if not project or len(project.revision().classes) < 2 or curation.left_to_check:
            return
        if project.has_classifier and not curation.drawn:
            return
        if not project.revision().dataset(project.settings.seed).why_unavailable():
            self.retrain()

    def _go_on_to(self, awaited: Settings | None) -> None:
        if awaited:
            self.train_again(awaited)
            self._awaited = awaited
            self._state.told.emit("This is Quick's taxonomy. Best's will take its place.")

    def _continue(
        self, make: Callable[[Project, Progress], Project], then: Callable[[], None]
    ) -> None:
        """The new project takes over all that the user has decided meanwhile."""
        if not (base := self._state.project):
            return

        def done(project: Project, top: Hierarchy | None) -> None:
            if self._state.adopt(project, base, top):
                if project.has_classifier and not base.has_classifier:
                    self._state.told.emit("The taxonomy is ready, under Taxonomy (Ctrl+1).")
                then()
            else:
                self._continue(make, then)

        self._prepare(partial(make, base), done)

    def _prepare(
        self,
        make: Callable[[Progress], Made],
        done: Callable[[Made, Hierarchy | None], None],
        ask: Callable[[Question], None] | None = None,
    ) -> None:
        def work(progress: Progress) -> tuple[Made, Hierarchy | None]:
            made = make(progress)
            return made, top_of(made.project if isinstance(made, Document) else made, progress)

        self._awaited, self._opens = None, False
        self._state.runners["training"].run(work, lambda result: done(*result), ask=ask)

    # Saving

    def save(self, file: Path) -> None:
        """Over a file that is not the document's own only once the user has agreed to that."""
        if not (document := self._state.document):
            return
        project = document.to_save()
        own = document.file is not None and document.file.resolve() == file.resolve()

        def work(progress: Progress) -> str:
            try:
                project.save(file, replace=not own, progress=progress)
            except WouldLoseWork:
                return f"{file} has been changed by another window or program since you opened it."
            return ""

        def done(collision: str) -> None:
            if collision:
                self.collided.emit(collision)
                return
            document.saved(project, file)
            self.changed.emit()
            self.saved.emit()
            self._state.told.emit(f"Saved {file}.")

        self.write(work, done)

    def keep_both(self) -> None:
        """Open the file as it is now, put the unsaved work on top of that, and save."""
        if not (mine := self._state.document) or not (file := mine.file):
            return
        base = mine.project

        def done(document: Document, top: Hierarchy | None) -> None:
            if mine.project is base:
                self._show(document, top)
                self.save(file)
            else:
                document.discard()
                self.keep_both()

        self._prepare(mine.combined, done)

    def write(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        """Unlike other work, writing a file must not be cancelled by the next request."""
        state = self._state
        if state.runners["files"].busy:
            state.refused.emit("Another file is still being written. Try again when that is done.")
        else:
            state.runners["files"].run(work, done)

    def suggested(self, what: str, ending: str) -> Path:
        """A name for a file that comes of the project."""
        project = self._state.project
        stem = (self.file or project.dataset.root).stem if project else "taxonomy"
        stem = stem if ending else stem.replace(".", "-")  # A folder's name must show no ending.
        return (self.file.parent if self.file else Path.cwd()) / f"{stem}{what}{ending}"
