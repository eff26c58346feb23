import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter
from sklearn.metrics import precision_recall_fscore_support

import core
from core import Edit, Progress, Refusal, finding
from core.curation.comparing import comparison as beside
from core.curation.suggestions import suggestions_of
from core.dataset.covers import covers_from
from core.dataset.items import TEST
from core.evaluation.confusion import taxonomy_order
from core.findings.cautions import cautions
from core.findings.edits import before_and_after
from core.settings import FLAT
from tests.making import SHAPES, blobs, drawing, make_shapes


def of_vectors(tmp_path, features, labels):
    np.savez(tmp_path / "set.npz", features=features, labels=labels, paths=np.arange(len(labels)))
    return core.train(tmp_path / "set.npz")


@pytest.fixture
def twins(tmp_path):
    """Classes in two folders, of which b/5 is a twin of a/0."""
    features, labels = blobs(8, 30, 0.3, dimensions=12)
    features += 3 * (labels[:, None] > 3)
    features[labels == 5] += features[labels == 0].mean(axis=0) - features[labels == 5].mean(axis=0)
    return of_vectors(tmp_path, features, [f"{'ab'[int(label > 3)]}/{label}" for label in labels])


def test_the_most_confused_pair_leads_to_its_images(twins):
    table = finding(twins, "confused")
    first, lead = table.rows[0], table.leads[0]
    assert set(first[:2]) == {"a/0", "b/5"}
    assert len(lead.images) == first[2] + first[3] > 10
    assert set(twins.dataset.labels[lead.images]) == {0, 5}
    assert {row[0] for row in finding(twins, "classes").rows[:2]} == {"a/0", "b/5"}
    likest = beside(twins, suggestions_of(twins, Progress()), lead.images[0], 3, Progress())
    assert [set(twins.dataset.labels[one.rows]) for one in likest] in ([{0}, {5}], [{5}, {0}])


def test_many_swaps_outrank_one_between_two_tiny_classes(tmp_path):
    features, labels = blobs(4, [3, 3, 80, 80], 0.05, dimensions=12)
    features[:6] = features[0] + np.random.default_rng(0).normal(0, 0.05, (6, 12))
    labels[6:86:3], labels[86::3] = 3, 2
    first, *_, last = finding(of_vectors(tmp_path, features, labels), "confused").records()
    assert {first["class"], first["taken_for"]} == {"2", "3"}
    assert last["rate"] > first["rate"] > first["at_least"] > last["at_least"]


def test_precision_and_f1_are_scikit_learns(tmp_path):
    project = of_vectors(tmp_path, *blobs(5, [20, 30, 60, 90, 40], 1.5))
    outcome, truth = project.outcome(project.choice, Progress()), project.classifier.tradeoff.truth
    rows = sorted(finding(project, "classes").records(), key=lambda row: row["class"])
    theirs = precision_recall_fscore_support(truth, outcome.predicted)
    assert [row["precision"] for row in rows] == pytest.approx(theirs[0])
    assert [row["f1"] for row in rows] == pytest.approx(theirs[2])
    assert outcome.point.accuracy_per_image == np.mean(outcome.predicted == truth)
    assert outcome.point.accuracy == pytest.approx(theirs[1].mean())


def test_the_users_folders_are_compared_with_the_looks(twins):
    twins.choose("flat")
    assert finding(twins, "siblings").rows[0][:3] == ("b/5", "b", "a/0")
    folders, classes = finding(twins, "levels").rows
    assert (folders[1], classes[1]) == (2, 8)
    assert classes[2] == pytest.approx(twins.point().accuracy)
    assert twins.name_of((0, 1, 2, 3)) == "a"


def test_the_branch_between_the_twins_loses_the_images(twins):
    twins.choose("folders", depth=1)
    table = finding(twins, "branches")
    wrong = twins.outcome(twins.choice, Progress()).predicted != twins.classifier.tradeoff.truth
    assert [row[1:4] for row in table.rows] == [(wrong.sum(), 0, 8)]


