import shutil
import threading
from functools import partial

import pytest
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox

import core
from core import Settings
from core.features.backbones.siglip import Siglip
from core.runtime.parallel import Memo
from core.settings import NO_DOWNLOAD
from explorer.dialogs.features import FeaturesDialog
from explorer.dialogs.settings import SettingsDialog
from tests.core.test_published import hub
from tests.core.test_shipped import offline
from tests.making import drawing

__all__ = ["hub", "offline"]


@pytest.fixture
def newcomer(user, tiny_models):
    user.preferences.remove("features")
    return user


def answer(user, features):
    question = user.dialog(FeaturesDialog)
    question.choices[features].click()
    user.click(question.findChild(QDialogButtonBox).buttons()[0])


@pytest.mark.heavy
def test_the_question_gives_sizes_and_times_and_is_asked_once(
    newcomer, shapes, tiny_models, tmp_path, monkeypatch
):
    shutil.copytree(tiny_models / "dinov2-small", tmp_path / "models/dinov2-small")
    monkeypatch.setenv("TAXONOMY_EXPLORER_MODELS", str(tmp_path / "models"))
    newcomer.drop(shapes)
    question = newcomer.dialog(FeaturesDialog)
    newcomer.until(lambda: "96 images" in question.basis.text())
    assert [label.text() for label in question.downloads.values()] == [
        "Downloads 1 MB, once",
        "Already on this computer",
        "Nothing to download",
    ]
    assert all(label.text().endswith(("seconds", "minutes")) for label in question.times.values())
    assert not newcomer.state.runners["training"].busy
    answer(newcomer, "quick")
    newcomer.until(lambda: newcomer.project)
    newcomer.open(shapes)
    assert newcomer.project.settings.features == "quick"

    shutil.rmtree(tmp_path / "models")  # A second download needs a second answer.
    newcomer.window.files.open(shapes)
    newcomer.dialog(FeaturesDialog).reject()
    assert not newcomer.state.runners["training"].busy


def test_the_menu_asks_one_question_and_settings_changes_the_answer(newcomer, shapes):
    newcomer.do("open folder")
    newcomer.choose_file(shapes)
    answer(newcomer, "quick")
    newcomer.until(lambda: newcomer.project)
    assert not newcomer.window.findChildren(SettingsDialog)
    newcomer.press("settings")
    form = newcomer.dialog(SettingsDialog)
    assert [form.features.itemText(n) for n in range(3)] == ["Best", "Quick", "No download"]
    assert form.features.currentText() == "Quick" and not form.seed.isVisible()
    form.features.setCurrentText("colour")
    newcomer.until(lambda: form.hint.text().startswith("colour") and form.train.isEnabled())
    newcomer.click(form.train)
    assert newcomer.preferences.value("features") == "colour"


@pytest.mark.parametrize("retrains", [False, True])
@pytest.mark.heavy
def test_quick_shows_first_and_best_keeps_what_was_added(
    retrains, newcomer, shapes, cold_cache, monkeypatch
):
    allowed, prepare = threading.Event(), Siglip.prepare

    def late(self, progress):
        while not allowed.wait(0.01):
            progress.check()
        prepare(self, progress)

    monkeypatch.setattr(Siglip, "prepare", late)
    newcomer.drop(shapes)
    answer(newcomer, "best")
    newcomer.until(lambda: newcomer.project)
    first = newcomer.project
    assert first.settings.features == "quick"
    newcomer.state.editor.name(("bars", "cross"), "lines")
    if retrains:
        newcomer.window.documents.retrain()
        newcomer.until(lambda: newcomer.project is not first)
    allowed.set()
    newcomer.until(lambda: newcomer.project.settings.features == "best")
    assert list(newcomer.project.annotations.names.values()) == ["lines"]
    assert newcomer.window.documents.unsaved


@pytest.mark.heavy
def test_the_sample_opens_with_best_and_no_question_model_or_network(user, offline):
    user.preferences.remove("features")
    shown = []
    user.state.project_changed.connect(lambda: shown.append(user.project.settings))
    user.do("open sample")
    user.until(lambda: user.project)
    user.settle()
    assert shown == [Settings(features="best")] and not user.window.notices.waiting
    user.press("try")
    user.until(lambda: user.state.queries.answer)
    assert user.state.queries.answer.query.row in user.project.dataset.test
    assert not [one for one in user.window.findChildren(QDialog) if one.isVisible()]


@pytest.fixture
def stranded(user, few_shapes, hub, tiny_checkpoints, tmp_path, monkeypatch):
    """Someone who has dropped an image on a project whose network is not on their computer."""
    with monkeypatch.context() as patch:
        patch.setenv("TAXONOMY_EXPLORER_MODELS", str(tiny_checkpoints))
        patch.setattr("core.features.embeddings._sessions", Memo())
        core.train(few_shapes, Settings(features="quick")).save(tmp_path / "p.taxo")
    user.open(tmp_path / "p.taxo")
    drawing("disc", 77).save(tmp_path / "own.png")
    user.drop(tmp_path / "own.png")
    assert "DINOv2 (1 MB)" in user.dialog(QMessageBox).text() and not hub.asked
    return user


def choose(user, text):
    user.click(next(one for one in user.dialog(QMessageBox).buttons() if text in one.text()))


@pytest.mark.parametrize(("text", "features"), [("Download", "quick"), ("Shape", NO_DOWNLOAD)])
@pytest.mark.heavy
def test_a_drop_waits_for_the_download_or_for_other_features(text, features, stranded, hub):
    choose(stranded, text)
    stranded.until(lambda: stranded.state.queries.answer)
    stranded.settle()
    assert stranded.state.queries.answer.query.name.endswith("own.png")
    assert stranded.project.settings.features == features
    assert bool(hub.asked) == (text == "Download")
    assert stranded.project.revision().count_waiting() == 1


def test_after_a_failed_download_the_drop_is_still_there(stranded, hub):
    hub.fault = "missing"
    choose(stranded, "Download")
    boxes = partial(stranded.window.findChildren, QMessageBox)
    stranded.until(lambda: sum(box.isVisible() for box in boxes()) == 2)
    assert "404" in stranded.message()
    hub.fault = None
    choose(stranded, "Download")
    stranded.until(lambda: stranded.state.queries.answer)


def test_a_cancelled_drop_is_forgotten(stranded, hub, tmp_path):
    stranded.keys("Escape")
    drawing("disc", 78).save(tmp_path / "later.png")
    stranded.drop(tmp_path / "later.png")
    choose(stranded, "Download")
    stranded.until(lambda: stranded.state.queries.answer)
    assert [query.file.name for query in stranded.state.queries.dropped] == ["later.png"]


@pytest.mark.parametrize(("flags", "asks"), [((), True), (("--features", "pyramid+colour"), False)])
def test_the_windows_argument_asks_unless_features_are_given(flags, asks, run, shapes, monkeypatch):
    calls = []
    monkeypatch.setattr("explorer.window.application.show_window", lambda *a: calls.append(a) or 0)
    assert run(shapes, *flags)[0] == 0
    assert calls[0][-1] == asks


def test_fetch_prints_the_models_folders(run, tiny_models):
    folders = [str(tiny_models / name) for name in ("dinov2-small", "siglip-base-patch16-224")]
    assert run("fetch", "best")[1].splitlines() == folders
