"""The data set as it leaves: a table, folders, or its own form."""

import csv
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image

import core
from core import Cancelled, Edit, Progress, Refusal, Settings
from core.dataset.items import PARTS
from core.dataset.split import split
from core.exports.dataset.file_names import legal
from core.project.gathering import scan
from tests.core.test_boxes import THINGS, voc
from tests.making import SHAPES, blobs, drawing, is_link, make_shapes, symlink

PLAIN = Settings(features="colour")
NAMES = ["-1", "=SUM(A1)", "'=x", "007", "7.0", "NaN", "a,b", 'say "no"', "a/b", "a_b", "A_B", "猫"]
NAMES += ["..", "../../out", "CON", "nul.txt", "dot.", "a;b", "two\nlines", "100%2F", "x" * 300]
EDITS = (
    Edit("relabel", "round/disc/0.png", "ring"),
    Edit("leave out image", "round/disc/1.png"),
    Edit("rename", "bars", "=SUM(A1)"),
    Edit("merge", "oval", "dots"),
)


def edited(project, *edits, **others):
    return project.annotated(replace(project.annotations, edits=edits, **others))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def essence(dataset):
    """Each item's label, part and groups."""
    labels = map(dataset.label_of, range(len(dataset.items)))
    return {
        item.id: (label, PARTS[part], dataset.groups.get(label, ()) if part < 3 else ())
        for item, label, part in zip(dataset.items, labels, dataset.parts, strict=True)
    }


def reopened(root, table):
    given = Settings(labels=table)
    return split(scan(root, given), given)


def files_under(root):
    return {f.relative_to(root).as_posix(): f.read_bytes() for f in root.rglob("*") if f.is_file()}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    root = make_shapes(tmp_path_factory.mktemp("small") / "set", SHAPES[2:6], 5)
    for name in ("loose.png", " padded, and odd.png", "-1.png", "label.png"):
        drawing("disc", len(name)).save(root / name)
    drawing("ring", 1).save(root.parent / "added.png")
    return core.add(core.train(root, PLAIN), root.parent / "added.png")[0]


@settings(max_examples=60)
@given(data=st.data())
@pytest.mark.heavy
def test_edit_export_and_open_give_the_same_collection(data, small, tmp_path_factory):
    images = st.sampled_from([item.id for item in small.dataset.items])
    classes = st.sampled_from(small.classes)
    names = st.sampled_from([*NAMES, *small.classes]) | st.text(min_size=1, max_size=6)
    edits = st.one_of(
        st.builds(Edit, st.sampled_from(["relabel", "accept"]), images, names),
        st.builds(Edit, st.just("leave out image"), images),
        st.builds(Edit, st.sampled_from(["merge", "rename"]), classes, names),
        st.builds(Edit, st.just("leave out class"), classes),
    )
    groups = st.dictionaries(
        classes, st.lists(st.sampled_from([*NAMES, " a "]), max_size=2).map(tuple)
    )
    try:
        project = edited(small, *data.draw(st.lists(edits, max_size=8)), groups=data.draw(groups))
    except Refusal:
        assume(False)
    revision, table = project.revision(), tmp_path_factory.getbasetemp() / "same.csv"
    core.export_dataset(project, table)
    expected = replace(revision.dataset(), groups=revision.grouped(project.annotations.groups))
    assert essence(reopened(project.dataset.root, table)) == essence(expected)


