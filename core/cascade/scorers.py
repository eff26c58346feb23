"""Trained classifiers as plain arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.runtime.arrays import Array, Floats, Ints

_NONE = np.empty(0, np.float32)
NO_COLUMNS = np.empty(0, np.int32)


class Scorer(NamedTuple):
    """One binary classifier: bias + dense · (shared values) + weights · (kernel values).

    The shared values are those that a whole cascade reads: the kernel values of its landmarks,
    or the coordinates of the vector itself. `columns` are this classifier's own support vectors.
    """

    bias: float
    dense: Floats = _NONE
    columns: Ints = NO_COLUMNS
    weights: Floats = _NONE

    def shifted(self, offset: float) -> "Scorer":
        return self._replace(bias=self.bias + offset)


class Scorers(NamedTuple):
    """Many scorers, packed for the compiled descent. Row i's columns are starts[i]:starts[i+1]."""

    bias: Array
    dense: Array
    starts: Array
    columns: Array
    weights: Array


def pack(scorers: Sequence[Scorer]) -> Scorers:
    width = len(scorers[0].dense) if scorers else 0
    return Scorers(
        bias=np.array([scorer.bias for scorer in scorers], np.float32),
        dense=np.array([s.dense for s in scorers], np.float32).reshape(len(scorers), width),
        starts=np.cumsum([0, *(len(scorer.columns) for scorer in scorers)], dtype=np.int64),
        columns=np.concatenate([NO_COLUMNS, *(s.columns for s in scorers)], dtype=np.int32),
        weights=np.concatenate([_NONE, *(s.weights for s in scorers)], dtype=np.float32),
    )


def unpack(scorers: Scorers, row: int) -> Scorer:
    own = slice(scorers.starts[row], scorers.starts[row + 1])
    bias = float(scorers.bias[row])
    return Scorer(bias, scorers.dense[row], scorers.columns[own], scorers.weights[own])
