import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

import core
from core import Progress, Settings
from core.dataset.items import digest_of
from core.features import embeddings
from core.features.backbones.dinov2 import Quick
from core.features.backbones.siglip import Siglip
from core.features.describe import describe
from core.features.encoder import File
from core.features.networks import published
from core.features.networks.graph import Graph, floats
from core.features.networks.session import Session
from core.features.networks.transformers import _attention_of_one
from core.project.summary import resolved_settings
from core.runtime.parallel import Memo
from tests.making import ROOT, drawing

PICTURES = [drawing(shape, 0).resize((120, 80)) for shape in ("ring", "bars", "dots")]
each_kind = pytest.mark.parametrize("kind", [Quick, Siglip])


def fitted(kind):
    return kind.fit([], Settings(), Progress())


def cosines_with_transformers(encoder):
    """Those of the float32 graph, and those of the int8 one."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    family = transformers.Dinov2Model if encoder.name == "quick" else transformers.SiglipVisionModel
    model = family.from_pretrained(encoder.folder(Progress()))
    squares = [p.resize((encoder.side,) * 2, Image.Resampling.BICUBIC) for p in PICTURES]
    pixels = (np.array(squares) / 255 - encoder.mean) / encoder.deviation
    with torch.no_grad():
        output = model(torch.tensor(pixels).float().permute(0, 3, 1, 2))
    patches = [output.last_hidden_state[:, 1:].mean(axis=1)] * (encoder.name == "quick")
    theirs = np.hstack([output.pooler_output, *patches])
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    ours = (replace(encoder, int8=int8).encode(PICTURES, Progress()) for int8 in (False, True))
    return [(vectors * theirs).sum(axis=1) for vectors in ours]


@each_kind
@pytest.mark.heavy
def test_the_graphs_match_transformers(kind, tiny_models):
    exact, _ = cosines_with_transformers(fitted(kind))
    assert exact == pytest.approx(1, abs=1e-5)


@each_kind
@pytest.mark.heavy
def test_the_published_models_match_transformers(kind, real_models):
    if not published.is_here(kind.model):
        pytest.skip("needs the model: taxonomy-explorer fetch best")
    encoder = fitted(kind)
    assert kind.most_bytes(Settings()) == 4 * encoder.width
    exact, int8 = cosines_with_transformers(encoder)
    assert exact == pytest.approx(1, abs=1e-5)
    assert int8.min() > 0.96


@each_kind
def test_int8_is_near_float32_and_independent_of_its_batch(kind, tiny_models):
    encoder = fitted(kind)
    together = encoder.encode(PICTURES, Progress())
    exact = replace(encoder, int8=False).encode(PICTURES, Progress())
    assert 0 < np.linalg.norm(together - exact, axis=1).max() < 0.05
    assert np.array_equal(together[1:2], encoder.encode(PICTURES[1:2], Progress()))


def test_a_graph_is_valid_onnx(tiny_models):
    graph = Graph(int8=True)
    result = fitted(Quick).add_to(graph, "square", Progress())
    onnx.checker.check_model(graph.model(floats("square", 168, 168, 3), result, "vector"), True)


@each_kind
def test_onnxruntime_fuses_every_int8_product_with_its_scales(kind, tiny_models, tmp_path):
    """Unfused, each would pass over its output three more times."""
    graph, options = Graph(int8=True), onnxruntime.SessionOptions()
    result = fitted(kind).add_to(graph, "square", Progress())
    model = graph.model(floats("square", kind.side, kind.side, 3), result, "vector")
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    before, after = (
        Counter(node.op_type for node in one.graph.node)
        for one in (model, onnx.load(tmp_path / "fused.onnx"))
    )
    fused = after["DynamicQuantizeMatMul"] + after["MatMulIntegerToFloat"]
    assert fused == before["MatMulInteger"] > 0


def test_layers_that_share_an_input_give_the_very_bits_of_one_wide_layer():
    """Stored vectors came from one wide layer, and int8 would magnify any difference."""
    random, graph = np.random.default_rng(0), Graph(int8=True)
    weights, bias, x = (random.standard_normal(s, np.float32) for s in ((144, 48), 144, (37, 48)))
    parts = graph.linears("x", zip(np.split(weights, 3), np.split(bias, 3), strict=True))
    both = graph.op("Concat", *parts, graph.linear("x", (weights, bias)), axis=1)
    result = Session(graph, floats("x", 37, 48), graph.reshape(both, -1))(x)
    apart, wide = np.hsplit(result.reshape(37, -1), 2)
    assert np.array_equal(apart, wide)
    assert wide == pytest.approx(x @ weights.T + bias, abs=0.6)


def test_the_probe_draws_what_attention_over_keys_and_values_would():
    random, graph = np.random.default_rng(0), Graph()
    query, x = random.standard_normal(48, np.float32), random.standard_normal((9, 48), np.float32)
    key, value = ((random.normal(0, 0.2, (48, 48)), random.normal(size=48)) for _ in range(2))
    scaled = graph.op("Identity", query[None] / np.sqrt(48 / 3))
    plain = graph.attention(scaled, *graph.linears("x", (key, value)), 3, 48)
    both = graph.op("Concat", plain, _attention_of_one(graph, query, "x", key, value, 3), axis=0)
    theirs, ours = np.split(Session(graph, floats("x", 9, 48), graph.reshape(both, -1))(x), 2)
    assert ours == pytest.approx(theirs, abs=1e-5)


def test_loading_avoids_the_import_that_freezes_the_window():
    script = "import sys, core.features.networks.session; sys.exit('ml_dtypes' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


@pytest.mark.heavy
def test_best_and_joined_features_take_quick_from_the_cache(
    tiny_models, shapes, cold_cache, monkeypatch
):
    quick = core.train(shapes, Settings(features="quick"))
    assert resolved_settings(quick)["model_revision"] == Quick.model.revision
    encode = Quick.encode

    def only_to_time_it(self, pictures, progress):
        assert len(pictures) == 1, "a batch was described again"
        return encode(self, pictures, progress)

    monkeypatch.setattr(Quick, "encode", only_to_time_it)
    joined = resolved_settings(core.train(shapes, Settings(features="quick+colour")))
    assert set(joined["weights"]) == {"quick", "colour"}
    best = resolved_settings(core.train(shapes, Settings(features="best")))
    assert best["model_revision"] == f"{Quick.model.revision}+{Siglip.model.revision}"


@pytest.mark.heavy
def test_a_clusters_workers_find_the_model_where_training_did(tiny_models, shapes, monkeypatch):
    distributed = pytest.importorskip("distributed")
    files = [
        File(path, digest_of(path.read_bytes()), None) for path in sorted(shapes.rglob("0.png"))
    ]
    encoders = [fitted(Quick), fitted(Siglip)]
    local = describe(files, encoders, Progress(), cached=False)[0]
    monkeypatch.delenv("TAXONOMY_EXPLORER_MODELS")
    monkeypatch.setattr(embeddings, "_sessions", Memo())
    where = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **where) as cluster:
        progress = Progress(scheduler=cluster.scheduler_address)
        remote = describe(files, encoders, progress, cached=False)[0]
    assert all(np.array_equal(remote[name], local[name]) for name in ("quick", "siglip"))
