"""The taxonomy on screen: looking, walking, selecting and unfolding."""

import threading
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QColor

from core import Choice
from core.dataset import thumbnails
from core.hierarchy import folding
from core.project import collection
from explorer.dialogs.questions import NameList
from explorer.state import Selection
from explorer.views.canvas import Canvas
from tests.explorer.on_canvas import bar_of, click, double_click, name_of, picture_of, rows, tiles

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture(autouse=True)
def without_findings(user):
    """They take seconds, and nothing here reads them."""
    user.state.runners["findings"].close()


def framed_in(user, colour):
    view, colour = user.view, QColor(colour)
    image = user.looks(view.viewport())
    edges = (view.on_screen(QPointF(t.picture.left(), t.picture.center().y())) for t in tiles(view))
    return [
        tile.label
        for tile, edge in zip(tiles(view), edges, strict=True)
        if any(image.pixelColor(edge + QPoint(dx, 0)) == colour for dx in (-1, 0))
    ]


def test_pointing_at_a_class_lights_every_place_where_it_occurs(explorer):
    explorer.state.choose(Choice("relaxed", 0.3, None, 1.0))
    explorer.settle()
    view = explorer.view
    tile = next(tile for tile in tiles(view) if tile.copies > 1)
    explorer.move(view.viewport(), picture_of(view, tile.label))
    places = [one.label for one in tiles(view) if one.label == tile.label]
    assert framed_in(explorer, explorer.state.theme.accent) == places and len(places) > 1


@pytest.mark.heavy
def test_clicks_unfold_down_to_single_classes_with_each_node_drawn_once(explorer):
    for alpha in (0.8, 0.75, 0.7, 0.65, 0.6):  # Until some node has two parents.
        explorer.state.choose(Choice("relaxed", alpha, None, 1.0))
        explorer.settle()
        view, whole = explorer.view, explorer.state.taxonomy.whole
        if np.count_nonzero(whole.children >= 0) >= len(whole.sets):
            break
    while places := [n for n, row in enumerate(rows(view)) if view.drawing.taxonomy.divides(row)]:
        view.fit()
        before = len(folding.opened_in(view.drawing.dag.picture))
        click(view, view.on_screen(view.drawing.dag.rows[places[0]].cap.center()))
        assert len(folding.opened_in(view.drawing.dag.picture)) > before
    dag = view.drawing.dag
    assert sorted(dag.picture.sets) == sorted(whole.sets)
    assert len(dag.ribbons) > len(dag.bars) - 1
    assert not any(a.intersects(b) for a, b in combinations(dag.bars.values(), 2))
    assert all(ribbon.end.x() > ribbon.start.x() for ribbon in dag.ribbons)
    view.fit()
    double_click(view, bar_of(view, whole.sets[0]))
    assert len(rows(view)) == 1
    explorer.keys("Ctrl+9")
    assert len(rows(view)) == folding.ROWS and view.zoom == 1


def test_zoom_keeps_the_point_under_the_pointer_and_a_drag_on_the_ground_pans(explorer):
    view, at = explorer.view, QPoint(100, 60)
    fixed = view.in_picture(QPointF(at))
    explorer.wheel(view.viewport(), at, 4, CONTROL)
    assert view.zoom > 1.5 and (view.on_screen(fixed) - at).manhattanLength() <= 2
    explorer.drag(view.viewport(), at, QPoint(30, 20))
    assert (view.on_screen(fixed) - at - QPoint(30, 20)).manhattanLength() <= 3
    assert explorer.state.selection == Selection()
    explorer.keys("Ctrl+0")
    assert view.verticalScrollBar().maximum() == view.horizontalScrollBar().maximum() == 0


