"""What is accepted as sure, the spot check, and the labels that prove nothing."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import core
from core import Edit, Progress, Settings
from core.curation.browsing import Filter, listed
from core.curation.suggestions import suggestions_of
from core.findings.cautions import diverges
from core.findings.queue import batches_of, queue
from core.project.summary import left_out_accuracy
from core.settings import FLAT
from tests.making import blobs


def saved(file, features, labels=None, prefix=""):
    paths = [f"{prefix}{n}" for n in range(len(features))]
    np.savez(file, features=features, paths=paths, **{} if labels is None else {"labels": labels})
    return file


def with_batch(tmp_path, spread, unseen=0, each=150):
    """A project of ten classes, with a batch in its inbox; and the batch's classes, by id."""
    features, labels = blobs(10 + unseen, each, spread, dimensions=16)
    known = (np.arange(len(labels)) % 2 == 0) & (labels < 10)
    new = np.arange(len(labels)) % 2 == 1
    project = core.train(saved(tmp_path / "set.npz", features[known], labels[known]))
    project = core.add(project, saved(tmp_path / "new.npz", features[new], prefix="new"))[0]
    return project, {f"new{n}": str(label) for n, label in enumerate(labels[new])}


def checking(project, truth, rows=60):
    asked = [row["image"] for row in core.finding(project, "spot-check", rows=rows).records()]
    return [Edit("relabel", image, truth[image]) for image in sorted(asked)]


def real_accuracy(project, truth):
    said, items = suggestions_of(project, Progress()), project.found.items
    return np.mean([said.label(row) == truth[items[row].id] for row in project.found.unlabelled])


@pytest.mark.parametrize("sure", [0.8, 0.95, 0.98])
def test_nothing_is_accepted_below_its_own_confidence(sure, tmp_path):
    project, truth = with_batch(tmp_path, 1.2)
    answers = core.classify_surely(project, tmp_path / "new.npz", sure)
    taken = [answer for answer in answers if answer.accepted]
    assert len(taken) > 100 and min(answer.confidence for answer in taken) >= sure
    assert np.mean([answer.label == truth[answer.path] for answer in taken]) >= sure - 0.01
    assert {edit.target for edit in core.accept_sure(project, sure)} == {a.path for a in taken}


def test_noisy_labels_bear_nothing_out_and_it_says_why(tmp_path):
    features, labels = blobs(4, 200, 0.1)
    labels[::8] = (labels[::8] + 1) % 4
    project = core.train(saved(tmp_path / "set.npz", features, labels))
    said = suggestions_of(project, Progress())
    assert not said.sure_ones(0.98).any() and said.sure_ones(0.8).any()
    assert "held-out answers" in said.why_none(0.98)


def test_accepted_labels_raise_no_figure(tmp_path):
    project, _ = with_batch(tmp_path, 1.8)
    said, items = suggestions_of(project, Progress()), project.found.items
    edits = [Edit("accept", items[row].id, said.label(row)) for row in project.found.unlabelled]
    core.retrain(project, edits).save(tmp_path / "p.taxo")
    after = core.load(tmp_path / "p.taxo")
    assert len(after.dataset.train) == len(project.dataset.train) + len(edits)
    assert np.array_equal(after.confusion().rows, project.confusion().rows)
    assert after.confusion().accuracy == pytest.approx(project.confusion().accuracy, abs=0.04)


def test_a_batch_of_other_classes_waits_for_a_spot_check(tmp_path):
    project, truth = with_batch(tmp_path, 0.5, unseen=20, each=60)
    said = suggestions_of(project, Progress())
    assert "unlike" in said.why_check and core.accept_sure(project, 0.9) == []
    assert core.spot_check(project) is None
    core.retrain(project, checking(project, truth)).save(tmp_path / "p.taxo")
    checked = core.load(tmp_path / "p.taxo")
    result = core.spot_check(checked)
    assert result.images == 60 and str(result) in core.finding(checked, "spot-check").note
    assert result.accuracy_low <= real_accuracy(checked, truth) <= result.accuracy_high < 0.98
    assert not suggestions_of(checked, Progress()).why_check
    accepted = core.accept_sure(checked, 0.9)
    assert len(accepted) > 100
    assert np.mean([truth[edit.target] == edit.into for edit in accepted]) >= 0.9


def test_a_batch_like_the_training_images_asks_for_none(tmp_path):
    assert not suggestions_of(with_batch(tmp_path, 1.2)[0], Progress()).why_check


