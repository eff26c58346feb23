"""The main job: open, slide, drop, cancel."""

import gc
import shutil
import threading
import weakref

import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import core
import resources
from core import Progress
from core.features.pyramid import Pyramid
from core.project.summary import dataset_summary
from explorer.dialogs.settings import SettingsDialog
from explorer.state import shown
from tests.making import SHAPES, TAG, make_shapes

CAT = resources.SAMPLE / "animals/cats/cats-01.webp"
FLAG = resources.SAMPLE / "symbols/flags/flags-01.webp"


def test_a_dropped_folder_is_trained_and_three_views_show(user, shapes):
    user.open(shapes)
    window = user.window
    assert len(user.project.classes) == 8
    assert window.confusion.view.figure and window.tradeoff.view.figure and user.view.drawing
    areas = [
        view.width() * view.height()
        for view in (user.view, window.confusion.view, window.tradeoff.view)
    ]
    assert areas[0] > 2 * max(areas[1:])
    user.until(lambda: window.tradeoff.headline.accuracy)
    assert window.tradeoff.headline.accuracy == f"{user.project.point().accuracy:.1%}"


@pytest.mark.parametrize("method", ["relaxed", "hedged"])
def test_a_dropped_image_lights_its_paths_and_is_accounted_for(method, explorer):
    explorer.do(f"use {method}")
    explorer.settle()
    before = explorer.looks()
    explorer.drop(CAT, FLAG)
    account = explorer.window.detail.account
    explorer.until(lambda: "% sure" in account.toPlainText())
    explorer.settle()
    (expected,) = explorer.project.classify(CAT)
    assert list(shown.marks(explorer.state).paths.values()) == [s.reach for s in expected.steps]
    assert explorer.looks() != before
    explorer.press("fill detail")
    margins = (f"{step.margin:+.2f}" for step in expected.steps)
    for words in (expected.label, *margins, "flat", "Most similar"):
        assert words in account.toPlainText()


def test_a_drop_works_over_every_part_of_the_window(curator, photos):
    window = curator.window
    places = window.pairs, window.finder, window.detail.account, window.tradeoff.view, window.rail
    for count, place in enumerate(places, 1):
        curator.drop(photos[0], on=place)
        curator.until(lambda count=count: len(curator.state.queries.dropped) == count)
    assert window.finder.text() == ""


def test_a_node_is_outlined_in_the_large_heatmap_and_its_classes_are_listed(explorer):
    window, dag = explorer.window, explorer.view.drawing.dag
    explorer.do("fill confusion")
    before = explorer.looks(window.confusion.view)
    explorer.keys("Esc")
    node = max(list(dag.bars)[1:], key=lambda node: len(dag.picture.sets[node]))
    explorer.click(explorer.view.viewport(), explorer.view.on_screen(dag.bars[node].center()))
    explorer.do("fill confusion")
    assert explorer.looks(window.confusion.view) != before
    names = [explorer.project.classes[label] for label in dag.picture.sets[node]]
    assert [section.title for section in window.detail.grid.sections] == names


@pytest.mark.parametrize(
    "kind", ["image data", "encoded bytes", "short-lived file", "paste", "awkward path"]
)
@pytest.mark.heavy
def test_what_a_browser_drops_is_classified(kind, explorer, tmp_path):
    data, file = QMimeData(), shutil.copy(FLAG, tmp_path / "50% [é] #猫.webp")
    if kind == "paste":
        QApplication.clipboard().setImage(QImage(str(FLAG)))
        explorer.keys("Ctrl+V")
    elif kind in ("short-lived file", "awkward path"):
        explorer.drop(file)
        if kind == "short-lived file":
            file.unlink()
    else:
        data.setUrls([QUrl("https://example.invalid/flag.png")])
        if kind == "image data":
            data.setImageData(QImage(str(FLAG)))
        else:
            data.setData("image/webp", FLAG.read_bytes())
        explorer.drop(data)
    explorer.until(lambda: explorer.state.queries.answer)
    assert explorer.state.queries.answer.prediction.label == "flags"


def test_bad_input_gets_a_message_and_what_was_open_stays(explorer, tmp_path):
    project, address = explorer.project, QMimeData()
    address.setUrls([QUrl("https://example.invalid/cat.jpg")])
    (tmp_path / f"notes {TAG}.txt").write_text("words")
    (tmp_path / "old.taxo").write_text("words")
    (tmp_path / "bare" / "cats").mkdir(parents=True)
    for thing, words in (
        (tmp_path / "bare", "at least two classes"),
        (tmp_path / f"notes {TAG}.txt", f"notes {TAG}.txt cannot be classified: not an image"),
        (tmp_path / "old.taxo", "not a Taxonomy Explorer project"),
        (address, "Save the image"),
    ):
        explorer.drop(thing)
        assert words in explorer.message()
        assert explorer.project is project and explorer.view.drawing


