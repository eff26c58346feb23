"""How many images of each class some batches hold, by a classifier that is often wrong.

A batch's shares are estimated by EM (Saerens, Latinne and Decaestecker, 2002), on probabilities
that held-out answers have corrected. A spot check then rectifies the counts, as in
prediction-powered inference (Angelopoulos and others, 2023). The constants were chosen on batches
of fruit, CIFAR-10, Caltech-101 and the plankton's training images.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from core.cascade.leave_one_out import Ranking
from core.evaluation.chances import Chances, Likelihood
from core.runtime.arrays import Floats, Ints, Mask, blocks
from core.runtime.metrics import Z
from core.runtime.progress import Progress

# The shares lean on imagined images: this many a class, and this many for each real one. With
# fewer, EM swells every small error between two classes that look alike. A batch that is nearly all
# of one class gets hardly any.
_PRIOR_A_CLASS, _PRIOR_AN_IMAGE = 0.1, 0.35
# How much a class may look other than its held-out images did: in log odds, and as a share of its
# count, for the mistakes that the classifier is sure of.
_DRIFT, _BLIND = 0.25, 0.03
_NO_TRUST = 0.25  # At this shift, held-out answers correct nothing, and the raw count stands.
_SURPRISE = 8  # Times its variance: a squared miss beyond this is no chance. It may be a new kind.
_WIDENINGS = np.geomspace(1, 256, 9)
_MOST_ROUNDS, _SETTLED = 100, 0.02
_MOST_RIVALS = 400


class Batch(NamedTuple):
    """Images that came together. The `truth` of an answer is a person's label, or -1."""

    answers: Ranking
    checked: Mask
    """Those whose labels are of a random draw."""
    repeats: Ints
    """For each, how many of the batch show its scene, and so are right or wrong with it."""
    shift: float = 0.0
    """The share that is unlike the held-out images: see `AcceptThreshold.shift`."""


class Estimates(NamedTuple):
    """Of the images that have no person's label, with 95% intervals. Shape (batches, sets)."""

    counts: Floats
    low: Floats
    high: Floats


class _Guess(NamedTuple):
    """For each set of classes: the count before any spot check, and what the check found."""

    counts: Floats
    luck: Floats
    """The variance that would be left if every probability were right."""
    own: Floats
    """That from not knowing the batch's shares."""
    shared: Floats
    """That from a bias of the classifier, which all batches have alike."""
    missed: Floats
    """How many more the check found than were expected."""
    noise: Floats
    """The variance of that."""
    drawn: Floats
    """The checked images for each unlabelled one, weighed by doubt: a check may be of hard ones."""


def estimates(
    batches: Sequence[Batch], likelihood: Likelihood, sets: csr_array, progress: Progress
) -> Estimates:
    """`sets` has a column of ones for each: first for each class alone, and then for any groups."""
    guesses = list[_Guess]()
    for batch in batches:
        progress.report("Counting", len(guesses), len(batches))
        guesses.append(_guess(batch, likelihood, sets))
    guess, n_classes = _Guess(*map(np.array, zip(*guesses, strict=True))), sets.shape[0]
    sizes = np.array([[np.sum(batch.answers.truth < 0)] for batch in batches])
    errors, variances = _rectified(guess, n_classes)
    counts = np.maximum(guess.counts + errors, 1e-9)[:, :n_classes]
    counts = (counts * sizes / counts.sum(axis=1, keepdims=True)) @ sets
    # A small count is less sure upwards than downwards, as its root is not. So is what it leaves.
    is_few = counts < sizes / 2
    root = np.sqrt(np.where(is_few, counts, sizes - counts) + 0.5)
    step = Z * np.sqrt(np.maximum(variances + guess.luck, 0)) / (2 * root)
    short, long = root**2 - np.maximum(root - step, 0) ** 2, (root + step) ** 2 - root**2
    low, high = counts - np.where(is_few, short, long), counts + np.where(is_few, long, short)
    return Estimates(counts, np.clip(low, 0, sizes), np.clip(high, 0, sizes))


