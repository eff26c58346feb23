"""The model as one ONNX file."""

import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

import core
from core import Edit, Refusal, Settings
from core.features.networks.graph import Graph, picture
from core.settings import FLAT
from tests.making import blobs, circles, drawing


def opened(file):
    session = onnxruntime.InferenceSession(file)
    facts = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    name = session.get_inputs()[0].name
    return lambda given: session.run(["probabilities"], {name: given})[0], facts


def assert_agree(answers, chances, classes, gap):
    assert np.allclose(np.sum(chances, axis=1), 1, atol=1e-4)
    assert [classes[own.argmax()] for own in chances] == [answer.label for answer in answers]
    ours = [answer.confidence for answer in answers]
    assert np.abs(np.max(chances, axis=1) - ours).mean() < gap


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (40, 40), (97, 61), (700, 333)])
def test_the_graph_resizes_as_pillow_does(shape):
    """Pillow rounds between its two passes, and chooses their order by the picture's shape."""
    graph, pixels = Graph(), np.random.default_rng(0).integers(50, 206, (*shape, 3), np.uint8)
    model = graph.model(picture("image"), graph.reshape(graph.square("image", 40), -1), "square")
    (square,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"image": pixels})
    gaps = np.abs(square - np.ravel(Image.fromarray(pixels).resize((40, 40), Image.BICUBIC)))
    assert gaps.max() <= 1 and gaps.mean() < (0.25 if shape[0] > shape[1] else 0.02)


@pytest.mark.parametrize("features", ["quick", "best"])
def test_an_image_of_any_size_gets_our_answer(features, tiny_models, shapes, tmp_path):
    project = core.train(shapes, Settings(features=features))
    core.export_model(project, file := tmp_path / "m.onnx")
    onnx.checker.check_model(model := onnx.load(file), full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    run, facts = opened(file)
    for number, shape in enumerate(("disc", "bars", "ring", "cross")):
        drawing(shape, 99).resize((50 + 130 * number, 300)).save(tmp_path / f"{number}.png")
    files, project.choice = sorted(tmp_path.glob("*.png")), FLAT
    chances = [run(np.asarray(Image.open(one))) for one in files]
    assert_agree(project.classify(files), chances, facts["classes"], 0.02)
    assert facts["accuracy"] == project.point().accuracy
    assert facts["taxonomy"]["nodes"][0]["classes"] == facts["classes"] == list(project.classes)
    assert facts["taxonomy"]["edges"] and facts["groups"]["disc"] == ["round"]


@pytest.mark.parametrize("kind", ["kernel", "linear", "landmarks"])
def test_a_project_of_vectors_gives_a_model_over_vectors(kind, tmp_path, monkeypatch):
    features, labels = blobs(5, 60, 0.5) if kind == "linear" else circles(300)
    features = np.float32(features + 300 * (kind == "kernel"))
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    if kind != "kernel":
        monkeypatch.setattr("core.cascade.kinds.MAX_KERNEL_IMAGES", 0)
    project = core.train(tmp_path / "set.npz")
    assert project.fit.samples.linear == (kind != "kernel")
    assert bool(len(project.fit.samples.landmarks)) == (kind == "landmarks")
    core.export_model(project, tmp_path / "m.onnx")
    run, facts = opened(tmp_path / "m.onnx")
    project.choice = FLAT
    assert_agree(
        project.classify_vectors(features), list(map(run, features)), facts["classes"], 0.005
    )


def test_all_images_train_on_request_and_the_accuracy_stays_the_held_out_one(tmp_path):
    features, labels = blobs(4, 60, 4, dimensions=60)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    project = core.train(tmp_path / "set.npz", Settings(max_per_class=15))
    edits = Edit("rename", "0", "zero"), Edit("leave out image", "set.npz[70]")
    project = project.annotated(replace(project.annotations, edits=edits))
    right = {}
    for everything in (False, True):
        core.export_model(project, tmp_path / "m.onnx", all_images=everything)
        run, facts = opened(tmp_path / "m.onnx")
        said = [facts["classes"][run(row).argmax()].replace("zero", "0") for row in features]
        right[everything] = np.mean(said == labels.astype(str))
        assert facts["accuracy"] == core.retrain(project, edits).point(FLAT).accuracy
    assert (facts["n_train"], facts["classes"][-1]) == (239, "zero")
    assert right[True] > right[False] + 0.1


def test_sift_features_say_which_can_be_exported(project, tmp_path):
    with pytest.raises(Refusal, match="quick or best"):
        core.export_model(project, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())
