"""A set of boxes going back in its own form, in which no true object becomes background."""

import json
import re
import shutil
import tracemalloc
from dataclasses import replace

import pytest
import yaml

import core
from core import Edit, Refusal, Settings
from core.dataset.split import split
from core.exports.dataset.pointing import with_values
from core.project.gathering import scan
from tests.core.test_box_formats import BOTH, ROW, coco_file, own_lists, things
from tests.core.test_boxes import THINGS, coco, cvat, labelme, photo, voc, write, yolo
from tests.core.test_exported_data import (
    PLAIN,
    edited,
    essence,
    files_under,
    rows_of,
    with_edited_boxes,
)
from tests.core.test_findings import texture

PARTS = {"train": (0, 1, 2, 3), "test": (4, 5)}


def exported(project, *edits):
    out = project.dataset.root.parent / "out"
    notes = core.export_dataset(edited(project, *edits) if edits else project, out, layout="source")
    return out, " ".join(notes)


def file_per_image(root, parts):
    said = [{"bbox": box, "category_id": n} for n, box in enumerate(THINGS.values())]
    for part, n in ((name, n) for name in parts for n in parts[name]):
        photo(root / part / f"{n}.png", n)
        coco_file(root / part / f"{n}.json", said, [f"{n}.png"])


@pytest.mark.parametrize(
    ("make", "changed"),
    [(coco, 2), (file_per_image, 5), (voc, 6), (yolo, 2), (own_lists, 6), (labelme, 5)],
)
def test_only_the_edits_change_and_a_photo_that_loses_a_box_goes_whole(make, changed, tmp_path):
    project = with_edited_boxes(make, tmp_path / "set")
    before = files_under(tmp_path / "set")
    out, notes = exported(project)
    after, again = files_under(out), split(scan(out), Settings())
    assert files_under(tmp_path / "set") == before
    assert after.keys() == {path for path in before if "/1." not in path} | {"manifest.csv"}
    assert sum(after.get(path, own) != own for path, own in before.items()) == changed
    expected = essence(project.revision().dataset())
    assert essence(again) == {key: own for key, own in expected.items() if "/1." not in key}
    assert again.source == project.dataset.source and not again.remarks
    assert "1 photo goes out whole" in notes and len(rows_of(out / "manifest.csv")) == 10


def test_every_list_loses_a_photo_and_what_no_edit_left_out_keeps_its_objects(tmp_path):
    voc(root := tmp_path / "set", PARTS | {"other": (6,)})
    write(root / "ImageSets/Main/red_train.txt", "0  1\n1 -1\n2  1\n")
    for n, name in ((2, "rare"), (3, "excluded")):
        file = root / f"Annotations/{n}.xml"
        write(file, file.read_text().replace("red", name))
    project = core.train(root, replace(PLAIN, exclude=("excluded",)))
    edits = Edit("leave out image", "JPEGImages/1.png"), Edit("leave out class", "rare")
    after, before = files_under(exported(project, *edits)[0]), files_under(root)
    assert after.pop("ImageSets/Main/train.txt").split() == [b"0", b"3"]
    assert after.pop("ImageSets/Main/red_train.txt") == b"0  1\n" and after.pop("manifest.csv")
    assert after == {p: own for p, own in before.items() if not re.search(r"/[12]\.|train", p)}
    with pytest.raises(Refusal, match="Every labelled photo has lost a box"):
        edits = (Edit("leave out image", item.id) for item in project.found.items[::2])
        core.export_dataset(
            edited(project, *edits, Edit("relabel", project.found.items[1].id, "a")),
            tmp_path / "none",
            layout="source",
        )


