"""The token that every long function takes."""

import copy
import os
import threading
from collections.abc import Callable

from core.runtime.errors import Cancelled, Refusal

Listener = Callable[[str, int, int], None]


class Progress:
    """Reports how far the work has come, lets another thread stop it, and says where it may run.

    `listener(stage, done, total)` is called from working threads; `total` is 0 where unknown.
    `jobs` is the number of threads, all cores by default. `scheduler` is the address of a Dask
    scheduler that describes the images. Neither changes a result.
    """

    def __init__(
        self,
        listener: Listener | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise Refusal(f"The number of jobs must be at least 1, not {jobs}.")
        self.jobs = jobs or _cores()
        self.scheduler = scheduler
        self._listener = listener
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Ask the work to stop: it raises `Cancelled` at its next check."""
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop."""
        if self.cancelled:
            raise Cancelled

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Tell the listener, and `check`."""
        self.check()
        if self._listener:
            self._listener(stage, done, total)

    def after(self, done: int, total: int) -> "Progress":
        """A token for a part of the work whose counts go on from `done`, towards `total`."""
        part = copy.copy(self)
        part._listener = lambda stage, count, _: self.report(stage, done + count, total)
        return part

    def quiet(self) -> "Progress":
        """A token for a part of the work that stops with this one but reports nothing."""
        part = copy.copy(self)
        part._listener = None
        return part


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
