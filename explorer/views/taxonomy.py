"""The taxonomy on screen: pan, zoom, point, select and unfold."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip, QWidget

from core.hierarchy.graph import ClassSet
from explorer.drawing import painting
from explorer.drawing.page import smooth
from explorer.drawing.taxonomy import Drawing
from explorer.state import ExplorerState, Selection, shown
from explorer.views.context_menus import classes_menu
from explorer.views.prefetch import Prefetch
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column
from explorer.widgets.text import tip

WELCOME = "Drop a folder of labelled images here, or choose File › Open Folder."


class TaxonomyView(QAbstractScrollArea):
    """The drawing is laid out for the room that there is, and scrolls when it needs more."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.drawing: Drawing | None = None
        self.zoom = 1.0
        self._pressed: QPointF | None = None
        self._dragged = False
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Taxonomy")
        self.setAccessibleDescription("Up and Down move between nodes, Right unfolds, Left folds.")
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(360, 200)
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.setSingleStep(30)
        self.prefetch = Prefetch(self.viewport(), state)
        state.taxonomy_changed.connect(self._lay_out)
        state.project_changed.connect(self.reset_zoom)
        state.selection_changed.connect(self._show_selection)
        state.queries.answered.connect(self._show_answer)
        for signal in (state.pointed_changed, state.theme_changed, state.choice_changed):
            signal.connect(self.viewport().update)
        state.runners["training"].changed.connect(self._update_if_empty)

    # From the drawing to the screen and back

    def on_screen(self, point: QPointF) -> QPoint:
        return (point * self.zoom + self._origin()).toPoint()

    def _in_drawing(self, point: QPointF) -> QPointF:
        return (point - self._origin()) / self.zoom

    def _origin(self) -> QPointF:
        spare = QSizeF(self.viewport().size()) - (
            self.drawing.dag.size * self.zoom if self.drawing else QSizeF()
        )
        return QPointF(
            max(spare.width(), 0) / 2 - self.horizontalScrollBar().value(),
            max(spare.height(), 0) / 2 - self.verticalScrollBar().value(),
        )

    def _lay_out(self) -> None:
        """It guesses that the scroll bar stays as it is, and so is seldom done twice."""
        taxonomy, room = self._state.taxonomy, QSizeF(self.maximumViewportSize())
        bar = QSizeF(self.verticalScrollBar().sizeHint().width(), 0)

        def scrolls() -> bool:
            return bool(self.drawing and self.drawing.dag.size.height() > room.height() + 1)

        guess = scrolls()
        self.drawing = taxonomy.laid_out(room - bar * guess) if taxonomy else None
        if taxonomy and scrolls() != guess:
            self.drawing = taxonomy.laid_out(room - bar * scrolls())
        self._set_ranges()

    def _set_ranges(self) -> None:
        size = self.drawing.dag.size * self.zoom if self.drawing else QSizeF()
        room, bar = self.maximumViewportSize(), self.verticalScrollBar().sizeHint().width()
        width = room.width() - bar * (size.height() > room.height() + 1)
        height = room.height() - bar * (size.width() > width + 1)
        for scroll, length, seen in (
            (self.horizontalScrollBar(), size.width(), width),
            (self.verticalScrollBar(), size.height(), height),
        ):
            scroll.setRange(0, round(length - seen) if length > seen + 1 else 0)
            scroll.setPageStep(seen)
        self.viewport().update()

    def _put(self, point: QPointF, at: QPointF) -> None:
        """Scroll so that a point of the drawing lies at a point of the screen."""
        offset = point * self.zoom - at
        self.horizontalScrollBar().setValue(round(offset.x()))
        self.verticalScrollBar().setValue(round(offset.y()))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = about or QRectF(self.viewport().rect()).center()
        fixed = self._in_drawing(about)
        self.zoom = min(max(self.zoom * factor, min(self._fitting(), 0.3)), 6)
        self._set_ranges()
        self._put(fixed, about)

    def fit(self) -> None:
        self.zoom = self._fitting()
        self._set_ranges()

    def reset_zoom(self) -> None:
        self.zoom = 1.0
        self._set_ranges()

    def _fitting(self) -> float:
        room, size = (
            self.maximumViewportSize(),
            self.drawing.dag.size if self.drawing else QSizeF(1, 1),
        )
        return min(room.width() / size.width(), room.height() / size.height(), 1)

    def _bring_into_view(self, area: QRectF) -> None:
        view, seen = QRectF(self.viewport().rect()), QPointF(self.on_screen(area.center()))
        inner = view.adjusted(40, 20, -40, -20)
        x = min(max(seen.x(), inner.left()), inner.right())
        self._put(
            area.center(),
            QPointF(
                x, seen.y() if inner.top() <= seen.y() <= inner.bottom() else view.center().y()
            ),
        )

    def _show_selection(self) -> None:
        self._show(self._state.selection.classes, self._state.selection.label)

    def _show_answer(self) -> None:
        marks = shown.marks(self._state)
        self._show(next(iter(marks.ends), ()), marks.answer)

    def _show(self, classes: ClassSet, label: int | None) -> None:
        self.viewport().update()
        if not self.drawing or self._pressed is not None:
            return
        dag = self.drawing.dag
        node = dag.picture.numbers.get(classes)
        rows = [row for row in dag.rows if row.node == node] or dag.rows
        tiles = [tile.area for row in rows for tile in row.tiles if tile.label == label]
        if tiles or node in dag.bars:
            self._bring_into_view(tiles[0] if tiles else dag.bars[node or 0])

    def _update_if_empty(self) -> None:
        if not self.drawing:
            self.viewport().update()

    # Events

    def paintEvent(self, event: QPaintEvent) -> None:
        state = self._state
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(state.theme.ground))
            smooth(painter)
            if not self.drawing:
                training, middle = state.runners["training"], self.viewport().rect().center()
                text = f"{training.status[0] or 'Starting'}…" if training.busy else WELCOME
                text = "Building this hierarchy…" if state.trained else text
                for index, line in enumerate(painting.wrapped(text, self.width() - 40, 15)):
                    painting.write(
                        painter,
                        middle.x(),
                        middle.y() + 22 * index,
                        line,
                        15,
                        state.theme.muted,
                        painting.CENTRE,
                    )
                return
            painter.translate(self._origin())
            painter.scale(self.zoom, self.zoom)
            exposed = painter.transform().inverted()[0].mapRect(QRectF(event.rect()))
            self.drawing.paint(painter, exposed, state.theme, shown.marks(state), live=True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel scrolls where there is somewhere to scroll to, and zooms with Ctrl."""
        zooming = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if (
            zooming
            or (self.zoom != 1 and event.pixelDelta().isNull())
            or not self.verticalScrollBar().maximum()
        ):
            self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            if self._dragged or (event.position() - self._pressed).manhattanLength() > 5:
                self._put(self._in_drawing(self._pressed), event.position())
                self._pressed, self._dragged = event.position(), True
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            return
        label, classes = self._under(event.position())
        self._state.point_at(label)
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if classes else Qt.CursorShape.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and not self._dragged:
            label, classes = self._under(event.position())
            self._state.select(Selection(classes if label is None else (label,)))
            if label is None and len(classes) > 1 and not self._is_open(classes):
                self._refold(classes, open_it=True)
        self._pressed = None
        self.viewport().unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        label, classes = self._under(event.position())
        if label is not None:
            self._state.reveal(label)
            self._show_selection()
        elif classes and self._is_open(classes):
            self._refold(classes, open_it=False)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        label, classes = self._under(QPointF(event.pos()))
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            label, classes = None, self._state.selection.classes
        if classes:
            classes_menu(self, self._state, classes if label is None else (label,)).popup(
                event.globalPos()
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.drawing:
            return
        dag, state, key = self.drawing.dag, self._state, event.key()
        node = dag.picture.numbers.get(classes := state.selection.classes)
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            order = [one for one in dag.outline.order if one in dag.bars or one == node]
            step = 1 if key == Qt.Key.Key_Down else -1
            following = 0 if node is None else order[(order.index(node) + step) % len(order)]
            state.select(Selection(dag.picture.sets[following]))
        elif key == Qt.Key.Key_Left and node is not None:
            state.fold_up(classes)
        elif key in (Qt.Key.Key_Right, Qt.Key.Key_Return) and node is not None:
            if key == Qt.Key.Key_Return or not self._is_open(classes):
                self._refold(classes, not self._is_open(classes))
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._state.point_at(None)
        elif isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self.tooltip_at(QPointF(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def tooltip_at(self, point: QPointF) -> str:
        label, classes = self._under(point)
        if not self.drawing or not classes:
            return ""
        taxonomy, picture = self.drawing.taxonomy, self.drawing.dag.picture
        names = taxonomy.project.classes
        if label is not None:
            path = "/".join(taxonomy.project.parents[label])
            shared = self.drawing.postponed(label, shown.marks(self._state).alpha)
            rows = taxonomy.outline.shared[label].rows if shared else ()
            titles = [f"“{taxonomy.project.title_of(picture.sets[n], picture)}”" for n in rows[:4]]
            titles += [f"{len(rows) - 4} more"] * (len(rows) > 4)
            return tip(
                names[label],
                f"In the folder {path}" if path else "",
                f"Postponed: in {' and in '.join(titles)}" if shared else "",
                "Double-click to unfold down to it.",
            )
        postponed = [names[label] for label in picture.postponed(picture.numbers[classes])]
        action = (
            "Click to unfold." if taxonomy.divides(classes) else "Click to show all its classes."
        )
        name = taxonomy.project.names_in(picture).get(classes)
        parents = len(taxonomy.outline.parents[picture.numbers[classes]])
        return tip(
            name.text + " (a suggested name)" * name.suggested if name else "",
            f"{len(classes):,} classes"
            + (", a terminal node" if taxonomy.is_terminal(classes) else ""),
            f"{parents} branches meet here." if parents > 1 else "",
            "Go both ways (postponed): " + ", ".join(postponed[:20]) + "…" * (len(postponed) > 20)
            if postponed
            else "",
            "Double-click to fold." if self._is_open(classes) else action * (len(classes) > 1),
        )

    def _under(self, position: QPointF) -> tuple[int | None, ClassSet]:
        """The class, and the node, at a point of the screen."""
        if not self.drawing:
            return None, ()
        dag, point = self.drawing.dag, self._in_drawing(position)
        tile, node = dag.tile_at(point), dag.node_at(point)
        return tile.label if tile else None, () if node is None else dag.picture.sets[node]

    def _is_open(self, classes: ClassSet) -> bool:
        return bool(
            self.drawing
            and self.drawing.dag.picture.below(self.drawing.dag.picture.numbers[classes])
        )

    def _refold(self, classes: ClassSet, open_it: bool) -> None:
        if open_it:
            self._state.unfold(classes)
        else:
            self._state.fold(self._state.folds.closing(classes))


class Legend(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self._keys: list[painting.Key] = []
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Legend of the taxonomy")
        for signal in (state.taxonomy_changed, state.theme_changed, state.queries.answered):
            signal.connect(self._measure)
        state.project_changed.connect(self._start)
        state.theme_changed.connect(self.update)

    def _flow(self, painter: QPainter | None) -> float:
        area = QRectF(self.rect()).adjusted(12, 6, -8, 0)
        return painting.legend(painter, area, self._keys, self._state.theme)

    def _start(self) -> None:
        self.setFixedHeight(0)
        self._keys = []
        self._measure()

    def _measure(self) -> None:
        """It grows but never shrinks, so that the picture does not jump as a slider moves."""
        state, before = self._state, [key.text for key in self._keys]
        descent = bool(state.queries.answer)
        self._keys = state.taxonomy.keys(state.theme, descent) if state.taxonomy else []
        if not before or before != [key.text for key in self._keys]:
            self.setFixedHeight(max(round(self._flow(None)) + 6, self.minimumHeight()))
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._state.theme.ground))
            smooth(painter)
            self._flow(painter)


class TaxonomyPanel(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self.view = TaxonomyView(state)
        self.setLayout(column(Legend(state), (self.view, 1), spacing=0))
