"""Writing a file or a folder so that it is either wholly as it was or wholly new."""

import os
import secrets
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from core.runtime.errors import Refusal, is_held, reason

Guard = Callable[[], AbstractContextManager[None]]
_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1, 1, 1, 1)  # Seconds; five in all.


def patiently(act: Callable[[], object]) -> None:
    """Windows neither renames nor deletes a file that is open anywhere.

    Virus scanners, indexers and sync clients open each new file, and let go of it soon.
    """
    for pause in (*_PAUSES, None):
        try:
            act()
            return
        except OSError as error:
            if pause is None or not is_held(error):
                raise
            time.sleep(pause)


@contextmanager
def replacing(path: Path, guard: Guard = nullcontext) -> Iterator[BinaryIO]:
    """A file beside `path` that takes its place once the block has ended and the disk has it.

    That happens within the `guard`, which may still refuse it.
    """
    require_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(6)}.partial")

    def take_its_place() -> None:
        with guard():
            draft.replace(target)

    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, draft)
        patiently(take_its_place)
    except OSError as error:
        raise Refusal(
            f"{path} could not be written: {reason(error)}. Nothing was changed."
        ) from error
    finally:
        with suppress(OSError):
            patiently(draft.unlink)


@contextmanager
def filling(path: Path) -> Iterator[Path]:
    """A folder whose contents go to `path`, which is new or empty, once the block has ended."""
    require_empty(path)
    target = Path(os.path.realpath(path))
    # One that exists may be a mount point or someone's working directory, so it stays.
    draft = (target if target.is_dir() else target.parent) / f".{secrets.token_hex(6)}.partial"
    try:
        draft.mkdir()
        yield draft
        if draft.parent == target:
            for entry in list(draft.iterdir()):
                patiently(partial(entry.rename, target / entry.name))
        else:
            patiently(partial(draft.rename, target))
    except OSError as error:
        raise Refusal(
            f"{path} could not be written: {reason(error)}. Nothing was changed."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def require_empty(path: Path, sources: Iterable[Path] = ()) -> None:
    """Refuse a folder that holds something, or that is or lies in one of the `sources`."""
    target = Path(os.path.realpath(path))
    try:
        around = [place.stat() for place in (target, *target.parents) if place.exists()]
        taken = target.exists() and (not target.is_dir() or any(target.iterdir()))
    except (OSError, ValueError) as error:
        raise Refusal(f"{path} cannot be written: {reason(error)}.") from error
    for source in sources:
        with suppress(OSError, ValueError):
            if any(map(partial(os.path.samestat, source.stat()), around)):
                raise Refusal(
                    f"{path} lies among the project's own images, where nothing is ever written. "
                    "Choose a place outside their folder."
                )
    if taken:
        raise Refusal(f"{path} already holds something. Choose a new or an empty folder.")
    if not target.parent.is_dir():
        raise Refusal(f"{path} cannot be written: the folder above it does not exist.")


def require_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse now what would otherwise be refused after the work, or would destroy something.

    Only a regular file is ever replaced, and none of the `inputs`, by whatever name or link.
    """
    folder = Path(os.path.realpath(path)).parent
    try:
        there = path.stat()
    except FileNotFoundError:
        there = None
    except (OSError, ValueError) as error:
        raise Refusal(f"{path} cannot be written: {reason(error)}.") from error
    if there and not stat.S_ISREG(there.st_mode):
        what = "a folder" if stat.S_ISDIR(there.st_mode) else "not a regular file"
        raise Refusal(f"{path} is {what}. Give the name of a file.")
    for source in inputs if there else ():
        with suppress(OSError, ValueError):
            if there and os.path.samestat(there, source.stat()):
                raise Refusal(
                    f"{path} is one of the project's own images or files, and is never replaced. "
                    "Choose another name."
                )
    if not folder.is_dir():
        raise Refusal(f"{path} cannot be written: its folder does not exist.")
    if not os.access(folder, os.W_OK) or (there and not os.access(path, os.W_OK)):
        raise Refusal(f"{path} cannot be written: that place is read-only.")