def test_keep_the_best_keeps_each_object_once(tmp_path):
    """Four photos have the same two sprites. The fifth is a smaller copy of the first."""
    root, said = tmp_path / "set", []
    root.mkdir()
    for n in range(4):
        picture = texture(n).resize((400, 200))
        for number, box in enumerate([(20, 40, 80, 60), (240, 100, 80, 60), (130, 20, 80, 60)]):
            picture.paste(texture(50 + number % 2).resize(box[2:]), box[:2])
            said.append({"image_id": n, "category_id": number % 2, "bbox": box})
        picture.save(root / f"{n}.png")
        if not n:
            picture.resize((300, 150)).save(root / "4.png")
    said += [one | {"image_id": 4} for one in said[:3]] + [said[3]]
    coco_file(root / "a.json", said, [f"{n}.png" for n in range(5)], width=400, height=200)
    project = core.train(root, PLAIN)
    edits = core.keep_best(project)
    assert sorted(edit.target[0] for edit in edits) == ["1", "4", "4", "4"]
    again = scan(exported(project, *edits)[0])
    assert [item.path[0] for item in again.items] == [*"000111222333"]


@pytest.mark.parametrize("corrected", ["train/0.png", "train/copy.png"])
@pytest.mark.parametrize("of_boxes", [True, False])
def test_keep_the_best_keeps_the_copy_that_was_corrected(of_boxes, corrected, tmp_path):
    names = [f"train/{name}.png" for name in ("0", "1", "2", "3", "copy")]
    (root := tmp_path / "set").joinpath("train").mkdir(parents=True)
    for n, name in enumerate(names):
        texture(n % 4).save(root / name)
    rows = (f"{name},{'ab'[n % 2]}" + ",5,5,50,50" * of_boxes for n, name in enumerate(names))
    write(root / "labels.csv", "\n".join(["path,label" + ",x,y,w,h" * of_boxes, *rows]))
    project = edited(core.train(root, PLAIN), Edit("relabel", corrected, "b"))
    (edit,) = core.keep_best(project)
    assert edit.target.partition("#")[0] in {names[0], names[-1]} - {corrected}


@pytest.mark.parametrize("make", [coco, voc, yolo, labelme])
def test_a_photo_whose_box_has_lost_its_label_goes_whole(make, tmp_path):
    make(tmp_path / "set", PARTS)
    project = core.train(tmp_path / "set", PLAIN)
    out, notes = exported(project, Edit("unlabel", project.found.items[0].id))
    assert scan(out).counts == {"red": 5, "blue": 5} and "1 photo goes out whole" in notes


@pytest.mark.parametrize(
    "edit", [Edit("relabel", "train/0.png", "red"), Edit("rename", "red", "rose")]
)
def test_a_class_keeps_its_id_beside_an_unused_category_of_its_name(edit, tmp_path):
    coco(root := tmp_path / "set", PARTS)
    for file in root.rglob("*.json"):
        write(file, file.read_text().replace("unused", "red"))
    for file in exported(core.train(root, PLAIN), edit)[0].rglob("*.json"):
        ids = {one["category_id"] for one in json.loads(file.read_text())["annotations"]}
        assert ids == {1, 2}


def test_what_takes_no_edit_is_left_out_or_named(tmp_path):
    coco(root := tmp_path / "set", PARTS)
    for image in [*root.rglob("*.png")]:
        write(image.with_suffix(".txt"), "0 0.15 0.35 0.2 0.3")
    write(root / "classes.txt", "red\nblue")
    project = core.train(root, PLAIN)
    edits = Edit("rename", "red", "rose"), Edit("move to train", "test/4.png")
    out, notes = exported(project, *edits)
    assert [file.name for file in out.rglob("*.txt")] == ["classes.txt"]
    assert all(name in notes for name in ("test/4.txt", "classes.txt", "part of test/4.png"))


def test_a_photo_that_is_said_to_show_a_class_is_no_background(tmp_path):
    yolo(root := tmp_path / "set", PARTS)
    for n in (7, 8):
        photo(root / f"a/images/{n}.png", n)
        write(root / f"a/labels/{n}.txt", "")
    edits = Edit("relabel", "a/images/7.png", "red"), Edit("relabel", "a/images/8.png", "empty")
    out, notes = exported(core.train(root, PLAIN), *edits)
    assert len([*out.rglob("8.*")]) == 2 and not [*out.rglob("7.*")] and "no box" in notes


