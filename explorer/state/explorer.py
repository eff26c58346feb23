"""What the window has open and chosen, kept in step as the user and the background change it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from core.dataset.edits import applicable
from core.errors import Refusal
from core.fit import shape_of
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy
from core.progress import Progress
from core.project import Annotations, Project
from core.settings import Choice
from core.training import retrain
from explorer.figures.taxonomy import Taxonomy
from explorer.jobs import Lane
from explorer.state.editor import Editor
from explorer.state.folds import Folds
from explorer.state.points import Points
from explorer.state.selection import Selection
from explorer.state.trials import Trials
from explorer.theme import LIGHT, Theme

# In the order in which the status bar prefers them.
LANES = ("training", "files", "choosing", "reading", "answering", "listing", "findings", "sweep")


@dataclass(frozen=True)
class Display:
    """The switches of the heatmap and the chart."""

    held_out: bool = False
    by_node: bool = False
    diagonal: bool = True
    rates: bool = True
    logarithmic: bool = False
    measure: str = "classifiers"


class ExplorerState(QObject):
    project_changed = Signal()
    choice_changed = Signal()
    taxonomy_changed = Signal()
    display_changed = Signal()
    selection_changed = Signal()
    pointed_changed = Signal()
    annotations_changed = Signal()
    theme_changed = Signal()
    activity_changed = Signal()
    saved = Signal()
    refused = Signal(str)
    crashed = Signal(str)
    told = Signal(str)
    """Something that needs no answer."""

    def __init__(self, jobs: int | None = None) -> None:
        super().__init__()
        self.lanes = {name: Lane(self, jobs) for name in LANES}
        for lane in self.lanes.values():
            # Queued, since lanes change in the midst of other changes, and a progress bar paints
            # the window at once.
            lane.changed.connect(self.activity_changed, Qt.ConnectionType.QueuedConnection)
            lane.refused.connect(self.refused)
            lane.crashed.connect(self.crashed)
        self.points = Points(self, self.lanes["sweep"])
        self.trials = Trials(
            self, self.lanes["reading"], self.lanes["answering"], self.lanes["listing"]
        )
        self.editor = Editor(self)
        self.project: Project | None = None
        self.file: Path | None = None
        self.taxonomy: Taxonomy | None = None
        self.selection = Selection()
        self.pointed: int | None = None
        self.display = Display()
        self.folds = Folds()
        self.theme = LIGHT
        self.may_replace: Callable[[], bool] = lambda: True
        """Asked just before a newly opened project takes the place of one with unsaved work."""
        self._saved: tuple[Annotations, Choice] | None = None
        self._last_choices: dict[str, Choice] = {}
        self._descent: frozenset[ClassSet] = frozenset()
        self._drawn: object = None
        self.points.grown.connect(self._redraw)
        self.points.calibrated.connect(self.trials.refresh)
        self.trials.answered.connect(self._follow_descent)
        self.trials.rejected.connect(self.refused)

    def close(self) -> None:
        self.points.close()
        for lane in self.lanes.values():
            lane.cancel()
        for lane in self.lanes.values():
            lane.close()

    def cancel(self) -> None:
        """Stop the work that the status bar shows."""
        name = next((name for name, lane in self.lanes.items() if lane.busy), None)
        if name == "sweep":
            self.points.pause()
        elif name:
            self.lanes[name].cancel()
            self.choice_changed.emit()
        self.told.emit("Cancelled.")

    # The project

    def open(
        self,
        make: Callable[[Progress], Project],
        file: Path | None = None,
        *,
        continues: bool = False,
    ) -> None:
        """What is open stays open until `make` has succeeded.

        A project that `continues` the open one takes over its names, covers, edits and file.
        """

        def work(progress: Progress) -> tuple[Project, Hierarchy]:
            project = make(progress)
            whole = project.fit.hierarchies.peek(shape_of(project.choice))
            return project, whole or project.fit.opening(project.choice, progress)

        def done(result: tuple[Project, Hierarchy]) -> None:
            if continues and self.project:
                annotations = self.project.annotations
                if result[0].corpus.dataset.paths is not self.project.corpus.dataset.paths:
                    self.editor.forget()
                    kept = applicable(result[0].corpus.dataset, annotations.edits)
                    if dropped := len(annotations.edits) - len(kept):
                        self.refused.emit(
                            f"{dropped} of your edits name images or classes that are no longer "
                            "used, and were dropped."
                        )
                    annotations = replace(annotations, edits=kept)
                result[0].annotations = annotations
            elif not self.may_replace():
                return
            self._adopt(*result, self.file if continues else file, continues)

        self.lanes["training"].run(work, done)

    def retrain(self) -> None:
        if project := self.project:
            edits = project.annotations.edits
            self.open(lambda progress: retrain(project, edits, progress=progress), continues=True)

    def _adopt(self, project: Project, top: Hierarchy, file: Path | None, continues: bool) -> None:
        for name in ("choosing", "findings"):
            self.lanes[name].cancel()
        self.project, self.file, self.taxonomy = project, file, None
        self.selection, self.pointed, self.folds, self._descent = (
            Selection(),
            None,
            Folds(),
            frozenset(),
        )
        self._last_choices = {project.choice.method: project.choice}
        if not continues:
            self.editor.forget()
            self._saved = project.annotations, project.choice
        elif file:
            self._saved = None
        self.points.start(project, top)
        self.trials.start(project)
        self._redraw()
        for signal in (
            self.project_changed,
            self.choice_changed,
            self.selection_changed,
            self.annotations_changed,
        ):
            signal.emit()

    @property
    def unsaved(self) -> bool:
        """An operating point is worth a prompt only in a project that has a file."""
        if not self.project:
            return False
        if self._saved is None or self._saved[0] != self.project.annotations:
            return True
        return self.file is not None and self._saved[1] != self.project.choice

    def save(self, file: Path) -> None:
        if project := self.project:
            saving = project.annotations, project.choice

            def done(_: None) -> None:
                if project is self.project:
                    self.file, self._saved = file, saving
                    self.annotations_changed.emit()
                    self.saved.emit()
                self.told.emit(f"Saved {file}.")

            self.write(lambda progress: project.save(file, progress=progress), done)

    def write(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        """Unlike other work, writing a file must not be cancelled by the next request."""
        if self.lanes["files"].busy:
            self.refused.emit("Another file is still being written. Try again when that is done.")
        else:
            self.lanes["files"].run(work, done)

    def relocate(self, root: Path) -> None:
        if self.project and self.attempt(partial(self.project.relocate, root)):
            self._saved = None
            self.annotations_changed.emit()
            self.told.emit(f"The images are now read from {root}.")

    def attempt(self, action: Callable[[], object]) -> bool:
        """Do something quick that may be refused, and say whether it was done."""
        try:
            action()
        except Refusal as refusal:
            self.refused.emit(str(refusal))
            return False
        return True

    # The operating point

    def choose(self, choice: Choice) -> None:
        self.lanes["choosing"].cancel()
        if self.project and choice != self.project.choice:
            self.project.choice = self._last_choices[choice.method] = choice
            self.points.want(choice)
            self.trials.refresh()
            self._redraw()
        self.choice_changed.emit()

    def adjust(self, **settings: Any) -> None:
        if self.project:
            self.choose(replace(self.project.choice, **settings))

    def choose_method(self, method: str) -> None:
        if method in self._last_choices:
            self.choose(self._last_choices[method])
        elif self.project:
            resolve = partial(self.project.fit.resolve, method=method)
            self.lanes["choosing"].run(resolve, self.choose, self.choice_changed.emit)

    def choose_fastest(self, points: float) -> None:
        """Among `hedged` and the method in use."""
        if project := self.project:
            methods, cost = ["hedged", project.choice.method], self.display.measure
            unseen = (
                "the validation images" if project.rehearsal.val else "the training images alone"
            )

            def done(choice: Choice) -> None:
                self.choose(choice)
                self.told.emit(f"Chose {choice}, on {unseen}.")

            self.lanes["choosing"].run(
                lambda p: project.fastest_within(points, methods, cost=cost, progress=p), done
            )

    # What is shown

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self._redraw()
        self.selection_changed.emit()

    def point_at(self, label: int | None) -> None:
        if label != self.pointed:
            self.pointed = label
            self.pointed_changed.emit()

    def set_display(self, **switches: Any) -> None:
        self.display = replace(self.display, **switches)
        self.display_changed.emit()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.theme_changed.emit()

    def fold(self, folds: Folds) -> None:
        self.folds = folds
        self._redraw()

    def unfold(self, classes: ClassSet) -> None:
        """Divide a row; one that does not divide shows all its classes, or stops showing them."""
        if self.taxonomy and self.taxonomy.divides(classes):
            self.fold(self.folds.opening(classes))
        else:
            self.fold(replace(self.folds, expanded=self.folds.expanded ^ {classes}))

    def reveal(self, label: int) -> None:
        """Unfold the way down to one class."""
        if self.taxonomy:
            self.fold(self.folds.opening(*folding.way_to(self.taxonomy.whole, label)))

    def _follow_descent(self) -> None:
        answer = self.trials.answer
        self._descent = (
            frozenset(answer.hierarchy.sets[s.node] for s in answer.prediction.steps)
            if answer
            else frozenset()
        )
        self.folds = replace(self.folds, closed=self.folds.closed - self._descent)
        self.points.wants_confidence = self.trials.current is not None
        self.points.advance()
        self._redraw()

    def _redraw(self) -> None:
        """Work out the taxonomy, and announce it if it differs from the last."""
        project, folds, answer = self.project, self.folds, self.trials.answer
        if not project:
            return
        source, complete = self.points.hierarchy(project.choice)
        pinned = {self.selection.label} | {
            project.classes.index(answer.prediction.label) if answer else None
        }
        inputs = source, project.choice.depth, folds, self._descent, pinned
        if self.taxonomy and inputs == self._drawn:
            return
        self._drawn, self.taxonomy = inputs, None
        if source:
            whole = source.restricted(folds.only) if folds.only else source
            depth = None if folds.only else project.choice.depth
            picture = folds.picture(whole, depth, self._descent)
            shown = frozenset(label for label in pinned if label is not None)
            self.taxonomy = Taxonomy(
                project, whole, picture, depth, folds.expanded, shown, complete
            )
        self.taxonomy_changed.emit()
