"""Where the panels lie and which theme they wear, kept from one run to the next."""

from PySide6.QtCore import QByteArray, QMargins, QObject, QSettings, QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QWidget

from explorer.drawing.theme import DARK, LIGHT
from explorer.state import ExplorerState

_Area = Qt.DockWidgetArea
_ON_DEMAND = ("Descent", "Selection")
_FRAME = QMargins(4, 44, 4, 4)  # Room for the title bar and border, unknown until the window shows.


class Layout(QObject):
    def __init__(
        self,
        window: QMainWindow,
        state: ExplorerState,
        middle: QWidget,
        panels: dict[str, QWidget],
        preferences: QSettings,
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._preferences = window, state, preferences
        self._middle = middle
        window.setCentralWidget(middle)
        self.docks = {name: QDockWidget(name, window) for name in panels}
        for name, panel in panels.items():
            self.docks[name].setObjectName(name)
            self.docks[name].setWidget(panel)
        self._unfilled: QByteArray | None = None
        self.set_theme(str(preferences.value("theme", "System")))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def arrange(self) -> None:
        """The layout of a first run."""
        window = self._window
        self._unfilled = None
        self._middle.show()
        descent, selection, confusion, tradeoff, _, groups = self.docks.values()
        left, right = _Area.LeftDockWidgetArea, _Area.RightDockWidgetArea
        window.setCorner(Qt.Corner.BottomLeftCorner, left)
        window.setCorner(Qt.Corner.BottomRightCorner, right)
        areas = left, left, right, right, _Area.BottomDockWidgetArea, left
        for dock, area in zip(self.docks.values(), areas, strict=True):
            dock.setFloating(False)
            window.addDockWidget(area, dock)
            dock.setVisible(dock in (confusion, tradeoff))
        window.tabifyDockWidget(descent, selection)
        window.tabifyDockWidget(selection, groups)
        width = max(round(0.26 * window.width()), 370)
        window.resizeDocks([confusion], [width], Qt.Orientation.Horizontal)
        heights = [window.height() * 6 // 10, window.height() * 4 // 10]
        window.resizeDocks([confusion, tradeoff], heights, Qt.Orientation.Vertical)

    def restore(self) -> None:
        window = self._window
        window.resize(window.screen().availableSize().shrunkBy(_FRAME).boundedTo(QSize(1680, 1000)))
        geometry, layout = (self._preferences.value(key) for key in ("geometry", "layout"))
        if isinstance(geometry, QByteArray):
            window.restoreGeometry(geometry)
        self.arrange()
        if isinstance(layout, QByteArray):
            window.restoreState(layout)
        for name in _ON_DEMAND:
            self.docks[name].hide()

    def offer(self, name: str, wanted: bool) -> None:
        """Bring a panel forward that has something to show, or let an empty one give way."""
        dock, window = self.docks[name], self._window
        if not wanted:
            dock.hide()
        elif self._unfilled is None or not self._middle.isHidden():
            first = not any(self.docks[other].isVisible() for other in (*_ON_DEMAND, "My Groups"))
            dock.show()
            dock.raise_()
            if first:
                others = [self.docks["Confusion"]]
                widths = [max(round(0.2 * window.width()), 290), others[0].width()]
                window.resizeDocks([dock, *others], widths, Qt.Orientation.Horizontal)

    def fill(self) -> None:
        """Give the whole window to the view under the pointer, or with the focus; or go back."""
        window = self._window
        if self._unfilled is not None:
            self._middle.show()
            window.restoreState(self._unfilled)
            self._unfilled = None
            return
        self._unfilled = window.saveState()
        views = [view for view in (self._middle, *self.docks.values()) if view.isVisible()]
        pointed = (view for view in views if view.underMouse())
        focused = (view for view in views if view.isAncestorOf(window.focusWidget() or window))
        chosen = next(pointed, None) or next(focused, views[0])
        for view in (self._middle, *self.docks.values()):
            view.setVisible(view is chosen)
        self._state.told.emit("Press F11 to have the other views back.")

    def save(self) -> None:
        if self._unfilled is not None:
            self.fill()
        self._preferences.setValue("geometry", self._window.saveGeometry())
        self._preferences.setValue("layout", self._window.saveState())

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self._preferences.setValue("theme", name)
        system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme = DARK if name == "Dark" or (name == "System" and system) else LIGHT
        QApplication.setPalette(theme.palette())
        self._state.set_theme(theme)

    def _follow_system(self) -> None:
        self.set_theme(self.theme_name)
