"""Editing on the taxonomy itself: groups, names and merging."""

import gc
import weakref

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from core import Choice
from core.project.groups import Regrouping, present
from explorer.dialogs.questions import NameList
from explorer.state import Selection
from tests.explorer.driving import LEFT
from tests.explorer.on_canvas import bar_of, click, double_click, name_of, picture_of, rows

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture(autouse=True)
def without_findings(user):
    """They take seconds, and nothing here reads them."""
    user.state.runners["findings"].close()


def carry(user, start, end):
    user.drag(user.view.viewport(), start, end - start)
    user.settle()


def answer(user, text):
    user.type(text)
    user.keys("Return")
    user.settle()


def paths(user, classes):
    return {user.project.parents[label] for label in classes}


def two_rows(user):
    """The first and the last of several classes."""
    first, *_, last = (row for row in rows(user.view) if len(row) > 1)
    return first, last


def test_a_drag_takes_the_learned_taxonomy_for_mine_in_one_step_to_undo(explorer):
    view, state, switch = explorer.view, explorer.state, explorer.window.taxonomy.switch
    choice, learned, size = explorer.project.choice, rows(view), view.viewport().size()
    (label, *_), target = two_rows(explorer)
    QTest.mousePress(view.viewport(), LEFT, pos=picture_of(view, label))
    explorer.move(view.viewport(), at := name_of(view, target), LEFT)
    area = view.drawing.dag.rows[learned.index(target)].area
    edge = view.on_screen(area.topRight()) + QPoint(-60, -1)
    assert explorer.looks(view.viewport()).pixelColor(edge) == QColor(state.theme.accent)
    assert not switch.isVisible() and not explorer.project.annotations.groups
    QTest.mouseRelease(view.viewport(), LEFT, pos=at)
    at_once = rows(view)
    explorer.settle()
    mine = [
        tuple(sorted({*row, label} if row == target else set(row) - {label})) for row in learned
    ]
    assert explorer.project.choice.method == "folders" and at_once == rows(view) == mine
    assert switch.isVisible() and view.viewport().size() == size

    explorer.keys("Ctrl+Z")
    assert explorer.project.choice == choice and rows(view) == learned
    assert not explorer.project.annotations.groups and not switch.isVisible()
    explorer.keys("Ctrl+Shift+Z")
    explorer.settle()
    assert rows(view) == mine
    explorer.press("learned")
    assert explorer.project.choice == choice and rows(view) == learned
    explorer.press("my groups")
    explorer.settle()
    assert rows(view) == mine


def test_a_drag_that_ends_nowhere_or_is_escaped_changes_nothing(explorer):
    view, (row, other) = explorer.view, two_rows(explorer)
    carry(explorer, picture_of(view, row[0]), QPoint(5, 5))
    carry(explorer, picture_of(view, row[0]), name_of(view, row))
    QTest.mousePress(view.viewport(), LEFT, pos=picture_of(view, row[0]))
    explorer.move(view.viewport(), name_of(view, other), LEFT)
    explorer.keys("Esc")
    QTest.mouseRelease(view.viewport(), LEFT, pos=name_of(view, other))
    assert not explorer.state.editor.can_step(back=True)


def test_earlier_groups_are_replaced_only_when_the_user_says_so(explorer):
    view, ((label, *_), target) = explorer.view, two_rows(explorer)
    carry(explorer, picture_of(view, label), name_of(view, target))
    mine = present(explorer.project)
    for text, replaced in (("Cancel", False), ("Show My Groups", False), ("Replace Them", True)):
        explorer.do("learned")
        carry(explorer, picture_of(view, target[0]), bar_of(view, tuple(range(24))))
        box = explorer.dialog(QMessageBox)
        explorer.click(next(one for one in box.buttons() if text in one.text()))
        explorer.settle()
        assert (present(explorer.project) != mine) == replaced
        assert explorer.state.shows_own_groups == (text != "Cancel")
    assert paths(explorer, target[:1]) == {()}
    explorer.do("undo")
    assert present(explorer.project) == mine and not explorer.state.shows_own_groups


def test_a_row_or_several_classes_move_together(explorer):
    view = explorer.view
    explorer.keys("Ctrl+G")
    explorer.settle()
    row, target = two_rows(explorer)
    (own,), (into,) = paths(explorer, row), paths(explorer, target)
    carry(explorer, name_of(view, row), bar_of(view, target))
    assert paths(explorer, row) == {(*into, own[-1])} and row in rows(view)
    assert view.drawing.dag.picture.numbers[tuple(sorted(row + target))] in view.drawing.dag.bars
    explorer.do("undo")
    explorer.settle()
    other = next(one for one in rows(view) if one not in (row, target))
    click(view, picture_of(view, row[0]))
    click(view, picture_of(view, other[0]), CONTROL)
    carry(explorer, picture_of(view, row[0]), picture_of(view, target[0]))
    assert tuple(sorted((*target, row[0], other[0]))) in rows(view)


def test_groups_are_made_renamed_filled_and_dissolved_by_keyboard(explorer):
    view, (row, other) = explorer.view, two_rows(explorer)
    explorer.state.select(Selection(pair := tuple(sorted((row[0], other[0])))))
    explorer.keys("Ctrl+N")
    answer(explorer, "<mine>")
    assert paths(explorer, pair) == {("<mine>",)} and pair in rows(view)
    explorer.keys("F2")
    assert view.field.text() == "<mine>"
    answer(explorer, "ours")
    assert paths(explorer, pair) == {("ours",)} and view.drawing.taxonomy.name_of(pair) == "ours"
    explorer.find(explorer.project.classes[row[1]])
    explorer.keys("Ctrl+M")
    answer(explorer, "ours")
    assert paths(explorer, trio := tuple(sorted((*pair, row[1])))) == {("ours",)}
    explorer.find("Move to the Top")
    explorer.settle()
    assert paths(explorer, row[1:2]) == {()} and trio not in rows(view)
    explorer.find("ours")
    explorer.keys("Ctrl+Shift+G")
    assert paths(explorer, pair) == {()}


