"""Finding things on a canvas, and using them with the mouse."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from explorer.drawing.dag import Spot
from tests.explorer.driving import LEFT, NO_KEYS, catch_up


def tiles(view):
    return [tile for row in view.drawing.dag.rows for tile in row.tiles]


def rows(view):
    """Each row's classes, from the top down."""
    return [view.drawing.dag.picture.sets[row.node] for row in view.drawing.dag.rows]


def picture_of(view, label):
    return view.on_screen(next(one for one in tiles(view) if one.label == label).picture.center())


def name_of(view, node=(), label=None):
    return view.on_screen(view.drawing.dag.name_of(Spot(node, label)).center())


def bar_of(view, classes):
    dag = view.drawing.dag
    return view.on_screen(dag.bars[dag.picture.numbers[classes]].center())


def click(view, at, keys=NO_KEYS):
    QTest.mouseClick(view.viewport(), LEFT, keys, at)
    catch_up()


def double_click(view, at):
    click(view, at)
    kind, point = QMouseEvent.Type.MouseButtonDblClick, QPointF(at)
    event = QMouseEvent(kind, point, view.viewport().mapToGlobal(point), LEFT, LEFT, NO_KEYS)
    QApplication.sendEvent(view.viewport(), event)
    QTest.mouseRelease(view.viewport(), LEFT, pos=at)
