"""Background work: progress, cancelling, and the rule that the latest request wins."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from core.runtime.errors import OUT_OF_MEMORY, Cancelled, Question, Refusal, message_of
from core.runtime.progress import Progress
from explorer.state.frame_pause import FramePause, YieldingProgress

Result = TypeVar("Result")

_REPORT_EVERY = 0.1
_NICENESS = 10  # With every core at work, the window must still get its turn.


class JobRunner(QObject):
    """Runs one kind of job. A new job cancels the last, whose answer is dropped if it still comes.

    Jobs run on threads of their own and never touch a widget: whatever they have to say is
    delivered on the thread that owns the runner. The jobs of a `yielding` runner pause while that
    thread is in a long frame.
    """

    changed = Signal()
    refused = Signal(str)
    crashed = Signal(str)
    _posted = Signal(object, object)

    def __init__(self, parent: QObject, jobs: int | None = None, yielding: bool = False) -> None:
        super().__init__(parent)
        self.status = ("", 0, 0)
        """The stage, and how much of it is done, of how much."""
        self.scheduler: str | None = None
        self._jobs = jobs
        self._current: Progress | None = None
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._way = FramePause(self)
        if yielding:
            self.changed.connect(self._watch_frames)

    @property
    def busy(self) -> bool:
        return self._current is not None

    def run(
        self,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[], object] = lambda: None,
        ask: Callable[[Question], object] | None = None,
    ) -> None:
        if self._closed:  # A signal that was queued before the closing may still ask.
            return
        self.cancel()
        last = 0.0

        def listen(stage: str, count: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > _REPORT_EVERY or stage != self.status[0]:
                last = time.monotonic()
                self._posted.emit(progress, partial(self._show, (stage, count, total)))

        def job() -> None:
            if sys.platform == "linux":  # Here it lowers this thread alone, and those it starts.
                os.nice(_NICENESS)
            ending: list[Callable[[], object]]
            try:
                ending = [partial(done, work(progress))]
            except Cancelled:
                return
            except Refusal as refusal:
                ending = [failed, partial(self.refused.emit, str(refusal))]
                if ask and isinstance(refusal, Question):
                    ending = [partial(ask, refusal)]
            except OSError as error:
                ending = [failed, partial(self.refused.emit, message_of(error))]
            except MemoryError:
                ending = [failed, partial(self.refused.emit, OUT_OF_MEMORY)]
            except Exception:
                ending = [failed, partial(self.crashed.emit, traceback.format_exc())]
            self._posted.emit(progress, partial(self._finish, ending))

        progress = YieldingProgress(self._way, listen, jobs=self._jobs, scheduler=self.scheduler)
        self._current = progress
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(threading.Thread(target=job, name="explorer job"))
        self._threads[-1].start()
        self.changed.emit()

    def cancel(self) -> None:
        if self._current:
            self._current.cancel()
            self._current = None
            self._show(("", 0, 0))

    def close(self) -> None:
        """Cancel, take no more jobs, and wait until every thread has gone."""
        self._closed = True
        self.cancel()
        for thread in self._threads:
            thread.join()

    def _watch_frames(self) -> None:
        self._way.watch(self.busy)

    def _deliver(self, progress: Progress, message: Callable[[], None]) -> None:
        if progress is self._current:
            message()

    def _show(self, status: tuple[str, int, int]) -> None:
        self.status = status
        self.changed.emit()

    def _finish(self, ending: list[Callable[[], object]]) -> None:
        self._current, self.status = None, ("", 0, 0)
        for call in ending:
            call()
        self.changed.emit()
