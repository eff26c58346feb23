"""One sheet exports everything, and shows it first."""

import csv

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication, QWidget

from core import Edit, Settings
from explorer.dialogs.export import VIEWS, ExportSheet
from explorer.exports.views import ENDINGS
from tests.explorer.exporting import export, open_sheet, svg_texts
from tests.making import AWKWARD, is_link, make_shapes

BEGINNINGS = {
    ".png": b"\x89PNG",
    ".svg": b"<?xml",
    ".pdf": b"%PDF",
    ".json": b"{",
    ".graphml": b"<?xml",
    ".dot": b"digraph",
    ".nwk": b"(",
    ".csv": b"\xef\xbb\xbf",
}


def previewed(sheet):
    assert sheet.table.isVisible()
    return sheet.table.rows.table


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_it_opens_on_the_view_in_front(curator, photos):
    def opens_on():
        curator.keys("Ctrl+E")
        view = curator.dialog(ExportSheet).view
        curator.keys("Esc")
        return view

    assert opens_on() == "taxonomy"
    for action, view in (
        ("fill confusion", "confusion"),
        ("fill tradeoff", "tradeoff"),
        *((page, "dataset") for page in ("images", "review")),
    ):
        curator.do(action)
        assert opens_on() == view
    curator.drop(*photos)
    curator.until(lambda: len(curator.project.found.unlabelled) == len(photos))
    curator.settle()
    curator.do("review")
    assert opens_on() == "predictions"


def test_everything_has_a_preview_and_no_field_on_show_is_disabled(curator):
    sheet, pictures = open_sheet(curator), []
    for view in sheet.offered:
        curator.until(lambda: not sheet.is_previewing)
        assert sheet.view == view
        assert all(one.isEnabled() for one in sheet.findChildren(QWidget) if one.isVisible())
        assert sheet.copy.isVisible() == sheet.picture.isVisible() == (view in VIEWS)
        why_not = {"model": "quick or best", "predictions": "Add new images"}.get(view)
        assert sheet.export.isVisible() == (not why_not)
        if why_not:
            assert why_not in sheet.message.text() and not sheet.all_images.isVisible()
        elif view in VIEWS:
            assert sheet.picture.image not in pictures
            pictures.append(sheet.picture.image)
        else:
            assert previewed(sheet).rows
        curator.keys("Down")


def test_it_can_all_be_done_with_the_keyboard(curator, tmp_path):
    sheet = open_sheet(curator)
    curator.keys("Down", "Down", "Tab", "Tab", "End", "Tab", "Ctrl+A")
    curator.type("900")
    curator.keys("Tab", "Ctrl+A")
    curator.type("1200")
    curator.until(lambda: not sheet.is_previewing)
    width, height = sheet.picture.image.size().toTuple()
    assert sheet.view == "tradeoff" and width / height == pytest.approx(0.75, abs=0.01)
    curator.keys("Return")
    curator.choose_file(tmp_path / "curve.png")
    curator.settle()
    assert Image.open(tmp_path / "curve.png").size == (900, 1200)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.heavy
def test_every_view_exports_in_every_format(view, curator, tmp_path):
    curator.do("use spectral")
    curator.settle()
    for ending in BEGINNINGS.keys() & set(ENDINGS[view]):
        export(curator, view, tmp_path / f"out{ending}")
        assert (tmp_path / f"out{ending}").read_bytes().startswith(BEGINNINGS[ending])
    with Image.open(tmp_path / "out.png") as image:
        pixels = np.asarray(image.convert("L"))
    edges = pixels[:4], pixels[-4:], pixels[:, :4], pixels[:, -4:]
    assert pixels.shape == (1080, 1920) and pixels.std() > 5 and min(map(np.min, edges)) == 255


def test_ctrl_c_copies_the_view_in_front(curator):
    copies, clipboard = [], QApplication.clipboard()
    for action in ("taxonomy", "fill confusion", "fill tradeoff", "images"):
        curator.do(action)
        curator.keys("Ctrl+C")
        curator.settle()
        assert clipboard.image() not in copies
        copies.append(clipboard.image())
    assert [one.size().toTuple() for one in copies[:3]] == [(1920, 1080)] * 3
    open_sheet(curator, "confusion")
    curator.keys("Ctrl+C")
    curator.until(lambda: clipboard.image() == copies[1])


@pytest.mark.heavy
def test_an_export_ignores_the_zoom_and_states_its_settings(curator, tmp_path):
    for view, widget in (("taxonomy", curator.view), ("confusion", curator.window.confusion.view)):
        export(curator, view, before := tmp_path / f"{view}-before.svg")
        widget.zoom_by(2)
        export(curator, view, after := tmp_path / f"{view}-after.svg")
        assert before.read_bytes() == after.read_bytes()
    assert str(curator.project.choice) in " ".join(svg_texts(tmp_path / "taxonomy-after.svg"))


@pytest.mark.heavy
def test_awkward_names_stay_text_and_no_image_of_the_users_is_replaced(user, tmp_path):
    user.open(make_shapes(tmp_path / "set", list(AWKWARD), 6))
    for view in ("taxonomy", "confusion"):
        export(user, view, tmp_path / f"{view}.svg", extent="whole")
        assert set(AWKWARD) <= set(svg_texts(tmp_path / f"{view}.svg"))
    image = tmp_path / "set" / AWKWARD[0] / "0.png"
    before = image.read_bytes()
    user.window.files.exports.export("taxonomy", image, None)
    assert "one of the project's own images" in user.message() and image.read_bytes() == before


@pytest.mark.heavy
def test_what_leaves_whole_is_as_its_preview_says(user, tiny_models, shapes, photos, tmp_path):
    user.window.files.open(shapes, Settings(features="quick"))
    user.until(lambda: user.project)
    user.settle()
    user.drop(*photos)
    user.until(lambda: len(user.project.found.unlabelled) == len(photos))
    user.settle()
    user.state.editor.edit(Edit("rename", "disc", "dot"))

    def preview(view, form):
        table = previewed(open_sheet(user, view, form))
        user.keys("Esc")
        return table

    tree, place = preview("dataset", "groups").rows, [tmp_path / "clean"]
    export(user, "dataset", place[0], "groups", tick="link")
    for name, count in tree[:-1]:
        place[(len(name) - len(name.lstrip())) // 6 + 1 :] = [name.strip()]
        files = list(place[0].joinpath(*place[1:]).rglob("*.*"))
        assert len(files) == count and all(map(is_link, files))
    assert len(tree) > 20 and (place[0] / "train/round/dot").is_dir()
    for view in ("dataset", "predictions"):
        table = preview(view, ".csv")
        export(user, view, tmp_path / f"{view}.csv")
        heading, *rows = read_csv(tmp_path / f"{view}.csv")
        assert list(table.columns) == heading
        assert [row[0] for row in table.rows] == [row[0] for row in rows[:50]]
    if QApplication.activeModalWidget():
        user.message()
    assert "8 classes" in dict(preview("model", ".onnx").rows)["Output"]
    export(user, "model", tmp_path / "m.onnx", tick="all_images")
    assert "before the held-out images joined" in user.message()
    export(user, "report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<td>dot</td>" in page and "second choices" in page
