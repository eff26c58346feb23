"""The one grid of a project's images: each with its label, its suggestion and what was decided."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QPainter

from core.curation.browsing import Listing, Section
from explorer.drawing import painting
from explorer.drawing.names import fitted, picture_or_name
from explorer.drawing.theme import SMALL, faded
from explorer.state import ExplorerState
from explorer.widgets.actions import Actions
from explorer.widgets.grid import Grid
from explorer.widgets.text import tip

DECISIONS = ("accept", "confirm", "label", "leave out", "bring back")
_MENU = (
    *("enlarge", "descend", "similar", "show file", "cover", ""),
    *(*DECISIONS, "keep best", "not in group", "", "browse chosen"),
)
_KEYS = {Qt.Key.Key_Space: "enlarge", Qt.Key.Key_Return: "descend", Qt.Key.Key_Enter: "descend"}
_MARGIN, _LINE = 5, 14


class Caption(NamedTuple):
    label: str = ""
    suggestion: str = ""
    confidence: str = ""
    node: str = ""
    """What it surely is, where its class is in doubt."""
    decision: str = ""
    unfamiliar: bool = False


def caption_of(state: ExplorerState, row: int) -> Caption:
    revision, predictions = state.curation.revision, state.curation.suggestions
    if not revision or row >= len(revision.labels):
        return Caption()
    name = revision.labels[row] or ""
    if revision.source.items[row].missing:
        return Caption(name, decision="missing")
    if revision.is_left_out(row):
        return Caption(name, decision="left out")
    if row in revision.accepted:
        return Caption(name, decision="" if row in state.curation.drawn else "accepted")
    if row in revision.reviewed:
        found = revision.source.label_of(row)
        changed = "relabelled" if found else "labelled"
        same = found and revision.became(found) == name
        return Caption(name, decision="confirmed" if same else changed)
    if not predictions or not (suggestion := predictions.label(row)):
        return Caption(name)
    confidence = f"{min(predictions.confidence[row], 0.99):.0%}"
    node = "" if name else state.curation.nodes.get(row, "")
    return Caption(name, suggestion, confidence, node, "", bool(predictions.unfamiliar[row]))


class ImageGrid(Grid):
    """The table's actions on images act on the selection of the grid that is in view."""

    def __init__(self, state: ExplorerState, actions: Actions, name: str, side: int = 104) -> None:
        super().__init__(self._paint_tile, self._tip_of)
        self._state, self._actions = state, actions
        self._revision: object = None
        self._known: tuple[str, ...] = ()
        self._lacking: set[int] = set()
        self.setAccessibleName(name)
        self.setAccessibleDescription("Space enlarges an image, and Enter shows its descent.")
        self.set_side(side)
        self.selection_changed.connect(actions.refresh)
        self.activated.connect(actions["enlarge"].trigger)
        state.opened.connect(self.clear)
        curation = state.curation
        for signal in (curation.relabelled, curation.suggested, curation.hedged):
            signal.connect(self.viewport().update)

    def clear(self) -> None:
        if len(self.rows):
            self.show_sections([])

    def set_side(self, side: int) -> None:
        self.resize_tiles(QSize(side + 2 * _MARGIN, side + 2 * _MARGIN + 2 * _LINE))

    def show_sections(
        self, sections: Iterable[tuple[str, Sequence[int]]], afresh: bool = True
    ) -> None:
        """Each is a title and its rows. Empty ones are left out."""
        rows: list[int] = []
        runs = []
        for title, own in sections:
            if len(own):
                runs.append(Section(title, len(rows), len(rows) + len(own)))
                rows.extend(own)
        self.present(Listing(np.array(rows, np.int64), runs), afresh=afresh)

    @property
    def row(self) -> int | None:
        """The image that the keys have come to, if it is selected."""
        return int(self.rows[self.current]) if self.chosen.any() else None

    def decide(self, decide: Callable[[list[int]], object]) -> None:
        """About the selected images, and move on."""
        before = self._state.curation.revision
        decide(self.selected())
        if self._state.curation.revision is before:
            self._state.told.emit("Nothing changed. Press L to type a label.")
        else:
            self.move_on()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.chosen.any():
            self._actions.popup(self, _MENU).popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if name := _KEYS.get(Qt.Key(event.key())):
            self._actions[name].trigger()
        else:
            super().keyPressEvent(event)

    def _classes(self) -> tuple[str, ...]:
        """With those that the user has made since the last training."""
        if (revision := self._state.curation.revision) is not self._revision:
            self._revision, self._known = revision, tuple(revision.classes if revision else ())
        return self._known

    def _tip_of(self, row: int) -> str:
        project, caption = self._state.project, caption_of(self._state, row)
        return tip(
            project.dataset.items[row].id if project else "",
            ", ".join(filter(None, (caption.label or "No label", caption.decision))),
            caption.suggestion and f"Suggested: {caption.suggestion}, {caption.confidence}",
            caption.node and f"Surely: {caption.node}",
            "Unlike the images that the classifier has learned from" * caption.unfamiliar,
        )

    def _fetch(self) -> None:
        """Thumbnails that must be made from their files are made in the background."""
        runner, project = self._state.runners["pictures"], self._state.project
        if project and self._lacking and not runner.busy:
            rows, self._lacking = self._lacking, set()
            runner.run(
                lambda _: [project.thumbnail(row) for row in rows],
                lambda _: self.viewport().update(),
            )

    def _paint_tile(self, painter: QPainter, area: QRectF, row: int, pictured: bool) -> None:
        if not (project := self._state.project):
            return
        theme, caption = self._state.theme, caption_of(self._state, row)
        side = area.width() - 2 * _MARGIN
        frame = QRectF(area.left() + _MARGIN, area.top() + _MARGIN, side, side)
        if pictured and project.has_thumbnail(row):
            name = project.dataset.items[row].id
            picture_or_name(painter, frame, project.thumbnail(row), name, theme)
        else:
            painting.box(painter, frame, theme.line, radius=3)
            if pictured:
                self._lacking.add(row)
                QTimer.singleShot(0, self, self._fetch)
        if out := caption.decision in ("left out", "missing"):
            painting.box(painter, frame, faded(theme.ground, 0.7))
        if mark := caption.decision or "unfamiliar" * caption.unfamiliar:
            fill = theme.wrong if out else theme.accent if caption.decision else theme.muted
            painting.pill(painter, frame.topLeft() + QPointF(1, 8), mark, theme.ground, fill, fill)
        lines = [(caption.label, "", theme.ink)] if caption.label else []
        if caption.suggestion and caption.suggestion != caption.label:
            colour = theme.wrong if caption.label else theme.accent
            lines.append((caption.suggestion, f"? {caption.confidence}", colour))
        if caption.node:
            lines.append((f"surely {caption.node}", "", theme.muted))
        for place, (text, ending, colour) in enumerate(lines or [("no label", "", theme.muted)]):
            room = side + _MARGIN - painting.width_of(ending, SMALL)
            y = frame.bottom() + _LINE * (place + 0.65)
            text = fitted(text, self._classes(), room, SMALL)[0] + ending
            painting.write(painter, area.center().x(), y, text, SMALL, colour, painting.CENTRE)
