"""How many of each class, and of each named group, every batch holds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.curation.count_tree import Node
from core.dataset.metadata import SUBFOLDER
from core.runtime.arrays import Floats, Ints
from core.runtime.table import Cell, Table

COLUMNS = (
    "batch",
    "class",
    "labelled",
    "predicted",
    "estimate",
    "low",
    "high",
    "kind",
    "suggested",
)
_STACKED = 8


class Count(NamedTuple):
    labelled: int
    """By people."""
    predicted: int
    """By the model, among the others."""
    estimate: float
    """Of all of them."""
    low: int
    high: int

    @property
    def interval(self) -> str:
        return f"{self.low:,}–{self.high:,}" if self.low < self.high else f"{self.low:,}"

    def __str__(self) -> str:
        return f"{self.estimate:,.0f}" + f" ({self.interval})" * (self.low < self.high)


class Stack(NamedTuple):
    """One colour of the chart."""

    name: str
    node: int | None
    """None for all the rest."""
    counts: Floats
    """By batch."""


@dataclass(frozen=True, eq=False)
class Counts:
    by: str
    batches: Sequence[str]
    """The column's values. The images that have none are a batch with an empty name."""
    nodes: Sequence[Node]
    """Each class, and then each named group."""
    figures: Floats
    """The fields of `Count`, each of shape (batches, nodes)."""
    rows: Sequence[Ints]
    """Each batch's items."""
    labels: Ints
    """For each item: its label, else the model's suggestion, as a place in `nodes`; or -1."""
    facts: Mapping[str, Sequence[str]]
    """The other metadata that is the same throughout each batch."""
    basis: str
    cautions: Sequence[str]

    @property
    def note(self) -> str:
        return " ".join([*self.cautions, self.basis]).strip()

    @property
    def latest(self) -> int:
        """The batch whose items came last; if there is one, among those that the model labels."""
        guessed = self.figures[1].any(axis=1)
        return max(range(len(self.rows)), key=lambda batch: (guessed[batch], self.rows[batch][-1]))

    def of(self, batch: int, node: int) -> Count:
        labelled, predicted, estimate, low, high = self.figures[:, batch, node].tolist()
        return Count(int(labelled), int(predicted), round(estimate, 1), int(low), int(high))

    def title(self, batch: int) -> str:
        return title_of(self.batches[batch], self.by)

    def images(self, batch: int, node: int) -> Ints:
        rows = self.rows[batch]
        return rows[np.isin(self.labels[rows], self.nodes[node].classes)]

    def present_in(self, batch: int) -> list[int]:
        """The nodes that it seems to hold, in the order of its table."""
        labelled, predicted, estimate = self.figures[:3, batch]
        is_there = (labelled + predicted > 0) | (estimate >= 0.5)
        return [node for node in self._in_order(estimate) if is_there[node]]

    def table(self) -> Table:
        rows: list[Sequence[Cell]] = []
        order = self._in_order(self._shares)
        for batch, name in enumerate(self.batches):
            facts = [cells[batch] for cells in self.facts.values()]
            for place in order:
                node = self.nodes[place]
                kind = node.kind, "yes" if node.suggested else "no"
                rows.append((name, node.name, *self.of(batch, place), *kind, *facts))
        return Table("Counts", (*COLUMNS, *self.facts), rows, self.note)

    def opening(self) -> set[int]:
        """The groups to unfold at first: any that would be most of the chart, or fit in it."""
        opened, shown = set[int](), list(self._children[None])
        while groups := [node for node in shown if node in self._children]:
            largest = max(groups, key=self._shares.__getitem__)
            within = self._children[largest]
            if self._shares[largest] < 0.5 and len(shown) + len(within) > _STACKED + 1:
                break
            shown.remove(largest)
            shown += within
            opened.add(largest)
        return opened

    def stacks(self, opened: Collection[int]) -> list[Stack]:
        """The largest of the nodes that show when these groups are unfolded, and then the rest."""
        shown_as: dict[int | None, int | None] = {None: None}
        sums: dict[int, Floats] = {}
        for node in self._in_order(self._shares):
            folded = shown_as[self.nodes[node].parent]
            shown_as[node] = own = node if folded is None and node not in opened else folded
            if own is not None and self.nodes[node].kind == "class":
                sums[own] = sums.get(own, 0) + self.figures[2, :, node]
        ranked = sorted((n for n in sums if sums[n].any()), key=lambda n: -self._shares[n])
        stacks = [
            Stack(self.nodes[node].name, node, sums[node].round(1)) for node in ranked[:_STACKED]
        ]
        if rest := [sums[node] for node in ranked[_STACKED:]]:
            stacks.append(Stack(f"{len(rest):,} more", None, np.sum(rest, axis=0)))
        return stacks

    def _in_order(self, sizes: Floats) -> list[int]:
        """Each group just before all that it holds, and the largest first."""
        order, waiting = list[int](), sorted(self._children[None], key=lambda n: (sizes[n], -n))
        while waiting:
            order.append(node := waiting.pop())
            waiting += sorted(self._children.get(node, ()), key=lambda n: (sizes[n], -n))
        return order

    @cached_property
    def _shares(self) -> Floats:
        """Each node's mean share of a batch, so that one large batch does not decide the chart."""
        return np.asarray((self.figures[2] / [[len(rows)] for rows in self.rows]).mean(axis=0))

    @cached_property
    def _children(self) -> dict[int | None, list[int]]:
        children: dict[int | None, list[int]] = {}
        for place, node in enumerate(self.nodes):
            children.setdefault(node.parent, []).append(place)
        return children


def title_of(batch: str, by: str) -> str:
    return batch or ("the main folder" if by == SUBFOLDER else f"no {by}")
