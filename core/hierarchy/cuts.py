"""Ways of cutting a set in two, shared by several builders."""

import numpy as np

from core.runtime.arrays import Floats, Mask
from core.runtime.imports import IMPORTING

_DENSE = 100  # Up to this size, all eigenvectors cost less than setting up a search for one.


def second_eigenvector(affinity: Floats) -> Floats:
    """The relaxed normalized cut: of D^-½ K D^-½ (Marszałek and Schmid, equations 4 and 5).

    The first eigenvector is known, D^½ 1, so it is taken out and the largest that is left sought.
    """
    with IMPORTING:
        from scipy.sparse.linalg import LinearOperator, eigsh

    n = len(affinity)
    root = np.sqrt(np.maximum(affinity @ np.ones(n, affinity.dtype), 1e-12), dtype=np.float64)
    first = root / np.linalg.norm(root)
    if n <= _DENSE:
        normalised = affinity / np.outer(root, root)
        vector = np.linalg.eigh(normalised - 2 * np.outer(first, first))[1][:, -1]
    else:

        def multiply(v: Floats) -> Floats:
            spread = affinity @ (v / root).astype(affinity.dtype)
            return np.asarray(spread / root - 2 * first * (first @ v))

        start = np.random.default_rng(0).normal(size=n)
        operator = LinearOperator((n, n), multiply, dtype=np.float64)
        vector = eigsh(operator, k=1, which="LA", v0=start, ncv=10, tol=1e-4)[1][:, 0]
    return np.asarray(vector * np.sign(vector[np.abs(vector).argmax()]))


def two_means(points: Floats) -> Mask:
    """2-means of the rows, started from their principal direction, so with no chance in it."""
    centred = points - points.mean(axis=0)
    direction = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(8):
        direction = (centred @ direction) @ centred
        direction /= np.linalg.norm(direction) or 1
    right: Mask = centred @ direction > 0
    for _ in range(30):
        if right.all() or not right.any():
            break
        low, high = centred[~right].mean(axis=0), centred[right].mean(axis=0)
        nearer = centred @ (high - low) > (high @ high - low @ low) / 2
        if np.array_equal(nearer, right):
            break
        right = nearer
    return right


def squared_distances(points: Floats) -> Floats:
    products = (points @ points.T).astype(np.float64)
    lengths = np.diag(products)
    return np.asarray(np.maximum(lengths[:, None] + lengths - 2 * products, 0))


def gaussian_affinity(points: Floats) -> Floats:
    """The extended Gaussian kernel (equation 3), with γ the mean distance."""
    squared = squared_distances(points)
    return np.asarray(np.exp(-squared / (squared.mean() or 1)))
