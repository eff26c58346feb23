"""Folders as downloads have them."""

import os
import shutil

import pytest

import core
from core import Settings
from core.findings.cautions import cautions
from core.project.gathering import scan
from tests.making import make_shapes, touch


def places(root):
    return {item.path.rpartition("/")[0]: (item.label, item.part) for item in scan(root).items}


def of_folders(root, *folders):
    return touch(root, *(f"{folder}/{n}.png" for folder in folders for n in range(2)))


@pytest.mark.parametrize(
    "names",
    [
        ("training_set", "test_set"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("train2017", "val2017", "test2017"),
        ("Fruit-Train", "Fruit-Valid", "Fruit-Test"),
        ("TrainImages", "TestImages"),
        ("train", "dev", "eval"),
    ],
)
def test_a_split_under_other_names(names, tmp_path):
    found = places(of_folders(tmp_path, *(f"{part}/{c}" for part in names for c in "ab")))
    parts = ("train", "val", "test") if len(names) == 3 else ("train", "test")
    pairs = zip(names, parts, strict=True)
    assert found == {f"{name}/{c}": (c, part) for name, part in pairs for c in "ab"}


@pytest.mark.parametrize(
    "classes",
    [
        ("train", "bus", "dev"),
        ("train_station", "test_tube", "lake"),
        ("mask", "no_mask"),
        ("images", "drawings"),
        ("labels", "bottles"),
    ],
)
def test_classes_that_only_sound_like_something_else(classes, tmp_path):
    assert places(of_folders(tmp_path, *classes)) == {name: (name, "train") for name in classes}


def test_a_folder_to_predict_is_unlabelled(tmp_path):
    of_folders(tmp_path, "seg_train/a", "seg_train/b", "seg_test/a", "seg_pred")
    assert places(tmp_path)["seg_pred"] == (None, "unlabelled")


def test_image_folders_within_classes_and_a_table_for_val(tmp_path):
    of_folders(tmp_path, "train/n1/images", "train/n2/images", "val/images", "test/images")
    (tmp_path / "val" / "val_annotations.txt").write_text("0.png\tn2\t0\t1\n1.png\tn2\t5\t9\n")
    assert places(tmp_path) == {
        "train/n1/images": ("n1", "train"),
        "train/n2/images": ("n2", "train"),
        "val/images": ("n2", "val"),
        "test/images": (None, "unlabelled"),
    }


def test_parts_may_differ_in_case_and_spaces(tmp_path):
    found = places(of_folders(tmp_path, "train/Big Cat", "train/dog", "test/bigcat", "test/ DOG"))
    assert (found["test/bigcat"], found["test/ DOG"]) == (("Big Cat", "test"), ("dog", "test"))


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{}/images/{}.png", "{}/masks/{}.png"),
        ("images/{}/{}.png", "masks/{}/{}.png"),
        ("{}/{}.png", "{}/{}_mask.png"),
    ],
)
def test_masks_are_left_out_and_reported(image, mask, tmp_path):
    images, masks = ([form.format(c, n) for c in "ab" for n in range(3)] for form in (image, mask))
    found = scan(touch(tmp_path, *images, *masks))
    assert found.counts == {"a": 3, "b": 3}
    assert dict(found.skipped) == dict.fromkeys(masks, "a mask of another image")


def test_a_set_inside_a_copy_of_itself(tmp_path):
    root = of_folders(tmp_path / "pets", "a", "b")
    shutil.move(shutil.copytree(root, tmp_path / "copy"), root / "Pets")
    found = scan(root)
    assert found.counts == {"a": 2, "b": 2} and found.notes[0].startswith("Pets is a copy")


def test_names_that_are_not_utf8_stay_distinct(tmp_path):
    try:
        names = [os.fsdecode(name.encode("cp1251")) for name in ("кот", "пёс", "слон", "волк")]
        of_folders(tmp_path, *names)
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode")
    assert sorted(scan(tmp_path).counts) == [
        "%E2%EE%EB%EA", "%EA%EE%F2", "%EF%B8%F1", "%F1%EB%EE%ED",
    ]  # fmt: skip


def test_copies_in_the_test_set_are_said_beside_the_accuracy(tmp_path):
    make_shapes(tmp_path / "train", ("disc", "bars"), 5)
    make_shapes(tmp_path / "test", ("disc", "bars"), 2)
    said = cautions(core.train(tmp_path, Settings(features="colour")))
    assert any(one.text.startswith("4 test images are copies") for one in said)
