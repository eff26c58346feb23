"""What the colours of the map's points stand for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor

from core.curation.suggestions import Suggestions
from core.dataset.metadata import Column
from core.dataset.names import natural
from core.runtime.arrays import Ints, Mask
from explorer.drawing.theme import Theme

Labels = Sequence[str | None]
_IN_A_LEGEND = 25
_GOLDEN = 0.618034  # Of a turn: hues that follow one another stay far apart.


class Colouring(NamedTuple):
    kinds: Ints
    """For each point, an index into `keys`. The first is the backdrop, under all others."""
    keys: Sequence[tuple[str, str]]
    """A name and its colour."""
    named_in_place: bool = False
    """Whether the names are written on the map, and not in a legend."""


def by_name(names: Labels, nameless: str, theme: Theme) -> Colouring:
    known = sorted({name for name in names if name is not None}, key=natural)
    numbers = {None: 0} | {name: number for number, name in enumerate(known, 1)}
    colours: Sequence[str] = theme.series[:-1]  # The last is too like the backdrop.
    if len(known) > len(colours):
        lightest = 0.55 if QColor(theme.ground).lightness() < 128 else 0.34
        colours = [
            QColor.fromHslF(n * _GOLDEN % 1, 0.72, lightest + 0.08 * (n % 3)).name()
            for n in range(len(known))
        ]
    keys = [(nameless, _grey(theme)), *zip(known, colours, strict=False)]
    return Colouring(np.array([numbers[name] for name in names]), keys, True)


def by_column(column: Column, rows: Ints, theme: Theme) -> Colouring:
    """Ranges run from blue to yellow. A site has no one place on the map, so it has a legend."""
    codes, values, nameless = column.coarse.codes[rows], column.coarse.values, f"no {column.name}"
    if column.coarse is column:
        found = by_name([values[code] if code >= 0 else None for code in codes], nameless, theme)
        return found._replace(named_in_place=len(found.keys) > _IN_A_LEGEND)
    steps = np.linspace(0, 1, len(values)).tolist()
    colours = (QColor.fromHslF((0.62 + n / 2) % 1, 0.75, 0.4 + n / 6).name() for n in steps)
    return Colouring(codes + 1, [(nameless, _grey(theme)), *zip(values, colours, strict=True)])


def by_error(labels: Labels, rows: Ints, predicted: Suggestions | None, theme: Theme) -> Colouring:
    answers = [predicted and predicted.label(row) for row in rows.tolist()]
    kinds = [
        0 if None in (label, answer) else 1 + (label != answer)
        for label, answer in zip(labels, answers, strict=True)
    ]
    keys = [
        ("no label or no answer", theme.line),
        ("classified as labelled", _grey(theme)),
        ("taken for another class", theme.wrong),
    ]
    return Colouring(np.array(kinds), keys)


def by_side(labels: Labels, sides: Sequence[tuple[str, Sequence[str]]], theme: Theme) -> Colouring:
    """`sides` are a node's two branches, each with its name and all its classes."""
    (left_name, left), (right_name, right) = sides
    numbers: dict[str | None, int] = dict.fromkeys(left, 1)
    numbers.update({name: 3 if name in numbers else 2 for name in right})
    keys = [
        ("outside the node", theme.line),
        (left_name, theme.series[0]),
        (right_name, theme.series[1]),
        ("postponed classes", theme.postponed),
    ]
    return Colouring(np.array([numbers.get(label, 0) for label in labels]), keys)


def by_choice(chosen: Mask, name: str, theme: Theme) -> Colouring:
    return Colouring(chosen.astype(np.int64), [("others", theme.ribbon), (name, theme.accent)])


def _grey(theme: Theme) -> str:
    return "#66748a" if QColor(theme.ground).lightness() < 128 else "#a9b5c6"
