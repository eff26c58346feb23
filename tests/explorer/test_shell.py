"""One fixed layout, one look, one table of actions, one line for notices."""

from itertools import product

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QTextBrowser,
    QWidget,
)

import core
import resources
from core import Edit
from explorer.drawing.theme import DARK, LIGHT
from explorer.state import ExplorerState, Selection
from explorer.window.actions import TABLE
from explorer.window.main import Window
from tests.explorer.driving import User

CONTROLS = QAbstractButton | QAbstractItemView | QAbstractSpinBox | QComboBox | QLineEdit | QSlider
PAGES = "taxonomy", "images", "review", "map", "discover"


def in_view(window):
    return [widget for widget in window.findChildren(QWidget) if widget.isVisible()]


@pytest.mark.heavy
def test_a_first_launch_is_calm_and_needs_no_network(user):
    user.window.resize(1366, 768)
    user.do("open sample")
    user.until(lambda: user.project)
    user.settle()
    window = user.window
    assert (
        0
        < user.project.choice.alpha
        == core.train(resources.SAMPLE, user.project.settings).choice.alpha
    )
    assert user.project.settings.features == "best" and not window.notices.waiting
    controls = [
        one
        for one in in_view(window)
        if isinstance(one, CONTROLS) and not isinstance(one.parent(), QLineEdit)
    ]
    assert len(controls) <= 16
    assert not user.view.verticalScrollBar().maximum()
    assert min(window.confusion.view.height(), window.tradeoff.view.width()) > 250
    for _ in range(5):
        user.press("try")
        user.settle()
        assert not window.detail.account.verticalScrollBar().maximum()
        assert not user.view.verticalScrollBar().maximum()


def test_a_descent_or_a_selection_takes_the_heatmaps_place_and_nothing_moves(explorer):
    window = explorer.window
    places = [view.geometry() for view in (explorer.view, window.tradeoff.parent())]
    for act in (
        lambda: explorer.keys("Ctrl+T"),
        lambda: explorer.click(explorer.view.viewport(), explorer.tile("flags")),
    ):
        act()
        explorer.state.told.emit("Some words. " * 99)
        explorer.settle()
        assert window.detail.isVisible() and not window.confusion.isVisible()
        assert [view.geometry() for view in (explorer.view, window.tradeoff.parent())] == places
        explorer.keys("Esc")
        assert window.confusion.isVisible() and not window.detail.isVisible()


@pytest.mark.parametrize("name", ["taxonomy", "confusion", "tradeoff", "detail"])
def test_any_view_fills_the_window_and_gives_it_back(name, explorer):
    window, view = explorer.window, explorer.window.stage.views[name]
    explorer.state.select(Selection((1,) * (name == "detail")))
    explorer.until(view.isVisible)
    before = view.size()
    view.setFocus()
    explorer.keys("F11")
    assert view.width() > 0.7 * window.width() and view.height() > 0.85 * window.height()
    assert window.taxonomy.isVisible() == (name == "taxonomy")
    explorer.keys("Esc")
    assert view.size() == before and window.taxonomy.isVisible()


def test_the_box_finds_classes_and_commands(explorer):
    window, dataset = explorer.window, explorer.project.dataset
    explorer.find("images")
    assert window.images.isVisible()
    explorer.find("HOOF")
    label = explorer.project.classes.index("hoofed-animals")
    assert (explorer.state.selection.label, window.detail.title.whole) == (label, "hoofed-animals")
    assert sorted(window.detail.grid.rows) == sorted(
        dataset.used[dataset.labels[dataset.used] == label]
    )
    assert window.detail.grid.sections[0].title.startswith("Taken for")
    explorer.keys("Ctrl+K")
    explorer.type("undo")  # There is nothing to undo, and so it is not offered.
    assert not window.finder.hits
    explorer.keys("Esc")
    assert not window.finder.list.isVisible() and explorer.state.selection.label == label


def test_each_action_is_declared_once_and_no_two_share_a_key(user):
    keys = [key.toString() for one in TABLE for key in user.window.commands[one.name].shortcuts()]
    for values in (keys, [one.name for one in TABLE], [one.text for one in TABLE]):
        assert len(set(values)) == len(values) and all(values)
    assert all((resources.ICONS / f"{one.icon}.svg").is_file() for one in TABLE if one.icon)


