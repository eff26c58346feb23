"""A `Table` on screen, sortable by any column."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QStyledItemDelegate, QTableView

from core.dataset.short_names import ShortNames
from core.runtime.table import Table, display
from explorer.widgets.text import tip

Index = QModelIndex | QPersistentModelIndex
_SHARES = {
    "Rate",
    "At least",
    "Held-out",
    "Leave-one-out",
    "Precision",
    "F1",
    "Accuracy",
    "Elsewhere",
}
_ROOT = QModelIndex()


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table("", (), [])
        self.order: list[int] = []

    def present(self, table: Table) -> None:
        self.beginResetModel()
        self.table, self.order = table, list(range(len(table.rows)))
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.table.columns[section] if wanted else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        cell = self.table.rows[self.order[index.row()]][index.column()]
        share = isinstance(cell, float) and self.table.columns[index.column()] in _SHARES
        text = f"{cell:.1%}" if share else display(cell)
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.table.columns):
            cells: list[Any] = [cells[column] for cells in self.table.rows]
            self.beginResetModel()
            self.order.sort(
                key=lambda i: (cells[i] is None, cells[i]),
                reverse=order == Qt.SortOrder.DescendingOrder,
            )
            self.endResetModel()


class _Shortener(QStyledItemDelegate):
    """Cuts a cell that is too long so that it cannot be read as another of its column."""

    def __init__(self, model: TableModel) -> None:
        super().__init__(model)
        self._model, self._columns = model, dict[int, ShortNames]()
        self._painting = False
        model.modelReset.connect(self._columns.clear)

    def initStyleOption(self, option: Any, index: Index) -> None:
        super().initStyleOption(option, index)
        room, width = option.rect.width() - 8, option.fontMetrics.horizontalAdvance
        if self._painting and width(option.text) > room:
            if (column := index.column()) not in self._columns:
                cells = [display(cells[column]) for cells in self._model.table.rows]
                self._columns[column] = ShortNames(cells)
            option.text = self._columns[column].of(option.text, lambda text: width(text) <= room)

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        """A column's width is measured on the whole text."""
        self._painting = True
        super().paint(painter, option, index)
        self._painting = False


class TableView(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows = TableModel(self)
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSortingEnabled(True)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setItemDelegate(_Shortener(self.rows))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.horizontalHeader().setMaximumSectionSize(2_000)

    def present(self, table: Table) -> None:
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.rows.present(table)
        self.resizeColumnsToContents()
        for index in range(len(table.columns) - 1):
            self.setColumnWidth(
                index, min(self.columnWidth(index) + 8, max(self.width() // 3, 200))
            )
