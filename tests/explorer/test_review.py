"""One queue: the inbox, the findings, and the image in hand beside its likest."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint

import core
from core.findings.catalogue import FINDINGS
from explorer.views.image_grid import caption_of
from tests.making import blobs, make_shapes


def turn_to(user, topic):
    """By a click on the rail, and one in the list."""
    user.press("review")
    topics = user.window.queue.topics
    user.click(topics.viewport(), topics.visualItemRect(topics.entries[topic]).center())
    user.until(lambda: not any(r.busy for name, r in user.state.runners.items() if name != "sweep"))
    return user.window.queue


@pytest.fixture(scope="module")
def untidy_file(tmp_path_factory):
    """A ring among the discs, a square that occurs twice, and a cross with no label."""
    root = make_shapes(
        tmp_path_factory.mktemp("untidy") / "set", ["disc", "ring", "square", "cross"]
    )
    shutil.move(root / "ring/0.png", root / "disc/stray.png")
    shutil.copy(root / "square/0.png", root / "square/twin.png")
    new = shutil.move(root / "cross/0.png", root.parent / "new.png")
    core.add(core.train(root), new)[0].save(root.parent / "untidy.taxo")
    return root.parent / "untidy.taxo"


def test_one_queue_holds_all_and_the_same_keys_empty_it(user, untidy_file):
    user.open(untidy_file)
    window, items = user.window, user.project.dataset.items
    user.until(lambda: "odd" in window.review.found)  # It is counted before it is looked at.
    waiting = int(window.rail.waiting.text())
    page = turn_to(user, "everything")
    grid, closeup = page.grid, page.closeup
    titles = [section.title for section in grid.sections]
    assert titles[:2] == ["Suggested: cross", "Likely wrong labels"] and "Copies" in titles
    assert len(set(grid.rows)) == waiting

    assert closeup.label.whole == "No label"
    user.keys("A")
    assert items[grid.row].id == "disc/stray.png"
    user.until(lambda: closeup.likest)
    assert closeup.label.whole == "disc" and closeup.suggestion.whole.startswith("Suggested: ring")
    for (name, rows), expected in zip(closeup.likest, ("disc", "ring"), strict=True):
        assert {name} == {items[row].label for row in rows} == {expected} and grid.row not in rows
    stray = grid.row
    user.keys("A")
    assert user.project.revision().labels[stray] == "ring"
    assert int(window.rail.waiting.text()) == waiting - 2

    while not window.commands["keep best"].isEnabled():
        user.keys("C")
    user.keys("K")
    assert sum(map(user.project.revision().is_left_out, range(len(items)))) == 1
    user.keys("Ctrl+A", "C", "F5")
    assert not len(grid.rows) and not window.rail.waiting.isVisible()
    assert grid.empty_text == "Nothing is waiting for you."


def test_dropped_images_wait_in_the_inbox_and_are_saved(curator, photos, tmp_path):
    curator.drop(*photos)
    curator.settle()
    assert curator.window.isWindowModified()
    page = turn_to(curator, "inbox")
    assert sorted(page.grid.rows) == list(range(96, 96 + len(photos)))
    suggestion = caption_of(curator.state, row := page.grid.row).suggestion
    assert page.grid.sections[0].title == f"Suggested: {suggestion}"
    curator.keys("A")
    assert page.topics.entries["inbox"].text(1) == str(len(photos) - 1)
    curator.settle()
    page.sure.sure.setValue(99.9)
    assert not page.sure.accept.isEnabled() and "held-out answers" in page.sure.remark.text()
    page.sure.sure.setValue(60)
    promised = int(page.sure.count.text().split()[0])
    assert promised and not page.sure.remark.isVisible()
    curator.press("accept sure")
    curator.window.documents.save(tmp_path / "more.taxo")
    curator.settle()
    revision = core.load(tmp_path / "more.taxo").revision()
    assert (revision.labels[row], len(revision.accepted)) == (suggestion, 1 + promised)


@pytest.mark.heavy
def test_images_are_added_where_there_is_no_classifier(user, shapes, photos, tmp_path):
    core.discover(shapes).save(tmp_path / "heap.taxo")
    user.drop(tmp_path / "heap.taxo")
    user.until(lambda: user.state.project)
    user.drop(*photos)
    user.until(lambda: len(user.window.queue.grid.rows) == 96 + len(photos))
    assert user.window.queue.topics.entries["labels"].isHidden()


@pytest.mark.heavy
def test_a_spot_check_takes_the_usual_keys_and_gives_its_figure(user, tmp_path):
    features, labels = blobs(4, 150, 0.6)
    np.savez(tmp_path / "set.npz", features=features[::2], labels=labels[::2])
    np.savez(tmp_path / "new.npz", features=features[1::2])
    core.add(core.train(tmp_path / "set.npz"), tmp_path / "new.npz")[0].save(tmp_path / "p.taxo")
    user.open(tmp_path / "p.taxo")
    page = turn_to(user, "spot-check")
    assert len(page.grid.rows) == 60
    user.keys(*"A" * 60)
    user.until(lambda: len(user.project.dataset.checked) == 60)
    user.until(lambda: page.sure.remark.text().startswith("Spot check of 60 images"))
    assert not user.project.revision().accepted


@pytest.mark.heavy
def test_each_finding_is_a_table_that_sorts_and_leads_to_its_images(explorer):
    explorer.press("review")
    explorer.do("table")
    for kind in FINDINGS.keys() - {"edits", "next", "spot-check", "metadata"}:  # It has none.
        page = turn_to(explorer, kind)
        table, finding = page.table, page.finding
        header = table.horizontalHeader()
        explorer.click(header.viewport(), QPoint(header.sectionViewportPosition(1) + 12, 8))
        lead = finding.leads[min(range(len(finding.rows)), key=lambda row: finding.rows[row][1])]
        explorer.state.set_display(held_out=True)
        explorer.click(table.viewport(), table.visualRect(table.rows.index(0, 0)).center())
        shown = page.grid.rows.tolist()
        assert explorer.state.selection.classes == lead.classes
        assert shown and (not lead.images or shown == list(lead.images))
        if kind == "confused":  # The heatmap turns to the matrix that the pair came from.
            assert finding.note.startswith("From leave-one-out")
            assert not explorer.state.display.held_out
