"""The map: laying it out, and panning it. MAP_SIZES=10000 leaves out the long layout."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

import core
from explorer.qt import start_qt
from tests.benchmarks.measuring import p95, peak_gigabytes, report, timed

SECONDS = {10_000: 30, 100_000: 300}


def map():
    panning()
    for count in os.environ.get("MAP_SIZES", "10000 100000").split():
        laying_out(int(count))


def clusters(count, width, spread):
    random = np.random.default_rng(0)
    labels = np.arange(count) % 100
    points = random.normal(size=(100, width))[labels] + spread * random.normal(size=(count, width))
    return points.astype(np.float32), labels


def laying_out(count):
    """From vectors of 384 numbers, with the search for neighbours."""
    features, labels = clusters(count, 384, 1.5)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "clusters.npz"), features=features, labels=labels)
        project = core.discover(file)
    before = sum(os.times()[:4])
    seconds, _ = timed(lambda: core.map_of(project))
    figure = f"{seconds:.1f} s; {sum(os.times()[:4]) - before:.1f} s of CPU"
    target = SECONDS[count]
    report(f"Laying out {count:,} items", figure, f"{target} s", seconds <= target)


def panning():
    """The plot alone at 1680 × 1000, on made-up positions, with its thumbnails decoded."""
    application = start_qt(window=True)
    from PySide6.QtGui import QImage

    from explorer.plots.colouring import by_name
    from explorer.plots.map_plot import MapPlot

    positions, labels = clusters(100_000, 2, 0.1)
    plot = MapPlot()
    plot.has_pictures = True
    plot.resize(1680, 1000)
    plot.show()
    colours = by_name([f"class {label}" for label in labels], "", plot.theme)
    plot.show_points(30 * positions, colours, fit=True)
    picture = QImage(plot.picture_side, plot.picture_side, QImage.Format.Format_RGB32)
    for zoom in (1, 4, 24):
        plot.fit()
        plot.zoom_by(zoom)
        if zoom > 1:  # Where the points are thickest.
            counts, *edges = np.histogram2d(*plot.positions.T.astype(float), 20)
            x, y = np.unravel_index(counts.argmax(), counts.shape)
            middle = plot.box.viewRect().center()
            plot.box.translateBy(x=edges[0][x] - middle.x(), y=edges[1][y] - middle.y())
        walls, cpus = [], []
        for frame in range(60):
            plot.take_pictures({place: picture.copy() for place in plot.lacking})
            wall, cpu = time.perf_counter(), time.thread_time()
            plot.box.translateBy(x=(0.5 if frame < 30 else -0.5) / zoom)
            application.processEvents()
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.thread_time() - cpu))
        figure = f"{p95(walls):.0f} ms; {p95(cpus):.0f} ms of CPU; {len(plot.tiles)} thumbnails"
        report(f"Panning 100,000 at {zoom}×, 95th percentile", figure, "33 ms", p95(walls) <= 33)
    report("  Memory", f"{peak_gigabytes():.2f} GB", "2 GB", peak_gigabytes() < 2)
    plot.close()
