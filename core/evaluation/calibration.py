"""Confidence that means what it says: of the answers given 80%, about four in five are right."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from core.cascade.descent import Cascade, Descent
from core.cascade.leave_one_out import ENOUGH_ANSWERS, TOP, Ranking
from core.cascade.logistic import fit_logistic
from core.evaluation.cross_validation import CrossValidation
from core.evaluation.evidence import Evidence, one_a_scene
from core.model.methods import method_named
from core.runtime.arrays import Array, Floats, Ints, Mask
from core.runtime.progress import Progress
from core.settings import Choice

N_CUES = 5
_ENOUGH = 1_000
STRAY = 0.01
"""The share of people's labels that are taken to be wrong."""
_ROUNDS = 8
_UNTRIED = 0.25, 0, 0, 0, 0  # With nothing to fit on: the answers keep their order, up to 91%.


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    """For the cascade's branches."""
    coefficients: Floats
    """Of the log odds that an answer is right, one for each of its `_cues`."""

    def confidence(self, descent: Descent, temperature: float) -> float:
        return float(expit(_cues_of(descent, temperature) @ self.coefficients))

    def of_flat(self, answers: Ranking, temperature: float) -> Floats:
        """`confidence`, for many answers of the flat classifier."""
        return np.asarray(expit(_flat_cues(answers.scores, temperature) @ self.coefficients))


def calibrate(
    choice: Choice, known: Evidence, validation: CrossValidation, progress: Progress
) -> Calibration:
    """Fit on what the same choice does with images that it was not trained on.

    For the flat classifier those answers are `known`. Any other is tried on the folds.
    """
    temperature = validation.fit.temperature
    if not validation.fit.answers_as_flat(choice):
        odds = method_named(choice.method).hedges
        sharpness = 1.0 if odds else _sharpness(choice, validation, progress)
        tried = [
            (_cues_of(descent, temperature), descent.label == truth, scene)
            for _, descent, truth, scene in _descents(choice, sharpness, validation, progress)
        ]
        if tried:
            return Calibration(sharpness, _fitted(*map(np.array, zip(*tried, strict=True))))
    if len(known.answers) < ENOUGH_ANSWERS:
        return Calibration(1.0, np.array(_UNTRIED))
    cues = _flat_cues(known.answers.scores, temperature)
    return Calibration(1.0, _fitted(cues, known.answers.right, known.scenes))


def _fitted(cues: Floats, right: Mask, scenes: Ints) -> Floats:
    """A sure answer that seems wrong may be a wrong label, and counts for that much less."""
    weights = one_a_scene(scenes)
    weights, shares = weights / weights.mean(), np.ones(len(right))
    for _ in range(_ROUNDS):
        coefficients = fit_logistic(cues, right, weights * shares, penalty=0.5)
        wrong = expit(-cues @ coefficients)
        shares = np.where(right, 1, wrong / (wrong + STRAY * (1 - wrong)))
    return coefficients


def _descents(
    choice: Choice, sharpness: float, validation: CrossValidation, progress: Progress
) -> Iterator[tuple[Cascade, Descent, int, int]]:
    """Each with its image's class and scene."""
    for fold in validation.folds(_ENOUGH, progress):
        progress.report("Calibrating the confidence")
        staged = fold.fit.staged(choice, progress.quiet()).sharpened(sharpness)
        queries = fold.queries(progress.quiet())
        for row in range(0, queries.n, queries.n // (2 * _ENOUGH) + 1):
            progress.check()
            descent = staged.descend(fold.fit.samples.basis, queries, row)
            yield staged.cascade, descent, int(fold.truth[row]), int(fold.scenes[row])


def _sharpness(choice: Choice, validation: CrossValidation, progress: Progress) -> float:
    """The factor on a margin that gives the odds of the branch keeping the image's class."""
    margins, kept = [], []
    for cascade, descent, truth, _ in _descents(choice, 1.0, validation, progress):
        for step in descent.steps:
            if truth in cascade.hierarchy.sets[step.node]:
                margins.append([step.margin])
                kept.append(truth in cascade.hierarchy.sets[step.child])
    if not margins:
        return 1.0
    return max(float(fit_logistic(np.array(margins), np.array(kept))[0]), 0.1)


def _flat_cues(scores: Floats, temperature: float) -> Floats:
    """`_cues` for many answers of the flat classifier, from their best scores: shape (n, any)."""
    lead = np.clip(softmax(scores.astype(float) / temperature, axis=1)[:, 0], 1e-4, 1 - 1e-4)
    cues = np.zeros((len(scores), N_CUES))
    cues[:, 0], cues[:, -1] = np.log(lead / (1 - lead)), 1
    cues[:, 1] = np.clip(np.nan_to_num(scores[:, 0]) / temperature, -30, 30)
    return cues


def _cues_of(descent: Descent, temperature: float) -> Floats:
    if descent.scores is not None:
        return _cues(np.sort(descent.scores)[: -TOP - 1 : -1], 1.0, temperature)
    ranked = descent.ranked
    return _cues(ranked[:TOP, 1], ranked[0, 3], temperature)


def _cues(scores: Array, reach: float, temperature: float) -> Floats:
    """The winner's lead over the others reached, its own score, and how sure its path was."""
    lead = _log_odds(softmax(scores / temperature)[0]) if len(scores) > 1 else 0
    score = np.clip(np.nan_to_num(scores[0]) / temperature, -30, 30)
    return np.array([lead, score, _log_odds(reach) if reach < 1 else 0, len(scores) == 1, 1])


def _log_odds(probability: float) -> float:
    probability = min(max(float(probability), 1e-4), 1 - 1e-4)
    return float(np.log(probability / (1 - probability)))


def calibration_error(confidences: Floats, right: Mask, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over equal bins."""
    which: Ints = np.minimum((confidences * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, weights=confidences - right)).sum() / len(right))
