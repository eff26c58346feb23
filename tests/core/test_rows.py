"""A row of a label file reaches its own image, or none."""

from pathlib import Path

import pytest

import core
from core import Settings
from core.dataset.readers import tables
from core.dataset.readers.lookup import Lookup
from core.project.gathering import scan
from tests.core.labelled_folders import KINDS, coco, found_in, labels_of
from tests.making import make_shapes, touch

VIDEOS = ["vid1/p0.png", "vid1/p1.png", "vid3/p0.png", "vid3/p7.png"]
PARTS = ["train/1.png", "train/2.png", "test/1.png"]
HEAP = ["images/a.png", "images/b.png", "images/c.png"]

# The images, the label file's folder, and what each of its names must reach.
CASES = {
    "an absent folder": (
        VIDEOS[:2],
        "",
        {"vid1/p0.png": VIDEOS[0], "vid2/p0.png": None, "vid2/p1.png": None},
    ),
    "only an absent folder": (VIDEOS[:2], "", {"vid2/p0.png": None, "vid2/p1.png": None}),
    "an absent folder of another machine": (
        VIDEOS[:2],
        "",
        {"D:\\v\\vid1\\p0.png": VIDEOS[0], "D:\\v\\vid2\\p1.png": None},
    ),
    "an absent folder higher up": (
        ["a/left/0.png", "a/left/1.png"],
        "",
        {"a/left/0.png": "a/left/0.png", "b/left/1.png": None},
    ),
    "a new folder": (["red/IMG_0.png", "blue/IMG_1.png"], "", {"new/IMG_0.png": None}),
    "a new folder above": (
        ["red/0.png", "red/1.png"],
        "",
        {"red/0.png": "red/0.png", "new/red/1.png": None},
    ),
    "a new folder above, on another machine": (
        ["red/0.png", "red/1.png"],
        "",
        {"/u/old/red/1.png": None, "/u/red/0.png": "red/0.png"},
    ),
    "two other machines": (
        ["red/0.png", "red/1.png"],
        "",
        {"/u/red/1.png": "red/1.png", "D:/v/red/0.png": "red/0.png"},
    ),
    "recordings among photos": (["3.png", "4.png"], "", {"3.png": "3.png", "4.MP4": None}),
    "recordings, drawn": (["3.png", "4.png"], "", {"3.wav": "3.png", "4.wav": "4.png"}),
    "another part": (PARTS[:2], "", {"test/1.png": None, "test/2.png": None}),
    "a path that is also a name": (
        ["x.png", "more/x.png"],
        "",
        {"x.png": "x.png", "more/x.png": "more/x.png"},
    ),
    "the same from a folder of tables": (["x.png", "more/x.png"], "meta", {"x.png": "x.png"}),
    "the same from outside": (["x.png", "more/x.png"], "/tables", {"x.png": "x.png", "X": "x.png"}),
    "a table among its images": (VIDEOS, "vid3", {"p0.png": "vid3/p0.png", "p1.png": None}),
    "a table whose images have gone": (VIDEOS[:2], "vid2", {"p0.png": None}),
    "a table beside its images": (
        VIDEOS,
        "vid3/labels",
        {"p0": "vid3/p0.png", "../p7.png": "vid3/p7.png"},
    ),
    "names that are ids": (["a/1.png", "b/2.png"], "a", {"1.png": "a/1.png", "2.png": "b/2.png"}),
    "namesakes": (VIDEOS, "", {"p0.png": None, "p1.png": "vid1/p1.png"}),
    "another ending, and its own": (["a.png"], "", {"a.png": "a.png", "a.jpg": None}),
    "a dot that begins no ending": (
        ["v1.png", "v1.1.png"],
        "",
        {"v1.1": "v1.1.png", "v1.10": None},
    ),
    "the set's own name": (
        ["0.png", "1.png"],
        "",
        {"pets/0.png": "0.png", "zoo/0.png": None, "zoo/1.png": None},
    ),
    "two sets of one shape": (
        HEAP,
        "",
        {"/x/pets/images/a.png": HEAP[0], "/x/zoo/images/a.png": None, "/x/zoo/images/b.png": None},
    ),
    "a renamed folder": (HEAP, "", {"data/a.png": HEAP[0], "data/b.png": HEAP[1]}),
    "a whole set, sorted since": (
        ["cat/a.png", "dog/b.png"],
        "",
        {"/old/a.png": "cat/a.png", "/old/b.png": "dog/b.png"},
    ),
    "two folders poured into one": (
        HEAP,
        "",
        {"x/a.png": None, "y/a.png": None, "y/b.png": HEAP[1]},
    ),
    "addresses": (
        ["red/a b.png", "red/c.png"],
        "",
        {
            "https://example.org/red/a%20b.png?size=2": "red/a b.png",
            "/data/local-files/?d=red/c.png": "red/c.png",
        },
    ),
    "names that begin as uploads do": (
        ["a/0a1b2c3d-63f0-cd0e.png", "a/9f8e7d6c-c.png", "a/c.png"],
        "",
        {
            "0a1b2c3d-63f0-cd0e": "a/0a1b2c3d-63f0-cd0e.png",
            "/upload/3/9f8e7d6c-c.png": "a/9f8e7d6c-c.png",
        },
    ),
    "uploads": (
        ["red/a (1).png", "red/b.png", "red/c.png"],
        "",
        {
            "/data/upload/3/12345678-a_1.png": "red/a (1).png",
            "20240102-b.png": None,
            "/data/upload/3/0a1b2c3d-c.png": None,
            "/data/upload/3/9f8e7d6c-c.png": None,
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_name_reaches_only_its_own_image(case):
    images, near, wanted = CASES[case]
    assert Lookup(Path("/sets/pets"), images).find([*wanted], near) == [*wanted.values()]


@pytest.mark.parametrize("form", ["i{}.png", "I{}", "c/i{}", "C:\\x\\c\\i{}.png", "C/i{}.JPG"])
def test_a_long_list_gives_what_a_short_one_does(form):
    images = [f"c/i{n}.png" for n in range(2_000)] + ["d/other.png"]
    names = [form.format(n) for n in range(1, 2_100)]
    assert Lookup(Path("/sets"), images).find(names) == images[1:2_000] + [None] * 100


def test_a_row_s_part_tells_namesakes_apart(tmp_path):
    touch(tmp_path, *PARTS)
    rows = "file,label,split\n1.png,a,train\n2.png,b,train\n1.png,b,testing\n2.png,a,testing\n"
    (tmp_path / "labels.csv").write_text(rows)
    found = scan(tmp_path)
    assert {i.path: i.label for i in found.items} == dict(zip(PARTS, "abb", strict=True))
    assert [one.path for one in found.skipped] == ["2.png"]


OWN = {"1.png": "a", "2.png": "b"}
OTHERS = {"1.png": "b", "2.png": "b", "3.png": "a"}


def table(rows, heading="file,label", end=""):
    return "".join([f"{heading}\n", *(f"{name},{label}{end}\n" for name, label in rows.items())])


def boxes(rows):
    return coco({name: KINDS[label == "a"] for name, label in rows.items()})


ABSENT = {
    "val": ("train", {"train.csv": table(OWN), "val.csv": table(OTHERS)}),
    "train": ("test", {"train.csv": table(OTHERS), "test.csv": table(OWN)}),
    "a list": ("train", {"train.csv": table(OWN), "test.csv": "file\n1.png\n"}),
    "rows": (
        "train",
        {"t.csv": table(OTHERS, "file,label,split", ",test") + table(OWN, "", ",train")},
    ),
    "site": ("north", {"north/labels.csv": table(OWN), "east/labels.csv": table(OTHERS)}),
    "COCO's train": ("val", {"train.json": boxes(OTHERS), "val.json": boxes(OWN)}),
    "COCO's val": ("train", {"train.json": boxes(OWN), "val.json": boxes(OTHERS)}),
}


@pytest.mark.parametrize("absent", ABSENT)
def test_labels_of_absent_images_do_not_land_on_their_namesakes(absent, tmp_path):
    folder, files = ABSENT[absent]
    found = found_in(tmp_path, [f"{folder}/{name}" for name in OTHERS], files)
    first, second = ("deer", "fox") if "COCO" in absent else "ab"
    assert labels_of(found) == {f"{folder}/1.png": first, f"{folder}/2.png": second}
    assert len({item.part for item in found.labelled}) == 1


def test_a_table_of_training_labels_does_not_label_the_test_folder(tmp_path):
    assert not found_in(tmp_path, ["test/1.png", "test/2.png"], {"train.csv": table(OWN)}).labelled


def test_a_list_may_hold_out_images_of_the_training_folder(tmp_path):
    files = {"train.csv": table(OWN), "val.csv": table({"3.png": "a"})}
    found = found_in(tmp_path, [f"train/{name}" for name in OTHERS], files)
    assert [item.part for item in found.labelled] == ["train", "train", "val"]


def test_a_row_about_a_folder_that_is_set_aside_reaches_no_other(tmp_path):
    touch(tmp_path, *HEAP, "inbox/a.png")
    (tmp_path / "labels.csv").write_text("file,label\ninbox/a.png,x\n")
    assert not scan(tmp_path, Settings(unlabelled=["inbox"]), to_train=False).labelled


def test_a_file_that_is_called_as_the_heading_is(tmp_path):
    touch(tmp_path, *(f"s{n}/image.png" for n in range(4)))
    rows = "".join(f"s{n}/image.png,{'ab'[n % 2]}\n" for n in range(4))
    (tmp_path / "t.csv").write_text(f"image,label\n{rows}")
    found = scan(tmp_path)
    assert found.counts == {"a": 2, "b": 2} and not found.skipped


def test_only_a_table_that_is_given_brings_images_from_outside_and_never_other_files(tmp_path):
    root = make_shapes(tmp_path / "set", ("disc", "bars"), 4)
    touch(tmp_path, "private/photo.png")
    (tmp_path / "private/keys.txt").write_text("secret")
    rows = [f"{p.relative_to(root).as_posix()},{p.parent.name}s,,," for p in root.rglob("*.png")]
    rows = [row.replace("discs", "round") for row in rows]
    outside = ["../private/photo.png", "../private/keys.txt", str(tmp_path / "private/keys.txt")]
    rows += [f"{path},round,left out,," for path in outside]
    (root / "t.csv").write_text("\n".join(["path,label,split,groups,original_label", *rows]))
    unasked = scan(root)
    assert unasked.source == "table" and len(unasked.items) == 8
    assert dict(unasked.skipped)[outside[0]] == tables.OUTSIDE
    core.export_dataset(core.train(root, Settings(features="colour")), tmp_path / "out")
    assert not [p for p in (tmp_path / "out").rglob("*") if p.stem in ("photo", "keys")]
    given = scan(root, Settings(labels="t.csv"))
    assert [item.path for item in given.items[8:]] == outside[:1]
