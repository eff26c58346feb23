"""The findings that clean a set: wrong labels, duplicates and odd images, among all its images."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter
from sklearn.datasets import load_wine

import core
from core import Edit, Settings, finding
from tests.core.test_findings import of_vectors, texture
from tests.making import blobs


@pytest.fixture
def textures(tmp_path):
    for number in range(24):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        texture(number).save(tmp_path / "ab"[number % 2] / f"{number}.png")
    return tmp_path


def test_labels_past_the_cap_are_checked_and_a_reviewed_suspect_stays_away(tmp_path):
    features, labels = blobs(4, 100, 0.3, dimensions=12)
    labels[::40] = (labels[::40] + 1) % 4
    np.savez(tmp_path / "set.npz", features=features, labels=labels, paths=np.arange(400))
    project = core.train(tmp_path / "set.npz", Settings(max_per_class=10))
    rows = finding(project, "labels").rows
    assert {int(row[0]) for row in rows[:10]} == set(range(0, 400, 40))
    assert "past the cap" in {row[4] for row in rows[:10]}
    project = project.annotated(replace(project.annotations, edits=(Edit("confirm", rows[0][0]),)))
    assert rows[0][0] not in {row[0] for row in finding(project, "labels").rows}


def test_rows_of_vectors_are_duplicates_by_their_distance(tmp_path):
    features, labels = load_wine(return_X_y=True)
    assert not finding(of_vectors(tmp_path, features, labels), "duplicates").rows
    twin = np.vstack([features, features[7] * 1.0001]), np.append(labels, labels[7])
    assert [row[:2] for row in finding(of_vectors(tmp_path, *twin), "duplicates").rows] == [
        ("7", "178")
    ]


@pytest.mark.heavy
def test_of_a_group_of_duplicates_the_largest_is_kept(textures):
    shutil.copy(textures / "a/0.png", textures / "a/copy.png")
    texture(0).resize((300, 300)).save(textures / "a/larger.png")
    project = core.train(textures)
    table = finding(project, "duplicates")
    assert {record["group"] for record in table.records()} == {1}
    assert {edit.target for edit in core.keep_best(project)} == {"a/0.png", "a/copy.png"}
    assert not finding(core.retrain(project, core.keep_best(project)), "duplicates").rows


@pytest.mark.heavy
def test_odd_images_are_named_by_their_flaw(textures):
    flawed = {
        "blank": Image.new("RGB", (200, 200), "grey"),
        "very dark": ImageEnhance.Brightness(texture(50)).enhance(0.1),
        "tiny": texture(51).crop((0, 0, 24, 24)),
        "blurred": texture(52).filter(ImageFilter.GaussianBlur(12)),
    }
    for flaw, picture in flawed.items():
        picture.save(textures / "a" / f"{flaw}.png")
    found = {row["image"]: row["reason"] for row in finding(core.train(textures), "odd").records()}
    assert found == {f"a/{flaw}.png": flaw for flaw in flawed}


def test_a_vector_far_from_its_class_is_odd(tmp_path):
    features, labels = blobs(3, 40, 0.3, dimensions=12)
    features[5] += 3
    assert finding(of_vectors(tmp_path, features, labels), "odd").rows[0][:3] == (
        "5",
        "0",
        "unlike its class",
    )
