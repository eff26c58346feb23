import numpy as np
import pytest

from core import Choice, Progress, Refusal
from core.cascade import descent, query
from core.cascade.scorers import unpack
from core.evaluation.tradeoff import Tradeoff
from core.model.methods import METHODS
from core.runtime.metrics import standard_error
from core.settings import FLAT
from tests.making import blobs, fitted, planted, timeless

TREES = [name for name in METHODS if name != "flat"]


def trial(features, labels, each, **options):
    train = np.arange(len(labels)) % each < each * 2 // 3
    fit = fitted(features[train], labels[train], **options)
    return Tradeoff(
        fit, lambda: fit.samples.kernel.pack({"vectors": features[~train]}), labels[~train]
    )


@pytest.fixture(scope="module")
def tradeoff():
    return trial(*blobs(24, 24, 0.6), 24)


@pytest.mark.parametrize("method", TREES)
def test_depth_0_is_the_flat_classifier(method, tradeoff):
    fit, progress = tradeoff.fit, Progress()
    results = [
        fit.cascade(choice, progress).descend_all(
            fit.samples.basis, tradeoff.queries(progress), progress
        )
        for choice in (FLAT, fit.resolve(progress, method, depth=0))
    ]
    assert np.array_equal(*results)
    assert set(results[0][:, 1]) == {24}


@pytest.mark.parametrize("method", METHODS)
def test_the_kernel_evaluations_counted_are_those_really_made(method, tradeoff, monkeypatch):
    fit, progress = tradeoff.fit, Progress()
    cascade, queries = (
        fit.cascade(fit.resolve(progress, method, depth=3), progress),
        tradeoff.queries(progress),
    )
    costed = cascade.descend_all(fit.samples.basis, queries, progress)
    made, similarity = [], query.similarity
    monkeypatch.setattr(
        query, "similarity", lambda *pair: made.append(pair[-1].tobytes()) or similarity(*pair)
    )
    for name in (
        "demand",
        "_score",
        "_walk",
        "_walk_one",
    ):  # The same code, uncompiled, so that it can be watched.
        monkeypatch.setattr(descent, name, getattr(descent, name).py_func)
    for row in range(0, queries.n, 40):
        made.clear()
        result = cascade.descend(fit.samples.basis, queries.afresh(), row)
        assert result[:3] == tuple(costed[row])
        assert result.kernel_evaluations == len(made) == len(set(made))
        assert method == "flat" or len(made) < len(fit.samples.labels)


def test_postponed_classes_take_no_part_in_a_branch(tradeoff):
    cascade = tradeoff.fit.cascade(Choice("relaxed", 0.2, None, 1), Progress())
    scorer, labels = unpack(cascade.branches, 0), tradeoff.fit.samples.labels
    left, right = cascade.hierarchy.decided(0)
    assert cascade.hierarchy.postponed(0)
    assert set(labels[scorer.columns[scorer.weights < 0]]) <= set(left)
    assert set(labels[scorer.columns[scorer.weights > 0]]) <= set(right)
    assert cascade.deciders is tradeoff.fit.flat.scorers


def test_a_tree_rests_on_its_fraction_and_on_each_nodes_own_classes(tradeoff):
    cascade = tradeoff.fit.cascade(Choice("spectral", None, 2, 0.1), Progress())
    labels = tradeoff.fit.samples.labels
    assert len(unpack(cascade.branches, 0).columns) <= 0.1 * len(labels) + 1
    for classes in cascade.hierarchy.sets[3:]:
        assert set(labels[unpack(cascade.deciders, classes[0]).columns]) <= set(classes)


def test_a_plain_descent_is_one_path_with_its_cost(tradeoff):
    cascade = tradeoff.fit.cascade(Choice("relaxed", 0.5, 3, 1), Progress())
    for row in range(0, 190, 10):
        result = cascade.descend(tradeoff.fit.samples.basis, tradeoff.queries(Progress()), row)
        steps, end = result.steps, cascade.hierarchy.sets[result.steps[-1].child]
        assert [step.node for step in steps] == [0, *(step.child for step in steps[:-1])]
        assert all(step.margin >= 0 for step in steps)
        assert result.label in end
        assert result.classifiers == len(steps) + len(end) * (len(end) > 1)


def test_hedging_follows_more_paths_as_alpha_falls_with_no_retraining(tradeoff):
    fit, progress = tradeoff.fit, Progress()
    cascades = [fit.cascade(Choice("hedged", alpha, None, 0.15), progress) for alpha in (1, 0.6, 0)]
    assert cascades[0].branches is cascades[2].branches
    costs = [
        c.descend_all(fit.samples.basis, tradeoff.queries(progress), progress)[:, 1]
        for c in cascades
    ]
    assert (costs[0] <= costs[1]).all() and (costs[1] <= costs[2]).all()
    assert costs[0].mean() < costs[1].mean() < costs[2].mean()
    result = cascades[2].descend(
        fit.samples.basis, tradeoff.queries(progress), int(costs[2].argmax())
    )
    reach = {0: 1} | {step.child: step.reach for step in result.steps}
    assert len(result.found) > 1
    assert all(
        step.reach == pytest.approx(reach[step.node] * step.probability) for step in result.steps
    )
    assert result.found[:, 3].sum() <= 1 + 1e-9


def test_hedging_recovers_what_one_path_loses(tradeoff):
    flat, hedged, tree = (
        tradeoff.outcome(choice, Progress()).point
        for choice in (FLAT, Choice("hedged", 0.52, None, 1), Choice("kmeans", None, None, 1))
    )
    assert hedged.accuracy > max(flat.accuracy - 0.02, tree.accuracy)
    assert hedged.classifiers < flat.classifiers * 0.7


@pytest.mark.parametrize("method", METHODS)
def test_one_seed_gives_one_result_whatever_the_jobs(method):
    points = []
    for jobs in (1, 3):
        own, progress = trial(*blobs(20, 18), 18, jobs=jobs), Progress(jobs=jobs)
        points.append(timeless(own.outcome(own.fit.resolve(progress, method), progress).point))
    assert points[0] == points[1]


def test_linear_hedging_on_a_planted_hierarchy():
    own = trial(*planted(400, 12, 64, noise=1.6), 12, linear=True)
    flat, hedged = (
        own.outcome(c, Progress()).point for c in (FLAT, own.fit.resolve(Progress(), "hedged"))
    )
    assert hedged.accuracy > flat.accuracy - 0.01 > 0.9
    assert hedged.classifiers < flat.classifiers / 10


def test_linear_hedging_claims_no_branch_fraction():
    fit = fitted(*blobs(), linear=True)
    choices = [
        fit.resolve(Progress(), "hedged", branch_fraction=0.1),
        *fit.method("hedged").grid(0.1),
    ]
    assert {choice.branch_fraction for choice in choices} == {1}
    assert fit.resolve(Progress(), "kmeans", branch_fraction=0.1).branch_fraction == 0.1


def test_a_method_that_cannot_run_names_one_that_can(monkeypatch):
    monkeypatch.setattr("core.model.methods.method.MAX_PAIRED_CLASSES", 5)
    with pytest.raises(Refusal, match=r"^spectral .*Use guided"):
        fitted(*blobs(), linear=True).resolve(Progress(), "spectral")


def test_the_standard_error_is_the_spread_over_test_sets():
    random, truth = np.random.default_rng(0), np.repeat(np.arange(10), 20)
    draws = random.random((400, 200)) < np.linspace(0.3, 0.9, 10)[truth]
    assert np.mean([standard_error(truth, draw) for draw in draws]) == pytest.approx(
        draws.mean(axis=1).std(), rel=0.1
    )
