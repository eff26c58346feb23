"""From groups that look alike to labels."""

import shutil

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import core
from core.runtime.errors import Refusal
from tests.explorer.on_canvas import bar_of, click, double_click, name_of, picture_of, rows

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture(scope="module")
def heap_file(shapes, tmp_path_factory):
    heap = tmp_path_factory.mktemp("heap")
    for number, file in enumerate(sorted(shapes.glob("*/[bdt][air][rsi]*/*.png"))):
        shutil.copy(file, heap / f"{number:03}.png")
    file = tmp_path_factory.mktemp("projects") / "heap.taxo"
    core.discover(heap, core.Settings(features="pyramid")).save(file)
    return file


@pytest.fixture
def page(user, heap_file):
    page = user.window.discover
    user.drop(heap_file)
    user.until(lambda: page.view.drawing)
    user.hold(page.count.slider, page.discovery.counts.index(3))
    QTest.mouseRelease(page.count.slider, Qt.MouseButton.LeftButton)
    assert page.heading.whole.startswith("3 groups")
    click(page.view, QPoint(5, 5))
    return page


def test_every_group_is_named_by_keyboard_alone(user, page):
    discovery, images, named = page.discovery, user.window.images, {}
    user.keys("F3")
    for name in ("a cat", "box", "lid"):  # Their first letters are keys for images.
        named[name] = discovery.groups.images(discovery.chosen)
        user.type(name[0])
        user.type(name[1:])
        user.keys("Return")
        user.until(lambda name=name: images.isVisible() and len(images.group()) == len(named[name]))
        user.keys("Ctrl+Return")
        user.until(page.isVisible)
        assert not page.name.text() or name == "lid"
    revision = user.state.project.revision()
    assert {name: sorted(own) for name, own in named.items()} == {
        name: list(revision.rows_of(name)) for name in revision.classes
    }
    assert page.summary.whole.startswith("36 of 36") and set(discovery.groups.classes) == set(named)


def test_a_group_shows_its_most_and_least_typical_images_and_splits_and_merges(user, page):
    view, discovery = page.view, page.discovery
    click(view, picture_of(view, 1))
    own = discovery.grouping.images((1,)).tolist()
    most, least = (page.grid.rows[one.start : one.stop].tolist() for one in page.grid.sections)
    assert most == own[: len(most)] and least == own[::-1][: len(least)] and least
    user.press("split")
    assert len(rows(view)) == 4 and discovery.chosen == (1, 2)
    user.press("merge groups")
    assert len(rows(view)) == 3 and discovery.grouping.images(discovery.chosen).tolist() == own


def test_groups_that_are_no_node_are_named_together(user, page):
    view, discovery = page.view, page.discovery
    for group in (0, 2):
        click(view, picture_of(view, group), CONTROL)
    assert not user.window.commands["merge groups"].isEnabled()
    both = [row for group in (0, 2) for row in discovery.grouping.images((group,))]
    user.type("x")
    user.press("give name")
    assert sorted(user.state.curation.scope.rows) == sorted(both)


def test_it_is_the_same_canvas_but_moves_nothing(user, page):
    view = page.view
    user.keys("Down", "Down", "Ctrl+=")
    assert page.discovery.chosen == rows(view)[0] and view.zoom > 1 == user.view.zoom
    user.keys("Ctrl+9")
    assert "group 1" in view.tooltip_at(picture_of(view, 0).toPointF())
    user.drag(view.viewport(), at := picture_of(view, 0), picture_of(view, 2) - at + QPoint(1, 1))
    assert not user.state.editor.can_step(back=True)
    double_click(view, bar_of(view, (0, 1, 2)))
    assert rows(view) == [(0, 1, 2)]
    double_click(view, name_of(view, label=1))
    user.type("disc")
    user.keys("Return")
    user.until(lambda: user.state.curation.scope.name == "disc")


def test_a_search_that_stopped_can_be_made_again(user, heap_file, monkeypatch):
    def refuse(*_):
        raise Refusal("No room.")

    page = user.window.discover
    with monkeypatch.context() as patch:
        patch.setattr("explorer.state.discovery.tree_of", refuse)
        user.drop(heap_file)
        assert user.message() == "No room."
    user.press("look again")
    user.until(lambda: page.view.drawing)
    assert not page.again.isVisible()
