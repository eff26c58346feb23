import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import core
from core import Progress, Refusal, Settings
from core.features import pretrained
from tests.making import SHAPES, drawing, make_shapes

needs_extra = pytest.mark.skipif(not pretrained.available(), reason="needs the deep extra")


def test_without_the_extra_the_refusal_gives_the_line_that_installs_it(shapes, monkeypatch):
    monkeypatch.setattr(pretrained, "available", lambda: False)
    with pytest.raises(Refusal, match="run install deep"):
        core.train(shapes, Settings(features="pretrained"))


@needs_extra
def test_the_default_model_runs_for_real_and_is_recorded(tmp_path):
    import torch
    import transformers

    root = make_shapes(tmp_path / "set", SHAPES[::3], 5)
    project = core.train(root, Settings(features="pretrained+colour"))
    assert project.point(core.Choice("flat")).accuracy == 1
    project.save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    encoder = again.corpus.encoders[0]
    assert encoder.model == "facebook/dinov2-small"
    assert re.fullmatch("[0-9a-f]{40}", encoder.revision)
    assert again.classify(root / "round/oval/0.png")[0].label == "oval"

    picture, folder = (
        drawing("ring", 0),
        pretrained._folder(encoder.model, encoder.revision, Progress()),
    )
    pixels = transformers.AutoImageProcessor.from_pretrained(folder)(picture, return_tensors="pt")
    with torch.no_grad():
        expected = transformers.AutoModel.from_pretrained(folder)(**pixels).pooler_output[0].numpy()
    assert encoder.encode([picture], Progress())[0] == pytest.approx(
        expected / np.linalg.norm(expected), abs=1e-3
    )


@pytest.fixture
def local_model(tmp_path):
    import transformers

    config = transformers.ViTConfig(
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=8,
        image_size=32,
    )
    transformers.ViTForImageClassification(config).save_pretrained(tmp_path / "model")
    preprocessing = {
        "image_processor_type": "ViTImageProcessor",
        "size": {"height": 32, "width": 32},
    }
    (tmp_path / "model/preprocessor_config.json").write_text(json.dumps(preprocessing))
    return tmp_path / "model"


@needs_extra
def test_a_local_model_gives_the_same_vectors_each_time_and_a_change_is_noticed(local_model):
    encoder = pretrained.Pretrained.fit([], Settings(model=str(local_model)), Progress())
    first = encoder.encode([drawing("ring", 0)], Progress())
    pretrained._slot.cache_clear()
    assert np.array_equal(encoder.encode([drawing("ring", 0)], Progress()), first)
    pretrained._slot.cache_clear()
    (local_model / "config.json").write_text((local_model / "config.json").read_text() + " ")
    with pytest.raises(Refusal, match="has changed since training"):
        encoder.encode([drawing("ring", 0)], Progress())


@needs_extra
def test_a_models_own_code_is_never_run(local_model, tmp_path):
    (local_model / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"},
    }
    (local_model / "config.json").write_text(json.dumps(config))
    with pytest.raises(Refusal, match="without code of its own"):
        pretrained.Pretrained.fit([], Settings(model=str(local_model)), Progress())
    assert not (tmp_path / "ran").exists()


@needs_extra
def test_with_no_network_and_no_copy_the_message_says_so(shapes, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "explorer", "train", shapes, "--features", "pretrained"]
    run = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert "not on this machine and the model hub cannot be reached" in run.stderr.splitlines()[-1]
    assert run.returncode == 1


@needs_extra
@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_a_gpu_is_preferred(cuda, mps, device, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    assert pretrained.best_device() == device
