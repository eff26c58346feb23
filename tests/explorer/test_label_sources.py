"""Labels that are not folders, in the window and on the command line."""

import json

import numpy as np
from PySide6.QtWidgets import QDialog, QLabel, QListWidget

from core.dataset.items import Box, Item
from core.dataset.stamps import digest_at
from explorer.dialogs.enlarged import enlarge
from explorer.dialogs.review import ReviewDialog
from tests.making import drawing


def heap(root, table=True):
    """Drawings in one folder, whose names and whose table's two columns each label them."""
    root.mkdir()
    rows = ["file,shape,batch"]
    for shape in ("disc", "bars"):
        for number in range(6):
            drawing(shape, number).save(root / f"{shape}_{number}.png")
            rows.append(f"{shape}_{number},a {shape},{'xy'[number % 2]}")
    if table:
        (root / "labels.csv").write_text("\n".join(rows))
    return root


def answer(user, row):
    def asking():
        dialogs = user.window.findChildren(QDialog)
        return [d for d in dialogs if d.isVisible() and d.windowTitle() == "Where are the labels?"]

    user.until(asking)
    (dialog,) = asking()
    dialog.findChild(QListWidget).setCurrentRow(row)
    dialog.accept()


def test_the_window_asks_which_column(explorer, tmp_path):
    before = explorer.project
    explorer.drop(heap(tmp_path / "heap"))
    answer(explorer, 1)
    explorer.until(lambda: explorer.project is not before)
    assert explorer.project.classes == ("x", "y")


def test_the_review_offers_the_names_and_then_takes_a_table(user, tmp_path):
    user.window.files.review(heap(tmp_path / "heap", table=False))
    answer(user, 0)
    dialog = user.dialog(ReviewDialog)
    user.until(dialog.train.isEnabled)
    assert [dialog.classes.list.item(i).text() for i in (0, 1)] == ["bars  (6)", "disc  (6)"]
    user.pick(dialog.labels.source, None)
    answer(user, 0)
    dialog.labels.source.activated.emit(dialog.labels.source.count() - 1)
    user.choose_file(heap(tmp_path / "other") / "labels.csv")
    answer(user, 0)
    user.until(dialog.train.isEnabled)
    dialog.accept()
    user.until(lambda: user.project)
    assert user.project.classes == ("a bars", "a disc")


def test_the_command_line_names_the_columns_and_the_flag(run, tmp_path):
    status, _, error = run("scan", folder := heap(tmp_path / "heap"))
    assert status == 1 and "shape, batch" in error and "--label-column" in error
    result = json.loads(run("scan", folder, "--label-column", "shape", "--json")[1])
    assert (result["classes"], result["source"]) == ({"a bars": 6, "a disc": 6}, "table")
    assert json.loads(run("scan", folder, "--labels", "names", "--json")[1])["source"] == "names"


def test_an_enlarged_box_is_marked_in_its_photo(user, tmp_path):
    drawing("disc", 0).save(tmp_path / "photo.png")
    item = Item("photo.png", digest_at(tmp_path / "photo.png"), None, box=Box(24, 48, 24, 24))
    enlarge(user.window, tmp_path / "photo.png", b"", item)
    image = user.dialog().findChild(QLabel).pixmap().toImage()
    pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
    down, across = np.nonzero(pixels == 0xFFFFFF00)
    edges = np.array([across.min(), down.min(), across.max(), down.max()]) / image.width()
    assert np.allclose(edges, [0.25, 0.5, 0.5, 0.75], atol=0.01)
