"""Following the folder, and overwriting nobody's work: on the command line and in the window."""

import json
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

import core
from core import Edit
from core.dataset.carrying import Conflict
from explorer.dialogs.settings import SettingsDialog
from explorer.dialogs.update import DISK, Conflicts, UpdateDialog
from explorer.state.curation import Scope
from explorer.state.layout import MAP
from explorer.state.notices import notices
from explorer.state.queries import Arrival
from explorer.views.map import FOUND_GROUP
from tests.core.test_exported_data import edited
from tests.core.test_journal import decide, opened
from tests.core.test_updating import PLAIN, by_content, folder, put, renumber
from tests.explorer.test_grid import browse, click
from tests.making import touch

__all__ = ["folder"]
EDIT = Edit("relabel", "disc/0.png", "ring")
COLOUR = "--features", "colour"


@pytest.fixture
def file(folder, tmp_path):
    core.retrain(core.train(folder, PLAIN), [EDIT]).save(tmp_path / "p.taxo")
    return tmp_path / "p.taxo"


def labels(project):
    return {content: label for content, (label, _) in by_content(project).items()}


def test_update_shows_the_changes_and_saves_only_with_an_output(run, file, folder):
    before = file.read_bytes()
    assert run("update", file)[1] == "Nothing has changed in the folder.\n"
    put(folder / "new/0.png")
    content = (folder / "disc/0.png").rename(folder / "bars/x.png").read_bytes()
    status, out, _ = run("update", file)
    assert status == 0 and "bars on disk, ring by your edit" in out and "New folders: new." in out
    assert file.read_bytes() == before
    told = json.loads(run("update", file, "-o", file, "--unlabelled", folder / "new", "--json")[1])
    assert (told["added"], told["missing"], told["changed"]) == (["new/0.png"], [], [])
    assert told["conflicts"] == [{"path": "bars/x.png", "disk": "bars", "edit": "ring"}]
    project = core.load(file)
    assert labels(project)[content] == "ring" and project.classes == ("bars", "disc", "ring")
    status, _, said = run("update", file, "-o", folder / "new/0.png")
    assert status == 1 and "never replaced" in said


@pytest.mark.parametrize("command", ["train", "discover"])
def test_the_work_in_the_output_is_carried_over_or_else_kept(command, run, file, folder, tmp_path):
    content = (folder / "disc/0.png").read_bytes()
    renumber(folder / "disc")
    status, _, said = run(command, folder, "-o", file, "--seed", 2, *COLOUR)
    assert status == 0 and "carried over" in said
    assert labels(core.load(file))[content] == "ring" and core.load(file).settings.seed == 2

    other = touch(tmp_path / "other", *(f"{name}/{n}.png" for name in "ab" for n in range(4)))
    before = file.read_bytes()
    status, _, said = run(command, other, "-o", file, *COLOUR)
    assert status == 1 and "--replace" in said and file.read_bytes() == before
    assert run(command, other, "-o", file, "--replace", *COLOUR)[0] == 0
    assert core.load(file).annotations.edits == ()


def test_training_again_keeps_a_windows_unsaved_work_and_an_unlabelled_folder(
    run, folder, tmp_path
):
    core.train(folder, PLAIN).save(file := tmp_path / "p.taxo")
    decide(opened(file), EDIT).close()
    assert run("train", folder, "-o", file, "--seed", 1, *COLOUR)[0] == 0
    document = opened(file)
    assert document.project.annotations.edits == (EDIT,)
    document.discard()
    assert run("update", file, "-o", file, "--unlabelled", "ring")[0] == 0
    assert run("train", folder, "-o", file, *COLOUR)[0] == 0
    assert core.load(file).classes == ("bars", "disc")


def test_training_again_keeps_to_the_labels_that_a_heap_was_given(run, folder, tmp_path):
    heap = core.discover(folder, PLAIN)
    edits = [Edit("relabel", path, "ab"[n % 2]) for n, path in enumerate(heap.found.paths[:16])]
    core.retrain(heap, edits).save(file := tmp_path / "p.taxo")
    assert run("train", folder, "-o", file, "--seed", 1, *COLOUR)[0] == 0
    assert core.load(file).classes == ("a", "b")
    assert run("train", folder, "-o", file, "--labels", "folders", *COLOUR)[0] == 0
    assert core.load(file).classes == ("a", "b", "ring")


def test_label_refuses_a_name_that_is_another_images_by_now(run, file, folder, tmp_path):
    put(folder / "ring/0.png")
    (table := tmp_path / "t.csv").write_text("path,label\nring/0.png,bars\n")
    status, _, said = run("label", file, table, "-o", file)
    assert status == 1 and "ring/0.png is another image" in said
    assert core.load(file).annotations.edits == (EDIT,)


def test_label_does_not_write_over_another_projects_work_and_brings_back(run, file, tmp_path):
    other = tmp_path / "other.taxo"
    edited(core.load(file), Edit("leave out image", "ring/0.png")).save(other)
    (table := tmp_path / "t.csv").write_text("path,label\nring/0.png,ring\n")
    status, _, said = run("label", file, table, "-o", other)
    assert status == 1 and "--replace" in said
    assert run("label", other, table, "-o", other)[0] == 0
    assert len(core.load(other).dataset.used) == 24


def take_the_remedy(user):
    button, action = user.window.notices.remedy, user.window.commands[remedies(user)[0]]
    user.until(lambda: button.isVisible() and button.defaultAction() is action)
    user.click(button)


def remedies(user):
    return [notice.action for notice in notices(user.state, user.window.documents)]


