"""Using the real window as a person does: with clicks, keys and drops."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QStyle,
    QStyleOptionSlider,
    QToolButton,
)

from core.settings import FLAT
from explorer.state import ExplorerState
from explorer.window.main import Window

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 120_000


def catch_up():
    """With the timers that are set to fire at once too: on Windows they can miss a round."""
    for _ in range(20):
        QApplication.processEvents()
        windows = (one for one in QApplication.topLevelWidgets() if isinstance(one, Window))
        timers = (timer for window in windows for timer in window.findChildren(QTimer))
        if not any(timer.isActive() and not timer.interval() for timer in timers):
            return


class User:
    def __init__(self, qtbot, preferences):
        self.qtbot, self.preferences = qtbot, preferences
        self.state = ExplorerState()
        self.crashes = []
        self.state.crashed.connect(self.crashes.append)
        self.window = Window(self.state, preferences)
        self.window.resize(1500, 900)
        self.window.show()
        self.window.activateWindow()
        self.view = self.window.taxonomy.view

    def leave(self):
        self.window.files.may_discard = lambda: True
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, 0)
        assert not self.crashes, self.crashes[0]

    @property
    def project(self):
        return self.state.trained

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(self.crashes or condition()), timeout=PATIENCE)
        assert not self.crashes, self.crashes[0]
        catch_up()

    def settle(self):
        """Wait for the point in use, and for all other work that someone has asked for."""
        unasked = ("sweep",) if self.window.queue.isVisible() else ("sweep", "findings")
        runners = [runner for name, runner in self.state.runners.items() if name not in unasked]
        self.until(
            lambda: (
                not any(runner.busy for runner in runners)
                and not self.window.documents.inbox.busy
                and self.state.points.outcome(self.project.choice)
                # A worker stores the point a moment before the views are told of it.
                and not self._is_finishing()
                and self.state.taxonomy.complete
                and all(view.updatesEnabled() for view in self.window.stage.views.values())
            )
        )

    def _is_finishing(self):
        points = self.state.points
        running = points.runner.busy and points._running
        return running and running.kind == "point" and running.choice in (FLAT, self.project.choice)

    def open(self, path):
        before = self.project
        self.drop(path)
        self.until(lambda: self.project is not before)
        self.settle()

    def drop(self, *things, on=None):
        data = things[0] if isinstance(things[0], QMimeData) else QMimeData()
        if data is not things[0]:
            data.setUrls([QUrl.fromLocalFile(path) for path in things])
        target = on or self.window.stage
        at = QPointF(target.mapTo(self.window, target.rect().center()))
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        for event in (
            QDragEnterEvent(at.toPoint(), actions, data, LEFT, NO_KEYS),
            QDropEvent(at, actions, data, LEFT, NO_KEYS),
        ):
            QApplication.sendEvent(self.window.windowHandle(), event)
        assert event.dropAction() == Qt.DropAction.CopyAction

    def do(self, name):
        """An action, by its name in the table, as its menu item or its key would."""
        action = self.window.commands[name]
        assert action.isEnabled()
        action.trigger()
        catch_up()

    def press(self, name):
        """Click the button of an action. One must be in view."""
        action, buttons = self.window.commands[name], self.window.findChildren(QToolButton)
        self.until(action.isEnabled)
        self.click([b for b in buttons if b.defaultAction() is action and b.isVisible()][-1])

    def _focused(self):
        if not (window := QApplication.activePopupWidget()):
            window = QApplication.activeModalWidget() or self.window
            if not window.isActiveWindow():
                window.activateWindow()
                self.until(window.isActiveWindow)
        return window.focusWidget() or window

    def keys(self, *sequences):
        """Such as "Ctrl+K", to whatever has the focus."""
        for sequence in sequences:
            QTest.keySequence(self._focused(), QKeySequence(sequence))
            catch_up()

    def type(self, text):
        QTest.keyClicks(self._focused(), text)

    def find(self, text):
        """A class or a command, through the box."""
        self.keys("Ctrl+K")
        self.type(text)
        self.keys("Return")

    def click(self, widget, at=None):
        QTest.mouseClick(widget, LEFT, pos=at or widget.rect().center())
        catch_up()

    def move(self, widget, at, buttons=Qt.MouseButton.NoButton):
        kind, at = QMouseEvent.Type.MouseMove, QPointF(at)
        QApplication.sendEvent(
            widget,
            QMouseEvent(
                kind, at, widget.mapToGlobal(at), Qt.MouseButton.NoButton, buttons, NO_KEYS
            ),
        )

    def drag(self, widget, start, by):
        QTest.mousePress(widget, LEFT, pos=start)
        self.move(widget, start + by, LEFT)
        QTest.mouseRelease(widget, LEFT, pos=start + by)

    def wheel(self, widget, at, steps, keys=NO_KEYS):
        at, phase = QPointF(at), Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            widget,
            QWheelEvent(
                at,
                widget.mapToGlobal(at),
                QPoint(),
                QPoint(0, 120 * steps),
                Qt.MouseButton.NoButton,
                keys,
                phase,
                False,
            ),
        )

    def hold(self, slider, stop):
        """Drag a slider's handle to a stop, and keep the button down."""

        def handle(value):
            option = QStyleOptionSlider()
            slider.initStyleOption(option)
            option.sliderPosition = value
            return (
                slider.style()
                .subControlRect(
                    QStyle.ComplexControl.CC_Slider,
                    option,
                    QStyle.SubControl.SC_SliderHandle,
                    slider,
                )
                .center()
            )

        if not slider.isSliderDown():
            QTest.mousePress(slider, LEFT, pos=handle(slider.value()))
        self.move(slider, handle(stop), LEFT)

    def pick(self, combo, data):
        combo.setCurrentIndex(combo.findData(data))
        assert combo.currentData() == data
        combo.activated.emit(combo.currentIndex())

    def tile(self, name):
        tiles = (tile for row in self.view.drawing.dag.rows for tile in row.tiles)
        return self.view.on_screen(
            next(t for t in tiles if self.project.classes[t.label] == name).picture.center()
        )

    def right_click(self, widget, at, text):
        QApplication.sendEvent(
            widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, widget.mapToGlobal(at))
        )
        menu = QApplication.activePopupWidget()
        action = next(action for action in menu.actions() if action.text().startswith(text))
        action.trigger()
        menu.close()

    def dialog(self, kind=QDialog):
        def showing():
            return [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()]

        self.until(showing)
        return showing()[-1]

    def message(self):
        box = self.dialog(QMessageBox)
        assert box.textFormat() == Qt.TextFormat.PlainText
        text = box.text()
        box.close()
        return text

    def choose_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def looks(self, widget=None):
        return (widget or self.view).grab().toImage()
