"""The one box that finds classes, groups and commands."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from core.dataset.names import clean
from core.hierarchy.folding import way_to_node
from core.hierarchy.graph import ClassSet
from explorer.drawing.theme import TIGHT
from explorer.state import ExplorerState, Selection
from explorer.state.layout import TAXONOMY
from explorer.widgets.actions import Actions

_MOST_NODES = 500  # Of those that are folded away, from the top, so that typing never waits.
_MOST_HITS, _IN_VIEW, _WIDTH = 100, 12, 420


class Hit(NamedTuple):
    text: str
    remark: str
    choose: Callable[[], object]
    about: str = ""
    """More words by which it is found."""


class Finder(QLineEdit):
    def __init__(self, state: ExplorerState, actions: Actions, window: QWidget) -> None:
        super().__init__(placeholderText=f"Find a class or a command   {actions.key_of('find')}")
        self._state, self._actions = state, actions
        self._before: QWidget | None = None
        self.hits: list[Hit] = []
        self.setAccessibleName("Find a class or a command")
        self.setProperty("kind", "find")
        self.setFixedWidth(280)
        self.addAction(actions["find"], QLineEdit.ActionPosition.LeadingPosition)
        self.list = QTreeWidget(window)
        self.list.setProperty("kind", "popup")
        self.list.setAccessibleName("What was found")
        self.list.setColumnCount(2)
        self.list.setColumnWidth(0, _WIDTH - 130)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.hide()
        self.list.clicked.connect(self._choose)
        self.textEdited.connect(self._offer)

    def begin(self) -> None:
        self._before = self.window().focusWidget()
        self.setFocus()
        self._offer()

    def leave(self) -> None:
        self.clear()
        self.list.hide()
        if self._before and self._before is not self and self._before.isVisible():
            self._before.setFocus()
        else:
            self.clearFocus()

    def _all(self) -> Iterator[Hit]:
        project, taxonomy = self._state.trained, self._state.taxonomy
        if project and taxonomy and self.text().strip():
            for label, text in enumerate(project.classes):
                yield Hit(text, "class", partial(self._select, (label,)))
            nodes = {
                name.text: classes
                for hierarchy in (taxonomy.whole, taxonomy.picture)  # The picture prevails.
                for classes in hierarchy.sets[:_MOST_NODES]
                if (name := project.names_in(hierarchy).get(classes))
            }
            for text, classes in nodes.items():
                yield Hit(text, f"{len(classes):,} classes", partial(self._select, classes))
        for key, one in self._actions.table.items():
            if key != "find" and (action := self._actions[key]).isEnabled():
                yield Hit(one.text, self._actions.key_of(key), action.trigger, one.about)

    def _offer(self) -> None:
        """A whole name comes first, then one that begins so. Of equals, a class comes first."""
        typed = clean(self.text()).strip()
        low = typed.casefold()

        def rank(hit: Hit) -> tuple[bool, ...]:
            text = hit.text.casefold().rstrip("…")
            return hit.text != typed, text != low, not text.startswith(low), low not in text

        words = low.split()
        self._actions.refresh()
        hits = (h for h in self._all() if all(w in f"{h.text} {h.about}".casefold() for w in words))
        self.hits = sorted(hits, key=rank)[:_MOST_HITS]
        self.list.clear()
        for text, remark, *_ in self.hits or [Hit("Nothing has that name", "", lambda: None)]:
            entry = QTreeWidgetItem(self.list, [text, remark])
            entry.setForeground(1, self.palette().placeholderText())
            entry.setTextAlignment(1, Qt.AlignmentFlag.AlignRight)
        self.list.setCurrentIndex(self.list.model().index(0 if self.hits else -1, 0))
        lines = min(self.list.topLevelItemCount(), _IN_VIEW)
        self.list.resize(_WIDTH, lines * self.list.sizeHintForRow(0) + 2)
        corner = QPoint(self.width() - _WIDTH, self.height() + TIGHT)
        self.list.move(self.mapTo(self.window(), corner))
        self.list.show()
        self.list.raise_()

    def _choose(self) -> None:
        if self.list.isVisible() and self.hits:
            hit = self.hits[self.list.currentIndex().row()]
            self.leave()
            hit.choose()

    def _select(self, classes: ClassSet) -> None:
        state, taxonomy = self._state, self._state.taxonomy
        if taxonomy and len(classes) > 1 and classes not in taxonomy.picture.numbers:
            state.fold(state.folds.opening(*way_to_node(taxonomy.whole, classes)))
        state.layout.turn_to(TAXONOMY)
        state.select(Selection(classes))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        if event.key() in (key.Key_Return, key.Key_Enter):
            self._choose()
        elif event.key() in (key.Key_Up, key.Key_Down, key.Key_PageUp, key.Key_PageDown):
            self.list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._offer()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.list.hide()
