"""A save overwrites nobody's work, and tells nothing of the computer that it was made on."""

import io
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from PIL import Image

import core
from core import Choice, Edit, Progress, Refusal
from core.dataset.covers import cover_from
from tests.core.test_exported_data import edited
from tests.core.test_updating import PLAIN, put
from tests.making import drawing, make_shapes

ONE, OTHER = Edit("relabel", "disc/0.png", "ring"), Edit("leave out image", "ring/1.png")


@pytest.fixture
def file(tmp_path):
    core.train(make_shapes(tmp_path / "set", ["disc", "ring"], 6), PLAIN).save(tmp_path / "p.taxo")
    return tmp_path / "p.taxo"


def inflated(file):
    with zipfile.ZipFile(file) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_a_project_is_a_value_but_for_its_choice(file, tmp_path):
    project = core.load(file)
    before = project.found, project.annotations, project.collection.features.rows.tolist()
    put(tmp_path / "set/disc/new.png")
    core.add(project, put(tmp_path / "new.png", 1))
    core.retrain(project, [ONE]), core.update(project), edited(project, OTHER)
    assert (project.found, project.annotations, project.collection.features.rows.tolist()) == before
    project.choice = Choice("flat")
    with pytest.raises(AttributeError):
        project.annotations = edited(project, ONE).annotations


def test_a_file_that_another_has_saved_meanwhile_is_not_overwritten(file):
    mine, theirs = edited(core.load(file), ONE), edited(core.load(file), OTHER)
    theirs.save(file)
    theirs.save(file)
    with pytest.raises(Refusal, match="changed by another window or program"):
        mine.save(file)
    assert core.load(file).annotations.edits == (OTHER,)
    mine.save(file, replace=True)
    assert core.load(file).annotations.edits == (ONE,)


def test_nor_one_that_is_saved_while_this_save_is_under_way(file):
    mine, theirs = edited(core.load(file), ONE), [edited(core.load(file), OTHER)]
    with pytest.raises(Refusal, match="changed by another"):
        mine.save(file, progress=Progress(lambda *_: theirs and theirs.pop().save(file)))
    assert core.load(file).annotations.edits == (OTHER,)


def test_a_fresh_project_takes_the_place_only_of_one_that_holds_no_work(file, tmp_path):
    core.train(tmp_path / "set", PLAIN).save(file)
    edited(core.load(file), ONE).save(file)
    with pytest.raises(Refusal, match="holds work that this project lacks"):
        core.train(tmp_path / "set", PLAIN).save(file)
    core.retrain(core.train(tmp_path / "set", PLAIN), [ONE, OTHER]).save(file)
    assert core.load(file).annotations.edits == (ONE, OTHER)


def test_images_that_are_added_during_a_save_do_not_spoil_it(file, tmp_path):
    project, seeds = core.load(file), iter(range(1000))

    def add_one(*_):
        seed = next(seeds)
        pool.submit(core.add, project, put(tmp_path / f"{seed}.png", seed)).result()

    with ThreadPoolExecutor(1) as pool:
        project.save(tmp_path / "q.taxo", progress=Progress(add_one))
    assert next(seeds) > 0
    assert core.load(tmp_path / "q.taxo").vector(11).reals.shape == project.vector(11).reals.shape
    assert core.load(tmp_path / "q.taxo").found.paths == project.found.paths


def test_an_open_project_that_is_copied_over_can_be_saved_elsewhere(file, shapes_file, tmp_path):
    pictures = list(map(core.load(file).thumbnail, range(12)))
    project = edited(core.load(file), ONE)
    shutil.copyfile(shapes_file, file)  # Into the same file, as cp does.
    project.save(tmp_path / "q.taxo")
    again = core.load(tmp_path / "q.taxo")
    assert list(map(again.thumbnail, range(12))) == pictures
    assert core.retrain(again, [ONE]).classes == ("disc", "ring")
    with pytest.raises(Refusal, match="changed by another"):
        project.save(file)


def test_a_shared_project_tells_neither_where_its_owner_lives_nor_a_photos_comment(
    tmp_path, monkeypatch
):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home := tmp_path / "own-home"))
    photos = home / "secret-client" / "photos"
    for number in range(12):
        (photos / (name := ("disc", "ring")[number % 2])).mkdir(parents=True, exist_ok=True)
        drawing(name, number).save(photos / name / f"{number}.jpg", comment="secret words")
    lines = [f"{f.parent.name}/{f.name},{f.parent.name}" for f in photos.glob("*/*")]
    lines += [f"{home}/secret-client/gone.jpg,disc"]
    (table := home / "labels.csv").write_text("\n".join(["path,label", *lines]))
    project = core.train(photos, replace(PLAIN, labels=table))
    project = core.add(project, added := put(home / "secret-trip" / "phone" / "0.png"))[0]
    project = edited(
        project,
        Edit("relabel", project.found.items[-1].id, "ring"),
        covers={"disc": cover_from(photos / "disc/0.jpg", None)},
    )
    (tmp_path / "outbox").mkdir()
    project.save(file := tmp_path / "outbox/p.taxo")
    for private in (b"secret", b"own-home", bytes(tmp_path)):
        assert private not in inflated(file)
    again = core.load(file)
    assert Image.open(io.BytesIO(again.thumbnail(0))).size
    assert again.found.file(12).samefile(added) and again.revision().labels[12] == "ring"
    assert not core.changes(again)


def test_an_old_projects_thumbnails_lose_their_comments_when_it_is_saved(file):
    drawing("disc", 0).save(jpeg := io.BytesIO(), "JPEG", comment="secret words")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.dataset.thumbnails.Thumbnails.get", lambda *_: jpeg.getvalue())
        edited(core.load(file), covers={"disc": jpeg.getvalue()}).save(file)
    assert inflated(file).count(b"secret") == 13
    core.load(file).save(file)
    assert b"secret" not in inflated(file)
    assert (
        Image.open(io.BytesIO(core.load(file).thumbnail(0))).tobytes() == Image.open(jpeg).tobytes()
    )


def test_a_project_finds_its_folder_when_it_moves_with_it_or_alone(file, tmp_path, monkeypatch):
    (tmp_path / "far/down").mkdir(parents=True)
    alone = shutil.copy(file, tmp_path / "far/down")
    assert core.load(alone).found.root == tmp_path / "set"
    monkeypatch.setenv("TAXONOMY_EXPLORER_DATA", str(tmp_path / "another computer"))
    for name in ("set", "p.taxo"):
        shutil.move(tmp_path / name, tmp_path / "far")
    assert not core.changes(core.load(tmp_path / "far/p.taxo"))
    with pytest.raises(Refusal, match="say where the folder is now"):
        core.changes(core.load(alone))
    assert not core.changes(core.load(alone), tmp_path / "far/set")


def test_a_project_whose_folder_is_away_does_not_take_its_backups(file, tmp_path):
    backup = shutil.copytree(tmp_path / "set", tmp_path / "backup/set").with_name("p.taxo")
    core.load(shutil.copy(file, backup)).save(backup)
    shutil.rmtree(tmp_path / "set")
    assert core.load(file).found.root == tmp_path / "set"
