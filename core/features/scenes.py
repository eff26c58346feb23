"""Holding training images out a scene at a time, so that none is judged by its own twins."""

import numpy as np

from core.runtime.arrays import Ints, Mask


def held_out(labels: Ints, scenes: Ints, fold: int, folds: int, seed: int) -> Mask:
    """One of `folds` parts, with each class's scenes dealt out in turn. No class is lost whole."""
    _, first, scene = np.unique(scenes, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), labels[first]))
    out: Mask = (np.argsort(order) % folds == fold)[scene]
    kept = np.bincount(labels[~out], minlength=labels.max() + 1) > 0
    return out & kept[labels]