@pytest.mark.heavy
def test_the_keys_reach_every_bar_row_and_class_even_those_that_are_hidden(explorer):
    view, state = explorer.view, explorer.state
    explorer.window.resize(1100, 700)
    state.adjust(depth=2)
    assert any(row.hidden for row in view.drawing.dag.rows)
    drawn, nodes, labels = (
        [state.taxonomy.picture.sets[n] for n in view.drawing.dag.bars],
        [],
        set(),
    )
    for _ in drawn:
        explorer.keys("Down")
        nodes.append(node := state.selection.classes)
        for _ in node * (node in rows(view)):
            explorer.keys("Right")
            labels.add(state.selection.label)
            assert state.selection.label in [tile.label for tile in tiles(view)]
        while state.selection.classes != node:
            explorer.keys("Left")
    assert nodes == drawn and labels == set(range(24))
    explorer.keys("Left")
    assert state.selection.classes == drawn[0]


def test_a_level_without_a_bar_folds_by_its_row_and_unfolds_again(explorer):
    view, state, dag = explorer.view, explorer.state, explorer.view.drawing.dag
    row = next(row.node for row in dag.rows if dag.outline.parents[row.node][0] not in dag.bars)
    level = dag.picture.sets[dag.outline.parents[row][0]]
    click(view, bar_of(view, dag.picture.sets[row]))
    assert view.drawing.dag.picture.sets == dag.picture.sets
    explorer.keys("Backspace")
    assert state.selection.classes == level and level in rows(view)
    explorer.keys("Return")
    assert view.drawing.dag.picture.sets == dag.picture.sets
    assert view.drawing.dag.bars.keys() == dag.bars.keys()
    explorer.keys("Down")
    assert set(state.selection.classes) < set(level)


def test_ctrl_and_shift_select_several_by_mouse_and_by_keys(explorer):
    view, state = explorer.view, explorer.state
    order = [tile.label for tile in tiles(view)]
    click(view, picture_of(view, order[0]))
    click(view, picture_of(view, order[9]), CONTROL)
    click(view, picture_of(view, order[12]), SHIFT)
    click(view, picture_of(view, order[10]), CONTROL)
    wanted = [order[place] for place in (0, 9, 11, 12)]
    assert state.selection.classes == tuple(sorted(wanted))
    assert framed_in(explorer, state.theme.accent) == wanted

    first, *_, last = (row.labels for row in view.drawing.dag.rows)
    click(view, picture_of(view, first[0]))
    explorer.keys("Ctrl+Up")
    assert state.selection.label == first[0] and state.pointed == last[0]
    explorer.keys("Space", "Shift+Right")
    assert set(state.selection.classes) == {first[0], *last[:2]}


class Repaints(QObject):
    def __init__(self, widget):
        super().__init__(widget)
        self.pixels = 0
        widget.installEventFilter(self)

    def eventFilter(self, widget, event):
        if event.type() == QEvent.Type.Paint:
            self.pixels += sum(part.width() * part.height() for part in event.region())
        return False


def test_alpha_repaints_only_the_amber_and_leaves_nothing_stale(explorer):
    view, state = explorer.view, explorer.state
    state.adjust(alpha=0.0)
    explorer.settle()
    dag, tile = view.drawing.dag, view.drawing.dag.lanes[0].tiles[0]
    at, repaints = QPointF(picture_of(view, tile.label)), Repaints(view.viewport())
    assert "Postponed: in" in view.tooltip_at(at)
    state.adjust(alpha=1.0)
    explorer.until(lambda: repaints.pixels)
    assert view.drawing.dag is dag and repaints.pixels < view.width() * view.height() / 3
    assert "Postponed" not in view.tooltip_at(at)
    place = view.viewport().mapTo(explorer.window, QPoint())
    size, window = view.viewport().size().toTuple(), explorer.window
    on_screen = window.screen().grabWindow(window.winId(), *place.toTuple(), *size).toImage()
    afresh = explorer.looks(view.viewport())
    assert on_screen.convertToFormat(afresh.format()) == afresh


