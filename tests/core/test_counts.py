"""Counts of batches, against the truth of made-up ones."""

from dataclasses import replace

import numpy as np
import pytest

import core
from core import Edit, Progress, Refusal, Settings
from core.curation.counting import counted
from tests.core.test_metadata import rows_of, survey, trained

NAMES = ("worm a", "worm b", "jelly a", "jelly b", "shrimp", "egg")
CENTRES = np.array([[0, 0], [1.2, 0], [6, 0], [6, 1.6], [0, 6], [2, 6]]) @ np.eye(2, 6)
GROUPS = {name: (name.split()[0],) * (" " in name) for name in NAMES}


def with_hauls(folder, hauls, drift=0.0, seed=0):
    """Each of `hauls` gives the size of every class. `drift` moves their shrimps towards eggs."""
    random, sizes = np.random.default_rng(seed), [[150] * 6, *hauls]
    labels = np.concatenate([np.repeat(np.arange(6), own) for own in sizes])
    batch = np.repeat(np.arange(len(sizes)), np.sum(sizes, axis=1))
    points = CENTRES[labels] + random.normal(size=(len(labels), 6))
    points[(batch > 0) & (labels == 4), 0] += drift
    paths = [f"haul {own}/{NAMES[labels[n]]}+{n}" for n, own in enumerate(batch)]
    told = ["" if own else NAMES[label] for label, own in zip(labels, batch, strict=True)]
    np.savez(folder / "v.npz", features=points, labels=told, paths=paths)
    project = core.train(folder / "v.npz")
    return project.annotated(replace(project.annotations, groups=GROUPS))


def answering(project, action, images):
    edits = [Edit(action, image, image.split("/")[1].split("+")[0]) for image in images]
    own = project.annotations
    return project.annotated(replace(own, edits=(*own.edits, *edits)))


def figures(project):
    return {(row["batch"], row["class"]): row for row in core.counts(project).records()}


def against(project, hauls):
    """For each class of each haul: the truth, the raw count, the estimate and its interval."""
    found = figures(project)
    rows = [
        (true, row["labelled"] + row["predicted"], row["estimate"], row["low"], row["high"])
        for number, sizes in enumerate(hauls, 1)
        for name, true in zip(NAMES, sizes, strict=True)
        for row in [found[f"haul {number}", name]]
    ]
    return np.transpose(rows)


def test_estimates_beat_raw_counts_and_their_intervals_hold(tmp_path):
    random = np.random.default_rng(1)
    hauls = [random.multinomial(300, random.dirichlet([0.7] * 6)) for _ in range(25)]
    true, raw, estimate, low, high = against(with_hauls(tmp_path, hauls), hauls)
    assert np.abs(estimate - true).mean() < 0.7 * np.abs(raw - true).mean()
    assert np.mean((low <= true) & (true <= high)) >= 0.9 and np.mean(high - low) < 300 / 3
    assert np.allclose(estimate.reshape(-1, 6).sum(axis=1), 300, atol=0.4)


def test_a_group_is_sure_where_its_classes_are_not(tmp_path):
    found = figures(with_hauls(tmp_path, [[60, 60, 30, 0, 0, 0]]))
    group, one, other = (found["haul 1", name] for name in ("worm", "worm a", "worm b"))
    assert group["kind"] == "group" and group["low"] <= 120 <= group["high"]
    assert group["estimate"] == pytest.approx(one["estimate"] + other["estimate"], abs=0.15)
    assert 3 * (group["high"] - group["low"]) < one["high"] - one["low"]
    exact = found["haul 0", "worm"]
    assert [exact[key] for key in ("labelled", "predicted", "low", "high")] == [300, 0, 300, 300]


