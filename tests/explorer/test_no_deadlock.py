"""Work that the window gives to other threads, beside a thread that disconnects signals.

Qt shares a few locks among all signals. While it disconnects one, it holds a lock and asks Python
for `disconnectNotify`, which takes the GIL. A worker that holds the GIL while Qt connects something
for it may be waiting for that very lock, and then neither ever goes on.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from PySide6.QtCore import QObject, QSizeF, Signal

from core.dataset.decode import thumbnail
from explorer.drawing import painting
from explorer.drawing.page import FORMATS, Page
from explorer.qt import start_qt
from tests.making import ROOT

ROUNDS = 1500


class Slow(QObject):
    """It keeps the lock for long, so that what is rare in the window is all but sure here."""

    signal = Signal()

    def disconnectNotify(self, signal):
        time.sleep(0.001)


class Cover:
    def __init__(self, number):
        self.jpeg = thumbnail(Image.new("RGB", (8 + number % 30, 8 + number // 30), "red"))

    def paint(self, painter, area, theme):
        painting.picture(painter, area, self.jpeg)


def draw(what):
    covers = [Cover(number) for number in range(ROUNDS)]
    if what == "thumbnails":
        return [painting.decoded(cover.jpeg).width() for cover in covers]
    return [Page("", "", cover, QSizeF(60, 60)).content(what) for cover in covers]


def race(what):
    application = start_qt(window=False)
    sys.setswitchinterval(0.0005)
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(draw, what)
        while not work.done():
            sender = Slow(application)  # Its address decides which lock it has.
            sender.signal.connect(draw)
            sender.signal.disconnect(draw)
    print(sum(map(bool, work.result())))


@pytest.mark.parametrize("what", ["thumbnails", *FORMATS])
@pytest.mark.heavy
def test_a_worker_draws_while_the_window_disconnects(what):
    """In a process of its own, as nothing in Python can end a thread that hangs with the GIL."""
    script = f"from {__name__} import race; race({what!r})"
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=60
    )
    assert run.stdout.strip() == str(ROUNDS), run.stderr
