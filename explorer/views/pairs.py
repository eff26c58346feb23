"""The most confused pairs: the first few under the heatmap, all beside the large one."""

from typing import Any

from PySide6.QtCore import QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QWidget

from core.findings.confused import TopPairs
from explorer.drawing import painting
from explorer.drawing.page import smooth
from explorer.drawing.theme import GAP, MARGIN, RADIUS, TIGHT
from explorer.plots.pairs import paint_pair
from explorer.state import ExplorerState, Selection, shown
from explorer.state.layout import CONFUSION
from explorer.widgets.layout import column
from explorer.widgets.table import Index
from explorer.widgets.text import label, tip

_FEW, _SMALL_ROW, _LARGE_ROW = 3, 35, 50


class _Rows(QStringListModel):
    """A list asks for the count of rows once a row, which from Python would be slow."""

    pairs: TopPairs | None = None
    height = _SMALL_ROW

    def present(self, pairs: TopPairs | None, count: int, height: int) -> None:
        if (pairs, count, height) != (self.pairs, self.rowCount(), self.height):
            self.pairs, self.height = pairs, height
            self.setStringList([""] * count)

    def data(self, index: Index, role: int = 0) -> Any:
        roles = Qt.ItemDataRole
        if role == roles.SizeHintRole:
            return QSize(0, self.height)
        if self.pairs and role in (roles.DisplayRole, roles.ToolTipRole):
            text = self.pairs.sentence(index.row())
            return tip(text) if role == roles.ToolTipRole else text
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, rows: _Rows, state: ExplorerState) -> None:
        super().__init__(rows)
        self._rows, self._state = rows, state

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        area, theme, flags = QRectF(option.rect), self._state.theme, QStyle.StateFlag
        smooth(painter)
        if option.state & (flags.State_HasFocus | flags.State_MouseOver):
            ground = theme.accent_ground if option.state & flags.State_HasFocus else theme.window
            painting.box(painter, area, ground, radius=RADIUS)
        if pairs := self._rows.pairs:
            paint_pair(painter, area.adjusted(GAP, 0, -GAP, 0), pairs, index.row(), theme)


class PairList(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state, self.rows = state, _Rows(self)
        self.title, self.list = label(kind="heading"), QListView()
        self.title.setContentsMargins(GAP, GAP + 3, 0, TIGHT)
        self.list.setModel(self.rows)
        self.list.setItemDelegate(_Painter(self.rows, state))
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName("Most confused pairs")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.list.clicked.connect(self._select)
        self.setLayout(
            column(self.title, (self.list, 1), spacing=0, margin=(MARGIN - GAP, 0, GAP, 0))
        )
        self.setFocusProxy(self.list)
        state.project_changed.connect(lambda: self.rows.present(None, 0, _SMALL_ROW))
        shown.follow_confusion(state, self._rebuild)

    def _rebuild(self) -> None:
        if (project := (state := self._state).trained) and (confusion := shown.confusion(state)):
            pairs, large = TopPairs(project, confusion), state.layout.filled == CONFUSION
            self.title.setText(pairs.title)
            self.title.setVisible(titled := large or pairs.ranked is not confusion)
            count = len(pairs) if large else min(len(pairs), _FEW - titled)
            self.rows.present(pairs, count, _LARGE_ROW if large else _SMALL_ROW)

    def _select(self, index: Index) -> None:
        if (pairs := self.rows.pairs) and index.isValid():
            one, other = pairs.labels(index.row())
            images = pairs.ranked.swapped(one, other)
            self._state.select(Selection((one,), (other,), images, pairs.name(index.row())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._select(self.list.currentIndex())
        else:
            super().keyPressEvent(event)
