"""COCO, Pascal VOC, YOLO, LabelMe and CVAT: each box is an item."""

import json

import numpy as np
import pytest
from PIL import Image

import core
from core import Refusal, Settings
from core.dataset.decode import decode
from core.dataset.items import Box
from core.dataset.readers.scanning import NO_LABEL
from core.dataset.split import split
from core.project.gathering import scan

THINGS = {"red": Box(10, 20, 40, 30), "blue": Box(120, 50, 60, 40)}


def photo(path, number=0, scale=1):
    image = Image.new("RGB", (200 * scale, 100 * scale), (255, 255, 255 - number))
    for colour, (x, y, width, height) in THINGS.items():
        image.paste(colour, tuple(scale * v for v in (x, y, x + width, y + height)))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")


def coco(root, parts, extra=()):
    for part, numbers in parts.items():
        boxes = [(n, i, box) for n in numbers for i, box in enumerate(THINGS.values(), 1)]
        for n in numbers:
            photo(root / part / f"{n}.png", n)
        content = {
            "categories": [{"id": i, "name": n} for i, n in enumerate(["unused", *THINGS])],
            "images": [
                {"id": n, "file_name": f"{n}.png", "width": 200, "height": 100} for n in numbers
            ],
            "annotations": [
                {"image_id": n, "category_id": i, "bbox": box} for n, i, box in [*boxes, *extra]
            ],
        }
        write(root / part / "_annotations.coco.json", json.dumps(content))


def voc(root, parts):
    things = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
        f"<xmax>{x + width}</xmax><ymax>{y + height}</ymax></bndbox></object>"
        for name, (x, y, width, height) in THINGS.items()
    )
    for part, numbers in parts.items():
        write(root / "ImageSets" / "Main" / f"{part}.txt", "\r\n".join(map(str, numbers)))
        for n in numbers:
            photo(root / "JPEGImages" / f"{n}.png", n)
            xml = f"<annotation><filename>stale.jpg</filename>{things}</annotation>"
            write(root / "Annotations" / f"{n}.xml", xml)


def yolo(root, parts):
    lines = "\n".join(
        f"{i} {(x + width / 2) / 200} {(y + height / 2) / 100} {width / 200} {height / 100}"
        for i, (x, y, width, height) in enumerate(THINGS.values())
    )
    for place, numbers in zip("ab", parts.values(), strict=False):
        for n in numbers:
            photo(root / place / "images" / f"{n}.png", n)
            write(root / place / "labels" / f"{n}.txt", lines)
    stale = "train: /content/drive/set/a/images\ntest: ..\\b\\images\n"
    write(root / "data.yaml", f"{stale}names: [red, blue]\n")


def labelme(root, parts):
    shapes = [
        {"label": name, "points": [[x + width, y], [x, y + height]], "shape_type": "rectangle"}
        for name, (x, y, width, height) in THINGS.items()
    ]
    for part, n in ((name, n) for name in parts for n in parts[name]):
        photo(root / part / f"{n}.png", n)
        content = {"shapes": shapes, "imagePath": f"{n}.png", "flags": {}}
        write(root / part / f"{n}.json", json.dumps(content))


def cvat(root, parts):
    boxes = "".join(
        f'<box label="{name}" xtl="{x}" ytl="{y}" xbr="{x + width}" ybr="{y + height}"/>'
        for name, (x, y, width, height) in THINGS.items()
    )
    images = ""
    for part, n in ((name, n) for name in parts for n in parts[name]):
        photo(root / "images" / f"{n}.png", n)
        images += f'<image name="{n}.png" subset="{part.title()}">{boxes}</image>'
    write(root / "annotations.xml", f"<annotations><meta/>{images}</annotations>")


