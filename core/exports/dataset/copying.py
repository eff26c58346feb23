"""Bringing a project's files into an export, unchanged."""

import shutil
from pathlib import Path

from core.runtime.errors import Refusal, reason


def bring(source: Path, target: Path, link: bool) -> None:
    try:
        source.open("rb").close()
    except OSError as error:
        raise unreadable(source, error) from error
    target.parent.mkdir(parents=True, exist_ok=True)
    if link:
        target.symlink_to(source.resolve())
    else:
        shutil.copyfile(source, target)


def unreadable(source: Path, error: Exception) -> Refusal:
    return Refusal(f"{source} cannot be read: {reason(error)}. Nothing was written.")
