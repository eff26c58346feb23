import numpy as np
import pytest
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter

from core.evaluation.confusion import Confusion
from core.hierarchy.graph import Split, grow
from core.progress import Progress
from core.report import margin
from explorer.figures import pen
from explorer.figures.chart import Scale, percent
from explorer.figures.dag import lay_out
from explorer.figures.heatmap import Heatmap
from explorer.figures.names import fitted
from explorer.theme import LIGHT


@pytest.mark.parametrize("lines", [1, 2])
def test_shortened_names_fit_and_stay_distinct(lines, qapp):
    names = [
        f"Japanese_(katakana)_{kind}_of_a_long_name/character01"
        for kind in ("first", "second", "secant")
    ]
    names += ["crocodile", "crocodile_head", "x" * 80, "x" * 81]
    result = fitted(dict(enumerate(names)), 62, 10, lines)
    assert len(set(result.values())) == len(names)
    assert all(pen.width_of(line, 10) <= 62.5 for text in result.values() for line in text)
    assert result[3] == ("crocodile",)


def test_a_heatmap_of_ten_thousand_classes_keeps_its_diagonal(qapp):
    labels = np.arange(10_000)
    confusion = Confusion(labels, labels, labels, len(labels), False)
    heatmap = Heatmap(confusion, [(label,) for label in labels], [str(label) for label in labels])
    image, area = QImage(500, 500, QImage.Format.Format_RGB32), QRectF(0, 0, 500, 500)
    with QPainter(image) as painter:
        heatmap.paint(painter, area, LIGHT)
    matrix = image.copy(heatmap.matrix_area(area).toRect().adjusted(2, 2, -2, -2))
    green = np.frombuffer(matrix.constBits(), np.uint8).reshape(matrix.height(), -1, 4)[..., 1]
    assert (green.min(axis=1) < 60).all()
    assert np.median(green) == 255


def test_a_deep_descent_with_long_names_fits_across():
    chain = grow(40, lambda c: Split(c[:3], c[3:]) if len(c) > 4 else None, Progress())
    assert chain.height == 12
    assert lay_out(chain, QSizeF(890, 700), name_width=150).size.width() == 890


@pytest.mark.parametrize("span", [0.5, 0.02, 0.002, 0.0004])
def test_a_tick_is_labelled_with_its_own_value_however_narrow_the_range(span):
    ticks = Scale.over([0.9887 - span, 0.9887], logarithmic=False).ticks(8)
    assert len(ticks) > 2
    assert [float(percent(tick).rstrip("%")) / 100 for tick in ticks] == pytest.approx(ticks)


def test_a_small_error_is_not_shown_as_none():
    assert [margin(error) for error in (0, 0.0004, 0.012)] == ["± 0.0", "± 0.04", "± 1.2"]