def test_the_table_has_every_image_and_says_whose_each_label_is(shapes, tmp_path):
    drawing("ring", 0).save(tmp_path / "new.png")
    drawing("ring", 1).save(tmp_path / "waiting.png")
    capped = replace(PLAIN, max_per_class=4, group_bursts=False)
    project = core.add(core.train(shapes, capped), tmp_path)[0]
    new, waiting = project.dataset.paths[-2:]
    core.export_dataset(edited(project, *EDITS, Edit("accept", new, "ring")), tmp_path / "t.csv")
    sealed = [row for row in rows_of(tmp_path / "t.csv") if row.pop("as_exported")]
    assert {row.pop("subfolder") for row in sealed} == {"", tmp_path.name}
    rows = {row.pop("path"): tuple(row.values()) for row in sealed}
    assert len(rows) == 98 and sum(project.dataset.capped.values()) == 32
    assert {row[1] for row in rows.values()} == {"train", "test", "left out", "unlabelled"}
    assert rows["round/disc/0.png"][2:] == ("round", "disc", "user")
    assert rows["round/disc/1.png"] == ("disc", "left out", "round", "disc", "source")
    assert rows[new] == ("ring", "train", "round", "", "model")
    assert rows[waiting] == ("", "unlabelled", "", "", "")

    core.export_dataset(edited(project), tmp_path / "t.csv")
    again = core.train(shapes, replace(capped, labels=tmp_path / "t.csv"))
    assert essence(again.dataset) == essence(project.dataset)


def test_a_val_that_stood_in_for_the_test_set_goes_back_as_val(tmp_path):
    make_shapes(tmp_path / "set", ["train/disc", "train/ring", "val/disc", "val/ring"], 3)
    core.export_dataset(core.train(tmp_path / "set", PLAIN), tmp_path / "t.csv")
    assert all(row["path"].startswith(row["split"]) for row in rows_of(tmp_path / "t.csv"))


def test_vectors_leave_as_a_table_that_labels_them_again(tmp_path):
    features, labels = blobs(3, 8)
    np.savez(file := tmp_path / "set.npz", features=features, labels=labels - 1)
    project = core.retrain(core.train(file), [Edit("relabel", "set.npz[9]", "-1")])
    core.export_dataset(project, tmp_path / "t.csv")
    assert essence(reopened(file, tmp_path / "t.csv")) == essence(project.dataset)
    with pytest.raises(Refusal, match=r"Export a \.csv"):
        core.export_dataset(project, tmp_path / "folders")


