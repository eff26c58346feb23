"""Starting Qt: for the window, or just to draw an export."""

import gc
import itertools
import os
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from core.errors import Refusal
from core.settings import Settings

if TYPE_CHECKING:
    from PySide6.QtCore import QCoreApplication

NO_DISPLAY = (
    "There is no display to open the window on. These commands need none: scan, train, sweep, "
    "classify, export, findings, experiment, paper and fetch. See --help."
)


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


def start_qt(*, window: bool) -> "QCoreApplication":
    try:
        from PySide6 import QtCore, QtWidgets
    except ImportError as error:
        from explorer.system_libraries import advice

        raise Refusal(f"Qt cannot start: {error}. {advice()}") from error

    def on_message(kind: QtCore.QtMsgType, _: object, text: str) -> None:
        if kind == QtCore.QtMsgType.QtFatalMsg:  # Qt would abort as soon as this returns.
            from explorer.system_libraries import advice, missing

            print(advice() if missing(window=True) else NO_DISPLAY, file=sys.stderr, flush=True)
            os._exit(1)

    if running := QtWidgets.QApplication.instance():
        return running
    headless = ["-platform", "offscreen"] if sys.platform == "linux" and not window else []
    QtCore.qInstallMessageHandler(on_message)
    application = QtWidgets.QApplication(["taxonomy-explorer", *headless])
    QtCore.qInstallMessageHandler(None)
    application.setApplicationName("taxonomy-explorer")
    application.setStyle("Fusion")
    return application


def show_window(
    path: Path | None, settings: Settings, jobs: int | None, scheduler: str | None
) -> int:
    if not has_display():
        raise Refusal(NO_DISPLAY)
    application = start_qt(window=True)

    from PySide6.QtCore import QSettings, QTimer

    import resources
    from explorer.state import ExplorerState
    from explorer.window import Window

    prepare_for_a_window(application)
    state = ExplorerState(jobs)
    state.lanes["training"].scheduler = scheduler
    window = Window(state, QSettings("taxonomy-explorer", "taxonomy-explorer"))

    def unexpected(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        state.crashed.emit("".join(traceback.format_exception(kind, error, trace)))

    sys.excepthook = unexpected
    signal.signal(signal.SIGINT, lambda *_: window.close())  # Seen at the next timer's tick.
    window.show()
    QTimer.singleShot(0, lambda: window.documents.open(path or resources.SAMPLE, settings))
    return application.exec()


def prepare_for_a_window(application: "QCoreApplication") -> None:
    """Keep the interpreter's own housekeeping from stalling a frame."""
    from PySide6.QtCore import QTimer

    # A frame hands the GIL back and forth many times, and by default waits 5 ms for each.
    sys.setswitchinterval(0.0005)
    # The collector must not run on a worker, where it could destroy a widget. And walking the
    # objects of every imported module takes a fifth of a second, so those are frozen as they come.
    gc.disable()
    modules, ticks = 0, itertools.count()

    def collect() -> None:
        nonlocal modules
        if modules != len(sys.modules):
            modules = len(sys.modules)
            gc.freeze()
        gc.collect(0 if next(ticks) % 20 else 2)

    timer = QTimer(application)
    timer.timeout.connect(collect)
    timer.start(250)
