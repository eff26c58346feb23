"""Reviewing and labelling in the grid, the inbox, and the journal."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QMessageBox

import core
from explorer.state import Selection
from explorer.state.curation import Scope
from tests.explorer.driving import LEFT, NO_KEYS, User
from tests.making import blobs

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def curator(user, shapes_file):
    user.open(shapes_file)
    return user


@pytest.fixture
def photos(shapes, tmp_path):
    originals = sorted(path for path in shapes.rglob("*") if path.is_file())[::20]
    return [
        shutil.copy(path, tmp_path / f"new-{n}{path.suffix}") for n, path in enumerate(originals)
    ]


def browse(user, scope=None):
    user.state.curation.browse(scope or Scope("All images"))
    user.settle()
    return user.window.images


def click(grid, place, keys=NO_KEYS):
    QTest.mouseClick(grid.viewport(), LEFT, keys, grid.on_screen(place).center())


def press(user, key):
    grid = user.window.images.grid
    user.window.activateWindow()
    grid.setFocus()
    user.until(grid.hasFocus)
    QTest.keyClick(grid, key)


def test_selection_works_as_in_a_file_manager(curator):
    grid = browse(curator).grid
    click(grid, 1)
    click(grid, 9, SHIFT)
    click(grid, 4, CTRL)
    assert grid.selected() == [1, 2, 3, 5, 6, 7, 8, 9]
    curator.drag(grid.viewport(), grid.on_screen(0).center(), QPoint(grid.on_screen(2).x(), 0))
    assert grid.selected() == [0, 1, 2]
    QTest.keyClick(grid, "a", CTRL)
    assert len(grid.selected()) == 96


def test_a_page_of_pictures_fills_over_a_few_frames(curator, monkeypatch):
    grid, pictured = browse(curator).grid, {}
    monkeypatch.setattr(grid, "_paint", lambda _, area, row, now: pictured.update({row: now}))
    grid.verticalScrollBar().setValue(grid.verticalScrollBar().maximum())
    grid.viewport().repaint()
    assert any(pictured.values()) and not all(pictured.values())
    curator.until(lambda: all(pictured.values()))


def test_a_small_gallery_extends_its_selection_without_descending(curator):
    curator.state.select(Selection((0,)))
    curator.settle()
    gallery = curator.window.inspector.galleries[0]
    for place, keys in ((1, CTRL), (4, SHIFT)):
        at = gallery.visualRect(gallery.cards.index(place)).center()
        QTest.mouseClick(gallery.viewport(), LEFT, keys, at)
    assert sorted(index.row() for index in gallery.selectedIndexes()) == [1, 2, 3, 4]
    assert curator.state.queries.current is None


def test_keys_decide_for_the_selection_move_on_and_undo_in_one_step(curator):
    page = browse(curator)
    click(page.grid, 0)
    click(page.grid, 1, SHIFT)
    press(curator, "x")
    press(curator, "c")
    press(curator, "l")
    field = curator.dialog().findChild(QLineEdit)
    QTest.keyClicks(field, "blob")
    QTest.keyClick(field, Qt.Key.Key_Return)
    decisions = [page.tiles.caption(row).decision for row in range(5)]
    assert decisions == ["left out", "left out", "confirmed", "relabelled", ""]
    assert page.tiles.caption(3).label == "blob"
    assert page.grid.selected() == [4]
    curator.pick(page.filters.mark, "edited")
    curator.settle()
    assert page.grid.rows.tolist() == [0, 1, 2, 3]
    for _ in range(3):
        curator.menu("Undo")
    assert curator.project.annotations.edits == ()


def test_a_class_opens_in_the_grid_and_sorts_by_likeness(curator):
    curator.state.select(Selection((2,)))
    curator.click(curator.window.inspector.browse)
    curator.settle()
    grid = curator.window.images.grid
    assert curator.project.dataset.labels[grid.rows].tolist() == [2] * 12
    click(grid, 5)
    (chosen,) = grid.selected()
    press(curator, "s")
    curator.settle()
    assert grid.rows[0] == chosen


def test_the_inbox_takes_any_sureness_and_says_why_nothing_passes(curator, photos):
    curator.drop(*photos)
    curator.settle()
    bar = browse(curator, Scope("Inbox", inbox=True)).sure
    bar.sure.setValue(99.9)
    assert not bar.accept.isEnabled() and "held-out answers" in bar.remark.text()
    bar.sure.setValue(60)
    assert bar.accept.isEnabled() and not bar.remark.isVisible()


def test_a_spot_check_takes_the_usual_keys_and_gives_its_figure(user, tmp_path):
    features, labels = blobs(4, 150, 0.6)
    np.savez(tmp_path / "set.npz", features=features[::2], labels=labels[::2])
    np.savez(tmp_path / "new.npz", features=features[1::2])
    core.add(core.train(tmp_path / "set.npz"), tmp_path / "new.npz")[0].save(tmp_path / "p.taxo")
    user.open(tmp_path / "p.taxo")
    page = browse(user, Scope("Inbox", inbox=True))
    user.click(page.sure.check)
    user.until(lambda: len(page.grid.rows) == 60)
    click(page.grid, 0)
    for _ in range(60):
        press(user, "a")
    user.until(lambda: len(user.project.dataset.checked) == 60)
    user.until(lambda: page.sure.remark.text().startswith("Spot check of 60 images"))
    assert not user.project.revision().accepted


def test_a_group_is_named_without_those_that_were_dropped(curator):
    page = browse(curator, Scope("Group", [7, 3, 5], "blob"))
    click(page.grid, 0)
    press(curator, "d")
    assert page.name.text() == "Label these 2 as blob"
    curator.click(page.name)
    assert curator.project.revision().rows_of("blob") == [3, 5]
    assert curator.project.revision().accepted == {3, 5}


def test_dropped_images_wait_in_the_inbox_and_are_saved(curator, photos, tmp_path):
    curator.drop(*photos)
    curator.settle()
    assert curator.window.isWindowModified()
    page = browse(curator, Scope("Inbox", inbox=True))
    assert sorted(page.grid.rows) == list(range(96, 96 + len(photos)))
    click(page.grid, 0)
    (row,) = page.grid.selected()
    suggestion = page.tiles.caption(row).suggestion
    assert page.grid.sections[0].title == f"Suggested: {suggestion}"
    press(curator, "a")
    assert page.inbox.text() == f"Inbox ({len(photos) - 1})"
    promised = int("0" + "".join(filter(str.isdigit, page.sure.accept.text())))
    curator.click(page.sure.accept)
    curator.window.documents.save(tmp_path / "more.taxo")
    curator.settle()
    revision = core.load(tmp_path / "more.taxo").revision()
    assert (revision.labels[row], len(revision.accepted)) == (suggestion, 1 + promised)


def test_images_are_added_where_there_is_no_classifier(user, shapes, photos, tmp_path):
    core.discover(shapes).save(tmp_path / "heap.taxo")
    user.drop(tmp_path / "heap.taxo")
    user.until(lambda: user.state.project)
    user.drop(*photos, on=user.window)
    user.until(lambda: len(user.window.images.grid.rows) == 96 + len(photos))


def test_work_survives_a_crash_until_it_is_discarded(curator, shapes_file, photos, data_folder):
    data = QMimeData()
    data.setImageData(QImage(str(photos[0])))
    curator.drop(data)
    curator.settle()
    assert curator.state.queries.dropped[0].file is None
    assert curator.project.dataset.file(96).resolve().is_relative_to(data_folder.resolve())
    curator.state.curation.label([96], "blob")
    curator.state.curation.leave_out([0])
    curator.menu("Undo")
    curator.state.document.close()  # As the system does for a window that dies.
    after = User(curator.qtbot, curator.preferences)
    try:
        after.open(shapes_file)
        assert after.project.annotations.edits == curator.project.annotations.edits
        assert after.project.revision().rows_of("blob") == [96]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Discard)
            assert after.window.files.may_discard()
        assert not list((data_folder / "journals").iterdir())
    finally:
        after.leave()
