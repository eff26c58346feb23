"""The heatmap and the list of pairs, in the window."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

import core
from core import Progress
from core.findings.confused import confused_pairs
from explorer.state import Selection
from tests.core.test_exports import read_csv
from tests.explorer.driving import LEFT
from tests.explorer.exporting import svg_texts
from tests.making import blobs, make_shapes


def cell(view, truth, said):
    lines = view.figure.line_of
    return view.on_screen(lines[said] + 0.5, lines[truth] + 0.5).toPoint()


def click_pair(user, index):
    pairs = user.window.pairs
    user.click(pairs.list.viewport(), pairs.list.visualRect(pairs.rows.index(index)).center())


def tick(user, name):
    user.click(box := user.window.confusion.switches[name], QPoint(8, box.height() // 2))


def open_vectors(user, folder, *shape):
    features, labels = blobs(*shape)
    np.savez(folder / "set.npz", features=features, labels=labels)
    user.open(folder / "set.npz")


def test_a_cell_reads_out_and_selects_its_mistakes_or_else_its_second_choices(explorer):
    view, names = explorer.window.confusion.view, explorer.project.classes
    confusion, table = view.figure.confusion, explorer.project.fit.shared_fit.proven
    truth, said = int(confusion.pairs.truth[0]), int(confusion.pairs.taken_for[0])
    images = confusion.rows[(table.truth == truth) & (table.labels == said)].tolist()
    explorer.move(view.viewport(), cell(view, truth, said))
    assert view.reading.startswith(f"{names[truth]}: {len(images)} of ")
    assert explorer.state.pointed == truth
    explorer.click(view.viewport(), cell(view, truth, said))
    title = f"{names[truth]} taken for {names[said]}"
    assert explorer.state.selection == Selection((truth,), (said,), images, title)
    assert explorer.window.detail.isVisible() and explorer.state.pointed is None

    explorer.keys("Esc")
    unmistaken = confusion.counts(np.arange(24))[table.truth, table.classes[:, 1]] == 0
    truth, said = table.truth[unmistaken][0], table.classes[unmistaken][0, 1]
    explorer.click(view.viewport(), cell(view, truth, said))
    seconds = confusion.rows[(table.truth == truth) & (table.classes[:, 1] == said)]
    assert explorer.state.selection.images == seconds.tolist()
    assert "second choice" in explorer.state.selection.title


def test_among_tiny_cells_a_click_means_the_nearest_dot(user, tmp_path):
    open_vectors(user, tmp_path, 110, 5, 0.3)
    view = user.window.confusion.view
    pairs = view.figure.confusion.pairs
    user.click(view.viewport(), cell(view, pairs.truth[0], pairs.taken_for[0]) + QPoint(3, -2))
    chosen = user.state.selection
    assert view.box.width() < 3 * 110 and "taken for" in chosen.title and chosen.images


def test_arrows_move_a_cursor_with_a_reading_and_enter_selects(explorer):
    view = explorer.window.confusion.view
    view.setFocus()
    before, (rows, columns, rates, _) = explorer.looks(view), view.figure.mistakes
    explorer.keys("Right")
    worst = rows[rates.argmax()], columns[rates.argmax()]
    assert view.cell == worst and "taken for" in view.reading and explorer.looks(view) != before
    explorer.keys("Down")
    assert view.cell == ((worst[0] + 1) % 24, worst[1])
    assert view.isVisible() and explorer.state.selection == Selection()
    explorer.keys("Up", "Return")
    assert explorer.state.selection.taken_for == view.figure.groups[worst[1]]


def test_no_descent_and_no_unfolding_reorders_it(explorer):
    view = explorer.window.confusion.view
    order, before = view.figure.groups, explorer.looks(view)
    for _ in range(3):
        explorer.keys("Ctrl+T")
        explorer.until(lambda: explorer.state.queries.answer)
        assert view.figure.groups == order
        explorer.keys("Esc")
    state = explorer.state
    state.fold(state.folds.opening(*state.taxonomy.whole.sets))
    assert explorer.looks(view) == before


def test_the_pairs_are_the_findings_three_at_first_and_all_beside_the_large_view(explorer):
    pairs, project = explorer.window.pairs, explorer.project
    leads = confused_pairs(project, project.choice, Progress()).leads
    assert pairs.rows.rowCount() == 3 and not pairs.list.verticalScrollBar().maximum()
    click_pair(explorer, 1)
    chosen, lead = explorer.state.selection, leads[1]
    assert (chosen.classes, chosen.taken_for) == (lead.classes, lead.taken_for)
    assert chosen.images == lead.images and project.classes[chosen.label] in chosen.title
    explorer.keys("Esc")
    explorer.press("fill confusion")
    assert pairs.rows.rowCount() == len(leads) > 3
    before = explorer.looks(explorer.window.confusion.view)
    pairs.setFocus()
    explorer.keys("End")
    assert explorer.state.selection == Selection()
    explorer.keys("Return")
    assert explorer.state.selection.images == leads[-1].images
    assert explorer.looks(explorer.window.confusion.view) != before


def test_with_no_mistakes_it_lists_the_second_choices(user, tmp_path):
    open_vectors(user, tmp_path, 5, 12, 0.05)
    pairs = user.window.pairs
    assert pairs.title.isVisible() and pairs.title.text().startswith("No mistakes")
    click_pair(user, 0)
    assert user.state.selection.images
    user.keys("Esc")
    user.do("test images")
    assert pairs.title.text() == f"No mistakes in {len(user.project.dataset.test)} images"
    assert not pairs.rows.rowCount()


def test_the_switches_wait_for_the_large_view(explorer):
    panel, view = explorer.window.confusion, explorer.window.confusion.view
    assert sum(one.isVisible() for one in panel.findChildren(QAbstractButton)) == 1
    explorer.press("fill confusion")
    for name in ("diagonal", "rates", "logarithmic", "by_node"):
        before = explorer.looks(view)
        tick(explorer, name)
        assert explorer.looks(view) != before
        assert panel.switches[name].isChecked() == getattr(explorer.state.display, name)
    assert len(view.figure.groups) == 10 and sum(map(len, view.figure.groups)) == 24
    for _ in range(2):
        tick(explorer, "test images")
    assert [panel.switches[f"{n} images"].isChecked() for n in ("training", "test")] == [0, 1]
    assert view.figure.confusion.accuracy == explorer.project.point().accuracy
    assert explorer.window.pairs.rows.pairs.confusion == view.figure.confusion
    explorer.press("shrink")
    assert explorer.view.isVisible() and panel.heading.remark.whole == "test images"


def test_the_test_images_follow_a_slider_once_it_rests(explorer):
    view, dial = explorer.window.confusion.view, explorer.window.tradeoff.alpha
    explorer.do("test images")
    before = view.figure
    explorer.hold(dial.slider, len(dial.stops) - 1)
    assert view.figure is before or not explorer.state.points.is_moving
    explorer.settle()
    explorer.until(lambda: view.figure.confusion.accuracy == explorer.project.point().accuracy)
    assert view.figure.confusion != before.confusion


def test_it_zooms_about_the_pointer_pans_and_keeps_its_cells_square(explorer):
    view, whole = explorer.window.confusion.view, QRectF(0, 0, 24, 24)
    explorer.press("fill confusion")
    at = view.on_screen(6.5, 15.5).toPoint()
    explorer.wheel(view.viewport(), at, 20)
    explorer.wheel(view.viewport(), at, 1)
    assert view.box.viewRect().size().toTuple() == pytest.approx((4, 4))
    assert view.cell_at(QPointF(at)) == (15, 6)
    explorer.drag(view.viewport(), at, QPoint(round(view.box.width() / 4), 0))
    assert view.cell_at(QPointF(at)) == (15, 5)
    assert explorer.state.selection == Selection()
    explorer.press("fit plot")
    explorer.keys("-")
    assert view.box.viewRect() == whole
    explorer.keys("+")
    assert view.box.viewRect() == QRectF(4, 4, 16, 16)
    for _ in range(24):
        explorer.keys("Up")
        assert view.box.viewRect().contains(QPointF(*view.cell[::-1]) + QPointF(0.5, 0.5))
    QTest.mouseDClick(view.viewport(), LEFT, pos=QPoint(3, 3))
    assert view.box.viewRect() == whole
    explorer.keys("+", "Esc")
    assert view.box.viewRect() == whole


def test_both_plots_follow_the_theme_and_another_project(explorer, shapes_file):
    views = explorer.window.confusion.view, explorer.window.tradeoff.view
    explorer.do("dark")
    assert all(explorer.looks(view).pixelColor(4, 4).lightness() < 40 for view in views)
    explorer.do("light")
    explorer.do("test images")
    explorer.press("fill confusion")
    explorer.open(shapes_file)
    assert sorted(views[0].figure.names) == sorted(explorer.project.classes)
    assert views[1].current.meaning == explorer.project.point()


def test_a_flattering_leave_one_out_gives_way_to_the_test_images(user, run, tmp_path):
    make_shapes(tmp_path / "set/train", ["a", "b", "c"], 8)
    make_shapes(tmp_path / "set/test", ["b", "a", "c"], 6)  # No training image can show this.
    core.train(tmp_path / "set").save(file := tmp_path / "p.taxo")
    shutil.rmtree(tmp_path / "set")
    user.open(file)
    panel = user.window.confusion
    assert panel.view.figure.confusion.held_out and panel.heading.remark.whole == "test images"
    for flags, source in (((), "Held-out"), (("--leave-one-out",), "Leave-one-out")):
        run("export", file, "--view", "confusion", "-o", tmp_path / "h.svg", *flags)
        text = " ".join(svg_texts(tmp_path / "h.svg"))
        assert f"{source} confusion" in text and "Leave-one-out flatters" in text
        assert ("second choices" in text) == (source == "Leave-one-out")
    counts = {}
    for flags in ((), ("--leave-one-out",)):
        run("export", file, "--view", "confusion", "-o", tmp_path / "h.csv", *flags)
        counts[flags] = np.array([row[1:] for row in read_csv(tmp_path / "h.csv")[1:]], int)
    assert counts[()].tolist() == [[0, 6, 0], [6, 0, 0], [0, 0, 6]]
    assert counts["--leave-one-out",].tolist() == [[8, 0, 0], [0, 8, 0], [0, 0, 8]]
