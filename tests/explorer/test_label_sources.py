"""Labels that are not folders, in the window and on the command line."""

import json

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialogButtonBox

from explorer.dialogs.label_source import LabelQuestion
from explorer.dialogs.settings import SettingsDialog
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
    dialog = user.dialog(LabelQuestion)
    choice = list(dialog.choices.values())[row]
    user.click(choice, QPoint(8, choice.height() // 2))
    user.click(dialog.findChild(QDialogButtonBox).buttons()[0])


def test_the_window_asks_which_column_and_shows_what_each_gives(user, tmp_path):
    user.drop(heap(tmp_path / "heap"))
    grid = user.dialog(LabelQuestion).grid
    user.until(lambda: grid.itemAtPosition(3, 5))
    names, shapes, batches = (
        [grid.itemAtPosition(line, place).widget().text() for place in range(1, 5)]
        for line in (1, 2, 3)
    )
    assert not grid.itemAtPosition(0, 4).widget().pixmap().isNull()
    assert shapes == [f"a {name[:4]}" for name in names] and len(set(shapes)) == 2
    assert batches == ["xy"[int(name[5]) % 2] for name in names] and len(set(batches)) == 2
    assert grid.itemAtPosition(3, 5).widget().text() == "2 classes"
    answer(user, 1)
    user.until(lambda: user.project)
    assert user.project.classes == ("x", "y")


@pytest.mark.heavy
def test_the_settings_offer_the_names_and_then_take_a_table(user, tmp_path):
    user.window.files.review(heap(tmp_path / "heap", table=False))
    answer(user, 0)
    dialog = user.dialog(SettingsDialog)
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
