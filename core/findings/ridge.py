"""What the other images say of each image's class, by kernel ridge regression.

The kernel is taken against a fixed number of landmarks (Nyström's method), so time grows with the
number of images and memory hardly does. Leaving images out is exact, and needs no refitting.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax

from core.runtime.arrays import Floats, Ints, Mask, blocks, members
from core.runtime.progress import Progress

_LANDMARKS = 1_500
_BLOCK = 1_024
_TUNING = 5  # Blocks on which the penalty is chosen.
_PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10, 30)
_STRAY = 0.05  # The share of labels that may be anything, so that a few do not blunt the scores.
_STAGE = "Checking labels"


class Verdicts(NamedTuple):
    rivals: Ints
    """For each image, the likeliest class other than its own."""
    suspicion: Floats
    """The probability that the image is not of its own class."""
    outvoted: Mask
    """Whether the rival is the likelier of the two."""


def verdicts(points: Floats, labels: Ints, scenes: Ints, progress: Progress) -> Verdicts:
    """Judge each image without the labels of its scene. `labels` count from 0, with no gaps."""
    random, sizes = np.random.default_rng(0), np.bincount(labels)
    landmarks = points[random.permutation(len(points))[:_LANDMARKS]]
    width = 2 * float(landmarks.var(axis=0).sum()) or 1.0
    # Without weights a large class draws in the images of a small one.
    weights = (sizes.mean() / sizes[labels])[:, None].astype(np.float32) ** 0.25

    def kernel(some: Floats) -> Floats:
        squares = (some**2).sum(axis=1)[:, None] + (landmarks**2).sum(axis=1)
        return np.asarray(np.exp((2 * some @ landmarks.T - squares) / width))

    def targets(rows: Ints) -> Floats:
        return np.asarray((labels[rows, None] == np.arange(len(sizes))) * weights[rows])

    progress.report(_STAGE)
    values, axes = np.linalg.eigh(kernel(landmarks))
    kept = values > max(1e-6 * values[-1], 1e-4)
    whitening = axes[:, kept] / np.sqrt(values[kept])
    batches = _batches(scenes, random)
    gram, moments = np.zeros((kept.sum(),) * 2), np.zeros((kept.sum(), len(sizes)))
    for done, (rows, _) in enumerate(batches):
        progress.report(_STAGE, done, 2 * len(batches))
        features = weights[rows] * kernel(points[rows]) @ whitening
        gram += features.T @ features
        moments += features.T @ targets(rows)
    spectrum, rotation = np.linalg.eigh(gram)
    basis, moments = whitening @ rotation.astype(np.float32), rotation.T @ moments

    def left_out(batch: tuple[Ints, list[slice]], penalties: tuple[float, ...]) -> list[Floats]:
        """The residuals of a scene S that is left out are (I - H_SS)⁻¹ times those of the fit."""
        rows, shared = batch
        features, wanted, scores = weights[rows] * kernel(points[rows]) @ basis, targets(rows), []
        for penalty in penalties:
            progress.check()
            shrunk = features / (spectrum + penalty).astype(np.float32)
            fitted = wanted - shrunk @ moments.astype(np.float32)
            residuals = fitted / (1 - np.einsum("ij,ij->i", shrunk, features))[:, None]
            for scene in shared:
                hat = shrunk[scene] @ features[scene].T
                residuals[scene] = np.linalg.solve(np.eye(len(hat)) - hat, fitted[scene])
            scores.append((wanted - residuals) / weights[rows])
        return scores

    truth = labels[np.concatenate([rows for rows, _ in batches[:_TUNING]])]
    trials = zip(*(left_out(batch, _PENALTIES) for batch in batches[:_TUNING]), strict=True)
    fits = [_calibrated(np.concatenate(scores), truth) for scores in trials]
    (_, sharpness), penalty = min(zip(fits, _PENALTIES, strict=True))

    found = Verdicts(*(np.empty(len(labels), kind) for kind in (np.int64, float, bool)))
    for done, batch in enumerate(batches, len(batches)):
        progress.report(_STAGE, done, 2 * len(batches))
        rows, scores = batch[0], left_out(batch, (penalty,))[0].astype(float)
        own, chances = (np.arange(len(rows)), labels[rows]), softmax(sharpness * scores, axis=1)
        found.suspicion[rows] = 1 - chances[own]
        found.outvoted[rows] = chances.max(axis=1) > chances[own]
        chances[own] = -1
        found.rivals[rows] = chances.argmax(axis=1)
    return found


def _batches(scenes: Ints, random: np.random.Generator) -> list[tuple[Ints, list[slice]]]:
    """Whole scenes in random order, and where those of several images lie in their batch.

    A scene of more than a block is left out a block at a time.
    """
    every = members(scenes, int(scenes.max()) + 1)
    batches: list[tuple[list[int], list[slice]]] = [([], [])]
    for scene in (every[number] for number in random.permutation(len(every))):
        for piece in (scene[block] for block in blocks(len(scene), _BLOCK)):
            if len(batches[-1][0]) >= _BLOCK:
                batches.append(([], []))
            rows, shared = batches[-1]
            if len(piece) > 1:
                shared.append(slice(len(rows), len(rows) + len(piece)))
            rows.extend(piece.tolist())
    return [(np.array(rows), shared) for rows, shared in batches]


def _calibrated(scores: Floats, truth: Ints) -> tuple[float, float]:
    """The least log loss of softmax(factor × scores), and the factor that gives it."""
    gaps = scores - scores[np.arange(len(truth)), truth, None]

    def loss(power: float) -> float:
        own = np.exp(-logsumexp(np.exp(power) * gaps, axis=1))
        return float(-np.log((1 - _STRAY) * own + _STRAY / scores.shape[1]).mean())

    best = minimize_scalar(loss, bounds=(-1, 5), options={"xatol": 0.02})
    return float(best.fun), float(np.exp(best.x))
