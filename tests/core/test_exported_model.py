"""The model as one ONNX file."""

import json
from dataclasses import replace

import imagecodecs
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator
from PIL import Image

import core
from core import Edit, Refusal, Settings
from core.dataset.decode import decode
from core.features.networks.graph import Graph, picture
from core.settings import FLAT
from tests.core.test_decode import stored
from tests.core.test_pictures import tiff
from tests.core.test_scales import png, pnm
from tests.making import blobs, circles, drawing
from tests.manual import lines_for_the_model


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
@pytest.mark.heavy
def test_an_image_of_any_size_gets_our_answer(features, tiny_models, shapes, tmp_path):
    project = core.train(shapes, Settings(features=features))
    core.export_model(project, file := tmp_path / "m.onnx")
    onnx.checker.check_model(model := onnx.load(file), full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    assert "Resize" not in {node.op_type for node in model.graph.node}
    run, facts = opened(file)
    for number, shape in enumerate(("disc", "bars", "ring", "cross")):
        drawing(shape, 99).resize((50 + 130 * number, 300)).save(tmp_path / f"{number}.png")
    files, project.choice = sorted(tmp_path.glob("*.png")), FLAT
    chances = [run(np.asarray(Image.open(one))) for one in files]
    assert_agree(project.classify(files), chances, facts["classes"], 0.02)
    (plainly,) = ReferenceEvaluator(model).run(None, {"image": np.asarray(Image.open(files[0]))})
    assert np.abs(plainly - chances[0]).max() < 0.02
    assert facts["accuracy"] == project.point().accuracy
    assert facts["taxonomy"]["nodes"][0]["classes"] == facts["classes"] == list(project.classes)
    assert facts["taxonomy"]["edges"] and facts["groups"]["disc"] == ["round"]


def awkward_files(picture):
    """Of one drawing. Deep samples hold 12 bits."""
    colour, grey = (np.asarray(picture.convert(mode), "u2") * 16 for mode in ("RGB", "L"))
    ink = np.uint8(255 * (grey < 2400))
    turned = Image.Exif()
    turned[274] = 6
    for tone in (0, 255):
        clear = Image.fromarray(np.dstack([np.full_like(ink, tone), ink]))
        yield from (stored(clear.convert(mode), "PNG") for mode in ("LA", "RGBA"))
        yield stored(clear.convert("RGBA").quantize(), "PNG")
        yield stored(clear.convert("RGBA"), "GIF")
    yield from (form(levels) for form in (png, pnm) for levels in (grey, colour, grey // 8))
    yield png(np.dstack([colour, ink * np.uint16(257)]))
    yield png(np.dstack([grey, ink * np.uint16(257)]))
    yield from (tiff(np.float32(grey), 1), tiff(~grey, 0))
    yield from (tiff(np.rot90(colour), 2, {274: way}) for way in range(1, 9))
    yield stored(Image.fromarray(np.rot90(grey)), "PNG", exif=turned)
    yield stored(picture.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=turned)


@pytest.mark.parametrize("deep", [True, False])
def test_the_manuals_lines_answer_as_classify_does(
    deep, tiny_models, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    for shape in ("disc", "bars", "triangle"):
        (folder := tmp_path / "set" / shape).mkdir(parents=True)
        for seed in range(6):
            levels = np.asarray(drawing(shape, seed))
            content = imagecodecs.png_encode(levels * np.uint16(16) if deep else levels)
            (folder / f"{seed}.png").write_bytes(content)
    project = core.train("set", Settings(features="quick"))
    project.choice = FLAT
    core.export_model(project, "model.onnx")
    files = list(awkward_files(drawing("triangle", 99).resize((96, 80))))
    (tmp_path / "photo.jpg").write_bytes(files[0])
    exec(lines_for_the_model(), names := {})
    assert capsys.readouterr().out == f"{project.classify('photo.jpg')[0].label}\n"
    chances = []
    for number, content in enumerate(files):
        (file := tmp_path / f"photo {number:02}").write_bytes(content)
        image = names["pixels"](file)
        assert (image == decode(content, project.found.scale)).all()
        chances += names["model"].run(None, {"image": image})
    answers = project.classify(sorted(tmp_path.glob("photo *")))
    assert_agree(answers, chances, names["classes"], 0.02)
    assert names["scale"] == ([0, 4095] if deep else None)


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