def test_hugging_face_reads_the_folders_with_the_edited_labels(
    project, shapes, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    core.export_dataset(project := edited(project, *EDITS), tmp_path / "out")
    loaded = datasets.load_dataset(
        "imagefolder", data_dir=str(tmp_path / "out"), cache_dir=str(tmp_path / "hub")
    ).cast_column("image", datasets.Image(decode=False))
    theirs = {
        Path(row["image"]["path"]).read_bytes(): (part, own.features["label"].names[row["label"]])
        for part, own in loaded.items()
        for row in own
    }
    ours = project.revision().dataset()
    assert theirs == {
        ours.file(row).read_bytes(): (PARTS[ours.parts[row]], ours.label_of(row))
        for row in ours.used
    }
    assert (tmp_path / "out/left_out/1.png").read_bytes() == (shapes / EDITS[1].target).read_bytes()
    assert essence(split(scan(tmp_path / "out"), Settings())).keys() == {
        row["path"] for row in rows_of(tmp_path / "out/manifest.csv")
    }


@pytest.mark.parametrize("layout", ["classes", "groups"])
def test_any_name_gives_its_own_legal_folder_and_the_manifest_has_it_exactly(
    layout, project, tmp_path
):
    ids = (project.dataset.items[row].id for row in project.dataset.train[::2])
    edits = [Edit("relabel", image, name) for image, name in zip(ids, NAMES, strict=False)]
    groups = {"disc": ("..", "a/b"), "a_b": ("CON",), "ring": ("A_B",)}
    core.export_dataset(edited(project, *edits, groups=groups), tmp_path / "out", layout=layout)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    again = reopened(tmp_path / "out", tmp_path / "out/manifest.csv")
    assert set(again.classes) == {*NAMES, *project.classes} and again.groups["disc"] == (
        "..",
        "a/b",
    )
    homes = {(again.label_of(row), str(again.file(row).parent).lower()) for row in again.train}
    assert len(homes) == len({home for _, home in homes}) == len(again.classes)
    assert len(files_under(tmp_path / "out")) == 97
    for name in (path.name for path in (tmp_path / "out").rglob("*")):
        assert (
            not re.search(r'[<>:"\\|?*\n]|^\.|[. ]$|^(con|nul)(\.|$)', name, re.I)
            and len(name) < 120
        )
    assert (tmp_path / "out/train/straight/cross").is_dir() == (layout == "groups")
    assert legal("plain name-1") == "plain name-1"


def test_images_are_linked_on_request_and_given_the_ending_that_they_lack(tmp_path):
    root = make_shapes(tmp_path / "set", ["a", "b"], 3)
    (root / "a/0.png").rename(root / "a/bare")
    core.export_dataset(core.train(root, PLAIN), tmp_path / "out", link=True)
    links = {file.name: file for file in (tmp_path / "out").glob("*/a/*")}
    sources = {"bare.png": "a/bare", "1.png": "a/1.png", "2.png": "a/2.png"}
    assert links.keys() == sources.keys() and all(map(is_link, links.values()))
    assert all(links[name].samefile(root / source) for name, source in sources.items())


def test_a_folder_is_written_whole_or_not_at_all_and_never_into_the_source(tmp_path):
    root = make_shapes(tmp_path / "set", ["a", "b"], 3)
    symlink(root / "c", make_shapes(tmp_path / "elsewhere", ["ring"], 3) / "ring")
    symlink(tmp_path / "alias", root)
    (tmp_path / "empty").mkdir()
    project, before = core.train(root, PLAIN), set(tmp_path.rglob("*"))
    for target in ("set/out", "set", "alias/a/out", "elsewhere/ring/out"):
        with pytest.raises(Refusal, match="among the project's own images"):
            core.export_dataset(project, tmp_path / target)
    with pytest.raises(Refusal, match="already holds something"):
        core.export_dataset(project, tmp_path / "elsewhere")
    for target in ("new", "empty"):
        stop = Progress(lambda stage, done, _: done == 4 and stop.cancel())  # noqa: B023
        with pytest.raises(Cancelled):
            core.export_dataset(project, tmp_path / target, progress=stop)
    assert set(tmp_path.rglob("*")) == before
    core.export_dataset(project, tmp_path / "empty")
    assert sorted(os.listdir(tmp_path / "empty")) == ["manifest.csv", "test", "train"]  # noqa: PTH208
    pull = Progress(
        lambda stage, *_: stage == "Writing images" and (root / "c/2.png").unlink(missing_ok=True),
        jobs=1,
    )
    with pytest.raises(Refusal, match=r"2\.png"):
        core.export_dataset(project, tmp_path / "new", progress=pull)
    assert not (tmp_path / "new").exists()


def with_edited_boxes(make, root):
    make(root, {"train": (0, 1, 2, 3), "test": (4, 5)})
    project = core.train(root, PLAIN)
    ids = [project.dataset.items[row].id for row in project.dataset.train]
    edits = Edit("relabel", ids[0], "no: 猫"), Edit("leave out image", ids[3])
    return edited(project, *edits, Edit("rename", "blue", "navy & co"))


def test_boxes_become_crops_and_come_back_from_the_table(tmp_path):
    project = with_edited_boxes(voc, tmp_path / "set")
    core.export_dataset(project, tmp_path / "out")
    crops = [Image.open(file) for file in (tmp_path / "out").glob("t*/red/*")]
    assert [(c.size, c.getcolors()) for c in crops] == [
        (THINGS["red"][2:], [(1200, (255, 0, 0))])
    ] * 5
    core.export_dataset(project, tmp_path / "t.csv")
    expected = essence(project.revision().dataset())
    assert essence(reopened(tmp_path / "set", tmp_path / "t.csv")) == expected
