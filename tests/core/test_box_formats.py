"""The formats of boxes, as the tools that people use write them."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

from core import Progress, Refusal, Settings
from core.dataset.readers import boxes
from core.dataset.readers.box_files import DETECTIONS
from core.dataset.readers.box_formats import FINDERS
from core.dataset.readers.reading import NO_IMAGE, Folder
from core.dataset.walk import list_files
from core.project.gathering import scan
from tests.core.test_boxes import THINGS, coco, cvat, labelme, photo, voc, write, yolo

RED, BLUE = THINGS.values()
BOTH = list(THINGS.items())
ROW = "0 0.15 0.35 0.2 0.3"
OUTLINE = "0 0.05 0.2 0.25 0.2 0.25 0.5 0.05 0.5"


def read(root, source):
    images, _, documents = list_files(root, Progress())
    return FINDERS[source](Folder(root, images, documents, Settings(), Progress()))


def things(found, path=None):
    return [(item.label, item.box) for item in found.items if path in (None, item.path)]


def coco_file(path, annotations, images=("0.png",), names=("red", "blue"), **more):
    content = {
        "images": [{"id": n, "file_name": name, **more} for n, name in enumerate(images)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
        "annotations": [{"image_id": 0, "category_id": 0} | one for one in annotations],
    }
    write(path, json.dumps(content))
    return content


def test_sidecars_are_of_no_format(tmp_path):
    for n in range(3):
        photo(tmp_path / f"{n}.png")
        write(tmp_path / f"{n}.txt", "2 cats, 1 dog\n1920 1080 72 72 8" * n)
        write(tmp_path / f"{n}.json", json.dumps({"images": [], "shapes": 2, "file_name": "0.png"}))
        write(tmp_path / f"{n}.xml", "<meta><camera>")
    rows = [{"file_name": "0.png", "image_id": 0, "objects": {"categories": [1]}}]
    write(tmp_path / "metadata.json", json.dumps(rows))
    assert not any(read(tmp_path, source) for source in FINDERS)


@pytest.mark.parametrize(
    ("make", "name"),
    [(coco, "_annotations.coco.json"), (voc, "Annotations/0.xml"), (yolo, "data.yaml"),
     (labelme, "0.json"), (cvat, "annotations.xml"), (labelme, ""), (yolo, "a/labels")],
)  # fmt: skip
def test_a_file_that_is_given_leads_to_all_its_boxes(make, name, tmp_path):
    make(tmp_path, {"": (0, 1)})
    found = scan(tmp_path, Settings(labels=tmp_path / name))
    assert found.source == make.__name__ and things(found) == BOTH * 2


@pytest.mark.parametrize("bbox", [{}, {"bbox": []}, {"bbox": None}, {"bbox": [0, 0, 0, 0]}])
def test_a_coco_outline_gives_the_box_around_it(bbox, tmp_path):
    photo(tmp_path / "0.png")
    pieces = [[10, 20, 20, 20, 20, 30], [50, 50, 40, 50, 40, 40]]
    runs = {"size": [100, 200], "counts": [1020, *[30, 70] * 39, 30, 15050]}
    coco_file(tmp_path / "a.json", [{"segmentation": one} | bbox for one in (pieces, runs)])
    assert things(read(tmp_path, "coco")) == [("red", RED)] * 2


def test_packed_masks_give_the_boxes_that_pycocotools_gives(tmp_path):
    tools, chance = pytest.importorskip("pycocotools.mask"), np.random.default_rng(0)
    photo(tmp_path / "0.png")
    masks = np.zeros((100, 200, 30), np.uint8, order="F")
    for number, (x, y, side) in enumerate(chance.integers(4, 90, (30, 3))):
        part = masks[max(y - 20, 0) : y + side, x : x + side, number]
        part[:] = chance.random(part.shape) < (0.5, 1)[number % 2]
    packed = tools.encode(masks)
    outlines = [{"segmentation": one | {"counts": one["counts"].decode()}} for one in packed]
    coco_file(tmp_path / "a.json", outlines)
    assert [list(i.box) for i in read(tmp_path, "coco").items] == tools.toBbox(packed).tolist()


def test_a_whole_photo_has_one_class_or_none(tmp_path):
    for name in (names := ["0.png", "1.png", "2.png"]):
        photo(tmp_path / name)
    said = [{}, {"bbox": None}, {"image_id": 1}, {"image_id": 1, "category_id": 1}]
    coco_file(tmp_path / "survey.json", said, names)
    found = read(tmp_path, "coco")
    assert [item[:3] for item in found.items] == [("0.png", "", "red")]
    assert dict(found.skipped) == {"1.png": boxes.SEVERAL, "2.png": boxes.NO_BOXES}


def test_repeated_ids_are_named_and_nothing_is_guessed(tmp_path):
    for name in (names := ["0.png", "1.png", "2.png"]):
        photo(tmp_path / name)
    said = [{"bbox": RED, "image_id": n, "category_id": c} for n in (0, 1) for c in (0, 1)]
    content = coco_file(file := tmp_path / "a.json", said, names, ("red", "blue", "green"))
    content["images"] += [content["images"][0]]
    content["images"][2]["id"] = content["categories"][2]["id"] = 1
    write(file, json.dumps(content))
    found = read(tmp_path, "coco")
    assert things(found) == things(found, "0.png") == [("red", RED), (None, RED)]
    assert "image ids 1," in found.notes[0] and "category ids 1," in found.notes[1]
    assert dict(found.skipped).keys() == {"1.png", "2.png"}


def test_every_coco_file_of_one_image_is_read_and_a_broken_one_is_named(tmp_path):
    for name in (names := [f"test_{n}" for n in range(24)] + ["broken"]):
        photo(tmp_path / "images" / f"{name}.png")
        coco_file(file := tmp_path / "json" / f"{name}.json", [{"bbox": RED}], [f"{name}.png"])
    write(file, file.read_text()[:-9])
    found = read(tmp_path, "coco")
    assert len(found.files) == len(found.items) == len(names) - 1
    assert {i.part for i in found.items} == {"train"} and [*found.unused] == ["json/broken.json"]
    file.rename(tmp_path / "val.json")
    with pytest.raises(Refusal, match=r"val\.json is not a whole COCO file"):
        read(tmp_path, "coco")


def test_each_other_coco_file_agrees_or_is_named(tmp_path):
    for name in (names := ["0.png", "1.png"]):
        photo(tmp_path / name)
    said = [{"bbox": RED}, {"bbox": BLUE, "image_id": 1, "category_id": 1}]
    content = coco_file(tmp_path / "all.json", said, names)
    coco_file(tmp_path / "val.json", said[:1])
    coco_file(tmp_path / "old/all.json", [said[0] | {"category_id": 1}, said[1]], names)
    coco_file(tmp_path / "a_model.json", [{"bbox": BLUE, "score": 0.5}] * 3)
    write(tmp_path / "results.json", json.dumps([content["annotations"][0] | {"score": 1}]))
    captions = [{"image_id": 0, "caption": "Red."}]
    write(
        tmp_path / "words.json", json.dumps({"images": content["images"], "annotations": captions})
    )
    found = read(tmp_path, "coco")
    assert [(i.label, i.part) for i in found.items] == [("red", "val"), ("blue", "train")]
    assert {*found.files} == {"all.json", "val.json"} and not found.notes
    assert found.unused.keys() == {"old/all.json", "a_model.json", "results.json", "words.json"}
    with pytest.raises(Refusal, match=DETECTIONS):
        scan(tmp_path, Settings(labels=tmp_path / "results.json"))
    assert "detections" in scan(tmp_path, Settings(labels=tmp_path / "a_model.json")).notes[0]


def upright(file):
    with Image.open(file) as stored:
        return ImageOps.exif_transpose(stored)


def box_of_red(picture):
    ys, xs = np.nonzero(np.asarray(picture)[..., 2] == 0)
    return [int(n) for n in (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)]


@pytest.mark.parametrize("on_stored_pixels", [False, True])
@pytest.mark.parametrize("source", ["coco", "voc", "labelme", "cvat"])
def test_boxes_of_turned_photos_hold_their_objects(source, on_stored_pixels, tmp_path):
    """Every file gives the stored size, and most boxes would fit either frame."""
    for turn in (6, 2, 3, 4, 5, 7, 8):
        stored, tags = Image.new("RGB", (200, 100), "white"), Image.Exif()
        stored.paste("red", (150, 10, 180, 30) if turn == 6 else (60, 10, 90, 30))
        tags[274] = turn
        stored.save(file := tmp_path / f"{turn}.png", exif=tags)
        x, y, width, height = box = box_of_red(stored if on_stored_pixels else upright(file))
        corners = {"xmin": x, "ymin": y, "xmax": x + width, "ymax": y + height}
        if source == "coco":
            coco_file(
                file.with_suffix(".json"), [{"bbox": box}], [file.name], width=200, height=100
            )
        elif source == "labelme":
            shapes = [{"label": "red", "points": [[x, y], [x + width, y + height]]}]
            content = {"imagePath": "", "shapes": shapes, "imageWidth": 200, "imageHeight": 100}
            write(file.with_suffix(".json"), json.dumps(content))
        else:
            bounds = "".join(f"<{name}>{n}</{name}>" for name, n in corners.items())
            texts = {
                "voc": "<annotation><size><width>200</width><height>100</height></size><object>"
                f"<name>red</name><bndbox>{bounds}</bndbox></object></annotation>",
                "cvat": f'<annotations><image name="{file.name}" width="200" height="100"><box '
                'label="red" xtl="{xmin}" ytl="{ymin}" xbr="{xmax}" ybr="{ymax}"/></image>'
                "</annotations>",
            }
            write(file.with_suffix(".xml"), texts[source].format(**corners))
    items = read(tmp_path, source).items
    assert len(items) == 7
    assert all(list(i.box) == box_of_red(upright(tmp_path / i.path)) for i in items)


@pytest.mark.parametrize("encoding", ["gb2312", "shift_jis", "big5", "utf-16", "utf-8-sig"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, tmp_path):
    voc(tmp_path, {"train": (0, 1)})
    first, second = sorted(tmp_path.glob("*/*.xml"))
    text = first.read_text().replace("red", "山")
    declared = f"<?xml version='1.0' encoding='{encoding.removesuffix('-sig')}'?>"
    first.write_text(declared + text, encoding)
    second.write_bytes(b"<?xml version='1.0' encoding='ascii'?>" + text.encode("gbk"))
    found = read(tmp_path, "voc")
    assert things(found) == [("山", RED), ("blue", BLUE)]
    assert "in ascii" in found.unused["Annotations/1.xml"]


@pytest.mark.parametrize(
    ("rows", "config"),
    [
        ([f"{ROW} 0.88"], ""),
        ([f"{ROW} 7"], ""),
        ([f"{ROW} 0.88 1", ROW], ""),
        ([f"{ROW} 12 0.88"], ""),
        ([f"{ROW} 0.9 0.9 0.8 0.8"], "kpt_shape: [2, 2]"),
        ([f"{ROW} 0.9 0.9 2.0 0 0 0"], ""),
        ([f"{ROW} {OUTLINE[2:]}"], ""),
        ([ROW.replace(".", ",")], ""),
        (["0 0.05 0.2 0.25 0.2 0.1 0.5"], ""),
        ([OUTLINE, "0 0.05 0.2 0.25 0.2 0.1 0.5", ROW], ""),
        ([f"{OUTLINE} 0.88"], ""),
        ([f"{OUTLINE} 0.88 1", f"{OUTLINE} 0.88 2"], ""),
    ],
)
def test_a_yolo_row_gives_its_box_whatever_follows_it(rows, config, tmp_path):
    photo(tmp_path / "images/0.png")
    write(tmp_path / "labels/0.txt", "\n".join(rows))
    write(tmp_path / "data.yaml", f"names: [red]\n{config}")
    assert things(read(tmp_path, "yolo")) == [("red", RED)] * len(rows)


def test_a_triangle_that_touches_the_bottom_has_no_track(tmp_path):
    photo(tmp_path / "0.png")
    write(tmp_path / "0.txt", f"{OUTLINE}\n0 0.05 0.2 0.25 0.2 0.1 1")
    assert things(read(tmp_path, "yolo")) == [("0", RED), ("0", (10, 20, 40, 80))]


def own_lists(root, parts):
    """As labelImg leaves them: each folder numbers the classes in the order that it met them."""
    yolo(root, parts)
    write(root / "a/labels/classes.txt", "red\nblue\n")
    write(root / "b/labels/classes.txt", "blue\nred\n")
    for file in root.glob("b/labels/[0-9]*.txt"):
        write(file, "\n".join(f"{1 - int(r[0])}{r[1:]}" for r in file.read_text().splitlines()))


def test_each_folder_has_its_own_list_of_classes_unless_the_yaml_has_replaced_them(tmp_path):
    own_lists(tmp_path, {"train": (0,), "test": (1,)})
    assert things(read(tmp_path, "yolo")) == BOTH * 2
    (tmp_path / "data.yaml").unlink()
    assert things(read(tmp_path, "yolo")) == BOTH * 2
    yolo(tmp_path, {"train": (0,), "test": (1,)})
    for file in (stale := list(tmp_path.rglob("classes.txt"))):
        write(file, "dog\nperson\nred\nblue\n")
    found = read(tmp_path, "yolo")
    assert things(found) == BOTH * 2 and {tmp_path / path for path in found.unused} == {*stale}


def test_darknet_gives_its_split_in_lists_and_an_unnamed_class_is_told(tmp_path):
    for n in range(3):
        photo(tmp_path / f"obj/{n}.png")
        write(tmp_path / f"obj/{n}.txt", f"{n}{ROW[1:]}")
    write(tmp_path / "obj.names", "red\nblue\n")
    write(tmp_path / "train.txt", "data/obj/0.png\ndata/obj/1.png\n")
    write(tmp_path / "test.txt", "data/obj/1.png\ndata/obj/2.png\n")
    found = read(tmp_path, "yolo")
    assert [item[2:4] for item in found.items] == [
        ("red", "train"),
        ("blue", "train"),
        ("2", "test"),
    ]
    assert "by their numbers" in found.notes[0]


def test_a_label_file_reaches_only_its_own_image(tmp_path):
    for path in ("vid1/0", "vid1/1", "vid1/2", "vid3/0"):
        photo(tmp_path / f"images/{path}.png")
    for path, row in {"vid1/0": ROW, "vid1/2": "", "vid2/1": ROW, "vid3/0": f"1{ROW[1:]}"}.items():
        write(tmp_path / f"labels/{path}.txt", row)
    write(tmp_path / "runs/detect/predict/labels/1.txt", ROW)
    found = read(tmp_path, "yolo")
    assert [i[:3:2] for i in found.items] == [
        ("images/vid1/0.png", "0"),
        ("images/vid3/0.png", "1"),
    ]
    assert dict(found.skipped) == {
        "labels/vid2/1.txt": NO_IMAGE,
        "images/vid1/2.png": boxes.NO_BOXES,
    }
    assert found.unused == {"runs/detect/predict/labels/1.txt": DETECTIONS}


def test_labelme_shapes_flags_and_paths(tmp_path):
    def shape(kind, points, label="red", group=None):
        return {"label": label, "shape_type": kind, "points": points, "group_id": group}

    shapes = [
        shape("polygon", [[10, 20], [20, 20], [20, 30]], group=0),
        shape("polygon", [[50, 50], [40, 50], [40, 40]], group=0),
        shape("circle", [[100, 50], [103, 54]], "blue", 0),
        shape("point", [[5, 5]]),
        shape("polygon", [[1, 1], [9, 9], [1, 9]], "__ignore__"),
    ]
    said = [(shapes, {"night": True}), ([], {"red": True, "blue": False}), ([], {"night": True})]
    for n, (own, flags) in enumerate(said):
        photo(tmp_path / f"shots/{n}.png")
        content = {"imageData": "A" * 99_000, "shapes": own, "imagePath": f"..\\shots\\{n}.png"}
        write(tmp_path / f"work/edit{n}.json", json.dumps(content | {"flags": flags}))
    write(tmp_path / "work/cut.json", '{"shapes": [{"label": "red", "poi')
    found = read(tmp_path, "labelme")
    assert things(found, "shots/0.png") == [("red", RED), ("blue", (95, 45, 10, 10))]
    assert things(found)[2:] == things(found, "shots/1.png") == [("red", None)]
    assert [found.problems[one] for one in (boxes.NO_AREA, boxes.TAG, boxes.NO_BOXES)] == [1, 2, 1]
    assert [*found.unused] == ["work/cut.json"]


def test_cvat_shapes_tags_and_subsets(tmp_path):
    shapes = """
        <box label="red" xtl="15" ytl="15" xbr="45" ybr="55" rotation="90.00"/>
        <polygon label="red" points="10,20;50,25.5;30,50"/>
        <ellipse label="red" cx="30" cy="35" rx="15" ry="20" rotation="270"/>
        <mask label="red" rle="0, 1200" left="10" top="20" width="40" height="30"/>
        <polyline label="blue" points="1,1;9,9"/>"""
    images = {"Train": shapes, "Validation": '<tag label="blue"/>'}
    for subset in images:
        photo(tmp_path / f"images/{subset}/0.png")
    text = "".join(f'<image name="0.png" subset="{s}">{own}</image>' for s, own in images.items())
    write(tmp_path / "annotations.xml", f"<annotations><meta/>{text}</annotations>")
    write(tmp_path / "video.xml", '<annotations><meta/><track label="red"/></annotations>')
    found = read(tmp_path, "cvat")
    assert things(found) == [("red", RED)] * 4 + [("blue", None)]
    assert found.items[-1][::3][:2] == ("images/Validation/0.png", "val")
    assert found.problems == {boxes.NO_AREA: 1} and "video tracks" in found.unused["video.xml"]


def test_an_older_folder_of_xml_is_named_and_overwrites_nothing(tmp_path):
    voc(tmp_path, {"train": (0,)})
    shutil.copytree(tmp_path / "Annotations", tmp_path / "A_backup")
    file = tmp_path / "A_backup/0.xml"
    write(file, file.read_text().replace("red", "rose"))
    found = read(tmp_path, "voc")
    assert things(found) == BOTH and "disagrees" in found.unused["A_backup/0.xml"]
