"""The spot check: a few dozen images drawn at random from a batch, and labelled by a person.

The draw follows from the images' content, so nothing need be stored about it. A check is known
afterwards from the edits alone: it is a run of decisions that follows the draw.
"""

import bisect
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.items import UNLABELLED
from core.runtime.arrays import Floats, Ints, Mask

USUAL_SIZE, LEAST_SIZE = 60, 20
_LEAST_REST = 10  # With fewer left over, any labelling would pass for a draw.
_MOST_SKIPPED = 3
_NEVER = np.iinfo(np.int64).max


class Decisions:
    """The order in which items were first decided on. Each accepting of labels starts a round."""

    def __init__(self) -> None:
        self._decided: dict[int, int] = {}
        self._accepted: dict[int, int] = {}
        self._round = 0

    def copy(self) -> "Decisions":
        other = Decisions()
        other._decided, other._accepted = self._decided.copy(), self._accepted.copy()
        other._round = self._round
        return other

    def decide(self, rows: Sequence[int]) -> None:
        for row in rows:
            self._decided.setdefault(row, self._round)

    def accept(self, rows: Sequence[int]) -> None:
        self._round += 1
        for row in rows:
            self._accepted.setdefault(row, self._round)

    def draw(self, source: Dataset, open_rows: Mask, count: int) -> Ints:
        """From the inbox or, if that is nearly empty, from the model's labels too."""
        everything, waiting = self._batches(source, self._round)
        undecided = open_rows & (_by_row(self._decided, source) == _NEVER)
        enough = (waiting & undecided).sum() >= LEAST_SIZE + _LEAST_REST
        rows = np.flatnonzero((waiting if enough else everything) & undecided)
        return rows[np.argsort(_lots(source, rows), kind="stable")[:count]]

    def latest_check(self, source: Dataset, open_rows: Mask) -> list[int]:
        """The rows of the last round that had one. `open_rows` are those that are not left out."""
        rounds: dict[int, list[int]] = {}
        for row, number in self._decided.items():
            if source.parts[row] == UNLABELLED:
                rounds.setdefault(number, []).append(row)
        for number, rows in reversed(rounds.items()):
            if len(rows) >= LEAST_SIZE:
                passed = open_rows & (_by_row(self._decided, source) > number)
                found = {
                    row
                    for batch in self._batches(source, number)
                    for run in _runs(source, [r for r in rows if batch[r]], batch & passed)
                    for row in run
                }
                if found:
                    return sorted(row for row in found if open_rows[row])
        return []

    def _batches(self, source: Dataset, number: int) -> tuple[Mask, Mask]:
        """The items that came with no label, and those of them that were in the inbox then."""
        everything = source.parts == UNLABELLED
        return everything, everything & (_by_row(self._accepted, source) > number)


def _runs(source: Dataset, rows: Sequence[int], passed: Mask) -> Iterator[list[int]]:
    """The long stretches of `rows` whose lots come before those of nearly all `passed` items.

    Items that were added after a stretch's last row could not have been drawn, and do not count.
    """
    if len(rows) < LEAST_SIZE or passed.sum() < _LEAST_REST:
        return
    limits, rest = _limits(source, np.flatnonzero(passed)), np.cumsum(passed)
    runs: list[list[int]] = [[]]
    last, latest = 0, 0.0
    for row, lot in zip(rows, _lots(source, np.array(rows)).tolist(), strict=True):
        last, latest = max(last, row), max(latest, lot)
        if latest > limits[last]:
            last, latest = (row, lot) if lot <= limits[row] else (0, 0.0)
            runs.append([row] if latest else [])
        else:
            runs[-1].append(row)
    yield from (run for run in runs if len(run) >= LEAST_SIZE and rest[max(run)] >= _LEAST_REST)


def _limits(source: Dataset, passed: Ints) -> Floats:
    """For each row: the lot beyond which a draw among the rows up to it has skipped too many."""
    limits, first = np.full(len(source.items), np.inf), [np.inf] * (_MOST_SKIPPED + 1)
    for row, lot in zip(passed.tolist(), _lots(source, passed).tolist(), strict=True):
        if lot < first[-1]:
            bisect.insort(first, lot)
            first.pop()
            limits[row] = first[-1]
    return np.minimum.accumulate(limits)


def _lots(source: Dataset, rows: Ints) -> Floats:
    """Above 0."""
    return np.array([1.0 + zlib.crc32(source.items[r].content.encode()) for r in rows.tolist()])


def _by_row(rounds: dict[int, int], source: Dataset) -> Ints:
    values = np.full(len(source.items), _NEVER)
    values[list(rounds)] = list(rounds.values())
    return values
