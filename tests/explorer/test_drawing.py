from dataclasses import replace
from io import BytesIO
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter

import core
from core.evaluation.confusion import Confusion
from core.hierarchy import folding
from core.hierarchy.graph import Split, grow
from core.project.naming import Name
from core.project.summary import margin
from core.runtime.progress import Progress
from explorer.drawing import painting
from explorer.drawing.dag import lay_out
from explorer.drawing.names import fitted
from explorer.drawing.page import Page, smooth
from explorer.drawing.rows import Contents
from explorer.drawing.taxonomy import Marks, Taxonomy
from explorer.drawing.theme import DARK, LIGHT
from explorer.drawing.wheel import Wheel
from explorer.exports.plotted import Plotted
from explorer.exports.views import Shape, views_of
from explorer.plots.heatmap import Heatmap

NAMES = "animals", "fish and reptiles", "mostly instruments and devices"


def names_in(hierarchy):
    sets = [classes for classes in hierarchy.sets if len(classes) > 1]
    return {own: Name(NAMES[sum(own) % 3], suggested=len(own) % 4 > 0) for own in sets}


def contents_of(picture, classes, names=None):
    ranked = {node: picture.sets[node] for node in folding.row_order(picture)}
    return Contents(classes, ranked, names or {}, often_wrong=range(0, len(classes), 3))


