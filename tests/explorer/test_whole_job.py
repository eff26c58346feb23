"""The real window, from a folder with no labels to a saved project, and to what leaves it."""

import shutil
from collections import Counter

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from core import Edit, Settings
from explorer.dialogs.export import ExportDialog
from explorer.window import pages
from tests.explorer.driving import User


def test_a_heap_of_images_becomes_a_trained_project(user, shapes, tmp_path):
    heap, truth = tmp_path / "heap", {}
    heap.mkdir()
    for number, file in enumerate(sorted(shapes.glob("*/[bdt][air][rsi]*/*.png"))):
        truth[shutil.copy(file, heap / f"{number:03}.png").name] = file.parent.name
    window = user.window
    page = window.pages.pages[pages.DISCOVER]

    user.drop(heap, on=window)
    user.until(lambda: page.picture.drawing)
    assert window.pages.currentWidget() is page
    assert window.confusion.isHidden() or window.docks["Confusion"].isHidden()
    user.hold(page.count.slider, page.discovery.counts.index(3))
    QTest.mouseRelease(page.count.slider, Qt.MouseButton.LeftButton)
    user.until(lambda: len(page.discovery.grouping.cut) == 3)

    for group in range(3):
        tiles = (tile for row in page.picture.drawing.dag.rows for tile in row.tiles)
        centre = next(tile for tile in tiles if tile.label == group).picture.center()
        user.click(page.picture, centre.toPoint())
        rows = page.discovery.grouping.images((group,))
        seen = Counter(truth[user.state.project.dataset.items[row].id] for row in rows)
        QTest.keyClicks(page.name, seen.most_common(1)[0][0])
        QTest.keyClick(page.name, Qt.Key.Key_Return)
        user.until(lambda rows=rows: len(window.images.grid.rows) == len(rows))
        user.click(window.images.name)
        user.until(lambda: not user.state.runners["training"].busy)
    assert user.project is None  # The labels of whole groups cannot test.

    user.click(window.notices.notices["own tests"].action)
    grid, revision = window.images.grid, user.state.curation.revision
    user.until(lambda: len(grid.rows) == len(truth) and window.images.sure.remark.isVisible())
    assert window.images.sure.remark.text().startswith("36 to go.")
    grid.go_to(0)
    for row in grid.rows.tolist():
        name = truth[revision.source.items[row].id]
        if revision.labels[row] == name:
            QTest.keyClick(grid, Qt.Key.Key_A)
        else:
            user.state.curation.label([row], name)
            grid.move_on()
    user.until(lambda: user.project and len(user.project.classes) == 3)
    user.settle()
    assert window.confusion.isVisible() and window.tradeoff.isVisible()
    user.menu("Save")
    user.choose_file(tmp_path / "heap.taxo")
    user.until(lambda: window.documents.file and not window.isWindowModified())

    later = User(user.qtbot, user.preferences)
    try:
        later.open(tmp_path / "heap.taxo")
        answers = later.project.classify(heap)
        assert later.project.classes == ("bars", "disc", "triangle")
        assert later.project.annotations == user.project.annotations
        assert sum(one.label == truth[one.path[-7:]] for one in answers) >= 0.9 * len(truth)
    finally:
        later.leave()


def take(user, view, form, path, *ticks):
    user.menu("Export")
    dialog = user.dialog(ExportDialog)
    user.pick(dialog.view, view)
    user.pick(dialog.ending, form)
    for name in ticks:
        user.click(getattr(dialog, name), QPoint(8, 8))
    user.click(dialog.export)
    user.choose_file(path)
    user.until(lambda: path.exists() and not user.state.runners["files"].busy)


def test_the_data_set_the_model_and_a_report_leave_the_window(user, tiny_models, shapes, tmp_path):
    user.window.files.open(shapes, Settings(features="quick"))
    user.until(lambda: user.project)
    user.settle()
    user.state.editor.edit(Edit("rename", "disc", "dot"))
    take(user, "dataset", "groups", tmp_path / "clean", "link")
    assert (tmp_path / "clean/train/round/dot").is_dir()
    assert all(file.is_symlink() for file in (tmp_path / "clean").rglob("*.png"))
    take(user, "model", ".onnx", tmp_path / "m.onnx", "all_images")
    assert "before the held-out images joined" in user.message()
    take(user, "report", ".html", tmp_path / "r.html")
    assert "<td>dot</td>" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_with_sift_the_dialog_says_which_features_give_a_model(explorer):
    explorer.menu("Export")
    dialog = explorer.dialog(ExportDialog)
    explorer.pick(dialog.view, "model")
    assert "quick or best" in dialog.hint.text() and not dialog.export.isEnabled()
