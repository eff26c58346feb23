"""An image is described only as far as its descent needs."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.special import softmax

import core
from core import Choice, Progress, Refusal, Settings
from core.cascade.samples import Samples
from core.evaluation.cross_validation import CrossValidation
from core.evaluation.tradeoff import Timing, Tradeoff
from core.features import backbones, describe
from core.features.backbones.dinov2 import Quick
from core.features.embeddings import Embedding
from core.features.kernels import Channel, Kernel
from core.model.fit import train_flat
from core.project.account import in_words
from core.settings import CLOSER_STOPS, FLAT
from tests.making import blobs, timeless

SECONDS = {"glance": 0.005, "quick": 0.02, "siglip": 0.08}
TIMING = Timing(0.1, SECONDS)


def made(glance=0.75, timing=TIMING):
    """Three stages, each far more accurate than the one before. `glance` is the first's spread."""
    first, *full = (Channel(n, "euclidean", 12, work=1e3 * own) for n, own in SECONDS.items())
    kernel, parts = Kernel(tuple(full), (first,)), {}
    for seed, (name, spread) in enumerate(zip(SECONDS, (glance, 0.8, 0.3), strict=True)):
        rows, labels = blobs(10, 160, spread, seed, 12)
        parts[name] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    vectors = kernel.pack(parts)
    train, test = (np.flatnonzero((np.arange(1_600) % 2) == side) for side in (0, 1))
    kernel = kernel.scaled_to(vectors).weighted([0.5, 0.5])
    samples = Samples(kernel, lambda: vectors.take(train), labels[train], linear=True)
    fit = train_flat(samples, Progress())
    return Tradeoff(fit, lambda: vectors.take(test), labels[test], timing)


@pytest.fixture(scope="module")
def tradeoff():
    return made()


def point(tradeoff, method="guided", **settings):
    return tradeoff.outcome(tradeoff.fit.resolve(Progress(), method, **settings), Progress()).point


def describing(one):
    return one.total_seconds - one.seconds


def test_alpha_runs_from_the_flat_classifier_to_the_glance_alone(tradeoff):
    points = [point(tradeoff, alpha=alpha) for alpha in (0, 0.5, 0.8, 1)]
    times, flat = [describing(one) for one in points], point(tradeoff, "flat")
    assert times == sorted(set(times), reverse=True)
    assert (times[0], times[-1]) == pytest.approx((0.1, 0.005))
    assert points[0].accuracy == flat.accuracy > points[-1].accuracy + 0.05
    assert points[1].accuracy > flat.accuracy - 0.01 and times[1] < 0.05


def test_a_terminal_node_of_several_classes_looks_in_full_and_has_no_glance(tradeoff):
    times = [describing(point(tradeoff, alpha=1, depth=depth)) for depth in (0, 1, 3, None)]
    assert times[:2] == pytest.approx([0.1, 0.1])
    assert times[1] > times[2] > times[3]
    assert point(tradeoff, alpha=1, depth=1).accuracy == point(tradeoff, "flat").accuracy


def test_a_stage_that_does_not_pay_is_dropped(tradeoff):
    def stages(fit):
        return [look.stage for look in fit.staged(Choice("guided", 0.5), Progress()).looks]

    assert 0 in stages(tradeoff.fit)
    assert stages(made(glance=30).fit) == [1]


def test_a_branch_is_as_likely_as_its_classes_together(tradeoff):
    fit, queries = tradeoff.fit, tradeoff.queries(Progress())
    staged = fit.staged(Choice("guided", 0.7), Progress())
    labels = staged.descend_all(fit.samples.basis, queries, Progress())
    for row in range(0, queries.n, 20):
        descent = staged.descend(fit.samples.basis, queries, row)
        shares, sets = softmax(descent.scores / fit.temperature), staged.cascade.hierarchy.sets
        assert [descent.label, descent.classifiers] == labels[row, :2].tolist()
        assert sets[descent.steps[-1].child] == (descent.label,)
        for step in descent.steps:
            assert step.reach == pytest.approx(shares[list(sets[step.child])].sum(), abs=1e-5)


@pytest.mark.parametrize("method", ["flat", "guided"])
def test_closer_gives_the_last_stage_to_that_share_of_the_doubtful(tradeoff, method):
    never, some, always = (point(tradeoff, method, alpha=1, closer=share) for share in (0, 0.3, 1))
    assert [one.closer for one in (never, some, always)] == [0, 0.3, 1]
    assert [describing(one) for one in (never, always)] == pytest.approx([0.02, 0.1])
    share = (describing(some) - 0.02) / 0.08
    assert share == pytest.approx(0.3, abs=0.07)
    assert always.accuracy - never.accuracy > 0.05
    assert some.accuracy - never.accuracy > 1.5 * share * (always.accuracy - never.accuracy)


def test_the_default_gives_up_a_point_at_most_and_only_for_a_fifth_of_the_time(tradeoff):
    def default(timing):
        careful = tradeoff.fit.resolve(Progress())
        return CrossValidation(tradeoff.fit, None, timing).worthwhile(careful, Progress())

    chosen = tradeoff.outcome(default(TIMING), Progress()).point
    assert chosen.accuracy >= point(tradeoff, "flat").accuracy - 0.015
    assert describing(chosen) < 0.04
    assert default(TIMING._replace(whole=1.0)).alpha == 0  # Large files, which take long to read.


def test_with_one_stage_the_default_answers_as_flat_does(project):
    assert (project.choice.method, project.choice.alpha) == ("guided", 0)
    files = [project.dataset.file(row) for row in project.dataset.test]
    guided = project.classify(files)
    project.choose("flat")
    for ours, flat in zip(guided, project.classify(files), strict=True):
        assert (ours.label, ours.confidence) == (flat.label, pytest.approx(flat.confidence))
        assert ours.steps and ours.looked_closer is None


