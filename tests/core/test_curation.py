"""From no labels to a labelled set, through the engine."""

import shutil

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import core
from core import Edit, Progress, Refusal, Settings
from core.curation.discovery import Grouping, tree_of
from core.curation.suggestions import Suggester
from core.dataset.items import SPARE, TEST, TRAIN
from core.evaluation.ranking import ranked
from core.features.space import nearest
from core.findings.cautions import cautions
from core.project.changes import survey
from core.project.updating import updated
from tests.making import blobs, drawing, fitted, make_shapes

FOUR = ("disc", "bars", "cross", "dots")


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    return make_shapes(tmp_path_factory.mktemp("heap"), FOUR, 15)


def unlabelled(heap):
    return core.discover(heap, Settings(features="pyramid"))


def shape_of(image):
    return image.split("/")[0]


def of_blobs(path, *arguments, **keywords):
    features, labels = blobs(*arguments, **keywords)
    np.savez(path, features=features, labels=labels)
    return core.train(path)


def test_neighbours_are_exact():
    points = np.random.default_rng(0).normal(size=(900, 5)).astype("f")
    gaps = ((points[:, None] - points) ** 2).sum(axis=2)
    assert np.array_equal(nearest(points, 3, Progress()).places, np.argsort(gaps)[:, 1:4])


def test_in_a_large_set_nearly_all_neighbours_are_the_true_ones():
    points = blobs(200, 50, 0.7, dimensions=32)[0]
    found = nearest(points, 10, Progress()).places
    true = NearestNeighbors(n_neighbors=10).fit(points).kneighbors()[1]
    assert (found[:, :, None] == true[:, None]).any(axis=2).mean() > 0.97


@pytest.mark.heavy
def test_groups_are_found_and_split_and_merge(heap):
    project = unlabelled(heap)
    assert not project.has_classifier and not project.dataset.skipped
    groups = core.groups_of(project, 4)
    assert sorted(sorted(set(map(shape_of, g.images))) for g in groups) == [
        [s] for s in sorted(FOUR)
    ]
    four = Grouping.of(tree_of(project, Progress()), 4)
    five = four.split(2)
    assert sorted(five.images((2, 3))) == sorted(four.images((2,)))
    assert five.merged((2, 3)).cut == four.cut and len(five.hierarchy.sets) == 9


def test_one_answer_for_each_group_labels_the_rest(heap, tmp_path):
    project = unlabelled(heap)
    asked = [row["image"] for row in core.finding(project, "next", rows=4).records()]
    assert sorted(map(shape_of, asked)) == sorted(FOUR)
    rows = [f"{image},{shape_of(image)}" for image in asked]
    (table := tmp_path / "t.csv").write_text("\n".join(["path,label", *rows, "gone.png,disc"]))
    project, found = core.label(project, table)
    assert [one.path for one in found.unused] == ["gone.png"]
    project.save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    assert not set(asked) & {row["image"] for row in core.finding(again, "next").records()}
    assert {answer.label for answer in again.classify(heap / "dots")} == {"dots"}
    assert core.accept_sure(again, 0.9) == []  # Nothing shows yet how often it is right.


def test_labels_given_one_by_one_give_a_classifier_that_says_where_its_test_labels_came_from(heap):
    project = unlabelled(heap)
    images = [item.id for item in project.dataset.items if shape_of(item.id) in FOUR[:2]]
    trained = core.retrain(project, [Edit("relabel", i, shape_of(i)) for i in images])
    assert trained.point().accuracy == 1 and len(trained.dataset.test) == 10
    assert "own tests" in dict(cautions(trained))