def test_pictures_painted_ahead_are_those_that_would_have_been_painted(explorer, monkeypatch):
    view, state = explorer.view, explorer.state
    state.choose(choice := Choice("relaxed", 0.5, None, 1.0))
    explorer.until(lambda: 1.0 in view.ahead)
    assert explorer.project.choice == choice
    state.adjust(alpha=1.0)
    explorer.settle()
    with monkeypatch.context() as patch:
        patch.setattr(Canvas, "draw", lambda *_: pytest.fail("It was painted again."))
        kept = explorer.looks(view.viewport())
    explorer.do("dark")
    assert explorer.looks(view.viewport()) != kept
    explorer.do("light")
    view.ahead.clear()
    assert explorer.looks(view.viewport()) == kept


@pytest.mark.parametrize("choice", [Choice("guided", 0.0), Choice("relaxed", 0.5, None, 1.0)])
def test_a_descent_moves_no_row_and_leads_to_its_answer(choice, explorer):
    view, state = explorer.view, explorer.state
    explorer.window.resize(1366, 768)
    state.choose(choice)
    explorer.settle()
    size, before = view.viewport().size(), view.drawing.dag
    for image in explorer.project.dataset.test[::60].tolist():
        state.queries.descend(image)
        explorer.until(lambda image=image: (a := state.queries.answer) and a.query.row == image)
        dag, answer = view.drawing.dag, view.marks.answer
        assert [row.area for row in dag.rows] == [row.area for row in before.rows]
        assert view.viewport().size() == size and not view.verticalScrollBar().maximum()
        reached = {child for _, child in view.marks.paths if answer in child}
        ends = [row for row in dag.rows if dag.picture.sets[row.node] in reached]
        assert ends and all(row.tiles[0].label == answer for row in ends)
        assert set(framed_in(explorer, state.theme.path)) == {answer}


def test_folders_have_colours_only_when_asked(explorer):
    view = explorer.view

    def stripes():
        image, edge = (
            explorer.looks(view.viewport()),
            QPoint(0, view.drawing.dag.style.side // 2 - 2),
        )
        found = {image.pixelColor(picture_of(view, t.label) + edge).name() for t in tiles(view)}
        return found & set(explorer.state.theme.folders)

    size = view.viewport().size()
    assert not stripes()
    explorer.right_click(view.viewport(), QPoint(20, 20), "Colour by Folder")
    assert len(stripes()) == len({above[0] for above in explorer.project.parents})
    assert view.viewport().size() == size


def test_only_some_classes_can_be_shown_and_a_row_can_show_all(explorer):
    view = explorer.view
    explorer.find("Show Only Some")
    dialog = explorer.dialog()
    for index in (1, 5, 9):
        dialog.findChild(NameList).list.item(index).setCheckState(Qt.CheckState.Checked)
    dialog.accept()
    assert {tile.label for tile in tiles(view)} == {1, 5, 9}
    explorer.do("refold")
    explorer.window.resize(1100, 700)
    explorer.state.adjust(depth=2)
    row = max(rows(view), key=len)
    assert not set(row) <= {tile.label for tile in tiles(view)}
    explorer.right_click(view.viewport(), name_of(view, row), "Show Every Class")
    assert set(row) <= {tile.label for tile in tiles(view)}
    explorer.right_click(view.viewport(), name_of(view, row), "Show Only These")
    assert view.drawing.dag.picture.sets[0] == row


def test_no_picture_is_made_from_its_file_while_painting(curator, monkeypatch):
    view, threads, make = curator.view, set(), collection.thumbnail_from_file
    before = curator.looks(view.viewport())

    def noted(*given):
        threads.add(threading.current_thread())
        return make(*given)

    monkeypatch.setattr(collection, "thumbnail_from_file", noted)
    vars(curator.project.collection.thumbnails).update(vars(thumbnails.Thumbnails()))
    assert curator.looks(view.viewport()) != before
    curator.until(lambda: curator.looks(view.viewport()) == before)
    assert threads and threading.main_thread() not in threads
