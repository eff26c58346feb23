"""With `best`, SigLIP is run only for the images whose answer is close."""

import numpy as np
import pytest

import core
from core import Choice, Progress, Refusal, Settings
from core.cascade.samples import Samples
from core.evaluation.tradeoff import Timing, Tradeoff
from core.features.backbones.siglip import Siglip
from core.features.kernels import Channel, Kernel
from core.model.fit import train_flat
from core.settings import FLAT
from tests.making import blobs, timeless

KERNEL = Kernel((Channel("quick", "euclidean", 12), Channel("siglip", "euclidean", 12)))


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def tradeoff():
    """A glance that is often wrong, and a closer look that hardly ever is."""
    quick, labels = blobs(10, 120, 1.1, dimensions=12)
    vectors = KERNEL.pack({"quick": unit(quick), "siglip": unit(blobs(10, 120, 0.3, 1, 12)[0])})
    train, test = (np.flatnonzero((np.arange(1_200) % 2) == side) for side in (0, 1))
    kernel = KERNEL.scaled_to(vectors).weighted([0.5, 0.5])
    fit = train_flat(Samples(kernel, lambda: vectors.take(train), labels[train]), Progress())
    return Tradeoff(fit, lambda: vectors.take(test), labels[test], Timing(0.1, 0.08))


def test_the_doubtful_get_the_closer_look_and_gain_more_than_their_share(tradeoff):
    never, some, always = (
        tradeoff.outcome(Choice("flat", closer=closer), Progress()).point for closer in (0, 0.3, 1)
    )
    share = tradeoff.looks_closer(0.3, Progress()).mean()
    assert share == pytest.approx(0.3, abs=0.07)
    assert always.accuracy - never.accuracy > 0.08
    assert some.accuracy - never.accuracy > 1.5 * share * (always.accuracy - never.accuracy)
    assert [point.closer for point in (never, some, always)] == [0, 0.3, 1]
    assert [p.total_seconds - p.seconds for p in (never, some, always)] == pytest.approx(
        [0.02, 0.02 + 0.08 * share, 0.1]
    )


def test_a_glance_never_reads_the_closer_look(tradeoff):
    glance, images = tradeoff.fit.early_exit(Progress()), tradeoff.vectors
    blind = images._replace(reals=images.reals * (np.arange(24) < 12).astype("f"))
    clear = ~glance.in_doubt(blind, 0.3)
    assert np.array_equal(
        glance.seen(images, 0.3).reals[clear], glance.seen(blind, 0.3).reals[clear]
    )


@pytest.fixture
def best(shapes, tiny_models):
    return core.train(shapes, Settings(features="best"))


@pytest.mark.parametrize("closer", [0, 0.5, 1])
def test_siglip_runs_for_just_the_images_that_say_so(closer, best, tmp_path, monkeypatch):
    best.choose("hedged", closer=closer)
    best.save(tmp_path / "p.taxo")
    files, looks, encode = [best.dataset.file(row) for row in best.dataset.test], [], Siglip.encode
    monkeypatch.setattr(
        Siglip, "encode", lambda s, some, p: looks.extend(some) or encode(s, some, p)
    )
    answers = core.load(tmp_path / "p.taxo").classify(files)
    assert len(looks) == sum(answer.looked_closer for answer in answers)
    assert len(looks) == closer * 32 if closer != 0.5 else 0 < len(looks) < 32
    measured = best.outcome(best.choice, Progress()).predicted
    assert [answer.label for answer in answers] == [best.classes[label] for label in measured]
    assert list(map(timeless, answers)) == list(map(timeless, best.classify(files)))
    best.choose("hedged", closer=0)
    for answer, glance in zip(answers, best.classify(files), strict=True):
        assert answer.first_label == (glance.label if answer.looked_closer else None)


def test_closer_is_swept_and_can_be_chosen_by_total_seconds(best):
    assert {point.closer for point in best.sweep(["flat"])} == set(best.closer_stops)
    choice = best.fastest_within(60, cost="total_seconds")
    assert choice.closer == 0
    assert best.point(choice).total_seconds < best.point(FLAT).total_seconds
    assert best.fastest_within(60, cost="classifiers").closer is None


def test_other_features_have_no_closer_look(project):
    assert project.choose(closer=0.2).closer is project.point().closer is None
    assert project.point().total_seconds == project.point().seconds + project.feature_seconds
    with pytest.raises(Refusal, match="--closer runs from 0 to 1"):
        project.choose(closer=2)