@pytest.mark.heavy
def test_added_images_stay_and_accepted_labels_train_but_never_test(heap, tmp_path):
    project = core.train(heap, Settings(features="pyramid"))
    inbox = tmp_path / "inbox"
    inbox.mkdir()
    for number in range(8):
        drawing("cross", 500 + number).save(inbox / f"{number}.png")
    tested = project.dataset.file(project.dataset.test[0])
    shutil.copy(tested, inbox / "copy.png")
    (inbox / "bad.png").write_text("no picture")
    more, failures = core.add(project, [inbox, tested])
    assert len(failures) == 1 and len(more.dataset.unlabelled) == 9
    assert len(project.dataset.items) == 60 and core.add(more, inbox)[0] is more
    more.save(tmp_path / "p.taxo")
    more = core.load(tmp_path / "p.taxo")
    assert all(more.dataset.file(row).is_file() and more.thumbnail(row) for row in range(60, 69))

    edits = core.accept_sure(more, 0.9)
    assert {edit.into for edit in edits if "copy" not in edit.target} == {"cross"}
    copy = Edit("accept", more.dataset.items[68].id, "bars")
    trained = core.retrain(more, [*edits, copy])
    parts = trained.dataset.parts
    scenes, held = trained.dataset.scenes, trained.dataset.test
    for row in trained.revision().accepted:
        assert parts[row] == (SPARE if scenes[row] in scenes[held] else TRAIN)
    assert parts[68] not in (TRAIN, TEST)  # It is a copy of a test image.
    found = survey(trained, heap, Settings(features="colour"), Progress())
    again = updated(trained, found, Progress())
    assert len(again.dataset.items) == 69 and again.applied == trained.applied


def test_many_at_once_are_classified_as_one_at_a_time():
    features, labels = blobs(6, 20)
    fit = fitted(features, labels)
    images = fit.samples.kernel.pack({"vectors": blobs(6, 5, seed=1)[0]})
    one_by_one = fit.cascade(core.Choice("flat"), Progress()).descend_all(
        fit.samples.basis, fit.samples.queries(images, Progress()), Progress()
    )
    assert np.array_equal(ranked(fit, images, Progress()).labels, one_by_one[:, 0])


@pytest.mark.heavy
def test_what_is_sure_is_that_often_right(tmp_path):
    features, labels = blobs(12, 260, 0.75)
    known = np.arange(len(labels)) % 260 < 110
    np.savez(tmp_path / "set.npz", features=features[known], labels=labels[known])
    np.savez(tmp_path / "new.npz", features=features[~known])
    project = core.train(tmp_path / "set.npz")
    answers = core.classify_surely(project, tmp_path / "new.npz", 0.95)
    pairs = list(zip(answers, map(str, labels[~known]), strict=True))
    assert np.mean([a.label == truth for a, truth in pairs]) < 0.88
    accepted = [a.label == truth for a, truth in pairs if a.accepted]
    assert len(accepted) > 300 and np.mean(accepted) > 0.95
    groups = [truth in a.group.classes for a, truth in pairs if 1 < len(a.group.classes) < 12]
    assert len(groups) > 50 and np.mean(groups) > 0.92
    assert "accepted" not in project.classify(tmp_path / "new.npz")[0].to_json()
    with pytest.raises(Refusal, match="between 0 and 1"):
        core.classify_surely(project, tmp_path / "new.npz", 98)


def test_suggestions_follow_the_edits_as_a_retraining_would(tmp_path):
    project = of_blobs(tmp_path / "set.npz", 5, 40, 0.8)
    suggester = Suggester(project)
    before = suggester.suggest((), Progress())
    edits = [Edit("merge", "0", "1"), Edit("relabel", project.dataset.items[90].id, "4")]
    after, trained = suggester.suggest(edits, Progress()), core.retrain(project, edits)
    assert len(before.classes) == 5 and after.classes == trained.classes
    flat = trained.outcome(core.Choice("flat"), Progress())
    assert np.array_equal(after.labels[trained.dataset.test], flat.predicted)


def test_words_need_best(heap, tiny_models):
    with pytest.raises(Refusal, match="best"):
        core.search(unlabelled(heap), "round")
    project = core.discover(heap, Settings(features="best"))
    first, second = (core.search(project, text) for text in ("round", "a cross"))
    assert first != second and sorted(first) == sorted(project.dataset.paths)
