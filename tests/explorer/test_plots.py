"""The heatmap and the charts, apart from the window."""

import re
import threading
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter
from scipy.stats import beta

import core
from core.evaluation.confusion import Confusion
from explorer.drawing import painting
from explorer.drawing.page import Page, smooth
from explorer.drawing.theme import DARK, LIGHT, SMALL
from explorer.exports.views import for_report
from explorer.plots import heatmap as heatmap_module
from explorer.plots.chart import Chart, Mark, Series
from explorer.plots.heatmap import Heatmap
from explorer.plots.ticks import Axis, percent, seconds
from tests.core.test_report import HOSTILE
from tests.core.test_report import Page as Report
from tests.explorer.exporting import svg_texts

CHART = Chart(
    Axis("<b>cost</b>"),
    Axis("a & b", percent),
    [Series("<i>one</i>", [Mark(2, 0.5, 0.02), Mark(30, 0.7, 0.02), Mark(90, 0.8, 0.01)], 0)],
    Mark(100, 0.82, 0.01),
    logarithmic=True,
)
SMALL_AREA = QRectF(0, 0, 325, 262)


def one_mistake(n, name="kind{}", **switches):
    """An image of the class at a fifth is taken for that at four fifths, among ten a class."""
    truth = np.repeat(np.arange(n), 10)
    said = truth.copy()
    said[10 * (n // 5)] = 4 * n // 5
    confusion = Confusion(np.arange(len(truth)), truth, said, n, False, (truth + n // 10) % n)
    starts = sorted({0, n // 3, n // 3 + 1, 2 * n // 3})
    lines, names = [(label,) for label in range(n)], [name.format(label) for label in range(n)]
    return Heatmap(confusion, lines, names, starts, [f"{names[s]}…" for s in starts], **switches)


def painted(figure, area=SMALL_AREA, theme=LIGHT):
    """Its red, green and blue."""
    image = QImage(area.size().toSize(), QImage.Format.Format_RGB32)
    image.fill(theme.ground)
    with QPainter(image) as painter:
        smooth(painter)
        figure.paint(painter, area, theme)
    return np.array(image.constBits(), int).reshape(image.height(), -1, 4)[..., 2::-1]


@pytest.mark.parametrize("theme", [LIGHT, DARK])
@pytest.mark.parametrize("n", [24, 101, 10_000])
def test_one_mistake_stands_out_of_a_muted_diagonal_and_second_choices(n, theme, qapp):
    heatmap = one_mistake(n, detailed=False)
    left, top, side, _ = map(int, heatmap.frame(SMALL_AREA).getRect())
    matrix = painted(heatmap, theme=theme)[top : top + side, left : left + side]
    red, green, blue = matrix.transpose(2, 0, 1)
    marked = np.argwhere(red - green > 100)
    assert len(marked) >= 9
    assert marked.mean(axis=0) / side == pytest.approx((0.2, 0.8), abs=0.03)
    shaded = np.argwhere((blue - red > 55) & (np.indices(red.shape)[0] < side / 2))
    assert np.mean(shaded[:, 1] - shaded[:, 0]) / side == pytest.approx(0.1, abs=0.02)
    ground, diagonal = np.median(green), np.diagonal(green)[2:-2]
    assert 20 < np.median(abs(diagonal - ground)) < 80


@pytest.mark.parametrize("seen", [None, QRectF(40, 20, 12, 12)])
@pytest.mark.parametrize("detailed", [False, True])
def test_long_names_cover_no_cell_and_no_other_name(detailed, seen, qapp, monkeypatch):
    heatmap = one_mistake(121, "siphonophore_calycophoran_sphaeronectes_{}", detailed=detailed)
    area, places = QRectF(0, 0, 1000, 600) if detailed else SMALL_AREA, []

    def write(painter, x, y, text, size, colour, align=0.0):
        width = painting.width_of(text, size)
        place = QRectF(x - align * width, y - size / 2 + 0.1, width, size - 0.2)
        if not re.fullmatch(r"\d+%", text):
            places.append(painter.transform().mapRect(place))

    for module in (painting, heatmap_module):
        monkeypatch.setattr(module, "write", write)
    image = QImage(1, 1, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        heatmap.paint(painter, area, LIGHT, seen)
    frame = heatmap.frame(area)
    assert frame.height() > 0.75 * area.height() and len(places) > 4
    assert all(area.contains(place) and not place.intersects(frame) for place in places)
    assert not any(a.intersects(b) for n, a in enumerate(places) for b in places[:n])


@pytest.mark.parametrize(("side", "every_class"), [(400, False), (1500, True)])
def test_a_heatmap_names_all_its_classes_or_else_its_blocks(side, every_class, qapp, tmp_path):
    heatmap = replace(one_mistake(90), blocks=[0, 30, 60], block_names=["birds", "tools", "fruit"])
    Page("", "", heatmap, QSizeF(side, side)).save(tmp_path / "heatmap.svg")
    written = set(svg_texts(tmp_path / "heatmap.svg"))
    expected = heatmap.names if every_class else heatmap.block_names
    assert written & {*heatmap.names, *heatmap.block_names} == set(expected)


def test_a_few_classes_have_their_numbers_written(qapp, tmp_path):
    for rates, numbers in ((True, {"10%", "90%", "100%"}), (False, {"1", "9", "10"})):
        Page("", "", one_mistake(5, rates=rates), QSizeF(400, 400)).save(tmp_path / "few.svg")
        assert numbers <= set(svg_texts(tmp_path / "few.svg"))


@pytest.fixture
def muddled():
    truth, said = np.random.default_rng(0).integers(0, 12, (2, 150))
    return Confusion(np.arange(150), truth, said, 12, True)


def test_pooled_cells_are_sums_of_the_matrix(muddled):
    line_of = np.random.default_rng(1).permutation(12)
    matrix = muddled.counts(line_of)
    wrong = (matrix * (1 - np.eye(12))).reshape(4, 3, 4, 3).sum(axis=(1, 3))
    cells, found = muddled.pooled(line_of, 3, False, True), np.zeros((4, 4))
    found[cells.rows, cells.columns] = cells.values
    assert found == pytest.approx(wrong / matrix.reshape(4, -1).sum(axis=1, keepdims=True))
    seen = cells.within(3, 7, 3)
    assert (seen.rows.tolist(), seen.columns.tolist()) == ([1, 1], [2, 3])


def test_pairs_rank_by_the_least_share_that_was_swapped(muddled):
    matrix, expected = muddled.counts(np.arange(12)), {}
    for a, b in np.argwhere(np.triu(matrix + matrix.T, 1)).tolist():
        swapped, n = matrix[a, b] + matrix[b, a], matrix[[a, b]].sum()
        expected[(a, b) if matrix[a, b] >= matrix[b, a] else (b, a)] = beta.ppf(
            0.025, swapped, n - swapped + 1
        )
    pairs = muddled.pairs
    found = dict(zip(zip(*pairs[:2], strict=True), pairs.least, strict=True))
    assert found == pytest.approx(expected) and (np.diff(pairs.least) <= 0).all()
    assert pairs.images.tolist() == matrix[pairs.truth, pairs.taken_for].tolist()


@pytest.mark.parametrize("span", [0.5, 0.02, 0.002, 0.0004])
def test_a_tick_is_labelled_with_its_own_value_however_narrow_the_range(span, qapp):
    places, labels = zip(*Axis("", percent).ticks(0.9887 - span, 0.9887, 220, False), strict=True)
    assert len(places) > 2
    assert [float(text.rstrip("%")) / 100 for text in labels] == pytest.approx(places)


@pytest.mark.parametrize("length", [190, 330, 900])
@pytest.mark.parametrize("decades", [0.003, 0.05, 0.4, 0.5, 1.3, 3, 7])
def test_logarithmic_labels_differ_and_do_not_collide(decades, length, qapp):
    ticks = Axis("", seconds).ticks(-3.1, -3.1 + decades, length, True, logarithmic=True)
    assert len({text for _, text in ticks}) == len(ticks) >= 2
    for (left, one), (right, other) in pairwise(ticks):
        halves = (painting.width_of(one, SMALL) + painting.width_of(other, SMALL)) / 2
        assert (right - left) * length / decades > halves + 4


def test_an_svg_keeps_text_as_text_and_scales_every_stroke(qapp, tmp_path):
    Page("Title", "", CHART, QSizeF(700, 600)).save(tmp_path / "chart.svg")
    texts = set(svg_texts(tmp_path / "chart.svg"))
    assert {"<b>cost</b>", "a & b", "<i>one</i>", "10", "70%"} <= texts
    assert "non-scaling-stroke" not in (tmp_path / "chart.svg").read_text()


@pytest.mark.parametrize("figure", [CHART, one_mistake(30)])
def test_a_worker_paints_the_same_page_without_the_event_loop(figure, qapp):
    page, images = Page("Title", "", figure, QSizeF(700, 600)), []
    expected = page.image()
    worker = threading.Thread(target=lambda: images.append(page.image()))
    worker.start()
    worker.join()
    assert images == [expected]


def test_no_room_is_kept_for_accuracies_past_all_right():
    series = [Series("", [Mark(1, 1, 0.03), Mark(2, 1, 0.03)], 0)]
    extent = Chart(Axis("x"), Axis("y", percent, 1), series).extent
    assert extent.top() < 0.97 and 1 < extent.bottom() < 1.005


def test_an_axis_never_magnifies_noise():
    marks = [Mark(0.1058, 0.9700), Mark(0.1062, 0.9701)]
    extent = Chart(Axis("x"), Axis("y"), [Series("", marks, 0)], logarithmic=True).extent
    assert 10 ** extent.width() > 2 and extent.height() > 0.03


def test_the_report_embeds_the_svg_plots_with_names_as_text(project, qapp, tmp_path):
    edits = core.Edit("rename", "disc", HOSTILE), core.Edit("rename", "ring", "</svg><b>&")
    project, drawn = project.annotated(replace(project.annotations, edits=edits)), []

    def draw(shown):
        drawn.append(for_report(shown))
        return drawn[0]

    core.export_report(project, file := tmp_path / "report.html", draw=draw)
    for svg in (drawn[0].heatmap, drawn[0].curve):
        assert svg[svg.index(b"<svg") :].strip() in file.read_bytes()
    (tmp_path / "heatmap.svg").write_bytes(drawn[0].heatmap)
    assert "</svg><b>&" in svg_texts(tmp_path / "heatmap.svg")
    page = Report(file)
    assert {"second choices", "held-out accuracy", "flat"} <= set(page.texts)
    assert not {"script", "img"} & {tag for tag, _ in page.tags}
