"""Letting a frame finish before background work goes on.

Qt releases the GIL in many of its calls. Beside threads that run mostly Python, such as those
that fit thousands of small SVMs, a frame waits to get it back each time, and takes four times as
long. So those threads pause while the event loop is behind.
"""

import threading
import time

from PySide6.QtCore import QObject, Qt, QTimer

from core.runtime.progress import Listener, Progress


class FramePause(QObject):
    """Tells from a timer's beat whether the thread that owns this object is in a long frame."""

    BEAT = 0.008  # Seconds, as are the next two.
    LATE = 0.016  # A frame at 60 Hz. Shorter ones are not worth a pause.
    LONGEST = 0.1  # The frame may be waiting for the very thread that has paused.

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._last = (0.0, threading.Event())
        """When the last beat came, and an event that the next one sets."""
        self._last[1].set()
        self._timer = QTimer(self, interval=round(1000 * self.BEAT))
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)

    def watch(self, on: bool) -> None:
        """Start or stop the beat, which an idle program should not pay for."""
        if not on:
            self._timer.stop()
            self._last[1].set()
        elif not self._timer.isActive():
            self._timer.start()
            self._beat()

    def give(self) -> None:
        """On a working thread: if a beat is overdue, wait for it."""
        then, beat = self._last
        if time.monotonic() - then > self.LATE and not beat.wait(self.LONGEST):
            beat.set()  # Nobody waits twice for one beat.

    def _beat(self) -> None:
        (_, awaited), self._last = self._last, (time.monotonic(), threading.Event())
        awaited.set()


class YieldingProgress(Progress):
    """Gives way wherever the work checks for cancellation."""

    def __init__(
        self, way: FramePause, listener: Listener, *, jobs: int | None, scheduler: str | None
    ) -> None:
        super().__init__(listener, jobs=jobs, scheduler=scheduler)
        self._way = way

    def check(self) -> None:
        self._way.give()
        super().check()
