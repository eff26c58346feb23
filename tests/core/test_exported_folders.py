"""A folder export, as torchvision, Keras and Hugging Face read it with their plainest calls."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

import core
from core import Edit
from core.dataset.decode import decode
from core.dataset.items import PARTS, Item, digest_of
from tests.core.test_decode import CLEAN, VARIANTS, gap, stored
from tests.core.test_exported_data import PLAIN, edited, essence, files_under, reopened, rows_of
from tests.core.test_pictures import PHOTO, SRGB, UNTIDY_PNGS, png_with
from tests.making import is_link, touch

MISLEADING = ["train", "Train", "test tube", "dev", "a-val2", "eval.x", "__x", ".y", "[z]", "zebra"]


def numbered(part):
    """What torchvision and Keras list: each file's class number, and the folders that are empty."""
    folders = sorted(part.iterdir(), key=lambda folder: folder.name)
    numbers = {file: n for n, folder in enumerate(folders) for file in folder.iterdir()}
    assert all(file.suffix.lower() in (".jpg", ".jpeg", ".png") for file in numbers)
    return numbers, [folder.name for folder in folders if not any(folder.iterdir())]


def hugging_face(folder, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return datasets.load_dataset("imagefolder", data_dir=str(folder), cache_dir=f"{folder}-cache")


def read_back(folder):
    """By the ids of the items that it was written from."""
    again = essence(reopened(folder, None))
    return {row["source"]: again[row["path"]] for row in rows_of(folder / "manifest.csv")}


@pytest.fixture(scope="module")
def five_classes(tmp_path_factory):
    paths = [f"{part}/c{n}/{part} 1.png" for part in PARTS[:3] for n in range(5)]
    return core.train(touch(tmp_path_factory.mktemp("five"), *paths), PLAIN)


LACKING = st.sets(st.integers(0, 4), max_size=4)


@settings(max_examples=40)
@given(
    names=st.permutations([*MISLEADING, "~", "~a", "é", "猫", "🐈", "\uff5e"]),
    val=LACKING,
    test=LACKING,
)
@example(names="abcde", val={0}, test={1})
@example(names="abcde", val={0, 1}, test={1})
@example(names="abcde", val={4}, test={3, 4})
@pytest.mark.heavy
def test_a_class_has_one_number_in_every_part(names, val, test, five_classes, tmp_path_factory):
    edits = [Edit("leave out image", f"val/c{n}/val 1.png") for n in val]
    edits += [Edit("leave out image", f"test/c{n}/test 1.png") for n in test]
    edits += [Edit("rename", f"c{n}", name) for n, name in enumerate(names[:5])]
    out = tmp_path_factory.mktemp("out")
    notes = core.export_dataset(edited(five_classes, *edits), out)
    rows = {out / row["path"]: row for row in rows_of(out / "manifest.csv")}
    listed = {part: numbered(out / part) for part in PARTS[:3]}
    pairs = [(rows[file]["label"], n) for own, _ in listed.values() for file, n in own.items()]
    assert len(pairs) == 15 - len(val) - len(test)
    assert sorted(number for _, number in set(pairs)) == [0, 1, 2, 3, 4]
    with_gaps = [part for part, (_, empty) in listed.items() if empty]
    assert len(with_gaps) == sum("allow_empty" in note for note in notes)
    assert len(with_gaps) == (not (val <= test or test <= val))


def test_folders_keep_their_names_where_the_order_is_right_already(five_classes, tmp_path):
    def folders(lacking):
        project = edited(five_classes, Edit("leave out image", f"test/{lacking}/test 1.png"))
        notes = core.export_dataset(project, tmp_path / lacking)
        return sorted(path.name for path in (tmp_path / lacking / "train").iterdir()), notes

    assert folders("c4") == (["c0", "c1", "c2", "c3", "c4"], [])
    names, (note,) = folders("c1")
    assert names == ["c0", "c2", "c3", "c4", "~c1"] and "c1 is ~c1" in note


def test_names_that_speak_of_parts_mislead_neither_hugging_face_nor_us(tmp_path, monkeypatch):
    files = ["train.png", "test 1.png", "dev.x.png"]
    paths = [f"{part}/c{n}/{name}" for part in PARTS[:3] for n in range(10) for name in files]
    project = core.train(touch(tmp_path / "set", *paths, "test.png"), PLAIN)
    edits = [Edit("rename", f"c{n}", name) for n, name in enumerate(MISLEADING)]
    edits += [Edit("leave out image", f"test/c2/{name}") for name in files]
    core.export_dataset(project := edited(project, *edits), out := tmp_path / "out", link=True)

    theirs = {}
    for part, own in hugging_face(out, monkeypatch).items():
        assert "~Test tube" in own.features["label"].names
        for row in own:
            assert theirs.setdefault(row["image"].filename, row) is row
            row["part"] = part.removesuffix("idation")
    assert {Path(file): (row["part"], row["label"]) for file, row in theirs.items()} == {
        file: (part, number)
        for part in PARTS[:3]
        for file, number in numbered(out / part)[0].items()
    }
    assert read_back(out) == essence(project.revision().dataset())


@pytest.mark.parametrize("layout", ["classes", "groups"])
@pytest.mark.parametrize("name", ["plain", "dev", "a/b"])
@pytest.mark.parametrize("lacking", [(), ("test/c1",), ("test/c1", "val/c2")])
def test_we_read_an_export_back_as_it_was(lacking, name, layout, five_classes, tmp_path):
    edits = [Edit("leave out image", f"{own}/{own[:-3]} 1.png") for own in lacking]
    groups = {"c1": ("test set",), "c2": ("x", "y")} if layout == "groups" else {}
    project = edited(five_classes, *edits, Edit("rename", "c0", name), groups=groups)
    core.export_dataset(project, tmp_path, layout=layout)
    used = {key: own for key, own in read_back(tmp_path).items() if own[1] in PARTS[:3]}
    expected = essence(replace(project.revision().dataset(), groups=groups))
    assert used == {key: own for key, own in expected.items() if own[1] in PARTS[:3]}


def clear_ground():
    ink = Image.new("RGBA", CLEAN.size)
    ink.putalpha(CLEAN.convert("L").point(lambda value: 255 - value))
    return ink


def with_a_wrong_sum():
    png = stored(CLEAN, "PNG")
    return png[:-16] + bytes(4) + png[-12:]


SWAPPED = SRGB.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
AS_THEY_ARE = {
    "photo.JPEG": lambda: stored(PHOTO, "JPEG", icc_profile=SRGB),
    "png.jpg": lambda: stored(PHOTO, "PNG"),
    "jpeg.001": lambda: stored(CLEAN, "JPEG"),
    **{
        name: VARIANTS[name][0]
        for name in ("grey", "one bit", "progressive", "frames of PNG", "frames of MPO")
    },
    "no profile": lambda: png_with(*UNTIDY_PNGS["no profile"]),
}
AWKWARD_FILES = {
    **{name: make for name, (make, _) in VARIANTS.items()},
    **{name: lambda chunk=chunk: png_with(*chunk) for name, chunk in UNTIDY_PNGS.items()},
    **AS_THEY_ARE,
    "a.jp2": lambda: stored(CLEAN, "JPEG2000"),
    "a.ppm": lambda: stored(CLEAN, "PPM"),
    "clear.png": lambda: stored(clear_ground(), "PNG"),
    "clear colour.png": lambda: stored(CLEAN, "PNG", transparency=CLEAN.getpixel((48, 48))),
    "wide.png": lambda: stored(PHOTO, "PNG", icc_profile=SWAPPED),
    "wide.jpg": lambda: stored(PHOTO, "JPEG", icc_profile=SWAPPED),
    "unended.jpg": lambda: stored(PHOTO, "JPEG")[:-40],
    "unended.png": lambda: stored(CLEAN, "PNG")[:-2],
    "wrong sum.png": with_a_wrong_sum,
}


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.heavy
def test_every_loader_sees_the_picture_that_we_see(link, tmp_path, monkeypatch):
    root = touch(tmp_path / "set", "a/0.png", "b/0.png")
    for name, make in AWKWARD_FILES.items():
        (root / "a" / name).write_bytes(make())
    project = core.train(root, PLAIN)
    of_levels, note = core.export_dataset(project, out := tmp_path / "out", link=link)
    assert "the detail of a/float to 1, a/float to 255." in of_levels
    scale = project.dataset.scale
    sources = {out / row["path"]: root / row["source"] for row in rows_of(out / "manifest.csv")}
    kept = {old.name for new, old in sources.items() if new.read_bytes() == old.read_bytes()}
    assert kept == {*AS_THEY_ARE, "0.png"}
    assert sum(map(is_link, sources)) == link * (len(AS_THEY_ARE) + 2)
    assert f"Converted {len(AWKWARD_FILES) - len(AS_THEY_ARE)} of" in note
    assert {file for part in ("train", "test") for file in numbered(out / part)[0]} == set(sources)
    for new, old in sources.items():
        with Image.open(new) as plain:  # torchvision's way, and that of Keras without TensorFlow.
            is_png = plain.format == "PNG"
            assert is_png == (new.suffix == ".png") and plain.mode in ("1", "L", "RGB")
            assert gap(plain, decode(old, scale)) <= (0 if is_png else 1.5), old.name
            assert gap(plain, decode(new, None)) == 0
    theirs = [row["image"] for part in hugging_face(out, monkeypatch).values() for row in part]
    assert sorted(np.asarray(image.convert("RGB")).tobytes() for image in theirs) == sorted(
        decode(file, None).tobytes() for file in sources
    )


def test_a_picture_that_loaders_would_refuse_as_too_large_is_reduced(tmp_path, monkeypatch):
    root = touch(tmp_path / "set", "a/0.png", "b/0.png")
    PHOTO.save(root / "a/large.png")
    monkeypatch.setattr("core.exports.dataset.pictures._MOST_PIXELS", 120**2)
    core.export_dataset(core.train(root, PLAIN), tmp_path / "out")
    assert Image.open(next((tmp_path / "out").rglob("large.png"))).size == (120, 90)


@pytest.mark.parametrize("link", [False, True])
def test_what_is_no_image_is_named_and_not_written(link, five_classes, tmp_path):
    (tmp_path / "notes.txt").write_bytes(notes := b"for nobody else")
    shutil.copy(tmp_path / "notes.txt", tmp_path / "notes.png")
    others = [
        Item(str(tmp_path / name), digest_of(notes), "c0", part, id=name, added=True)
        for name, part in (("notes.txt", "left out"), ("notes.png", "train"))
    ]
    project = five_classes.with_items([*five_classes.found.items, *others])
    (note,) = core.export_dataset(project, tmp_path / "out", link=link)
    assert "notes.txt (not an image" in note and "notes.png (not an image" in note
    written = files_under(tmp_path / "out")
    assert len(written) == 16 and notes not in written.values()