def test_a_name_is_typed_in_place_and_a_learned_node_stays_learned(explorer):
    view, choice, (row, _) = explorer.view, explorer.project.choice, two_rows(explorer)
    double_click(view, name_of(view, row))
    assert view.field.geometry().contains(name_of(view, row))
    explorer.type("never")
    explorer.keys("Esc")
    assert not view.field.isVisible() and explorer.state.selection.classes == row
    assert not explorer.state.editor.can_step(back=True)
    explorer.keys("F2")
    answer(explorer, "<these>")
    assert explorer.project.name_of(row) == "<these>" and explorer.project.choice == choice
    assert row in rows(view) and "&lt;these&gt;" in view.tooltip_at(name_of(view, row).toPointF())

    old = explorer.project.classes[row[0]]
    for name in ("first", "second"):
        double_click(view, name_of(view, label=row[0]))
        answer(explorer, name)
        assert explorer.project.revision().became(old) == name
        assert view.drawing.taxonomy.contents.classes[row[0]] == name

    explorer.keys("Ctrl+G")
    explorer.settle()
    double_click(view, name_of(view, row))
    answer(explorer, "those")
    assert explorer.project.name_of(row) == "those" == explorer.project.parents[row[0]][-1]


def test_a_group_of_one_class_keeps_its_name(explorer):
    view, ((label, *_), _) = explorer.view, two_rows(explorer)
    explorer.right_click(view.viewport(), picture_of(view, label), "New Group")
    answer(explorer, "alone")
    double_click(view, name_of(view, (label,)))
    answer(explorer, "apart")
    assert explorer.project.parents[label][-1] == "apart" and not explorer.project.annotations.edits


def test_a_row_that_shares_classes_is_one_group_to_drop_on(explorer):
    explorer.state.choose(Choice("relaxed", 0.5, None, 1.0))
    explorer.settle()
    view, names = explorer.view, explorer.project.classes
    start = Regrouping(explorer.project, view.drawing.dag.picture)
    for row in rows(view):
        label = next(label for label in range(24) if label not in row)
        groups = start.dropped((label,), row)
        fellows = {n for n, name in enumerate(names) if groups[name] == groups[names[label]]}
        assert {label} < fellows <= {label, *row}


def offered(user):
    names = user.dialog().findChild(NameList).list
    return [names.item(n).text() for n in range(names.count()) if not names.isRowHidden(n)]


def test_several_classes_merge_at_once_and_in_one_step(explorer):
    view, names, (row, other) = explorer.view, explorer.project.classes, two_rows(explorer)
    for label in (chosen := (*row[:2], other[0])):
        click(view, picture_of(view, label), CONTROL)
    explorer.press("merge")
    assert set(offered(explorer)[:3]) == {names[label] for label in chosen}
    answer(explorer, "all three")
    assert {explorer.project.revision().became(names[n]) for n in chosen} == {"all three"}
    explorer.keys("Ctrl+Z")
    assert not explorer.project.annotations.edits


def test_merging_offers_the_partner_first_or_what_the_class_is_most_taken_for(explorer):
    names = explorer.project.classes
    truth, said, counts = explorer.project.confusion().cells
    worst = (counts * (truth != said)).argmax()
    label, rival = int(truth[worst]), int(said[worst])
    stranger = next(n for n in range(24) if n not in (label, rival))
    for taken_for, first in (((), rival), ((label,), rival), ((stranger,), stranger)):
        explorer.state.select(Selection((label,), taken_for))
        explorer.do("merge")
        assert offered(explorer)[0] == names[first] and names[label] not in offered(explorer)
        explorer.keys("Return" if first == stranger else "Esc")
    assert explorer.project.revision().became(names[label]) == names[stranger]


def test_the_menu_covers_leaves_out_and_browses(curator, photos):
    view, project = curator.view, curator.project
    curator.right_click(view.viewport(), picture_of(view, 0), "Choose Its Cover")
    curator.choose_file(photos[-1])
    assert curator.project.cover(0) != project.cover(0)
    curator.right_click(view.viewport(), picture_of(view, 1), "Leave Out")
    revision = curator.project.revision()
    assert all(map(revision.is_left_out, project.revision().rows_of(project.classes[1])))
    curator.right_click(view.viewport(), picture_of(view, 2), "All Images")
    assert curator.window.images.isVisible()
    assert list(curator.state.curation.scope.rows) == list(revision.rows_of(project.classes[2]))


def test_the_menu_key_opens_the_menu_at_the_selection(explorer):
    view, ((label, *_), _) = explorer.view, two_rows(explorer)
    explorer.find(explorer.project.classes[label])
    QApplication.sendEvent(
        view, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
    )
    menu = QApplication.activePopupWidget()
    assert explorer.window.commands["move"] in menu.actions()
    assert explorer.state.selection.label == label
    menu.close()


def test_an_edited_project_is_freed_without_the_garbage_collector(explorer, shapes_file):
    view, ((label, *_), target) = explorer.view, two_rows(explorer)
    assert not gc.isenabled()
    learned = weakref.ref(explorer.project)
    carry(explorer, picture_of(view, label), name_of(view, target))
    mine = weakref.ref(explorer.project)
    explorer.state.document.saved(explorer.project, shapes_file.with_name("other.taxo"))
    explorer.open(shapes_file)
    explorer.until(lambda: learned() is None and mine() is None)
