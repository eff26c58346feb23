"""An item in the grid: its picture, its label, what is suggested, and what was decided."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter

from explorer.drawing import painting
from explorer.drawing.names import fitted, picture_or_name
from explorer.drawing.theme import faded
from explorer.state import ExplorerState
from explorer.widgets.text import tip

_MARGIN, _LINE, _TEXT = 5, 13, 11


class Caption(NamedTuple):
    label: str = ""
    suggestion: str = ""
    confidence: str = ""
    node: str = ""
    """What it surely is, where its class is in doubt."""
    decision: str = ""
    unfamiliar: bool = False


def cell_for(side: int) -> QSize:
    return QSize(side + 2 * _MARGIN, side + 2 * _MARGIN + 2 * _LINE)


class ImageTiles:
    def __init__(self, state: ExplorerState) -> None:
        self._state = state
        self.nodes: Mapping[int, str] = {}
        self._revision: object = None
        self._known: tuple[str, ...] = ()

    def caption(self, row: int) -> Caption:
        revision, predictions = self._state.curation.revision, self._state.curation.suggestions
        if not revision:
            return Caption()
        name = revision.labels[row] or ""
        if revision.source.items[row].missing:
            return Caption(name, decision="missing")
        if revision.is_left_out(row):
            return Caption(name, decision="left out")
        if row in revision.accepted:
            return Caption(name, decision="accepted")
        if row in revision.reviewed:
            found = revision.source.label_of(row)
            changed = "relabelled" if found else "labelled"
            same = found and revision.became(found) == name
            return Caption(name, decision="confirmed" if same else changed)
        if not predictions or not (suggestion := predictions.label(row)):
            return Caption(name)
        confidence = f"{min(predictions.confidence[row], 0.99):.0%}"
        node = "" if name else self.nodes.get(row, "")
        return Caption(name, suggestion, confidence, node, "", bool(predictions.unfamiliar[row]))

    def _classes(self) -> tuple[str, ...]:
        """With those that the user has made since the last training."""
        if (revision := self._state.curation.revision) is not self._revision:
            self._revision, self._known = revision, tuple(revision.classes if revision else ())
        return self._known

    def tip(self, row: int) -> str:
        project, caption = self._state.project, self.caption(row)
        return tip(
            project.dataset.items[row].id if project else "",
            ", ".join(filter(None, (caption.label or "No label", caption.decision))),
            caption.suggestion and f"Suggested: {caption.suggestion}, {caption.confidence}",
            caption.node and f"Surely: {caption.node}",
            "Unlike the images that the classifier has learned from" * caption.unfamiliar,
        )

    def paint(self, painter: QPainter, area: QRectF, row: int, pictured: bool) -> None:
        if not (project := self._state.project):
            return
        theme, caption, side = self._state.theme, self.caption(row), area.width() - 2 * _MARGIN
        frame = QRectF(area.left() + _MARGIN, area.top() + _MARGIN, side, side)
        if pictured:
            name = project.dataset.items[row].id
            picture_or_name(painter, frame, project.thumbnail(row), name, theme)
        else:
            painting.box(painter, frame, theme.line, radius=3)
        if out := caption.decision in ("left out", "missing"):
            painting.box(painter, frame, faded(theme.ground, 0.7))
        if mark := caption.decision or "unfamiliar" * caption.unfamiliar:
            fill = theme.wrong if out else theme.path if caption.decision else theme.postponed_ink
            at = frame.topLeft() + QPointF(1, 8)
            painting.pill(painter, at, mark, theme.ground, fill, fill, size=9)
        lines = [(caption.label, "", theme.ink)] if caption.label else []
        if caption.suggestion and caption.suggestion != caption.label:
            colour = theme.wrong if caption.label else theme.accent
            lines.append((caption.suggestion, f"? {caption.confidence}", colour))
        if caption.node:
            lines.append((f"surely {caption.node}", "", theme.muted))
        for place, (text, ending, colour) in enumerate(lines or [("no label", "", theme.muted)]):
            room = side + _MARGIN - painting.width_of(ending, _TEXT)
            y = frame.bottom() + _LINE * (place + 0.6)
            text = fitted(text, self._classes(), room, _TEXT)[0] + ending
            painting.write(painter, area.center().x(), y, text, _TEXT, colour, painting.CENTRE)
