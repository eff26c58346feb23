import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.svm import SVC

from core import Progress
from core.cascade.query import Queries
from core.cascade.svm import C
from core.runtime.metrics import mean_class_accuracy
from core.settings import FLAT, Choice
from tests.making import blobs, fitted


def refitted(matrix, labels, without=None):
    kept = ~np.isin(np.arange(len(labels)), without)
    machines = (
        SVC(kernel="precomputed", C=C).fit(matrix[np.ix_(kept, kept)], labels[kept] == c)
        for c in range(labels.max() + 1)
    )
    return np.column_stack([machine.decision_function(matrix[:, kept]) for machine in machines])


def all_scores(table):
    return np.take_along_axis(table.scores, table.classes.argsort(axis=1), axis=1)


@pytest.mark.parametrize("copies", [False, True])
def test_labels_and_scores_match_real_refitting(copies):
    features, labels = blobs(5, 16, spread=2.2, dimensions=40)
    if copies:
        features[1::16] = features[::16]
    trainer = fitted(features, labels).shared_fit.trainer(Progress())
    estimated = all_scores(trainer.flat(Progress())[1])
    real = np.array(
        [refitted(trainer.matrix, labels, image)[image] for image in range(len(labels))]
    )
    seen = refitted(trainer.matrix, labels)
    assert np.mean(real.argmax(axis=1) == labels) < 0.95 < np.mean(seen.argmax(axis=1) == labels)
    assert np.mean(estimated.argmax(axis=1) == real.argmax(axis=1)) >= 0.97
    assert np.abs(estimated - real).mean() < 0.02 < 0.1 < np.abs(seen - real).mean()


def test_a_scene_is_left_out_as_a_refit_without_it_would():
    centres, classes = blobs(5, 12, spread=2.2, dimensions=40)
    scenes = np.repeat(np.arange(60), np.arange(60) % 4 + 1)
    shots = centres[scenes] + np.random.default_rng(0).normal(0, 0.5, (len(scenes), 40))
    labels = classes[scenes]
    fit = fitted(shots, labels, scene_numbers=scenes)
    matrix = fit.shared_fit.trainer(Progress()).matrix
    own = [np.flatnonzero(scenes == scene) for scene in range(60)]
    real = np.vstack([refitted(matrix, labels, rows)[rows] for rows in own])
    table, alone = fit.flat.left_out, fitted(shots, labels).flat.left_out
    assert np.mean(table.labels == real.argmax(axis=1)) >= 0.9
    assert alone.right.mean() - 0.1 > table.right.mean()
    assert table.right.mean() == pytest.approx(np.mean(real.argmax(axis=1) == labels), abs=0.04)


def test_vectors_at_the_bound_are_left_out_too():
    features, labels = blobs(3, 30, spread=1.2, dimensions=3)
    trainer = fitted(features, labels).shared_fit.trainer(Progress())
    scorers, table, _ = trainer.flat(Progress())
    estimated = all_scores(table)
    real = np.array(
        [refitted(trainer.matrix, labels, image)[image] for image in range(len(labels))]
    )
    assert all(np.isclose(np.abs(scorer.weights), C).any() for scorer in scorers)
    assert np.mean(estimated.argmax(axis=1) == real.argmax(axis=1)) >= 0.95
    assert np.abs(estimated - real).mean() < np.abs(refitted(trainer.matrix, labels) - real).mean()


def test_flat_scores_are_scikit_learns():
    features, labels = blobs()
    fit = fitted(features, labels)
    cascade, queries = fit.cascade(FLAT, Progress()), Queries.of(fit.samples.vectors)
    ours = [
        cascade.descend(fit.samples.basis, queries, row).found[:, 1] for row in range(len(labels))
    ]
    assert np.array(ours) == pytest.approx(
        refitted(fit.shared_fit.trainer(Progress()).matrix, labels), abs=5e-3
    )


def test_linear_leave_one_out_foretells_held_out_accuracy():
    features, labels = blobs(60, 16, spread=1.3, dimensions=20)
    train = np.arange(len(labels)) % 16 < 6
    fit = fitted(features[train], labels[train], linear=True)
    queries = Queries.of(fit.samples.kernel.pack({"vectors": features[~train]}))
    said = fit.cascade(FLAT, Progress()).descend_all(fit.samples.basis, queries, Progress())[:, 0]
    assert fit.flat.left_out.accuracy == pytest.approx(np.mean(said == labels[~train]), abs=0.07)
    assert fit.flat.left_out.accuracy < 0.85


@pytest.mark.parametrize(
    "choice",
    [
        FLAT,
        Choice("relaxed", 1, None, 1),
        Choice("spectral", None, 1, 1),
        Choice("hedged", 0.5, None, 0.15),
    ],
    ids=str,
)
def test_a_large_class_does_not_swamp_a_small_one(choice):
    features, labels = blobs(3, 400, spread=2, dimensions=40)
    train = np.arange(len(labels)) % 400 < np.array([5, 200, 200])[labels]
    fit = fitted(features[train], labels[train])
    queries = Queries.of(fit.samples.kernel.pack({"vectors": features[~train]}))
    said = fit.cascade(choice, Progress()).descend_all(fit.samples.basis, queries, Progress())[:, 0]
    assert np.mean(said[labels[~train] == 0] == 0) > 0.6
    assert mean_class_accuracy(labels[~train], said) > 0.8


def test_accuracy_counts_classes_equally():
    assert mean_class_accuracy(np.array([0, 0, 0, 2]), np.array([0, 0, 0, 0])) == 0.5


def test_without_its_runners_up_the_confusion_is_the_papers_own_count():
    left_out = fitted(*blobs(4, 20, 1.5)).flat.left_out
    rates = confusion_matrix(left_out.truth, left_out.labels, normalize="true") * (1 - np.eye(4))
    assert np.allclose(left_out.mutual_confusion(4, runners_up=False), (rates + rates.T) / 2)
    assert left_out.mutual_confusion(4).sum() == pytest.approx(rates.sum() + 4)
