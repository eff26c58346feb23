import base64
import re
from dataclasses import replace
from io import BytesIO
from itertools import combinations, pairwise, product
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter, QRegion

import core
from core.curation.picture import Contents
from core.dataset.short_names import ShortNames
from core.hierarchy import folding
from core.hierarchy.graph import Split, Straddler, grow
from core.hierarchy.outline import outline_of
from core.project.naming import Name
from core.project.summary import margin
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.runtime.table import Table
from explorer.drawing import painting
from explorer.drawing.dag import lay_out
from explorer.drawing.names import fitted
from explorer.drawing.page import SLIDE, Page, smooth
from explorer.drawing.rows import CAP
from explorer.drawing.taxonomy import Drawing, Marks, Taxonomy, TaxonomyFigure
from explorer.drawing.theme import DARK, LIGHT
from explorer.drawing.wheel import Wheel
from explorer.exports.views import Shape, for_report, views_of
from explorer.widgets.table import TableView

NAMES = "animals", "fish and reptiles", "musical instruments"


def names_in(hierarchy):
    sets = [classes for classes in hierarchy.sets if len(classes) > 1]
    return {own: Name(NAMES[sum(own) % 3], len(own) % 4 > 0) for own in sets[1:] if len(own) % 3}


def laid_out(picture, classes, names, room):
    outline = outline_of(picture)
    ranked = {row: sorted(outline.members[row]) for row in outline.rows}
    titles = {row: f"{classes[own[0]]}, {classes[own[-1]]} +7" for row, own in ranked.items()}
    titles |= {0: Name(f"All {len(classes)}")}
    titles |= {picture.numbers[own]: name for own, name in names.items()}
    contents = Contents(classes, ranked, titles, often_wrong=range(0, len(classes), 3))
    return lay_out(outline, contents, QSizeF(*room), outline.branches(titles.__contains__))


