"""Any number of tiles, in sections, selected as in a file manager. Only those in view cost time."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from core.curation.browsing import Listing, Section
from core.runtime.arrays import Ints
from explorer.drawing.theme import RADIUS
from explorer.widgets.line import fitting

_HEADING = 30
_NEW_PICTURES = 12  # In one frame. Decoding a whole page at once would make scrolling stutter.
_Key = Qt.Key
_Held = Qt.KeyboardModifier


class Grid(QAbstractScrollArea):
    """A place is an index in `rows`. The owner paints each tile by its row, with its picture
    or, for the moment, without."""

    selection_changed = Signal()
    activated = Signal()

    def __init__(
        self,
        paint: Callable[[QPainter, QRectF, int, bool], None],
        tip: Callable[[int], str],
    ) -> None:
        super().__init__()
        self._paint, self._tip = paint, tip
        self.rows: Ints = np.zeros(0, np.int64)
        self.sections = [Section("", 0, 0)]
        self.chosen = np.zeros(0, bool)
        self.current = self._anchor = 0
        self.empty_text = ""
        self._cell, self._columns, self._tops = QSize(100, 130), 1, [0, 0]
        self._least = self._cell
        """Tiles grow from this size, to fill the width."""
        self._press: tuple[QPoint, np.ndarray] | None = None
        self._band = QRect()
        self._pictured: set[int] = set()
        self.filling = QTimer(self, singleShot=True, interval=1)
        """Active while some tiles in view wait for their pictures."""
        self.filling.timeout.connect(self.viewport().update)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def present(self, listing: Listing, *, afresh: bool) -> None:
        """Unless `afresh`, the same images stay selected, and the view stays where it is."""
        selected = [] if afresh else self.selected()
        self.rows = listing.rows
        self.sections = list(listing.sections) or [Section("", 0, len(self.rows))]
        self.chosen = np.isin(self.rows, selected)
        self.current = self._anchor = int(self.chosen.argmax()) if len(self.rows) else 0
        self._press = None
        self._lay_out()
        if afresh:
            self.verticalScrollBar().setValue(0)
        self._announce()

    def resize_tiles(self, cell: QSize) -> None:
        first = next(self._places_in(self._seen()), None)
        self._least = cell
        self._lay_out()
        if first:
            self.verticalScrollBar().setValue(self._area(first).top())

    def selected(self) -> list[int]:
        return list(dict.fromkeys(self.rows[self.chosen].tolist()))

    def move_on(self) -> None:
        """To the tile after the last selected one."""
        if self.chosen.any():
            self.go_to(int(np.flatnonzero(self.chosen)[-1]) + 1)

    def go_to_next_section(self) -> None:
        self.go_to(self.sections[self._section_of(self.current)].stop)

    def go_to(self, place: int, held: _Held = _Held.NoModifier) -> None:
        if not len(self.rows):
            return
        self.current = place = min(max(place, 0), len(self.rows) - 1)
        if not held & _Held.ControlModifier:
            self.chosen[:] = False
        if held & _Held.ShiftModifier:
            self.chosen[min(place, self._anchor) : max(place, self._anchor) + 1] = True
        else:
            self.chosen[place], self._anchor = not self.chosen[place], place
        area, bar = self._area(place), self.verticalScrollBar()
        lowest = area.bottom() - self.viewport().height()
        bar.setValue(min(max(bar.value(), lowest), area.top() - self._heading))
        self._announce()

    def on_screen(self, place: int) -> QRect:
        return self._area(place).translated(-self._seen().topLeft())

    def _announce(self) -> None:
        self.viewport().update()
        self.selection_changed.emit()

    # Geometry, from the top of the whole sheet.

    @property
    def _heading(self) -> int:
        return _HEADING if self.sections[0].title else 0

    def _lay_out(self) -> None:
        self._columns = max(self.viewport().width() // self._least.width(), 1)
        side = min(self.viewport().width() // self._columns, 3 * self._least.width() // 2)
        self._cell = self._least + QSize(1, 1) * max(side - self._least.width(), 0)
        lines = (-((one.start - one.stop) // self._columns) for one in self.sections)
        self._tops = [0, *accumulate(self._heading + n * self._cell.height() for n in lines)]
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(self._tops[-1] - height, 0))
        bar.setEnabled(bar.maximum() > 0)
        bar.setPageStep(height)
        bar.setSingleStep(self._cell.height() // 3)
        self.viewport().update()

    def _seen(self) -> QRect:
        return self.viewport().rect().translated(0, self.verticalScrollBar().value())

    def _section_of(self, place: int) -> int:
        return bisect_right(self.sections, place, key=lambda one: one.start) - 1

    def _area(self, place: int) -> QRect:
        index = self._section_of(place)
        line, column = divmod(place - self.sections[index].start, self._columns)
        top = self._tops[index] + self._heading + line * self._cell.height()
        return QRect(QPoint(column * self._cell.width(), top), self._cell)

    def _sections_in(self, area: QRect) -> range:
        first, last = (bisect_right(self._tops, y) for y in (area.top(), area.bottom()))
        return range(max(first - 1, 0), min(last, len(self.sections)))

    def _places_in(self, area: QRect) -> Iterator[int]:
        width, height = self._cell.width(), self._cell.height()
        columns = range(max(area.left() // width, 0), min(area.right() // width + 1, self._columns))
        for index in self._sections_in(area):
            (_, start, stop), top = self.sections[index], self._tops[index] + self._heading
            for line in range(
                max((area.top() - top) // height, 0), (area.bottom() - top) // height + 1
            ):
                first = start + line * self._columns
                yield from (first + column for column in columns if first + column < stop)

    def place_at(self, point: QPoint) -> int | None:
        return next(self._places_in(QRect(point + self._seen().topLeft(), QSize(1, 1))), None)

    def _below(self, place: int, lines: int) -> int:
        """In the same column, as far as the next section allows."""
        index = self._section_of(place)
        _, start, stop = self.sections[index]
        line, column = divmod(place - start, self._columns)
        if 0 <= line + lines <= (stop - start - 1) // self._columns:
            return min(place + lines * self._columns, stop - 1)
        index += 1 if lines > 0 else -1
        if not 0 <= index < len(self.sections):
            return place if abs(lines) == 1 else place + lines * self._columns
        _, start, stop = self.sections[index]
        line = 0 if lines > 0 else (stop - start - 1) // self._columns
        return min(start + line * self._columns + column, stop - 1)

    # Events

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            place = self.place_at(event.pos())
            text = "" if place is None else self._tip(int(self.rows[place]))
            QToolTip.showText(event.globalPos(), text, self)
            return True
        if event.type() == QEvent.Type.Resize:
            self._lay_out()
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        seen, palette = self._seen(), self.palette()
        accent, wash = palette.highlight().color(), palette.highlight().color()
        wash.setAlphaF(0.14)
        with QPainter(self.viewport()) as painter:
            painter.translate(-seen.topLeft())
            if not len(self.rows):
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.setPen(palette.placeholderText().color())
                painter.drawText(seen, flags, self.empty_text)
                return
            bold = self.font()
            bold.setWeight(bold.Weight.DemiBold)
            painter.setFont(bold)
            for index in self._sections_in(seen) if self._heading else ():
                title, start, stop = self.sections[index]
                count = f"  {stop - start:,}"
                room = seen.width() - 12 - painter.fontMetrics().horizontalAdvance(count)
                title = fitting(title, painter.fontMetrics(), room)
                painter.setPen(palette.text().color())
                painter.drawText(6, y := self._tops[index] + 22, title)
                painter.setPen(palette.placeholderText().color())
                painter.drawText(6 + painter.fontMetrics().horizontalAdvance(title), y, count)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            shown = {place: int(self.rows[place]) for place in self._places_in(seen)}
            waiting = [row for row in shown.values() if row not in self._pictured][_NEW_PICTURES:]
            self._pictured = set(shown.values()).difference(waiting)
            if waiting:
                self.filling.start()
            for place, row in shown.items():
                area = QRectF(self._area(place))
                if self.chosen[place]:
                    painter.setPen(accent if place == self.current else wash)
                    painter.setBrush(wash)
                    painter.drawRoundedRect(area.adjusted(1, 1, -1, -1), RADIUS, RADIUS)
                self._paint(painter, area, row, row in self._pictured)
            painter.fillRect(self._band, wash)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, held = event.position().toPoint(), event.modifiers()
        place, at = self.place_at(point), point + self._seen().topLeft()
        if event.button() != Qt.MouseButton.LeftButton:
            if place is not None and not self.chosen[place]:
                self.go_to(place)
            return
        if not held & (_Held.ControlModifier | _Held.ShiftModifier):
            self.chosen[:] = False
        self._press = at, self.chosen.copy()
        if place is not None:
            self.go_to(place, held)
            self._press = point + self._seen().topLeft(), self._press[1]
            return
        for index in self._sections_in(QRect(at, QSize(1, 1))):
            if at.y() < self._tops[index] + self._heading:
                _, self._anchor, stop = self.sections[index]
                self.chosen[self._anchor : stop], self.current = True, self._anchor
        self._announce()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        seen = self._seen()
        at = event.position().toPoint() + seen.topLeft()
        if self._press and (self._band.isValid() or (at - self._press[0]).manhattanLength() > 8):
            self._band, self.chosen = QRect.span(self._press[0], at), self._press[1].copy()
            self.chosen[list(self._places_in(self._band))] = True
            beyond = at.y() - min(max(at.y(), seen.top()), seen.bottom())
            self.verticalScrollBar().setValue(seen.top() + beyond)
            self._announce()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._press, self._band = None, QRect()
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.modifiers() or self.place_at(event.position().toPoint()) is None:
            self.mousePressEvent(event)
        else:
            self.activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.chosen[:] = True
            self._announce()
            return
        page, here = max(self.viewport().height() // self._cell.height(), 2), self.current
        targets = {
            _Key.Key_Left: here - 1,
            _Key.Key_Right: here + 1,
            _Key.Key_Up: self._below(here, -1),
            _Key.Key_Down: self._below(here, 1),
            _Key.Key_PageUp: self._below(here, -page),
            _Key.Key_PageDown: self._below(here, page),
            _Key.Key_Home: 0,
            _Key.Key_End: len(self.rows),
        }
        if (key := _Key(event.key())) in targets:
            moves = self.chosen.any() or key in (_Key.Key_Home, _Key.Key_End)
            self.go_to(targets[key] if moves else here, event.modifiers() & _Held.ShiftModifier)
        else:
            event.ignore()
