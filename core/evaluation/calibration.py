"""Confidence that means what it says: of the answers given 80%, about four in five are right."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array, Floats, Ints, Mask
from core.cascade.descent import Cascade, Descent
from core.evaluation.leave_one_out import TOP, LeaveOneOut
from core.evaluation.rehearsal import Rehearsal
from core.logistic import fit_logistic, sigmoid, softmax
from core.progress import Progress
from core.settings import FLAT, Choice

N_CUES = 5
_ENOUGH = 1_000


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    """For the cascade's branches."""
    coefficients: Floats
    """Of the log odds that an answer is right, one for each of its `_cues`."""

    def confidence(self, descent: Descent, temperature: float) -> float:
        return float(sigmoid(_cues_of(descent, temperature) @ self.coefficients))


def calibrate(choice: Choice, rehearsal: Rehearsal, progress: Progress) -> Calibration:
    """Fit on what the same choice does with images that it was not trained on."""
    left_out = rehearsal.fit.flat.left_out
    if (choice == FLAT or choice.depth == 0) and not rehearsal.val:
        return _from_leave_one_out(left_out)
    plain = choice.method != "hedged"  # A hedged cascade's margins are log odds already.
    sharpness = _sharpness(choice, rehearsal, progress) if plain else 1.0
    cues, right = [], []
    for _, descent, truth in _descents(choice, sharpness, rehearsal, progress):
        cues.append(_cues_of(descent, left_out.temperature))
        right.append(descent.label == truth)
    if not cues:  # Every class has a single image.
        return _from_leave_one_out(left_out)
    return Calibration(sharpness, fit_logistic(np.array(cues), np.array(right), penalty=0.5))


def _from_leave_one_out(left_out: LeaveOneOut) -> Calibration:
    cues = np.array(
        [_cues(scores, 1.0, left_out.temperature) for scores in left_out.scores[:5_000]]
    )
    right = (left_out.labels == left_out.truth)[:5_000]
    return Calibration(1.0, fit_logistic(cues, right, penalty=0.5))


def _descents(
    choice: Choice, sharpness: float, rehearsal: Rehearsal, progress: Progress
) -> Iterator[tuple[Cascade, Descent, int]]:
    for trial in rehearsal.trials(_ENOUGH, progress):
        progress.report("Calibrating the confidence")
        cascade = replace(trial.fit.cascade(choice, progress.quiet()), sharpness=sharpness)
        queries = trial.queries(progress.quiet())
        for row in range(0, queries.n, queries.n // (2 * _ENOUGH) + 1):
            progress.check()
            yield (
                cascade,
                cascade.descend(trial.fit.samples.basis, queries, row),
                int(trial.truth[row]),
            )


def _sharpness(choice: Choice, rehearsal: Rehearsal, progress: Progress) -> float:
    """The factor on a margin that gives the odds of the branch keeping the image's class."""
    margins, kept = [], []
    for cascade, descent, truth in _descents(choice, 1.0, rehearsal, progress):
        for step in descent.steps:
            if truth in cascade.hierarchy.sets[step.node]:
                margins.append([step.margin])
                kept.append(truth in cascade.hierarchy.sets[step.child])
    if not margins:
        return 1.0
    return max(float(fit_logistic(np.array(margins), np.array(kept))[0]), 0.1)


def _cues_of(descent: Descent, temperature: float) -> Floats:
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
