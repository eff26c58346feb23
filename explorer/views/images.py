"""The Images page: a grid in which to review and label, and the inbox."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QPushButton, QSlider, QWidget

from core.curation.accepting import EVERYTHING, sure_groups
from core.curation.browsing import INBOX, Filter, Listing, listed, waiting
from core.curation.suggestions import Suggestions
from core.curation.words import understands_words
from core.project.project import Project
from core.runtime.progress import Progress
from explorer.dialogs import questions
from explorer.dialogs.enlarged import enlarge
from explorer.state import ExplorerState
from explorer.state.curation import Scope
from explorer.views.context_menus import images_menu
from explorer.views.filters import FilterBar
from explorer.views.image_tiles import ImageTiles, cell_for
from explorer.views.sure_bar import SureBar
from explorer.widgets.grid import Grid
from explorer.widgets.layout import button, column, row
from explorer.widgets.text import label, menu_text

_NOTHING = Listing(np.zeros(0, np.int64))
_NO_INBOX = "The inbox is empty. Drop or paste images anywhere on the window."


class ImagesPage(QWidget):
    """A tile keeps its place after a decision, until the user asks for the list again."""

    named = Signal()
    """The user has finished with a group that was about to be named."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state, self._curation = state, state.curation
        self._scope = self._curation.scope
        self._dropped: set[int] = set()
        self._classes: object = None
        self._items: object = None
        self._stale = self._afresh = True
        self._undisturbed = True
        self.tiles, self.filters = ImageTiles(state), FilterBar()
        self.grid = Grid(self.tiles.paint, self.tiles.tip)
        self.grid.setAccessibleName("Images")
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.title = label(wrap=True)
        self.side = QSlider(Qt.Orientation.Horizontal)
        self.side.setRange(64, 256)
        self.side.setPageStep(32)
        self.side.setAccessibleName("Size of the thumbnails")
        self.side.setToolTip("Size of the thumbnails")
        self.side.setFixedWidth(80)
        self.side.valueChanged.connect(lambda side: self.grid.resize_tiles(cell_for(side)))
        self.side.setValue(104)
        self.everything = button("All", lambda: self._curation.browse(Scope("All images")))
        self.inbox = button("Inbox", lambda: self._curation.browse(Scope("Inbox", inbox=True)))
        self.refresh = self._keyed("Refresh", "F5", self._sift, "Filter and sort again")
        self.sure = SureBar(self._curation, lambda: self._curation.accept(self._sure_ones()))
        self.name = button("", self._name_group)
        self.drop = self._keyed("Not This Group", "D", self._drop, "Take these out of the group")
        self.back = button("Back", self._leave_group)
        curation = self._curation
        self.accept, self.confirm, self.relabel, self.leave_out, self.alike = self._decisions = [
            self._keyed(
                "Accept", "A", lambda: self._decide(curation.accept), "Take the suggestion"
            ),
            self._keyed(
                "Confirm", "C", lambda: self._decide(curation.confirm), "The label is right"
            ),
            self._keyed("Label…", "L", self._ask_for_label, "Type another label"),
            self._keyed(
                "Leave Out", "X; Del", lambda: self._decide(curation.leave_out), "Not to be used"
            ),
            self._keyed("Similar", "S", self._sort_by_likeness, "Sort by likeness to this one"),
        ]
        self.bring_back = self._keyed(
            "Bring Back", "B", lambda: self._decide(curation.bring_back), "Use it after all"
        )
        self._on_key("Space", self._enlarge)
        self._on_key("Return; Enter", self._descend)
        self.setLayout(
            column(
                row(self.everything, self.inbox, (self.title, 1), self.refresh, self.side),
                self.filters,
                self.sure,
                row((self.name, 1), self.drop, self.back),
                (self.grid, 1),
                row(*self._decisions, self.bring_back, None, spacing=4),
                margin=4,
            )
        )
        self.setMinimumWidth(320)  # Or this page would set the width of all the others.
        self.grid.selection_changed.connect(self._tell)
        self.grid.activated.connect(self._enlarge)
        self.grid.customContextMenuRequested.connect(self._offer_menu)
        self.filters.changed.connect(self._sift)
        self.sure.changed.connect(self._follow_sureness)
        curation.scoped.connect(self._follow_scope)
        state.items_changed.connect(self._follow_project)
        curation.relabelled.connect(self._follow_decision)
        curation.suggested.connect(self._follow_suggestions)
        state.theme_changed.connect(self.grid.viewport().update)

    def _keyed(self, text: str, keys: str, act: Callable[[], object], tip: str) -> QPushButton:
        result = button(f"{text} ({keys.partition(';')[0]})", act)
        result.setToolTip(tip)
        result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._on_key(keys, act)
        return result

    def _on_key(self, keys: str, act: Callable[[], object]) -> None:
        shortcut = QShortcut(self.grid)
        shortcut.setKeys(QKeySequence.listFromString(keys))
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(act)

    # What is listed

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()
        self.grid.setFocus()

    def _follow_scope(self) -> None:
        self._scope, self._dropped = self._curation.scope, set()
        self.filters.set_criteria(INBOX if self._scope.inbox else Filter())
        self.grid.present(_NOTHING, afresh=True)
        self._sift()
        if self.isVisible():
            self.grid.setFocus()

    def _follow_project(self) -> None:
        """A retraining moves nothing. New items, or another project, do."""
        items = self._state.project and self._state.project.found
        if self._curation.scope is not self._scope:
            self.tiles.nodes = {}
            self._follow_scope()
        elif items is not self._items:
            self._undisturbed = True
            self._list()
        self._items = items
        self._catch_up()

    def _follow_decision(self) -> None:
        self._undisturbed = False
        self._catch_up()

    def _follow_suggestions(self) -> None:
        if self._undisturbed and self.filters.criteria.needs_suggestions:
            self._list()
        self._follow_sureness()

    def _follow_sureness(self) -> None:
        project, predictions = self._state.project, self._curation.suggestions
        self.tiles.nodes = {}
        if project and predictions:
            self._state.runners["hedging"].run(
                partial(_sure_nodes, project, predictions, self._curation.sure), self._show_nodes
            )
        self._catch_up()

    def _show_nodes(self, nodes: dict[int, str]) -> None:
        self.tiles.nodes = nodes
        self.grid.viewport().update()

    def _sift(self) -> None:
        if self.filters.criteria.order == "likeness" and len(self.grid.rows):
            self.filters.like = int(self.grid.rows[self.grid.current])
        self._afresh = self._undisturbed = True
        self._list()

    def _list(self) -> None:
        self._stale = True
        self._state.runners["browsing"].cancel()
        self._catch_up()

    def _catch_up(self) -> None:
        curation = self._curation
        if not (self.isVisible() and (project := self._state.project) and curation.revision):
            return
        curation.want_suggestions()
        offered = curation.revision.classes, understands_words(project)
        if offered != self._classes:
            self._classes = offered
            self.filters.offer(*offered)
        if self._stale:
            self._stale, self.grid.empty_text = False, "Looking…"
            rows = self._scope.rows
            among = None if rows is None else [one for one in rows if one not in self._dropped]
            work = partial(
                listed,
                project,
                curation.revision,
                curation.suggestions,
                among,
                self.filters.criteria,
            )
            self._state.runners["browsing"].run(work, self._present)
        self._count()
        self.grid.viewport().update()

    def _present(self, listing: Listing) -> None:
        self.grid.empty_text = _NO_INBOX if self.filters.criteria == INBOX else "No image fits."
        if self._scope.is_check and not self._scope.rows:
            self.grid.empty_text = "Every label is a person's, so there is nothing to check."
        self.grid.present(listing, afresh=self._afresh)
        self._afresh = False
        self._count()

    def _count(self) -> None:
        """The buttons that say how many they take."""
        if not (revision := self._curation.revision):
            return
        name, sure = self._scope.name, len(self._sure_ones())
        self.inbox.setText(f"Inbox ({revision.count_waiting():,})")
        self.sure.show_count(sure)
        in_inbox = self.filters.criteria.part == INBOX.part
        self.sure.setVisible(not name and bool(sure or in_inbox or self._scope.is_check))
        if name:
            count = len(self._group())
            self.name.setText(menu_text(f"Label these {count:,} as {name}"))
            self.name.setEnabled(bool(count))
        for one in (self.name, self.drop, self.back):
            one.setVisible(bool(name))
        self._tell()

    def _tell(self) -> None:
        chosen = int(self.grid.chosen.sum())
        selected = f", {chosen:,} selected" if chosen else ""
        self.title.setText(f"{self._scope.title}: {len(self.grid.rows):,}{selected}")
        for one in (*self._decisions, self.drop):
            one.setEnabled(bool(chosen))
        revision, rows = self._curation.revision, self.grid.rows[self.grid.chosen].tolist()
        self.bring_back.setVisible(bool(revision and any(map(revision.is_set_aside, rows))))

    def _sure_ones(self) -> list[int]:
        revision, predictions, rows = (
            self._curation.revision,
            self._curation.suggestions,
            self.grid.rows,
        )
        if not (revision and predictions):
            return []
        rows = rows[
            predictions.sure_ones(self._curation.sure)[rows] & (revision.source.labels[rows] < 0)
        ]
        return waiting(revision, rows.tolist())

    # Decisions

    def _decide(self, decide: Callable[[list[int]], object]) -> None:
        before = self._curation.revision
        if rows := self.grid.selected():
            decide(rows)
            if self._curation.revision is not before:
                self.grid.move_on()
            else:
                self._state.told.emit("Nothing changed. Press L to type a label.")
        self.grid.setFocus()

    def _ask_for_label(self) -> None:
        def give(name: str) -> None:
            self._decide(lambda _: self._curation.label(rows, name))

        if (revision := self._curation.revision) and (rows := self.grid.selected()):
            names = list(dict.fromkeys([*revision.classes, *self._curation.words]))
            questions.pick_or_make(self, f"Label {len(rows):,} as", names, give)

    def _sort_by_likeness(self) -> None:
        if self.grid.selected():
            self.filters.set_criteria(replace(self.filters.criteria, order="likeness", text=""))
            self._sift()

    def _enlarge(self) -> None:
        if (project := self._state.project) and self.grid.selected():
            one, dataset = int(self.grid.rows[self.grid.current]), project.dataset
            if picture := project.thumbnail(one):
                enlarge(self, dataset.file(one), picture, dataset.pictured(one))

    def _descend(self) -> None:
        if self.grid.selected():
            self._state.queries.descend(int(self.grid.rows[self.grid.current]))

    def _offer_menu(self, at: QPoint) -> None:
        if rows := self.grid.selected():
            images_menu(self, self._state, rows).popup(self.grid.viewport().mapToGlobal(at))

    # A group that is about to be named

    def _group(self) -> list[int]:
        """Those listed, less any that the user has meanwhile left out or labelled one by one."""
        revision, before = self._curation.revision, self._curation.scoped_at
        if not (revision and before):
            return []
        return [
            one
            for one in self.grid.rows.tolist()
            if not revision.is_left_out(one)
            and (one >= len(before.labels) or revision.labels[one] == before.labels[one])
        ]

    def _drop(self) -> None:
        if self._scope.name and (rows := self.grid.selected()):
            place = int(self.grid.chosen.argmax())
            self._dropped.update(rows)
            self.grid.present(Listing(self.grid.rows[~self.grid.chosen]), afresh=False)
            self.grid.go_to(place)
            self._count()

    def _name_group(self) -> None:
        self._curation.label_group(self._group(), self._scope.name)
        self._leave_group()

    def _leave_group(self) -> None:
        self._curation.scope = Scope("All images")
        self._follow_scope()
        self.named.emit()


def _sure_nodes(
    project: Project, predictions: Suggestions, sure: float, progress: Progress
) -> dict[int, str]:
    """For the unlabelled rows whose class is in doubt, the node that is not."""
    rows = project.found.unlabelled
    rows = rows[rows < len(predictions.labels)]
    rows = rows[(predictions.labels[rows] >= 0) & ~predictions.sure_ones(sure)[rows]]
    groups = sure_groups(project, predictions, rows, sure, progress) if len(rows) else []
    pairs = zip(rows.tolist(), groups, strict=True)
    return {one: group.name for one, group in pairs if group.name != EVERYTHING}
