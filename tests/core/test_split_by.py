"""A split by a column: no value lies on two sides, whatever comes after."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import core
from core import Edit, Progress, Refusal, Settings
from core.cascade.discriminant import Discriminant, Scatter
from core.cascade.samples import FOLDS
from core.dataset.edits import edited
from core.dataset.items import LEFT_OUT, TEST, Item, identified
from core.dataset.scan import Scan
from core.dataset.split import split
from core.findings.cautions import cautions
from core.runtime.metrics import accuracy_interval
from core.settings import FLAT
from tests.core.test_metadata import rows_of, survey, trained
from tests.making import blobs

ROWS = st.tuples(
    st.sampled_from(["cat", "dog", "fox", None]),
    st.sampled_from(["", *"ABCDE"]),
    st.integers(0, 40),  # Its content, so that some are copies.
    st.sampled_from(["train"] * 6 + ["val", "test"]),
)
ACTIONS = st.sampled_from(
    ["relabel", "accept", "move to test", "move to train", "leave out image", "bring back"]
)


def scan_of(rows, own_split=True):
    items = [
        Item(
            f"{n}.png",
            f"{content:032}",
            label,
            (part if own_split else "train") if label else "unlabelled",
            metadata=(("site", site),) * bool(site),
        )
        for n, (label, site, content, part) in enumerate(rows)
    ]
    return Scan(Path("set"), identified(items), {item.label: () for item in items if item.label})


def sides(dataset):
    found = defaultdict(set)
    for row in np.flatnonzero(dataset.parts < LEFT_OUT).tolist():
        found[dict(dataset.items[row].metadata).get("site")].add(int(dataset.parts[row]))
    return {site: own for site, own in found.items() if site}


@settings(max_examples=300, deadline=None)
@given(
    st.lists(ROWS, min_size=8, max_size=40),
    st.lists(ROWS, max_size=12),
    st.lists(st.tuples(ACTIONS, st.integers(0, 7), st.sampled_from(["cat", "new"])), max_size=6),
    st.booleans(),
    st.fixed_dictionaries(
        {"seed": st.integers(0, 9)},
        optional={"train_per_class": st.integers(1, 4), "max_per_class": st.integers(1, 4)},
    ),
)
@pytest.mark.heavy
def test_no_value_lies_on_two_sides(rows, more, edits, own_split, options):
    assume(len({site for label, site, *_ in rows if label} - {""}) > 1)
    wanted = Settings(split_by="site", **options)
    first = split(scan_of(rows, own_split), wanted)
    # An update brings more rows, and the first row has moved to another site.
    later = [(rows[0][0], "B", *rows[0][2:]), *rows[1:], *more]
    assume(len({site for label, site, *_ in later if label} - {""}) > 1)
    grown = split(scan_of(later, own_split), wanted, first.parts.tolist())
    made = [Edit(a, f"{n}.png", to * (a in ("relabel", "accept"))) for a, n, to in edits]
    for dataset in (first, grown, edited(first, made), edited(grown, made)):
        assert all(len(own) == 1 for own in sides(dataset).values())


def test_about_three_tenths_are_held_out_and_every_class_trains():
    random = np.random.default_rng(0)
    rows = [(f"k{random.integers(6)}", f"s{random.integers(20)}", n, "") for n in range(900)]
    rows += [(f"rare{n}", f"s{n}", 1000 + 2 * n + k, "") for n in range(5) for k in range(2)]
    for seed in range(5):
        dataset = split(scan_of(rows, False), Settings(split_by="site", seed=seed))
        assert len(dataset.classes) == 11 and 0.25 < len(dataset.test) / len(rows) < 0.35


def test_sites_keep_their_sides_when_more_come():
    rows = [(f"k{n % 3}", f"s{n % 10}", n, "") for n in range(300)]
    first = split(scan_of(rows[:120], False), wanted := Settings(split_by="site"))
    rows += [(f"k{n % 3}", f"t{n % 4}", n, "") for n in range(300, 900)]
    assert sides(first).items() < sides(split(scan_of(rows, False), wanted, first.parts)).items()


def test_the_users_own_split_stays_unless_a_site_crosses_it():
    rows = [(f"k{n % 2}", "ABC"[n % 3], n, "test" if n % 3 else "train") for n in range(30)]
    kept = split(scan_of(rows), wanted := Settings(split_by="site"))
    assert kept.given_split and len(kept.test) == 20
    crossed = split(scan_of([*rows, ("k0", "A", 99, "test")]), wanted)
    assert not crossed.given_split and "own split is not used" in crossed.notes[0]


def test_folds_and_exports_follow_the_sites_and_the_project_keeps_them(tmp_path):
    root = survey(tmp_path / "set")
    assert "sites" in {kind for kind, _ in cautions(trained(root))}
    trained(root, split_by="SITE", max_per_class=5).save(tmp_path / "p.taxo")
    project = core.load(tmp_path / "p.taxo")
    assert project.settings.split_by == "site" and project.point(FLAT).accuracy >= 0
    assert "sites" not in {kind for kind, _ in cautions(project)}
    sites = project.dataset.metadata["site"].codes[project.dataset.train]
    folds = [project.fit.samples.fold(number) for number in range(FOLDS)]
    assert any(len(held) for _, held in folds)
    assert not any(set(sites[kept]) & set(sites[held]) for kept, held in folds)
    core.export_dataset(project, tmp_path / "t.csv")
    pairs = {(row["site"], row["split"]) for row in rows_of(tmp_path / "t.csv")}
    assert len(pairs) == 5 and np.sum(project.dataset.parts == TEST) == 12


@pytest.mark.parametrize(
    "column, message", [("lake", "no column 'lake'.*site"), ("subfolder", "have one subfolder")]
)
def test_a_column_that_cannot_split_is_named(tmp_path, column, message):
    with pytest.raises(Refusal, match=message):
        trained(survey(tmp_path), split_by=column)


def test_images_with_no_value_never_stand_in_for_a_site():
    rows = [(f"k{n % 3}", ("A", "B", "b", "", "")[n % 5], n, "") for n in range(90)]
    for seed in range(5):
        found = sides(dataset := split(scan_of(rows, False), Settings(split_by="site", seed=seed)))
        assert found["A"] != found["B"] == found["b"]
        assert "36 images have no site, and are split at random." in dataset.notes


def test_one_held_out_site_promises_little():
    truth = np.arange(120) % 3
    answers = np.where(np.arange(120) < 12, truth + 1, truth)
    alone, one_site = (accuracy_interval(truth, answers, s) for s in (np.arange(120), 0 * truth))
    assert alone == pytest.approx(accuracy_interval(truth, answers))
    assert one_site[0] < 0.7 < 0.8 < alone[0]


@pytest.mark.parametrize("by_distance", [False, True])
def test_a_large_site_is_left_out_as_a_small_scene_is(by_distance):
    points, labels = blobs(4, 300, spread=1.5)
    points -= points.mean(axis=0)
    rule = Discriminant(Scatter(points, labels, 4), 0.3, by_distance)
    white, scenes = (points @ rule.whitening).astype("f"), np.arange(1200) % 2
    scenes[labels == 3] = 1  # This class is at no other site.
    table = rule.left_out(white, labels, scenes, Progress())
    rows = np.flatnonzero(scenes)
    small = rule._without_scenes(white[rows][None], labels[rows][None])[0]
    known = labels[rows] < 3
    assert len(rows) > 512 and (table.labels[rows] == small.argmax(axis=1)).all()
    assert np.allclose(table.own[rows][known], small[known, labels[rows][known]], atol=1e-3)
