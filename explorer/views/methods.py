"""The list of methods: in two groups, each with a line that says what it does."""

from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPalette, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QStyle, QStyledItemDelegate

from core.model.methods import METHODS, method_named
from explorer.state import ExplorerState
from explorer.widgets.table import Index
from explorer.widgets.text import tip

_NAME, _SUMMARY = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_FAMILIES = {"Both ways when in doubt": False, "One way only, to compare with": True}


def title_of(method: str) -> str:
    return f"{method_named(method).title} ({method})"


class MethodBox(QComboBox):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state, self._items = state, QStandardItemModel(self)
        self.setAccessibleName("Method")
        self.setModel(self._items)
        self.setItemDelegate(_TwoLines(self))
        for family, trees in _FAMILIES.items():
            self._items.appendRow(heading := QStandardItem(family))
            heading.setEnabled(False)
            for method in map(method_named, METHODS):
                if bool(method.no_alpha) == trees:
                    self._items.appendRow(item := QStandardItem(title_of(method.name)))
                    item.setData(method.name, _NAME)
                    item.setData(method.summary, _SUMMARY)
        self.setMaxVisibleItems(self.count())
        self.setCurrentIndex(1)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0))
        self.activated.connect(lambda: state.choose_method(self.currentData()))
        state.groups_changed.connect(self._offer)
        state.choice_changed.connect(self._show)

    def _offer(self) -> None:
        for name in METHODS if (project := self._state.trained) else ():
            item, why_not = (
                self._items.item(self.findData(name)),
                project and project.why_unavailable(name),
            )
            item.setEnabled(not why_not)
            item.setToolTip(tip(why_not) if why_not else "")

    def _show(self) -> None:
        if project := self._state.trained:
            self.setCurrentIndex(self.findData(project.choice.method))
            self.setToolTip(tip(self.currentData(_SUMMARY)))


class _TwoLines(QStyledItemDelegate):
    def sizeHint(self, option: Any, index: Index) -> QSize:
        summary, metrics = index.data(_SUMMARY) or "", option.fontMetrics
        return QSize(
            metrics.horizontalAdvance(summary) + 40, metrics.height() * (1 + bool(summary)) + 8
        )

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        summary, palette, role = index.data(_SUMMARY), option.palette, QPalette.ColorRole
        lit = option.state & QStyle.StateFlag.State_Selected
        usable = not summary or index.flags() & Qt.ItemFlag.ItemIsEnabled
        ground = role.Highlight if lit else role.Base if summary else role.Window
        painter.save()
        painter.fillRect(option.rect, palette.color(QPalette.ColorGroup.Active, ground))
        font, area = option.font, option.rect.adjusted(18 if summary else 6, 4, 0, 0)
        font.setBold(not summary)
        painter.setFont(font)
        for text, faint in ((index.data(), not usable), (summary or "", True)):
            ink = role.HighlightedText if lit else role.PlaceholderText if faint else role.Text
            painter.setPen(palette.color(QPalette.ColorGroup.Active, ink))
            painter.drawText(area, Qt.AlignmentFlag.AlignTop, text)
            area.adjust(0, option.fontMetrics.height(), 0, 0)
        painter.restore()
