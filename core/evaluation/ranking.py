"""The flat classifier on many images at once."""

import numpy as np
from scipy.sparse import csr_array

from core.cascade.leave_one_out import Ranking
from core.dataset.dataset import Dataset
from core.features.kernels import Vectors
from core.features.store import Features
from core.model.fit import Fit
from core.runtime.arrays import Floats, Ints, blocks
from core.runtime.progress import Progress


def ranked(
    fit: Fit,
    images: Vectors,
    progress: Progress,
    truth: Ints | None = None,
    values: Floats | None = None,
) -> Ranking:
    """`values` are their kernel values, if known. A class that was not trained counts as none."""
    samples, scorers = fit.samples, fit.flat.scorers
    plain = samples.linear and not len(samples.landmarks)
    shape = len(scorers.bias), len(samples.labels)
    support = csr_array((scorers.weights, scorers.columns, scorers.starts), shape=shape)
    labels = np.full(images.n, -1) if truth is None else np.where(truth < shape[0], truth, -1)

    def some(block: slice) -> Ranking:
        progress.report("Classifying", block.start, images.n)
        own = images.take(block)
        if plain:
            shared = own.reals[:, : samples.kernel.width]
        else:
            shared = (
                samples.queries(own, progress.quiet()).given if values is None else values[block]
            )
        scores = shared @ scorers.dense.T if samples.linear else (support @ shared.T).T
        return Ranking.of(scores + scorers.bias, labels[block])

    nothing = fit.flat.left_out.take(slice(0))
    return Ranking.joined([nothing, *map(some, blocks(images.n, 1_024))])


def unseen(
    fit: Fit,
    dataset: Dataset,
    features: Features,
    rows: Ints,
    progress: Progress,
    values: Floats | None = None,
) -> Ranking:
    """For items of the dataset that `fit` was trained on. One that it learned from is left out."""
    trained = np.isin(rows, dataset.train)
    new, given = rows[~trained], None if values is None else values[~trained]
    parts = [
        fit.flat.left_out.take(np.searchsorted(dataset.train, rows[trained])),
        ranked(fit, features.take(new), progress, dataset.labels[new], given),
    ]
    return Ranking.joined(parts).take(np.argsort(np.argsort(~trained, kind="stable")))
