"""The colours, spacings and type of the window and of every figure."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtGui import QColor, QFontDatabase, QPalette

import resources

TIGHT, GAP, MARGIN = 4, 8, 16
"""Spacings: within a control, between controls, and around a panel. All sizes are in pixels."""
SMALL, BODY, TITLE, FIGURE = 11, 13, 16, 22
"""Sizes of type."""
RADIUS = 6


@cache
def typeface() -> str:
    """It ships with the program, so that what fits on one system fits on all."""
    for file in resources.FONTS.glob("*.otf"):
        QFontDatabase.addApplicationFont(str(file))
    return "Inter"


@dataclass(frozen=True)
class Theme:
    window: str
    ground: str
    card: str
    line: str
    ink: str
    muted: str
    ribbon: str
    postponed: str
    postponed_ink: str
    accent: str
    """What is selected or pointed at, and links."""
    accent_ground: str
    path: str
    """An image's descent."""
    wrong: str
    series: tuple[str, ...]
    """Told apart also with the common kinds of colour blindness."""
    filled: str = "#2563eb"
    """The main button, and a ticked box."""
    on_filled: str = "#ffffff"

    def colour(self, index: int) -> str:
        return self.series[index % len(self.series)]

    @property
    def folders(self) -> tuple[str, ...]:
        """The series, less the colours that mean something else in a taxonomy."""
        free = (colour for colour in self.series if colour != self.path)
        return (*free, self.ink)

    def palette(self) -> QPalette:
        palette = QPalette(QColor(self.card), QColor(self.ground))
        role = QPalette.ColorRole
        for colour, roles in (
            (self.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
            (self.ground, (role.Base, role.ToolTipBase, role.HighlightedText)),
            (self.card, (role.AlternateBase,)),
            (self.muted, (role.PlaceholderText,)),
            (self.accent, (role.Highlight, role.Link, role.LinkVisited, role.Accent)),
        ):
            for one in roles:
                palette.setColor(one, QColor(colour))
        for one in (role.WindowText, role.Text, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(faded(self.muted, 0.7)))
        palette.setColor(QPalette.ColorGroup.Disabled, role.Highlight, QColor(self.line))
        palette.setColor(QPalette.ColorGroup.Disabled, role.Accent, QColor(self.line))
        return palette


def faded(colour: str, opacity: float) -> str:
    return f"#{round(255 * opacity):02x}{colour[1:]}"


LIGHT = Theme(
    window="#f4f6f9",
    ground="#ffffff",
    card="#f7f9fc",
    line="#dfe4ec",
    ink="#1b2638",
    muted="#586880",
    ribbon="#c8d3e1",
    postponed="#f6ac33",
    postponed_ink="#9a5200",
    accent="#1d57d8",
    accent_ground="#e3ecfd",
    path="#067556",
    wrong="#c42434",
    series=(
        "#2563eb",
        "#067556",
        "#c2459b",
        "#d9660a",
        "#6f4ad1",
        "#12a0c0",
        "#8a7a12",
        "#7a5343",
        "#64748b",
    ),
)
DARK = Theme(
    window="#1a202b",
    ground="#12161e",
    card="#1b222e",
    line="#2f394a",
    ink="#e4eaf4",
    muted="#98a7bd",
    ribbon="#3d4b61",
    postponed="#e39a22",
    postponed_ink="#ffcf80",
    accent="#7cafff",
    accent_ground="#1f3050",
    path="#35d6a4",
    wrong="#ff6b76",
    series=(
        "#6ba4ff",
        "#35d6a4",
        "#f085cd",
        "#ff9d4d",
        "#ab8fff",
        "#4fd0ec",
        "#d6c552",
        "#c99c87",
        "#a3b1c6",
    ),
)
