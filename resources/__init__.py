"""Files that ship with the program."""

from pathlib import Path

SAMPLE = Path(__file__).parent / "sample"
ICON = Path(__file__).parent / "icon.svg"
ICONS = Path(__file__).parent / "icons"  # From Lucide, unchanged.
FONTS = Path(__file__).parent / "fonts"  # Inter.
