"""One image, large: its label, the suggestion, and the likest images of both classes."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QWidget

from core.curation.comparing import Likest, comparison
from core.dataset.decode import Unreadable, decode, size_of
from core.dataset.stamps import holds
from core.project.project import Project
from core.runtime.progress import Progress
from explorer.drawing import painting
from explorer.drawing.names import picture_or_name
from explorer.drawing.page import smooth
from explorer.drawing.theme import GAP, MARGIN, RADIUS, TIGHT
from explorer.state import ExplorerState
from explorer.views.image_grid import DECISIONS, ImageGrid, caption_of
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, panel, row
from explorer.widgets.line import Line
from explorer.widgets.text import label

_LIKEST, _STRIP = 4, 84


class _Picture(NamedTuple):
    image: QImage
    box: QRectF | None = None
    """In the image's pixels."""
    fault: str = ""


def decision_bar(actions: Actions) -> QWidget:
    """Each button stands over its key. Bring Back takes the place of Leave Out."""
    steps = {}
    for name in DECISIONS:
        key = label(actions.key_of(name), kind="small")
        key.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        steps[name] = panel(column(actions.button(name), key, spacing=0))
    bar = panel(row(None, *steps.values(), None, spacing=TIGHT))
    actions["bring back"].enabledChanged.connect(steps["bring back"].setVisible)
    actions["bring back"].enabledChanged.connect(steps["leave out"].setHidden)
    steps["bring back"].hide()
    return bar


class _Canvas(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state, self.picture = state, _Picture(QImage())
        self.setMinimumHeight(120)

    def paintEvent(self, event: QPaintEvent) -> None:
        image, box, _ = self.picture
        with QPainter(self) as painter:
            smooth(painter)
            painting.box(painter, QRectF(self.rect()), self._state.theme.window, radius=RADIUS)
            if image.isNull():
                return
            scale = min(self.width() / image.width(), self.height() / image.height())
            painter.translate(QRectF(self.rect()).center())
            painter.scale(scale, scale)
            painter.translate(-QRectF(image.rect()).center())
            painter.drawImage(0, 0, image)
            for colour, width in (("black", 4), ("white", 2)) if box else ():  # Shows on any photo.
                painting.box(painter, box or QRectF(), None, painting.stroke(colour, width / scale))


class _Strip(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state, self.thumbnails = state, list[tuple[bytes, str]]()
        self.setFixedHeight(_STRIP)

    def paintEvent(self, event: QPaintEvent) -> None:
        side = min(_STRIP, self.width() / 3 - TIGHT)
        with QPainter(self) as painter:
            smooth(painter)
            for place, (jpeg, name) in enumerate(self.thumbnails):
                frame = QRectF(place * (side + TIGHT), 0, side, side)
                if frame.right() <= self.width():
                    picture_or_name(painter, frame, jpeg, name, self._state.theme)


class Closeup(QWidget):
    """It follows a grid."""

    def __init__(self, state: ExplorerState, actions: Actions, grid: ImageGrid) -> None:
        super().__init__()
        self._state, self._grid = state, grid
        self._asked: object = None
        self._row: int | None = None
        self.likest: list[Likest] = []
        self.canvas, self.file = _Canvas(state), Line(kind="small")
        self.label, self.suggestion = Line(kind="title"), Line(kind="muted")
        self.headings = [Line(kind="small") for _ in range(2)]
        self.strips = [_Strip(state) for _ in range(2)]
        sides = ((column(*pair), 1) for pair in zip(self.headings, self.strips, strict=True))
        words = column(self.label, self.suggestion, self.file, spacing=2)
        parts = (self.canvas, 1), words, row(*sides, spacing=MARGIN), decision_bar(actions)
        self.setLayout(column(*parts, margin=MARGIN, spacing=GAP))
        for signal in (grid.selection_changed, state.curation.relabelled, state.curation.suggested):
            signal.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._state.curation.want_suggestions()
        self._asked = None
        self._show()

    def _show(self) -> None:
        state, number = self._state, self._grid.row
        if not self.isVisible() or not (project := state.project) or number is None:
            return
        caption, suggestions = caption_of(state, number), state.curation.suggestions
        self.label.say(caption.label or "No label")
        verb = "The classifier agrees" if caption.suggestion == caption.label else "Suggested:"
        named = "" if caption.suggestion == caption.label else f" {caption.suggestion}"
        said = [
            caption.decision and f"{caption.decision.capitalize()}.",
            caption.suggestion and f"{verb}{named}, {caption.confidence} sure.",
            caption.node and f"Surely {caption.node}.",
            "It is unlike the training images." * caption.unfamiliar,
        ]
        self.suggestion.say(" ".join(filter(None, said)))
        if number != self._row or self._asked is None:
            small = project.thumbnail(number) if project.has_thumbnail(number) else b""
            self._row = number
            self._take(project, (_Picture(painting.decoded(small)), []))
        if self._asked != (asked := (number, caption.label, suggestions)):
            self._asked, side = asked, round(self.height() * self.devicePixelRatioF())

            def work(progress: Progress) -> tuple[_Picture, list[Likest]]:
                likest = comparison(project, suggestions, number, _LIKEST, progress)
                for one in (one for some in likest for one in some.rows):
                    project.thumbnail(one)
                return _read(project, number, side), likest

            state.runners["comparing"].run(work, lambda found: self._take(project, found))

    def _take(self, project: Project, found: tuple[_Picture, list[Likest]]) -> None:
        self.canvas.picture, self.likest = found
        items = project.dataset.items
        self.file.say(self.canvas.picture.fault or items[self._row or 0].id)
        for place, (heading, strip) in enumerate(zip(self.headings, self.strips, strict=True)):
            name, rows = self.likest[place] if place < len(self.likest) else ("", [])
            heading.say(f"Most alike in {name}" if rows else name and f"No other image of {name}")
            strip.thumbnails = [(project.thumbnail(one), items[one].id) for one in rows]
        self.update()


class Enlarged(QDialog):
    """The same keys decide here as in the grid, and its arrows move on."""

    def __init__(self, state: ExplorerState, actions: Actions, grid: ImageGrid) -> None:
        super().__init__(grid.window())
        self._grid, self.closeup = grid, Closeup(state, actions, grid)
        self.setWindowTitle("Image")
        self.setLayout(column(self.closeup))
        self.resize(grid.window().width() * 2 // 3, grid.window().height() - 3 * MARGIN)
        self.addActions([actions[name] for name in (*DECISIONS, "keep best", "undo", "redo")])
        self.setFocus()
        state.items_changed.connect(self.reject)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Escape):
            self.reject()
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._grid.keyPressEvent(event)


def _read(project: Project, number: int, side: int) -> _Picture:
    """The file as the classifier reads it; or its thumbnail, if it has gone."""
    file = project.dataset.file(number)
    item, small = project.dataset.pictured(number), painting.decoded(project.thumbnail(number))
    if small.isNull():
        return _Picture(small)
    try:
        if item and item.digest and file.exists() and not holds(file, item.digest, item.stamp):
            raise Unreadable("the file holds another picture by now")
        read = decode(file, project.found.scale, side)
        scale = read.width / size_of(file)[0]
    except Unreadable as error:
        return _Picture(small, None, f"Only the thumbnail of {file.name}: {error}.")
    box = QRectF(*(one * scale for one in item.box)) if item and item.box else None
    return _Picture(painting.image_of(read), box)
