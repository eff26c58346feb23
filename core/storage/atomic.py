"""Writing a file so that it is either wholly the old one or wholly the new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from core.errors import Refusal, reason


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file beside `path` that takes its place once the block has ended and the disk has it."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise Refusal(
            f"{path} could not be written: {reason(error)}. Nothing was changed."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def require_writable(path: Path) -> None:
    """Refuse now what would otherwise be refused after the work."""
    if path.is_dir():
        raise Refusal(f"{path} is a folder. Give the name of a file.")
    if not path.absolute().parent.is_dir():
        raise Refusal(f"{path} cannot be written: its folder does not exist.")
    if not os.access(path.absolute().parent, os.W_OK) or (
        path.exists() and not os.access(path, os.W_OK)
    ):
        raise Refusal(f"{path} cannot be written: that place is read-only.")
