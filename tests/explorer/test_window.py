"""The main job: open, slide, drop, cancel."""

import gc
import shutil
import threading
import weakref

import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

import core
import resources
from core import Choice, Progress
from core.features.pyramid import Pyramid
from core.project.summary import dataset_summary
from core.settings import FLAT
from explorer.dialogs.review import ReviewDialog
from explorer.state import shown
from tests.making import SHAPES, make_shapes

CAT = resources.SAMPLE / "animals/cats/cats-01.webp"
FLAG = resources.SAMPLE / "symbols/flags/flags-01.webp"


def test_a_dropped_folder_is_trained_and_three_views_show(user, shapes):
    user.open(shapes)
    window = user.window
    assert len(user.project.classes) == 8
    assert window.confusion.view.heatmap and window.tradeoff.view.chart and user.view.drawing
    areas = [
        view.width() * view.height()
        for view in (user.view, window.confusion.view, window.tradeoff.view)
    ]
    assert areas[0] > 2 * max(areas[1:])
    assert window.readouts.accuracy.value == f"{user.project.point().accuracy:.1%}"
    assert "leave-one-out" in window.readouts.flat.remark


def test_the_sliders_redraw_everything_while_they_are_dragged(explorer):
    window, controls = explorer.window, explorer.window.controls
    explorer.pick(controls.method, "relaxed")
    explorer.settle()
    for dial, stop, setting in ((controls.alpha, 4, "alpha"), (controls.levels, 1, "depth")):
        before = (
            explorer.view.drawing.dag.picture.sets,
            window.tradeoff.view.chart.current,
            window.readouts.classifiers.value,
        )
        explorer.hold(dial.slider, stop)
        assert dial.slider.isSliderDown()
        assert getattr(explorer.project.choice, setting) == dial.stops[stop]
        explorer.until(lambda: window.tradeoff.view.chart.current)
        after = (
            explorer.view.drawing.dag.picture.sets,
            window.tradeoff.view.chart.current,
            window.readouts.classifiers.value,
        )
        assert all(old != new for old, new in zip(before, after, strict=True))
        QTest.mouseRelease(dial.slider, Qt.MouseButton.LeftButton)
    assert len(explorer.view.drawing.dag.rows) == 2


def test_a_new_point_shows_as_pending_and_is_computed_next(explorer):
    state, window = explorer.state, explorer.window
    wanted, arrivals = Choice("greedy", None, 3, 0.1), []
    state.points.measured.connect(lambda: arrivals.append(state.points.outcome(wanted)))
    state.choose(wanted)
    assert window.readouts.accuracy.value == window.tradeoff.view.chart.note == "pending…"
    explorer.settle()
    assert arrivals[0].point.choice == wanted
    assert window.readouts.accuracy.value == f"{arrivals[0].point.accuracy:.1%}"


def test_a_slider_that_the_method_lacks_is_disabled_and_says_why(explorer):
    controls = explorer.window.controls
    for method, alpha, depth in (
        ("spectral", False, True),
        ("hedged", True, True),
        ("flat", False, False),
    ):
        explorer.pick(controls.method, method)
        explorer.settle()
        assert (
            explorer.project.choice.method,
            controls.alpha.isEnabled(),
            controls.levels.isEnabled(),
        ) == (method, alpha, depth)
    assert "no branch decisions" in controls.alpha.toolTip()


@pytest.mark.parametrize("method", ["relaxed", "hedged"])
def test_a_dropped_image_lights_its_paths_and_is_accounted_for(method, explorer):
    explorer.pick(explorer.window.controls.method, method)
    explorer.settle()
    before = explorer.looks()
    explorer.drop(CAT, FLAG)
    account = explorer.window.descent.account
    explorer.until(
        lambda: "% sure" in account.toPlainText() and len(explorer.state.queries.predictions) == 2
    )
    (expected,) = explorer.project.classify(CAT)
    picture, paths = explorer.view.drawing.dag.picture, shown.marks(explorer.state).paths
    assert list(paths.values()) == [step.reach for step in expected.steps]
    assert all(
        picture.numbers[child] in picture.below(picture.numbers[node]) for node, child in paths
    )
    assert explorer.looks() != before
    for words in (
        expected.label,
        *(f"{step.margin:+.2f}" for step in expected.steps),
        "flat",
        "Most similar",
    ):
        assert words in account.toPlainText()
    gallery = explorer.window.descent.dropped
    explorer.click(gallery.viewport(), gallery.visualRect(gallery.cards.index(1)).center())
    explorer.until(lambda: account.toPlainText().split()[1:2] == ["flags"])


def test_a_drop_works_over_every_part_of_the_window(explorer):
    window = explorer.window
    explorer.held_out()
    places = (
        window.search,
        window.descent.account,
        window.descent.held_out,
        window.confusion.view,
        window.tradeoff.view,
        window.controls.within,
    )
    for count, place in enumerate(places, 1):
        explorer.drop(CAT, on=place)
        explorer.until(lambda count=count: len(explorer.state.queries.dropped) == count)
    assert window.search.text() == ""


def test_a_held_out_image_is_at_hand(explorer):
    gallery = explorer.held_out()
    explorer.click(gallery.viewport(), gallery.visualRect(gallery.cards.index(0)).center())
    explorer.until(lambda: explorer.state.queries.answer)
    assert explorer.state.queries.answer.query.row in explorer.project.dataset.test


