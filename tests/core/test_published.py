"""Getting the published models, from a hub on loopback."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import core
from core import Cancelled, Progress, Refusal, Settings
from core.features import embeddings
from core.features.backbones.dinov2 import Quick
from core.features.backbones.siglip import Siglip
from core.features.networks import published
from core.runtime.parallel import Memo

QUICK = Settings(features="quick")


@pytest.fixture
def hub(tiny_models, tmp_path, monkeypatch):
    """It serves the tiny models to a machine that has none. `fault` spoils the weights."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            _, _, name, _, _, file = self.path.split("/")
            content = (tiny_models / name / file).read_bytes()
            fault = server.fault if file == "model.safetensors" else None
            self.send_response(404 if fault == "missing" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            spoiled = {"cut": content[:1000], "wrong": content[::-1], "missing": b""}
            self.wfile.write(spoiled.get(fault, content))

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.fault = [], None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TAXONOMY_EXPLORER_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(embeddings, "_sessions", Memo())
    yield server
    server.shutdown()
    server.server_close()


def test_a_model_is_downloaded_once_at_its_revision_in_sight_of_the_caller(hub, shapes, cold_cache):
    reports, model = [], Quick.model
    core.train(shapes, QUICK, progress=Progress(lambda *report: reports.append(report)))
    core.train(shapes, QUICK)
    start = f"/facebook/dinov2-small/resolve/{model.revision}"
    assert hub.asked == [f"{start}/config.json", f"{start}/model.safetensors"]
    assert ("Downloading DINOv2 (1 MB)", model.size >> 10, model.size >> 10) in reports
    assert ("Loading DINOv2", 0, 0) in reports


@pytest.mark.parametrize(
    ("fault", "said"), [("cut", "connection broke"), ("wrong", "checksum"), ("missing", "404")]
)
def test_a_broken_download_leaves_nothing_and_the_next_one_works(fault, said, hub, tmp_path):
    hub.fault = fault
    with pytest.raises(Refusal, match=f"^[^\n]*{said}.*Try again[^\n]*$"):
        published.fetch(Quick.model, Progress())
    assert not list((tmp_path / "models").iterdir())
    hub.fault = None
    assert published.fetch(Quick.model, Progress()) == tmp_path / "models/dinov2-small"


def test_cancel_leaves_nothing(hub, tmp_path):
    progress = Progress(lambda stage, done, total: done and progress.cancel())
    with pytest.raises(Cancelled):
        published.fetch(Siglip.model, progress)
    assert not list((tmp_path / "models").iterdir())


def test_what_a_killed_download_left_is_cleared(hub, tmp_path):
    (left := tmp_path / "models/.partial-old").mkdir(parents=True)
    (running := tmp_path / "models/.partial-new").mkdir()
    os.utime(left, (0, 0))
    published.fetch(Quick.model, Progress())
    assert (left.exists(), running.exists()) == (False, True)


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