@pytest.mark.heavy
def test_named_groups_have_no_figure_until_a_spot_check_gives_the_true_one(tmp_path):
    features, labels = blobs(12, 60, 1.1, dimensions=12)
    truth = {str(n): str(label) for n, label in enumerate(labels)}
    project, named = core.discover(saved(tmp_path / "heap.npz", features)), []
    for group in core.groups_of(project, 9):
        name = max(set(truth.values()), key=[truth[image] for image in group.images].count)
        named += [Edit("accept", image, name) for image in group.images]
    project = core.retrain(project, named)
    assert not project.has_classifier
    assert not any(a.accepted for a in core.classify_surely(project, tmp_path / "heap.npz", 0.9))
    with pytest.raises(core.Refusal, match="spot check"):
        core.export_model(project, tmp_path / "m.onnx")

    checked = core.retrain(project, [*named, *checking(project, truth)])
    result, real = core.spot_check(checked), real_accuracy(checked, truth)
    assert result.accuracy_low <= real <= result.accuracy_high and real < 0.8
    assert set(checked.dataset.test) <= set(checked.dataset.checked)
    assert not set(checked.confusion().rows) & set(checked.dataset.model_labelled)
    assert checked.point(FLAT).accuracy < 0.85
    assert core.export_report(checked, tmp_path / "r.html")[0].startswith("Spot check of 60")

    others = [checked.found.items[row].id for row in checked.dataset.model_labelled[::200]]
    few = [Edit("relabel", image, checked.classes[n]) for n, image in enumerate(others)]
    mended = core.retrain(checked, [*checked.annotations.edits, *few])
    assert mended.point(FLAT).accuracy > 0.5 > mended.confusion().accuracy
    assert left_out_accuracy(mended) is None and not diverges(mended)

    later = core.add(checked, saved(tmp_path / "new.npz", features + 0.1, prefix="new"))[0]
    assert core.spot_check(core.retrain(later, later.annotations.edits)).images == 60


@pytest.mark.heavy
def test_only_a_draw_counts_as_a_spot_check(tmp_path):
    project, truth = with_batch(tmp_path, 1.2)

    def images(edits):
        result = core.spot_check(project.annotated(replace(project.annotations, edits=(*edits,))))
        return result and result.images

    drawn, first = checking(project, truth), checking(project, truth, rows=1)[0]
    chosen = [Edit("relabel", image, label) for image, label in truth.items()]
    assert images(drawn) == images([*chosen[:3], *drawn[::-1]]) == 60
    assert images(chosen[:100]) is images(chosen[::7]) is images(chosen) is None
    skipping = [edit for edit in drawn if edit != first]
    assert images(skipping) == 59 and images(drawn[::2]) is None
    assert images([*skipping, Edit("leave out image", first.target)]) == 59


def test_the_predictions_are_the_inboxs_and_a_persons_label_beats_them(tmp_path):
    project, _ = with_batch(tmp_path, 1.8)
    project.choose("random", depth=None)
    edits = Edit("relabel", "new0", "7"), Edit("leave out image", "new1")
    project = project.annotated(replace(project.annotations, edits=edits))
    core.export_predictions(project, tmp_path / "p.csv")
    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        own, *rows = csv.DictReader(file)
    assert (own["path"], own["label"], own["labelled_by"]) == ("new0", "7", "user")
    answers = core.classify_surely(project, tmp_path / "new.npz", 0.9)[2:]
    assert [(row["path"], row["label"]) for row in rows] == [(a.path, a.label) for a in answers]
    confidences = [float(row["confidence"]) for row in rows]
    assert confidences == pytest.approx([a.confidence for a in answers], abs=1e-3)


def test_the_finding_the_grid_and_the_queue_share_one_list_of_wrong_labels(tmp_path):
    project = core.train(saved(tmp_path / "set.npz", *blobs(6, 50, 1.2)), Settings())
    suspects = [lead.images[0] for lead in core.finding(project, "labels").leads]
    said, criteria = suggestions_of(project, Progress()), Filter(mark="suspect", order="suspicion")
    shown = listed(project, project.revision(), said, None, criteria, Progress()).rows
    assert len(suspects) > 10 and shown.tolist() == suspects
    found = {"labels": batches_of("labels", core.finding(project, "labels"))}
    assert [batch.rows for batch in queue("everything", found, project.revision())] == [suspects]


@pytest.mark.parametrize(("spread", "works"), [(0.4, True), (4, False)])
@pytest.mark.heavy
def test_unfamiliar_is_marked_only_where_it_finds_unseen_classes(spread, works, tmp_path):
    project, truth = with_batch(tmp_path, spread, unseen=3)
    project.choose("relaxed")
    marked = np.array([answer.unfamiliar for answer in project.classify(tmp_path / "new.npz")])
    unseen = np.array([int(label) >= 10 for label in truth.values()])
    assert marked[unseen].mean() > 0.8 > 0.1 > marked[~unseen].mean() if works else not marked.any()


def test_the_inbox_takes_no_check_of_an_earlier_batch_for_a_new_one(tmp_path):
    project, truth = with_batch(tmp_path, 0.5)
    project = core.retrain(project, checking(project, truth))
    project = core.retrain(project, [*project.applied, *core.accept_sure(project, 0.8)])
    others = blobs(12, 40, 0.5, seed=5, dimensions=16)[0]
    project = core.add(project, saved(tmp_path / "others.npz", others, prefix="other"))[0]
    said = suggestions_of(project, Progress())
    assert said.why_check and not len(said.sureness.checked) and not core.accept_sure(project, 0.8)
