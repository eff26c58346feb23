"""The one view of a taxonomy, of classes or of discovered groups: to walk, select and edit."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QRegion,
    QResizeEvent,
)
from PySide6.QtWidgets import QLineEdit, QToolTip

from core.curation.folds import Folds
from core.hierarchy.graph import ClassSet
from explorer.drawing import painting
from explorer.drawing.dag import Dag, Spot
from explorer.drawing.page import smooth
from explorer.drawing.taxonomy import Drawing, Marks, Taxonomy, folder_keys
from explorer.drawing.theme import BODY, GAP, MARGIN
from explorer.state import ExplorerState
from explorer.widgets.text import tip
from explorer.widgets.zooming import Zooming

_Key, _Held = Qt.Key, Qt.KeyboardModifier
_ACROSS, _DOWN = {_Key.Key_Left: -1, _Key.Key_Right: 1}, {_Key.Key_Up: -1, _Key.Key_Down: 1}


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
        self._asked: ClassSet = ()
        self._renaming: tuple[ClassSet, bool] = (), False
        self._dags: WeakKeyDictionary[Taxonomy, tuple[object, Dag]] = WeakKeyDictionary()
        self.field = QLineEdit(self)
        self.field.setAccessibleName("New name")
        # Queued, so that the Enter which ends a name is over before the canvas has the keys again.
        self.field.editingFinished.connect(self._finish_name, Qt.ConnectionType.QueuedConnection)
        self.field.hide()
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
        theme, bar = self._state.theme, self.verticalScrollBar().sizeHint().width()
        keys = painting.legend(None, self._key_area, folder_keys(taxonomy, theme), theme)
        room = QSizeF(self.maximumViewportSize()) - QSizeF(bar, 0), max(self.corner.height(), keys)
        if taxonomy not in self._dags or self._dags[taxonomy][0] != room:
            self._dags[taxonomy] = room, Drawing.of(taxonomy, *room).dag
        return Drawing(taxonomy, self._dags[taxonomy][1])

    @property
    def _key_area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(self.corner.width() + MARGIN, GAP, -MARGIN, 0)

    def mark(self, marks: Marks) -> None:
        """A change of α alone repaints only the amber that it changes."""
        before, self.marks = self.marks, marks
        if not self.drawing:
            return
        if marks.node not in (before.node, (), self._asked):
            self.spot = self.drawing.dag.spot_of(marks.node)
            self.show_spot(self.spot)
        if marks.answer not in (None, before.answer):
            self.show_spot(Spot(label=marks.answer))
        if (
            replace(before, alpha=marks.alpha) == marks
            and marks.label not in self.drawing.dag.outline.shared
        ):
            for area in self.drawing.changed_by(before.alpha, marks.alpha):
                self.viewport().update(self.to_screen.mapRect(area.adjusted(-4, -4, 4, 4)).toRect())
        else:
            self.viewport().update()

    def show_spot(self, spot: Spot) -> QPoint:
        """Where on the screen its name then begins."""
        if not self.drawing or (area := self.drawing.dag.name_of(spot)) is None:
            return self.rect().center()
        self.bring_into_view(area.center())
        return self.on_screen(QPointF(area.left(), area.center().y()))

    def _under(self, position: QPointF) -> Spot:
        return self.drawing.dag.spot_at(self.in_picture(position)) if self.drawing else Spot()

    # What the table of actions asks for

    @property
    def node(self) -> ClassSet:
        """The selected classes, if they are a node of the picture."""
        chosen = self.marks.node
        return chosen if self.drawing and chosen in self.drawing.dag.picture.numbers else ()

    def toggle(self) -> None:
        if self.drawing:
            self.folded.emit(self._folds.toggled(self.drawing.taxonomy, self.marks.node))
            self.show_spot(self.spot)

    def fold_up(self) -> None:
        if self.drawing and self.node:
            self.folded.emit(
                self._folds.closing(level := self.drawing.taxonomy.level_of(self.node))
            )
            self.chose.emit(level)

    def rename(self) -> None:
        """In a field that lies where the name does."""
        if not (self.drawing and (chosen := self.marks.node)):
            return
        taxonomy, dag = self.drawing.taxonomy, self.drawing.dag
        spot = self.spot if self.spot.classes == chosen else dag.spot_of(chosen)
        text = taxonomy.name_of(chosen)
        if of_class := len(chosen) == 1 and (spot.label is not None or not text):
            text = taxonomy.contents.classes[chosen[0]]
        self._renaming, at = (chosen, of_class), self.show_spot(spot)
        self.field.setGeometry(min(max(at.x() - 11, 0), self.width() - 180), at.y() - 14, 180, 28)
        self.field.setText(text)
        self.field.selectAll()
        self.field.show()
        self.field.setFocus()

    def _finish_name(self) -> None:
        changed, (classes, of_class) = self.field.isModified(), self._renaming
        self.field.setModified(False)
        if self.field.hasFocus():
            self.setFocus()
        self.field.hide()
        if changed:
            self.named.emit(classes, self.field.text(), of_class)

    # Events

    def event(self, event: QEvent) -> bool:
        """Esc drops a name that is being typed. Otherwise it is the window's."""
        if isinstance(event, QKeyEvent) and self.field.isVisible():
            if event.key() == _Key.Key_Escape:
                self.field.setModified(False)
                self._finish_name()
                event.accept()
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, drawing, chosen = self._state.theme, self.drawing, self.marks.node
        with QPainter(self.viewport()) as painter:
            self.draw(painter, drawing, replace(self.marks, target=self._target), event.region())
            if drawing and self._is_moving and self._dragged and chosen:
                names, at = drawing.taxonomy.contents.classes, self._dragged + QPointF(14, 18)
                what = names[chosen[0]] if len(chosen) == 1 else f"{len(chosen):,} {self._things}"
                text = f"Move {what} here" if self._target else what
                painting.pill(painter, at, text, theme.ground, theme.accent, theme.ground, 0, BODY)
        if drawing and drawing.lacking:
            QTimer.singleShot(0, self, self._fetch)

    def draw(self, painter: QPainter, drawing: Drawing | None, marks: Marks, part: QRegion) -> None:
        theme, middle = self._state.theme, self.rect().center()
        painter.fillRect(part.boundingRect(), theme.ground)
        smooth(painter)
        if drawing:
            painter.setTransform(self.to_screen)
            drawing.paint(painter, self.to_screen.inverted()[0].map(part), theme, marks, live=True)
            painting.legend(painter, self._key_area, folder_keys(drawing.taxonomy, theme), theme)
            painter.resetTransform()
        else:
            painting.write(painter, middle.x(), middle.y(), self.empty_text, BODY, theme.muted, 0.5)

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
            self.viewport().setCursor(shape.PointingHandCursor if spot.part else shape.ArrowCursor)
        elif self._dragged or (at - self._pressed[0]).manhattanLength() > 6:
            if self._is_moving:
                self._carry(self._pressed[1], spot, at.y())
            else:
                self.put(self.in_picture(self._dragged or self._pressed[0]), at)
            self._dragged = at
            self.viewport().setCursor(shape.ClosedHandCursor)

    def _carry(self, taken: Spot, over: Spot, y: float) -> None:
        """It cannot land on itself, nor where it came from. Near an edge, the picture scrolls."""
        if not self._dragged:
            self._take(taken)
        chosen, bar = set(self.marks.node), self.verticalScrollBar()
        stays = chosen >= set(over.node) or (over.node == taken.node and chosen <= set(over.node))
        self._target = over.node if chosen and not stays else ()
        bar.setValue(bar.value() + round(y - min(max(y, 20), self.height() - 20)))
        self.viewport().update()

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
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            self.menu_wanted.emit(self.mapToGlobal(self.show_spot(self.spot)))
        else:
            self._take(self._under(QPointF(event.pos())))
            self.menu_wanted.emit(event.globalPos())

    def _take(self, spot: Spot) -> None:
        """Unless it is selected already. A class of a selected node counts for itself."""
        picked = not self.node or None not in (self.spot.label, spot.label)
        if not (picked and spot.classes and set(spot.classes) <= set(self.marks.node)):
            self._go_to(spot)

    def _go_to(self, spot: Spot, held: Qt.KeyboardModifier = _Held.NoModifier) -> None:
        """Ctrl adds or takes away. Shift adds all from the last class to this one."""
        chosen, own = set(self.marks.node), set(spot.classes)
        if held & _Held.ShiftModifier and self.drawing:
            shown = [tile.label for row in self.drawing.dag.rows for tile in row.tiles]
            ends = [shown.index(one) for one in (self.spot.label, spot.label) if one in shown]
            own |= chosen.union(shown[min(ends) : max(ends)] if ends else ())
        elif held & _Held.ControlModifier:
            own = chosen - own if own <= chosen else chosen | own
        self.spot, self._asked = spot, tuple(sorted(own))
        self.chose.emit(self._asked)
        self._asked = ()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """With Ctrl the arrows move on and leave the selection, to which Space then adds."""
        key, held = _Key(event.key()), event.modifiers()
        if self.drawing and key in _ACROSS | _DOWN:
            start = self.spot if self.marks.node else Spot()
            spot = self.drawing.dag.step(start, _ACROSS.get(key, 0), _DOWN.get(key, 0))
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
        if spot.label is None:
            return tip(*self.drawing.taxonomy.about_node(spot.node, self._things), hint)
        return tip(*self.drawing.taxonomy.about_class(spot.label, self.marks.alpha), hint)
