"""The sample's vectors come with the program, so it needs neither a model nor a network."""

import shutil
import socket
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

import core
import resources
from core import Edit, Progress, Refusal, Settings
from core.dataset.decode import decode
from core.dataset.items import digest_of
from core.features import texts
from core.features.backbones import backbones_of
from core.features.backbones.siglip import Siglip
from core.features.estimates import to_download
from core.findings.catalogue import FINDINGS
from core.findings.cautions import cautions
from core.project import guidance, meanings
from core.project.timing import SECONDS
from core.project.training import collect
from core.runtime.cache import shipped
from core.runtime.parallel import Memo
from core.runtime.shipped import FILE
from tests.making import ROOT, drawing

BEST = Settings(features="best")
ENCODERS = [kind.as_published() for kind in backbones_of(BEST)]
REBUILD = "Run `python -m resources.build_vectors`."


@cache
def images():
    return {digest_of(path.read_bytes()): path for path in sorted(resources.SAMPLE.rglob("*.*"))}


@pytest.fixture
def offline(monkeypatch):
    """With no model in memory either."""
    monkeypatch.setattr("core.features.embeddings._sessions", Memo())
    monkeypatch.setattr("core.features.texts._towers", Memo())
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It used the network."))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("It sought a host."))


@pytest.fixture(scope="module")
def trained():
    """The sample, and the texts that its training asked for."""
    asked = []

    def noting(encoder, own, progress):
        asked.extend(own)
        return texts.embed_texts(encoder, own, progress)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        for module in (guidance, meanings):
            patch.setattr(module, "embed_texts", noting)
        project = collect(resources.SAMPLE, BEST, hurried=True)
        project.choose()
        return project, asked


def test_they_are_of_these_images_these_encoders_and_these_texts(trained):
    assert FILE.stat().st_size < 3_000_000
    for encoder in ENCODERS:
        assert shipped(encoder.key).keys() == images().keys(), REBUILD
        assert shipped(SECONDS)[encoder.key] > 0
    words = shipped(texts.kind_of_texts(Siglip.as_published()))
    assert trained[1] and words.keys() == set(map(texts.digest_of_text, trained[1])), REBUILD


@pytest.mark.heavy
def test_they_are_what_the_encoders_give(trained, real_models, monkeypatch):
    """Processors round int8 networks differently, to a cosine of about 0.996."""
    monkeypatch.delenv("TAXONOMY_EXPLORER_CACHE")
    if to_download(BEST):
        pytest.skip("the models of best are not on this computer")
    progress, some = Progress(), list(images())[::24]
    pictures = [decode(images()[digest], None) for digest in some]
    for encoder in (kind.fit([], BEST, progress) for kind in backbones_of(BEST)):
        kept = np.array([shipped(encoder.key)[digest] for digest in some], float)
        assert (encoder.encode(pictures, progress) * kept).sum(axis=1).min() > 0.98
    read, words = texts._load(encoder, progress), shipped(texts.kind_of_texts(encoder))
    assert min(read(text) @ words[texts.digest_of_text(text)] for text in trained[1][::6]) > 0.98


@pytest.mark.heavy
def test_the_sample_is_explored_edited_and_saved_with_no_model(trained, offline, tmp_path):
    project = trained[0]
    assert project.settings.features == "best" and to_download(project.settings)
    assert project.point(core.Choice("flat")).accuracy > 0.95 and not cautions(project)
    assert project.point().total_seconds < project.feature_seconds
    assert "came with the sample" in project.timing_note
    assert all(core.finding(project, kind) for kind in FINDINGS)
    assert len(core.groups_of(project, 6)) == 6
    edits = [Edit("merge", "fruit", "desserts"), Edit("relabel", project.dataset.paths[0], "new")]
    core.retrain(project, edits).save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    assert "fruit" not in again.classes and "new" in again.classes and again.timing_note
    assert len(again.graph()) == 2 * len(again.classes) - 1


def test_what_needs_the_networks_is_refused_and_downloads_nothing(trained, offline, tmp_path):
    drawing("disc", 0).save(tmp_path / "own.png")
    for work in (
        lambda project: project.classify(tmp_path / "own.png"),
        lambda project: core.search(project, "a red hat"),
        lambda project: core.export_model(project, tmp_path / "model.onnx"),
    ):
        with pytest.raises(Refusal, match="is not on this machine"):
            work(trained[0])


def test_copies_of_its_images_need_no_model_until_another_joins(offline, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("cats", "birds"):
        shutil.copytree(resources.SAMPLE / "animals" / name, tmp_path / name)
    assert core.train(tmp_path, Settings(features="quick")).classes == ("birds", "cats")
    drawing("disc", 0).save(tmp_path / "cats/own.png")
    with pytest.raises(Refusal, match="forbids a download"):
        core.train(tmp_path, Settings(features="quick"))


UP_TO_THE_FIRST_FIGURES = """
import sys, core
project = core.train(sys.argv[1], core.Settings(features="best"))
project.point(), project.point(core.Choice("flat"))
print(*sorted({"numba", "sklearn", "onnxruntime", "httpx2"} & sys.modules.keys()))
"""


@pytest.mark.heavy
def test_nothing_is_compiled_or_loaded_before_the_first_figures():
    command = [sys.executable, "-c", UP_TO_THE_FIRST_FIGURES, resources.SAMPLE / "animals"]
    assert not subprocess.check_output(command, cwd=ROOT, text=True).split()
