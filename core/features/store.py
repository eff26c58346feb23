"""The vectors of a collection's items: those that have been described so far."""

import threading
from collections.abc import Callable

import numpy as np

from core.features.kernels import Vectors
from core.runtime.arrays import Ints


class Features:
    """Vectors by row. They are loaded when first needed, and a row is filled in only once."""

    def __init__(self, rows: Ints, load: Callable[[], Vectors]) -> None:
        """`rows` rise, and `load` gives a vector for each."""
        self.rows = rows
        self._vectors: Vectors | Callable[[], Vectors] = load
        self._lock = threading.RLock()

    def copy(self) -> "Features":
        """For a collection that is to have rows of its own after these."""
        rows, vectors = self.all()
        return Features(rows, lambda: vectors)

    def missing(self, rows: Ints) -> Ints:
        return np.setdiff1d(rows, self.rows)

    def take(self, rows: Ints) -> Vectors:
        known, vectors = self.all()
        places = np.searchsorted(known, rows)
        if places.max(initial=-1) >= len(known) or (known[places] != rows).any():
            raise LookupError("Some of these items have not been described.")
        return vectors.take(places)

    def all(self) -> tuple[Ints, Vectors]:
        with self._lock:
            if not isinstance(self._vectors, Vectors):
                self._vectors = self._vectors()
            return self.rows, self._vectors

    def add(self, rows: Ints, vectors: Vectors) -> None:
        with self._lock:
            known, old = self.all()
            self.rows, order = np.unique(np.concatenate([known, rows]), return_index=True)
            self._vectors = Vectors(*map(np.concatenate, zip(old, vectors, strict=True))).take(
                order
            )
