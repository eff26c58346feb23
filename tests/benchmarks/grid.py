"""Scrolling the grid of 100,000 items, in the real window."""

import tempfile
import time
from pathlib import Path

import numpy as np

import core
import resources
from core.dataset.decode import decode, thumbnail
from explorer.qt import start_qt
from tests.benchmarks.mapping import clusters
from tests.benchmarks.measuring import p95, peak_gigabytes, report

COUNT = 100_000


def heap(folder):
    """Made-up vectors. Each has a thumbnail of its own, so none is decoded for another."""
    features, labels = clusters(COUNT, 768, 1.5)
    np.savez(file := Path(folder, "heap.npz"), features=features, labels=labels)
    del features
    project = core.train(file, core.Settings(max_per_class=20))
    files = sorted(path for path in resources.SAMPLE.rglob("*.*") if path.suffix != ".md")
    pictures = [thumbnail(decode(path, None)) for path in files[:200]]
    own = {row: pictures[row % len(pictures)] + b"%d" % row for row in range(COUNT)}
    project.collection.thumbnails.keep(project.found, own)
    return project


def grid():
    application = start_qt(window=True)
    from PySide6.QtCore import QSettings

    from explorer.state import ExplorerState
    from explorer.state.curation import Scope
    from explorer.window.application import prepare_for_a_window
    from explorer.window.main import Window

    def frames(step):
        times = []
        for _ in range(100):
            start = time.perf_counter()
            step()
            application.processEvents()
            times.append(1000 * (time.perf_counter() - start))
        return p95(times)

    def settle():
        frames(lambda: time.sleep(0.005))
        while any(runner.busy for runner in state.runners.values()):
            frames(lambda: time.sleep(0.005))

    def turn_a_page():
        bar.setValue(bar.value() + bar.pageStep())
        sheet.viewport().repaint()
        while sheet.filling.isActive():
            sheet.filling.stop()
            sheet.viewport().repaint()

    with tempfile.TemporaryDirectory() as folder:
        project = heap(folder)
        prepare_for_a_window(application)
        state = ExplorerState()
        window = Window(state, QSettings(f"{folder}/preferences", QSettings.Format.IniFormat))
        window.resize(1680, 1000)
        window.show()
        window.documents.open(lambda _: project)
        settle()
        state.curation.browse(Scope("All images"))
        settle()
        sheet = window.images.grid
        assert len(sheet.rows) == COUNT
        bar = sheet.verticalScrollBar()
        for what, pixels in (("by the wheel", 3 * bar.singleStep()), ("by pages", bar.pageStep())):
            took = frames(lambda by=pixels: bar.setValue(bar.value() + by))
            report(f"Scrolling {what}, 95th percentile", f"{took:.0f} ms", "33 ms", took <= 33)
        took = frames(turn_a_page)
        report("  Until a new page has all its pictures", f"{took:.0f} ms")
        sheet.go_to(0)
        took = frames(window.commands["confirm"].trigger)
        report("A decision, until it shows, 95th percentile", f"{took:.0f} ms")
        report("Memory", f"{peak_gigabytes():.2f} GB", "2 GB", peak_gigabytes() < 2)
        state.close()
