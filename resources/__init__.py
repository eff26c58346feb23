"""Files that ship with the program."""

from pathlib import Path

SAMPLE = Path(__file__).parent / "sample"
ICON = Path(__file__).parent / "icon.svg"
