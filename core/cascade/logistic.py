"""Turning scores into probabilities."""

import numpy as np
from scipy.special import expit

from core.runtime.arrays import Floats, Mask


def fit_logistic(
    features: Floats, outcome: Mask, weights: Floats | None = None, penalty: float = 1e-3
) -> Floats:
    """Coefficients for P(outcome) = sigmoid(features @ coefficients), by Newton's method.

    Platt's softened targets keep them finite when the outcomes are few or perfectly separated.
    """
    weights = np.ones(len(outcome)) if weights is None else weights
    yes, no = outcome.sum(), (~outcome).sum()
    target = np.where(outcome, (yes + 1) / (yes + 2), 1 / (no + 2))
    prior = penalty * np.eye(features.shape[1])
    coefficients = np.zeros(features.shape[1])
    for _ in range(30):
        p = expit(features @ coefficients)
        gradient = features.T @ (weights * (target - p)) - prior @ coefficients
        curvature = (features.T * (weights * p * (1 - p))) @ features + prior
        step = np.linalg.solve(curvature, gradient)
        coefficients += step / max(1, np.abs(features @ step).mean() / 3)  # Never overshoot far.
        if np.abs(step).max() < 1e-2:
            break
    return coefficients
