"""A tree from looks and meaning, which Marszałek and Schmid end by proposing."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from core.hierarchy.cuts import two_means
from core.hierarchy.graph import ClassSet, Hierarchy, Split, by_side
from core.hierarchy.merging import merges
from core.runtime.arrays import Floats
from core.runtime.progress import Progress

_MOST_MERGED = 1_500  # Merging holds a number for each pair, so larger sets are cut by looks first.


class Meaning(NamedTuple):
    """What one source says of the classes' names."""

    vectors: Any
    """A row a class, dense or sparse, of length 1; or 0 where it has nothing to say."""
    chance: float
    """The agreement with looks that names reach when they are codes, or are misread."""
    full: float
    """And that of everyday words."""


def from_terms(terms: Sequence[Collection[Hashable]]) -> Meaning:
    """From the terms that are true of each class. A rare one says more than a common one."""
    numbers: dict[Hashable, int] = {}
    columns = np.array([numbers.setdefault(t, len(numbers)) for own in terms for t in own], int)
    rows = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    weights = np.sqrt(np.log(len(terms) / np.bincount(columns)))[columns]
    lengths = np.sqrt(np.bincount(rows, np.square(weights), len(terms)))
    values = weights / np.maximum(lengths, 1e-9)[rows]
    return Meaning(csr_array((values, (rows, columns)), (len(terms), len(numbers) + 1)), 0.2, 0.5)


def from_text(embeddings: Floats) -> Meaning:
    """From a text model's vector for each class."""
    return Meaning(_directions(embeddings), 0.3, 0.7)


def guided_tree(
    means: Floats, meanings: Sequence[Meaning], weight: float | None, progress: Progress
) -> Hierarchy:
    """Ward's tree of the classes. Without a `weight`, a meaning counts as it agrees with looks."""
    looks, root = _directions(means), tuple(range(len(means)))
    weights = [_weight(looks, meaning) if weight is None else weight for meaning in meanings]
    splits, waiting = dict[ClassSet, Split](), [root]
    while waiting:
        progress.report("Building the hierarchy", len(splits), len(root))
        classes = waiting.pop()
        if len(classes) > _MOST_MERGED:
            splits[classes] = by_side(classes, two_means(looks[list(classes)]))
            waiting += splits[classes][:2]
        elif len(classes) > 1:
            apart = 1 - _cosines(looks, classes)
            for meaning, own in zip(meanings, weights, strict=True):
                apart += own * (1 - _cosines(meaning.vectors, classes))
            splits |= merges(classes, np.sqrt(np.maximum(apart, 0)), "ward")
    return Hierarchy.of(root, splits)


def _weight(looks: Floats, meaning: Meaning) -> float:
    """From the correlation, over pairs of classes, between the two kinds of likeness."""
    some = tuple(range(0, len(looks), len(looks) // _MOST_MERGED + 1))
    pairs = np.triu_indices(len(some), 1)
    seen, meant = (_cosines(vectors, some)[pairs] for vectors in (looks, meaning.vectors))
    if min(seen.std(), meant.std()) < 1e-4:
        return 0.0
    return float(np.interp(np.corrcoef(seen, meant)[0, 1], (meaning.chance, meaning.full), (0, 1)))


def _cosines(vectors: Any, classes: ClassSet) -> Floats:
    own = vectors[list(classes)]
    products = own @ own.T
    return np.asarray(products.toarray() if issparse(products) else products, float)


def _directions(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(lengths, 1e-5 * np.abs(points).max() or 1))
