"""The heatmap and the charts, apart from the window."""

import base64
import io
import threading
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QSizeF

from core import Cancelled, Progress
from core.evaluation.confusion import Confusion
from explorer.drawing import painting
from explorer.drawing.page import Page
from explorer.drawing.theme import DARK
from explorer.exports.plotted import Plotted
from explorer.plots.axes import ValueAxis
from explorer.plots.chart import Axis, Chart, Mark, Series, percent, seconds
from explorer.plots.chart_plot import ChartPlot
from explorer.plots.heatmap import Heatmap
from explorer.plots.heatmap_plot import HeatmapPlot

CHART = Chart(
    Axis("<b>cost</b>"),
    Axis("a & b", percent),
    [Series("<i>one</i>", [Mark(2, 0.5, 0.02), Mark(30, 0.7, 0.02), Mark(90, 0.8, 0.01)], 0)],
    Mark(100, 0.82, 0.01),
    logarithmic=True,
)


def diagonal(n):
    labels = np.arange(n)
    confusion = Confusion(labels, labels, labels, n, False)
    return Heatmap(confusion, [(label,) for label in labels], [str(label) for label in labels])


def page(content, progress=None):
    return Page("Title", "", Plotted(content, progress or Progress()), QSizeF(700, 600))


def shown(plot, qtbot):
    qtbot.addWidget(plot)
    plot.resize(500, 500)
    plot.show()
    return plot


def green(image):
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., 1]


def test_a_heatmap_of_ten_thousand_classes_keeps_its_diagonal(qtbot):
    plot = shown(HeatmapPlot(diagonal(10_000)), qtbot)
    matrix = green(plot.grab(plot.box.geometry().toRect().adjusted(2, 2, -2, -2)).toImage())
    assert (matrix.min(axis=1) < 60).all()
    assert np.median(matrix) == 255


@pytest.mark.parametrize("make", [lambda: HeatmapPlot(diagonal(9)), lambda: ChartPlot(CHART)])
def test_a_plot_that_changes_its_theme_looks_like_one_that_began_with_it(make, qtbot):
    first, second = shown(make(), qtbot), make()
    light = first.grab().toImage()
    for plot in (first, second):
        plot.set_theme(DARK)
    assert light != first.grab().toImage() == shown(second, qtbot).grab().toImage()


def test_a_chart_that_is_updated_looks_like_a_new_one(qtbot):
    marks = [Mark(1, 0.1), Mark(3, 0.3)]
    other = Chart(Axis("x"), Axis("y"), [Series("", marks, 2, "dots"), Series("b", marks, 1)])
    plot = shown(ChartPlot(other), qtbot)
    plot.grab()
    plot.set_chart(CHART)
    assert plot.grab().toImage() == shown(ChartPlot(CHART), qtbot).grab().toImage()


@pytest.mark.parametrize("span", [0.5, 0.02, 0.002, 0.0004])
def test_a_tick_is_labelled_with_its_own_value_however_narrow_the_range(span, qapp):
    axis = ValueAxis("left")
    axis.set_scale(percent)
    ((_, ticks),) = axis.tickValues(0.9887 - span, 0.9887, 220)
    assert len(ticks) > 2
    assert [float(s.rstrip("%")) / 100 for s in axis.tickStrings(ticks)] == pytest.approx(ticks)


@pytest.mark.parametrize("length", [190, 330, 900])
@pytest.mark.parametrize("decades", [0.003, 0.05, 0.4, 0.5, 1.3, 3, 7])
def test_logarithmic_labels_differ_and_do_not_collide(decades, length, qapp):
    axis = ValueAxis("bottom")
    axis.set_scale(seconds, logarithmic=True)
    ((_, ticks),) = axis.tickValues(-3.1, -3.1 + decades, length)
    labels = axis.tickStrings(ticks)
    assert len(set(labels)) == len(labels) >= 2
    for (left, one), (right, other) in pairwise(zip(ticks, labels, strict=True)):
        halves = (painting.width_of(one, 10) + painting.width_of(other, 10)) / 2
        assert (right - left) * length / decades > halves + 4


def test_an_svg_keeps_text_as_text_and_scales_every_stroke(qapp, tmp_path):
    page(CHART).save(tmp_path / "chart.svg")
    tree = ElementTree.parse(tmp_path / "chart.svg")
    texts = {"".join(text.itertext()).strip() for text in tree.iterfind(".//{*}text")}
    assert {"<b>cost</b>", "a & b", "<i>one</i>", "10", "70%"} <= texts
    assert "non-scaling-stroke" not in (tmp_path / "chart.svg").read_text()


def test_the_cells_of_an_svg_are_equal_blocks_of_pixels(qapp, tmp_path):
    page(diagonal(23)).save(tmp_path / "heatmap.svg")
    cells = max(
        ElementTree.parse(tmp_path / "heatmap.svg").iterfind(".//{*}image"),
        key=lambda image: float(image.get("width")),
    )
    data = cells.get("{http://www.w3.org/1999/xlink}href").partition(",")[2]
    dark = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("L")) < 128
    side = len(dark) // 23
    assert side > 20 and np.array_equal(dark, np.kron(np.eye(23), np.ones((side, side))))


def test_a_worker_paints_the_same_page_as_the_gui_thread(qtbot):
    images = []
    worker = threading.Thread(target=lambda: images.append(page(CHART).image()))
    worker.start()
    qtbot.waitUntil(lambda: bool(images))
    worker.join()
    assert images == [page(CHART).image()]


def test_a_cancelled_export_ends_without_the_event_loop(qapp):
    progress, ended = Progress(), []

    def export():
        with pytest.raises(Cancelled):
            page(CHART, progress).image()
        ended.append(True)

    worker = threading.Thread(target=export, daemon=True)
    worker.start()
    progress.cancel()
    worker.join(30)
    assert ended


def test_an_axis_never_magnifies_noise():
    marks = [Mark(0.1058, 0.9700), Mark(0.1062, 0.9701)]
    extent = Chart(Axis("x"), Axis("y"), [Series("", marks, 0)], logarithmic=True).extent
    assert 10 ** extent.width() > 2 and extent.height() > 0.03
