"""An action is declared once. Menus, buttons, keys and the command box all read that."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from explorer.drawing.theme import Theme
from explorer.widgets.look import icon
from explorer.widgets.text import tip

Owner = TypeVar("Owner")


class Action(NamedTuple, Generic[Owner]):
    name: str
    text: str
    do: Callable[[Owner], object]
    when: Callable[[Owner], object] = lambda _: True
    keys: str = ""
    """Such as `X; Del`."""
    icon: str = ""
    about: str = ""
    ticked: Callable[[Owner], bool] | None = None


class Actions(QObject):
    """The keys work throughout the window that owns them, whenever their action is enabled."""

    def __init__(self, owner: QWidget, table: Iterable[Action[Any]]) -> None:
        super().__init__(owner)
        self._owner = owner
        self.table = {one.name: one for one in table}
        self._made = {name: self._make(one) for name, one in self.table.items()}
        owner.addActions(list(self._made.values()))

    def __getitem__(self, name: str) -> QAction:
        return self._made[name]

    def refresh(self) -> None:
        for name, action in self._made.items():
            declared = self.table[name]
            action.setEnabled(bool(declared.when(self._owner)))
            if declared.ticked:
                action.setChecked(declared.ticked(self._owner))

    def set_theme(self, theme: Theme) -> None:
        for name, action in self._made.items():
            if file := self.table[name].icon:
                action.setIcon(icon(file, theme))

    def key_of(self, name: str) -> str:
        return self[name].shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def button(self, name: str, kind: str = "") -> QToolButton:
        """Of a `kind` in `look.qss`. Of the kind `icon`, it shows no text."""
        result, style = QToolButton(), Qt.ToolButtonStyle
        result.setDefaultAction(self[name])
        result.setProperty("kind", kind)
        result.setAccessibleName(self.table[name].text)
        result.setIconSize(QSize(16, 16))
        result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if kind in ("primary", "link") or not self.table[name].icon:
            result.setToolButtonStyle(style.ToolButtonTextOnly)
        elif kind != "icon":
            result.setToolButtonStyle(style.ToolButtonTextBesideIcon)
            self[name].setIconText(f"  {self[name].text()}")  # Qt leaves no gap after an icon.
        return result

    def menu(self, parent: QWidget, names: Iterable[str], only_enabled: bool = False) -> QMenu:
        """An empty name is a separator."""
        menu = QMenu(parent)
        for name in names:
            if not name:
                menu.addSeparator()
            elif self[name].isEnabled() or not only_enabled:
                menu.addAction(self[name])
        return menu

    def popup(self, parent: QWidget, names: Iterable[str]) -> QMenu:
        """A context menu of those that can be done now."""
        self.refresh()
        menu = self.menu(parent, names, only_enabled=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _make(self, declared: Action[Any]) -> QAction:
        def do() -> None:
            if declared.when(self._owner):
                declared.do(self._owner)
            self.refresh()

        action = QAction(declared.text, self)
        action.setShortcuts(QKeySequence.listFromString(declared.keys) if declared.keys else [])
        action.setCheckable(declared.ticked is not None)
        action.setIconVisibleInMenu(False)
        action.setShortcutVisibleInContextMenu(True)
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tip(declared.text.rstrip("…") + f" ({key})" * bool(key), declared.about))
        action.triggered.connect(do)
        return action
