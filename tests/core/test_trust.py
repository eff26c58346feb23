"""Confidence, unfamiliar images, and the choice of the fastest point."""

import numpy as np
import pytest

import core
from core.evaluation.calibration import calibration_error
from core.evaluation.tradeoff import Tradeoff
from tests.making import blobs, make_shapes


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    features, labels = blobs(35, 130, spread=1.5, dimensions=24)
    known = (labels < 30) & (np.arange(len(labels)) % 130 < 45)
    file = tmp_path_factory.mktemp("vectors") / "blobs.npz"
    np.savez(file, features=features[known], labels=labels[known])
    fresh = (labels < 30) & ~known
    return core.train(file), features[fresh], labels[fresh].astype(str)


@pytest.mark.parametrize(
    ("method", "depth"), [("flat", None), ("relaxed", 3), ("random", None), ("hedged", None)]
)
@pytest.mark.heavy
def test_confidence_is_calibrated_for_the_cascade_in_use(method, depth, world):
    project, features, labels = world
    project.choose(method, depth=depth)
    answers = project.classify_vectors(features)
    confidences = np.array([answer.confidence for answer in answers])
    right = np.array([answer.label for answer in answers]) == labels
    assert calibration_error(confidences, right) < 0.06
    assert confidences[right].mean() > confidences[~right].mean() + 0.1
    for answer in answers[::50]:
        names, shares = zip(*answer.runners_up, strict=True)
        assert answer.label not in names
        assert answer.confidence + sum(shares) <= 1 + 1e-6
        assert list(shares) == sorted(shares, reverse=True)
    missed = [
        truth in dict(answer.runners_up)
        for answer, truth in zip(answers, labels, strict=True)
        if answer.label != truth
    ]
    assert np.mean(missed) > 0.3  # Four guesses among 29 classes would find 14%.


def test_calibration_error_by_hand():
    assert calibration_error(
        np.array([0.95, 0.95, 0.25, 0.25]), np.array([True, False, False, False])
    ) == pytest.approx(0.35)


@pytest.mark.heavy
def test_confidence_follows_val_where_there_is_one(tmp_path):
    def confidence(name, val_folders):
        make_shapes(tmp_path / name / "train", ["a", "b", "c"], 8)
        make_shapes(tmp_path / name / "test", ["a", "b", "c"], 2)
        make_shapes(tmp_path / name / "val", val_folders, 20)
        return core.train(tmp_path / name).classify(tmp_path / name / "test/a/0.png")[0].confidence

    assert (
        confidence("agrees", ["a", "b", "c"]) > 0.8 > 0.3 > confidence("disagrees", ["b", "c", "a"])
    )


def test_few_known_images_and_all_strange_ones_are_unfamiliar(world):
    project, features, _ = world
    assert np.mean([answer.unfamiliar for answer in project.classify_vectors(features[::4])]) < 0.1
    assert all(answer.unfamiliar for answer in project.classify_vectors(features[::100] + 3))


def test_the_fastest_point_is_chosen_without_the_test_images(world, monkeypatch):
    project = world[0]
    with monkeypatch.context() as patch:
        patch.setattr(project.classifier, "tradeoff", Tradeoff(None, None, []))
        strict, loose = (project.fastest_within(points, cost="classifiers") for points in (3, 20))
    flat, careful, quick = (
        project.point(choice) for choice in (core.Choice("flat"), strict, loose)
    )
    assert quick.classifiers < careful.classifiers < flat.classifiers
    assert careful.accuracy > flat.accuracy - 0.03
