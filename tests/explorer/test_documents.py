"""Saving, editing, exporting, and the habits of a desktop program."""

import csv
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QLabel, QMessageBox

import core
from explorer.dialogs.export import VIEWS, ExportDialog
from explorer.dialogs.questions import NameList
from explorer.drawing.theme import DARK
from explorer.exports.views import ENDINGS
from explorer.state import Selection
from tests.explorer.driving import User
from tests.making import AWKWARD, blobs, make_shapes

Button = QMessageBox.StandardButton


def export(user, view, path, extent=0):
    user.menu("Export")
    dialog = user.dialog(ExportDialog)
    dialog.view.setCurrentText(VIEWS[view])
    dialog.ending.setCurrentIndex(dialog.ending.findData(path.suffix))
    dialog.extent.setCurrentIndex(extent)
    dialog.accept()
    user.choose_file(path)
    user.settle()


def svg_texts(path):
    return [
        "".join(text.itertext()).strip() for text in ElementTree.parse(path).iterfind(".//{*}text")
    ]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def answering(button):
    """Press a button of the question that is about to block."""
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(button).click())


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_exports_in_every_format_and_to_the_clipboard(view, explorer, tmp_path):
    explorer.pick(explorer.window.controls.method, "spectral")
    explorer.settle()
    beginnings = {
        ".png": b"\x89PNG",
        ".svg": b"<?xml",
        ".pdf": b"%PDF",
        ".json": b"{",
        ".graphml": b"<?xml",
        ".dot": b"digraph",
        ".nwk": b"(",
        ".csv": b"\xef\xbb\xbf",
    }
    for ending in beginnings.keys() & set(ENDINGS[view]):
        export(explorer, view, tmp_path / f"out{ending}")
        assert (tmp_path / f"out{ending}").read_bytes().startswith(beginnings[ending])
    with Image.open(tmp_path / "out.png") as image:
        pixels = np.asarray(image.convert("L"))
    assert pixels.shape == (1080, 1920) and pixels.std() > 10
    assert (
        min(edge.min() for edge in (pixels[:4], pixels[-4:], pixels[:, :4], pixels[:, -4:])) == 255
    )
    explorer.menu(f"Copy {VIEWS[view].title()}")
    explorer.settle()
    assert QApplication.clipboard().image().size().toTuple() == (1920, 1080)


def test_an_export_ignores_the_zoom_and_has_legend_and_settings(explorer, tmp_path):
    export(explorer, "taxonomy", tmp_path / "before.svg")
    explorer.view.zoom_by(3)
    export(explorer, "taxonomy", tmp_path / "after.svg")
    assert (tmp_path / "before.svg").read_bytes() == (tmp_path / "after.svg").read_bytes()
    text = " ".join(svg_texts(tmp_path / "after.svg"))
    assert "has two parents (postponed)" in text and str(explorer.project.choice) in text


def test_an_export_never_replaces_one_of_the_users_images(user, tmp_path):
    user.open(make_shapes(tmp_path / "set", count=4))
    image = tmp_path / "set/round/disc/0.png"
    before = image.read_bytes()
    user.window.files.exports.export("taxonomy", image, None)
    assert "one of the project's own images" in user.message()
    assert image.read_bytes() == before


def test_awkward_names_stay_text_everywhere(user, tmp_path):
    names = list(AWKWARD)
    user.open(make_shapes(tmp_path / "set", names, 6))
    window = user.window
    for name in names:
        tooltip = QTextDocument()
        tooltip.setHtml(user.view.tooltip_at(QPointF(user.tile(name))))
        assert tooltip.toPlainText().splitlines()[0] == name
        user.click(user.view.viewport(), user.tile(name))
        assert window.inspector.title.text() == name
        user.drop(tmp_path / "set" / name / "0.png")
        user.until(lambda name=name: name in window.descent.account.toPlainText().splitlines())
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText
        for label in window.findChildren(QLabel)
        if label.text()
    )
    for view in ("taxonomy", "confusion"):
        export(user, view, tmp_path / f"{view}.svg", extent=1)
        assert set(names) <= set(svg_texts(tmp_path / f"{view}.svg"))
    user.menu("Export Predictions")
    user.choose_file(tmp_path / "predictions.csv")
    user.settle()
    assert [row["label"] for row in read_csv(tmp_path / "predictions.csv")] == [
        n.replace("=", "'=") for n in names
    ]


def test_a_folder_of_unlabelled_images_is_classified(user, shapes, shapes_file):
    user.open(shapes_file)
    user.menu("Classify Folder")
    user.choose_file(shapes / "round/ring")
    user.until(lambda: len(user.state.queries.predictions) == 12)
    assert {prediction.label for prediction in user.state.queries.predictions.values()} == {"ring"}


def test_a_project_of_vectors_says_so_when_an_image_is_dropped(user, shapes, tmp_path):
    features, labels = blobs()
    np.savez(tmp_path / "own.npz", features=features, labels=labels)
    np.savez(tmp_path / "new.npz", features=features[:3])
    user.open(tmp_path / "own.npz")
    user.drop(shapes / "round/ring/0.png")
    assert "trained on vectors" in user.message()
    user.drop(tmp_path / "new.npz")
    user.until(lambda: len(user.state.queries.predictions) == 3 and user.state.queries.answer)


