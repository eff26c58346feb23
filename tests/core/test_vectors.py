import numpy as np
import pytest

import core
from core import Refusal
from core.findings.cautions import cautions
from tests.making import blobs, circles, timeless, wide_column

FEATURES, LABELS = blobs(spread=0.3)


def test_vectors_open_as_a_folder_does_and_classify_vectors(tmp_path, shapes):
    features = FEATURES.astype(float)
    features[3, 0] = np.nan
    names = np.array([f"kind/{label}".encode() for label in LABELS])
    np.savez(
        tmp_path / "own.npz",
        features=features,
        labels=names,
        paths=[f"{n}.jpg" for n in range(120)],
    )
    core.train(tmp_path / "own.npz").save(tmp_path / "own.taxo")
    project = core.load(tmp_path / "own.taxo")
    assert [(s.path, s.reason) for s in project.dataset.skipped] == [
        ("3.jpg", "its vector is not finite")
    ]
    answers = project.classify(tmp_path / "own.npz")
    assert answers[3] == core.Failure("3.jpg", "its vector is not finite")
    assert (answers[-1].path, answers[-1].label) == ("119.jpg", "kind/7")
    assert "trained on vectors" in project.classify(shapes / "round/disc/0.png")[0].error
    with pytest.raises(Refusal, match="6 numbers and these have 2"):
        project.classify_vectors([[1, 2]])


def test_a_project_of_images_says_that_it_takes_no_vectors(project):
    with pytest.raises(Refusal, match="trained on images"):
        project.classify_vectors(FEATURES)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": FEATURES}, "no array called features"),
        ({"features": FEATURES}, "no array called labels"),
        (
            {"features": FEATURES, "labels": LABELS[1:]},
            r"120 vectors, but its labels have shape \(119,\)",
        ),
        ({"features": LABELS, "labels": LABELS}, "shape"),
        ({"features": FEATURES, "labels": LABELS.astype(object)}, "Python objects"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(arrays, words, tmp_path):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(Refusal, match=words):
        core.train(tmp_path / "bad.npz")


@pytest.mark.parametrize("kind", ["vectors", "images"])
@pytest.mark.heavy
def test_past_the_kernel_matrix_everything_goes_on_and_says_so(kind, shapes, tmp_path, monkeypatch):
    monkeypatch.setattr("core.cascade.kinds.MAX_KERNEL_IMAGES", 10)
    monkeypatch.setattr("core.cascade.samples.LINEAR_LANDMARKS", 32)
    np.savez(tmp_path / "own.npz", features=FEATURES, labels=LABELS)
    source = shapes if kind == "images" else tmp_path / "own.npz"
    project = core.train(source)
    assert project.fit.samples.linear
    assert ("32 landmark images" in dict(cautions(project)).get("linear", "")) == (kind == "images")
    assert project.point().accuracy > 0.85
    assert max(point.accuracy for point in project.sweep(["kmeans", "spectral"])) > 0.85
    assert len(core.finding(project, "classes").rows) == 8
    project.save(tmp_path / "linear.taxo")
    again = core.load(tmp_path / "linear.taxo").classify(source)
    assert list(map(timeless, again)) == list(map(timeless, project.classify(source)))


def test_vectors_get_whichever_classifier_wins_on_held_out_training_rows(tmp_path):
    def is_linear(features, labels):
        np.savez(tmp_path / "own.npz", features=features, labels=labels)
        project = core.train(tmp_path / "own.npz")
        assert project.point(core.Choice("flat")).accuracy > 0.85
        return project.fit.samples.linear

    assert is_linear(*wide_column(500))
    assert not is_linear(*circles(500))
