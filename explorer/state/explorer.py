"""What the window has open and chosen, kept in step as the user and the background change it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from core.curation.document import Document
from core.curation.folds import Folds, Pictures
from core.dataset.edits import Edit
from core.dataset.names import Folders
from core.findings.cautions import prefers_test_images
from core.hierarchy.graph import ClassSet, Hierarchy
from core.model.methods import DEFAULT_METHOD, GROUPS_METHOD
from core.project.groups import Groups, Regrouping, own_choice
from core.project.project import Project
from core.runtime.errors import Refusal, message_of
from core.settings import FLAT, Choice
from explorer.drawing.taxonomy import Taxonomy
from explorer.drawing.theme import LIGHT, Theme
from explorer.state.curation import Curation
from explorer.state.display import Display
from explorer.state.editor import Editor
from explorer.state.jobs import JobRunner
from explorer.state.layout import DISCOVER, TAXONOMY, Layout
from explorer.state.points import Points
from explorer.state.queries import Queries
from explorer.state.selection import Selection

# In the order in which the header prefers them.
RUNNERS = (
    "training",
    "files",
    "choosing",
    "reading",
    "covers",
    "importing",
    "answering",
    "adding",
    "findings",
    "suggesting",
    "discovering",
    "mapping",
    "counting",
    "browsing",
    "hedging",
    "checking",
    "comparing",
    "pictures",
    "previewing",
    "tiles",
    "sweep",
)
_YIELDING = ("choosing", "findings", "sweep")


class ExplorerState(QObject):
    opened = Signal()
    """Another document. The two signals below follow."""
    project_changed = Signal()
    """Another classifier, or none."""
    items_changed = Signal()
    """Another classifier, or items that have come, gone or moved."""
    choice_changed = Signal()
    taxonomy_changed = Signal()
    display_changed = Signal()
    selection_changed = Signal()
    pointed_changed = Signal()
    annotations_changed = Signal()
    groups_changed = Signal()
    replacing_groups = Signal(object)
    """An edit would replace the groups that the user has made. It comes as a call, to confirm."""
    theme_changed = Signal()
    activity_changed = Signal()
    refused = Signal(str)
    crashed = Signal(str)
    told = Signal(str)
    """Something that needs no answer."""

    def __init__(self, jobs: int | None = None) -> None:
        super().__init__()
        self.runners = {name: JobRunner(self, jobs, name in _YIELDING) for name in RUNNERS}
        for runner in self.runners.values():
            # Queued, since runners change in the midst of other changes, and a progress bar paints
            # the window at once.
            runner.changed.connect(self.activity_changed, Qt.ConnectionType.QueuedConnection)
            runner.refused.connect(self.refused)
            runner.crashed.connect(self.crashed)
        self.document: Document | None = None
        self.points = Points(self, self.runners["sweep"], lambda: self.trained)
        self.queries = Queries(
            self, lambda: self.trained, self.runners["reading"], self.runners["answering"]
        )
        self.layout = Layout(self)
        self.editor = Editor(self, lambda: self.document)
        self.curation = Curation(self, self.editor, self.layout, self.runners, lambda: self.project)
        self.taxonomy: Taxonomy | None = None
        self.selection = Selection()
        self.pointed: int | None = None
        self.display = Display()
        self.pictures = Pictures()
        self.theme = LIGHT
        self._last_choices: dict[str, Choice] = {}
        self._views: dict[object, tuple[Choice, Folds]] = {}
        """By each state of the user's groups, what was on show when it was left."""
        self._usual_cost = self.display.measure
        self._groups: Mapping[str, Folders] = {}
        self._own_groups: object = None
        self._next_view: tuple[Choice, Folds] | None = None
        self._source_settled = False
        self.editor.changed.connect(self._follow_annotations)
        self.editor.refused.connect(self.refused)
        self.points.grown.connect(self._redraw)
        self.points.measured.connect(self._settle_source)
        self.points.calibrated.connect(self.queries.refresh)
        self.queries.answered.connect(self._follow_descent)
        self.queries.rejected.connect(self.refused)

    def close(self) -> None:
        self.points.close()
        self.curation.close()
        for runner in self.runners.values():
            runner.cancel()
        for runner in self.runners.values():
            runner.close()
        if self.document:
            self.document.close()

    def cancel(self) -> None:
        """Stop the work that the header shows."""
        name = next((name for name, runner in self.runners.items() if runner.busy), None)
        if name == "sweep":
            self.points.pause()
        elif name:
            self.runners[name].cancel()
            self.choice_changed.emit()
        self.told.emit("Cancelled.")

    # The project

    @property
    def project(self) -> Project | None:
        return self.document.project if self.document else None

    @property
    def trained(self) -> Project | None:
        """The same project, for the views that show nothing until it has a classifier."""
        return project if (project := self.project) and project.has_classifier else None

    def open(self, document: Document, top: Hierarchy | None) -> None:
        """In place of the last, which is saved or given up. `top` is of its hierarchy."""
        if self.document:
            self.document.discard()
        self.document, self.taxonomy, self.selection = document, None, Selection()
        self.curation.forget()
        # The views hear of the new page last, once they all have the new project.
        self.layout.page, self.layout.filled = TAXONOMY if self.trained else DISCOVER, ""
        self.opened.emit()
        self._start(top, keeps_queries=False)
        QTimer.singleShot(0, self, self.layout.changed.emit)

    def adopt(self, fresh: Project, base: Project, top: Hierarchy | None = None) -> bool:
        """As `Document.adopt`. A newly trained classifier comes with the `top` of its hierarchy."""
        before = self.project
        if not (before and self.document and self.document.adopt(fresh, base)):
            return False
        if fresh.trained.run is before.trained.run:
            self.curation.start()
            self.items_changed.emit()
            self._follow_annotations()
        else:
            self._start(top, keeps_queries=fresh.inputs == before.inputs)
        return True

    def _start(self, top: Hierarchy | None, keeps_queries: bool) -> None:
        project = self.project
        assert project
        self.runners["choosing"].cancel()
        self.taxonomy, self.pointed = None, None
        self.selection, self._views = Selection(), {}
        self.pictures = Pictures(coloured=self.pictures.coloured)
        self._own_groups = frozenset(project.annotations.groups.items())
        self._last_choices = {project.choice.method: project.choice}
        self._groups, self._source_settled = project.dataset.groups, False
        self.points.start(top)
        self.queries.start(keep=keeps_queries and project.has_classifier)
        self._redraw()
        if not project.has_classifier:
            self.taxonomy_changed.emit()
        else:
            self._follow_cost(project)
        self.curation.start()
        for signal in (
            self.items_changed,
            self.project_changed,
            self.groups_changed,
            self.choice_changed,
            self.selection_changed,
            self.annotations_changed,
        ):
            signal.emit()
        self._settle_source()

    def _follow_annotations(self) -> None:
        if (project := self.trained) and project.dataset.groups is not self._groups:
            last = self._views[self._own_groups] = [*self._last_choices.values()][-1], self.folds
            self._groups = project.dataset.groups
            self._own_groups = frozenset(project.annotations.groups.items())
            choice, self.pictures.folds = self._next_view or self._views.get(self._own_groups, last)
            self._last_choices.pop(GROUPS_METHOD, None)
            if project.why_unavailable(choice.method):
                choice = self.learned_choice or project.choice
            self._take(project, choice)
            self.points.regroup()
            self.queries.refresh()
            self._redraw()
            self.groups_changed.emit()
            self.choice_changed.emit()
        self._redraw()
        self.annotations_changed.emit()
        if self.document and (error := self.document.journal_error):
            self.told.emit(f"Save often: a crash would lose your work. {error}")

    # The user's own groups

    @property
    def shows_own_groups(self) -> bool:
        return bool(self.trained and self.trained.choice.method == GROUPS_METHOD)

    @property
    def regrouping(self) -> Regrouping:
        """Of the picture on show."""
        assert self.trained and self.taxonomy
        return Regrouping(self.trained, None if self.shows_own_groups else self.taxonomy.picture)

    def regroup(
        self, change: Callable[[Regrouping], Groups] | None = None, unnamed: ClassSet = ()
    ) -> None:
        """Take the picture for the user's own, with a change or as it is, in one step to undo."""
        if not ((project := self.trained) and (taxonomy := self.taxonomy)):
            return
        groups = dict((start := self.regrouping).groups)
        if change and not self.attempt(lambda: groups.update(change(start))):
            return
        if change and groups == start.groups and not unnamed:
            return

        def commit() -> None:
            if self.trained and self.trained.trained is project.trained:
                learned, self.pictures.places = not self.shows_own_groups, taxonomy.order
                names = tuple(project.classes[label] for label in unnamed)
                self._set_groups(groups, Folds(expanded=self.folds.expanded), names)
                if learned and any(groups.values()):
                    self.choose_method(GROUPS_METHOD)
                    self.told.emit("The picture and the figures now follow your own groups.")

        if start.replaces:
            self.replacing_groups.emit(commit)
        else:
            commit()

    def take_groups(self, groups: Groups) -> None:
        """Those of a file, in one step to undo."""
        self._set_groups(groups, Folds())
        project = self.trained
        if project and not (project.why_unavailable(GROUPS_METHOD) or self.shows_own_groups):
            self.choose_method(GROUPS_METHOD)

    def _set_groups(self, groups: Groups, folds: Folds, unnamed: tuple[str, ...] = ()) -> None:
        self._next_view = (own_choice(self.trained), folds) if self.trained else None
        self.editor.regroup(groups, unnamed)
        self._next_view = None

    def rename(self, classes: ClassSet, name: str, of_class: bool) -> None:
        """A learned node can have a name and stay learned. Among the user's groups it is one."""
        if not (project := self.trained):
            return
        names = tuple(project.classes[label] for label in classes)
        if of_class:
            self.editor.edit(Edit("rename", project.revision().became(names[0]), name))
        elif self.shows_own_groups and len(classes) < len(project.classes):
            self.regroup(lambda groups: groups.named(classes, name), classes)
        else:
            self.editor.name(names, name)

    def attempt(self, action: Callable[[], object]) -> bool:
        """Do something quick that may be refused, and say whether it was done."""
        try:
            action()
        except (Refusal, OSError) as error:
            self.refused.emit(message_of(error) if isinstance(error, OSError) else str(error))
            return False
        return True

    # The operating point

    def choose(self, choice: Choice) -> None:
        self.runners["choosing"].cancel()
        if self.trained and choice != self.trained.choice:
            self._take(self.trained, choice)
            self.points.want(choice)
            self.queries.refresh()
            self._redraw()
        self.choice_changed.emit()

    def _take(self, project: Project, choice: Choice) -> None:
        project.choice = choice
        self._last_choices.pop(choice.method, None)
        self._last_choices[choice.method] = project.choice
        self._follow_cost(project)

    def _follow_cost(self, project: Project) -> None:
        """Chart what the sliders move. A cost that the user picks stays until that changes."""
        if (cost := project.usual_cost(project.choice)) != self._usual_cost:
            self._usual_cost = cost
            self.set_display(measure=cost)

    @property
    def learned_choice(self) -> Choice | None:
        """The latest point whose hierarchy is not the user's own."""
        learned = [c for method, c in self._last_choices.items() if method != GROUPS_METHOD]
        return learned[-1] if learned else None

    def adjust(self, **settings: Any) -> None:
        if self.trained:
            if "alpha" in settings:  # It takes over from a `closer` that the command line set.
                settings["closer"] = None
            self.choose(replace(self.trained.choice, **settings))

    def choose_method(self, method: str) -> None:
        if not self.trained:
            return
        if method in self._last_choices:
            self.choose(self._last_choices[method])
        elif method == GROUPS_METHOD and self.trained.annotations.groups:
            self.choose(own_choice(self.trained))
        else:
            resolve = partial(self.trained.default_choice, method)
            self.runners["choosing"].run(resolve, self.choose, self.choice_changed.emit)

    def choose_default(self) -> None:
        """That takes a cross-validation. Whatever the user chooses meanwhile stays."""
        if project := self.trained:
            find = partial(project.default_choice, project.choice.method)
            self.runners["choosing"].run(find, self.choose)

    def choose_most_accurate(self) -> None:
        if self.trained:
            self.choose(self.trained.most_accurate())

    def choose_clearest(self) -> None:
        if self.trained:
            self.runners["choosing"].run(self.trained.clearest, self.choose)

    def choose_fastest(self, points: float) -> None:
        """Among the default method and the method in use."""
        if project := self.trained:
            methods, cost = [DEFAULT_METHOD, project.choice.method], self.display.measure

            def done(choice: Choice) -> None:
                self.choose(choice)
                self.told.emit(f"Chose {choice}, without the test images.")

            self.runners["choosing"].run(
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

    def _settle_source(self) -> None:
        """As soon as it is known whether leave-one-out flatters, open the heatmap accordingly."""
        if self.trained and not self._source_settled and self.trained.measured(FLAT):
            self._source_settled = True
            if prefers_test_images(self.trained) and not self.display.held_out:
                self.set_display(held_out=True)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.theme_changed.emit()

    @property
    def folds(self) -> Folds:
        return self.pictures.folds

    def fold(self, folds: Folds) -> None:
        self.pictures.folds = folds
        self._redraw()

    def toggle_colours(self) -> None:
        self.pictures.coloured = not self.pictures.coloured
        self._redraw()

    def _follow_descent(self) -> None:
        self.pictures.way = ()
        if (answer := self.queries.answer) and self.trained:
            nodes = (answer.hierarchy.sets[step.child] for step in answer.prediction.steps)
            self.pictures.way = *nodes, (self.trained.classes.index(answer.prediction.label),)
        self.points.wants_confidence = self.queries.current is not None
        self.points.advance()
        self._redraw()

    def _redraw(self) -> None:
        """Work out the taxonomy, and announce it if it differs from the last."""
        if self.trained and (now := self.taxonomy_at(self.trained.choice)) is not self.taxonomy:
            self.taxonomy = now
            self.taxonomy_changed.emit()

    def taxonomy_at(self, choice: Choice) -> Taxonomy | None:
        """With the user's folds. None if not even the top of its hierarchy has been built."""
        project, (built, _) = self.trained, self.points.hierarchy(choice)
        return self.pictures.at(project, choice, built, self.selection.classes) if project else None
