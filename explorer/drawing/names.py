"""Names of classes and nodes, wrapped to fit, and still told apart where they must be cut."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from core.project.naming import Name
from explorer.drawing.painting import CENTRE, LEFT, box, picture, shortened, width_of, write
from explorer.drawing.theme import Theme

_BREAKS = re.compile(r"[/ _.-]+|(?=\[)")
_LONGEST_CAPTION = 190.0


class Caption(NamedTuple):
    """A node's name on a few lines: in italics if it is suggested, in bold if it is the user's."""

    lines: tuple[str, ...]
    suggested: bool
    size: int
    width: float
    corner: QPointF = QPointF()

    @property
    def height(self) -> float:
        return len(self.lines) * (self.size + 1)

    @property
    def area(self) -> QRectF:
        return QRectF(self.corner.x(), self.corner.y(), self.width, self.height)

    def paint(self, painter: QPainter, colour: str, align: float = LEFT) -> None:
        x, size, italic = self.corner.x() + align * self.width, self.size, self.suggested
        for index, line in enumerate(self.lines):
            y = self.corner.y() + (index + 0.5) * (size + 1)
            write(painter, x, y, line, size, colour, align, not italic, italic)


@lru_cache(maxsize=4_000)
def caption_of(name: Name, room: float, size: int, lines: int) -> Caption:
    """It is wider than `room` if it has to be."""
    bold = not name.suggested
    wrapped = wrapped_name(name.text, room, size, lines, bold)
    wrapped = tuple(shortened(line, _LONGEST_CAPTION, size, bold) for line in wrapped)
    width = max(width_of(line, size, bold, not bold) for line in wrapped)
    return Caption(wrapped, name.suggested, size, width)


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
    names: Mapping[int, str], room: float, size: int, lines: int
) -> dict[int, tuple[str, ...]]:
    """Each name on at most `lines` lines. Names that would come out the same show what differs."""
    result = {label: _broken(name, room, size, lines) for label, name in names.items()}
    for text, uses in Counter(result.values()).items():
        if uses > 1:
            twins = [label for label in result if result[label] == text]
            for label in twins:
                others = [names[other] for other in twins if other != label]
                result[label] = (_from_difference(names[label], others, room, size),)
    uses_now = Counter(result.values())
    return {
        label: text if uses_now[text] == 1 else (shortened(f"{label + 1} {text[0]}", room, size),)
        for label, text in result.items()
    }


def picture_or_name(painter: QPainter, frame: QRectF, jpeg: bytes, name: str, theme: Theme) -> None:
    """A vector has no picture, so its frame holds as much of the name as can be read there."""
    if jpeg:
        picture(painter, frame, jpeg)
        return
    box(painter, frame, theme.line, radius=3)
    size = min(max(round(frame.width() / 3.6), 8), 12)
    lines = _broken(name.rpartition("/")[2], frame.width() - 2, size, 2)
    for index, text in enumerate(lines):
        y = frame.center().y() + (index - (len(lines) - 1) / 2) * (size + 2)
        write(painter, frame.center().x(), y, text, size, theme.muted, CENTRE)


def _broken(name: str, room: float, size: int, lines: int) -> tuple[str, ...]:
    if width_of(name, size) <= room or lines == 1:
        return (shortened(name, room, size),)
    cuts = [found.end() for found in re.finditer("/", name)]
    cuts = cuts or [found.end() for found in re.finditer(r"[ _.-]|(?=\[)|(?<=[^\d[])(?=\d)", name)]
    cuts = [cut for cut in cuts if 0 < cut < len(name)]
    if not cuts:
        return (shortened(name, room, size),)
    cut = min(cuts, key=lambda cut: max(width_of(name[:cut], size), width_of(name[cut:], size)))
    return shortened(name[:cut].rstrip(" _"), room, size), shortened(name[cut:], room, size)


def _from_difference(name: str, others: list[str], room: float, size: int) -> str:
    def agreed(other: str) -> int:
        pairs = enumerate(zip(name, other, strict=False))
        return next(
            (i for i, (mine, theirs) in pairs if mine != theirs), min(len(name), len(other))
        )

    text = name[max(max(map(agreed, others)) - 2, 0) :]
    while len(text) > 3 and width_of(f"…{text}…", size) > room:
        text = text[:-1]
    return f"{'' if name.startswith(text) else '…'}{text}{'' if name.endswith(text) else '…'}"
