"""What this computer keeps for its user. Unlike the cache, it cannot be made again."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

_PATIENCE = 10  # Seconds. Whoever holds the lock only compares a file and renames another.


def data_folder() -> Path:
    moved = os.environ.get("TAXONOMY_EXPLORER_DATA")
    return Path(moved) if moved else platformdirs.user_data_path("taxonomy-explorer", False)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Among this user's processes and threads. Where there can be no lock, the block still runs."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(FileLock(data_folder() / "saving.lock", _PATIENCE))
        yield
