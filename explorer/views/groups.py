"""The user's own taxonomy, as a tree to rename and rearrange, and what it costs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QDropEvent, QFont, QPixmap, QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from core.dataset.names import Folders, natural
from core.evaluation.tradeoff import Point
from core.model.methods import GROUPS_METHOD
from core.project import groups
from core.project.groups import Groups
from explorer.dialogs import questions
from explorer.drawing.painting import framed
from explorer.state import ExplorerState, Selection
from explorer.widgets.layout import button, column, row
from explorer.widgets.text import label

_MOST_ICONS = 600


class _Entry(QTreeWidgetItem):
    """A class, by its name; or a group, by its path."""

    def __init__(self, parent: QTreeWidgetItem, what: str | Folders, inside: Folders) -> None:
        super().__init__(parent, [what if isinstance(what, str) else what[-1]])
        self.what, self.inside = what, inside
        """`inside` is where something lands that is dropped on it."""
        if not isinstance(what, str):
            self.setFlags(self.flags() | Qt.ItemFlag.ItemIsEditable)
            bold = QFont()
            bold.setBold(True)
            self.setFont(0, bold)


class GroupTree(QTreeWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self._state, self._stale = state, True
        self.entries: dict[str | Folders, _Entry] = {}
        self.setAccessibleName("My groups")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setIndentation(14)
        self.setUniformRowHeights(True)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setDragDropMode(self.DragDropMode.InternalMove)
        self.itemChanged.connect(self._rename)
        self.itemClicked.connect(self._select)
        state.groups_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self._stale = True
        if self.isVisible():  # Later: Qt may still be at work on the entry that was changed.
            QTimer.singleShot(0, self, self._fill)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        if not self._stale or not (project := self._state.trained):
            return
        closed = {e.what for e in self.entries.values() if e.childCount() and not e.isExpanded()}
        scrolled, self._stale = self.verticalScrollBar().value(), False
        with QSignalBlocker(self):
            self.clear()
            self.entries, present = {}, groups.present(project)
            paths = {
                above[:depth] for above in present.values() for depth in range(1, len(above) + 1)
            }
            top = self.invisibleRootItem()
            for path in sorted(paths, key=lambda path: [natural(name) for name in path]):
                self.entries[path] = _Entry(self.entries.get(path[:-1], top), path, path)
            for index, (name, above) in enumerate(present.items()):
                self.entries[name] = entry = _Entry(self.entries.get(above, top), name, above)
                if len(present) <= _MOST_ICONS and (cover := project.cover(index)):
                    entry.setIcon(0, QPixmap.fromImage(framed(cover, 32)))
        for path in paths - closed:
            self.entries[path].setExpanded(True)
        self.verticalScrollBar().setValue(scrolled)

    def _chosen(self) -> list[_Entry]:
        """The deepest first, so that moving one does not change the path of the next."""
        entries = (item for item in self.selectedItems() if isinstance(item, _Entry))
        return sorted(entries, key=lambda entry: -len(entry.inside) - isinstance(entry.what, str))

    def _move(self, entries: list[_Entry], into: Callable[[], Folders]) -> None:
        def change(present: Groups) -> Groups:
            for entry in entries:
                present = groups.moved(present, entry.what, into())
            return present

        self._state.editor.regroup(change)

    def _rename(self, entry: _Entry) -> None:
        if not isinstance(entry.what, str):
            self._state.editor.regroup(
                partial(groups.renamed, group=entry.what, name=entry.text(0))
            )
            self._refresh()

    def _select(self, entry: _Entry) -> None:
        if project := self._state.trained:
            pairs = enumerate(groups.present(project).items())
            inside = (
                label
                for label, (name, above) in pairs
                if entry.what in (name, above[: len(entry.what)])
            )
            self._state.select(Selection(tuple(inside)))

    def dropEvent(self, event: QDropEvent) -> None:
        target = self.itemAt(event.position().toPoint())
        into = target.inside if isinstance(target, _Entry) else ()
        self._move([entry for entry in self._chosen() if entry is not target], lambda: into)
        event.setDropAction(Qt.DropAction.IgnoreAction)  # Or Qt would remove the entries itself.
        event.accept()
        self.setState(self.State.NoState)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not (chosen := self._chosen()):
            return
        last, menu = chosen[-1], QMenu(self)
        beside = last.inside if isinstance(last.what, str) else last.inside[:-1]
        places = {" › ".join(path): path for path in self.entries if not isinstance(path, str)}

        def gather(name: str) -> None:
            self._move(chosen, lambda: places.get(name) or (*beside, groups.group_name(name)))

        ask = partial(
            questions.pick_or_make, self, "Move into the group", list(places), gather, "group"
        )
        menu.addAction("Move into a Group…", ask)
        menu.addAction("Move to the Top", lambda: self._move(chosen, tuple))
        if len(chosen) == 1 and not isinstance(last.what, str):
            menu.addAction("Rename", partial(self.editItem, last, 0))
            change = partial(groups.dissolved, group=last.what)
            menu.addAction("Ungroup", partial(self._state.editor.regroup, change))
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(event.globalPos())


def _price(point: Point) -> str:
    return f"{point.accuracy:.1%} right, with {point.classifiers:.0f} classifiers"


class GroupsPanel(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.tree, self.cost = GroupTree(state), label(wrap=True)
        self.take = button("Use as My Groups", state.use_as_groups)
        self.take.setToolTip("Take the taxonomy, as it is folded now, in place of these groups.")
        self.draw = button("Draw Mine", partial(state.choose_method, GROUPS_METHOD))
        hint = label("Drag into a group to move; double-click to rename.", wrap=True, muted=True)
        self.setLayout(column(row(self.take, self.draw), self.cost, (self.tree, 1), hint, margin=4))
        for signal in (state.choice_changed, state.points.measured):
            signal.connect(self._show_cost)

    def _show_cost(self) -> None:
        project, own = self._state.trained, self._state.points.of_own_groups()
        self.draw.setEnabled(bool(project and not project.why_unavailable(GROUPS_METHOD)))
        self.cost.setVisible(bool(own))
        if not project or not own:
            return
        learned = self._state.learned_choice
        mine, theirs = project.measured(own), learned and project.measured(learned)
        lines = [
            f"{whose}: {_price(outcome.point) if outcome else 'pending…'}"
            for whose, outcome in (("Mine", mine), ("Learned", theirs))[: 1 + bool(learned)]
        ]
        self.cost.setText("\n".join(lines))
