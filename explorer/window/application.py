"""Running the window."""

import gc
import itertools
import signal
import sys
import traceback
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from core.runtime.errors import Refusal
from core.settings import Settings
from explorer.qt import NO_DISPLAY, has_display, start_qt

if TYPE_CHECKING:
    from PySide6.QtCore import QCoreApplication


def show_window(
    path: Path | None,
    settings: Settings,
    jobs: int | None,
    scheduler: str | None,
    ask: bool = False,
) -> int:
    """With `ask`, the features are for the user to choose, whatever `settings` says."""
    if not has_display():
        raise Refusal(NO_DISPLAY)
    application = start_qt(window=True)
    prepare_for_a_window(application)

    from PySide6.QtCore import QSettings, QTimer

    import resources
    from explorer.state import ExplorerState
    from explorer.window.main import Window

    state = ExplorerState(jobs)
    state.runners["training"].scheduler = scheduler
    window = Window(state, QSettings("taxonomy-explorer", "taxonomy-explorer"))

    def unexpected(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        state.crashed.emit("".join(traceback.format_exception(kind, error, trace)))

    sys.excepthook = unexpected
    signal.signal(signal.SIGINT, lambda *_: window.close())  # Seen at the next timer's tick.
    window.show()
    path = path or resources.SAMPLE
    start = partial(window.files.open, path)
    if ask:
        QTimer.singleShot(0, lambda: window.files.features.settle(path, settings, start))
    else:
        QTimer.singleShot(0, lambda: start(settings))
    return application.exec()


def prepare_for_a_window(application: "QCoreApplication") -> None:
    """Keep the interpreter's own housekeeping from stalling a frame."""
    from PySide6.QtCore import QTimer

    # A frame hands the GIL back and forth many times, and by default waits 5 ms for each.
    sys.setswitchinterval(0.0005)
    gc.disable()  # The collector must not run on a worker, where it could destroy a widget.
    gc.freeze()  # `Collector` counts only what is made from here on.
    timer = QTimer(application)
    collector = Collector()
    timer.timeout.connect(lambda: collector.collect())  # A bound method would be held weakly.
    timer.start(250)


class Collector:
    """Collects garbage, and never walks so many objects that a frame is lost.

    Importing, compiling and growing a hierarchy each make objects by the hundred thousand. Such
    crowds are frozen, and then only their reference counts can free them.

    Their number is estimated. A list from `gc.get_objects` would hold the half-built tuples of
    other threads, which then fail with a SystemError.
    """

    MOST = 20_000  # Objects in one pass. At worst, when all are garbage, they take about 30 ms.

    def __init__(self) -> None:
        self._kept = 0
        self._calls = itertools.count(1)

    def collect(self) -> None:
        fresh = gc.get_count()[0]
        if fresh > self.MOST // 2:
            self._freeze()
        elif next(self._calls) % 20 and self._kept + fresh <= self.MOST // 2:
            self._kept += max(fresh - gc.collect(0), 0)
        else:
            self._kept = max(self._kept + fresh - gc.collect(), 0)
            if self._kept > self.MOST // 4:
                self._freeze()

    def _freeze(self) -> None:
        gc.freeze()
        self._kept = 0