def test_a_conflicts_long_names_are_cut_so_that_they_differ(user, file):
    project = core.load(file)
    names = [f"a_long_family_name_{kind}_with_a_long_ending" for kind in ("spotted", "striped")]
    table = Conflicts(project)
    table.present([Conflict(0, "disc/0.png", disk=names[1], edit=names[0])])
    item = table.topLevelItem(0)
    assert item.text(1) != item.text(DISK) and names[1] in item.toolTip(DISK)
    assert table.fontMetrics().horizontalAdvance(item.text(1)) < table.columnWidth(1) - 30


def test_the_window_notices_changes_and_takes_them_in_as_the_user_chooses(user, file, folder):
    put(folder / "week 2/0.png")
    (folder / "ring/1.png").unlink()
    content = (folder / "disc/0.png").rename(folder / "bars/x.png").read_bytes()
    user.open(file)
    notice, before = user.window.notices, user.project
    user.until(lambda: "1 added, 1 missing, 1 moved" in notice.text.whole)
    user.click(notice.remedy)
    dialog = user.dialog(UpdateDialog)
    assert user.project is before
    dialog.conflicts.topLevelItem(0).setCheckState(DISK, Qt.CheckState.Checked)
    dialog.folders.item(0).setCheckState(Qt.CheckState.Checked)
    user.until(dialog.go.isEnabled)
    user.click(dialog.go)
    user.until(lambda: len(user.project.found.items) == 25)
    user.settle()
    assert labels(user.project)[content] == "bars" and user.project.is_trained
    assert user.project.classes == ("bars", "disc", "ring")
    user.until(lambda: "update" not in remedies(user))
    assert user.project.revision().count_waiting() == 1 and user.window.isWindowModified()


def test_an_unchanged_folder_raises_no_notice_and_a_moved_one_is_located(user, file, folder):
    for image in folder.rglob("*.png"):
        image.touch()
    user.open(file)
    assert not ("update" in remedies(user) or user.window.isWindowModified())
    moved = folder.rename(folder.with_name("moved"))
    user.open(file)
    assert remedies(user)[0] == "locate"
    take_the_remedy(user)
    user.choose_file(moved)
    user.until(lambda: user.project.found.root == moved)
    user.until(lambda: "locate" not in remedies(user))
    assert user.project.annotations.edits == (EDIT,)


def test_a_save_that_collides_can_keep_both(user, file, run, tmp_path):
    user.open(file)
    user.state.editor.edit(mine := Edit("leave out image", "ring/0.png"))
    (table := tmp_path / "t.csv").write_text("path,label\nbars/0.png,disc\n")
    assert run("label", file, table, "-o", file)[0] == 0
    theirs = core.load(file).annotations.edits
    user.do("save")
    box = user.dialog(QMessageBox)
    assert "changed by another" in box.text() and core.load(file).annotations.edits == theirs
    user.click(next(one for one in box.buttons() if one.text() == "Keep Both"))
    user.until(
        lambda: len(user.project.annotations.edits) == 3 and not user.window.isWindowModified()
    )
    assert core.load(file).annotations.edits == (*theirs, mine)


def test_a_left_out_image_is_brought_back_with_a_key_after_reopening(user, file):
    core.retrain(core.load(file), [Edit("leave out image", "bars/0.png")]).save(file)
    user.open(file)
    page = browse(user, Scope("It", user.project.found.targets["bars/0.png"]))
    click(page.grid, 0)
    assert user.window.commands["bring back"].isEnabled()
    user.keys("B")
    assert not user.project.revision().is_left_out(0)
    user.until(lambda: not user.window.commands["bring back"].isEnabled())


@pytest.fixture
def discoverer(user, folder, tmp_path):
    shutil.copy(folder / "disc/0.png", folder / "copy.png")
    core.discover(folder, PLAIN).save(tmp_path / "heap.taxo")
    user.drop(tmp_path / "heap.taxo")
    user.until(lambda: user.window.discovery.grouping)
    return user


def test_a_project_with_no_labels_shows_its_duplicates(discoverer):
    window = discoverer.window
    discoverer.state.curation.review("duplicates")
    discoverer.until(lambda: window.queue.finding)
    assert window.queue.isVisible() and "copy.png" in str(window.queue.finding.rows)
    discoverer.press("keep all best")
    assert discoverer.state.project.annotations.edits


@pytest.mark.heavy
def test_the_map_shows_as_many_groups_as_discover(discoverer):
    window = discoverer.window
    discoverer.state.layout.turn_to(MAP)
    plot = window.map.plot
    discoverer.until(lambda: len(plot.positions))
    assert window.map.colours.currentText() == FOUND_GROUP
    for count in (2, 7):
        window.discovery.cut(count)
        assert len(set(plot.colouring.kinds)) == count


def test_a_project_with_no_labels_moves_to_best_with_its_work(discoverer, tiny_models, tmp_path):
    state = discoverer.state
    discoverer.drop(put(tmp_path / "new.png"), on=discoverer.window)
    discoverer.until(lambda: len(state.project.found.items) == 26)
    state.curation.label([25], "cross")
    discoverer.press("settings")
    review = discoverer.dialog(SettingsDialog)
    review.features.setCurrentText("Best")
    discoverer.until(review.train.isEnabled)
    discoverer.click(review.train)
    discoverer.until(lambda: state.project.settings.features == "best")
    assert state.project.settings == replace(PLAIN, features="best", labels="none")
    assert state.project.revision().labels == [None] * 25 + ["cross"]


def test_nothing_is_started_once_the_window_has_closed(user, file, tmp_path):
    user.open(file)
    user.state.queries.received.emit([Arrival("new", put(tmp_path / "new.png"))], None)
    user.state.activity_changed.emit()
    user.window.close()
    QApplication.processEvents()
    assert not any(runner.busy for runner in user.state.runners.values())
    assert len(user.project.found.items) == 24
