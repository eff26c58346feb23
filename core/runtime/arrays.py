"""Names for the kinds of array that pass between stages."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.runtime.imports import IMPORTING

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def members(labels: Ints, n_classes: int) -> list[Ints]:
    """The positions of each class's samples, in order."""
    order = np.argsort(labels, kind="stable")
    return list(np.split(order, np.cumsum(np.bincount(labels, minlength=n_classes))[:-1]))


def class_means(values: Array, labels: Ints, n_classes: int) -> Floats:
    """The mean of `values`, shape (n, ...), over each class: shape (n_classes, ...)."""
    empty = np.zeros(values.shape[1:])
    rows = members(labels, n_classes)
    return np.array([values[own].mean(axis=0) if len(own) else empty for own in rows])


def blocks(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(length)`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def groups_by_size(numbers: Ints, most: int = 512) -> Iterator[Ints]:
    """The positions that share a number, a group to a row, in stacks of about `most` positions."""
    order = np.argsort(numbers, kind="stable")
    _, starts, sizes = np.unique(numbers[order], return_index=True, return_counts=True)
    for size in np.unique(sizes).tolist():
        stack = order[starts[sizes == size, None] + np.arange(size)]
        yield from (stack[block] for block in blocks(len(stack), max(most // size, 1)))


def main_axes(rows: Floats, scale: float = 0.0) -> tuple[Floats, Floats]:
    """The sums of squares of a few wide rows along their axes, largest first, and those as columns.

    An axis is left out if its sum is only rounding, beside the largest or beside `scale`. This
    takes a fraction of an SVD's time.
    """
    rows = np.asarray(rows, np.float64)
    squares, mixes = np.linalg.eigh(rows @ rows.T)
    kept = np.flatnonzero(squares > 1e-12 * max(squares[-1], scale))[::-1]
    return squares[kept], rows.T @ (mixes[:, kept] / np.sqrt(squares[kept]))


def components(count: int, links: Sequence[tuple[int, int]] | Ints) -> Ints:
    """For each of `count` things, a number that those which are linked share."""
    if not len(links):
        return np.arange(count)
    with IMPORTING:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
