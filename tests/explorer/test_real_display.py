"""The program itself under an X server, with a drag from another process."""

import os
import shutil
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not (shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="needs Xvfb and xdotool",
)

# The entry point, with one addition: it prints what the window has answered.
PROGRAM = """
from explorer import cli
from explorer.window import main as window
show = window.Window.show
def watched(self):
    self.setGeometry(0, 0, 1280, 720)
    queries = self.state.queries
    self.state.project_changed.connect(lambda: print("open"))
    queries.answered.connect(lambda: queries.answer and print(queries.answer.prediction.label))
    show(self)
window.Window.show = watched
cli.main()
"""
SOURCE = """
import sys
from PySide6 import QtCore, QtGui, QtWidgets
class Source(QtWidgets.QWidget):
    def paintEvent(self, event):
        print("shown", flush=True)
    def mouseMoveEvent(self, event):
        data, drag = QtCore.QMimeData(), QtGui.QDrag(self)
        data.setUrls([QtCore.QUrl.fromLocalFile(sys.argv[1])])
        drag.setMimeData(data)
        drag.exec(QtCore.Qt.DropAction.CopyAction)
application, source = QtWidgets.QApplication(), Source()
source.setGeometry(1350, 300, 200, 200)
source.show()
application.exec()
"""


@pytest.fixture
def start(tmp_path):
    processes = [
        subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x900x24"],
            stdout=subprocess.PIPE,
            text=True,
        )
    ]
    display = f":{processes[0].stdout.readline().strip()}"
    environment = os.environ | {
        "DISPLAY": display,
        "QT_QPA_PLATFORM": "xcb",
        "XDG_CONFIG_HOME": str(tmp_path),
    }

    def start(*command):
        processes.append(
            subprocess.Popen(
                ["timeout", "90", *command], env=environment, stdout=subprocess.PIPE, text=True
            )
        )
        return processes[-1]

    yield start
    for process in reversed(processes):
        process.terminate()
        process.communicate()


@pytest.mark.heavy
def test_a_real_drag_is_classified_and_an_interrupt_closes_cleanly(start, shapes, shapes_file):
    program = start(sys.executable, "-uc", PROGRAM, shapes_file)
    source = start(sys.executable, "-c", SOURCE, shapes / "straight/cross/3.png")
    assert (program.stdout.readline(), source.stdout.readline()) == ("open\n", "shown\n")
    moves = [["mousemove", str(x), "400"] for x in (1420, 1300, 900, 700, 640)]
    for step in (["mousemove", "1450", "400"], ["mousedown", "1"], *moves, ["mouseup", "1"]):
        start("xdotool", *step).wait()
        time.sleep(0.25)  # A hand's pace: the two programs talk between moves.
    assert program.stdout.readline() == "cross\n"
    program.send_signal(2)
    assert program.wait() == 0