@pytest.mark.heavy
def test_every_page_fits_a_laptop_and_tab_reaches_each_control_by_name(curator):
    window = curator.window
    window.resize(1280, 680)
    for page in PAGES:
        curator.do(page)
        curator.settle()
        view = window.stage.views[page]
        assert view.minimumSizeHint().width() <= view.width() and window.width() == 1280
        reached = set()
        while window.focusWidget() not in reached:
            reached.add(window.focusWidget())
            curator.keys("Tab")
        wanted = {
            one
            for one in in_view(window)
            if isinstance(one, CONTROLS)
            and one.isEnabled()
            and not isinstance(one.parent(), CONTROLS)
        }
        assert wanted <= reached
        assert not [one for one in reached if not (one.accessibleName() or one.property("text"))]


def test_focus_shows(curator):
    window = curator.window
    for _ in range(16):
        before = window.grab().toImage()
        curator.keys("Tab")
        focused = window.focusWidget()
        area = focused.rect().translated(focused.mapTo(window, focused.rect().topLeft()))
        assert window.grab(area).toImage() != before.copy(area), focused.accessibleName()


def luminance(colour):
    """As WCAG 2 defines it."""
    parts = [
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
        for c in QColor(colour).getRgbF()
    ]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2]


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_all_text_has_a_contrast_of_four_and_a_half(theme):
    inks = theme.ink, theme.muted, theme.accent, theme.path, theme.wrong, theme.postponed_ink
    grounds = theme.ground, theme.window, theme.card, theme.accent_ground
    for pair in (*product(inks, grounds), (theme.on_filled, theme.filled), (theme.ink, theme.line)):
        dark, light = sorted(map(luminance, pair))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, pair


def test_the_theme_and_the_size_are_remembered(curator, qtbot):
    curator.find("dark")
    assert curator.looks().pixelColor(4, 4).name() == DARK.ground
    assert curator.looks(curator.window.rail).pixelColor(2, 2).name() == DARK.window
    curator.window.close()
    again = User(qtbot, curator.preferences)
    assert again.state.theme == DARK and again.preferences.contains("geometry")
    again.do("light")
    again.leave()


@pytest.mark.heavy
def test_notices_take_turns_on_one_line_and_go_when_they_stop_being_true(curator):
    line, state = curator.window.notices, curator.state
    usual, size = list(line.waiting), line.size()
    state.editor.edit(Edit("rename", "disc", "dot"))
    state.fold(type(state.folds)(only=(0, 1)))
    curator.until(lambda: len(line.waiting) == len(usual) + 2)
    assert line.text.whole == "Showing 2 of 8 classes." and line.size() == size
    curator.click(line.remedy)
    curator.until(lambda: line.text.whole.startswith("Your edits are not"))
    curator.keys("Ctrl+Z")
    curator.until(lambda: line.waiting == usual)

    state.told.emit(text := "Short. " + "Very long indeed, " * 30 + "it is.")
    curator.until(lambda: line.text.text() == "Short.")
    curator.click(line.more)
    assert curator.message() == text
    curator.press("dismiss")
    curator.until(lambda: line.waiting == usual)


def test_help_explains_the_picture_and_lists_the_keys(user):
    for command, words in (("reading the", "two parents"), ("mouse and keys", "Ctrl+K")):
        user.find(command)
        assert words in user.dialog().findChild(QTextBrowser).toPlainText()
        user.keys(Qt.Key.Key_Escape)
        assert not QApplication.activeModalWidget()


def test_the_first_window_leaves_room_for_its_frame(user):
    state = ExplorerState()
    window = Window(state, user.preferences)
    assert window.height() <= window.screen().availableSize().height() - 40
    window.close()
    window.deleteLater()


@pytest.mark.heavy
def test_a_smaller_project_opens_from_any_page_and_shows_nothing_of_the_last(
    explorer, shapes_file, sample_file
):
    window = explorer.window
    for place in ("images", "fill tradeoff", "confused"):
        explorer.state.select(Selection((23,), (22,), [500]))
        explorer.do(place)
        explorer.open(shapes_file)
        assert window.confusion.isVisible() and not window.tradeoff.costs.isVisible()
        assert not window.review.found and not len(window.queue.grid.rows)
        explorer.open(sample_file)
