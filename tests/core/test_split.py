from pathlib import Path

import numpy as np
import pytest

from core import Settings
from core.dataset import split as splitting
from core.dataset.items import PARTS, Item
from core.dataset.scan import Scan
from core.dataset.split import split


def images(label, count, part="train"):
    return [Item(f"{part}/{label}/{n}.png", f"{part}{label}{n}", label, part) for n in range(count)]


def divided(entries, bursts=None, **settings):
    if bursts is not None:
        entries = [e._replace(scene=str(burst)) for e, burst in zip(entries, bursts, strict=True)]
    found = Scan(Path("set"), tuple(entries), {entry.label: () for entry in entries})
    return split(found, Settings(**settings))


def sides(dataset):
    return {path: PARTS[part] for path, part in zip(dataset.paths, dataset.parts, strict=True)}


def sizes(dataset, rows):
    return np.bincount(dataset.labels[rows], minlength=len(dataset.classes)).tolist()


def test_about_seven_tenths_train_and_tiny_classes_are_reported():
    dataset = divided(images("a", 20) + images("b", 2) + images("c", 1))
    assert (sizes(dataset, dataset.train), sizes(dataset, dataset.test)) == ([14, 1, 1], [6, 1, 0])
    assert dataset.notes == (
        "Fewer than 3 training images: b, c.",
        "No test images, and so no part in the accuracy: c.",
    )


def test_a_large_class_is_capped_aloud():
    dataset = divided(images("few", 5) + images("many", 5_000))
    assert (sizes(dataset, dataset.train), sizes(dataset, dataset.test)) == ([4, 200], [1, 200])
    assert dataset.capped == {"many": 4_600}


def test_the_cap_falls_until_the_kernel_matrix_fits(monkeypatch):
    monkeypatch.setattr(splitting, "MAX_KERNEL_IMAGES", 100)
    many = images("a", 100) + images("b", 100) + images("c", 20)
    embedded = divided(many, features="quick")
    assert (sizes(embedded, embedded.train), embedded.notes) == ([70, 70, 14], ())
    dataset = divided(many, features="pyramid")
    assert sizes(dataset, dataset.train) == [43, 43, 14]
    assert "at most 43" in dataset.notes[0]


def test_a_new_image_moves_at_most_one_other():
    before = sides(divided(images("a", 30) + images("b", 30)))
    after = sides(divided(images("a", 31) + images("b", 30)))
    assert sum(after[path] != side for path, side in before.items()) <= 1
    assert sides(divided(images("a", 30) + images("b", 30), seed=1)) != before


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("per_class", [None, 5])
def test_copies_fall_on_one_side_even_across_classes(seed, per_class):
    originals = images("a", 12) + images("b", 12)
    copies = [
        e._replace(path=f"copy/{e.path}", label="ab"[i % 2]) for i, e in enumerate(originals[:10])
    ]
    dataset = divided(originals + copies, seed=seed, train_per_class=per_class)
    train, test = (
        {dataset.items[row].digest for row in rows} for rows in (dataset.train, dataset.test)
    )
    assert not train & test


def test_a_burst_stays_on_one_side():
    bursts = np.arange(60) // 5
    dataset = divided(images("a", 30) + images("b", 30), bursts)
    assert all(len(set(dataset.parts[bursts == burst])) == 1 for burst in range(12))
    assert min(sizes(dataset, dataset.test)) >= 5


def test_the_users_parts_are_never_pooled():
    entries = [
        e for label in "ab" for part in ("train", "val", "test") for e in images(label, 10, part)
    ]
    dataset = divided(entries, train_per_class=4)
    assert all(dataset.paths[row].startswith(PARTS[dataset.parts[row]]) for row in dataset.used)
    assert [len(rows) for rows in (dataset.train, dataset.val, dataset.test)] == [8, 20, 20]


def test_val_is_the_test_set_when_there_is_no_other():
    dataset = divided(
        images("a", 5) + images("b", 5) + images("a", 3, "val") + images("b", 3, "val")
    )
    assert (len(dataset.val), len(dataset.test)) == (0, 6)
    assert "val is the test set" in dataset.notes[0]


def test_the_first_images_are_first_by_number():
    dataset = divided(images("a", 12) + images("b", 12), train_per_class=3, first_images=True)
    assert [dataset.paths[row] for row in dataset.train][:3] == [
        f"train/a/{n}.png" for n in range(3)
    ]


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([], "has none"),
        (images("a", 9), "only one, a"),
        (images("a", 1) + images("b", 1), "no image to test on"),
    ],
)
def test_too_little_to_train_is_told_with_its_cause(entries, words):
    assert words in divided(entries).why_unavailable()
