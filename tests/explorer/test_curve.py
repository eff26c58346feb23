"""The curve, its sliders, and the methods, presets and costs of its large view."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QWidget

import core
from core import Choice, Progress
from core.evaluation.tradeoff import Tradeoff, frontier
from core.project.summary import interval
from core.settings import FLAT
from explorer.plots.chart import Chart
from explorer.plots.heatmap import Heatmap
from tests.explorer.driving import LEFT, NO_KEYS


def tick(user, box):
    user.click(box, QPoint(8, box.height() // 2))


def shows_the_point(user):
    user.settle()
    view = user.window.tradeoff.view
    user.until(lambda: view.current and view.current.meaning == user.project.point())


def swept(user):
    points = user.state.points
    user.until(lambda: not (points.is_moving or points.runner.busy))
    known = {p for p in points.all() if p.method == user.project.choice.method}
    user.until(lambda: not user.window.tradeoff._soon.isActive())
    return known


def costs(user):
    lines = [[cell.text() for cell in cells] for cells in user.window.tradeoff.costs.cells]
    return {name: rest for name, *rest in lines if name}


def test_when_small_it_has_two_figures_the_frontier_and_two_sliders(curator):
    panel, project = curator.window.tradeoff, curator.project
    curator.find("use method: looks")
    curator.hold(panel.alpha.slider, len(panel.alpha.stops) - 1)
    shows_the_point(curator)
    own, point, flat = swept(curator), project.point(), project.point(FLAT)
    assert panel.headline.accuracy == f"{point.accuracy:.1%}"
    assert float(panel.headline.cost) == round(point.classifiers, 1)
    assert f"{flat.classifiers / point.classifiers:.1f}× fewer" in panel.headline.remark
    line = [mark.meaning for mark in panel.view.figure.series[-1].marks]
    best = frontier(list(own), "classifiers")
    assert [(p.classifiers, p.accuracy) for p in line[: len(best)]] == [
        (p.classifiers, p.accuracy) for p in best
    ]
    assert panel.view.figure.reference.meaning == flat and not panel.view.figure.detailed
    controls = (
        w for w in panel.findChildren(QWidget) if isinstance(w, QAbstractButton | QComboBox)
    )
    assert sum(one.isVisible() for one in controls) == 1


def test_the_sliders_move_the_picture_the_ring_and_the_figures_while_they_are_dragged(explorer):
    panel = explorer.window.tradeoff
    explorer.do("use relaxed")
    shows_the_point(explorer)

    def now():
        return explorer.state.taxonomy.picture.sets, panel.view.current, panel.headline.cost

    for dial, stop, setting in ((panel.alpha, 4, "alpha"), (panel.levels, 1, "depth")):
        before = now()
        explorer.hold(dial.slider, stop)
        assert dial.slider.isSliderDown()
        assert getattr(explorer.project.choice, setting) == dial.stops[stop]
        shows_the_point(explorer)
        assert all(old != new for old, new in zip(before, now(), strict=True))
        QTest.mouseRelease(dial.slider, LEFT)


def test_a_slider_paints_neither_plot_anew_and_moves_no_widget(curator, monkeypatch):
    panel, painted = curator.window.tradeoff, []
    swept(curator)
    curator.state.points._moving.setInterval(10**6)  # The hand never rests.
    before, places = curator.looks(panel), [w.geometry() for w in panel.findChildren(QWidget)]
    curator.looks(curator.window.confusion)
    for figure in (Chart, Heatmap):
        monkeypatch.setattr(figure, "paint", lambda *given: painted.append(given))
    panel.alpha.slider.setFocus()
    curator.keys("End", "Left", "Left")
    assert panel.view.current.meaning == curator.project.point()
    assert curator.looks(panel) != before and curator.looks(curator.window.confusion)
    assert not painted and [w.geometry() for w in panel.findChildren(QWidget)] == places


def test_a_pending_point_leaves_the_last_figures_in_place_until_it_comes(curator, monkeypatch):
    panel, measure, go = curator.window.tradeoff, Tradeoff._measure, threading.Event()
    shows_the_point(curator)
    wanted = Choice("greedy", None, 2, 0.1)

    def slowly(tradeoff, choice, progress):
        assert choice != wanted or go.wait(120)
        return measure(tradeoff, choice, progress)

    def now():
        return panel.headline.accuracy, panel.headline.cost, panel.view.geometry()

    monkeypatch.setattr(Tradeoff, "_measure", slowly)
    before = now()
    try:
        curator.state.choose(wanted)
        assert now() == before and not panel.heading.remark.whole
        curator.until(lambda: panel.heading.remark.whole == "pending…")
        assert now() == before and panel.headline.is_stale
    finally:
        go.set()
    shows_the_point(curator)
    assert not panel.heading.remark.whole and not panel.headline.is_stale


def test_a_slider_that_the_method_lacks_is_disabled_and_says_why(curator):
    panel = curator.window.tradeoff
    curator.press("fill tradeoff")
    for method, alpha, depth in (("spectral", 0, 1), ("hedged", 1, 1), ("flat", 0, 0)):
        tick(curator, panel.choices.use[method])
        curator.settle()
        assert curator.project.choice.method == method
        assert (panel.alpha.isEnabled(), panel.levels.isEnabled()) == (alpha, depth)
        assert [name for name, one in panel.choices.use.items() if one.isChecked()] == [method]
    assert "no branch decisions" in panel.alpha.toolTip()
    assert not panel.choices.fraction.isVisible()


def test_it_compares_methods_switches_the_cost_and_chooses_on_a_click(curator):
    panel, view = curator.window.tradeoff, curator.window.tradeoff.view
    curator.press("fill tradeoff")
    tick(curator, panel.choices.compare["folders"])
    swept(curator)
    curator.pick(panel.choices.measure, "kernel_evaluations")
    mark = next(series for series in view.figure.series if series.name == "folders").marks[0]
    assert mark.x == mark.meaning.kernel_evaluations and "evaluations" in panel.headline.remark
    curator.click(view.viewport(), view.position(mark).toPoint())
    assert curator.project.point().kernel_evaluations == mark.x
    assert panel.choices.use["folders"].isChecked()
    curator.pick(panel.choices.fraction, 1.0)
    curator.pick(panel.choices.fraction, 0.1)
    assert curator.project.choice.branch_fraction == 0.1


@pytest.mark.heavy
def test_a_zoomed_curve_pans_and_keeps_its_range_until_a_double_click(explorer):
    panel, choice = explorer.window.tradeoff, explorer.project.choice
    view = panel.view
    explorer.press("fill tradeoff")
    swept(explorer)
    mark = max(view.figure.series[0].marks, key=lambda mark: abs(mark.x - view.current.x))
    at = view.position(mark).toPoint()
    explorer.wheel(view.viewport(), at, 3)
    assert view.box.viewRect().width() < view.figure.extent.width() / 2
    assert (view.position(mark).toPoint() - at).manhattanLength() <= 3
    by = (view.box.geometry().center().toPoint() - at) / 2
    explorer.drag(view.viewport(), at, by)
    assert (view.position(mark).toPoint() - at - by).manhattanLength() <= 3
    assert explorer.project.choice == choice

    seen, known = view.box.viewRect(), len(view.figure.marks)
    explorer.do("compare relaxed")
    explorer.until(lambda: len(view.figure.marks) > known + 2)
    assert view.box.viewRect() == seen

    explorer.click(view.viewport(), at + by)
    assert explorer.project.choice != choice
    second = QMouseEvent.Type.MouseButtonDblClick, QPointF(at + by), view.mapToGlobal(at + by)
    QApplication.sendEvent(view.viewport(), QMouseEvent(*second, LEFT, LEFT, NO_KEYS))
    assert explorer.project.choice == choice
    assert view.box.viewRect() == view.figure.extent

    view.setFocus()
    explorer.keys("+")
    assert view.box.viewRect() != view.figure.extent
    explorer.pick(panel.choices.measure, "seconds")
    assert view.box.viewRect() == view.figure.extent


@pytest.mark.heavy
def test_each_preset_is_one_click_and_the_costs_stand_beside_those_of_flat(curator):
    project, choices = curator.project, curator.window.tradeoff.choices
    curator.press("fill tradeoff")
    choices.within.setFocus()
    curator.keys("Ctrl+A")
    curator.type("20")
    curator.press("fastest")
    curator.settle()
    point, flat = project.point(), project.point(FLAT)
    assert project.choice == project.fastest_within(20, cost="classifiers")
    assert costs(curator)["In use"][0] == f"{point.accuracy:.1%} ({interval(point)})"
    assert "× fewer" in costs(curator)["In use"][1] and costs(curator)["Flat"][1] == "8"
    assert "leave-one-out" in curator.window.tradeoff.costs.note.text()
    curator.press("most accurate")
    curator.settle()
    assert project.point().accuracy == flat.accuracy
    curator.press("clearest")
    curator.settle()
    assert project.choice == project.clearest(Progress())


def test_my_groups_are_priced_beside_the_learned_taxonomy(curator, project, tmp_path):
    curator.press("fill tradeoff")
    assert "My Groups" not in costs(curator)
    groups = {name: ("ab"[len(name) % 2],) for name in project.classes}
    project.annotated(replace(project.annotations, groups=groups)).save(tmp_path / "own.taxo")
    curator.open(tmp_path / "own.taxo")
    curator.do("fill tradeoff")
    curator.until(lambda: "%" in costs(curator).get("My Groups", [""])[0])
    own = curator.project.point(curator.state.points.of_own_groups())
    assert own.method == "folders" and interval(own) in costs(curator)["My Groups"][0]
    assert costs(curator)["Learned"] == costs(curator)["In use"]


def test_edited_test_labels_are_set_against_the_original_ones(curator):
    dataset = curator.project.dataset
    curator.state.curation.label([dataset.test[0]], dataset.label_of(dataset.test[-1]))
    curator.keys("Ctrl+R")
    curator.until(lambda: curator.project.applied)
    curator.do("fill tradeoff")
    curator.until(lambda: "on the original labels" in curator.window.tradeoff.costs.note.text())


@pytest.mark.heavy
def test_with_stages_both_sliders_move_the_time(user, shapes, tiny_models, tmp_path):
    panel, times = user.window.tradeoff, []
    core.train(shapes, core.Settings(features="best")).save(tmp_path / "best.taxo")
    user.open(tmp_path / "best.taxo")
    assert panel.view.figure.x.title.endswith("file to label")
    for dial, stop in ((panel.alpha, 1), (panel.alpha, 20), (panel.levels, 1)):
        user.hold(dial.slider, stop)
        QTest.mouseRelease(dial.slider, LEFT)
        shows_the_point(user)
        times.append(panel.view.current.x)
    assert times[0] > times[1] < times[2] and panel.headline.cost.endswith("s")
    user.do("use relaxed")
    user.until(lambda: panel.view.figure.x.title == "classifiers per image")
