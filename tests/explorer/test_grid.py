"""Reviewing and labelling in the grid, and the journal."""

import json
import threading

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from core.dataset.thumbnails import thumbnail_from_file
from explorer.state import Selection
from explorer.state.curation import Scope
from explorer.views.closeup import Enlarged
from explorer.views.image_grid import caption_of
from tests.explorer.driving import LEFT, NO_KEYS, User
from tests.making import drawing

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def browse(user, scope=None):
    user.state.curation.browse(scope or Scope("All images"))
    user.settle()
    return user.window.images


def click(grid, place, keys=NO_KEYS):
    QTest.mouseClick(grid.viewport(), LEFT, keys, grid.on_screen(place).center())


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


def test_a_thumbnail_that_needs_its_file_is_made_off_the_windows_thread(curator, monkeypatch):
    threads, thumbnails = set(), curator.project.collection.thumbnails

    def watched(dataset, row):
        threads.add(threading.current_thread())
        return thumbnail_from_file(dataset, row)

    monkeypatch.setattr("core.project.collection.thumbnail_from_file", watched)
    monkeypatch.setattr(thumbnails, "_stored", lambda row: b"")
    browse(curator, Scope("Some", [0, 1, 2]))
    curator.until(lambda: all(map(curator.project.has_thumbnail, range(3))))
    assert threads and threading.main_thread() not in threads


def test_the_enlarged_image_takes_the_same_keys_and_moves_on(curator):
    click(browse(curator).grid, 0)
    curator.keys("Space")
    closeup = curator.dialog(Enlarged).closeup
    curator.keys("C", "Right", "X")
    revision = curator.project.revision()
    assert revision.vouched == {0} and revision.is_left_out(2) and not revision.is_left_out(1)
    assert closeup.file.whole == curator.project.dataset.items[3].id
    curator.keys("Space")
    assert not QApplication.activeModalWidget()


def test_an_image_can_be_shown_in_its_folder_and_made_the_cover(curator, monkeypatch):
    grid, project, opened = browse(curator).grid, curator.project, []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    click(grid, 3)
    curator.right_click(grid.viewport(), at := grid.on_screen(3).center(), "Show in File Manager")
    assert opened[0].toLocalFile() == project.dataset.file(3).parent.as_posix()
    curator.right_click(grid.viewport(), at, "Use as Its Class's Cover")
    assert curator.project.cover(project.dataset.labels[3]) == project.thumbnail(3)


def test_keys_decide_for_the_selection_move_on_and_undo_in_one_step(curator):
    page = browse(curator)
    click(page.grid, 0)
    click(page.grid, 1, SHIFT)
    curator.keys("X", "C", "L")
    field = curator.dialog().findChild(QLineEdit)
    QTest.keyClicks(field, "blob")
    QTest.keyClick(field, Qt.Key.Key_Return)
    decisions = [caption_of(curator.state, row).decision for row in range(5)]
    assert decisions == ["left out", "left out", "confirmed", "relabelled", ""]
    assert caption_of(curator.state, 3).label == "blob"
    assert page.grid.selected() == [4]
    curator.pick(page.filters.mark, "edited")
    curator.settle()
    assert page.grid.rows.tolist() == [0, 1, 2, 3]
    for _ in range(3):
        curator.keys("Ctrl+Z")
    assert curator.project.annotations.edits == ()


def test_a_class_opens_in_the_grid_and_sorts_by_likeness(curator):
    curator.state.select(Selection((2,)))
    curator.press("browse selection")
    curator.settle()
    grid = curator.window.images.grid
    assert curator.project.dataset.labels[grid.rows].tolist() == [2] * 12
    click(grid, 5)
    (chosen,) = grid.selected()
    curator.keys("S")
    curator.settle()
    assert grid.rows[0] == chosen


def test_a_group_is_named_without_those_that_were_dropped(curator):
    page = browse(curator, Scope("Group", [7, 3, 5], "blob"))
    click(page.grid, 0)
    curator.keys("D")
    assert page.advice.whole.startswith("These 2 will be called blob.")
    curator.press("name group")
    assert curator.project.revision().rows_of("blob") == [3, 5]
    assert curator.project.revision().accepted == {3, 5}


def test_work_survives_a_crash_until_it_is_discarded(curator, shapes_file, photos, data_folder):
    data = QMimeData()
    data.setImageData(QImage(str(photos[0])))
    curator.drop(data)
    curator.settle()
    assert curator.state.queries.dropped[0].file is None
    assert curator.project.dataset.file(96).resolve().is_relative_to(data_folder.resolve())
    curator.state.curation.label([96], "blob")
    curator.state.curation.leave_out([0])
    curator.keys("Ctrl+Z")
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


@pytest.mark.heavy
def test_an_enlarged_box_is_marked_in_its_photo(user, tmp_path):
    photos = [{"id": n, "file_name": f"{n}.png", "width": 96, "height": 96} for n in range(8)]
    boxes = [
        {"id": n, "image_id": n, "category_id": n % 2, "bbox": [24, 48, 24, 24]} for n in range(8)
    ]
    for n in range(8):
        drawing(("disc", "cross")[n % 2], n).save(tmp_path / f"{n}.png")
    kinds = [{"id": 0, "name": "a"}, {"id": 1, "name": "b"}]
    coco = {"images": photos, "annotations": boxes, "categories": kinds}
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    user.open(tmp_path / "boxes.json")
    click(browse(user).grid, 0)
    user.keys("Space")
    canvas = user.dialog(Enlarged).closeup.canvas
    user.until(lambda: canvas.picture.box)
    image, box, _ = canvas.picture
    assert [one / image.width() for one in box.getCoords()] == [0.25, 0.5, 0.5, 0.75]
    marked, canvas.picture = user.looks(canvas), canvas.picture._replace(box=None)
    assert user.looks(canvas) != marked
