"""The parts of `hedged`: branches that know how sure they are, and classifiers that rest on little.

All branch classifiers read one shared set of landmark images, so a second path costs no further
kernel evaluations. A class's classifier adds only its own images and its nearest rivals.
"""

from dataclasses import replace

import numpy as np

from core.cascade.descent import StopRule
from core.cascade.leave_one_out import Ranking
from core.cascade.linear import LinearTrainer, nystroem
from core.cascade.logistic import fit_logistic
from core.cascade.scorers import Scorer
from core.cascade.svm import KernelTrainer
from core.runtime.arrays import Floats, Ints
from core.runtime.progress import Progress

# These were chosen by cross-validation within the training images of Caltech-101 and Omniglot.
_LEAST_THRESHOLD = 5e-4  # Projects store α, so a change here would change their answers.
_MOST_LANDMARKS = 600
_MOST_WITH_ALL_IMAGES = 1_600
_RULE = 0.7, False
_RIVALS = 5
_RIDGE = 0.05
_OWN_WEIGHT = 3.0


def doubt(alpha: float, odds: tuple[float, float]) -> StopRule:
    """α sets the threshold, on a log scale up to 1."""
    return StopRule(_LEAST_THRESHOLD ** (1 - alpha), *odds)


def odds_of_a_score(left_out: Ranking) -> tuple[float, float]:
    """The slope and intercept of the log odds that a class with some score is the right one.

    They are fitted on each image's best few classes, which are those that a descent tends to reach.
    """
    scores = left_out.scores[:20_000, :5]
    right = left_out.classes[:20_000, :5] == left_out.truth[:20_000, None]
    features = np.column_stack([scores.ravel(), np.ones(scores.size)])
    slope, intercept = fit_logistic(features, right.ravel())
    return max(float(slope), 0.0), float(intercept)


def choose_landmarks(trainer: KernelTrainer, fraction: float) -> Ints:
    """The same share of every class, at random. A greedy choice does no better."""
    most = _MOST_WITH_ALL_IMAGES if fraction == 1 else _MOST_LANDMARKS
    n, place = len(trainer.labels), trainer.rank / trainer.sizes[trainer.labels]
    return np.sort(np.argsort(place)[: min(max(round(fraction * n), 8), most)])


def on_landmarks(trainer: KernelTrainer, landmarks: Ints, progress: Progress) -> LinearTrainer:
    values = trainer.matrix[landmarks].T
    lift = nystroem(values[landmarks])
    return LinearTrainer(replace(trainer.samples, rule=_RULE), values, lift, progress)


def reduced(trainer: KernelTrainer, landmarks: Ints, label: int, flat: Scorer) -> Scorer:
    """A class's classifier again, on the landmarks, its own images and its heaviest rivals.

    The squared hinge loss is least squares over the images inside the margin. Those of the flat
    classifier are nearly the right ones, so three of Newton's steps are enough.
    """
    heaviest = flat.columns[np.argsort(flat.weights, kind="stable")]
    outside = heaviest[~np.isin(heaviest, landmarks)]
    own = trainer.labels[outside] == label
    extra = np.union1d(np.setdiff1d(trainer.members[label], landmarks), outside[~own][:_RIVALS])
    columns = np.concatenate([landmarks, extra])

    values = trainer.matrix[columns]
    target = np.where(trainer.labels == label, 1.0, -1.0)
    weight = np.where(target > 0, _OWN_WEIGHT, 1.0)
    penalty = 1e-6 * np.eye(len(columns) + 1)
    penalty[:-1, :-1] += _RIDGE * values[:, columns]
    inside: Ints = flat.columns
    for _ in range(3):
        root = np.sqrt(weight[inside])
        design: Floats = np.vstack([values[:, inside], np.ones(len(inside))]) * root
        solution = np.linalg.solve(design @ design.T + penalty, design @ (root * target[inside]))
        inside = np.flatnonzero(target * (solution[:-1] @ values + solution[-1]) < 1)
        if len(np.unique(target[inside])) < 2:
            break
    shared = len(landmarks)
    return Scorer(float(solution[-1]), solution[:shared], extra, solution[shared:-1])