@pytest.fixture
def stuck(monkeypatch, cold_cache):
    """Describing waits until it is cancelled, or until the event that this gives is cleared."""
    waiting, encode = threading.Event(), Pyramid.encode
    once = [True]

    def slowly(self, pictures, progress):
        if once and once.pop():
            waiting.set()
            while waiting.is_set() and not progress.cancelled:
                threading.Event().wait(0.01)
        return encode(self, pictures, progress)

    monkeypatch.setattr(Pyramid, "encode", slowly)
    yield waiting
    waiting.clear()


@pytest.mark.heavy
def test_cancel_stops_training_and_keeps_what_was_open(explorer, shapes, stuck):
    project, page = explorer.project, explorer.window.opening
    explorer.drop(shapes)
    explorer.until(lambda: stuck.is_set() and page.stage.text().startswith("Describing images…"))
    assert page.bar.maximum() == 96 and page.isVisible() and not explorer.view.isVisible()
    explorer.click(page.cancel)
    assert not explorer.state.runners["training"].busy
    explorer.state.runners["training"].close()
    QApplication.processEvents()
    assert explorer.project is project and explorer.view.isVisible()


@pytest.mark.heavy
def test_the_latest_folder_wins(user, shapes, tmp_path, stuck):
    user.drop(shapes)
    user.until(stuck.is_set)
    user.open(make_shapes(tmp_path / "second", SHAPES[:3], 5))
    user.state.runners["training"].close()
    QApplication.processEvents()
    assert user.project.dataset.root == tmp_path / "second"


@pytest.mark.heavy
def test_no_view_is_painted_with_half_of_a_new_project(user, shapes, shapes_file, tmp_path):
    user.open(shapes_file)
    user.drop(shapes / "round/disc/0.png")
    user.until(lambda: user.state.queries.answer)
    answers = []
    # A progress bar paints the window at once when its value changes.
    user.state.activity_changed.connect(
        lambda: answers.append((user.project.classes, user.state.queries.answer))
    )
    user.open(make_shapes(tmp_path / "others", SHAPES[-3:], 5))
    assert answers[-1][1] is None
    assert all(not answer or answer.prediction.label in classes for classes, answer in answers)


def test_closing_in_mid_training_leaves_no_thread(user, shapes, stuck):
    user.drop(shapes)
    user.until(stuck.is_set)
    user.window.close()
    assert not [thread for thread in threading.enumerate() if thread.name == "explorer job"]


def test_settings_can_show_the_report_before_training_and_classes_can_be_left_out(
    user, tmp_path, run, monkeypatch
):
    monkeypatch.setattr("core.project.planning.available", lambda: False)
    root = make_shapes(tmp_path / "set", ["cat/day1", "cat/day2", "clutter/x", "dog/day1"], 4)
    (root / "dog/day1/empty.jpg").touch()
    user.do("open with settings")
    user.choose_file(root)
    review = user.dialog(SettingsDialog)
    user.until(review.train.isEnabled)
    assert review.report.toPlainText().replace("\n\n", "\n") in run("scan", root)[1]
    assert list(review.skipped.rows.table.rows) == [("dog/day1/empty.jpg", "an empty file")]
    review.features.setCurrentText("pretrained+colour")
    user.until(lambda: "install deep" in review.hint.text() and not review.runner.busy)
    assert review.train.isEnabled()  # The default model needs no extra.
    review.features.setCurrentText("colour")
    review.class_depth.setValue(1)
    user.until(lambda: review.classes.list.count() == 3)
    review.classes.list.item(1).setCheckState(Qt.CheckState.Unchecked)
    user.until(
        lambda: review.report.toPlainText().startswith("2 classes") and review.train.isEnabled()
    )
    user.click(review.train)
    user.until(lambda: user.project)
    assert (user.project.classes, user.project.settings.features) == (("cat", "dog"), "colour")
    assert "its class was left out" in " ".join(
        dataset_summary(user.project.dataset, user.project.settings)
    )
    user.until(lambda: any("are not used" in one.text for one in user.window.notices.waiting))


@pytest.mark.heavy
def test_a_replaced_project_is_freed_without_the_garbage_collector(user, shapes, shapes_file):
    user.open(shapes)
    user.drop(shapes / "round/disc/0.png")
    user.until(lambda: user.state.queries.answer and not user.state.runners["sweep"].busy)
    assert not gc.isenabled()
    old = weakref.ref(user.project.fit.shared_fit.trainer(Progress()))
    user.open(shapes_file)
    assert old() is None


def test_with_stages_the_account_follows_the_sliders(user, shapes, tiny_models, tmp_path):
    panel, queries = user.window.tradeoff, user.state.queries
    core.train(shapes, core.Settings(features="best")).save(tmp_path / "best.taxo")
    user.open(tmp_path / "best.taxo")
    user.drop(shapes / "round/disc/0.png")
    user.until(lambda: queries.answer)
    stops = (panel.alpha, 1, False), (panel.alpha, 20, True), (panel.levels, 1, False)
    for dial, stop, glanced in stops:
        user.hold(dial.slider, stop)
        user.until(lambda: queries.answer and queries.answer.choice == user.project.choice)
        assert ("at a glance" in user.window.detail.account.toPlainText()) == glanced
        QTest.mouseRelease(dial.slider, Qt.MouseButton.LeftButton)
