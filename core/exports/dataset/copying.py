"""Bringing a project's files into an export, unchanged."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from core.runtime.errors import Refusal, reason


def bring(source: Path, target: Path, link: bool) -> None:
    try:
        source.open("rb").close()
    except OSError as error:
        raise unreadable(source, error) from error
    target.parent.mkdir(parents=True, exist_ok=True)
    if link:
        _link(source.resolve(), target)
    else:
        shutil.copyfile(source, target)


def _link(source: Path, target: Path) -> None:
    """Windows keeps symbolic links for administrators. A hard link needs only the same drive."""
    if sys.platform == "win32":
        with suppress(OSError):
            return target.hardlink_to(source)
    try:
        target.symlink_to(source)
    except OSError as error:
        raise Refusal(
            f"No link to {source} can be made there: {reason(error)}. Export to the images' own "
            "drive, or without links. Nothing was written."
        ) from error


def unreadable(source: Path, error: Exception) -> Refusal:
    return Refusal(f"{source} cannot be read: {reason(error)}. Nothing was written.")
