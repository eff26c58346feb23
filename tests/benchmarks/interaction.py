"""How the real window responds. Times run until the views have been painted."""

import sys
import tempfile
import time
from itertools import pairwise

from PySide6.QtCore import QEventLoop, QPointF, QSettings, Qt, QTimer

import resources
from core import Settings
from explorer.qt import start_qt
from explorer.state import ExplorerState, Selection
from explorer.state.queries import Arrival
from explorer.window.application import prepare_for_a_window
from explorer.window.main import Window
from tests.benchmarks.measuring import PAPERS, cold_cache, p95, report, timed
from tests.making import DATA


class Driver:
    def __init__(self):
        self.application = start_qt(window=True)
        prepare_for_a_window(self.application)
        self._folder = tempfile.TemporaryDirectory()
        self.state = ExplorerState()
        self.state.crashed.connect(sys.exit)
        self.state.refused.connect(sys.exit)
        self.window = Window(
            self.state, QSettings(f"{self._folder.name}/p.ini", QSettings.Format.IniFormat)
        )
        self.window.resize(1680, 1000)
        self.window.show()
        self.until(lambda: True)

    def until(self, condition):
        """Run the event loop, and return the gaps between the beats of a 2 ms timer."""
        loop, timer, beats = QEventLoop(), QTimer(interval=2), [time.perf_counter()]
        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(
            lambda: (beats.append(time.perf_counter()), condition() and loop.quit())
        )
        timer.start()
        loop.exec()
        timer.stop()
        return [after - before for before, after in pairwise(beats)]

    def idle(self):
        return not any(runner.busy for runner in self.state.runners.values())

    def frames(self, action, count):
        def frame(step):
            action(step)
            self.application.processEvents()

        return [timed(lambda step=step: frame(step))[0] for step in range(count)]

    def interact(self, targets=True):
        """Sliders, pan and zoom, on whatever is open."""
        window, view, heatmap = self.window, self.window.taxonomy.view, self.window.confusion.view
        curve = window.tradeoff.view
        dials = window.tradeoff.alpha, window.tradeoff.levels

        def slide(step):
            dial = dials[step // 20 % 2]
            last = len(dial.stops) - 1
            dial.slider.setValue(last - abs(step % (2 * last) - last))

        def roam(step):
            view.zoom_by(1.06 if step // 15 % 2 == 0 else 1 / 1.06, QPointF(500, 300 + step))
            view.verticalScrollBar().setValue(view.verticalScrollBar().value() + 7)

        choice, n = self.state.project.choice, len(self.state.project.classes)
        for what, action, limit in (
            ("Slider to redrawn views", slide, 50),
            ("Pan and zoom of the taxonomy, a frame", roam, 33),
            (
                "Zoom of the heatmap, a frame",
                lambda step: heatmap.zoom_by(1.2 if step // 15 % 2 == 0 else 1 / 1.2),
                33,
            ),
            (
                "Zoom of the curve, a frame",
                lambda step: curve.zoom_by(1.2 if step // 15 % 2 == 0 else 1 / 1.2),
                33,
            ),
            (
                "Selecting a class",
                lambda step: self.state.select(Selection((step * 37 % n,))),
                None,
            ),
        ):
            milliseconds = 1e3 * p95(self.frames(action, 120))
            judged = (f"{limit} ms", milliseconds <= limit) if limit and targets else ()
            report(f"{what}, 95th percentile", f"{milliseconds:.0f} ms", *judged)
            self.state.choose(choice)
            view.reset_zoom()
            curve.fit()


def window():
    driver = Driver()
    state, queries = driver.state, driver.state.queries
    with cold_cache():
        driver.window.files.open(DATA / "omniglot", PAPERS)
        first, gaps = timed(lambda: driver.until(lambda: state.taxonomy))
        pending = state.points.remaining
        rest, more = timed(lambda: driver.until(driver.idle))
        report(
            "First taxonomy of Omniglot, cold",
            f"{first:.0f} s; the sweep ends {rest:.0f} s later",
            "before the sweep ends",
            pending > 0,
        )
        worst = 1e3 * max(gaps + more)
        report(
            "Longest stall while training and sweeping", f"{worst:.0f} ms", "100 ms", worst <= 100
        )
        driver.interact()
        driver.until(driver.idle)

        def drop(row):
            queries.show(None)
            file = state.project.dataset.file(row)
            queries.add([Arrival(file.name, file.read_bytes())])
            driver.until(lambda: queries.answer)
            driver.application.processEvents()

        milliseconds = 1e3 * p95(
            [timed(lambda row=row: drop(row))[0] for row in state.project.dataset.test[::20]]
        )
        report(
            "Drop to drawn path, 95th percentile",
            f"{milliseconds:.0f} ms",
            "200 ms",
            milliseconds <= 200,
        )
        state.close()


def loading():
    """The sample with `best`: both models are fetched and loaded, and describe it."""
    driver = Driver()
    state = driver.state
    with cold_cache():
        driver.window.files.open(resources.SAMPLE, Settings(features="best"))
        gaps = driver.until(lambda: state.trained and state.trained.settings.features == "best")
        worst = 1e3 * max(gaps)
        report("Longest stall while the models load", f"{worst:.0f} ms", "100 ms", worst <= 100)
        state.close()


def explore(file):
    """Open a saved project, and use it."""
    driver = Driver()
    driver.window.files.open(file)
    seconds, _ = timed(lambda: driver.until(lambda: driver.state.taxonomy))
    report("Opening it in the window", f"{seconds:.1f} s")
    driver.state.points.pause()
    driver.interact(targets=False)
    driver.state.close()
