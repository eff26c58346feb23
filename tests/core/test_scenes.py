"""Copies, re-saved copies and bursts never lie on two sides of the split, or of a fold."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import core
from core import Edit, Progress, Settings
from core.features import bursts
from core.findings.cautions import cautions
from core.project.gathering import previewed, scan
from core.runtime.metrics import accuracy_interval
from core.settings import FLAT
from tests.core.test_findings import texture
from tests.making import blobs, fitted

COLOUR = Settings(features="colour")


def shoot(root, scenes, shots=5, classes="abc"):
    """Nothing tells the classes apart, so whatever beats chance has been remembered."""
    for scene in scenes:
        (folder := root / classes[scene % len(classes)]).mkdir(parents=True, exist_ok=True)
        for shot in range(shots):
            left = 20 + 9 * shot
            picture = texture(scene, 280).rotate(2 * shot).crop((left, 30, left + 200, 240))
            picture.save(folder / f"{scene}-{shot}.png", compress_level=0)
    return root


def scenes_in(project, rows):
    return {project.dataset.paths[row].split("/")[-1].split("-")[0] for row in rows}


def sides_share(project):
    return scenes_in(project, project.dataset.train) & scenes_in(project, project.dataset.test)


@pytest.fixture(scope="module")
def bursty(tmp_path_factory):
    return shoot(tmp_path_factory.mktemp("bursts"), range(18))


@pytest.mark.parametrize("features", ["pyramid+colour", "colour"])
@pytest.mark.heavy
def test_bursts_stay_together_by_default(features, bursty, tmp_path):
    core.train(bursty, Settings(features=features)).save(tmp_path / "p.taxo")
    project = core.load(tmp_path / "p.taxo")
    assert len(project.dataset.test) >= 15 and not sides_share(project)
    assert project.confusion().accuracy < 0.7
    assert "bursts" not in dict(cautions(project))
    samples, train = project.fit.samples, project.dataset.train
    for kept, held in map(samples.fold, range(5)):
        assert not scenes_in(project, train[kept]) & scenes_in(project, train[held])


@pytest.mark.parametrize(
    "plain", [{"group_bursts": False}, {"train_per_class": 15}], ids=["asked", "protocol"]
)
def test_a_plain_split_says_that_it_flatters(plain, bursty):
    project = core.train(bursty, Settings(features="colour", **plain))
    assert sides_share(project) and project.point(FLAT).accuracy > 0.8
    assert "plain" in dict(cautions(project))["bursts"]
    grouped = core.train(bursty, Settings(features="colour", **plain | {"group_bursts": True}))
    assert not sides_share(grouped)


@pytest.mark.heavy
def test_a_set_with_no_bursts_pays_for_few_images(tmp_path, monkeypatch, cold_cache):
    looked, key_points = [], bursts._key_points
    monkeypatch.setattr(bursts, "_key_points", lambda f: looked.append(f) or key_points(f))
    project = core.train(shoot(tmp_path / "set", range(300), shots=1), COLOUR)
    assert 0 < len(looked) < 125
    assert len(set(project.dataset.scenes)) == 300


def test_classes_that_are_each_one_burst_still_train_with_a_caution(tmp_path):
    project = core.train(shoot(tmp_path, range(3), shots=6), COLOUR)
    assert "just one scene" in dict(cautions(project))["bursts"]


@pytest.mark.heavy
def test_resaved_copies_stay_together_and_are_not_counted_in_the_users_split(tmp_path):
    root = shoot(tmp_path / "set/train", range(30), shots=1)
    for scene, file in enumerate(sorted(root.glob("*/*.png"), key=lambda f: int(f.name[:-6]))):
        texture(scene).save(file)
        texture(scene).resize((150, 150)).save(file.with_suffix(".jpg"), quality=70)
    assert not sides_share(core.train(root, COLOUR))

    test = shoot(tmp_path / "set/test", range(100, 106), shots=1)
    for scene in range(4):
        texture(scene).save(test / "abc"[scene % 3] / f"{scene}-again.jpg", quality=80)
    shutil.copy(root / "b/4-0.png", test / "b/4-copy.png")
    core.train(root.parent, COLOUR).save(tmp_path / "p.taxo")
    project = core.load(tmp_path / "p.taxo")
    assert len(project.dataset.test) == 6 and not sides_share(project)
    assert dict(cautions(project))["copies"].startswith("5 test images are copies")
    assert "not counted" in dict(cautions(project))["copies"]
    assert len(previewed(scan(root.parent), COLOUR, Progress()).test) == 6
    assert len(core.train(root.parent, replace(COLOUR, group_bursts=False)).dataset.test) == 11


@pytest.mark.heavy
def test_new_shots_join_their_scene_in_an_update_and_when_they_are_labelled(tmp_path):
    root = shoot(tmp_path / "set", range(12), shots=3)
    project = core.train(root, COLOUR)
    shoot(root, range(12), shots=4)
    project = core.update(project)[0]
    assert len(project.dataset.used) == 48 and not sides_share(project)
    later = shoot(tmp_path / "later", range(12), shots=5).glob("*/*-4.png")
    project = core.add(project, later)[0]
    ids = (project.found.items[row].id for row in project.found.unlabelled)
    project = core.retrain(project, [Edit("relabel", name, name.split("/")[-2]) for name in ids])
    assert len(project.dataset.used) == 60 and not sides_share(project)


def test_rows_of_vectors_that_are_nearly_equal_stay_together(tmp_path):
    features, labels = blobs(6, 40, 3, dimensions=20)
    again = features + np.random.default_rng(0).normal(0, 0.01, features.shape)
    np.savez(tmp_path / "set.npz", features=[*features, *again], labels=[*labels, *labels])
    dataset = core.train(tmp_path / "set.npz").dataset
    assert np.array_equal(dataset.parts[:240], dataset.parts[240:])


def test_folds_judge_each_of_peoples_labels_once_and_lose_no_class():
    features, labels = blobs(4, 30)
    scenes, models = np.where(labels == 0, 0, np.arange(120) // 3), np.arange(120) % 7 == 0
    samples = fitted(features, labels, scene_numbers=scenes, model_labelled=models).samples
    folds = [samples.fold(number) for number in range(5)]
    judged = np.sort(np.concatenate([held for _, held in folds]))
    assert np.array_equal(judged, np.flatnonzero((labels != 0) & ~models))
    assert all(len(set(labels[kept])) == 4 for kept, _ in folds)


def test_repeating_the_test_images_does_not_narrow_the_interval():
    truth = np.arange(200) % 4
    predicted = np.where(np.arange(200) % 5, truth, (truth + 1) % 4)
    thrice = (np.tile(one, 3) for one in (truth, predicted, np.arange(200)))
    assert accuracy_interval(*thrice) == pytest.approx(accuracy_interval(truth, predicted))
