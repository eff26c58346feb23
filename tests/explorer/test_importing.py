"""A table of labels into an open project: in the window, and on the command line."""

import json

import pytest
from PySide6.QtCore import Qt

import core
from core import Edit, Settings
from explorer.dialogs.label_source import LabelQuestion
from explorer.dialogs.table_import import ImportDialog
from explorer.dialogs.update import DISK
from tests.explorer.test_label_sources import answer, heap
from tests.making import make_shapes

MINE = Edit("relabel", "disc/0.png", "ring"), Edit("relabel", "disc/1.png", "ring")
ROWS = "disc/0.png,bars,", "disc/1.png,bars,", "ring/0.png,Bars,straight", "gone.png,bars,"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    project = core.train(
        make_shapes(root / "set", ("disc", "ring", "bars"), 6), Settings(features="colour")
    )
    core.retrain(project, MINE).save(root / "p.taxo")
    return root / "p.taxo"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(["path,label,groups", *ROWS]))
    return tmp_path / "t.csv"


def test_a_dropped_table_is_looked_over_and_taken_as_one_step(user, file, table):
    user.open(file)
    before = user.project.annotations
    user.drop(table)
    grid = user.dialog(LabelQuestion).grid
    user.until(lambda: grid.itemAtPosition(3, 5))
    assert [grid.itemAtPosition(line, 1).widget().text() for line in (2, 3)] == ["bars", "Bars"]
    answer(user, 0)
    dialog = user.dialog(ImportDialog)
    kinds = [row[0] for row in dialog.table.rows.table.rows]
    assert kinds == ["not used", "labelled", "regrouped"] and user.project.annotations == before
    first = dialog.conflicts.topLevelItem(0)
    assert [first.text(n) for n in range(3)] == ["disc/0.png", "ring", "bars"]
    user.until(lambda: not first.icon(0).isNull())
    user.click(dialog.conflicts.theirs)
    dialog.conflicts.topLevelItem(1).setCheckState(DISK, Qt.CheckState.Unchecked)
    user.click(dialog.go)
    user.until(lambda: user.project.annotations != before)
    after = user.project.annotations
    assert {(e.target, e.into) for e in after.edits[2:]} == {
        ("disc/0.png", "bars"),
        ("ring/0.png", "bars"),
    }
    assert after.groups == {"bars": ("straight",)}
    user.keys("Ctrl+Z")
    assert user.project.annotations == before


def test_a_table_is_read_again_if_the_project_has_changed_meanwhile(user, file, table):
    table.write_text("path,label\nring/0.png,bars")
    user.open(file)
    user.find("Import Labels")
    user.choose_file(table)
    dialog = user.dialog(ImportDialog)
    user.state.editor.edit(edit := Edit("relabel", "ring/0.png", "disc"))
    user.click(dialog.go)
    dialog = user.dialog(ImportDialog)
    assert dialog.conflicts.topLevelItemCount() == 1
    user.click(dialog.go)
    assert user.project.annotations.edits == (*MINE, edit)


@pytest.mark.heavy
def test_a_dropped_table_can_still_open_its_own_folder(user, file, tmp_path):
    user.open(file)
    folder = heap(tmp_path / "heap", table=False)
    rows = (f"{path.name},{path.name[:4]}" for path in folder.iterdir())
    (table := folder / "labels.csv").write_text("\n".join(["file,label", *rows]))
    user.open(table)
    assert user.project.found.root == folder
    table.write_text(table.read_text().replace(",disc", ",round"))
    user.drop(table)
    user.click(user.dialog(ImportDialog).other)
    user.until(lambda: user.project.classes == ("bars", "round"))
    assert not user.project.annotations.edits


def test_the_command_line_reports_the_same(run, file, table, tmp_path):
    out = tmp_path / "out.taxo"
    status, _, said = run("label", file, table, "-o", out)
    assert status == 1 and "'Bars' beside 'bars'" in said and not out.exists()
    flags = "-o", out, "--replace", "--similar-names", "same", "--image-column", "path"
    result = json.loads(run("label", file, table, *flags, "--label-column", "label", "--json")[1])
    assert result["conflicts"] == [
        {"path": edit.target, "column": "label", "mine": "ring", "table": "bars", "kept": "table"}
        for edit in MINE
    ]
    assert result["labelled"] == 3 and result["skipped"][0]["row"] == 4
    _, printed, said = run("label", file, table, *flags, "--prefer", "mine")
    assert printed.splitlines()[1].split() == ["disc/0.png", "ring", "bars", "yours"]
    assert "1 row not used" in said and "Skipped" not in said
    assert core.load(out).annotations.edits == (*MINE, Edit("relabel", "ring/0.png", "bars"))
