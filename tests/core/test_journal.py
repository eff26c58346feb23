"""Unsaved work outlasts a crash, and comes back to its own project alone."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import core
from core import Edit, Progress
from core.curation.document import Document
from core.dataset.annotations import Annotations
from core.dataset.items import digest_of
from core.project.training import collect
from tests.core.test_saving import ONE, OTHER, file
from tests.core.test_updating import PLAIN, by_content, put, renumber
from tests.making import ROOT, make_shapes

__all__ = ["file"]


def opened(path):
    if path.is_dir():
        return Document.open(collect(path, PLAIN), None, Progress())
    return Document.open(core.load(path), path, Progress())


def decide(document, *edits, **others):
    own = document.project.annotations
    document.annotate(replace(own, edits=(*own.edits, *edits), **others))
    return document


def journals(data_folder):
    return list((data_folder / "journals").glob("*.work"))


def test_names_groups_covers_and_added_images_come_back_with_the_edits(file, tmp_path):
    document = decide(opened(file), ONE, names={("disc", "ring"): "猫"})
    decide(document, groups={"disc": ("round", "full")}, covers={"ring": b"\xff\xd8jpeg"})
    base = document.project
    assert document.adopt(core.add(base, put(tmp_path / "new.png"))[0], base)
    decide(document, Edit("relabel", "../new.png", "cross")).close()
    again = opened(file)
    assert again.recovered and again.project.annotations == document.project.annotations
    assert again.project.is_described(12) and again.project.parents[0] == ("round", "full")


WINDOW = f"""
import pathlib, sys
from core import Edit, Progress, load
from core.curation.document import Annotations, Document

