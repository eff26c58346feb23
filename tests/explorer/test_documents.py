"""Saving, editing, exporting, and the habits of a desktop program."""

import csv
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

import core
from explorer.state import Selection
from tests.explorer.exporting import export
from tests.making import AWKWARD, blobs, make_shapes

Button = QMessageBox.StandardButton


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def answering(button):
    """Press a button of the question that is about to block."""
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(button).click())


@pytest.mark.heavy
def test_awkward_names_stay_text_everywhere(user, tmp_path):
    names = list(AWKWARD)
    user.open(make_shapes(tmp_path / "set", names, 6))
    window = user.window
    for name in names:
        tooltip = QTextDocument()
        tooltip.setHtml(user.view.tooltip_at(QPointF(user.tile(name))))
        assert tooltip.toPlainText().splitlines()[0] == name
        user.click(user.view.viewport(), user.tile(name))
        assert window.detail.title.whole == name
        user.drop(tmp_path / "set" / name / "0.png")
        user.until(lambda name=name: name in window.detail.account.toPlainText().splitlines())
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText
        for label in window.findChildren(QLabel)
        if label.text()
    )
    user.settle()
    export(user, "predictions", tmp_path / "predictions.csv")
    assert [row["label"] for row in read_csv(tmp_path / "predictions.csv")] == [
        n.replace("=", "'=") for n in names
    ]


def test_a_folder_of_unlabelled_images_is_classified(user, shapes_file, tmp_path):
    user.open(shapes_file)
    user.do("add folder")
    user.choose_file(make_shapes(tmp_path, ["a", "b", "ring"], [0, 0, 12]) / "ring")
    user.until(lambda: len(user.project.dataset.unlabelled) == 12)
    user.keys("Ctrl+B")
    user.until(lambda: len(user.window.queue.grid.rows) == 12)
    assert [section.title for section in user.window.queue.grid.sections] == ["Suggested: ring"]


def test_a_project_of_vectors_says_so_when_an_image_is_dropped(user, shapes, tmp_path):
    features, labels = blobs()
    np.savez(tmp_path / "own.npz", features=features, labels=labels)
    np.savez(tmp_path / "new.npz", features=features[:3])
    user.open(tmp_path / "own.npz")
    user.drop(shapes / "round/ring/0.png")
    assert "trained on vectors" in user.message()
    user.drop(tmp_path / "new.npz")
    user.until(lambda: len(user.state.queries.dropped) == 3 and user.state.queries.answer)


def test_edit_undo_retrain_compare_export_save_and_reopen(user, shapes_file, tmp_path):
    user.open(shapes_file)
    window, notices = user.window, user.window.notices
    user.right_click(user.view.viewport(), user.tile("oval"), "Merge")
    user.type("dis")
    user.keys("Return")
    user.right_click(user.view.viewport(), user.tile("bars"), "Leave Out")
    user.keys("Ctrl+Z", "Ctrl+Z")
    assert not window.isWindowModified()
    user.keys("Ctrl+Y")
    assert user.project.annotations.edits == (core.Edit("merge", "oval", "disc"),)
    user.until(lambda: notices.remedy.text() == "Retrain")
    user.click(notices.remedy)
    user.until(lambda: "after retraining" in notices.text.whole)
    assert "oval" not in user.project.classes
    assert "retrain" not in [one.action for one in notices.waiting]

    user.find("show edits")
    user.press("export table")
    user.choose_file(tmp_path / "edits.csv")
    user.settle()
    assert read_csv(tmp_path / "edits.csv") == [
        {"Action": "merge", "Target": "oval", "Into": "disc", "Trained": "yes"}
    ]

    user.state.adjust(depth=1)
    user.do("save as")
    user.choose_file(tmp_path / "mine")
    user.settle()
    assert not window.isWindowModified()
    assert window.files.recent[0] == str(tmp_path / "mine.taxo")
    again = core.load(tmp_path / "mine.taxo")
    assert (again.choice.depth, again.annotations) == (1, user.project.annotations)
    user.do("undo")
    user.do("retrain")
    user.until(lambda: "oval" in user.project.classes)


def test_typing_a_new_name_makes_a_class_and_a_class_can_be_renamed(user, shapes_file):
    user.open(shapes_file)
    user.click(user.view.viewport(), user.tile("ring"))
    grid = user.window.detail.grid
    user.click(grid.viewport(), at := grid.on_screen(0).center())
    user.right_click(grid.viewport(), at, "Label As")
    user.type("blob")
    user.keys("Return")
    user.right_click(user.view.viewport(), user.tile("oval"), "Rename")
    user.type("egg")
    user.keys("Return")
    user.do("retrain")
    user.until(lambda: "egg" in user.project.classes)
    assert "blob" in user.project.classes and "oval" not in user.project.classes

    row = user.project.dataset.test[0]
    user.state.curation.label([row], "egg")
    user.do("retrain")
    user.until(lambda: any("on the original" in one.text for one in user.window.notices.waiting))


@pytest.mark.parametrize(
    ("button", "closes", "saved"),
    [(Button.Cancel, False, False), (Button.Discard, True, False), (Button.Save, True, True)],
)
def test_unsaved_work_is_asked_about(button, closes, saved, user, shapes_file, tmp_path):
    user.open(file := shutil.copy(shapes_file, tmp_path / "p.taxo"))
    user.state.editor.name(("bars", "cross"), "lines")
    answering(button)
    assert user.window.close() == closes
    assert bool(core.load(file).annotations.names) == saved


def test_work_done_while_another_folder_trains_is_asked_about_too(user, shapes, shapes_file):
    user.open(shapes_file)
    opened, asked = user.state.document, []
    user.window.files.open(shapes)
    user.state.editor.name(("bars", "cross"), "lines")
    document = user.window.documents
    document.may_replace = lambda: asked.append(document.unsaved)
    user.until(lambda: asked)
    assert asked == [True] and user.state.document is opened


def test_a_moved_folder_is_located_and_covers_come_from_a_folder(user, tmp_path):
    user.preferences.setValue("features", "colour")
    user.open(make_shapes(tmp_path / "here", count=4))
    shutil.move(tmp_path / "here", tmp_path / "there")
    user.do("locate")
    user.choose_file(tmp_path / "there")
    user.settle()
    assert user.project.dataset.file(0).is_file()
    user.do("covers")
    user.choose_file(tmp_path / "there/round")
    user.settle()
    assert set(user.project.annotations.covers) == {"disc", "ring", "dots", "oval"}


def test_an_unexpected_error_shows_its_details_and_loses_nothing(explorer, qtbot):
    explorer.state.select(Selection((1,)))
    explorer.state.crashed.disconnect(explorer.crashes.append)
    explorer.window.documents.open(lambda _: 1 / 0)
    box = explorer.dialog(QMessageBox)
    next(button for button in box.buttons() if button.text() == "Copy Details").click()
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert explorer.state.selection.label == 1 and explorer.view.drawing
