"""Which of the flat classifier's answers are sure enough to accept, and what to say of the rest."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from core.cascade.leave_one_out import LeaveOneOut
from core.cascade.logistic import fit_logistic, sigmoid, softmax
from core.evaluation.calibration import flat_cues
from core.evaluation.cross_validation import CrossValidation
from core.features.kernels import Vectors
from core.hierarchy.graph import ClassSet
from core.model.fit import Fit
from core.runtime.arrays import Floats, Ints, Mask, blocks
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

Ranking = LeaveOneOut
"""The best few classes of each image, with their scores."""

_LEAST_ANSWERS = 20
_LEAST_CONFIDENCE = 0.5  # However good the others are, such an answer is not hidden among them.


def ranked(fit: Fit, images: Vectors, progress: Progress, values: Floats | None = None) -> Ranking:
    """The flat classifier on many images at once. `values` are their kernel values, if known."""
    samples, scorers = fit.samples, fit.flat.scorers
    plain = samples.linear and not len(samples.landmarks)
    shape = len(scorers.bias), len(samples.labels)
    support = csr_array((scorers.weights, scorers.columns, scorers.starts), shape=shape)

    def some(block: slice) -> Ranking:
        progress.report("Classifying", block.start, images.n)
        own = images.take(block)
        if plain:
            shared = own.reals
        else:
            shared = (
                samples.queries(own, progress.quiet()).given if values is None else values[block]
            )
        scores = shared @ scorers.dense.T if samples.linear else (support @ shared.T).T
        return Ranking.of(scores + scorers.bias, np.zeros(own.n, np.int64))

    return Ranking.joined([some(block) for block in blocks(images.n, 1_024)])


class AcceptThreshold:
    """All is set on answers to images that were not learned from, and never on the test images."""

    def __init__(
        self, validation: CrossValidation, model_labelled: Mask, progress: Progress
    ) -> None:
        """`model_labelled` images are left out, since the model agrees with its own labels."""
        fit = validation.fit
        labels, self._temperature = fit.samples.labels, fit.flat.left_out.temperature
        known, kept = fit.flat.left_out, ~model_labelled & (np.bincount(labels)[labels] > 1)
        if validation.val or (fit.samples.scenes is not None and not model_labelled.any()):
            folds = list(validation.folds(3_000, progress))
            if folds:
                parts = [ranked(fold.fit, fold.vectors, progress.quiet()) for fold in folds]
                known, labels = Ranking.joined(parts), np.concatenate([f.truth for f in folds])
                kept = np.ones(len(labels), bool)
        self._truth = labels[kept]
        self._known = Ranking(self._truth, known.classes[kept], known.scores[kept], known.own[kept])
        self._n_classes = fit.samples.n_classes
        self._coefficients = np.array([1.0, 0, 0, 0, 0])
        if len(self._truth) >= _LEAST_ANSWERS:
            cues = flat_cues(self._known.scores, self._temperature)
            self._coefficients = fit_logistic(cues, self._known.labels == self._truth, penalty=0.5)

    def confidence(self, answers: Ranking) -> Floats:
        """For each, the probability that its first class is right."""
        return np.asarray(
            sigmoid(flat_cues(answers.scores, self._temperature) @ self._coefficients)
        )

    def threshold(self, sure: float) -> float:
        """The confidence from which answers were right that often; infinite if there is none."""
        check_sure(sure)
        right = self._known.labels == self._truth
        return max(_least_for(sure, self._known_confidence, right), _LEAST_CONFIDENCE)

    def groups(self, answers: Ranking, nodes: Sequence[ClassSet], sure: float) -> Ints:
        """For each, the smallest of `nodes` that is sure enough to hold its class, or -1.

        After Deng et al. (2012). The bar rises from `sure` until it holds for the known answers
        that were in doubt.
        """
        if not nodes:
            return np.full(len(answers.classes), -1)
        order = np.argsort([len(node) for node in nodes], kind="stable")
        sizes = [len(nodes[node]) for node in order]
        inside = csr_array(
            (
                np.ones(sum(sizes)),
                np.concatenate([nodes[n] for n in order]),
                np.cumsum([0, *sizes]),
            ),
            shape=(len(nodes), self._n_classes),
        )
        doubtful = np.flatnonzero(self._known_confidence < self.threshold(sure))[:2_000]
        masses, truth = self._masses(self._known, doubtful, inside), self._truth[doubtful]
        for bar in 1 - (1 - sure) * 0.5 ** np.arange(8):
            chosen = _first(masses >= bar)
            named = chosen >= 0
            if not named.any() or inside[chosen[named], truth[named]].mean() >= sure:
                break
        everyone = np.arange(len(answers.classes))
        found = [
            _first(self._masses(answers, everyone[block], inside) >= bar)
            for block in blocks(len(everyone), 512)
        ]
        chosen = np.concatenate([*found, everyone[:0]])
        return np.where(chosen >= 0, order[chosen], -1)

    @cached_property
    def _known_confidence(self) -> Floats:
        return self.confidence(self._known)

    def _masses(self, answers: Ranking, rows: Ints, inside: csr_array) -> Floats:
        """The first class has its confidence, and the others share what that leaves."""
        sure = self.confidence(answers)[rows, None]
        rest = softmax(answers.scores[rows, 1:] / self._temperature) * (1 - sure)
        shares = np.zeros((len(rows), self._n_classes))
        np.put_along_axis(shares, answers.classes[rows], np.hstack([sure, rest]), axis=1)
        return np.asarray(inside @ shares.T).T


def check_sure(sure: float) -> None:
    if not 0 < sure < 1:
        raise Refusal(f"--sure lies between 0 and 1, as 0.98 does, and {sure:g} does not.")


def _least_for(sure: float, confidence: Floats, right: Mask) -> float:
    """One mistake is counted in advance, so that a few lucky answers promise little."""
    order = np.argsort(-confidence, kind="stable")
    enough = np.flatnonzero(np.cumsum(right[order]) >= sure * (np.arange(len(order)) + 2))
    return float(confidence[order[enough[-1]]]) if len(enough) else np.inf


def _first(passes: Mask) -> Ints:
    return np.where(passes.any(axis=1), passes.argmax(axis=1), -1)
