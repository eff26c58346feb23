"""Names of classes and nodes, wrapped to fit, and still told apart where they must be cut."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from core.dataset.short_names import ShortNames
from core.project.naming import Name
from explorer.drawing.painting import CENTRE, LEFT, box, picture, shortened, width_of, write
from explorer.drawing.theme import Theme

_BREAKS = re.compile(r"[/ _.-]+|(?=\[)")
_LONGEST_CAPTION = 190.0


class Caption(NamedTuple):
    """A node's title on a few lines."""

    lines: tuple[str, ...]
    size: int
    width: float
    bold: bool = False
    italic: bool = False
    ending: str = ""
    """The end of the last line, which is written plainly."""
    corner: QPointF = QPointF()

    @property
    def height(self) -> float:
        return len(self.lines) * (self.size + self.size // 6)

    @property
    def area(self) -> QRectF:
        return QRectF(self.corner.x(), self.corner.y(), self.width, self.height)

    def paint(self, painter: QPainter, colour: str, align: float = LEFT, muted: str = "") -> None:
        size, style = self.size, (self.bold, self.italic)
        for index, line in enumerate(self.lines):
            count = self.ending * (index == len(self.lines) - 1)
            text, y = line.removesuffix(count), self.corner.y() + (index + 0.5) * (size + size // 6)
            wide = width_of(text, size, *style)
            x = self.corner.x() + align * (self.width - wide - width_of(count, size))
            write(painter, x, y, text, size, colour, LEFT, *style)
            if count:
                write(painter, x + wide, y, count, size, muted)


@lru_cache(maxsize=4_000)
def caption_of(name: Name | str, room: float, size: int, lines: int, count: str = "") -> Caption:
    """It is wider than `room` if it has to be. A suggested name is in italics.

    The user's own is in bold, and so is any that has a `count`. Text that is no name is plain.
    """
    text, italic = name if isinstance(name, Name) else (name, False)
    bold = isinstance(name, Name) and (bool(count) or not italic)
    # A count alone on a line is a last resort.
    space = "\N{NO-BREAK SPACE}" if " " in text else " "
    wrapped = wrapped_name(f"{text}{space}{count}".strip(), room, size, lines, bold)
    wrapped = tuple(shortened(line, _LONGEST_CAPTION, size, bold) for line in wrapped)
    width = max(width_of(line, size, bold, italic) for line in wrapped)
    return Caption(wrapped, size, width, bold, italic, count * wrapped[-1].endswith(count))


@lru_cache(maxsize=20_000)
def wrapped_name(
    name: str, room: float, size: int, lines: int, bold: bool = False
) -> tuple[str, ...]:
    """All of a name on at most `lines` lines, which are as little wider than `room` as can be."""
    if lines < 2 or width_of(name, size, bold) <= room:
        return (name,)
    cuts = sorted({0, len(name), *(found.end() for found in _BREAKS.finditer(name))})
    words = [name[start:end] for start, end in pairwise(cuts)]
    while True:
        result = words[:1]
        for word in words[1:]:
            if width_of((result[-1] + word).rstrip(), size, bold) <= room:
                result[-1] += word
            else:
                result.append(word)
        if len(result) <= lines:
            return tuple(line.rstrip() for line in result)
        room = 1.08 * room + 1


def fitted(
    name: str, among: Sequence[str], room: float, size: int, lines: int = 1, bold: bool = False
) -> tuple[str, ...]:
    """A name on one or two lines. If it must be cut, it reads as no other `among` the classes."""
    if width_of(name, size, bold) <= room:
        return (name,)
    return _fitted(name, _short_names(tuple(among)), room, size, lines, bold)


_short_names = lru_cache(maxsize=8)(ShortNames)


@lru_cache(maxsize=20_000)
def _fitted(
    name: str, names: ShortNames, room: float, size: int, lines: int, bold: bool
) -> tuple[str, ...]:
    def widest(parts: Sequence[str]) -> float:
        return max(width_of(part, size, bold) for part in parts)

    if lines < 2:
        return (names.of(name, lambda text: widest([text]) <= room),)
    if widest(whole := wrapped_name(name, room, size, 2, bold)) <= room:
        return whole
    text = names.of(name, lambda text: widest([text]) <= 2 * room - size)
    if widest(by_word := wrapped_name(text, room, size, 2, bold)) <= room:
        return by_word
    return min(((text[:cut], text[cut:]) for cut in range(len(text))), key=widest)


def picture_or_name(
    painter: QPainter, frame: QRectF, jpeg: bytes, name: str, theme: Theme, rounding: float = 0
) -> None:
    """A vector has no picture, so its frame holds as much of the name as can be read there."""
    if jpeg:
        picture(painter, frame, jpeg, rounding)
        return
    box(painter, frame, theme.line, radius=3)
    size = min(max(round(frame.width() / 3.6), 8), 12)
    lines = fitted(name.rpartition("/")[2], (), frame.width() - 2, size, 2)
    for index, text in enumerate(lines):
        y = frame.center().y() + (index - (len(lines) - 1) / 2) * (size + 2)
        write(painter, frame.center().x(), y, text, size, theme.muted, CENTRE)
