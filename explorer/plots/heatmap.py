"""What the confusion heatmap shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from core.evaluation.confusion import Confusion
from core.hierarchy.graph import ClassSet
from core.project.naming import Name
from core.runtime.arrays import Array, Floats, Ints

FAINTEST = 20
"""The level, out of 255, at which a cell with any images can be told from an empty one."""

_MOST_RUNS = 12


@dataclass(frozen=True, eq=False)
class Heatmap:
    """Each line of the matrix is a group of classes: one class, or all those of a folded node."""

    confusion: Confusion
    groups: Sequence[ClassSet]
    names: Sequence[str]
    blocks: Sequence[int] = ()
    """The lines at which the taxonomy's rows begin."""
    diagonal: bool = True
    rates: bool = True
    logarithmic: bool = False
    block_names: Sequence[Name | str] = ()
    """A plain string is examples, for a block with no name."""

    @cached_property
    def line_of(self) -> Ints:
        """By class; -1 for one that is not shown."""
        lines = np.full(self.confusion.n_classes, -1)
        lines[[label for group in self.groups for label in group]] = np.repeat(
            np.arange(len(self.groups)), [len(g) for g in self.groups]
        )
        return lines

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Floats]:
        """The row, column and value of each cell that has images."""
        n, confusion = len(self.groups), self.confusion
        truth, predicted = self.line_of[confusion.truth], self.line_of[confusion.predicted]
        sizes = np.bincount(truth[truth >= 0], minlength=n)
        shown = (truth >= 0) & (predicted >= 0) & (self.diagonal | (truth != predicted))
        codes, counts = np.unique(truth[shown] * n + predicted[shown], return_counts=True)
        return codes // n, codes % n, counts / (sizes[codes // n] if self.rates else 1)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        values = self.cells[2]
        return (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)

    def looks_like(self, other: "Heatmap") -> bool:
        outward = attrgetter("groups", "names", "blocks", "block_names", "rates", "logarithmic")
        return outward(self) == outward(other) and all(map(np.array_equal, self.cells, other.cells))

    def reading(self, row: int, column: int) -> str:
        """What a cell says, in words."""
        count = len(self.confusion.images(self.groups[row], self.groups[column]))
        total = int(self.confusion.sizes[list(self.groups[row])].sum())
        what = "right" if row == column else f"taken for {self.names[column]}"
        return f"{self.names[row]}: {count} of {total} ({count / max(total, 1):.0%}) {what}"

    def format(self, value: float) -> str:
        return f"{value:.0%}" if self.rates else f"{value:.0f}"

    def shade(self, values: Array) -> Floats:
        """Where values lie along the colour bar, from 0 to 1."""
        low, high = self.extremes
        if self.logarithmic:
            return np.asarray(np.log1p(values / (low / 2)) / np.log1p(high / (low / 2)))
        return np.asarray(values / high)

    def levels(self, rows: range, columns: range) -> Array:
        """The colours of a part of the matrix, from 0 to 255, shape (len(rows), len(columns)).

        The cells within one step are pooled by their maximum. Their mean, which pyqtgraph's
        downsampling takes, would erase a long diagonal.
        """
        row, column, values = self.cells
        y, x = (row - rows.start) // rows.step, (column - columns.start) // columns.step
        seen = (y >= 0) & (y < len(rows)) & (x >= 0) & (x < len(columns))
        levels = np.ceil(FAINTEST + (255 - FAINTEST) * self.shade(values[seen])).clip(0, 255)
        grid = np.zeros((len(rows), len(columns)), np.uint8)
        np.maximum.at(grid, (y[seen], x[seen]), levels.astype(np.uint8))
        return grid

    def runs(self, classes: ClassSet) -> list[tuple[int, int]]:
        """The stretches of lines that hold the classes; one over all if they are too many."""
        if not classes:
            return []
        lines = self.line_of[list(classes)]
        lines = np.unique(lines[lines >= 0])
        runs = [run for run in np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1) if len(run)]
        return [(int(r[0]), int(r[-1]) + 1) for r in (runs if len(runs) <= _MOST_RUNS else [lines])]
