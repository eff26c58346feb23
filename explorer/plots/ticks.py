"""Round values along an axis, and their labels."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from explorer.drawing.painting import width_of
from explorer.drawing.theme import GAP, SMALL

_ROOM = {True: 56, False: 40}  # Pixels from one tick to the next: across, and up.


class Axis(NamedTuple):
    title: str
    format: Callable[[float], str] = "{:,g}".format
    most: float = math.inf
    """No value or error bar goes past it."""

    def ticks(
        self, low: float, high: float, length: float, across: bool, logarithmic: bool = False
    ) -> list[tuple[float, str]]:
        """Places and labels, which never collide. A logarithmic place is a power of ten."""
        most = min(max(length / _ROOM[across], 3), 9)
        if not logarithmic:
            places = _round_values(low, high, most)
        elif high - low > math.log10(3):
            places = _round_in_each_decade(low, high, 0.8 * (high - low) / most)
        else:
            places = [math.log10(value) for value in _round_values(10**low, 10**high, most)]
        labels = [self.format(10**at if logarithmic else round(at, 12) + 0.0) for at in places]
        widest = max((width_of(text, SMALL) for text in labels if across), default=SMALL)
        nearest = min((b - a for a, b in pairwise(places)), default=high - low)
        every = math.ceil((widest + GAP) / (nearest * length / (high - low)))
        return [tick for tick in list(zip(places, labels, strict=True))[::every] if tick[1]]


def _round_values(low: float, high: float, most: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * one for one in (1, 2, 5, 10) if (high - low) / (power * one) <= most + 1.5)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _round_in_each_decade(low: float, high: float, gap: float) -> list[float]:
    decades = range(math.floor(low), math.ceil(high) + 1)
    for digits in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        places = (decade + math.log10(digit) for decade in decades for digit in digits)
        ticks = [place for place in places if low <= place <= high]
        if all(b - a >= gap for a, b in pairwise(ticks)):
            break
    return ticks


def percent(value: float) -> str:
    """A tick's label, with as many decimals as it has."""
    return f"{round(100 * value, 4):g}%" if 0 <= round(value, 6) <= 1 else ""


def seconds(value: float) -> str:
    """A tick's label, with as many decimals as it has."""
    value = round(value, 12)
    factor, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{factor * value:g} {unit}"
