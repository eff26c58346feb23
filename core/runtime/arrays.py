"""Names for the kinds of array that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