def test_postponements_are_counted(tmp_path):
    project = of_vectors(tmp_path, *blobs(20, 20, 0.8))
    for method, least in (("guided", 1), ("relaxed", 2)):
        project.choose(method)
        nodes = project.graph().nodes.values()
        name, times, *_ = finding(project, "postponed").rows[0]
        assert times == sum(name in node["postponed"] for node in nodes) >= least


def test_swapped_labels_are_the_top_suspects_on_both_sides_of_the_split(tmp_path):
    features, labels = blobs(8, 30, 0.3, dimensions=12)
    given = labels.copy()
    given[::24] = (given[::24] + 3) % 8
    rows = finding(of_vectors(tmp_path, features, given), "labels").rows[:10]
    assert {(int(row[0]), int(row[2])) for row in rows} == {
        (n, labels[n]) for n in range(0, 240, 24)
    }
    assert {row[4] for row in rows} == {"train", "test"}


def texture(seed, side=200):
    noise = np.random.default_rng(seed).integers(0, 256, (side // 8, side // 8, 3), np.uint8)
    return (
        Image.fromarray(noise)
        .resize((side, side), Image.Resampling.BICUBIC)
        .filter(ImageFilter.SHARPEN)
    )


@pytest.mark.heavy
def test_duplicates_across_classes_come_first(tmp_path):
    for number in range(12):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        texture(number).save(tmp_path / "ab"[number % 2] / f"{number}.png")
    shutil.copy(tmp_path / "a/0.png", tmp_path / "a/copy.png")
    texture(2).resize((150, 150)).save(tmp_path / "b/smaller.jpg", quality=70)
    rows = finding(core.train(tmp_path), "duplicates").rows
    assert [row[:3] for row in rows] == [
        ("a/2.png", "b/smaller.jpg", "near"),
        ("a/0.png", "a/copy.png", "copy"),
    ]
    assert rows[0][3].startswith("classes")


def test_independent_images_raise_no_caution(project):
    project.point(FLAT)
    assert cautions(project) == []


def test_edits_change_labels_and_never_the_split(project):
    source = project.dataset
    edits = [
        Edit("relabel", "round/ring/0.png", "oval"),
        Edit("merge", "oval", "disc"),
        Edit("leave out class", "bars"),
        Edit("leave out image", "round/dots/1.png"),
    ]
    edited = core.retrain(project, edits)
    dataset = edited.dataset
    assert dataset.classes == ("cross", "disc", "dots", "ring", "square", "triangle")
    assert dataset.classes[dataset.labels[source.paths.index("round/ring/0.png")]] == "disc"
    assert len(dataset.train) + len(dataset.test) == 96 - 13
    assert (source.parts[dataset.test] == TEST).all()
    assert [row[0] for row in finding(edited, "edits").rows] == [edit.action for edit in edits]
    assert core.retrain(edited, []).point(FLAT).accuracy == project.point(FLAT).accuracy
    with pytest.raises(Refusal, match="fewer than two classes"):
        core.retrain(project, [Edit("merge", name, "disc") for name in project.classes])


def test_a_merge_is_not_passed_off_as_learning(twins):
    merged = core.retrain(twins, [Edit("merge", "b/5", "a/0")])
    merged.point(FLAT)
    before, after = before_and_after(merged)
    assert twins.point(FLAT).accuracy < 0.95
    assert before == after == 1


def test_covers_come_from_folders_or_files_named_as_the_classes(project, tmp_path):
    make_shapes(tmp_path, SHAPES[:2], 1)
    drawing("bars", 0).save(tmp_path / "Bars.jpg")
    assert set(covers_from(tmp_path, project.classes, None, Progress())) == {"disc", "ring", "bars"}
    with pytest.raises(Refusal, match="is named as a class"):
        covers_from(tmp_path, ("cat", "dog"), None, Progress())


def test_the_matrix_counts_every_image_and_orders_every_class_once(twins):
    confusion = twins.confusion()
    counts = confusion.counts(np.arange(8))
    assert counts.sum(axis=1).tolist() == [21] * 8
    assert counts[0, 5] == len(confusion.images([0], [5])) > 0
    hierarchy = twins.fit.hierarchy(core.Choice("spectral"), Progress())
    (order,) = taxonomy_order(hierarchy)
    assert sorted(order) == list(range(8))
    assert abs(order.index(0) - order.index(5)) == 1
