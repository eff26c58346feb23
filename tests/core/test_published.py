"""Getting the published models, from a hub on loopback."""

import json
import shutil

import pytest

import core
from core import Progress, Refusal, Settings
from core.features import embeddings
from core.features.backbones.dinov2 import Quick
from core.features.networks import published
from core.runtime.parallel import Memo
from tests.serving import serving, without_waiting

QUICK = Settings(features="quick")


@pytest.fixture
def hub(tiny_models, tmp_path, monkeypatch):
    """It serves the tiny models to a machine that has none. `fault` spoils the weights."""

    def content_of(path):
        match path.split("/")[1:]:
            case "api", "models", _, name, "revision", _ if (server.root / name).is_dir():
                files = [{"rfilename": one.name} for one in sorted((server.root / name).iterdir())]
                return json.dumps({"sha": Quick.model.revision, "siblings": files}).encode()
            case _, name, "resolve", _, file:
                return (server.root / name / file).read_bytes()
        return None

    monkeypatch.setenv("TAXONOMY_EXPLORER_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(embeddings, "_sessions", Memo())
    with serving(content_of, lambda path: path.endswith("model.safetensors")) as server:
        server.root, server.slept = tiny_models, without_waiting(monkeypatch, tmp_path)
        monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/")
        yield server


def test_a_model_is_downloaded_once_at_its_revision_in_sight_of_the_caller(hub, shapes, cold_cache):
    reports, model = [], Quick.model
    core.train(shapes, QUICK, progress=Progress(lambda *report: reports.append(report)))
    core.train(shapes, QUICK)
    start = f"/facebook/dinov2-small/resolve/{model.revision}"
    assert hub.asked == [f"{start}/config.json", f"{start}/model.safetensors"]
    assert ("Downloading DINOv2 (1 MB)", model.size >> 10, model.size >> 10) in reports
    assert ("Loading DINOv2", 0, 0) in reports


def test_a_damaged_copy_is_refused_and_a_download_mends_it(hub):
    weights = published.fetch(Quick.model, Progress()) / "model.safetensors"
    published.folder_of(Quick.model, Progress())
    whole = weights.read_bytes()
    weights.write_bytes(whole[::-1])
    with pytest.raises(Refusal, match="is damaged"):
        published.folder_of(Quick.model, Progress())
    published.fetch(Quick.model, Progress())
    assert weights.read_bytes() == whole


def test_a_copy_in_the_hubs_cache_is_used(hub, tiny_models, tmp_path):
    copy = tmp_path / "hub/models--facebook--dinov2-small/snapshots" / Quick.model.revision
    shutil.copytree(tiny_models / "dinov2-small", copy)
    assert (published.fetch(Quick.model, Progress()), hub.asked) == (copy, [])


@pytest.mark.parametrize(("features", "inner"), [("best", ""), ("quick", "dinov2-small")])
def test_a_folder_serves_training_and_the_saved_project(
    features, inner, hub, tiny_models, shapes, tmp_path, monkeypatch
):
    folder = shutil.copytree(tiny_models, tmp_path / "stick")
    project = core.train(shapes, Settings(features=features, model=str(folder / inner)))
    project.save(tmp_path / "p.taxo")
    image = shapes / "round/disc/0.png"
    label = project.classify(image)[0].label

    def label_after_a_restart():
        monkeypatch.setattr(embeddings, "_sessions", Memo())
        return core.load(tmp_path / "p.taxo").classify(image)[0].label

    assert label_after_a_restart() == label
    folder.rename(tmp_path / "moved")
    with pytest.raises(Refusal, match=r"fetch quick.*TAXONOMY_EXPLORER_MODELS"):
        label_after_a_restart()
    monkeypatch.setenv("TAXONOMY_EXPLORER_MODELS", str(tmp_path / "moved"))
    assert (label_after_a_restart(), hub.asked) == (label, [])


def test_nothing_is_downloaded_against_the_users_word(hub, shapes, tmp_path, monkeypatch):
    core.train(shapes)
    with pytest.raises(Refusal, match="not a folder that holds facebook/dinov2-small"):
        Quick.fit([], Settings(features="quick", model=str(tmp_path)), Progress())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(Refusal, match="HF_HUB_OFFLINE"):
        Quick.fit([], QUICK, Progress())
    assert not hub.asked
