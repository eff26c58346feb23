"""A project follows its folder."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import core
from core import Edit, Progress, Refusal, Settings
from core.dataset.annotations import Annotations
from core.dataset.items import PARTS
from core.features.colour import Colour
from core.project.adding import kept
from core.project.changes import KINDS, survey, taking_the_disk
from core.project.updating import updated
from tests.core.test_exported_data import edited
from tests.making import blobs, drawing, make_shapes, symlink

PLAIN = Settings(features="colour")
NOTHING = {kind: [] for kind in KINDS}


@pytest.fixture
def folder(tmp_path):
    return make_shapes(tmp_path / "set", ["disc", "ring", "bars"], 8)


@pytest.fixture
def project(folder):
    return core.train(folder, PLAIN)


def put(path, seed=0, shape="cross"):
    path.parent.mkdir(parents=True, exist_ok=True)
    drawing(shape, seed).save(path)
    return path


def swap(first, second):
    spare = first.rename(first.with_suffix(".spare"))
    second.rename(first)
    spare.rename(second)


def renumber(folder):
    """Each file of a class takes the name of the next."""
    files = sorted(folder.glob("*.png"))
    for file in files[1:]:
        swap(files[0], file)


def by_content(project):
    """Each image that is there, by its bytes: its label and its part."""
    now = project.revision().dataset()
    return {
        now.file(row).read_bytes(): (now.label_of(row), PARTS[now.parts[row]])
        for row, item in enumerate(now.items)
        if not item.missing
    }


def reopened(project, tmp_path):
    project.save(tmp_path / "p.taxo", replace=True)
    return core.load(tmp_path / "p.taxo")


def with_settings(project, **others):
    settings = replace(project.settings, **others)
    return updated(project, survey(project, project.found.root, settings, Progress()), Progress())


@pytest.fixture
def reads(monkeypatch):
    """The names of the images that are read from now on."""
    names, real = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: names.append(path.name) or real(path))
    return names


def test_each_kind_of_change_is_told_and_nothing_is_done(project, folder):
    project = edited(project, Edit("relabel", "disc/3.png", "bars"))
    put(folder / "disc/new.png")
    (folder / "disc/0.png").unlink()
    (folder / "disc/1.png").rename(folder / "disc/one.png")
    put(folder / "disc/2.png", 1)
    (folder / "disc/3.png").rename(folder / "ring/three.png")
    before = project.found
    assert core.changes(project).to_json() == {
        "added": ["disc/new.png"],
        "missing": ["disc/0.png"],
        "moved": [
            {"from": "disc/1.png", "to": "disc/one.png"},
            {"from": "disc/3.png", "to": "ring/three.png"},
        ],
        "changed": ["disc/2.png"],
        "relabelled": [{"path": "ring/three.png", "from": "disc", "to": "ring"}],
        "conflicts": [{"path": "ring/three.png", "disk": "ring", "edit": "bars"}],
        "returned": [],
    }
    assert core.changes(core.update(project)[0]).to_json() == NOTHING
    assert project.found is before and "disc/new.png" not in before.paths


def test_only_touched_files_are_read_and_only_new_ones_described(
    project, folder, tmp_path, reads, cold_cache, monkeypatch
):
    project, described, real = reopened(project, tmp_path), [], Colour.encode
    monkeypatch.setattr(
        Colour, "encode", lambda self, some, p: described.extend(some) or real(self, some, p)
    )
    reads.clear()
    assert not core.changes(project) and not reads
    put(folder / "disc/new.png")
    (folder / "ring/1.png").rename(folder / "ring/one.png")
    assert len(core.update(project)[0].found.items) == 25
    assert {name for name in reads if name.endswith(".png")} == {"new.png", "one.png"}
    assert len(described) == 1


@pytest.mark.heavy
def test_edits_parts_and_places_on_the_map_follow_renumbered_files(project, folder, tmp_path):
    edits = Edit("relabel", "disc/0.png", "ring"), Edit("leave out image", "ring/1.png")
    project = edited(project, *edits)
    places = {(folder / id).read_bytes(): place for id, place in core.map_of(project).items()}
    project, before = reopened(project, tmp_path), by_content(project)
    for name in project.classes:
        renumber(folder / name)
    later = reopened(core.update(project)[0], tmp_path)
    assert by_content(later) == before
    assert {(folder / id).read_bytes(): at for id, at in core.map_of(later).items()} == places


def test_new_images_move_no_old_one_across_the_split(project, folder):
    before = by_content(project)
    for number in range(9):
        put(folder / f"disc/a{number}.png", number)
    now = by_content(core.update(project)[0])
    assert now.items() >= before.items()
    assert {now[content] for content in now.keys() - before} == {
        ("disc", "train"),
        ("disc", "test"),
    }


def test_another_photo_under_an_old_name_gets_none_of_its_edits(project, folder):
    project = edited(project, Edit("relabel", "disc/0.png", "ring"))
    old = (folder / "disc/0.png").read_bytes()
    new = put(folder / "disc/0.png").read_bytes()
    project = core.update(project)[0]
    assert by_content(project)[new][0] == "disc"
    (folder / "bars/back.png").write_bytes(old)
    assert by_content(core.update(project)[0])[old][0] == "ring"


def test_a_missing_folder_keeps_its_records_and_returns_whole(project, folder, tmp_path):
    edits = Edit("relabel", "ring/0.png", "disc"), Edit("rename", "ring", "hoop")
    project = core.retrain(project, edits)
    before, picture = by_content(project), project.thumbnail(project.found.targets["ring/0.png"][0])
    shutil.move(folder / "ring", tmp_path / "away")
    without, found = core.update(project)
    without = reopened(without, tmp_path)
    assert len(found.missing) == 8 and without.classes == ("bars", "disc")
    shutil.move(tmp_path / "away", folder / "ring")
    whole, found = core.update(without)
    assert len(found.returned) == 8 and not found.added
    assert by_content(whole) == before and whole.classes == project.classes
    assert whole.thumbnail(whole.found.targets["ring/0.png"][0]) == picture


@pytest.mark.parametrize("left", ["nothing", "its mount point"])
def test_a_drive_that_is_away_is_not_taken_for_a_set_that_has_gone(left, project, folder):
    shutil.rmtree(folder)
    if left != "nothing":
        folder.mkdir()
    with pytest.raises(Refusal, match="Connect its drive"):
        core.update(project)


def test_a_class_folder_that_is_renamed_keeps_its_names_and_its_cover(project, folder):
    own = Annotations({("disc", "ring"): "round"}, {"ring": b"jpeg"})
    project = project.annotated(replace(own, edits=(Edit("relabel", "disc/0.png", "ring"),)))
    (folder / "ring").rename(folder / "hoop")
    later, found = core.update(project)
    assert later.classes == ("bars", "disc", "hoop") and not found.conflicts
    assert (later.name_of((1, 2)), later.cover(2)) == ("round", b"jpeg")
    assert by_content(later)[(folder / "disc/0.png").read_bytes()][0] == "hoop"


@pytest.mark.parametrize(
    "edit", [Edit("relabel", "disc/0.png", "bars"), Edit("confirm", "disc/0.png")]
)
def test_in_a_conflict_the_edit_stays_unless_the_disk_is_chosen(edit, project, folder):
    project = edited(project, edit)
    content = (folder / "disc/0.png").rename(folder / "ring/x.png").read_bytes()
    later, found = core.update(project)
    assert by_content(later)[content][0] == found.conflicts[0].edit == (edit.into or "disc")
    project = edited(project, edit, *taking_the_disk(project, found.conflicts))
    assert by_content(updated(project, found, Progress()))[content][0] == "ring"


def test_a_new_subfolder_can_be_unlabelled_now_and_later(project, folder, tmp_path):
    put(folder / "week 1/0.png"), put(folder / "week 1/1.png", 1)
    assert core.changes(project).new_folders == {"week 1": 2}
    project = reopened(core.update(project, unlabelled=["week 1"])[0], tmp_path)
    put(folder / "week 1/monday/2.png", 2)
    project = core.update(project)[0]
    assert project.classes == ("bars", "disc", "ring") and len(project.dataset.unlabelled) == 3
    with pytest.raises(Refusal, match="not a subfolder"):
        core.update(project, unlabelled=["week 2"])


@pytest.mark.parametrize("way", ["in the folder", "by a link", "moved in later"])
def test_a_file_that_is_both_added_and_found_is_one_item(way, project, folder, tmp_path):
    alias = folder
    if way == "by a link" or os.name != "nt":
        symlink(alias := tmp_path / "alias", folder)
    file = put(tmp_path / "new.png" if way == "moved in later" else folder / "disc/new.png")
    project = core.add(project, alias / "disc/new.png" if way == "by a link" else file)[0]
    project = edited(project, Edit("relabel", project.found.items[-1].id, "ring"))
    file = file.rename(folder / "disc/new.png")
    project = core.add(core.update(project)[0], [file, alias])[0]
    assert len(project.found.items) == 25
    assert by_content(project)[file.read_bytes()][0] == "ring"


@pytest.mark.parametrize("change", ["features", "seed", "folder"])
def test_the_inbox_outlasts_other_settings_and_a_move(change, project, folder, tmp_path):
    pasted = kept("Pasted image", put(tmp_path / "clipboard.png", 5).read_bytes())
    files = [put(tmp_path / "phone/0.png"), put(tmp_path / "phone/1.png", 1), pasted]
    project = core.add(project, files)[0]
    project = reopened(edited(project, Edit("relabel", "../phone/1.png", "ring")), tmp_path)
    if change == "folder":
        (tmp_path / "far").mkdir()
        project = core.update(project, folder.rename(tmp_path / "far/set"))[0]
    else:
        others = {"features": "pyramid"} if change == "features" else {"seed": 3}
        project = with_settings(project, **others)
    now = by_content(project := reopened(project, tmp_path))
    assert [now[file.read_bytes()][0] for file in files] == [None, "ring", None]
    assert all(map(project.is_described, range(24, 27)))


def test_added_vectors_outlast_other_settings_and_a_move(tmp_path):
    features, labels = blobs(3, 10)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    np.savez(tmp_path / "more.npz", features=features[:2] + 1)
    project = core.add(core.train(tmp_path / "set.npz"), tmp_path / "more.npz")[0]
    project = edited(project, Edit("relabel", project.found.items[-1].id, "2"))
    (tmp_path / "more.npz").unlink()
    project = with_settings(reopened(project, tmp_path), seed=3)
    project = core.update(project, (tmp_path / "set.npz").rename(tmp_path / "moved.npz"))[0]
    assert project.revision().labels[30:] == [None, "2"] and not len(project.found.missing)
    assert np.array_equal(project.vector(31).reals[0], features[1] + 1)


def test_a_project_that_began_with_no_labels_moves_to_best(folder, tiny_models):
    project = core.discover(folder, PLAIN)
    for edits in ([], [Edit("relabel", path, path[:4]) for path in project.found.paths]):
        best = with_settings(core.retrain(project, edits), features="best")
        assert best.settings.features == "best" and best.has_classifier == bool(edits)
        assert len(core.groups_of(best, 3)) == 3
    assert best.classify(folder / "ring/0.png")[0].label in ("bars", "disc", "ring")


def test_a_table_is_followed_with_its_other_columns(folder, tmp_path):
    lines = [f"{f.parent.name}/{f.name},{f.parent.name},north" for f in folder.glob("*/*.png")]
    (table := folder / "labels.csv").write_text("\n".join(["path,label,site", *sorted(lines)]))
    project = reopened(core.train(folder, replace(PLAIN, labels=table)), tmp_path)
    table.write_text(table.read_text().replace("disc/0.png,disc,north", "disc/0.png,ring,south"))
    later, found = core.update(project)
    assert found.relabelled == [{"path": "disc/0.png", "from": "disc", "to": "ring"}]
    sites = {item.id: item.metadata for item in reopened(later, tmp_path).found.items}
    assert sites["disc/0.png"] == (("site", "south"),) != sites["disc/1.png"]


def test_a_left_out_image_comes_back_to_its_part_after_reopening(project, tmp_path):
    before, path = by_content(project), project.found.paths[project.found.test[0]]
    edits = [Edit("leave out image", path), Edit("leave out class", "ring")]
    project = reopened(core.retrain(project, edits), tmp_path)
    back = project.revision().bringing_back(range(24))
    assert by_content(core.retrain(project, edits + back)) == before


def test_a_test_image_comes_back_alone_from_a_class_that_was_left_out(project):
    path = next(p for p in map(project.found.paths.__getitem__, project.found.test) if "ring" in p)
    later = core.retrain(project, [Edit("leave out class", "ring"), Edit("bring back", path)])
    assert [p for p in map(later.found.paths.__getitem__, later.dataset.used) if "ring" in p] == [
        path
    ]


@pytest.mark.parametrize("edit", [Edit("leave out class", "ring"), Edit("merge", "ring", "disc")])
def test_a_renamed_class_keeps_its_edits_though_some_images_came_and_went(edit, project, folder):
    (folder / "ring/0.png").rename(folder / "disc/x.png")
    (folder / "bars/0.png").rename(folder / "ring/y.png")
    (folder / "ring").rename(folder / "hoop")
    assert core.update(edited(project, edit))[0].classes == ("bars", "disc")


def test_a_class_that_is_sorted_into_halves_or_into_another_is_not_renamed(project, folder):
    for number in range(8):
        (home := folder / ("thin", "thick")[number % 2]).mkdir(exist_ok=True)
        (folder / f"ring/{number}.png").rename(home / f"{number}.png")
        (folder / f"bars/{number}.png").rename(folder / f"disc/b{number}.png")
    project = edited(project, Edit("leave out class", "bars"), Edit("rename", "ring", "hoop"))
    assert core.update(project)[0].classes == ("disc", "thick", "thin")


def test_a_file_that_cannot_be_read_is_listed_with_its_reason(project, folder):
    (folder / "disc/0.png").write_bytes(b"")
    assert ("skipped", "disc/0.png", "an empty file") in core.changes(project).rows()


def test_an_unlabelled_subfolder_is_found_however_it_is_typed(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    for typed in (folder / "ring", "set/ring", "ring/"):
        project = core.train(folder, replace(PLAIN, unlabelled=[typed]))
        assert (project.classes, project.settings.unlabelled) == (("bars", "disc"), ("ring",))
    with pytest.raises(Refusal, match="not a subfolder"):
        core.train(folder, replace(PLAIN, unlabelled=["rign"]))
    shutil.rmtree(folder / "ring")
    assert len(core.update(project)[1].missing) == 8
