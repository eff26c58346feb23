"""The Images page: any of the images, to filter, sort and label."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSlider, QWidget

from core.curation.browsing import Filter, Listing, listed
from core.curation.words import understands_words
from explorer.drawing.theme import GAP, MARGIN
from explorer.state import ExplorerState
from explorer.state.curation import Scope
from explorer.state.layout import COUNTS, DISCOVER
from explorer.views.closeup import decision_bar
from explorer.views.filters import FilterBar
from explorer.views.image_grid import ImageGrid
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, focus_on, panel, row
from explorer.widgets.line import Line


class ImagesPage(QWidget):
    """A tile keeps its place after a decision, until the user asks for the list again."""

    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state, self._curation = state, state.curation
        self._scope = self._curation.scope
        self._dropped: set[int] = set()
        self._classes: object = None
        self._items: object = None
        self._stale = self._afresh = self._undisturbed = True
        self.grid, self.filters = ImageGrid(state, actions, "Images"), FilterBar()
        self.title, self.advice = Line(kind="title"), Line(lines=2)
        self.side = QSlider(Qt.Orientation.Horizontal)
        self.side.setRange(64, 256)
        self.side.setPageStep(32)
        self.side.setValue(104)
        self.side.setAccessibleName("Size of the thumbnails")
        self.side.setToolTip("Size of the thumbnails")
        self.side.setFixedWidth(96)
        self.side.valueChanged.connect(self.grid.set_side)
        self.everything = actions.button("all images", "link")
        self.name = actions.button("name group", "primary")
        steps = actions.button("not in group"), actions.button("leave group"), self.name
        self.naming = panel(row((self.advice, 1), *steps, margin=GAP), "card")
        tools = actions.button(COUNTS), self.side, actions.button("refresh", "icon")
        top = row((self.title, 1), self.everything, *tools)
        focus_on(self, self.grid)
        parts = top, self.filters, self.naming, (self.grid, 1), decision_bar(actions)
        self.setLayout(column(*parts, spacing=GAP, margin=(MARGIN, MARGIN, MARGIN, 0)))
        self.grid.selection_changed.connect(self._tell)
        self.filters.changed.connect(self.sift)
        self._curation.scoped.connect(self._follow_scope)
        self._curation.relabelled.connect(self._follow_decision)
        self._curation.suggested.connect(self._follow_suggestions)
        state.items_changed.connect(self._follow_project)

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def sift(self) -> None:
        self._afresh = self._undisturbed = True
        if self.filters.criteria.order == "likeness" and self.grid.row is not None:
            self.filters.like = self.grid.row
        self._list()

    def sort_by_likeness(self, to: int) -> None:
        if not self.isVisible():
            self._curation.browse(Scope("All images"))
        self.filters.set_criteria(
            replace(self.filters.criteria, order="likeness", text="", like=to)
        )
        self.sift()

    def _follow_scope(self) -> None:
        self._scope, self._dropped = self._curation.scope, set()
        self.filters.set_criteria(Filter())
        self.grid.clear()
        self.sift()

    def _follow_project(self) -> None:
        """A retraining moves nothing. New items, or another project, do."""
        items = self._state.project and self._state.project.found
        if self._curation.scope is not self._scope:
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

    def _list(self) -> None:
        self._stale = True
        self._state.runners["browsing"].cancel()
        self._catch_up()

    def _catch_up(self) -> None:
        curation = self._curation
        if not (self.isVisible() and (project := self._state.project) and curation.revision):
            return
        curation.want_suggestions()
        offered = curation.revision.classes, understands_words(project), project.found.metadata
        if offered != self._classes:
            self._classes = offered
            self.filters.offer(*offered)
        if self._stale:
            self._stale, self.grid.empty_text = False, "Looking…"
            rows = self._scope.rows
            among = None if rows is None else [one for one in rows if one not in self._dropped]
            known = project, curation.revision, curation.suggestions
            work = partial(listed, *known, among, self.filters.criteria)
            self._state.runners["browsing"].run(work, self._present)
        self._tell()

    def _present(self, listing: Listing) -> None:
        self.grid.empty_text = "No image fits."
        self.grid.present(listing, afresh=self._afresh)
        self._afresh = False

    def _tell(self) -> None:
        scope, chosen = self._scope, int(self.grid.chosen.sum())
        selected = f", {chosen:,} selected" if chosen else ""
        self.title.say(f"{scope.title}: {len(self.grid.rows):,}{selected}")
        self.everything.setVisible(scope.rows is not None and not scope.name)
        self.naming.setVisible(bool(scope.name))
        if scope.name:
            count = len(self.group())
            self.advice.say(
                f"These {count:,} will be called {scope.name}. D takes out any that are not, and "
                "Ctrl+Enter labels the rest."
            )

    # A group that is about to be named

    def group(self) -> list[int]:
        """Those listed, less any that the user has meanwhile left out or labelled one by one."""
        revision, before = self._curation.revision, self._curation.scoped_at
        if not (revision and before and self._scope.name):
            return []
        return [
            one
            for one in self.grid.rows.tolist()
            if not revision.is_left_out(one)
            and (one >= len(before.labels) or revision.labels[one] == before.labels[one])
        ]

    def take_out_of_group(self) -> None:
        place = int(self.grid.chosen.argmax())
        self._dropped.update(self.grid.selected())
        self.grid.present(Listing(self.grid.rows[~self.grid.chosen]), afresh=False)
        self.grid.go_to(place)

    def name_group(self) -> None:
        self._curation.label_group(self.group(), self._scope.name)
        self.leave_group()

    def leave_group(self) -> None:
        self._curation.scope = Scope("All images")
        self._state.layout.turn_to(DISCOVER)
        self._follow_scope()
