"""A picture dragged from a page in Chromium onto the program itself, under an X server."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(
        sys.platform != "linux" or not all(map(shutil.which, ("chromium", "Xvfb", "xdotool"))),
        reason="needs Chromium, Xvfb and xdotool",
    ),
]

PATIENCE = 180
# The entry point, with one addition: it prints what happens to the window.
PROGRAM = """
from explorer import cli
from explorer.window import main as window
show, enter = window.Window.show, window.Window.dragEnterEvent
def watched(self):
    self.setGeometry(0, 0, 1280, 720)
    queries = self.state.queries
    def answered():
        if answer := queries.answer:
            print("answer", answer.query.name, answer.prediction.label)
    self.state.project_changed.connect(lambda: print("open"))
    queries.answered.connect(answered)
    show(self)
def entered(self, event):
    enter(self, event)
    print("entered")
window.Window.show, window.Window.dragEnterEvent = watched, entered
cli.main()
"""
PAGE = b"""<!doctype html>
<img src="/pictures/my%20shape.png" style="position: fixed; inset: 0; width: 100%; height: 100%"
  onload="this.onmousemove = () => fetch('/pointed')" ondragstart="fetch('/dragged')">
"""
CHROMIUM = (
    "chromium",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-sandbox",  # It cannot start as root, or in most containers.
    "--no-first-run",
    "--disable-gpu",
    "--password-store=basic",
    "--ozone-platform=x11",
    "--window-position=1400,100",
    "--window-size=500,600",
)


class Desktop:
    """An X server, and programs on it that all end with it."""

    def __init__(self, home):
        self._home, self._processes = home, []
        self._environment = os.environ | {
            "QT_QPA_PLATFORM": "xcb",
            "XDG_CONFIG_HOME": str(home),
            "TMPDIR": str(home),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }

    def open(self):
        said = self.start("Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1920x900x24")
        until(said, "an X server")
        self._environment["DISPLAY"] = f":{said()[0]}"

    def start(self, *command):
        """Gives a function for the whole lines that the program has printed so far."""
        output = self._home / f"output-{len(self._processes)}"
        with output.open("w") as file:
            self._processes.append(
                subprocess.Popen(command, env=self._environment, stdout=file, process_group=0)
            )
        return lambda: output.read_text().split("\n")[:-1]

    def mouse(self, *step):
        subprocess.run(["xdotool", *map(str, step)], env=self._environment, check=True)

    def move_until(self, condition, what, x):
        """Programs notice the pointer only when it moves, and only once they are ready."""
        heights = cycle(range(400, 460, 10))
        until(lambda: self.mouse("mousemove", x, next(heights)) or condition(), what)

    def close(self):
        for process in reversed(self._processes):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.05)


@pytest.fixture
def desktop():
    # Chromium puts a socket there, for which the path of `tmp_path` is too long.
    with TemporaryDirectory() as home, closing(Desktop(Path(home))) as desktop:
        desktop.open()
        yield desktop


@pytest.fixture
def site(shapes):
    """The address of a page that shows a cross, and the paths that were asked for."""
    picture, asked = (shapes / "straight/cross/3.png").read_bytes(), []

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            is_picture = self.path.endswith(".png")
            self.send_response(200)
            self.send_header("Content-Type", "image/png" if is_picture else "text/html")
            self.end_headers()
            self.wfile.write(picture if is_picture else PAGE)

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/", asked
        server.shutdown()


def test_a_picture_dragged_from_chromium_is_classified(site, desktop, shapes_file, tmp_path):
    address, asked = site
    said = desktop.start(sys.executable, "-uc", PROGRAM, shapes_file)
    desktop.start(*CHROMIUM, f"--user-data-dir={tmp_path / 'profile'}", f"--app={address}")
    until(lambda: "open" in said(), "the project")
    desktop.move_until(lambda: "/pointed" in asked, "the page", x=1700)
    desktop.mouse("mousedown", 1)
    desktop.move_until(lambda: "/dragged" in asked, "the drag to begin", x=1600)
    desktop.move_until(lambda: "entered" in said(), "the drag to reach the window", x=640)
    desktop.mouse("mouseup", 1)
    until(lambda: said()[-1].startswith("answer"), "an answer")
    assert said()[-1] == "answer my shape.png cross"
    assert asked.count("/pictures/my%20shape.png") == 1  # By the browser alone.