def overlapping(n):
    """Each split postpones about a fifth of the classes, so that many nodes have two parents."""

    def divide(own):
        side = max(3 * len(own) // 5, (len(own) + 1) // 2)
        return Split(own[:side], own[-side:])

    return grow(n, divide, Progress())


def texts(page, path):
    page.save(path)
    return [
        "".join(one.itertext()).strip() for one in ElementTree.parse(path).iterfind(".//{*}text")
    ]


@pytest.fixture
def named(sample_file, qapp, monkeypatch):
    monkeypatch.setattr(core.Project, "names_in", staticmethod(names_in))
    return core.load(sample_file)


@pytest.mark.parametrize("lines", [1, 2])
def test_shortened_names_fit_and_stay_distinct(lines, qapp):
    names = [
        f"Japanese_(katakana)_{kind}_of_a_long_name/character01"
        for kind in ("first", "second", "secant")
    ]
    names += ["crocodile", "crocodile_head", "x" * 80, "x" * 81]
    result = fitted(dict(enumerate(names)), 62, 10, lines)
    assert len(set(result.values())) == len(names)
    assert all(painting.width_of(line, 10) <= 62.5 for text in result.values() for line in text)
    assert result[3] == ("crocodile",)


def test_a_deep_descent_with_long_names_fits_across():
    chain = grow(40, lambda c: Split(c[:3], c[3:]) if len(c) > 4 else None, Progress())
    assert chain.height == 12
    contents = contents_of(chain, [f"Japanese_(katakana)/character{n}" for n in range(40)])
    assert lay_out(chain, contents, QSizeF(890, 700)).size.width() == 890


@pytest.mark.parametrize("room", [(690, 440), (980, 440), (1400, 720)])
@pytest.mark.parametrize("rows", [8, 14, 1000])
def test_nothing_collides_and_no_name_is_cut(room, rows, qapp):
    whole = overlapping(40)
    picture = folding.opening(whole.sets[0], folding.divider(whole), rows)
    classes = [f"Arla-Ecological-Medium-Fat-Milk-{n}" if n % 7 else f"ant{n}" for n in range(40)]
    names = names_in(picture)
    dag = lay_out(picture, contents_of(picture, classes, names), QSizeF(*room))
    tiles = [tile for row in dag.rows for tile in row.tiles]
    captions = {node: label.name for node, label in dag.labels.items() if label.name}
    captions |= {row.node: row.name for row in dag.rows if row.name}
    assert {picture.sets[node]: " ".join(c.lines) for node, c in captions.items()} == {
        own: name.text for own, name in names.items()
    }
    assert all("".join(tile.shape.lines) == classes[tile.label] for tile in tiles)
    assert all(tile.shape.badges > tile.shape.picture.right() for tile in tiles)
    areas = [*dag.bars, *(tile.area for tile in tiles), *(row.cap for row in dag.rows)]
    areas += [part for one in dag.labels.values() for part in (one.area, one.diamond) if part]
    areas += [row.name.area for row in dag.rows if row.name]
    assert not any(one.intersects(other) for one, other in combinations(areas, 2))
    assert all(QRectF(QPointF(), dag.size).contains(area) for area in areas)


def test_a_laptop_shows_two_dozen_of_a_hundred_classes_without_scrolling(qapp):
    whole = overlapping(101)
    picture = folding.opening(whole.sets[0], folding.divider(whole))
    contents = contents_of(picture, [f"kangaroo{n}" for n in range(101)], names_in(picture))
    dag = lay_out(picture, contents, QSizeF(690, 440))
    assert dag.size.width() <= 690 and dag.size.height() <= 440
    assert len({tile.label for row in dag.rows for tile in row.tiles}) >= 24


def painted(drawing, marks):
    image = QImage(drawing.dag.size.toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor(LIGHT.ground))
    with QPainter(image) as painter:
        smooth(painter)
        drawing.paint(painter, QRectF(image.rect()), LIGHT, marks)
    return image


def test_the_way_of_a_selected_class_strikes_through_no_count(named):
    whole = grow(12, lambda own: Split(own[:3], own[3:]) if len(own) > 3 else None, Progress())
    drawing = Taxonomy(named, whole, whole, None).laid_out(QSizeF(1000, 700))
    for label in range(12):
        image = painted(drawing, Marks(label))
        for count in (one.number.toPoint() for one in drawing.dag.labels.values()):
            around = (count + QPoint(x, y) for x in range(-2, 3) for y in range(-3, 4))
            assert QColor(LIGHT.accent) not in map(image.pixelColor, around)


def test_just_the_nodes_with_several_parents_are_marked(named):
    whole = overlapping(12)
    drawing = Taxonomy(named, whole, whole, None).laid_out(QSizeF(1000, 700))
    image = painted(drawing, Marks())
    marked = [
        image.pixelColor(int(bar.left() - 3), int(bar.center().y())) == QColor(LIGHT.join)
        for bar in drawing.dag.bars
    ]
    parents = np.bincount(whole.children[whole.children >= 0])
    assert any(marked) and marked == (parents > 1).tolist()


def test_a_slide_has_names_and_no_buttons(named, tmp_path):
    views = views_of(named, Progress())
    views = replace(views, taxonomy=replace(views.taxonomy, depth=None))
    assert any(map(views.taxonomy.divides, folding.rows_of(views.taxonomy.picture)))
    text = " ".join(texts(views.page("taxonomy", Shape(), Progress()), tmp_path / "slide.svg"))
    assert all(name.text in text for name in names_in(views.taxonomy.picture).values())
    assert "›" not in text and "…" not in text


def test_the_wheel_names_its_nodes(named, monkeypatch, tmp_path):
    tree = grow(24, lambda own: Split(own[: len(own) // 2], own[len(own) // 2 :]), Progress())
    names = dict(zip(tree.sets, map(Name, NAMES), strict=False))
    monkeypatch.setattr(core.Project, "names_in", lambda *_: names)
    wheel = Wheel(named, tree)
    page = Page.around("", "", wheel, QSizeF(wheel.side, wheel.side))
    assert all(name in " ".join(texts(page, tmp_path / "wheel.svg")) for name in NAMES)


@pytest.mark.parametrize(("side", "every_class"), [(400, False), (1500, True)])
def test_a_heatmap_names_its_blocks_and_all_its_classes_or_none(side, every_class, qapp, tmp_path):
    labels, classes = np.arange(90), [f"kind{n}" for n in range(90)]
    heatmap = Heatmap(
        Confusion(labels, labels, labels, 90, False),
        [(label,) for label in labels],
        classes,
        [0, 30, 60],
        block_names=[Name(name) for name in NAMES],
    )
    page = Page("", "", Plotted(heatmap, Progress()), QSizeF(side, side))
    written = texts(page, tmp_path / "heatmap.svg")
    assert all(name in " ".join(written) for name in NAMES)
    assert set(classes) & set(written) == set(classes * every_class)


def test_a_thumbnail_keeps_both_ends_of_a_wide_picture(qapp):
    wide, file = Image.new("RGB", (96, 32), "white"), BytesIO()
    wide.paste("red", (0, 0, 16, 32))
    wide.paste("blue", (80, 0, 96, 32))
    wide.save(file, "JPEG")
    image = painting.framed(file.getvalue(), 48)
    assert image.pixelColor(2, 24).blue() < 60 and image.pixelColor(45, 24).red() < 60
    assert image.pixelColor(24, 4).alpha() == 0


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_no_folder_has_the_colour_of_a_descent_or_a_join(theme):
    assert not {theme.path, theme.join} & set(theme.folders)
    assert len(set(theme.folders)) == len(LIGHT.folders)


def test_a_small_error_is_not_shown_as_none():
    assert [margin(error) for error in (0, 0.0004, 0.012)] == ["± 0.0", "± 0.04", "± 1.2"]
