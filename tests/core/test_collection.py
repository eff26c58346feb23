"""Every image found belongs to the project, whether it trains or not."""

import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import core
from core import Edit, Progress, Refusal, Settings
from core.dataset.decode import decode
from core.dataset.items import PARTS, Box, Item, identified
from core.dataset.scan import Scan
from core.dataset.thumbnails import read_items
from core.project.gathering import gather
from core.project.training import collect, learn
from core.settings import FLAT
from tests.making import SHAPES, drawing, make_shapes

CAPPED = Settings(max_per_class=3, exclude=("oval",))


@pytest.fixture
def root(tmp_path):
    make_shapes(tmp_path / "set", SHAPES[:4], 10)
    drawing("ring", 99).save(tmp_path / "set/loose.png")
    return tmp_path / "set"


def standing(project):
    dataset = project.dataset
    return {
        i.id: (dataset.label_of(row), PARTS[dataset.parts[row]])
        for row, i in enumerate(dataset.items)
    }


def test_images_past_a_cap_left_out_or_unlabelled_are_kept_and_saved(root, tmp_path):
    project = core.train(root, CAPPED)
    assert Counter(part for _, part in standing(project).values()) == {
        "train": 9, "test": 9, "past the cap": 12, "left out": 10, "unlabelled": 1,
    }  # fmt: skip
    assert standing(project)["round/oval/0.png"] == ("oval", "left out")
    assert len(project.collection.features.rows) == 18
    project.save(tmp_path / "p.taxo")
    shutil.rmtree(root)
    again = core.load(tmp_path / "p.taxo")
    assert (again.dataset.items, standing(again)) == (project.dataset.items, standing(project))
    assert all(
        again.thumbnail(row) for row, i in enumerate(again.dataset.items) if i.label != "oval"
    )


def test_ids_stay_with_other_settings_and_more_images(root):
    before = {
        item.digest: item.id for item in core.train(root, CAPPED).dataset.items if item.digest
    }
    drawing("disc", 98).save(root / "round/disc/00.png")
    after = {item.digest: item.id for item in core.train(root, Settings(seed=3)).dataset.items}
    assert before.items() < after.items()


def test_ids_never_collide():
    new = [Item(path, "", None) for path in ("a", "a", "a#1", "b")]
    gone = Item("a", "", None, id="a", missing=True)
    items = identified([gone, Item("b", "", None, id="b"), *new])
    assert [item.id for item in items] == ["a#4", "b", "a#2", "a#3", "a#1", "b#1"]


def test_a_label_brings_an_image_into_training_and_only_then_is_it_described(root):
    project = core.train(root, CAPPED)
    edits = [Edit("relabel", "loose.png", "ring"), Edit("relabel", "round/oval/1.png", "disc")]
    edited = core.retrain(project, edits)
    assert [standing(edited)[edit.target] for edit in edits] == [
        ("ring", "train"),
        ("disc", "train"),
    ]
    assert len(edited.collection.features.rows) == 20
    (root / "round/oval/2.png").unlink()
    with pytest.raises(Refusal, match=r"2\.png, which cannot be read: No such file"):
        core.retrain(project, [Edit("relabel", "round/oval/2.png", "disc")])


def test_a_project_with_no_classifier_is_saved_and_gets_one_from_its_labels(tmp_path):
    (heap := tmp_path / "heap").mkdir()
    for shape in ("disc", "bars"):
        for number in range(7):
            drawing(shape, number).save(heap / f"{shape}{number}.png")
    collect(heap, Settings(labels="none")).save(tmp_path / "p.taxo")
    project = core.load(tmp_path / "p.taxo")
    assert (project.has_classifier, project.classes, len(project.dataset.unlabelled)) == (
        False,
        (),
        14,
    )
    with pytest.raises(Refusal, match="no classifier yet"):
        project.classify(heap)
    edits = [Edit("relabel", path, path[:4]) for path in project.dataset.paths]
    assert not core.retrain(project, edits[:3]).has_classifier
    labelled = core.retrain(project, edits)
    assert (len(labelled.dataset.train), len(labelled.dataset.test)) == (10, 4)
    assert labelled.point(FLAT).accuracy == 1


@pytest.mark.heavy
def test_boxes_are_items_of_their_own_and_a_photo_stays_on_one_side(tmp_path):
    items = []
    for number in range(8):
        photo = Image.new("RGB", (2_000, 1_000), "white")
        for shape, x in (("disc", 100), ("bars", 1_500)):
            photo.paste(drawing(shape, number), (x, 400))
            items.append(Item(f"{number}.png", "", shape, box=Box(x, 400, 96, 96)))
        photo.save(tmp_path / f"{number}.png", compress_level=1)
    found = read_items(Scan(tmp_path, identified(items), {"disc": (), "bars": ()}), Progress())
    learn(gather(found, Settings(), Progress()), Progress()).save(tmp_path / "p.taxo")
    project = core.load(tmp_path / "p.taxo")
    assert project.dataset.items[1].id == "0.png#xywh=1500,400,96,96"
    assert project.dataset.items[1].box == Box(1_500, 400, 96, 96)
    assert np.array_equal(project.dataset.parts[::2], project.dataset.parts[1::2])
    assert decode(project.thumbnail(1), None).size == (106, 106)
    assert project.point(FLAT).accuracy == 1
