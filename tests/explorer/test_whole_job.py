"""The real window, through whole jobs. After the folder is named, it gets nothing but keys."""

import csv
import shutil
from collections import Counter

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

import core
from explorer.dialogs.export import ExportSheet
from explorer.dialogs.features import FeaturesDialog
from explorer.dialogs.update import UpdateDialog
from tests.explorer.driving import User
from tests.making import drawing, make_shapes


def give_path(user, path):
    """To the file dialog that is opening."""
    user.dialog(QFileDialog)
    user.keys("Ctrl+A")
    user.type(str(path))
    user.keys("Return")


def label_as(user, name):
    user.keys("L")
    user.type(name)
    user.keys("Return")


def export(user, initial, path):
    user.keys("Ctrl+E")
    sheet = user.dialog(ExportSheet)
    user.type(initial)
    user.until(lambda: not sheet.is_previewing)
    user.keys("Return")
    give_path(user, path)
    user.until(lambda: path.exists() and not user.state.runners["files"].busy)


def test_the_readmes_job(user, tiny_models, tmp_path):
    window, state = user.window, user.state
    root = make_shapes(tmp_path / "shop", ["disc", "ring", "square", "cross"])
    shutil.move(root / "ring/0.png", root / "disc/stray.png")
    drawing("cross", 99).save(new := tmp_path / "new.png")

    user.preferences.remove("features")  # Open
    user.keys("Ctrl+O")
    give_path(user, root)
    user.dialog(FeaturesDialog)
    user.keys("Down", "Return")
    user.until(lambda: user.project)
    user.settle()
    assert user.project.settings.features == "quick"

    while not window.tradeoff.alpha.slider.hasFocus():  # Understand
        user.keys("Tab")
    user.keys("End", "Ctrl+T")
    user.settle()
    assert state.queries.answer.choice.alpha == 1 and window.detail.account.isVisible()
    user.keys("Esc")

    user.find("wrong labels")  # Mend
    user.until(lambda: window.review.found.get("labels"))
    user.settle()
    items, grid = user.project.dataset.items, window.queue.grid
    stray = next(row for row in grid.rows if items[row].id == "disc/stray.png")
    while grid.row != stray:
        user.keys("Right")
    label_as(user, "ring")
    user.keys("Ctrl+R")
    user.until(lambda: user.project.dataset.label_of(stray) == "ring")

    user.keys("Ctrl+I")  # Label
    give_path(user, new)
    user.until(lambda: len(user.project.dataset.items) == 49)
    user.keys("Ctrl+B")
    user.until(lambda: grid.row == 48)
    label_as(user, "cross")

    drawing("square", 99).save(root / "square/late.png")  # Keep up
    user.keys("Ctrl+U")
    user.dialog(UpdateDialog)
    user.keys("Return")
    user.until(lambda: len(user.project.dataset.items) == 50)
    user.settle()

    export(user, "D", tmp_path / "clean")  # Take it away
    with (tmp_path / "clean/manifest.csv").open(encoding="utf-8-sig") as file:
        counts = Counter(row["label"] for row in csv.DictReader(file))
    assert counts == {"disc": 12, "ring": 12, "square": 13, "cross": 13}
    export(user, "M", tmp_path / "shop.onnx")
    for box in (one for one in window.findChildren(QMessageBox) if one.isVisible()):
        box.accept()
    user.keys("Ctrl+S")
    give_path(user, tmp_path / "shop.taxo")
    user.until(lambda: window.documents.file and not window.isWindowModified())
    assert core.load(tmp_path / "shop.taxo").annotations == user.project.annotations


@pytest.mark.heavy
def test_a_heap_of_images_becomes_a_trained_project(user, shapes, tmp_path):
    heap, truth = tmp_path / "heap", {}
    heap.mkdir()
    for number, file in enumerate(sorted(shapes.glob("*/[bdt][air][rsi]*/*.png"))):
        truth[shutil.copy(file, heap / f"{number:03}.png").name] = file.parent.name
    window, page, discovery = user.window, user.window.discover, user.window.discovery

    user.drop(heap)
    user.until(lambda: page.view.drawing)
    assert page.isVisible() and not window.rail.buttons["taxonomy"].isVisible()
    items = user.state.project.dataset.items
    while not page.count.slider.hasFocus():
        user.keys("Tab")
    user.keys("Home", "Right")
    assert len(discovery.grouping.cut) == 3

    user.keys("F3")
    for _ in range(3):
        rows = discovery.grouping.images(discovery.chosen)
        user.keys("F2")
        user.type(Counter(truth[items[row].id] for row in rows).most_common(1)[0][0])
        user.keys("Return")
        user.until(lambda rows=rows: len(window.images.grid.rows) == len(rows))
        user.keys("Ctrl+Return")
    user.until(lambda: window.notices.remedy.text() == "Spot Check")
    assert user.project is None  # The labels of whole groups cannot test.

    user.find("spot check")
    grid, revision = window.queue.grid, user.state.curation.revision
    user.until(lambda: len(grid.rows) == len(truth))
    assert window.queue.sure.remark.text().startswith("36 to go.")
    for row in grid.rows.tolist():
        if revision.labels[row] == (name := truth[items[row].id]):
            user.keys("A")
        else:
            label_as(user, name)
    user.until(lambda: user.project and len(user.project.classes) == 3)
    user.keys("Ctrl+1")
    user.settle()
    assert window.confusion.isVisible() and window.rail.buttons["discover"].isVisible()
    user.keys("Ctrl+S")
    give_path(user, tmp_path / "heap.taxo")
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
