"""The groups that have been discovered among the open images, as the user cuts and picks them."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from core.curation.discovered import Discovered
from core.curation.discovery import Grouping, Tree, tree_of
from core.curation.folds import Folds, pinned
from core.hierarchy.graph import ClassSet
from explorer.drawing.taxonomy import Taxonomy
from explorer.state.curation import Scope
from explorer.state.explorer import ExplorerState

_MOST_GROUPS = 1_000


class Discovery(QObject):
    changed = Signal()
    chosen_changed = Signal()
    """Or the picture has."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state)
        self._state = state
        self.groups: Discovered | None = None
        self.taxonomy: Taxonomy | None = None
        self.chosen: ClassSet = ()
        self.folds = Folds()
        self.failed = False
        """Whether the last search for groups was refused or cancelled, or went wrong."""
        self._items: object = None
        self._count: int | None = None
        self._running = False
        self._naming: ClassSet = ()
        state.runners["discovering"].changed.connect(self._notice_stop)
        state.opened.connect(self._forget)
        state.items_changed.connect(self._follow_project)
        state.curation.relabelled.connect(self._follow_labels)

    @property
    def grouping(self) -> Grouping | None:
        return self._state.document.grouping if self._state.document else None

    def want(self) -> None:
        """Groups need every image described, so they are sought only when they are to be seen."""
        project, runner = self._state.project, self._state.runners["discovering"]
        if project and not self.grouping and not runner.busy:
            self._running, self.failed = True, False
            runner.run(partial(tree_of, project), self._start)

    @property
    def counts(self) -> list[int]:
        """The numbers of groups worth offering: all small ones, then steps of a tenth."""
        most = min(self.grouping.tree.n_leaves, _MOST_GROUPS) if self.grouping else 2
        return sorted({min(round(2 * 1.1**step), most) for step in range(70)})

    def cut(self, count: int) -> None:
        if self.grouping:
            self._regroup(Grouping.of(self.grouping.tree, count))

    def choose(self, groups: ClassSet) -> None:
        self.chosen = groups
        self._draw()

    def fold(self, folds: Folds) -> None:
        self.folds = folds
        self._draw()

    def split(self) -> None:
        if self.grouping and len(self.chosen) == 1:
            finer = self.grouping.split(group := self.chosen[0])
            self._regroup(finer, (group, group + 1)[: len(finer.cut) - len(self.grouping.cut) + 1])

    @property
    def can_merge(self) -> bool:
        """Groups that are no node merge by getting one name."""
        nodes = self.grouping.hierarchy.numbers if self.grouping else {}
        return len(self.chosen) > 1 and self.chosen in nodes

    def merge(self) -> None:
        if self.grouping and self.can_merge:
            self._regroup(self.grouping.merged(self.chosen), self.chosen[:1])

    def name(self, name: str) -> None:
        """Nothing is labelled until the user has looked over the least typical images."""
        if self.groups and self.chosen and (name := name.strip()):
            title, self._naming = f"To be called {name}, the least typical first", self.chosen
            self._state.curation.browse(Scope(title, self.groups.waiting(self.chosen), name))

    def go_to_unnamed(self) -> None:
        if self.groups and (following := self.groups.next_unnamed(self.chosen)):
            self.choose(following)
        else:
            self._state.told.emit("Every other group has a name.")

    def _follow_labels(self) -> None:
        """Once a group has its name, the next one is at hand."""
        self._relabel()
        project, naming = self._state.project, self._state.curation.scope.name
        edits = project.annotations.edits if project else ()
        if self.groups and naming and edits and edits[-1].action == "accept":
            self.choose(self.groups.next_unnamed(self._naming) or self._naming)

    def _forget(self) -> None:
        self._count = None

    def _notice_stop(self) -> None:
        if self._running and not self._state.runners["discovering"].busy:
            self._running, self.failed = False, True
            self.changed.emit()

    def _follow_project(self) -> None:
        project = self._state.project
        if project and project.found is not self._items:
            self._items, self._running, self.failed = project.found, False, False
            self._state.runners["discovering"].cancel()
            self._regroup(None)
        else:
            self._relabel()

    def _start(self, tree: Tree) -> None:
        self._running = False
        self._regroup(grouping := Grouping.of(tree, self._count))
        self.choose((max(range(len(grouping.nodes)), key=lambda g: tree.size(grouping.nodes[g])),))

    def _regroup(self, grouping: Grouping | None, chosen: ClassSet = ()) -> None:
        if document := self._state.document:
            document.grouping, self.folds, self.chosen = grouping, Folds(), chosen
        self._count, self._naming = len(grouping.cut) if grouping else self._count, ()
        self._relabel()

    def _relabel(self) -> None:
        project, self.groups = self._state.project, None
        if project and self.grouping:
            self.groups = Discovered(project, self.grouping, project.revision())
        self._draw()
        self.changed.emit()

    def _draw(self) -> None:
        self.taxonomy = None
        if self.grouping and self.groups:
            plain = self.folds.taxonomy(self.groups, whole := self.grouping.hierarchy, None)
            lit = pinned(self.chosen, whole)
            self.taxonomy = replace(plain, pinned=lit, has_cover=self.groups.has_cover)
        self.chosen_changed.emit()
