"""Thumbnails in a grid. Each can be descended, enlarged or edited."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from core.dataset.items import PARTS, Item
from core.project.project import Project
from explorer.drawing import painting
from explorer.drawing.names import fitted, picture_or_name
from explorer.drawing.page import smooth
from explorer.drawing.theme import faded
from explorer.state import ExplorerState
from explorer.widgets.table import Index
from explorer.widgets.text import tip

_CELL = QSize(72, 92)


class Card(NamedTuple):
    thumbnail: bytes
    caption: str
    details: tuple[str, ...]
    row: int | None = None
    """In the dataset, if it is one of the project's images."""
    wrong: bool = False
    file: Path | None = None
    item: Item | None = None


def card_of(project: Project, row: int, predicted: int | None = None) -> Card:
    """An image under its class's name, marked if another was `predicted`."""
    dataset = project.dataset
    name = dataset.label_of(row) or "unlabelled"
    wrong = predicted is not None and predicted != dataset.labels[row]
    verdict = f"Taken for {project.classes[predicted]}" if predicted is not None and wrong else ""
    details = dataset.items[row].id, f"{name}, {PARTS[dataset.parts[row]]}", verdict
    return Card(
        project.thumbnail(row),
        name,
        details,
        row,
        bool(wrong),
        dataset.file(row),
        dataset.pictured(row),
    )


class _Cards(QAbstractListModel):
    """Makes a card only when it is looked at, so that any number of images costs the same."""

    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.count = 0
        self.card: Callable[[int], Card] = list[Card]().__getitem__

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(*self.card(index.row()).details)
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self.card(index.row()).caption
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, cards: _Cards, state: ExplorerState) -> None:
        super().__init__(cards)
        self._cards, self._state = cards, state

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CELL

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        card, theme, area = (
            self._cards.card(index.row()),
            self._state.theme,
            QRectF(option.rect),
        )
        painter.save()
        smooth(painter)
        if option.state & QStyle.StateFlag.State_Selected:
            painting.box(painter, area, faded(theme.accent, 0.25), radius=4)
        frame = QRectF(area.center().x() - 31, area.top() + 4, 62, 62)
        picture_or_name(painter, frame, card.thumbnail, "".join(card.details[:1]), theme)
        edge = painting.stroke(theme.wrong, 2) if card.wrong else painting.stroke(theme.line)
        painting.box(painter, frame, None, edge)
        colour = theme.wrong if card.wrong else theme.ink
        classes = self._state.project.classes if self._state.project else ()
        mark = "×\N{NO-BREAK SPACE}" * card.wrong
        room = area.width() - 3 - painting.width_of(mark, 10)
        first, *rest = fitted(card.caption, classes, room, 10, 2)
        for place, line in enumerate((mark + first, *rest)):
            y = frame.bottom() + 8 + 11 * place
            painting.write(painter, area.center().x(), y, line, 10, colour, painting.CENTRE)
        painter.restore()


class Gallery(QListView):
    chosen = Signal(int)
    """The position of a card that was clicked, or on which Enter was pressed."""

    def __init__(self, state: ExplorerState, name: str) -> None:
        super().__init__()
        self._state = state
        self.cards = _Cards(self)
        self.setAccessibleName(name)
        self.setAccessibleDescription("Enter descends an image, and Space enlarges it.")
        self.setModel(self.cards)
        self.setItemDelegate(_Painter(self.cards, state))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(400)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(_CELL + QSize(6, 6))
        self._anchor, self._extending = 0, False
        self.clicked.connect(lambda index: None if self._extending else self._choose(index))
        self.doubleClicked.connect(self._enlarge)

    def present(self, count: int, card: Callable[[int], Card]) -> None:
        self.cards.beginResetModel()
        self.cards.count, self.cards.card = count, card
        self.cards.endResetModel()
        self._anchor = 0

    def present_cards(self, cards: Sequence[Card]) -> None:
        self.present(len(cards), cards.__getitem__)

    def _choose(self, index: QModelIndex) -> None:
        if len(self.selectionModel().selection().indexes()) <= 1:
            row = self.cards.card(index.row()).row
            if row is not None:
                self._state.queries.descend(row)
            self.chosen.emit(index.row())

    def _enlarge(self, index: QModelIndex) -> None:
        pass

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """With Shift, all cards from the last clicked to this one; Qt would take a rectangle."""
        index, held = self.indexAt(event.position().toPoint()), event.modifiers()
        shift = held & Qt.KeyboardModifier.ShiftModifier
        control = held & Qt.KeyboardModifier.ControlModifier
        self._extending = bool(shift or control)
        if shift and index.isValid():
            flag, selection = QItemSelectionModel.SelectionFlag, self.selectionModel()
            ends = map(self.cards.index, sorted((self._anchor, index.row())))
            selection.select(QItemSelection(*ends), flag.Select if control else flag.ClearAndSelect)
            selection.setCurrentIndex(index, flag.NoUpdate)
        else:
            self._anchor = max(index.row(), 0)
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        action = {
            Qt.Key.Key_Return: self._choose,
            Qt.Key.Key_Enter: self._choose,
            Qt.Key.Key_Space: self._enlarge,
        }
        if (key := Qt.Key(event.key())) in action and self.currentIndex().isValid():
            action[key](self.currentIndex())
        else:
            super().keyPressEvent(event)
