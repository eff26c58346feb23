"""The page of the map: it asks for the layout, colours it, and hands the lassoed to the grid."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from core.curation.map import laid_out
from core.dataset.edits import Revision
from core.project.project import Project
from core.runtime.arrays import Ints
from core.runtime.progress import Progress
from core.storage.record import Map
from explorer.drawing.painting import read_thumbnail
from explorer.drawing.theme import MARGIN
from explorer.plots import colouring
from explorer.plots.colouring import Colouring, Labels
from explorer.plots.map_plot import MapPlot
from explorer.state import ExplorerState, Selection
from explorer.state.curation import Scope
from explorer.state.discovery import Discovery
from explorer.widgets.actions import Actions
from explorer.widgets.layout import button, column, focus_on, refill, row
from explorer.widgets.text import label, tip

_OWN = CLASS, OWN_GROUP, FOUND_GROUP, ERROR = "Class", "My group", "Discovered group", "Error"
_NOTHING = Map(np.empty(0, np.int64), np.empty((0, 2), np.float32))
_PICTURES_AT_ONCE = 48


class MapPanel(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions, discovery: Discovery) -> None:
        super().__init__()
        self._state, self._runner = state, state.runners["mapping"]
        self._discovery = discovery
        self._items: object = None
        self._map, self._current, self._stopped, self._running = _NOTHING, False, False, False
        self.plot, self.colours = MapPlot(), QComboBox()
        focus_on(self, self.plot)
        self._picked = False
        self.colours.addItems(_OWN)
        self.colours.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.colours.setMaximumWidth(220)
        self.colours.setAccessibleName("Colour by")
        self.again = button("Lay Out", self._resume)
        self.clear = button("Clear Selection", lambda: state.select(Selection()), "link")
        own = label("Colour by", muted=True), self.colours, self.clear, self.again
        shared = map(actions.button, ("browse map", "lasso", "fit map"), ("", "", "icon"))
        tools = row(label("Map", kind="title"), None, *own, *shared)
        self.setLayout(column(tools, (self.plot, 1), margin=(MARGIN, MARGIN, MARGIN, 0)))
        self.plot.tip_of = self._tip
        self.plot.lassoed.connect(self._browse)
        self.plot.pictures_wanted.connect(self._advance, Qt.ConnectionType.QueuedConnection)
        self.colours.activated.connect(self._recolour)
        self._runner.changed.connect(self._notice_stop, Qt.ConnectionType.QueuedConnection)
        state.opened.connect(self._forget)
        state.items_changed.connect(self._follow_project)
        for signal in (
            discovery.changed,
            state.curation.relabelled,
            state.curation.suggested,
            state.selection_changed,
            state.taxonomy_changed,
            state.groups_changed,
            state.theme_changed,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._resume()

    def _forget(self) -> None:
        self._map, self._picked = _NOTHING, False

    def _follow_project(self) -> None:
        if (project := self._state.project) and project.found is not self._items:
            self._items = project.found
            self._current = self._stopped = self._running = False
            self._runner.cancel()
            self._offer_colours(list(project.found.metadata))
        self._refresh()

    def _offer_colours(self, columns: list[str]) -> None:
        """A column's name is its entry's data: it may well be called Class."""
        chosen = self.colours.currentData() or self.colours.currentText()
        refill(self.colours, columns, None, len(_OWN))
        self.colours.setCurrentIndex(max(self.colours.findText(chosen), 0))

    # Background work: the layout, then thumbnails.

    def _advance(self) -> None:
        if (
            not (project := self._state.project)
            or self._running
            or self._stopped
            or not self.isVisible()
        ):
            return
        if not self._current:
            self._run(partial(laid_out, project), self._take_map)
            return
        if self.colours.currentText() == FOUND_GROUP and self._groupable:
            self._discovery.want()
        if places := self.plot.lacking[:_PICTURES_AT_ONCE]:
            rows = dict(zip(places, self._map.rows[places].tolist(), strict=True))
            work = partial(_pictures, project, rows, self.plot.picture_side)
            self._run(work, self.plot.take_pictures)

    @property
    def _groupable(self) -> bool:
        return len(self._map.rows) > 1 and not self._discovery.failed

    def _run(self, work: Callable[[Progress], Any], take: Callable[[Any], None]) -> None:
        def done(result: object) -> None:
            self._running = False
            take(result)
            self._advance()

        self._running = True
        self._runner.run(work, done)

    def _notice_stop(self) -> None:
        """Work that was cancelled or refused waits until the user asks for it again."""
        if self._running and not self._runner.busy:
            self._running, self._stopped = False, True
            self._refresh()

    def _resume(self) -> None:
        self._stopped = False
        self._refresh()

    def _take_map(self, found: Map) -> None:
        self._map, self._current = found, True
        self._refresh()

    # What is shown

    def _refresh(self) -> None:
        project, revision, plot = self._state.project, self._state.curation.revision, self.plot
        if not (project and revision and self.isVisible()):
            return
        labels = [revision.labels[row] for row in self._map.rows.tolist()]
        if not self._picked:
            self.colours.setCurrentText(CLASS if revision.classes else FOUND_GROUP)
        selected = self._of_selection(labels)
        self.clear.setVisible(selected is not None)
        self.again.setText("Resume" if self._current else "Lay Out")
        self.again.setVisible(self._stopped)
        plot.placeholder = "The map is not laid out." if self._stopped else "Laying out the map…"
        plot.has_pictures = not project.dataset.of_vectors
        plot.set_theme(self._state.theme)
        colours = selected or self._as_chosen(project, revision, labels)
        colours = colours._replace(kinds=colours.kinds.astype(np.int64))
        plot.show_points(self._map.positions, colours, fit=self._map is _NOTHING)
        self._advance()

    def _as_chosen(self, project: Project, revision: Revision, labels: Labels) -> Colouring:
        theme, curation, rows = self._state.theme, self._state.curation, self._map.rows
        chosen = self.colours.currentText()
        if name := self.colours.currentData():
            return colouring.by_column(project.found.metadata[name], rows, theme)
        if chosen == ERROR:
            curation.want_suggestions()
            return colouring.by_error(labels, rows, curation.suggestions, theme)
        if chosen == OWN_GROUP:
            groups = {**revision.groups, **project.dataset.groups}
            tops: dict[str | None, str] = {name: own[0] for name, own in groups.items() if own}
            return colouring.by_name([tops.get(name) for name in labels], "in no group", theme)
        if chosen == FOUND_GROUP:
            names = np.full(len(revision.labels), None)
            if grouping := self._discovery.grouping:
                for group, node in enumerate(grouping.nodes):
                    names[grouping.tree.members(node)] = f"group {group + 1}"
            return colouring.by_name(names[rows].tolist(), "not grouped yet", theme)
        return colouring.by_name(labels, "unlabelled", theme)

    def _of_selection(self, labels: Labels) -> Colouring | None:
        state, rows = self._state, self._map.rows
        chosen, project, revision = state.selection, state.trained, state.curation.revision
        if len(chosen.images):
            among = np.isin(rows, chosen.images)
            return colouring.by_choice(among, chosen.title or "selected", state.theme)
        if not (chosen.classes and project and revision and state.taxonomy):
            return None
        whole, picture = state.taxonomy.whole, state.taxonomy.picture
        node = whole.numbers.get(chosen.classes)
        branches = [whole.sets[child] for child in whole.below(node)] if node is not None else []
        sides = [
            (
                project.title_of(own, picture if own in picture.numbers else whole),
                [revision.became(project.classes[one]) for one in own],
            )
            for own in branches or [chosen.classes]
        ]
        if branches:
            return colouring.by_side(labels, sides, state.theme)
        name, classes = sides[0][0], set(sides[0][1])
        return colouring.by_choice(np.array([one in classes for one in labels]), name, state.theme)

    def _recolour(self) -> None:
        self._stopped, self._picked = False, True
        self._state.select(Selection())

    def _tip(self, place: int) -> str:
        curation, row = self._state.curation, int(self._map.rows[place])
        if not (revision := curation.revision):
            return ""
        name, said = revision.labels[row], curation.suggestions
        predicted = said and said.label(row)
        doubt = f"Suggested: {predicted}" if predicted and predicted != name else ""
        return tip(name or "Unlabelled", doubt, revision.source.items[row].id)

    def toggle_lasso(self) -> None:
        self.plot.lassoing = armed = not self.plot.lassoing
        shape = Qt.CursorShape.CrossCursor if armed else Qt.CursorShape.ArrowCursor
        self.plot.viewport().setCursor(shape)

    def browse_view(self) -> None:
        """What the lasso does, for the keyboard."""
        (low, high), positions = np.transpose(self.plot.box.viewRange()), self._map.positions
        self._browse(np.flatnonzero(((low <= positions) & (positions <= high)).all(axis=1)))

    def _browse(self, places: Ints) -> None:
        self._state.curation.browse(Scope("From the map", self._map.rows[places].tolist()))


def _pictures(
    project: Project, rows: dict[int, int], side: int, progress: Progress
) -> dict[int, QImage]:
    """By place: the middle square of each thumbnail, ready to be copied to the screen."""
    fill = Qt.AspectRatioMode.KeepAspectRatioByExpanding
    squares = {}
    for place, number in rows.items():
        progress.check()
        if not (image := read_thumbnail(project.thumbnail(number))).isNull():
            image = image.scaled(side, side, fill, Qt.TransformationMode.SmoothTransformation)
            image = image.copy(
                (image.width() - side) // 2, (image.height() - side) // 2, side, side
            )
        squares[place] = image
    return squares
