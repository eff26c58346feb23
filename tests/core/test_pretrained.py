import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import core
from core import Progress, Refusal, Settings
from core.features import pretrained
from core.features.networks.through_torch import best_device
from core.runtime.parallel import Memo
from core.storage import migrations
from tests.checkpoints import WIDTH, make_dinov2, make_siglip
from tests.core.test_project_file import members_of, zipped
from tests.making import SHAPES, drawing, make_shapes

needs_extra = pytest.mark.skipif(not pretrained.available(), reason="needs the deep extra")


@pytest.fixture(autouse=True)
def restart(monkeypatch):
    """Forgets the model in memory."""

    def restart():
        monkeypatch.setattr(pretrained, "_networks", Memo())

    restart()
    return restart


def fitted(folder):
    return pretrained.Pretrained.fit([], Settings(model=str(folder)), Progress())


def unit(vectors):
    return (vectors / vectors.norm(dim=1, keepdim=True)).detach().numpy()


def change(file, **values):
    file.write_text(json.dumps(json.loads(file.read_text()) | values))


@pytest.mark.parametrize("make", [make_dinov2, make_siglip])
def test_two_families_need_no_extra_and_a_variant_is_told_how_to_install_it(
    make, shapes, tmp_path, monkeypatch
):
    monkeypatch.setattr(pretrained, "available", lambda: False)
    folder = make(tmp_path / "model")
    project = core.train(shapes, Settings(features="pretrained", model=str(folder)))
    assert project.collection.encoders[0].width == WIDTH
    change(folder / "preprocessor_config.json", do_normalize=False)
    with pytest.raises(Refusal, match="run install deep"):
        fitted(folder)


@pytest.mark.heavy
@needs_extra
@pytest.mark.parametrize("through_torch", [False, True])
@pytest.mark.parametrize("make", [make_dinov2, make_siglip])
def test_the_two_families_keep_the_vectors_of_transformers(make, through_torch, tmp_path):
    import transformers

    folder = make(tmp_path / "model")
    change(folder / "preprocessor_config.json", do_normalize=not through_torch)
    pictures = [drawing("ring", 0).resize(size) for size in ((131, 80), (40, 97), (64, 64))]
    pixels = transformers.AutoImageProcessor.from_pretrained(folder)(pictures, return_tensors="pt")
    whole = transformers.AutoModel.from_pretrained(folder)
    expected = unit(getattr(whole, "vision_model", whole)(**pixels).pooler_output)
    encoder = fitted(folder)
    assert isinstance(encoder._network(Progress()), pretrained.TorchNetwork) == through_torch
    assert re.fullmatch("[0-9a-f]{40}", encoder.revision)
    cropping = replace(encoder, whole=False)
    assert cropping.encode(pictures, Progress()) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "through_torch", [False, pytest.param(True, marks=[pytest.mark.heavy, needs_extra])]
)
@pytest.mark.parametrize("make", [make_dinov2, make_siglip])
def test_a_model_sees_the_edges_of_a_picture(make, through_torch, tmp_path):
    folder = make(tmp_path / "model")
    change(folder / "preprocessor_config.json", do_normalize=not through_torch)
    encoder, pictures = fitted(folder), [drawing("ring", 0).resize((300, 150)) for _ in range(5)]
    edges = (0, 0, 9, 150), (291, 0, 300, 150), (0, 0, 300, 5), (0, 145, 300, 150)
    for picture, edge in zip(pictures[1:], edges, strict=True):
        picture.paste("red", edge)

    def noticed(encoder):
        plain, *marked = encoder.encode(pictures, Progress())
        return [bool(np.abs(one - plain).max() > 1e-4) for one in marked]

    assert noticed(encoder) == [True] * 4
    assert noticed(replace(encoder, whole=False))[:2] == [make is make_siglip] * 2


def test_a_project_of_cropped_pictures_goes_on_cropping(few_shapes, tmp_path):
    settings = Settings(features="pretrained", model=str(make_dinov2(tmp_path / "model")))
    core.train(few_shapes, settings).save(file := tmp_path / "p.taxo")
    assert core.load(file).collection.encoders[0].whole
    members = members_of(file)
    manifest = json.loads(members["manifest.json"])
    del manifest["encoders"][0]["fields"]["whole"]
    manifest["encoders"] = [migrations._encoder_from_2(*manifest["encoders"])]
    old = core.load(zipped(file, members | {"manifest.json": json.dumps(manifest)}))
    assert not old.collection.encoders[0].whole


@pytest.mark.heavy
@needs_extra
@pytest.mark.parametrize("family", ["Segformer", "PoolFormer", "IJepa", "ViTMAE"])
def test_models_with_no_plain_class_token_are_pooled_rightly_and_old_projects_are_not_mixed(
    family, tmp_path, restart
):
    import transformers

    stages = {"hidden_sizes": [8, 8, 16, 16], "depths": [1] * 4, "num_attention_heads": [1] * 4}
    plain = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 64}
    staged = family.lower().endswith("former")
    config = getattr(transformers, f"{family}Config")(**(stages if staged else plain))
    model = getattr(transformers, f"{family}Model")(config).eval()
    model.save_pretrained(tmp_path)
    preprocessing = {"image_processor_type": "ViTImageProcessor", "size": 64}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    pictures = [drawing("ring", 0)]
    pixels = transformers.AutoImageProcessor.from_pretrained(tmp_path)(
        pictures, return_tensors="pt"
    )
    model.config.mask_ratio = 0.0
    hidden = model(**pixels).last_hidden_state
    right = hidden[:, 0] if family == "ViTMAE" else hidden.mean((2, 3) if staged else 1)

    encoder = fitted(tmp_path)
    restart()
    assert encoder.encode(pictures, Progress()) == pytest.approx(unit(right), abs=1e-4)
    old = replace(encoder, adapted=None)
    assert old.key != encoder.key
    with pytest.raises(Refusal, match="describes its images again"):
        old.encode(pictures, Progress())