@pytest.fixture
def best(shapes, tiny_models):
    """With a plain split, which tests 32 images whatever bytes this system's PNGs have."""
    return core.train(shapes, Settings(features="best", group_bursts=False))


@pytest.fixture
def encoded(monkeypatch):
    """How many pictures each network has been given."""
    counts, encode = Counter(), Embedding.encode

    def counting(encoder, pictures, progress):
        counts[encoder.name] += len(pictures)
        return encode(encoder, pictures, progress)

    monkeypatch.setattr(Embedding, "encode", counting)
    return counts


@pytest.mark.parametrize(
    ("settings", "glances", "last"),
    [
        ({"method": "flat"}, {0}, {32}),
        ({"method": "hedged", "closer": 0}, {0}, {0}),
        ({"method": "hedged", "closer": 0.5}, {0}, range(1, 32)),
        ({"alpha": 1, "closer": 1}, {0}, {32}),
        ({"alpha": 0, "closer": 0.5}, {0}, range(1, 32)),
        ({"alpha": 1}, {32}, {0}),
        ({"alpha": 0.95}, {32}, range(1, 32)),
    ],
)
@pytest.mark.heavy
def test_a_network_runs_for_just_the_images_that_say_so(
    settings, glances, last, best, tmp_path, encoded
):
    best.choose(**settings)
    best.save(tmp_path / "p.taxo")
    files, again = [best.dataset.file(r) for r in best.dataset.test], core.load(tmp_path / "p.taxo")
    encoded.clear()
    answers = again.classify(files)
    assert encoded["glance"] in glances and encoded["siglip"] in last
    assert encoded["siglip"] == sum(answer.looked_closer for answer in answers)
    measured = best.outcome(best.choice, Progress()).predicted
    assert [answer.label for answer in answers] == [best.classes[label] for label in measured]
    assert list(map(timeless, answers)) == list(map(timeless, best.classify(files)))


def test_the_account_says_what_the_glance_left_open(best):
    files = [best.dataset.file(row) for row in best.dataset.test]
    best.choose(alpha=1)
    glanced, tree = best.classify(files), best.hierarchy(best.choice, Progress())
    best.choose(alpha=0.95)
    answers = best.classify(files)
    assert {one.first_label is None for one in answers} == {True, False}
    for answer, glance in zip(answers, glanced, strict=True):
        words = in_words(best, answer, tree)
        if answer.first_label is None:
            assert words.endswith(f"{glance.label} at a glance")
        else:
            assert answer.first_label == glance.label != answer.first_rival
            other = answer.first_rival if answer.label == glance.label else glance.label
            assert words.endswith(f"ooked closer to tell {answer.label} from {other}")


def test_the_cost_on_show_is_one_that_the_sliders_move(best, project):
    assert best.usual_cost(best.choice) == "total_seconds"
    assert best.usual_cost(Choice("relaxed")) == project.usual_cost(project.choice) == "classifiers"


@pytest.mark.heavy
def test_closer_is_swept_and_chosen_for_methods_that_leave_it_alone(best):
    assert {point.closer for point in best.sweep(["flat"])} == set(CLOSER_STOPS)
    assert {point.closer for point in best.sweep(["guided"])} == {None}
    assert best.fastest_within(60, ["hedged"]).closer == 0
    assert best.fastest_within(60, ["hedged"], "classifiers").closer is None
    assert best.fastest_within(100) == Choice("guided", 1.0, None, 1.0)


def test_other_features_have_no_closer_look(project):
    assert project.choose(closer=0.2).closer is project.point().closer is None
    assert project.point().total_seconds == project.point().seconds + project.feature_seconds
    with pytest.raises(Refusal, match="--closer runs from 0 to 1"):
        project.choose(closer=2)


def test_a_new_backbone_is_a_stage_with_no_other_change(
    shapes, tiny_models, tmp_path, monkeypatch, encoded
):
    @dataclass(frozen=True, eq=False)
    class Stare(Quick):
        name, side, part_of = "stare", 224, ("quick",)

    monkeypatch.setattr(backbones, "BACKBONES", [*backbones.BACKBONES, Stare])
    monkeypatch.setitem(describe.ENCODERS, Stare.name, Stare)
    project = core.train(shapes, Settings(features="quick"))
    project.choice = replace(project.choice, alpha=0.0, closer=0.5)
    project.save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    names = [[channel.name for channel in stage] for stage in again.fit.samples.kernel.stages]
    assert names == [["glance"], ["quick"], ["quick", "stare"]]
    encoded.clear()
    again.classify(shapes)
    assert 0 < encoded["stare"] < encoded["quick"]
    assert again.point(FLAT).accuracy == project.point(FLAT).accuracy


def test_the_flat_product_descends_as_the_compiled_walk_does():
    tradeoff, progress = made(), Progress()
    product, basis = tradeoff.fit.shared_fit.cascade, tradeoff.fit.samples.basis
    walk, queries = replace(product), tradeoff.queries(progress)
    vars(walk)["_is_one_product"] = False
    assert product._is_one_product
    assert np.array_equal(*(one.descend_all(basis, queries, progress) for one in (product, walk)))
    ours, theirs = (one.descend(basis, queries, 3) for one in (product, walk))
    assert ours[:3] == theirs[:3] and ours.trace.shape == theirs.trace.shape
    assert np.allclose(ours.found, theirs.found, atol=1e-5)