def test_the_yaml_and_the_lists_point_at_the_export_and_every_file_comes_along(tmp_path):
    yolo(root := tmp_path / "set", PARTS)
    config = f"path: {root}\ntrain: lists/first.txt\nval: {root}/b/images\ntest: ../test/images\n"
    write(root / "data.yaml", config + "download: fetch.sh\nnames: [red, blue]\n")
    write(root / "lists/first.txt", "".join(f"{root}/a/images/{n}.png\n" for n in (0, 1, 2, 3, 9)))
    write(root / "obj.names", "red\nblue\n")
    write(
        root / "obj.data", f"classes = 2\ntrain = {root}/lists/first.txt\nnames = data/obj.names\n"
    )
    for name in (others := ("LICENSE", ".gitattributes", "docs/a.pdf", "manifest.csv", "note.txt")):
        write(root / name, "Mine. 1.png\n")
    project = core.train(root, PLAIN)
    edits = (
        Edit("leave out image", "a/images/1.png"),
        Edit("relabel", project.found.items[0].id, "x"),
    )
    out, notes = exported(project, *edits)
    assert yaml.safe_load((out / "data.yaml").read_text()) == {
        "train": "lists/first.txt",
        "val": "b/images",
        "names": ["red", "blue", "x"],
    }
    listed = (out / "lists/first.txt").read_text().split()
    assert listed == [f"./../a/images/{n}.png" for n in (0, 2, 3)]
    darknet = (out / "obj.data").read_text()
    assert darknet == "classes = 3\ntrain = lists/first.txt\nnames = obj.names\n"
    assert all((out / name).read_text() == "Mine. 1.png\n" for name in others)
    assert len(rows_of(out / "manifest-2.csv")) == 10 and "../test/images" in notes


@pytest.mark.parametrize(
    "text",
    [
        "{path: /a, train: x, val: x, names: {0: a}}",
        "path: /a\r\ntrain: &own x\r\nval: *own # same\r\nnames:\r\n- a\r\n",
        "path: >\n  /a\ntrain:\n  - x\n  - y\nval:\n",
    ],
)
def test_yaml_of_any_style_takes_new_values(text):
    values = {"train": "a, b", "val": ["c", "d"], "names": ["no"]}
    assert yaml.safe_load(with_values(text, values | {"path": None})) in (
        values,
        values | {"path": None},
    )