@pytest.mark.heavy
@needs_extra
@pytest.mark.parametrize(
    "error",
    [
        ImportError("AutoImageProcessor requires the Torchvision library"),
        RuntimeError("operator torchvision::nms does not exist"),
    ],
)
def test_a_missing_torchvision_is_named(error, local_model, monkeypatch):
    monkeypatch.setattr("transformers.AutoImageProcessor.from_pretrained", Mock(side_effect=error))
    with pytest.raises(Refusal, match=r"needs torchvision.*install deep"):
        fitted(local_model)


@pytest.mark.heavy
@needs_extra
def test_the_default_model_runs_for_real_and_is_recorded(tmp_path, real_models):
    try:
        fitted(Settings().model)
    except Refusal as refusal:
        if "download" not in str(refusal):
            raise
        pytest.skip("needs the model hub")

    import torch
    import transformers

    root = make_shapes(tmp_path / "set", SHAPES[::3], 5)
    project = core.train(root, Settings(features="pretrained+colour"))
    assert project.point(core.Choice("flat")).accuracy == 1
    project.save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    encoder = again.collection.encoders[0]
    assert encoder.model == "facebook/dinov2-small"
    assert re.fullmatch("[0-9a-f]{40}", encoder.revision)
    assert again.classify(root / "round/oval/0.png")[0].label == "oval"

    picture, folder = (
        drawing("ring", 0),
        pretrained._folder(encoder.model, encoder.revision, Progress()),
    )

    def expected(**options):
        prepare = transformers.AutoImageProcessor.from_pretrained(folder)
        pixels = prepare(picture, return_tensors="pt", **options)
        with torch.no_grad():
            return unit(transformers.AutoModel.from_pretrained(folder)(**pixels).pooler_output)[0]

    cropping = replace(encoder, whole=False)
    assert cropping.encode([picture], Progress())[0] == pytest.approx(expected(), abs=1e-3)
    picture = picture.resize((300, 120))
    squeezed = expected(do_center_crop=False, size={"height": 224, "width": 224})
    whole, cropped = (one.encode([picture], Progress())[0] for one in (encoder, cropping))
    assert whole @ squeezed > 0.99 > cropped @ squeezed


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


@pytest.mark.heavy
@needs_extra
def test_a_local_model_gives_the_same_vectors_each_time_and_a_change_is_noticed(
    local_model, restart
):
    encoder = pretrained.Pretrained.fit([], Settings(model=str(local_model)), Progress())
    first = encoder.encode([drawing("ring", 0)], Progress())
    restart()
    assert np.array_equal(encoder.encode([drawing("ring", 0)], Progress()), first)
    restart()
    (local_model / "config.json").write_text((local_model / "config.json").read_text() + " ")
    with pytest.raises(Refusal, match="has changed since training"):
        encoder.encode([drawing("ring", 0)], Progress())


@pytest.mark.heavy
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


def test_with_no_network_and_no_copy_the_message_says_so(shapes, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "explorer", "train", shapes, "--features", "pretrained"]
    run = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert "not on this machine and the model hub cannot be reached" in run.stderr.splitlines()[-1]
    assert run.returncode == 1


@pytest.mark.heavy
@needs_extra
@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_a_gpu_is_preferred(cuda, mps, device, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    assert best_device() == device


@pytest.mark.heavy
@needs_extra
def test_torch_may_not_shorten_float32(local_model):
    import torch

    network, allowed = fitted(local_model)._network(Progress()), []
    network._model.register_forward_hook(lambda *_: allowed.append(torch.backends.cudnn.allow_tf32))
    network.embed([drawing("ring", 0)], Progress())
    assert allowed == [False]


def test_a_project_with_the_first_pooling_describes_its_images_again_before_it_classifies(
    few_shapes, tmp_path, monkeypatch
):
    """Its stored vectors are made wrong here, so answers from them would be wrong too."""

    class Network:
        adapted, right, margin = True, False, None

        def embed(self, pictures, progress):
            greys = np.array([np.ravel(one.convert("L").resize((8, 8))) for one in pictures], "f")
            return greys / 2000 if self.right else greys[:, ::-1] ** 2 / -1e6

    (tmp_path / "model").mkdir()
    monkeypatch.setattr(pretrained, "_load", lambda *_: Network())
    core.train(few_shapes, Settings(features="pretrained", model=str(tmp_path / "model"))).save(
        file := tmp_path / "p.taxo"
    )
    members = members_of(file)
    manifest = json.loads(members["manifest.json"])
    manifest["encoders"][0]["fields"]["adapted"] = None
    old = core.load(zipped(file, members | {"manifest.json": json.dumps(manifest)}))
    old = core.retrain(old, [edit := core.Edit("confirm", old.found.paths[0])])
    Network.right = True
    monkeypatch.setenv("TAXONOMY_EXPLORER_CACHE", str(tmp_path / "cache"))
    files = [old.dataset.file(row) for row in old.dataset.train]
    assert [one.label for one in old.classify(files)] == [file.parent.name for file in files]
    updated = core.update(old)[0]
    assert (updated.vector(0).reals > 0).all() and (old.vector(0).reals < 0).all()
    assert updated.annotations.edits == (edit,)
