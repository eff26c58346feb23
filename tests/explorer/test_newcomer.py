"""A first look, on a laptop."""

import shutil

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

import core
from core.project.groups import present
from core.settings import FLAT
from tests.explorer.driving import LEFT, NO_KEYS
from tests.explorer.test_documents import svg_texts
from tests.making import make_shapes


def showing(user):
    return {name for name, dock in user.window.docks.items() if dock.isVisible()}


def test_panels_come_with_their_content_and_give_way_without(explorer):
    assert showing(explorer) == {"Confusion", "Trade-off"}
    assert explorer.window.guide.isVisible() and not explorer.window.controls.details.isVisible()
    explorer.held_out()
    explorer.click(
        explorer.view.viewport(), explorer.tile(explorer.state.queries.answer.prediction.label)
    )
    assert showing(explorer) == {"Confusion", "Trade-off", "Descent", "Selection"}
    explorer.menu("Clear Selection and Descent")
    assert showing(explorer) == {"Confusion", "Trade-off"}


def test_the_first_window_leaves_room_for_its_frame(user):
    user.window.panels.restore()
    assert user.window.height() <= user.window.screen().availableSize().height() - 40


def test_three_findings_are_sentences_that_lead_to_images(explorer):
    links = explorer.window.highlights.links
    explorer.until(lambda: all(link.isVisible() for link in links))
    for link in links:
        explorer.click(link)
        assert link.text().endswith(". ›") and explorer.window.inspector.galleries[0].cards.count


def test_any_view_fills_the_window_and_gives_it_back(explorer):
    window, heatmap = explorer.window, explorer.window.confusion.view
    before = heatmap.size()
    heatmap.setFocus()
    explorer.menu("Fill the Window")
    explorer.until(lambda: heatmap.width() > 0.95 * window.width())
    assert not explorer.view.isVisible()
    explorer.menu("Fill the Window")
    explorer.until(lambda: heatmap.size() == before)
    assert explorer.view.isVisible()


def test_a_notice_keeps_to_one_line_of_whole_sentences(explorer):
    notice = explorer.window.notices.notices["bursts"]
    notice.say(text := "Short. " + "Very long indeed, " * 30 + "it is.")
    explorer.until(lambda: notice.text.text() == "Short." and notice.more.isVisible())
    assert notice.height() < 2 * notice.fontMetrics().height() + 4
    explorer.click(notice.more)
    assert explorer.message() == text


def test_one_click_gives_the_most_accurate_and_one_the_clearest(explorer):
    controls, project = explorer.window.controls, explorer.project
    explorer.click(controls.accurate)
    explorer.settle()
    assert project.point().accuracy == project.point(FLAT).accuracy
    assert len(explorer.view.drawing.dag.rows) > 2
    explorer.click(controls.clearest)
    explorer.settle()
    assert project.choice == project.clearest(core.Progress())
    explorer.menu("Reading the Picture")
    assert "two parents" in explorer.dialog(QMessageBox).text()


@pytest.fixture
def flattering(tmp_path):
    """The test images of two classes are each other's, which no training image can show."""
    make_shapes(tmp_path / "set/train", ["a", "b", "c"], 8)
    make_shapes(tmp_path / "set/test", ["b", "a", "c"], 6)
    core.train(tmp_path / "set").save(tmp_path / "p.taxo")
    shutil.rmtree(tmp_path / "set")
    return tmp_path / "p.taxo"


def test_a_flattering_leave_one_out_gives_way_to_held_out_with_a_caution(flattering, user, run):
    user.open(flattering)
    panel = user.window.confusion
    assert panel.view.heatmap.confusion.held_out and "flatters: 100%" in panel.caution.text()
    for flags, source in (((), "Held-out"), (("--leave-one-out",), "Leave-one-out")):
        run(
            "export",
            flattering,
            "--view",
            "confusion",
            "-o",
            svg := flattering.with_suffix(".svg"),
            *flags,
        )
        text = " ".join(svg_texts(svg))
        assert f"{source} confusion" in text and "Leave-one-out flatters" in text


def test_the_learned_taxonomy_becomes_mine_to_rename_and_rearrange_with_undo(explorer):
    panel = explorer.window.groups
    tree, folders = panel.tree, present(explorer.project)
    explorer.menu("Use as My Groups")
    explorer.until(lambda: panel.isVisible() and panel.cost.text().count("%") == 2)
    explorer.click(panel.draw)
    explorer.settle()
    taken, before = present(explorer.project), dict(explorer.project.graph().nodes.data("classes"))
    first, second, *_ = sorted({above[:1] for above in taken.values() if above})
    assert explorer.project.choice.method == "folders" and taken != folders

    tree.editItem(tree.entries[first])
    QTest.keyClicks(editor := tree.findChild(QLineEdit), "<mine>")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    explorer.until(lambda: ("<mine>",) in tree.entries)
    name = next(name for name, above in taken.items() if above[:1] == second)
    tree.setCurrentItem(tree.entries[name])
    tree.scrollToItem(target := tree.entries["<mine>",])
    at, data = QPointF(tree.visualItemRect(target).center()), QMimeData()
    tree.dropEvent(QDropEvent(at, Qt.DropAction.MoveAction, data, LEFT, NO_KEYS))
    explorer.settle()
    assert present(explorer.project)[name] == ("<mine>",)
    nodes = explorer.project.graph().nodes
    assert name in next(nodes[n] for n in nodes if nodes[n]["name"] == "<mine>")["classes"]
    assert explorer.state.taxonomy.whole is explorer.project.built(explorer.project.choice)

    explorer.menu("Undo")
    explorer.settle()
    assert dict(explorer.project.graph().nodes.data("classes")) == before
    explorer.menu("Undo"), explorer.menu("Undo")
    QApplication.processEvents()
    assert present(explorer.project) == folders and explorer.project.annotations.groups == {}


def test_pictures_are_drawn_ahead_of_the_slider_and_change_nothing(explorer):
    before, choice = explorer.looks(), explorer.project.choice
    explorer.until(lambda: explorer.view.prefetch.done - {choice})
    assert explorer.project.choice == choice and explorer.looks() == before
