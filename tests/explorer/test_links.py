"""One selection throughout."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QDesktopServices, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QInputDialog, QLabel

from core import Choice
from core.findings.catalogue import FINDINGS
from core.hierarchy import folding
from explorer.dialogs.questions import NameList
from explorer.state import Selection
from tests.explorer.driving import LEFT, NO_KEYS


def cards(gallery):
    return [gallery.cards.card(index) for index in range(gallery.cards.count)]


def cell(explorer, truth, said):
    view = explorer.window.confusion.view
    lines = view.heatmap.line_of
    return view.on_screen(lines[said] + 0.5, lines[truth] + 0.5).toPoint()


def test_pointing_at_a_class_lights_every_place_where_it_occurs(explorer):
    explorer.state.choose(Choice("relaxed", 0.3, None, 1.0))
    explorer.settle()
    view = explorer.view
    tiles = [tile for row in view.drawing.dag.rows for tile in row.tiles]
    label = next(tile.label for tile in tiles if tile.copies > 1)
    explorer.move(view.viewport(), explorer.tile(explorer.project.classes[label]))
    image, accent = explorer.looks(view.viewport()), QColor(explorer.state.theme.accent)
    for tile in tiles:
        edge = view.on_screen(QPointF(tile.picture.left(), tile.picture.center().y()))
        assert any(image.pixelColor(edge + QPoint(dx, 0)) == accent for dx in (-1, 0)) == (
            tile.label == label
        )


def test_clicks_unfold_down_to_single_classes_with_each_node_drawn_once(explorer):
    for alpha in (0.8, 0.75, 0.7, 0.65, 0.6):  # Until some node has two parents.
        explorer.state.choose(Choice("relaxed", alpha, None, 1.0))
        explorer.settle()
        view, whole = explorer.view, explorer.state.taxonomy.whole
        if np.count_nonzero(whole.children >= 0) >= len(whole.sets):
            break
    while rows := [
        r
        for r in view.drawing.dag.rows
        if view.drawing.taxonomy.divides(view.drawing.dag.picture.sets[r.node])
    ]:
        view.fit()
        before = len(folding.opened_in(view.drawing.dag.picture))
        explorer.click(view.viewport(), view.on_screen(rows[0].cap.center()))
        assert len(folding.opened_in(view.drawing.dag.picture)) > before
    dag = view.drawing.dag
    assert sorted(dag.picture.sets) == sorted(whole.sets)
    assert len(dag.ribbons) > len(dag.bars) - 1
    assert not any(a.intersects(b) for a, b in combinations(dag.bars.values(), 2))
    assert all(ribbon.end.x() > ribbon.start.x() for ribbon in dag.ribbons)
    view.fit()
    QTest.mouseDClick(view.viewport(), LEFT, pos=view.on_screen(dag.bars[0].center()))
    assert len(view.drawing.dag.rows) == 1


def test_zoom_keeps_the_point_under_the_pointer_and_dragging_pans(explorer):
    view, at = explorer.view, explorer.view.viewport().rect().center() - QPoint(80, 120)
    fixed = QPointF(at) - QPointF(view.on_screen(QPointF()))
    explorer.wheel(view.viewport(), at, 4, Qt.KeyboardModifier.ControlModifier)
    assert view.zoom > 1.5
    assert (view.on_screen(fixed) - at).manhattanLength() <= 2
    QTest.mousePress(view.viewport(), LEFT, pos=at)
    explorer.move(view.viewport(), at + QPoint(30, 20), LEFT)
    QTest.mouseRelease(view.viewport(), LEFT, pos=at + QPoint(30, 20))
    assert (view.on_screen(fixed) - at - QPoint(30, 20)).manhattanLength() <= 3
    assert explorer.state.selection == Selection()
    explorer.menu("Fit")
    assert view.verticalScrollBar().maximum() == view.horizontalScrollBar().maximum() == 0


def test_the_keyboard_walks_and_unfolds(explorer):
    view = explorer.view
    for _ in range(40):
        QTest.keyClick(view, Qt.Key.Key_Down)
        chosen, picture = explorer.state.selection.classes, view.drawing.dag.picture
        if chosen in folding.rows_of(picture) and view.drawing.taxonomy.divides(chosen):
            break
    QTest.keyClick(view, Qt.Key.Key_Right)
    assert chosen in folding.opened_in(view.drawing.dag.picture)
    QTest.keyClick(view, Qt.Key.Key_Left)
    assert view.drawing.dag.picture.sets == picture.sets
    QTest.keyClick(explorer.window.confusion.view, Qt.Key.Key_Right)
    assert explorer.state.selection.taken_for


def test_a_level_without_a_bar_folds_by_its_row_and_unfolds_again(explorer, monkeypatch):
    view, state = explorer.view, explorer.state
    monkeypatch.setattr(type(explorer.project), "names_in", lambda *_: {})
    state.adjust(depth=9)
    dag = view.drawing.dag
    row = next(row.node for row in dag.rows if dag.outline.parents[row.node][0] not in dag.bars)
    level = dag.picture.sets[dag.outline.parents[row][0]]
    state.select(Selection(dag.picture.sets[row]))
    QTest.keyClick(view, Qt.Key.Key_Left)
    assert state.selection.classes == level and level in folding.rows_of(view.drawing.dag.picture)
    QTest.keyClick(view, Qt.Key.Key_Right)
    assert view.drawing.dag.picture.sets == dag.picture.sets
    assert view.drawing.dag.bars.keys() == dag.bars.keys()
    QTest.keyClick(view, Qt.Key.Key_Down)
    assert set(state.selection.classes) < set(level)


def test_dragging_alpha_repaints_the_drawing_and_lays_nothing_out(explorer):
    view, dial = explorer.view, explorer.window.controls.alpha
    assert explorer.project.choice.method == "guided"
    explorer.state.adjust(alpha=0.0)
    drawing, before = view.drawing, explorer.looks(view.viewport())
    (tile, *_) = drawing.dag.lanes[0].tiles
    at = QPointF(view.on_screen(tile.picture.center()))
    assert "Postponed: in" in view.tooltip_at(at)
    explorer.hold(dial.slider, len(dial.stops) - 1)
    QTest.mouseRelease(dial.slider, LEFT)
    explorer.settle()
    assert explorer.project.choice.alpha == 1 and view.drawing is drawing
    assert explorer.looks(view.viewport()) != before and "Postponed" not in view.tooltip_at(at)
    explorer.click(view.viewport(), at.toPoint())
    assert explorer.state.selection.classes == (tile.label,)


def test_a_node_outlines_its_block_and_lists_its_classes(explorer):
    heatmap, dag = explorer.window.confusion.view, explorer.view.drawing.dag
    before = explorer.looks(heatmap)
    node = max(list(dag.bars)[1:], key=lambda node: len(dag.picture.sets[node]))
    explorer.click(explorer.view.viewport(), explorer.view.on_screen(dag.bars[node].center()))
    assert explorer.state.selection.classes == dag.picture.sets[node]
    assert explorer.looks(heatmap) != before
    assert [card.caption for card in cards(explorer.window.inspector.galleries[0])] == [
        explorer.project.classes[c] for c in dag.picture.sets[node]
    ]


def test_a_cell_reads_out_and_shows_its_images_beside_their_neighbours(explorer):
    panel, project = explorer.window.confusion, explorer.project
    confusion = panel.view.heatmap.confusion
    truth, said = np.unravel_index(
        (confusion.counts(np.arange(24)) * (1 - np.eye(24))).argmax(), (24, 24)
    )
    images, names = confusion.images([truth], [said]).tolist(), project.classes
    explorer.move(panel.view.viewport(), cell(explorer, truth, said))
    assert panel.reading.text().startswith(f"{names[truth]}: {len(images)} of ")
    explorer.click(panel.view.viewport(), cell(explorer, truth, said))
    shown, own, other = map(cards, explorer.window.inspector.galleries)
    assert [card.row for card in shown] == images
    assert ({card.caption for card in own}, {card.caption for card in other}) == (
        {names[truth]},
        {names[said]},
    )
    assert all(card.row != twin.row for card, twin in zip(shown, own, strict=True))


def test_the_heatmaps_switches(explorer):
    panel, view = explorer.window.confusion, explorer.window.confusion.view
    flags = explorer.project.classes.index("flags")
    assert explorer.looks(view).pixelColor(cell(explorer, flags, flags)).lightness() < 100
    explorer.click(panel.diagonal, QPoint(8, panel.diagonal.height() // 2))
    assert explorer.looks(view).pixelColor(cell(explorer, flags, flags)).lightness() == 255
    for action in panel.options.actions()[:3]:
        before = explorer.looks(view)
        action.trigger()
        assert explorer.looks(view) != before
    assert len(view.heatmap.groups) == 10 and sum(map(len, view.heatmap.groups)) == 24
    panel.source.setCurrentText("Test images (held-out)")
    assert view.heatmap.confusion.accuracy == explorer.project.point().accuracy


def test_the_heatmap_zooms_about_the_pointer_pans_and_keeps_its_cells_square(explorer):
    view, whole = explorer.window.confusion.view, QRectF(0, 0, 24, 24)
    at = view.on_screen(6.5, 15.5).toPoint()
    explorer.wheel(view.viewport(), at, 20)
    explorer.wheel(view.viewport(), at, 1)
    assert view.box.viewRect().size().toTuple() == pytest.approx((4, 4))
    assert view.cell_at(QPointF(at)) == (15, 6)
    explorer.drag(view.viewport(), at, QPoint(round(view.box.width() / 4), 0))
    assert view.cell_at(QPointF(at)) == (15, 5)
    assert explorer.state.selection == Selection()
    explorer.wheel(view.viewport(), view.box.geometry().topLeft() + QPointF(-12, 40), -2)
    assert 4 < view.box.viewRect().width() == pytest.approx(view.box.viewRect().height())
    QTest.mouseDClick(view.viewport(), LEFT, pos=at)
    assert view.box.viewRect() == whole
    QTest.keyClick(view, Qt.Key.Key_Minus)
    assert view.box.viewRect() == whole
    QTest.keyClick(view, Qt.Key.Key_Plus)
    assert view.box.viewRect() == QRectF(4, 4, 16, 16)
    QTest.keyClick(view, Qt.Key.Key_Up)
    assert view.box.viewRect() == QRectF(0, 8, 16, 16)


def test_typing_finds_a_class_and_shows_its_images(explorer):
    QTest.keyClicks(explorer.window.search, "HOOF")
    QTest.keyClick(explorer.window.search, Qt.Key.Key_Return)
    inspector, dataset = explorer.window.inspector, explorer.project.dataset
    label = explorer.project.classes.index("hoofed-animals")
    assert (explorer.state.selection.label, inspector.title.text()) == (label, "hoofed-animals")
    for gallery, rows in zip(inspector.galleries, (dataset.train, dataset.test), strict=False):
        assert (
            sorted(card.row for card in cards(gallery))
            == rows[dataset.labels[rows] == label].tolist()
        )
    assert "Taken for" in inspector.text.text()


def test_the_curve_overlays_methods_switches_cost_and_selects_on_a_click(explorer):
    panel = explorer.window.tradeoff
    next(action for action in panel.overlays.actions() if action.data() == "folders").trigger()
    explorer.until(lambda: not explorer.state.runners["sweep"].busy)
    panel.measure.setCurrentText("Comparisons (kernel evaluations)")
    chart = panel.view.chart
    mark = next(series for series in chart.series if series.name == "folders").marks[0]
    assert mark.x == mark.meaning.kernel_evaluations and mark.error > 0
    explorer.click(panel.view.viewport(), panel.view.position(mark).toPoint())
    assert explorer.project.point().kernel_evaluations == mark.x
    assert explorer.window.controls.method.currentData() == "folders"


def test_a_zoomed_curve_pans_and_keeps_its_range_until_a_double_click(explorer):
    view, state, choice = explorer.window.tradeoff.view, explorer.state, explorer.project.choice
    explorer.until(lambda: not state.runners["sweep"].busy and len(view.chart.marks) > 10)
    mark = max(view.chart.series[0].marks, key=lambda mark: abs(mark.x - view.chart.current.x))
    at = view.position(mark).toPoint()
    explorer.wheel(view.viewport(), at, 3)
    assert view.box.viewRect().width() < view.chart.extent.width() / 2
    assert (view.position(mark).toPoint() - at).manhattanLength() <= 3
    by = (view.box.geometry().center().toPoint() - at) / 2
    explorer.drag(view.viewport(), at, by)
    assert (view.position(mark).toPoint() - at - by).manhattanLength() <= 3
    assert explorer.project.choice == choice

    seen, known = view.box.viewRect(), len(view.chart.marks)
    state.points.overlay(frozenset({"folders"}))
    explorer.until(lambda: len(view.chart.marks) > known + 2)
    assert view.box.viewRect() == seen

    explorer.click(view.viewport(), at + by)
    assert explorer.project.choice != choice
    second = QMouseEvent.Type.MouseButtonDblClick, QPointF(at + by), view.mapToGlobal(at + by)
    QApplication.sendEvent(view.viewport(), QMouseEvent(*second, LEFT, LEFT, NO_KEYS))
    assert explorer.project.choice == choice
    assert view.box.viewRect() == view.chart.extent


def test_another_measure_of_cost_fits_the_curve_again(explorer):
    panel = explorer.window.tradeoff
    QTest.keyClick(panel.view, Qt.Key.Key_Plus)
    assert panel.view.box.viewRect() != panel.view.chart.extent
    panel.measure.setCurrentText("Time to decide")
    assert panel.view.box.viewRect() == panel.view.chart.extent


@pytest.mark.parametrize(
    "kind", [kind for kind in FINDINGS if kind not in ("edits", "next", "spot-check")]
)
def test_a_finding_sorts_and_leads_to_its_images(kind, explorer):
    panel = explorer.window.findings
    explorer.window.docks["Findings"].show()
    panel.kind.setCurrentText(FINDINGS[kind].title)
    explorer.until(lambda: panel.finding)
    header = panel.table.horizontalHeader()
    explorer.click(header.viewport(), QPoint(header.sectionViewportPosition(1) + 12, 8))
    first = min(range(len(panel.finding.rows)), key=lambda row: panel.finding.rows[row][1])
    explorer.click(
        panel.table.viewport(), panel.table.visualRect(panel.table.rows.index(0, 0)).center()
    )
    lead, shown = panel.finding.leads[first], cards(explorer.window.inspector.galleries[0])
    assert explorer.state.selection.classes == lead.classes
    assert shown and (not lead.images or [card.row for card in shown] == list(lead.images))


def test_a_confused_pair_is_outlined_in_the_matrix_that_it_came_from(explorer):
    panel, confusion = explorer.window.findings, explorer.window.confusion
    confusion.source.setCurrentText("Test images (held-out)")
    explorer.window.docks["Findings"].show()
    explorer.until(lambda: panel.finding)
    assert panel.finding.note.startswith("From leave-one-out")
    explorer.click(
        panel.table.viewport(), panel.table.visualRect(panel.table.rows.index(0, 0)).center()
    )
    assert confusion.source.currentText() == "Training (leave-one-out)"
    assert not confusion.view.heatmap.confusion.held_out


def test_an_image_can_be_enlarged_shown_and_made_the_cover(explorer, monkeypatch):
    gallery, project, opened = explorer.held_out(), explorer.project, []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    at, row = gallery.visualRect(gallery.cards.index(0)).center(), gallery.cards.card(0).row
    explorer.click(gallery.viewport(), at)
    explorer.right_click(gallery.viewport(), at, "Show in File Manager")
    assert opened[0].toLocalFile() == project.dataset.file(row).parent.as_posix()
    explorer.right_click(gallery.viewport(), at, "Use as Cover")
    assert explorer.project.cover(project.dataset.labels[row]) == project.thumbnail(row)
    explorer.right_click(gallery.viewport(), at, "Enlarge")
    assert explorer.dialog().findChild(QLabel).pixmap().width() >= 420


def test_only_some_classes_can_be_shown(explorer):
    explorer.menu("Show Only Some Classes")
    dialog = explorer.dialog()
    for index in (1, 5, 9):
        dialog.findChild(NameList).list.item(index).setCheckState(Qt.CheckState.Checked)
    dialog.accept()
    assert {tile.label for row in explorer.view.drawing.dag.rows for tile in row.tiles} == {1, 5, 9}
    explorer.click(explorer.window.notices.notices["only"].action)
    assert len(explorer.view.drawing.dag.picture.sets[0]) == 24


def test_nodes_take_their_folders_names_or_the_users(explorer):
    explorer.state.choose(Choice("folders", None, 6, 1.0))
    explorer.settle()
    dag, project = explorer.view.drawing.dag, explorer.project
    assert "animals" in map(project.name_of, dag.picture.sets)
    explorer.right_click(
        explorer.view.viewport(), explorer.view.on_screen(dag.bars[0].center()), "Name"
    )
    dialog = explorer.dialog(QInputDialog)
    dialog.setTextValue("<everything>")
    dialog.accept()
    assert explorer.project.graph().nodes[0]["name"] == "<everything>"
    assert "&lt;everything&gt;" in explorer.view.tooltip_at(
        QPointF(explorer.view.on_screen(explorer.view.drawing.dag.bars[0].center()))
    )
    assert not [dialog for dialog in explorer.window.findChildren(QDialog) if dialog.isVisible()]