@pytest.mark.parametrize("make", [coco, voc, yolo, labelme, cvat])
def test_each_format_gives_its_boxes_and_its_split(make, tmp_path):
    make(tmp_path, {"train": (0, 1), "test": (2,)})
    found = scan(tmp_path)
    assert found.source == make.__name__ and not found.skipped
    assert [(item.label, item.box, item.part) for item in found.items] == sorted(
        [(*thing, part) for part in ("train", "train", "test") for thing in THINGS.items()],
        key=lambda one: make in (coco, labelme) and one[2] == "train",
    )


def test_crops_of_one_photo_stay_on_one_side(tmp_path):
    coco(tmp_path, {"": range(20)})
    dataset = split(scan(tmp_path), Settings())
    trained, tested = (
        {dataset.items[r].path for r in rows} for rows in (dataset.train, dataset.test)
    )
    assert tested and trained and not trained & tested


def test_a_box_follows_a_resized_photo_and_is_cut_before_reducing(tmp_path):
    coco(tmp_path, {"": range(2)})
    photo(tmp_path / "0.png", scale=10)
    item = scan(tmp_path).items[0]
    assert item.box == (100, 200, 400, 300)
    crop = decode(tmp_path / item.path, None, box=item.box)
    assert crop.size == (440, 330) and np.asarray(crop)[15:-15, 20:-20, 1].max() == 0


def test_bad_boxes_are_reported_and_stop_nothing(tmp_path):
    bad = [(0, 1, [5, 5, 0, 9]), (0, 1, [500, 5, 9, 9]), (0, 1, [1, 2]), (0, 99, [1, 1, 9, 9])]
    coco(tmp_path, {"": range(3)}, [*bad, (1, 1, [190, 90, 50, 50])])
    (tmp_path / "2.png").rename(tmp_path / "other.png")
    found = scan(tmp_path)
    assert found.counts == {"blue": 2, "red": 3} and found.items[4].box == (190, 90, 10, 10)
    reasons = " ".join(one.reason for one in found.remarks)
    words = ("no area", "outside", "cannot be read", "no such image", "no label")
    assert [reasons.count(word) for word in words] == [1, 1, 2, 1, 1]
    assert {*found.remarks} - {*found.skipped} == {("other.png", NO_LABEL)}


def test_xml_entities_are_never_expanded(tmp_path):
    voc(tmp_path, {"train": (0, 1)})
    write(secret := tmp_path / "secret.dat", "hidden")
    declared = f'<!DOCTYPE annotation [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    file = tmp_path / "Annotations" / "1.xml"
    write(file, declared + file.read_text().replace("red", "&e;"))
    found = scan(tmp_path)
    assert found.counts == {"blue": 1, "red": 1}
    assert "entities" in dict(found.skipped)["Annotations/1.xml"]


def test_yaml_is_only_text(tmp_path):
    yolo(tmp_path, {"train": (0, 1)})
    made = tmp_path / "made"
    code = f"x: !!python/object/apply:os.mkdir ['{made}']\n"
    write(tmp_path / "data.yaml", code + "names:\n  0: no\n  1: 007\n")
    assert set(scan(tmp_path).counts) == {"no", "007"} and not made.exists()
    write(tmp_path / "data.yaml", "names: [red,\ntrain: {")
    with pytest.raises(Refusal, match="not valid YAML"):
        scan(tmp_path)
    (tmp_path / "data.yaml").unlink()
    assert set(scan(tmp_path).counts) == {"0", "1"}


def test_boxes_train_and_open_again(tmp_path):
    coco(tmp_path / "set", {"": range(10)})
    project = core.train(tmp_path / "set", Settings(features="colour"))
    project.save(tmp_path / "p.taxo")
    assert project.point().accuracy == 1
    assert core.load(tmp_path / "p.taxo").dataset.items == project.dataset.items


@pytest.mark.parametrize(("name", "classes"), [("bccd-voc", 3), ("chess-coco", 12)])
@pytest.mark.heavy
def test_real_exports(name, classes, data):
    dataset = split(scan(data / "boxes" / name), Settings())
    assert len(dataset.classes) == classes and dataset.given_split == (name == "bccd-voc")