@pytest.mark.parametrize(
    "kind", ["image data", "encoded bytes", "short-lived file", "paste", "awkward path"]
)
def test_what_a_browser_drops_is_classified(kind, explorer, tmp_path):
    data, file = QMimeData(), shutil.copy(FLAG, tmp_path / "50% [é] #猫.webp")
    if kind == "paste":
        QApplication.clipboard().setImage(QImage(str(FLAG)))
        explorer.menu("Paste Image")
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
    (tmp_path / "notes <b>.txt").write_text("words")
    (tmp_path / "old.taxo").write_text("words")
    (tmp_path / "bare" / "cats").mkdir(parents=True)
    for thing, words in (
        (tmp_path / "bare", "at least two classes"),
        (tmp_path / "notes <b>.txt", "notes <b>.txt cannot be classified: not an image"),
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


def test_cancel_stops_training_and_keeps_what_was_open(explorer, shapes, stuck):
    project, status = explorer.project, explorer.window.status
    explorer.drop(shapes)
    explorer.until(lambda: stuck.is_set() and status.stage.text() == "Describing images")
    assert status.bar.maximum() == 96
    explorer.click(status.cancel)
    assert not explorer.state.runners["training"].busy
    explorer.state.runners["training"].close()
    QApplication.processEvents()
    assert explorer.project is project


def test_the_latest_folder_wins(user, shapes, tmp_path, stuck):
    user.drop(shapes)
    user.until(stuck.is_set)
    user.open(make_shapes(tmp_path / "second", SHAPES[:3], 5))
    user.state.runners["training"].close()
    QApplication.processEvents()
    assert user.project.dataset.root == tmp_path / "second"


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


def test_the_menu_shows_the_report_before_training_and_classes_can_be_left_out(
    user, tmp_path, run, monkeypatch
):
    monkeypatch.setattr("explorer.dialogs.review.available", lambda: False)
    root = make_shapes(tmp_path / "set", ["cat/day1", "cat/day2", "clutter/x", "dog/day1"], 4)
    (root / "dog/day1/empty.jpg").touch()
    user.menu("Open Folder")
    user.choose_file(root)
    review = user.dialog(ReviewDialog)
    user.until(review.train.isEnabled)
    assert review.report.toPlainText() in run("scan", root)[1]
    assert review.skipped.rows.table.rows == [("dog/day1/empty.jpg", "an empty file")]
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
    assert user.window.notices.notices["skipped"].isVisible()


def test_the_fastest_point_is_one_click(user, shapes_file):
    user.open(shapes_file)
    user.window.controls.within.setValue(20)
    user.click(user.window.controls.fastest)
    user.settle()
    assert user.project.choice == user.project.fastest_within(20, cost="classifiers")
    assert user.project.point().classifiers < user.project.point(FLAT).classifiers


def test_it_fits_a_small_screen_and_everything_has_a_name(explorer):
    window = explorer.window
    window.docks["Findings"].show()
    QApplication.processEvents()
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 680
    unnamed = [
        widget
        for widget in window.findChildren(QWidget)
        if widget.isVisible()
        and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not widget.focusProxy()
        and not (widget.accessibleName() or widget.property("text") or widget.inherits("QTabBar"))
    ]
    assert not unnamed


def test_a_replaced_project_is_freed_without_the_garbage_collector(user, shapes, shapes_file):
    user.open(shapes)
    user.drop(shapes / "round/disc/0.png")
    user.until(lambda: user.state.queries.answer and not user.state.runners["sweep"].busy)
    gc.disable()
    try:
        old = weakref.ref(user.project.fit.shared_fit.trainer(Progress()))
        user.open(shapes_file)
        assert old() is None
    finally:
        gc.enable()


def test_with_stages_both_sliders_move_the_time_and_the_account_tells_it(
    explorer, shapes, tiny_models, tmp_path
):
    window, controls = explorer.window, explorer.window.controls
    explorer.until(lambda: window.readouts.cost.name == "classifiers an image")
    core.train(shapes, core.Settings(features="best")).save(tmp_path / "best.taxo")
    explorer.open(tmp_path / "best.taxo")
    assert window.tradeoff.view.chart.x.title.endswith("file to label")
    explorer.drop(shapes / "round/disc/0.png")
    explorer.until(lambda: explorer.state.queries.answer)
    times = []
    for dial, stop, glanced in (
        (controls.alpha, 1, False),
        (controls.alpha, 20, True),
        (controls.levels, 1, False),
    ):
        explorer.hold(dial.slider, stop)
        explorer.until(
            lambda: (a := explorer.state.queries.answer) and a.choice == explorer.project.choice
        )
        assert ("at a glance" in window.descent.account.toPlainText()) == glanced
        QTest.mouseRelease(dial.slider, Qt.MouseButton.LeftButton)
        explorer.until(lambda: window.tradeoff.view.chart.current)
        times.append(window.tradeoff.view.chart.current.x)
    assert times[0] > times[1] < times[2]
    assert window.readouts.cost.name == "from file to label"
    explorer.pick(controls.method, "relaxed")
    explorer.until(lambda: window.tradeoff.view.chart.x.title == "classifiers per image")