def _guess(batch: Batch, likelihood: Likelihood, sets: csr_array) -> _Guess:
    """The variances follow from EM's fixed point, to first order.

    An error e in the summed probabilities moves the logarithms of the shares by `inverse` e, and
    those move the counts by `lever`.
    """
    truth, n_classes = batch.answers.truth, sets.shape[0]
    is_open = (truth < 0) | batch.checked  # The check is kept back, to try the result on.
    answers, checked = batch.answers.take(is_open), batch.checked[is_open]
    variety = 1 - np.sum((np.bincount(batch.answers.labels) / max(len(truth), 1)) ** 2)
    imagined = (_PRIOR_A_CLASS * n_classes + _PRIOR_AN_IMAGE * len(truth)) * variety**2 + 0.5
    prior = imagined * np.sqrt(likelihood.sizes) / np.sqrt(likelihood.sizes).sum()
    given = prior + np.bincount(truth[~is_open], minlength=n_classes)
    said, totals = _by_em(answers, given, likelihood)

    rivals, repeats = np.argsort(-totals)[:_MOST_RIVALS], batch.repeats[is_open]
    weights = np.array([np.ones(len(answers)), ~checked, repeats, repeats * ~checked])
    doubt, unchecked, chance, luck = _covariances(said, weights, sets[:, rivals], rivals)
    inside, inverse = sets[rivals].T, np.linalg.inv(np.diag(totals[rivals]) - doubt)
    lever, set_luck = inside @ unchecked, inside @ luck
    pull = lever @ inverse
    held_back = (totals * imagined / totals.sum() - prior)[rivals]
    own = ((pull @ chance + 2 * set_luck) * pull).sum(axis=1)
    own += pull**2 @ prior[rivals] + (pull @ held_back) ** 2
    shared = (lever + pull @ doubt) ** 2 @ (likelihood.doubts[rivals] + _DRIFT**2)

    shift, counts = max(batch.shift, 0), said.sums(weights[1]) @ sets
    distrust, raw = min(shift / _NO_TRUST, 1), sets[answers.labels]
    step = distrust * (raw.T @ weights[1] - counts)
    blind = _BLIND * counts * np.sqrt(np.maximum(1 - counts / max(weights[1].sum(), 1), 0))
    shared += (blind + shift * counts) ** 2 + step**2

    expected, times = said.take(checked).of(sets), repeats[checked]
    misses = sets[answers.truth[checked]].toarray() - expected
    misses -= distrust * (raw[checked].toarray() - expected)
    missed, noise = misses.sum(axis=0), times @ (expected - expected**2)
    doubts = 1.05 - (said.best**2).sum(axis=1)
    if drawn := doubts[checked].sum() / max(doubts[~checked].sum(), 0.05):
        own += np.maximum(
            (missed**2 - _SURPRISE * noise) / drawn**2 - _SURPRISE * (own + shared), 0
        )
    return _Guess(
        counts + step,
        (inside * set_luck).sum(axis=1),
        np.maximum(own, 0),
        shared,
        missed,
        np.maximum(noise, times @ misses**2),
        np.array([drawn]),
    )


def _by_em(answers: Ranking, given: Floats, likelihood: Likelihood) -> tuple[Chances, Floats]:
    """The probabilities under the shares that they and the `given` counts add up to; and those."""
    totals, each = given + len(answers) / len(given), np.ones(len(answers))
    for _ in range(_MOST_ROUNDS):
        said, before = likelihood.chances(answers, totals), totals
        totals = given + said.sums(each)
        if np.abs(totals - before).max() < _SETTLED:
            break
    return said, totals


def _covariances(said: Chances, weights: Floats, alone: csr_array, classes: Ints) -> Floats:
    """Of the classes' counts, Σ w (diag p - p pᵀ), for each row of `weights`."""
    sums = np.array([np.diag(said.sums(own)[classes]) for own in weights])
    for block in blocks(len(said.rest), 4_096):
        some = said.take(block).of(alone)
        sums -= [(some.T * own[block]) @ some for own in weights]
    return sums


def _rectified(guess: _Guess, n_classes: int) -> tuple[Floats, Floats]:
    """Each count's error as the spot check shows it, and the variance that is left.

    The plain rectifier is `missed / drawn`. A hundred images make that noisy, so it is weighed
    against the errors that were to be expected: the batch's own, and the bias that all share. That
    is taken to be larger, by one of `_WIDENINGS`, if the check says so.
    """
    drawn, own, reach = guess.drawn, guess.own, np.sqrt(guess.shared)
    noise = drawn**2 * own + guess.noise + 1e-3
    told = (drawn * reach * guess.missed / noise).sum(axis=0)
    weight = ((drawn * reach) ** 2 / noise).sum(axis=0)

    def evidence(widening: float) -> float:
        fits = told**2 / (1 / widening + weight) - np.log1p(widening * weight)
        return float(fits[:n_classes].sum() / 2 - np.log(widening))

    variance = 1 / (1 / max(_WIDENINGS, key=evidence) + weight)
    bias, trust = reach * told * variance, drawn * own / noise
    left = 1 - trust * drawn
    return bias + trust * (guess.missed - drawn * bias), (reach * left) ** 2 * variance + own * left