def straddled(n, seed=0):
    """An uneven tree, with a fifth of its classes straddling."""
    random = np.random.default_rng(seed)

    def divide(own):
        cut = min(
            max(round(len(own) * np.random.default_rng([seed, *own]).uniform(0.25, 0.75)), 1),
            len(own) - 1,
        )
        return Split(own[:cut], own[cut:])

    tree = grow(n, divide, Progress())
    labels = random.permutation(n)[: n // 5].tolist()
    own = (
        Straddler(
            label, (label + int(random.integers(n // 8, n // 2))) % n, 0.3, 1 - i / len(labels)
        )
        for i, label in enumerate(labels)
    )
    return replace(tree, straddlers=tuple(own))


def heights(ribbon, xs):
    (points,) = ribbon.line.toSubpathPolygons()
    return np.interp(xs, *zip(*(point.toTuple() for point in points), strict=True))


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
    result = [fitted(name, names, 62, 10, lines) for name in names]
    assert len(set(result)) == len(names)
    assert all(painting.width_of(line, 10) <= 62.5 for text in result for line in text)
    assert result[3] == ("crocodile",)


def test_a_deep_descent_with_long_names_fits_a_laptop(qapp):
    chain = grow(46, lambda c: Split(c[:3], c[3:]) if len(c) > 4 else None, Progress())
    assert chain.height == 14
    names = {chain.sets[node]: Name(name) for node, name in zip((4, 16), NAMES, strict=False)}
    classes = [f"Japanese_(katakana)/character{n}" for n in range(46)]
    assert laid_out(chain, classes, names, (630, 440)).size == QSizeF(630, 440)


@pytest.mark.parametrize("room", [(690, 440), (980, 440), (1400, 720)])
@pytest.mark.parametrize("rows", [10, 14, 1000])
@pytest.mark.parametrize("whole", [overlapping(40), *(straddled(40, seed) for seed in range(3))])
def test_nothing_collides_and_no_name_is_cut_or_on_a_ribbon(whole, room, rows, qapp):
    picture = folding.top(whole, rows)
    classes = [f"Arla-Ecological-Medium-Fat-Milk-{n}" if n % 7 else f"ant{n}" for n in range(40)]
    names = names_in(picture)
    dag = laid_out(picture, classes, names, room)
    tiles = [tile for row in dag.rows for tile in row.tiles]
    captions = dag.labels | {row.node: row.title for row in dag.rows}
    for own, name in names.items():
        assert (
            " ".join(captions[picture.numbers[own]].lines).split()
            == f"{name.text} {len(own)}".split()
        )
    assert not any("…" in line for caption in captions.values() for line in caption.lines)
    assert all("".join(tile.shape.lines) == classes[tile.label] for tile in tiles)
    assert all(tile.shape.badges > tile.shape.picture.right() for tile in tiles)
    areas = [*dag.bars.values(), *(tile.area for tile in tiles), *(row.cap for row in dag.rows)]
    areas += [caption.area for caption in captions.values() if any(caption.lines)]
    assert not any(one.intersects(other) for one, other in combinations(areas, 2))
    assert all(QRectF(QPointF(), dag.size).contains(area) for area in areas)
    shapes = [ribbon.shape for ribbon in dag.ribbons if not ribbon.branch.second]
    assert not any(shape.intersects(one.area) for shape in shapes for one in dag.labels.values())
    fans = [ribbon for ribbon in dag.ribbons if not ribbon.branch.second]
    for pair in combinations(fans, 2):
        if pair[0].branch.parent == pair[1].branch.parent:
            upper, lower = sorted(pair, key=lambda ribbon: ribbon.end.y())
            xs = np.linspace(upper.start.x(), min(upper.end.x(), lower.end.x()), 40)
            assert (heights(upper, xs) < heights(lower, xs) + 3).all()


@pytest.mark.parametrize(("room", "least"), [((865, 668), 48), ((920, 460), 40)])
def test_a_laptop_shows_ten_rows_and_their_overlap_without_scrolling(room, least, qapp):
    picture = folding.top(straddled(101))
    names = {own: Name("animals", True) for own in picture.sets[1::3]}
    dag = laid_out(picture, [f"kangaroo{n}" for n in range(101)], names, room)
    assert dag.size == QSizeF(*room) and len(dag.rows) == 10 and len(dag.lanes) >= 2
    labels = [tile.label for row in dag.rows for tile in row.tiles]
    assert len(labels) == len(set(labels)) >= least
    assert sorted([*labels, *(one for row in dag.rows for one in row.hidden)]) == list(range(101))
    assert set(dag.bars) == {0, *map(picture.numbers.get, names), *(row.node for row in dag.rows)}
    for lane in dag.lanes:
        upper, lower = (dag.bars[row].center().y() for row in lane.rows)
        for tile in lane.tiles:
            assert set(dag.outline.shared[tile.label].rows) == set(lane.rows)
            assert upper < tile.area.top() and tile.area.bottom() < lower


def painted(drawing, marks):
    image = QImage(drawing.dag.size.toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor(LIGHT.ground))
    with QPainter(image) as painter:
        smooth(painter)
        drawing.paint(painter, QRegion(image.rect()), LIGHT, marks)
    return image


def has(image, colour, area):
    box = area.toAlignedRect()
    points = product(range(box.left(), box.right() + 1), range(box.top(), box.bottom() + 1))
    return any(image.pixelColor(*point) == QColor(colour) for point in points)


def test_alpha_changes_the_amber_and_nothing_else(named):
    whole = straddled(24)
    drawing = Drawing.of(Taxonomy(named, whole, folding.top(whole, 6), None), QSizeF(1200, 700))
    dag, shared = drawing.dag, drawing.dag.outline.shared
    tiles, first = [tile for row in dag.rows for tile in row.tiles], painted(drawing, Marks())
    assert len(tiles) == 24 and dag.lanes and len({one.until for one in shared.values()}) > 2
    for alpha in (0, 0.3, 0.6, 0.9, 1):
        image = painted(drawing, Marks(alpha=alpha))
        amber = {one.label for one in shared.values() if alpha < one.until}
        for tile in tiles:
            edge = QRectF(tile.picture.left() - 1, tile.picture.center().y(), 2, 1)
            assert has(image, LIGHT.postponed, edge) == (tile.label in amber)
            inside = tile.picture.adjusted(5, 5, -5, -5).toRect()
            assert image.copy(inside) == first.copy(inside)
        for lane in dag.lanes:
            joined = any(tile.label in amber for tile in lane.tiles)
            for row, y in zip(lane.rows, (lane.area.top() - 1, lane.area.bottom()), strict=True):
                assert has(image, LIGHT.postponed, QRectF(dag.bars[row].left(), y, 5, 1)) == joined
    assert not amber


def test_a_descent_shows_its_probability_at_the_nodes_that_are_drawn(named, tmp_path):
    whole = straddled(24)
    way = sorted([*folding.way_to(whole, 5), (5,)], key=len, reverse=True)
    paths = {step: 0.97 - 0.1 * place for place, step in enumerate(pairwise(way))}
    taxonomy = Taxonomy(named, whole, folding.folded(whole, way), None, barred=())
    drawn = {taxonomy.picture.sets[node] for node in Drawing.of(taxonomy, SLIDE).dag.bars}
    page = Page("", "", TaxonomyFigure(taxonomy, Marks(paths=paths)), SLIDE)
    written = {text for text in texts(page, tmp_path / "way.svg") if text.endswith("%")}
    assert written == {f"{reach:.0%}" for (_, child), reach in paths.items() if child in drawn}
    assert 0 < len(written) < len(paths)


def test_a_node_with_several_parents_is_drawn_once_and_joined_to_each(named):
    whole = overlapping(12)
    dag = Drawing.of(Taxonomy(named, whole, whole, None, barred=()), QSizeF(1000, 700)).dag
    meeting = np.flatnonzero(np.bincount(whole.children[whole.children >= 0]) > 1).tolist()
    assert meeting
    for node in meeting:
        into = [ribbon.branch for ribbon in dag.ribbons if ribbon.branch.child == node]
        assert [one.parent for one in into if one.second] and node in dag.bars
        assert {one.parent for one in into} == set(np.nonzero(whole.children == node)[0].tolist())


@pytest.mark.parametrize("size", [(1920, 1080), (1001, 777), (900, 1600), (3000, 700)])
def test_an_export_has_the_size_asked_for_and_the_picture_fills_it(size, named, tmp_path):
    page = views_of(named, Progress()).page("taxonomy", Shape(*size), Progress())
    for ending in (".png", ".svg", ".pdf"):
        page.save(tmp_path / f"picture{ending}")
    image = Image.open(tmp_path / "picture.png").convert("L")
    assert image.size == size
    left, _, right, bottom = image.point(lambda grey: grey < 250).getbbox()
    right += CAP * page.zoom  # The column for the count of hidden classes is empty here.
    assert left < 0.05 * size[0] and right > 0.95 * size[0] and bottom > 0.93 * size[1]
    svg = ElementTree.parse(tmp_path / "picture.svg").getroot()
    millimetres = [float(svg.get(side).removesuffix("mm")) for side in ("width", "height")]
    assert [length / 25.4 * 96 for length in millimetres] == pytest.approx(size, abs=0.5)
    box = re.search(rb"MediaBox \[0 0 (\S+) ([\d.]+)", (tmp_path / "picture.pdf").read_bytes())
    assert [float(points) / 0.75 for points in box.groups()] == pytest.approx(size, abs=1)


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


def test_a_thumbnail_keeps_both_ends_of_a_wide_picture(qapp):
    wide, file = Image.new("RGB", (96, 32), "white"), BytesIO()
    wide.paste("red", (0, 0, 16, 32))
    wide.paste("blue", (80, 0, 96, 32))
    wide.save(file, "JPEG")
    image = painting.framed(file.getvalue(), 48)
    assert image.pixelColor(2, 24).blue() < 60 and image.pixelColor(45, 24).red() < 60
    assert image.pixelColor(24, 4).alpha() == 0


@pytest.mark.parametrize(("ground", "is_whole"), [("white", True), ("photo", False)])
def test_a_square_crops_a_photo_but_no_thing_on_a_plain_ground(ground, is_whole, qapp):
    wide, file = Image.new("RGB", (96, 32), "white"), BytesIO()
    if ground == "photo":
        wide = Image.linear_gradient("L").resize(wide.size).point(lambda v: v // 2).convert("RGB")
    wide.paste("red", (4, 10, 20, 22))
    wide.save(file, "JPEG")
    image = painting.framed(b"", 48)
    with QPainter(image) as painter:
        painting.picture(painter, QRectF(image.rect()), file.getvalue(), 0.15)
    end = image.pixelColor(6, 24)
    assert (end.red() > 200 and end.blue() < 80) == is_whole
    assert image.pixelColor(24, 1).alpha() == 255 and image.pixelColor(0, 0).alpha() == 0


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_no_folder_has_the_colour_of_a_descent(theme):
    assert theme.path not in theme.folders
    assert len(set(theme.folders)) == len(LIGHT.folders)


def test_a_small_error_is_not_shown_as_none():
    assert [margin(error) for error in (0, 0.0004, 0.012)] == ["± 0.0", "± 0.04", "± 1.2"]


@pytest.mark.heavy
def test_the_report_holds_the_picture_of_the_window(named, tmp_path):
    core.export_report(named, tmp_path / "report.html", draw=for_report)
    html = (tmp_path / "report.html").read_text()
    (png,) = re.findall(r'"The taxonomy".*?data:image/png;base64,([^"]+)', html)
    image, views = QImage.fromData(base64.b64decode(png)), views_of(named, Progress())
    page = Page("", "", TaxonomyFigure(views.taxonomy, views.marks), QSizeF(image.size()) / 2, 2)
    assert image == page.image()


def test_a_table_cuts_no_name_into_another(qapp, monkeypatch):
    names, shown = ["chaetognath_non_sagitta", "chaetognath_sagitta"], set()
    view, cut = TableView("Classes"), ShortNames.of
    monkeypatch.setattr(ShortNames, "of", lambda *given: shown.add(text := cut(*given)) or text)
    view.present(Table("", ("Class", "Images"), [(name, 3) for name in names]))
    assert view.columnWidth(0) > view.fontMetrics().horizontalAdvance(names[0])
    view.setColumnWidth(0, view.fontMetrics().horizontalAdvance("chaetogn…_sagitta") + 9)
    view.grab()
    assert len(shown) == 2 and sum(text.endswith("…non_sagitta") for text in shown) == 1


def test_an_svg_that_a_full_disk_cuts_short_is_refused(qapp, tmp_path):
    resource = pytest.importorskip("resource")
    page = Page("A title", "", SimpleNamespace(paint=lambda *_: None), SLIDE)
    page.save(file := tmp_path / "page.svg")
    whole, limits = file.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2, limits[1]))
    try:
        with pytest.raises(Refusal, match="no room"):
            page.save(file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert file.read_bytes() == whole
