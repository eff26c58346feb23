"""The findings, as sortable tables whose rows lead to their images."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QContextMenuEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QTableView, QWidget

from core.evaluation.findings import FINDINGS, Finding, Lead
from core.table import Table, display
from explorer.state import ExplorerState, Selection
from explorer.views.context_menus import classes_menu, images_menu
from explorer.views.gallery import Index
from explorer.views.layout import button, column, row
from explorer.views.text import label, tip

_SHARES = {"Rate", "Held-out", "Leave-one-out"}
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
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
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


class FindingsPanel(QWidget):
    def __init__(self, state: ExplorerState, export: Callable[[Table], object]) -> None:
        super().__init__()
        self._state = state
        self.finding: Finding | None = None
        self._asked: object = None
        self.kind = QComboBox()
        self.kind.setAccessibleName("Kind of finding")
        for name, kind in FINDINGS.items():
            self.kind.addItem(kind.title, name)
        self.note = label(wrap=True, muted=True)
        self.table = TableView("Findings")
        self.export = button("Export CSV…", lambda: self.finding and export(self.finding))
        self.setLayout(
            column(row(self.kind, None, self.export), self.note, (self.table, 1), margin=4)
        )
        self.table.selectionModel().currentRowChanged.connect(self._follow)
        for signal in (
            self.kind.currentIndexChanged,
            state.choice_changed,
            state.annotations_changed,
        ):
            signal.connect(self._ask)

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        project, name = self._state.project, self.kind.currentData()
        if not project or not self.isVisible():
            return
        kind, lane = FINDINGS[name], self._state.lanes["findings"]
        asked = (
            project,
            name,
            kind.follows_choice and project.choice,
            name in ("edits", "branches") and project.annotations,
        )
        if asked != self._asked or not (self.finding or lane.busy):
            self._asked = asked
            self._show(None)
            lane.run(partial(kind.find, project, project.choice), self._show)

    def _show(self, finding: Finding | None) -> None:
        self.finding = finding
        empty = "None found. " if finding and not finding.rows else ""
        self.note.setText(empty + finding.note if finding else "Looking…")
        self.export.setEnabled(finding is not None)
        self.table.present(finding or Table("", (), []))

    def _lead(self) -> Lead | None:
        index = self.table.currentIndex()
        return (
            self.finding.leads[self.table.rows.order[index.row()]]
            if self.finding and index.isValid()
            else None
        )

    def _follow(self) -> None:
        if self.finding and (lead := self._lead()):
            cells = self.finding.rows[self.table.rows.order[self.table.currentIndex().row()]]
            title = ", ".join(
                f"{name}: {display(cell)}"
                for name, cell in zip(self.finding.columns[:2], cells, strict=False)
            )
            if lead.held_out is not None:
                self._state.set_display(held_out=lead.held_out)
            self._state.select(Selection(lead.classes, lead.taken_for, lead.images, title))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if lead := self._lead():
            if 0 < len(lead.images) <= 2 and self.kind.currentData() in ("labels", "duplicates"):
                suggested = lead.taken_for[0] if lead.taken_for else None
                images_menu(self, self._state, lead.images[-1:], suggested).popup(event.globalPos())
            elif lead.classes:
                classes_menu(self, self._state, lead.classes).popup(event.globalPos())
