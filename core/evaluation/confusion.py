"""Confusion matrices, kept as the images behind them, so that any size fits."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from core.hierarchy.graph import ClassSet, Hierarchy
from core.runtime.arrays import Floats, Ints
from core.runtime.metrics import mean_class_accuracy


class Pairs(NamedTuple):
    """Each array has an entry for each pair. A pair is named in its commoner direction."""

    truth: Ints
    taken_for: Ints
    images: Ints
    other_way: Ints
    sizes: Ints
    """The images of both classes."""
    least: Floats
    """The low end of the 95% interval of the share of them that were swapped."""


class Cells(NamedTuple):
    """Those of a matrix that have images."""

    rows: Ints
    columns: Ints
    values: Floats
    step: int = 1
    """The lines that each spans, if they are pooled."""

    def within(self, top: float, left: float, side: float) -> "Cells":
        """Those that reach into a square, which is given in lines."""
        middles = self.step * (np.array([self.rows, self.columns]).T + 0.5) - (top, left)
        seen = (abs(middles - side / 2) < (side + self.step) / 2).all(axis=1)
        return Cells(self.rows[seen], self.columns[seen], self.values[seen], self.step)


@dataclass(frozen=True, eq=False)
class Confusion:
    rows: Ints
    """The images, as rows of the dataset."""
    truth: Ints
    predicted: Ints
    n_classes: int
    held_out: bool
    second: Ints | None = None
    """Each image's second choice. An operating point keeps none for the test images."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Confusion) and all(
            np.array_equal(getattr(self, field.name), getattr(other, field.name))
            for field in fields(self)
        )

    @cached_property
    def second_choices(self) -> "Confusion":
        """As if every image had been given its second choice. It has none where that is unknown."""
        known = slice(0 if self.second is None else None)
        said = self.predicted[known] if self.second is None else self.second
        return Confusion(self.rows[known], self.truth[known], said, self.n_classes, self.held_out)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.truth, minlength=self.n_classes)

    @cached_property
    def accuracy(self) -> float:
        return mean_class_accuracy(self.truth, self.predicted)

    @cached_property
    def class_accuracies(self) -> Floats:
        """NaN for a class with no images here."""
        return self._right_among(self.sizes)

    @cached_property
    def precisions(self) -> Floats:
        """Of the images that were given each class, the share that are of it. NaN if none was."""
        return self._right_among(np.bincount(self.predicted, minlength=self.n_classes))

    @cached_property
    def f1_scores(self) -> Floats:
        given = np.bincount(self.predicted, minlength=self.n_classes)
        return 2 * self._right_among((self.sizes + given) * (self.sizes > 0))

    def _right_among(self, counts: Ints) -> Floats:
        right = np.bincount(self.truth, self.truth == self.predicted, self.n_classes)
        return np.asarray(right / np.where(counts, counts, np.nan))

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Ints]:
        """The sparse matrix: true class, predicted class and count of each cell with images."""
        codes, counts = np.unique(self.truth * self.n_classes + self.predicted, return_counts=True)
        return codes // self.n_classes, codes % self.n_classes, counts

    @cached_property
    def pairs(self) -> "Pairs":
        """The pairs of classes that are taken for each other, the most surely confused first."""
        truth, said, counts = (one[self.cells[0] != self.cells[1]] for one in self.cells)
        codes, mirrored = truth * self.n_classes + said, said * self.n_classes + truth
        places = np.searchsorted(codes, mirrored).clip(max=len(codes) - 1)
        back = np.where(codes[places] == mirrored, counts[places], 0)
        leading = (counts > back) | ((counts == back) & (said > truth))
        truth, said, counts, back = (one[leading] for one in (truth, said, counts, back))
        sizes = self.sizes[truth] + self.sizes[said]
        # Clopper and Pearson's bound. Wilson's is too kind to one or two images. It is slow, and
        # most pairs have the same counts as some other.
        cases, case = np.unique(counts + back + 1j * sizes, return_inverse=True)
        least = betaincinv(cases.real, cases.imag - cases.real + 1, 0.025)[case]
        order = np.argsort(-least, kind="stable")
        return Pairs(*(one[order] for one in (truth, said, counts, back, sizes, least)))

    def swapped(self, one: int, other: int) -> list[int]:
        """The rows of the first class that were taken for the other, and then the other way."""
        return [*self.images([one], [other]).tolist(), *self.images([other], [one]).tolist()]

    def counts(self, group: Ints) -> Ints:
        """The dense matrix between groups of classes; `group` gives each class's, or -1."""
        n = int(group.max()) + 1
        truth, predicted = group[self.truth], group[self.predicted]
        shown = (truth >= 0) & (predicted >= 0)
        return np.bincount(truth[shown] * n + predicted[shown], minlength=n * n).reshape(n, n)

    def pooled(self, line_of: Ints, step: int, right: bool, rates: bool) -> Cells:
        """The `right` answers or else the mistakes, as `rates` of their rows or as counts.

        `line_of` gives each class's line, or -1. Each `step` lines are one, within which a
        mistake still counts as a mistake.
        """
        truth, said, counts = self.cells
        row, column, n = line_of[truth], line_of[said], self.n_classes
        sizes = np.bincount(row[row >= 0] // step, counts[row >= 0], n)
        kept = (row >= 0) & (column >= 0) & ((row == column) == right)
        codes, cell = np.unique(row[kept] // step * n + column[kept] // step, return_inverse=True)
        values = np.bincount(cell, counts[kept]) / (sizes[codes // n] if rates else 1)
        return Cells(codes // n, codes % n, values, step)

    def images(self, truth: Sequence[int], predicted: Sequence[int]) -> Ints:
        """The rows of the images of the first classes that were taken for the second."""
        return self.rows[np.isin(self.truth, truth) & np.isin(self.predicted, predicted)]


def taxonomy_order(hierarchy: Hierarchy, rows: Sequence[ClassSet] = ()) -> list[ClassSet]:
    """The classes in the order of a picture's `rows`, a group for each. A class comes once.

    A postponed class lies with its first row, at the end of it if the next row has it too.
    Within a row, classes follow the hierarchy below it.
    """
    rows = rows or [hierarchy.sets[0]]
    placed: set[int] = set()
    groups = []
    for row, following in zip(rows, [*rows[1:], ()], strict=True):
        later = set(following)
        fresh = [label for label in _leaves(hierarchy, row) if label not in placed]
        placed.update(fresh)
        groups.append(tuple(sorted(fresh, key=later.__contains__)))
    return [group for group in groups if group]


@lru_cache(maxsize=256)  # Each redrawing of the heatmap asks for much the same rows.
def _leaves(hierarchy: Hierarchy, classes: ClassSet) -> tuple[int, ...]:
    if classes not in hierarchy.numbers:
        return classes
    order: dict[int, None] = {}
    stack = [hierarchy.numbers[classes]]
    while stack:
        node = stack.pop()
        if not all(map(order.__contains__, hierarchy.sets[node])):  # Most of a DAG repeats itself.
            children = hierarchy.below(node)
            stack += reversed(children)
            order |= dict.fromkeys(() if children else hierarchy.sets[node])
    return tuple(order)
