import shutil
import threading

import pytest
from PySide6.QtWidgets import QDialogButtonBox

from core import Settings
from core.features.backbones.siglip import Siglip
from explorer.dialogs.features import FeaturesDialog
from explorer.dialogs.review import ReviewDialog


@pytest.fixture
def newcomer(user, tiny_models):
    user.preferences.remove("features")
    return user


def answer(user, features):
    question = user.dialog(FeaturesDialog)
    question.choices[features].click()
    user.click(question.findChild(QDialogButtonBox).buttons()[0])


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


def test_the_menu_asks_and_classes_and_settings_changes_the_answer(newcomer, shapes):
    newcomer.menu("Open Folder")
    newcomer.choose_file(shapes)
    answer(newcomer, "quick")
    review = newcomer.dialog(ReviewDialog)
    assert [review.features.itemText(n) for n in range(3)] == ["best", "quick", "pyramid+colour"]
    assert review.features.currentText() == "quick"
    review.features.setCurrentText("colour")
    newcomer.until(lambda: review.hint.text().startswith("colour") and review.train.isEnabled())
    newcomer.click(review.train)
    assert newcomer.preferences.value("features") == "colour"


@pytest.mark.parametrize("retrains", [False, True])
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


def test_the_sample_asks_nothing_and_one_button_retrains_it(newcomer, sample_file):
    newcomer.window.files.open_sample()
    newcomer.until(lambda: newcomer.project)
    notice = newcomer.window.notices.notices["sample"]
    assert newcomer.project.settings == Settings(features="pyramid+colour") and notice.isVisible()
    newcomer.click(notice.action)
    newcomer.until(lambda: newcomer.project.settings.features == "best")
    assert not notice.isVisible()


@pytest.mark.parametrize(("flags", "asks"), [((), True), (("--features", "pyramid+colour"), False)])
def test_the_windows_argument_asks_unless_features_are_given(flags, asks, run, shapes, monkeypatch):
    calls = []
    monkeypatch.setattr("explorer.window.application.show_window", lambda *a: calls.append(a) or 0)
    assert run(shapes, *flags)[0] == 0
    assert calls[0][-1] == asks


def test_fetch_prints_the_models_folders(run, tiny_models):
    folders = [str(tiny_models / name) for name in ("dinov2-small", "siglip-base-patch16-224")]
    assert run("fetch", "best")[1].splitlines() == folders