def test_a_spot_check_mends_what_held_out_images_cannot_show(tmp_path):
    hauls = [[50, 50, 50, 50, 400, 50], [50, 50, 50, 50, 300, 150]]
    project = with_hauls(tmp_path, hauls, drift=1.3)
    drawn = [row[0] for row in core.finding(project, "spot-check", 150).rows]
    checked = answering(project, "relabel", drawn)
    (true, _, before, *_), (_, _, after, low, high) = (
        against(project, hauls),
        against(checked, hauls),
    )
    shrimps = [4, 10]
    assert (np.abs(after - true)[shrimps] < np.abs(before - true)[shrimps] / 2).all()
    assert ((low <= true) & (true <= high))[shrimps].all()
    assert "spot check of 150" in core.counts(checked).note


def test_a_kind_that_only_the_check_finds_is_scaled_up(tmp_path):
    project = with_hauls(tmp_path, [[100] * 6])
    drawn = [row[0] for row in core.finding(project, "spot-check", 100).rows]
    project = answering(project, "relabel", drawn)
    new = [Edit("relabel", image, "salp") for image in drawn[::20]]
    own = project.annotations
    salps = figures(project.annotated(replace(own, edits=(*own.edits, *new))))["haul 1", "salp"]
    assert salps["labelled"] == 5 and salps["estimate"] > 15 and salps["low"] < 30 < salps["high"]


def test_a_batch_of_one_class_may_be_all_of_it(tmp_path):
    hauls = 40 * np.eye(6, dtype=int)
    true, _, _, _, high = against(with_hauls(tmp_path, hauls), hauls)
    assert (high[true > 0] == 40).all()


def test_accepted_labels_stay_the_models_and_left_out_images_do_not_count(tmp_path):
    project = with_hauls(tmp_path, [[20] * 6])
    new = [project.found.items[row].id for row in project.found.unlabelled]
    later = answering(answering(project, "accept", new[:20]), "relabel", new[20:25])
    edits = (*later.annotations.edits, Edit("leave out image", new[-1]))
    counts = counted(later.annotated(replace(later.annotations, edits=edits)), None, Progress())
    labelled, predicted, estimate, *_ = counts.figures[:, 1, :6].sum(axis=1)
    assert (labelled, predicted, round(estimate)) == (5, 114, 119)


def test_with_nothing_held_out_the_intervals_promise_nothing(shapes):
    project = core.discover(shapes, Settings(features="colour"))
    with pytest.raises(Refusal, match="nothing to count"):
        core.counts(project)
    edits = [Edit("accept", item.id, item.path.split("/")[0]) for item in project.found.items[::2]]
    table = core.counts(core.retrain(project, edits))
    assert {(row["low"], row["high"]) for row in table.records()} == {(0, 12)}
    assert "spot check" in table.note


def test_the_chart_parts_the_groups_that_are_unfolded(tmp_path):
    counts = counted(with_hauls(tmp_path, [[90, 60, 30, 0, 9, 0]]), None, Progress())
    worm = [node.name for node in counts.nodes].index("worm")
    for opened, names in (((), {"worm"}), ((worm,), {"worm a", "worm b"})):
        stacks = counts.stacks(opened)
        assert {one.name for one in stacks} == names | {"jelly", "shrimp", "egg"}
        assert np.allclose(sum(one.counts for one in stacks), [900, 189], atol=0.4)
    assert counts.latest == 1


def test_the_table_and_the_report_go_by_a_column(tmp_path):
    project = trained(survey(tmp_path / "set"))
    core.export_counts(project, tmp_path / "c.csv", by="site")
    rows = [row for row in rows_of(tmp_path / "c.csv") if row["kind"] == "class"]
    assert ",".join(rows[0]).startswith("batch,class,labelled,predicted,estimate,low,high,kind,")
    assert len(rows) == 15 and {row["labelled"] for row in rows[:12]} == {"4"}
    assert {(row["batch"], row["subfolder"]) for row in rows[12:]} == {("E", "haul")}
    core.export_report(project, tmp_path / "r.html", by="site")
    assert "Counts by site" in (tmp_path / "r.html").read_text("utf-8")
    with pytest.raises(Refusal, match="no column 'lake'"):
        core.export_counts(project, tmp_path / "other.csv", by="lake")
    assert not (tmp_path / "other.csv").exists()