file = pathlib.Path(sys.argv[1])
document = Document.open(load(file), file, Progress())
document.annotate(Annotations(edits=({ONE!r},)))
print(flush=True)
input()
"""


def test_a_process_that_is_killed_leaves_its_work_to_the_next(file):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WINDOW, file], cwd=ROOT, **pipes) as window:
        assert window.stdout.readline()
        assert not opened(file).recovered
        window.kill()
    assert opened(file).project.annotations.edits == (ONE,)


def test_two_windows_have_a_journal_each(file):
    first, second = decide(opened(file), ONE), opened(file)
    assert not second.recovered
    decide(second, OTHER).discard()
    first.close()
    assert opened(file).project.annotations.edits == (ONE,)


def test_it_is_not_replayed_onto_another_project_at_the_same_path(file, tmp_path):
    decide(opened(file), ONE).close()
    file.rename(tmp_path / "first.taxo")
    core.train(tmp_path / "set", replace(PLAIN, seed=1)).save(file)
    assert opened(file).project.annotations == Annotations()
    (tmp_path / "first.taxo").replace(file)
    assert opened(file).project.annotations.edits == (ONE,)


def test_nor_onto_other_images_in_the_same_folder(file, tmp_path):
    decide(opened(tmp_path / "set"), ONE).close()
    shutil.rmtree(tmp_path / "set")
    assert not opened(make_shapes(tmp_path / "set", ["bars", "disc", "oval", "ring"], 6)).recovered


def test_a_folders_unsaved_edits_follow_renumbered_files(file, tmp_path):
    (document := decide(opened(tmp_path / "set"), ONE, OTHER)).close()
    before = by_content(document.project)
    renumber(tmp_path / "set/disc"), renumber(tmp_path / "set/ring")
    assert by_content(opened(tmp_path / "set").project) == before


def test_edits_whose_drive_is_away_wait_for_it(file, tmp_path):
    document = opened(file)
    base = document.project
    document.adopt(core.add(base, put(tmp_path / "card/new.png"))[0], base)
    decide(document, Edit("relabel", "../card/new.png", "ring")).close()
    (tmp_path / "card").rename(tmp_path / "pocket")
    decide(opened(file), ONE).close()
    (tmp_path / "pocket").rename(tmp_path / "card")
    project = core.update(opened(file).project)[0]
    assert by_content(project)[(tmp_path / "card/new.png").read_bytes()] == ("ring", "train")


def test_it_is_read_up_to_its_last_whole_line(file, data_folder):
    document = decide(decide(opened(file), ONE), Edit("confirm", "disc/2.png"))
    document.step(back=True)
    decide(decide(document, OTHER), Edit("confirm", "disc/3.png")).close()
    (journal,) = journals(data_folder)
    journal.write_bytes(journal.read_bytes()[:-9])
    assert opened(file).project.annotations.edits == (ONE, OTHER)


@pytest.mark.parametrize("crash_in_between", [False, True])
def test_what_is_saved_is_not_replayed(crash_in_between, file, data_folder):
    document = decide(opened(file), ONE, OTHER)
    (project := document.to_save()).save(file)
    if not crash_in_between:
        document.saved(project, file)
    document.close()
    again = opened(file)
    assert again.project.annotations.edits == (ONE, OTHER) and not again.recovered
    assert not journals(data_folder)


def test_a_journal_that_cannot_be_written_loses_no_edit_and_says_why(file, data_folder):
    (data_folder / "journals").write_text("in the way")
    document = decide(opened(file), ONE)
    assert "could not be written" in document.journal_error and document.unsaved
    (data_folder / "journals").unlink()
    decide(document, OTHER).close()
    assert opened(file).project.annotations.edits == (ONE, OTHER)


def test_the_journal_of_format_2_is_taken_over(file, data_folder, tmp_path):
    steps = [
        {"saved": 0},
        {"keep": 0, "edits": [["confirm", "disc/2.png", ""]], "added": []},
        {"keep": 0, "edits": [["relabel", "disc/0.png", "ring"]], "added": []},
        {"keep": 1, "edits": [], "added": [str(put(tmp_path / "new.png"))]},
    ]
    (data_folder / "journals").mkdir()
    old = data_folder / "journals" / f"{digest_of(bytes(file.resolve()))}.jsonl"
    old.write_text("".join(json.dumps(step) + "\n" for step in steps))
    project = opened(file).project
    assert (project.annotations.edits, project.found.paths[12:]) == ((ONE,), ("../new.png",))
    assert not old.exists()


def with_an_unlabelled_folder(file):
    put(file.parent / "set/new/0.png"), put(file.parent / "set/new/1.png", 1)
    base = (document := opened(file)).project
    document.adopt(core.update(base, unlabelled=["new"])[0], base)
    return decide(document, Edit("relabel", "new/0.png", "ring"))


def test_a_folder_that_was_taken_as_unlabelled_stays_so_after_a_crash(file):
    with_an_unlabelled_folder(file).close()
    assert core.update(opened(file).project)[0].revision().labels[12:] == ["ring", None]


@pytest.mark.parametrize("changed_again", [False, True])
def test_combining_with_anothers_save_keeps_an_update_that_the_user_has_seen(changed_again, file):
    document = with_an_unlabelled_folder(file)
    document.project.choice = core.Choice("flat")
    core.retrain(core.load(file), [ONE]).save(file)
    if changed_again:
        put(file.parent / "set/ring/unseen.png", 2)
    both = document.combined(Progress()).project
    assert both.annotations.edits == (ONE, *document.project.annotations.edits)
    assert both.choice == document.project.choice
    assert sorted(core.changes(both).added) == ["new/1.png", "ring/unseen.png"] * changed_again


@pytest.mark.parametrize("way", ["a crash", "another's save"])
def test_unsaved_work_follows_class_folders_that_are_renamed(way, file):
    folder = make_shapes(file.parent / "set", ["disc", "ring", "bars"], 6)
    core.update(core.load(file))[0].save(file)
    document = opened(folder if way == "a crash" else file)
    decide(decide(document, ONE), Edit("leave out class", "bars"), covers={"ring": b"jpeg"})
    for name in ("ring", "bars"):
        (folder / name).rename(folder / f"{name}2")
    if way == "a crash":
        document.close()
        project = opened(folder).project
    else:
        core.update(core.load(file))[0].save(file)
        project = document.combined(Progress()).project
    assert project.revision().classes == ["disc", "ring2"]
    assert project.annotations.covers == {"ring2": b"jpeg"}
    assert by_content(project)[(folder / ONE.target).read_bytes()][0] == "ring2"


def test_my_confirmation_wins_over_anothers_label(file):
    document = decide(opened(file), Edit("confirm", ONE.target), Edit("rename", "disc", "dot"))
    core.retrain(core.load(file), [ONE]).save(file)
    assert document.combined(Progress()).project.revision().labels[0] == "dot"


def test_work_follows_a_moved_project_though_another_takes_its_name(file, shapes_file):
    decide(opened(file), ONE).close()
    moved = file.rename(file.with_name("week 1.taxo"))
    shutil.copyfile(shapes_file, file)
    assert not opened(file).recovered
    assert opened(moved).project.annotations.edits == (ONE,)
