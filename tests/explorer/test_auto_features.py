"""`--features auto` takes what is on the computer, and never downloads unasked."""

import io
import json
import shutil

import pytest

import core
from core.features.backbones.dinov2 import Quick
from core.features.networks import published


def features_of(result):
    return json.loads(result[1])["settings"]["features"]


def test_a_script_gets_the_features_that_need_no_download_and_one_line(run, shapes):
    result = run("train", shapes, "--json")
    assert features_of(result) == "pyramid+colour" and result[2].count("--features best") == 1
    assert "--features best" not in run("train", shapes, "--features", "pyramid+colour")[2]


@pytest.mark.heavy
def test_the_best_model_at_hand_is_taken(run, few_shapes, tiny_models, tmp_path, monkeypatch):
    assert features_of(run("train", few_shapes, "--json")) == "best"
    assert features_of(run("train", few_shapes, "--words", 20, "--json")) == "pyramid+colour"
    shutil.copytree(tiny_models / Quick.model.name, tmp_path / Quick.model.name)
    monkeypatch.setenv("TAXONOMY_EXPLORER_MODELS", str(tmp_path))
    project = core.train(few_shapes)
    assert project.settings.features == "quick" and project.fit.samples.linear


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def answer(monkeypatch):
    def typing(text):
        monkeypatch.setattr("sys.stdin", Terminal(text))
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)

    return typing


def test_a_terminal_asks_once(run, few_shapes, answer):
    answer("3\n")
    first, second = (run("train", few_shapes, "--json") for _ in range(2))
    assert features_of(first) == features_of(second) == "pyramid+colour"
    assert "How should the images" in first[2] and "How should the images" not in second[2]


def test_only_an_answer_downloads(run, few_shapes, answer, monkeypatch):
    def fetch(model, *_):
        raise core.Refusal(f"Fetching {model.title}.")

    monkeypatch.setattr(published, "fetch", fetch)
    assert run("train", few_shapes)[0] == 0
    answer("2\n")
    assert "Fetching DINOv2." in run("train", few_shapes)[2]
