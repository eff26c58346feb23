"""An ecologist's job, in the window and on the command line: sites, a taxonomy, and counts."""

import json

import pytest
from PySide6.QtCore import QPointF

import core
from tests.core.test_metadata import rows_of, survey, trained
from tests.making import drawing

TREE = "((disc,cross,kraken)Dark);"


@pytest.fixture
def file(tmp_path):
    trained(survey(tmp_path / "set")).save(tmp_path / "p.taxo")
    (tmp_path / "tree.nwk").write_text(TREE)
    return tmp_path / "p.taxo"


def listed(page):
    entries = map(page.tree.topLevelItem, range(page.tree.topLevelItemCount()))
    return {entry.text(0): entry for entry in entries}


def test_counts_are_reached_from_images_and_follow_the_work(user, file, tmp_path):
    user.open(file)
    user.drop(tmp_path / "tree.nwk")
    assert "no class in the taxonomy: kraken" in user.message()
    user.do("images")
    user.press("counts")
    user.settle()
    page = user.window.counts
    assert page.title.text() == "haul: 6 images" and "Dark" in listed(page)
    user.pick(page.by, "site")
    user.settle()
    user.click(page.chart, page.chart.figure.row(page.chart.area, 1).center().toPoint())
    dark = listed(page)["Dark"]
    assert page.title.text() == "B: 12 images" and len(page.grid.rows) == 8
    assert [dark.text(n) for n in range(1, 5)] == ["8", "0", "8", "8"]
    for expanded, names in ((False, {"Dark", "bars"}), (True, {"disc", "cross", "bars"})):
        dark.setExpanded(expanded)
        assert {part.name for part in page.chart.figure.parts} == names
    assert page.chart.figure.at(page.chart.area, QPointF(5, -50)) is None

    page.grid.go_to(0)
    user.press("export counts")
    user.dialog().accept()
    user.choose_file(tmp_path / "c.csv")
    user.settle()
    assert {row["batch"] for row in rows_of(tmp_path / "c.csv")} == {*"ABCDE"}
    user.do("leave out")
    user.settle()
    assert page.title.text() == "B: 11 images"
    user.pick(page.by, "subfolder")
    user.state.cancel()
    user.until(lambda: "stopped" in page.note.text() and not page.counts)
    user.keys("Esc")
    user.press("counts")
    user.until(lambda: page.counts and page.counts.by == "subfolder")


@pytest.mark.parametrize("name", ["tree.nwk", "tree.csv"])
def test_a_dropped_taxonomy_is_one_step_to_undo(user, file, tmp_path, name):
    (tmp_path / "tree.csv").write_text("class,groups\ndisc,Dark\ncross,Dark\n")
    user.open(file)
    user.drop(tmp_path / name)
    assert "no place in the taxonomy: bars" in user.message()
    user.settle()
    assert user.state.shows_own_groups and user.project.parents == ((), ("Dark",), ("Dark",))
    user.do("undo")
    user.settle()
    assert not any(user.project.parents) and not user.state.shows_own_groups
    (tmp_path / name).write_text("class,groups\nemu,Birds\nkiwi,Birds\n")
    user.drop(tmp_path / name)
    assert name in user.message() and not user.project.annotations.groups


@pytest.mark.heavy
def test_the_window_offers_the_split_and_browses_by_a_column(user, file):
    user.open(file)
    user.until(lambda: any("same site" in one.text for one in user.window.notices.waiting))
    user.do("split by")
    user.until(lambda: user.project.dataset.split_by == "site")
    user.do("images")
    user.settle()
    filters = user.window.images.filters
    user.pick(filters.column, "site")
    user.pick(filters.value, "E")
    user.settle()
    assert len(user.window.images.grid.rows) == 6
    user.do("metadata")
    user.settle()
    assert {row[1] for row in user.window.queue.finding.rows} == {*"ABCD"}
    assert len(user.window.queue.grid.rows)
    user.do("map")
    user.settle()
    user.pick(user.window.map.colours, "site")
    assert [name for name, _ in user.window.map.plot.colouring.keys] == ["no site", *"ABCDE"]


def test_a_new_haul_from_update_to_its_counts(run, tmp_path):
    root, file = survey(tmp_path / "set"), tmp_path / "p.taxo"
    (tree := tmp_path / "tree.nwk").write_text(TREE)
    flags = "--features", "colour", "--label-column", "kind", "--taxonomy", tree
    scanned = json.loads(run("scan", root, *flags, "--json")[1])
    assert scanned["metadata"] == ["site", "subfolder"] and scanned["groups"]["disc"] == ["Dark"]
    assert run("sweep", root, *flags, "--method", "folders", "--split-by", "site")[0] == 0
    status, out, err = run("train", root, *flags, "--split-by", "site", "-o", file)
    assert status == 0 and "split by site" in out and "kraken" in err
    (root / "haul 2").mkdir()
    for n in range(5):
        drawing("disc", 500 + n).save(root / f"haul 2/n{n}.png")
    assert run("update", file, "-o", file, "--unlabelled", "haul 2")[0] == 0
    for name in ("c.csv", "c.svg"):
        assert run("export", file, "--view", "counts", "-o", tmp_path / name)[0] == 0
    new = [row for row in rows_of(tmp_path / "c.csv") if row["batch"] == "haul 2"]
    assert sum(int(row["predicted"]) for row in new if row["kind"] == "class") == 5
    assert [row["class"] for row in new if row["kind"] == "group"] == ["Dark"]
    assert "haul 2" in (tmp_path / "c.svg").read_text("utf-8")


def test_a_bad_file_or_column_changes_nothing(run, file, tmp_path):
    (bad := tmp_path / "bad.nwk").write_text("((disc,")
    before, train = file.read_bytes(), ("train", tmp_path / "set", "--label-column", "kind")
    for named, command in (
        ("bad.nwk", (*train, "--features", "colour", "--taxonomy", bad, "-o", file)),
        ("'lake'", (*train, "--features", "colour", "--split-by", "lake", "-o", file)),
        ("'lake'", ("export", file, "--view", "counts", "--by", "lake", "-o", tmp_path / "c.csv")),
        ("'lake'", ("findings", file, "--by", "lake")),
    ):
        status, _, err = run(*command)
        assert status and named in err.splitlines()[-1]
    assert file.read_bytes() == before and not core.load(file).annotations.groups
