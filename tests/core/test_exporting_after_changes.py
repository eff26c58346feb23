"""An export checks the files, whether or not the project has been updated."""

import json
import shutil

import numpy as np
import pytest

import core
from core import Edit, Refusal, Settings
from core.dataset.items import PARTS
from tests.core.test_boxes import coco, voc, yolo
from tests.core.test_exported_data import edited, rows_of
from tests.core.test_updating import (
    PLAIN,
    by_content,
    folder,
    project,
    put,
    renumber,
    reopened,
    swap,
    with_settings,
)

__all__ = ["folder", "project"]


def test_an_export_of_renumbered_files_puts_each_under_its_own_label(project, folder, tmp_path):
    project = edited(project, *(Edit("relabel", f"disc/{n}.png", "ring") for n in (0, 2, 4)))
    before = {content: label for content, (label, _) in by_content(project).items()}
    renumber(folder / "disc")
    swap(folder / "ring/0.png", folder / "bars/0.png")
    core.export_dataset(project, tmp_path / "out")
    files = (tmp_path / "out").rglob("*.png")  # A class with no test image has a mark.
    assert {file.read_bytes(): file.parent.name.lstrip("~") for file in files} == before
    core.export_dataset(project, tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert {(folder / row["path"]).read_bytes(): row["label"] for row in rows} == before


@pytest.mark.parametrize("taken_in", [False, True])
def test_a_missing_file_stops_no_export_and_is_listed(
    taken_in, folder, tmp_path, tiny_models, cold_cache
):
    project = core.train(folder, Settings(features="quick", max_per_class=3))
    past = np.flatnonzero(project.found.parts == PARTS.index("past the cap"))
    spare = project.found.paths[next(row for row in past if not project.is_described(row))]
    gone = {spare, project.found.paths[project.found.train[0]]}
    for path in gone:
        (folder / path).unlink()
    project = core.update(project)[0] if taken_in else project
    for notes in (
        core.export_dataset(project, tmp_path / "out"),
        core.export_dataset(project, tmp_path / "out.csv"),
    ):
        assert all(path in " ".join(notes) for path in gone)
    assert len(list((tmp_path / "out").rglob("*.png"))) == 22
    assert {r["path"] for r in rows_of(tmp_path / "out.csv") if r["split"] == "left out"} == gone
    assert spare in " ".join(core.export_model(project, tmp_path / "m.onnx", all_images=True))
    core.export_report(project, tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size


@pytest.mark.parametrize("make", [coco, voc, yolo])
def test_a_set_of_boxes_leaves_without_its_missing_photo(make, tmp_path):
    make(root := tmp_path / "set", {"train": (0, 1, 2, 3), "test": (4, 5)})
    project = core.train(root, PLAIN)
    ids = [item.id for item in project.found.items if item.label == "red"]
    project = edited(
        project, *(Edit("relabel", one, "pink") for one in ids if "1.png" in one or "2.png" in one)
    )
    next(root.rglob("1.png")).unlink()
    for number, one in enumerate((project, core.update(project)[0])):
        notes = core.export_dataset(one, out := tmp_path / f"out{number}", layout="source")
        again = core.train(out, PLAIN).found
        labels = [item.label for item in again.items]
        assert "1.png" in " ".join(notes) and not again.skipped
        assert (labels.count("pink"), labels.count("red"), labels.count("blue")) == (1, 4, 5)


def test_boxes_are_not_written_for_photos_that_have_changed_places(tmp_path):
    coco(root := tmp_path / "set", {"": range(6)})
    project = core.train(root, PLAIN)
    project = edited(project, Edit("relabel", project.found.items[0].id, "pink"))
    swap(root / "0.png", root / "1.png")
    with pytest.raises(Refusal, match="renamed or replaced"):
        core.export_dataset(project, tmp_path / "clean.json")
    core.export_dataset(core.update(project)[0], tmp_path / "clean.json")
    written = json.loads((tmp_path / "clean.json").read_text())
    assert [one["image_id"] for one in written["annotations"] if one["category_id"] == 3] == [1]


def test_vectors_stay_with_their_images_when_those_are_renumbered(folder, tmp_path):
    files = sorted(folder.glob("*/*.png"))
    before = {file.read_bytes(): file.parent.name for file in files}
    paths = [file.relative_to(tmp_path).as_posix() for file in files]
    vectors = np.random.default_rng(0).normal(size=(24, 4))
    np.savez(tmp_path / "v.npz", features=vectors, labels=list(before.values()), paths=paths)
    project = reopened(core.train(tmp_path / "v.npz"), tmp_path)
    swap(folder / "disc", folder / "ring")
    del before[files[0].read_bytes()]
    put(files[0])
    for name, one in (("first", project), ("later", with_settings(project, seed=1))):
        assert paths[0] in " ".join(core.export_dataset(one, out := tmp_path / name))
        assert {file.read_bytes(): file.parent.name for file in out.rglob("*.png")} == before


@pytest.mark.parametrize("mount_point", [False, True])
def test_a_table_is_whole_while_the_drive_is_away(mount_point, project, folder, tmp_path):
    core.export_dataset(project, tmp_path / "before.csv")
    shutil.rmtree(folder)
    if mount_point:
        folder.mkdir()
    core.export_dataset(project, tmp_path / "away.csv")
    assert rows_of(tmp_path / "away.csv") == rows_of(tmp_path / "before.csv")


def test_an_export_says_that_a_missing_image_is_back(project, folder, tmp_path):
    (folder / "disc/0.png").rename(tmp_path / "0.png")
    project = core.update(project)[0]
    (tmp_path / "0.png").rename(folder / "disc/0.png")
    notes = " ".join(core.export_dataset(project, tmp_path / "o.csv"))
    assert "has 1 image that the project has not taken in: disc/0.png" in notes
