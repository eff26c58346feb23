"""The one object that holds the open project, with its history, its discovery and its journal."""

from contextlib import suppress
from copy import copy
from pathlib import Path

from core.curation.discovery import Grouping
from core.dataset.annotations import Annotations
from core.dataset.carrying import carried, names_alike
from core.project.changes import is_untouched, survey
from core.project.journal import Journal
from core.project.loading import load
from core.project.project import Project
from core.project.steps import Step, replayed, step_to
from core.project.updating import updated
from core.runtime.errors import Refusal
from core.runtime.progress import Progress


class Document:
    """One thread owns it. Others are given its `project`, and hand back new ones to `adopt`.

    Whatever it holds that its file lacks is in its journal, until that is saved or discarded.
    """

    def __init__(self, project: Project, file: Path | None = None) -> None:
        self.project = project
        self.file = file
        """None for a folder that has not been saved as a project."""
        self.grouping: Grouping | None = None
        """The groups discovered among its images, as the user has cut them."""
        self.recovered = False
        """Whether it opened with work that had not been saved."""
        self.journal_error = ""
        """Why the journal lacks the latest work; empty if it has it."""
        self._saved = copy(project)
        self._past: list[Annotations] = []
        self._future: list[Annotations] = []
        self._journal = Journal()
        self._journalled: Project | None = None
        """The project that the journal leads to, if a step may be appended to it."""
        self._inherited: list[Journal] = []

    @classmethod
    def open(cls, project: Project, file: Path | None, progress: Progress) -> "Document":
        """With the work that windows which have died left unsaved on this project."""
        document = cls(project, file)
        document._inherited = Journal.left_behind(project, file)
        try:
            for journal in document._inherited:
                project = replayed(project, journal.steps(), progress)
        except BaseException:
            document.close()
            raise
        document._take_over(project)
        return document

    def combined(self, progress: Progress) -> "Document":
        """The file as someone else has saved it since, with this document's unsaved work on top.

        It may be called from another thread. Discard this document once the other is in its place.
        """
        assert self.file
        theirs = load(self.file, progress=progress)
        if theirs.collection.identity != self.project.collection.identity:
            raise Refusal(f"{self.file} is another project by now. Save this one under a new name.")
        mine, saved = self.project, self._saved
        both = replayed(theirs, [self._unsaved_step()], progress)
        # An update is done again only if the folder is still as the user has seen it.
        if _reading(mine) != _reading(saved) and is_untouched(mine.found, progress):
            settings = both.settings if mine.settings == saved.settings else mine.settings
            both = updated(both, survey(both, mine.found.root, settings, progress), progress)
        if mine.choice != saved.choice:
            with suppress(Refusal):
                (both := copy(both)).choice = mine.choice
        document = Document(theirs, self.file)
        document._take_over(both)
        return document

    # Changing it

    def annotate(self, annotations: Annotations) -> None:
        """One step to undo. What is refused changes nothing."""
        before = self.project.annotations
        self._set(self.project.annotated(annotations))
        self._past.append(before)
        self._future.clear()

    def can_step(self, back: bool) -> bool:
        return bool(self._past if back else self._future)

    def step(self, back: bool) -> None:
        """Undo or redo."""
        source, target = (self._past, self._future) if back else (self._future, self._past)
        if source:
            target.append(self.project.annotations)
            self._set(self.project.annotated(source.pop(), checked=False))

    def adopt(self, fresh: Project, base: Project) -> bool:
        """Take a project that was made from `base`, with all that has been decided meanwhile.

        It is declined if the items or the training have changed since `base`: make it again.
        """
        now = self.project
        if now.collection is not base.collection or now.trained.run is not base.trained.run:
            return False
        if now.annotations is not base.annotations:
            fresh = fresh.annotated(carried(now.annotations, now.found, fresh.found), checked=False)
        if fresh.trained.run is now.trained.run and fresh.has_classifier:
            fresh.choice = now.choice
        if not names_alike(now.found, fresh.found):  # Earlier steps would name other images.
            self._past, self._future = [], []
        if fresh.collection is not now.collection:
            self.grouping = None
        self._set(fresh)
        return True

    # Its file

    @property
    def unsaved(self) -> bool:
        """What can be had again from the folder is worth saving only once there is a file."""
        now, saved = self.project, self._saved
        if now.annotations != saved.annotations or any(
            item.added for item in now.found.items[len(saved.found.items) :]
        ):
            return True
        return self.file is not None and (
            now.trained.run is not saved.trained.run
            or now.choice != saved.choice
            or now.settings != saved.settings
            or now.found.root != saved.found.root
            or now.found.paths != saved.found.paths
        )

    def to_save(self) -> Project:
        """With the operating point of this moment. Tell `saved` once it is written."""
        return copy(self.project)

    def saved(self, project: Project, file: Path) -> None:
        self._saved, self.file, self._journalled = project, file, None
        self._set(self.project)

    def discard(self) -> None:
        """Forget the unsaved work. No other window's journal is touched."""
        for journal in (self._journal, *self._inherited):
            journal.clear()
        self._inherited, self._journalled = [], None

    def close(self) -> None:
        """Whatever is unsaved and has not been discarded is there at the next opening."""
        for journal in (self._journal, *self._inherited):
            journal.release()

    def _take_over(self, project: Project) -> None:
        saved = self._saved
        self._set(project)
        self.recovered = self.unsaved
        if project.annotations != saved.annotations:
            self._past = [carried(saved.annotations, saved.found, project.found)]

    def _unsaved_step(self) -> Step:
        now, saved = self.project, self._saved
        before = carried(saved.annotations, saved.found, now.found)
        step = step_to(now, before, len(saved.found.items), added=True)
        if now.settings.unlabelled != saved.settings.unlabelled:
            step["unlabelled"] = now.settings.unlabelled
        return step

    def _set(self, project: Project) -> None:
        last, self.project, self._journalled = self._journalled, project, None
        try:
            if project.annotations == self._saved.annotations and not self._unsaved_step():
                self._journal.clear()
            elif last and last.found.items is project.found.items:
                known = len(self._saved.found.items)
                self._journal.append(step_to(project, last.annotations, known, added=False))
                self._journalled = project
            else:
                self._journal.begin(project, self.file, self._unsaved_step())
                self._journalled = project
        except Refusal as refusal:
            self.journal_error = str(refusal)
            return
        for journal in self._inherited:
            journal.clear()
        self._inherited, self.journal_error = [], ""


def _reading(project: Project) -> object:
    """Which state of which folder it has taken in, and how."""
    return project.found.root, project.found.fingerprint, project.settings
