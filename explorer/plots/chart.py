"""What a chart shows: lines and points on two axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from core.evaluation.tradeoff import LEAST_ACCURACY, LEAST_DECADES
from core.runtime.arrays import Floats

_PADDING = 0.06


class Mark(NamedTuple):
    x: float
    y: float
    error: float = 0
    meaning: Any = None
    """What a click on it stands for."""


class Series(NamedTuple):
    name: str
    """For the legend; one without a name is left out of it."""
    marks: Sequence[Mark]
    colour: int
    style: str = "line"
    """`line`, with error bars; `thin`, without; or `dots`."""


class Axis(NamedTuple):
    title: str
    format: Callable[[float], str] = "{:,g}".format


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    series: Sequence[Series]
    reference: Mark | None = None
    """The flat classifier, drawn as a level with its error."""
    current: Mark | None = None
    note: str = ""
    """Shown over the plot, as while a point is pending."""
    logarithmic: bool = False
    """Of the x axis."""

    @cached_property
    def marks(self) -> list[Mark]:
        extra = [mark for mark in (self.reference, self.current) if mark]
        return [mark for series in self.series for mark in series.marks] + extra

    def places(self, marks: Sequence[Mark]) -> tuple[Floats, Floats, Floats]:
        """The x, y and error of each mark. On a logarithmic axis, x is the power of ten."""
        x, y, error = np.array([mark[:3] for mark in marks], float).reshape(-1, 3).T
        return np.log10(np.maximum(x, 1e-9)) if self.logarithmic else x, y, error

    @cached_property
    def extent(self) -> QRectF:
        """The places of all marks and error bars, with some room around them."""
        x, y, error = self.places(self.marks or [Mark(1, 0)])
        left, width = _padded(x.min(), x.max(), LEAST_DECADES if self.logarithmic else 0.04)
        bottom, height = _padded((y - error).min(), (y + error).max(), LEAST_ACCURACY)
        return QRectF(left, bottom, width, height)


def _padded(low: float, high: float, least: float) -> tuple[float, float]:
    padding = max(_PADDING * (high - low), (least - (high - low)) / 2)
    return low - padding, high - low + 2 * padding


def percent(value: float) -> str:
    """A tick's label, with as many decimals as it has."""
    return f"{round(100 * value, 4):g}%" if 0 <= round(value, 6) <= 1 else ""


def seconds(value: float) -> str:
    """A tick's label, with as many decimals as it has."""
    value = round(value, 12)
    factor, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{factor * value:g} {unit}"
