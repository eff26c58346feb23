"""Class names made to fit under a thumbnail or in its place, and still told apart."""

import re
from collections import Counter
from collections.abc import Mapping

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from explorer.figures.pen import CENTRE, box, picture, shortened, width_of, write
from explorer.theme import Theme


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
