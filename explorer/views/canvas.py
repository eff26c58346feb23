"""The one view of a taxonomy, of classes or of discovered groups: to walk, select and edit."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QLineEdit, QToolTip, QWidget

from core.hierarchy.folding import way_to
from core.hierarchy.graph import ClassSet
from core.project.naming import Name
from explorer.drawing import painting
from explorer.drawing.dag import Spot
from explorer.drawing.drawing import Drawing, Marks
from explorer.drawing.page import smooth
from explorer.drawing.taxonomy import Taxonomy
from explorer.drawing.theme import BODY, GAP, MARGIN
from explorer.state import ExplorerState
from explorer.state.folds import Folds
from explorer.widgets.text import tip
from explorer.widgets.zooming import Zooming

_Key, _Held = Qt.Key, Qt.KeyboardModifier
_STEPS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}


class _NameField(QLineEdit):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName("New name")
        self.hide()

    def event(self, event: QEvent) -> bool:
        """Esc is otherwise the window's, and Enter the canvas's."""
        if isinstance(event, QKeyEvent) and event.key() == _Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.setModified(False)
                self.editingFinished.emit()
        elif not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return super().event(event)
        else:
            super().event(event)
        event.accept()
        return True


class Canvas(Zooming):
    """Its owner gives it a taxonomy and marks, and hears what the user wants."""

    chose = Signal(object)
    folded = Signal(object)
    pointed = Signal(object)
    named = Signal(object, str, bool)
    """The classes, the name, and whether it is for one class and not for a node."""
    dropped = Signal(object, object)
    menu_wanted = Signal(QPoint)

    def __init__(self, state: ExplorerState, name: str, things: str, movable: bool) -> None:
        super().__init__()
        self._state, self._things, self._movable = state, things, movable
        self.drawing: Drawing | None = None
        self.marks, self._folds, self.empty_text = Marks(), Folds(), ""
        self.spot = Spot()
        """Where the user last clicked, or the keys have come to."""
        self.corner = QSizeF(0, 0)
        """What the owner covers at the top left."""
        self._pressed: tuple[QPointF, Spot] | None = None
        self._dragged: QPointF | None = None
        self._target: ClassSet = ()
        self._choosing = False
        self._renaming: tuple[ClassSet, bool] = (), False
        self.field = _NameField(self)
        self.field.editingFinished.connect(self._finish_name)
        self.setAccessibleName(name)
        self.setAccessibleDescription("The arrows move, Shift adds, Enter unfolds and F2 renames.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        state.theme_changed.connect(self.viewport().update)
        state.opened.connect(self.reset_zoom)

    def present(self, taxonomy: Taxonomy | None, folds: Folds) -> None:
        self._folds = folds
        self.drawing = self.laid_out(taxonomy) if taxonomy else None
        self.set_size(self.drawing.dag.size if self.drawing else QSizeF(1, 1))

    def laid_out(self, taxonomy: Taxonomy) -> Drawing:
        """For the room that there is, less that of a scroll bar, which may come and go."""
        room = QSizeF(self.maximumViewportSize()) - QSizeF(
            self.verticalScrollBar().sizeHint().width(), 0
        )
        keys = painting.legend(
            None, self._key_area, taxonomy.folder_keys(self._state.theme), self._state.theme
        )
        return taxonomy.laid_out(room, max(self.corner.height(), keys))

    @property
    def _key_area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(self.corner.width() + MARGIN, GAP, -MARGIN, 0)

    def mark(self, marks: Marks) -> None:
        """A change of α alone repaints only the amber that it changes."""
        before, self.marks = self.marks, marks
        if marks.node != before.node and marks.node and not self._pressed:
            if self.spot.classes != marks.node and not self._choosing:
                self.spot = self._spot_of(marks.node)
            self.show_spot(self.spot)
        if marks.answer not in (None, before.answer):
            self.show_spot(Spot(label=marks.answer))
        if self.drawing and replace(before, alpha=marks.alpha) == marks and marks.label is None:
            for area in self.drawing.changed_by(before.alpha, marks.alpha):
                self.viewport().update(self.to_screen.mapRect(area.adjusted(-4, -4, 4, 4)).toRect())
        else:
            self.viewport().update()

    def show_spot(self, spot: Spot) -> None:
        if self.drawing and (area := self.drawing.dag.name_of(spot)) is not None:
            self.bring_into_view(area.center())

    def _spot_of(self, classes: ClassSet) -> Spot:
        dag = self.drawing.dag if self.drawing else None
        if not dag or (len(classes) > 1 and classes in dag.picture.numbers):
            return Spot(classes)
        row = next((row.node for row in dag.rows if classes[0] in row.labels), 0)
        return Spot(dag.picture.sets[row], classes[0])

    def _under(self, position: QPointF) -> Spot:
        return self.drawing.dag.spot_at(self.in_picture(position)) if self.drawing else Spot()

    # What the table of actions asks for

    @property
    def node(self) -> ClassSet:
        """The selected classes, if they are a node of the picture."""
        chosen = self.marks.node
        return chosen if self.drawing and chosen in self.drawing.dag.picture.numbers else ()

    @property
    def unfolds(self) -> bool:
        """Whether one class is selected, or a row."""
        is_row = self.drawing and self.node and not self.drawing.taxonomy.is_open(self.node)
        return bool(is_row) or len(self.marks.node) == 1

    def toggle(self) -> None:
        """Unfold or fold a node, or unfold down to a class."""
        taxonomy, chosen = self.drawing and self.drawing.taxonomy, self.marks.node
        if taxonomy and len(chosen) == 1 and chosen[0] in taxonomy.whole.sets[0]:
            self.folded.emit(self._folds.opening(*way_to(taxonomy.whole, chosen[0])))
            self.show_spot(Spot(label=chosen[0]))
        elif taxonomy and self.node:
            self.folded.emit(self._folds.toggled(taxonomy, chosen))

    def fold_up(self) -> None:
        """A row folds into the level above it, which may have no bar to do it by."""
        if self.drawing and (classes := self.node):
            dag, node = self.drawing.dag, self.drawing.dag.picture.numbers[classes]
            if node and not dag.picture.below(node):
                classes = dag.picture.sets[dag.outline.parents[node][0]]
            self.folded.emit(self._folds.closing(classes))
            self.chose.emit(classes)

    def rename(self) -> None:
        """In a field that lies where the name does."""
        if not (self.drawing and (chosen := self.marks.node)):
            return
        taxonomy, spot = (
            self.drawing.taxonomy,
            self.spot if self.spot.classes == chosen else self._spot_of(chosen),
        )
        title = taxonomy.titles.get(taxonomy.picture.numbers.get(chosen, -1))
        text = title.text if isinstance(title, Name) else ""
        if of_class := len(chosen) == 1 and (spot.label is not None or not text):
            text = taxonomy.contents.classes[chosen[0]]
        self.show_spot(spot)
        area = self.drawing.dag.name_of(spot)
        at = self.on_screen((self.drawing.dag.bars[0] if area is None else area).center())
        self._renaming = chosen, of_class
        self.field.resize(180, self.field.sizeHint().height())
        self.field.move(min(max(at.x() - 90, 0), self.width() - 180), max(at.y() - 14, 0))
        self.field.setText(text)
        self.field.selectAll()
        self.field.show()
        self.field.setFocus()

    def _finish_name(self) -> None:
        if self.field.isVisible():
            changed, (classes, of_class) = self.field.isModified(), self._renaming
            self.field.setModified(False)
            self.setFocus()
            self.field.hide()
            if changed:
                self.named.emit(classes, self.field.text(), of_class)

    # Events

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, drawing = self._state.theme, self.drawing
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.ground)
            smooth(painter)
            if not drawing:
                x, y = self.width() / 2, self.height() / 2
                return painting.write(painter, x, y, self.empty_text, BODY, theme.muted, 0.5)
            painter.setTransform(self.to_screen)
            exposed = self.to_screen.inverted()[0].map(event.region())
            drawing.paint(painter, exposed, theme, replace(self.marks, target=self._target), True)
            painting.legend(painter, self._key_area, drawing.taxonomy.folder_keys(theme), theme)
            painter.resetTransform()
            if self._is_moving and self._dragged and (chosen := self.marks.node):
                names, at = drawing.taxonomy.contents.classes, self._dragged + QPointF(14, 18)
                what = names[chosen[0]] if len(chosen) == 1 else f"{len(chosen):,} {self._things}"
                text = f"Move {what} here" if self._target else what
                painting.pill(
                    painter, at, text, theme.on_filled, theme.filled, theme.ground, 0, BODY
                )
        if drawing.lacking:
            QTimer.singleShot(0, self, self._fetch)
        return None

    def _fetch(self) -> None:
        """Pictures that must be made from their files are made in the background."""
        if self.drawing and not (runner := self._state.runners["tiles"]).busy:
            cover, labels = self.drawing.taxonomy.project.cover, list(self.drawing.lacking)
            self.drawing.lacking.clear()
            runner.run(lambda _: list(map(cover, labels)), lambda _: self.viewport().update())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.present(self.drawing.taxonomy if self.drawing else None, self._folds)

    @property
    def _is_moving(self) -> bool:
        """A drag that begins on a picture, a name or a bar moves it. Any other pans."""
        return bool(self._movable and self._pressed and self._pressed[1].part in ("name", "body"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            left = event.button() == Qt.MouseButton.LeftButton
            self._pressed = event.position(), self._under(event.position()) if left else Spot()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, spot, shape = event.position(), self._under(event.position()), Qt.CursorShape
        if not self._pressed:
            self.pointed.emit(spot.label)
            return self.viewport().setCursor(
                shape.PointingHandCursor if spot.part else shape.ArrowCursor
            )
        start, taken = self._pressed
        if self._dragged is None and (at - start).manhattanLength() <= 6:
            return None
        if not self._is_moving:
            self.put(self.in_picture(self._dragged or start), at)
        else:
            if self._dragged is None and not self._is_chosen(taken):
                self._go_to(taken)
            inside = set(spot.node) <= set(self.marks.node) or not self.marks.node
            same = spot.node == taken.node and set(self.marks.node) <= set(spot.node)
            self._target = () if inside or same else spot.node
            beyond = at.y() - min(max(at.y(), 20), self.height() - 20)
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() + round(beyond))
            self.viewport().update()
        self._dragged = at
        return self.viewport().setCursor(shape.ClosedHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed and self._dragged is None and event.button() == Qt.MouseButton.LeftButton:
            self._go_to(spot := self._pressed[1], event.modifiers())
            if spot.part == "cap" and len(spot.node) > 1 and not event.modifiers():
                self.toggle()
        target, self._target, self._pressed, self._dragged = self._target, (), None, None
        self.viewport().unsetCursor()
        self.viewport().update()
        if target and self.marks.node:
            self.dropped.emit(self.marks.node, target)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.modifiers():
            self.mousePressEvent(event)
        elif (spot := self._under(event.position())).node and spot.part != "cap":
            self._go_to(spot)
            (self.rename if spot.part == "name" else self.toggle)()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        spot, at = self._under(QPointF(event.pos())), event.globalPos()
        if event.reason() != QContextMenuEvent.Reason.Keyboard:
            if not self._is_chosen(spot):
                self._go_to(spot)
        elif self.drawing and (area := self.drawing.dag.name_of(self.spot)) is not None:
            at = self.mapToGlobal(self.on_screen(area.bottomLeft()))
        self.menu_wanted.emit(at)

    def _is_chosen(self, spot: Spot) -> bool:
        """A class of a selected node counts for itself, so that it can be taken from its row."""
        picked = not self.node or (self.spot.label is not None and spot.label is not None)
        return spot.classes == self.marks.node or bool(
            picked and spot.classes and set(spot.classes) <= set(self.marks.node)
        )

    def _go_to(self, spot: Spot, held: _Held = _Held.NoModifier) -> None:
        """Ctrl adds or takes away. Shift adds all from the last class to this one."""
        chosen, own = set(self.marks.node), set(spot.classes)
        if held & _Held.ShiftModifier and self.drawing:
            shown = [tile.label for row in self.drawing.dag.rows for tile in row.tiles]
            ends = [shown.index(one) for one in (self.spot.label, spot.label) if one in shown]
            own |= chosen.union(shown[min(ends) : max(ends)] if ends else ())
        elif held & _Held.ControlModifier:
            own = chosen - own if own <= chosen else chosen | own
        self.spot, self._choosing = spot, True
        self.chose.emit(tuple(sorted(own)))
        self._choosing = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """With Ctrl the arrows move on and leave the selection, to which Space then adds."""
        key, held = _Key(event.key()), event.modifiers()
        if self.drawing and key in _STEPS:
            spot = self.drawing.dag.step(self.spot if self.marks.node else Spot(), *_STEPS[key])
            self.spot, moves_on = spot, held & _Held.ControlModifier
            self.pointed.emit(spot.label if moves_on else None)
            if not moves_on:
                self._go_to(spot, held)
            self.show_spot(spot)
        elif key == _Key.Key_Space:
            self._go_to(self.spot, _Held.ControlModifier)
        elif key in (_Key.Key_Return, _Key.Key_Enter):
            self.toggle()
        elif key == _Key.Key_Backspace:
            self.fold_up()
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.pointed.emit(None)
        elif isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self.tooltip_at(QPointF(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def tooltip_at(self, point: QPointF) -> str:
        if not (self.drawing and (spot := self._under(point)).node):
            return ""
        does = "rename" if spot.part == "name" else "unfold or fold"
        hint = "Click to unfold." if spot.part == "cap" else f"Double-click to {does}."
        return tip(*self.drawing.words_for(spot, self.marks.alpha, self._things), hint)