def test_edit_undo_retrain_compare_export_save_and_reopen(user, shapes_file, tmp_path):
    user.open(shapes_file)
    window, notices = user.window, user.window.notices.notices
    user.right_click(user.view.viewport(), user.tile("oval"), "Merge Into")
    dialog = user.dialog()
    dialog.findChild(NameList).filter.setText("dis")
    dialog.accept()
    user.right_click(user.view.viewport(), user.tile("bars"), "Leave Out")
    user.menu("Undo")
    user.menu("Undo")
    assert not window.isWindowModified()
    user.menu("Redo")
    assert user.project.annotations.edits == (core.Edit("merge", "oval", "disc"),)
    user.click(notices["edits"].action)
    user.until(lambda: notices["comparison"].isVisible())
    assert "oval" not in user.project.classes and not notices["edits"].isVisible()

    window.docks["Findings"].show()
    window.findings.kind.setCurrentText("Edits")
    user.until(lambda: window.findings.finding)
    user.click(window.findings.export)
    user.choose_file(tmp_path / "edits.csv")
    user.settle()
    assert read_csv(tmp_path / "edits.csv") == [
        {"Action": "merge", "Target": "oval", "Into": "disc", "Trained": "yes"}
    ]

    user.state.adjust(depth=1)
    user.menu("Save As")
    user.choose_file(tmp_path / "mine")
    user.settle()
    assert not window.isWindowModified()
    assert window.files.recent[0] == str(tmp_path / "mine.taxo")
    again = core.load(tmp_path / "mine.taxo")
    assert (again.choice.depth, again.annotations) == (1, user.project.annotations)
    user.menu("Undo")
    user.menu("Retrain with Edits")
    user.until(lambda: "oval" in user.project.classes)


def test_typing_a_new_name_makes_a_class_and_a_class_can_be_renamed(user, shapes_file):
    user.open(shapes_file)
    gallery, notices = user.held_out(), user.window.notices.notices
    at = gallery.visualRect(gallery.cards.index(0)).center()
    user.click(gallery.viewport(), at)
    user.right_click(gallery.viewport(), at, "Relabel…")
    dialog = user.dialog()
    QTest.keyClicks(dialog.findChild(NameList).filter, "blob")
    dialog.accept()
    user.menu("Clear Selection and Descent")
    user.right_click(user.view.viewport(), user.tile("oval"), "Rename")
    dialog = user.dialog(QInputDialog)
    dialog.setTextValue("egg")
    dialog.accept()
    user.menu("Retrain with Edits")
    user.until(lambda: "egg" in user.project.classes)
    assert "blob" in user.project.classes and "oval" not in user.project.classes

    row = user.project.dataset.test[0]
    user.state.curation.label([row], "egg")
    user.menu("Retrain with Edits")
    user.until(lambda: "on the original labels" in user.window.readouts.accuracy.remark)
    assert notices["edited tests"].isVisible()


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
    user.open(make_shapes(tmp_path / "here", count=4))
    shutil.move(tmp_path / "here", tmp_path / "there")
    user.menu("Locate Moved Folder")
    user.choose_file(tmp_path / "there")
    user.settle()
    assert user.project.dataset.file(0).is_file()
    user.menu("Take Covers from a Folder")
    user.choose_file(tmp_path / "there/round")
    user.settle()
    assert set(user.project.annotations.covers) == {"disc", "ring", "dots", "oval"}


def test_layout_and_theme_are_remembered(explorer, qtbot):
    explorer.window.docks["Findings"].show()
    explorer.window.docks["Trade-off"].close()
    explorer.menu("Dark")
    assert explorer.looks().pixelColor(2, 2).name() == DARK.ground
    explorer.window.close()
    again = User(qtbot, explorer.preferences)
    shown = [again.window.docks[name].isVisible() for name in ("Findings", "Trade-off")]
    assert (shown, again.state.theme) == ([True, False], DARK)
    again.menu("Light")
    again.leave()


def test_an_unexpected_error_shows_its_details_and_loses_nothing(explorer, qtbot):
    explorer.state.select(Selection((1,)))
    explorer.state.crashed.disconnect(explorer.crashes.append)
    explorer.window.documents.open(lambda _: 1 / 0)
    box = explorer.dialog(QMessageBox)
    next(button for button in box.buttons() if button.text() == "Copy Details").click()
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert explorer.state.selection.label == 1 and explorer.view.drawing


def test_a_drop_leaves_the_predictions_of_earlier_drops_alone(user, shapes, shapes_file):
    user.open(shapes_file)
    queries = user.state.queries
    user.drop(shapes / "round/ring/0.png")
    user.until(
        lambda: (
            queries.predictions and not any(runner.busy for runner in user.state.runners.values())
        )
    )
    (first,) = queries.predictions.values()
    user.drop(shapes / "round/disc/0.png")
    user.until(lambda: len(queries.predictions) == 2)
    assert queries.predictions[queries.dropped[0]] is first
    assert queries.answer.query is queries.dropped[1]
    assert queries.answer.prediction.label == "disc"
