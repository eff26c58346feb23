"""Visual words: learning them from descriptors, and finding a descriptor's word."""

import warnings
from functools import partial

import numpy as np

from core.runtime.arrays import Floats, Ints, blocks
from core.runtime.imports import IMPORTING
from core.runtime.parallel import each, one_blas_thread
from core.runtime.progress import Progress

_STAGE = "Learning the vocabulary"
_AT_ONCE = 2048  # Descriptors. The scores of more would leave the processor's cache.

# A vocabulary is a table of shape (words, features + 1). A descriptor's word is the row whose
# linear function of the descriptor's features is greatest; the last column is its constant.
# The features are the descriptor for k-means, and it and its square for a Gaussian mixture.


def assign(vocabulary: Floats, descriptors: Floats) -> Ints:
    """The word of each of the descriptors, shape (n, d)."""
    if vocabulary.shape[1] > descriptors.shape[1] + 1:
        descriptors = np.hstack([descriptors, descriptors**2])
    weights, constants = vocabulary[:, :-1].T, np.ascontiguousarray(vocabulary[:, -1])
    words = np.empty(len(descriptors), np.int64)
    for block in blocks(len(descriptors), _AT_ONCE):
        scores = descriptors[block] @ weights
        scores += constants
        scores.argmax(axis=1, out=words[block])
    return words


def kmeans(descriptors: Floats, words: int, seed: int, progress: Progress) -> Floats:
    """Lloyd's algorithm from random descriptors.

    scikit-learn's cannot be cancelled, and its result varies with its number of threads.
    """
    return _nearest(_centres(descriptors, words, seed, progress))


def _centres(descriptors: Floats, words: int, seed: int, progress: Progress) -> Floats:
    with IMPORTING:
        from scipy.sparse import csr_array

    shuffled = descriptors[np.random.default_rng(seed).permutation(len(descriptors))[: 8 * words]]
    _, first = np.unique(shuffled @ np.cos(np.arange(shuffled.shape[1])), return_index=True)
    centres = shuffled[np.sort(first)[:words]]
    pieces = [descriptors[block] for block in blocks(len(descriptors), _AT_ONCE)]
    rounds = 20 if words <= 1000 else 8
    for done in range(rounds):
        progress.report(_STAGE, done, rounds)
        found = each(partial(assign, _nearest(centres)), pieces, progress.quiet(), _STAGE)
        word, n = np.concatenate(found), len(descriptors)
        membership = csr_array((np.ones(n, np.float32), (word, np.arange(n))), (len(centres), n))
        sizes = membership.sum(axis=1)
        centres[sizes > 0] = (membership @ descriptors)[sizes > 0] / sizes[sizes > 0, None]
    return centres


def _nearest(centres: Floats) -> Floats:
    return np.column_stack([centres, -0.5 * (centres**2).sum(axis=1)]).astype(np.float32)


def gaussian_mixture(descriptors: Floats, words: int, seed: int, progress: Progress) -> Floats:
    """Diagonal Gaussians fitted to 10,000 random descriptors (Griffin and Perona, 2.2)."""
    with IMPORTING:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

    some = descriptors[np.random.default_rng(seed).permutation(len(descriptors))[:10_000]]
    centres = _centres(some, words, seed, progress)
    mixture = GaussianMixture(
        len(centres),
        covariance_type="diag",
        reg_covar=1e-3,
        means_init=centres,
        precisions_init=np.full(centres.shape, 1 / (some.var() + 1e-3)),
        init_params="random_from_data",
        max_iter=2,
        warm_start=True,
        random_state=seed % 2**32,
    )
    with warnings.catch_warnings(), one_blas_thread():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Short runs, to allow cancelling.
        for done in range(10):
            progress.report(_STAGE, done, 10)
            mixture.fit(some.astype(np.float64))
    means, precisions = mixture.means_, mixture.precisions_
    constant = np.log(mixture.weights_) + (np.log(precisions) - means**2 * precisions).sum(1) / 2
    return np.column_stack([means * precisions, -precisions / 2, constant]).astype(np.float32)