def test_a_huge_class_number_takes_the_next_one_and_extra_columns_stay(tmp_path):
    yolo(root := tmp_path / "set", PARTS)
    write(root / "a/labels/0.txt", f"3000000{ROW[1:]} 0.88 4\n")
    project = core.train(root, PLAIN)
    tracemalloc.start()
    out, _ = exported(project, Edit("rename", "red", "rose"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (out / "a/labels/0.txt").read_text() == f"2{ROW[1:]} 0.88 4\n" and peak < 30e6
    assert scan(out).counts == {"3000000": 1, "blue": 5, "rose": 5}


def test_deeply_nested_xml_is_read_and_written(tmp_path):
    voc(root := tmp_path / "set", PARTS)
    file = root / "Annotations/0.xml"
    write(file, file.read_text().replace("<name>", "<a>" * 5_000 + "</a>" * 5_000 + "<name>"))
    out, notes = exported(core.train(root, PLAIN), Edit("rename", "red", "rose"))
    assert scan(out).counts == {"blue": 6, "rose": 6} and "levels deep" in notes


def test_labelme_flags_take_their_edits(tmp_path):
    for n in range(6):
        photo(tmp_path / f"set/{n}.png", n)
        content = {"shapes": [], "imagePath": "", "flags": {"a": n < 3, "b": n >= 3}}
        write(tmp_path / f"set/{n}.json", json.dumps(content))
    edits = Edit("relabel", "0.png", "b"), Edit("rename", "b", "c")
    out, _ = exported(core.train(tmp_path / "set", PLAIN), *edits)
    flags = [json.loads((out / f"{n}.json").read_text())["flags"] for n in (0, 1, 5)]
    assert flags == [{"a": False, "c": True}, {"a": True, "c": False}, {"a": False, "c": True}]


def test_cvat_is_refused_with_what_to_do(tmp_path):
    cvat(tmp_path / "set", PARTS)
    with pytest.raises(Refusal, match="Export it by class"):
        exported(core.train(tmp_path / "set", PLAIN))


def test_captions_lose_the_photo_too(tmp_path):
    coco(root := tmp_path / "set", {"": range(6)})
    images = [{"id": n, "file_name": f"{n}.png"} for n in range(6)]
    captions = [{"image_id": n, "caption": "Two things."} for n in range(6)]
    write(root / "captions.json", json.dumps({"images": images, "annotations": captions}))
    out, _ = exported(core.train(root, PLAIN), Edit("leave out image", "0.png"))
    written = json.loads((out / "captions.json").read_text())
    assert written == {"images": images[1:], "annotations": captions[1:]}
    assert things(scan(out)) == BOTH * 5


@pytest.mark.parametrize(
    "names",
    [
        "names: [red, blue] # two\n",
        "names:\n  - red\n  - blue # two\n",
        "names:\n 0: red\n 1: blue # two\n",
    ],
)
def test_a_yaml_keeps_all_but_its_names(names, tmp_path):
    def make(root, parts):
        yolo(root, parts)
        (root / "data.yaml").write_text(f"# mine\nnc: 2\n{names}train: a/images\ntest: b/images\n")

    core.export_dataset(
        with_edited_boxes(make, tmp_path / "set"), tmp_path / "out", layout="source"
    )
    first, count, listed, *rest = (tmp_path / "out/data.yaml").read_text("utf-8").splitlines()
    assert (first, count, rest) == ("# mine", "nc: 3", ["train: a/images", "test: b/images"])
    assert re.fullmatch(r"names: .*red, .*navy & co, .*'no: 猫'. # two", listed)


def test_pycocotools_reads_the_edited_file(tmp_path):
    reader = pytest.importorskip("pycocotools.coco").COCO
    coco(tmp_path / "set", {"": range(6)})
    content = json.loads((file := tmp_path / "set/_annotations.coco.json").read_text())
    content["annotations"].append(content["annotations"][1] | {"iscrowd": 1})
    for number, entry in enumerate(content["annotations"]):
        entry |= {"id": number, "segmentation": [[number, 0]]}
    file.write_text(json.dumps(content))
    project = core.train(tmp_path / "set", PLAIN)
    ids = [item.id for item in project.dataset.items]
    edits = (
        Edit("relabel", ids[0], "pink"),
        Edit("leave out image", ids[2]),
        Edit("rename", "blue", "navy"),
    )
    core.export_dataset(project := edited(project, *edits), tmp_path / "clean.json")
    read = reader(tmp_path / "clean.json")
    names = {key: category["name"] for key, category in read.cats.items()}
    assert names == {0: "unused", 1: "red", 2: "navy", 3: "pink"}
    first, second, _, _, *rest = content["annotations"]
    assert list(read.anns.values()) == [first | {"category_id": 3}, second, *rest]
    assert list(read.imgs) == [0, 2, 3, 4, 5]
    with pytest.raises(Refusal, match="never replaced"):
        core.export_dataset(project, file)
    file.write_text(json.dumps(content | {"annotations": rest}))
    with pytest.raises(Refusal, match="do not hold that box any more"):
        core.export_dataset(project, tmp_path / "clean.json")


def test_label_files_from_outside_the_folder_go_back_beside_it(tmp_path):
    voc(tmp_path / "set", {"train": range(6)})
    shutil.rmtree(tmp_path / "set/ImageSets")
    outside = replace(PLAIN, labels=tmp_path / "set/Annotations")
    project = edited(
        core.train(tmp_path / "set/JPEGImages", outside), Edit("rename", "red", "rose")
    )
    core.export_dataset(project, tmp_path / "out", layout="source")
    assert scan(tmp_path / "out").counts == {"blue": 6, "rose": 6}
