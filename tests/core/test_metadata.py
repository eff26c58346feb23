"""What items hold besides labels: where it comes from, and that it lasts."""

import csv
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

import core
from core import Progress, Refusal, Settings
from core.curation.browsing import Filter, listed
from core.dataset.metadata import Column
from tests.core.labelled_folders import LABELS, SORTED, found_in, lines
from tests.making import drawing

KINDS = ("disc", "bars", "cross")
COLOUR = Settings(features="colour")
AWKWARD = {"label": "=1+1", "source": 'é, "x"', "width": "007", "class": "NA b", "xmin": "3"}


def survey(root, more=lambda n: {}, count=48):
    """Four sites in one folder, and a haul with no labels."""
    rows = []
    for n in range(count + 6):
        path = f"{'reference' if n < count else 'haul'}/{n}.png"
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        drawing(KINDS[n % 3], n).save(root / path)
        site = "ABCD"[n % 4] if n < count else "E"
        rows.append({"file": path, "kind": KINDS[n % 3] * (n < count), "site": site} | more(n))
    with (root / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    return root


def trained(root, **more):
    return core.train(root, Settings(features="colour", label_column="kind", **more))


def cells(found):
    columns = {name: found.metadata.cells(name) for name in found.metadata}
    return {
        item.digest: {name: own[row] for name, own in columns.items() if own[row]}
        for row, item in enumerate(found.items)
    }


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_metadata_survives_saving_updating_and_the_table(tmp_path):
    project = trained(root := survey(tmp_path / "set", lambda _: AWKWARD))
    before = cells(project.found)
    waiting = project.found.items[project.found.unlabelled[0]]
    assert before[waiting.digest] == AWKWARD | {"site": "E", "subfolder": "haul"}

    project.save(tmp_path / "p.taxo")
    project = core.load(tmp_path / "p.taxo")
    assert cells(project.found) == before
    drawing("disc", 999).save(root / "haul/new.png")
    project, changes = core.update(project)
    assert changes.added == ["haul/new.png"] and before.items() < cells(project.found).items()

    core.export_dataset(project, table := tmp_path / "t.csv")
    assert {"site", "class", "metadata:label", "metadata:width"} < rows_of(table)[0].keys()
    again = core.train(root, Settings(features="colour", labels=table))
    assert cells(again.found) == cells(project.found) and again.classes == project.classes
    found = core.label_changes(project, table)
    assert not found and not found.notes


def test_a_folder_export_keeps_the_metadata_in_its_manifest(tmp_path):
    project = trained(survey(tmp_path / "set"))
    core.export_dataset(project, tmp_path / "out")
    assert cells(core.train(tmp_path / "out", COLOUR).found) == cells(project.found)


def test_an_update_follows_the_table(tmp_path):
    project = trained(root := survey(tmp_path))
    (root / "labels.csv").write_text((root / "labels.csv").read_text().replace(",E", ",F"))
    later, changes = core.update(project)
    assert changes and later.found.metadata["site"].values == [*"ABCDF"]


def test_predictions_and_findings_carry_it_and_can_be_filled_in(tmp_path):
    project = trained(survey(tmp_path / "set"))
    core.export_predictions(project, tmp_path / "p.csv")
    assert {row["site"] for row in rows_of(tmp_path / "p.csv")} == {"E"}
    asked = core.finding(project, "spot-check")
    assert asked.columns == ("Image", "site", "subfolder") and asked.rows[0][1:] == ("E", "haul")
    answers = [",".join([*row, "bars"]) for row in asked.rows]
    (tmp_path / "a.csv").write_text("\n".join(["Image,site,subfolder,what it is", *answers]))
    later = core.label(project, tmp_path / "a.csv")[0]
    assert [edit.into for edit in later.annotations.edits] == ["bars"] * 6


@pytest.mark.parametrize("heading", ["file,site", "file;site"])
def test_a_table_beside_class_folders_gives_its_columns(tmp_path, heading):
    table = lines("{name}" + heading[4] + "s{held}", SORTED, heading)
    found = found_in(tmp_path, SORTED, {"where.csv": table})
    assert found.source == "folders" and list(found.metadata) == ["site"]
    assert tmp_path / "where.csv" in set(found.files())


def test_an_unlabelled_subfolder_gets_metadata_from_any_table(tmp_path):
    table = lines("{path},{label},s{held}", LABELS, "file,label,site") + "new/a.png,,s7\n"
    files = {"labels.csv": table, "new/log.csv": "image,depth\nb.png,40\n"}
    found = found_in(tmp_path, [*LABELS, "new/a.png", "new/b.png"], files, unlabelled=["new"])
    assert [item.metadata for item in found.items[-2:]] == [(("site", "s7"),), (("depth", "40"),)]
    assert not found.skipped


def test_groups_that_differ_within_a_class_are_metadata(tmp_path):
    patients = lines("{path},{label},p{n}", LABELS, "file,label,groups")
    found = found_in(tmp_path, LABELS, {"labels.csv": patients})
    assert not any(found.parents.values()) and len(found.metadata["groups"].values) == 8
    true = lines("{path},{label},g{code}", LABELS, "file,label,groups")
    found = found_in(tmp_path, LABELS, {"labels.csv": true})
    assert found.parents == {"fox": ("g0",), "deer": ("g1",)} and "groups" not in found.metadata


@pytest.mark.parametrize("name", ["stage", "dataset", "family"])
@pytest.mark.parametrize("images", [LABELS, SORTED], ids=["as labels", "beside folders"])
def test_a_column_that_only_sounds_like_a_split_or_a_rank_is_metadata(tmp_path, name, images):
    table = lines("{path},{label},x{held}", images, f"file,label,{name}")
    found = found_in(tmp_path, images, {"labels.csv": table})
    assert found.metadata[name].values == ["x0", "x1"] and not any(found.parents.values())


def test_an_import_says_that_it_changes_no_metadata(tmp_path):
    project = trained(survey(tmp_path / "set"))
    (tmp_path / "t.csv").write_text("path,label,site\nreference/0.png,disc,Z\n")
    assert "Changes to site are not" in core.label_changes(project, tmp_path / "t.csv").notes[0]


def test_an_import_takes_no_patients_for_groups(tmp_path):
    project = trained(survey(tmp_path / "set"))
    rows = [f"reference/{n}.png,{KINDS[n % 3]},p{n}" for n in range(9)]
    (tmp_path / "t.csv").write_text("\n".join(["path,label,groups", *rows]))
    assert not core.label(project, tmp_path / "t.csv")[0].annotations.groups


@pytest.mark.parametrize(
    "paths, subfolders",
    [
        (["pets/cat/1", "pets/dog/1", "wild/fox/1"], ["", "", ""]),
        (["train/pets/cat/1", "train/dog/1", "test/pets/cat/1"], ["test", "train", "train"]),
        (["a/cat/1", "a/dog/1", "b/cat/1"], ["a", "a", "b"]),
    ],
)
def test_the_subfolder_is_without_the_classes_and_their_groups(tmp_path, paths, subfolders):
    found = found_in(tmp_path, [f"{path}.png" for path in paths], {})
    assert list(found.metadata.cells("subfolder")) == subfolders


def test_the_capture_time_is_read_once_and_kept(shapes, tmp_path):
    root = shutil.copytree(shapes, tmp_path / "set")
    for path, told in (
        (root / "round/disc/a.jpg", "2024:05:01 09:30:00"),
        (tmp_path / "b.jpg", "2025:01:02 03:04:05"),
        (root / "round/disc/c.jpg", "0000:00:00 00:00:00"),
    ):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = told
        drawing("disc", ord(path.stem)).save(path, exif=exif)
    project = core.add(core.train(root, COLOUR), tmp_path / "b.jpg")[0]
    drawing("disc", 7).save(root / "round/disc/d.png")
    metadata = core.update(project)[0].found.metadata
    assert metadata["capture_time"].values == ["2024-05-01 09:30:00", "2025-01-02 03:04:05"]
    assert metadata["capture_day"].values == ["2024-05-01", "2025-01-02"]


def test_numbers_sort_by_size_and_measurements_fall_into_ranges():
    assert Column.of("n", ["10", "-2", "", "1.5"]).values == ["-2", "1.5", "10"]
    hauls = Column.of("haul", [str(n % 40) for n in range(400)])
    depths = Column.of("depth", ["", *(f"{n}.5" for n in range(80))]).coarse
    assert hauls.coarse is hauls and depths.values[0] == "0.5 to 9.5"
    assert np.bincount(depths.codes + 1).tolist() == [1] + [10] * 8


def test_the_grid_sorts_and_filters_by_a_column(tmp_path):
    project = trained(survey(tmp_path))

    def listing(**criteria):
        return listed(project, project.revision(), None, None, Filter(**criteria), Progress())

    assert [one.title for one in listing(column="site").sections] == [f"site: {s}" for s in "ABCDE"]
    assert listing(column="site", value="E").rows.tolist() == project.found.unlabelled.tolist()


def test_a_failing_camera_is_first_in_its_finding(tmp_path):
    random, labels = np.random.default_rng(0), np.arange(400) % 4
    cameras = random.integers(5, size=400)
    points = 4 * np.eye(4)[labels] * (cameras != 3)[:, None] + random.normal(size=(400, 4))
    np.savez(tmp_path / "v.npz", features=points, paths=[f"{n}.png" for n in range(400)])
    rows = (f"{n}.png,k{labels[n]},cam{cameras[n]},{n % 7}" for n in range(400))
    (tmp_path / "t.csv").write_text("\n".join(["file,label,camera,day", *rows]))
    project = core.train(tmp_path / "v.npz", Settings(labels=tmp_path / "t.csv"))
    worst = core.finding(project, "metadata").records()[0]
    assert worst["value"] == "cam3" and worst["accuracy"] < 0.5 < 0.9 < worst["elsewhere"]
    assert worst["images"] == np.sum(cameras == 3)
    assert {row[0] for row in core.finding(project, "metadata", by="Day").rows} == {"day"}
    with pytest.raises(Refusal, match=r"no column 'lens'.*camera, day"):
        core.finding(project, "metadata", by="lens")
