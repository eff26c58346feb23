"""A theme as Qt wants it: one style sheet for all widgets, and icons in its colours."""

from functools import cache
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from PySide6.QtGui import QIcon

import resources
from explorer.drawing import theme as themes
from explorer.drawing.theme import Theme, faded, typeface

_TINTED = TemporaryDirectory(prefix="taxonomy-explorer-")  # A style sheet takes only files.


def style_sheet(theme: Theme) -> str:
    return Template(Path(__file__).with_suffix(".qss").read_text(encoding="utf-8")).substitute(
        vars(themes) | vars(theme),
        typeface=typeface(),
        disabled=faded(theme.muted, 0.6),
        hover=faded(theme.muted, 0.12),
        tick=_tinted("check", theme.on_filled),
        **{way: _tinted(f"chevron-{way}", theme.muted) for way in ("up", "down", "right")},
    )


def icon(name: str, theme: Theme) -> QIcon:
    """`name` is a file's in `resources/icons`."""
    result = QIcon(_tinted(name, theme.muted))
    result.addFile(_tinted(name, theme.accent), state=QIcon.State.On)
    return result


@cache
def _tinted(name: str, colour: str) -> str:
    file = Path(_TINTED.name, f"{name}-{colour[1:]}.svg")
    drawing = (resources.ICONS / f"{name}.svg").read_bytes()
    file.write_bytes(drawing.replace(b"currentColor", colour.encode()))
    return file.as_posix()
