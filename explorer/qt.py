"""Starting Qt: for the window, or just to draw an export."""

import builtins
import os
import sys
from typing import TYPE_CHECKING

from core.runtime.errors import Refusal

if TYPE_CHECKING:
    from PySide6.QtCore import QCoreApplication

NO_DISPLAY = (
    "There is no display to open the window on. These commands need none: scan, train, sweep, "
    "discover, add, label, classify, export, findings, experiment, paper and fetch. See --help."
)


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


def start_qt(*, window: bool) -> "QCoreApplication":
    try:
        from PySide6 import QtCore, QtGui, QtWidgets
    except ImportError as error:
        from explorer.system_libraries import advice

        raise Refusal(f"Qt cannot start: {error}. {advice()}") from error

    # PySide6 reads the source of every module imported after it, for the sake of `__feature__`,
    # which nothing here uses. That makes imports half as slow again.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)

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
    application.setDesktopFileName("taxonomy-explorer")
    application.setStyle("Fusion")
    QtGui.QImageWriter.supportedImageFormats()  # Loads the plugins, which a worker must not.
    return application
