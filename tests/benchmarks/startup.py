"""How soon the sample can be explored, against the release, on a first launch and a later one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.history import RELEASE, check_out
from tests.benchmarks.measuring import ratio, report, timed
from tests.making import ROOT

LAUNCHES = ("first launch", "later launch")
ROUNDS = 3

# The entry point, which here also notes when it first paints and first paints a taxonomy, and the
# longest gap between the beats of a timer until some seconds after that. The view is imported only
# once the program has done so, to keep the order of a real start.
WATCHED = """
import json, os, time
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication
from explorer import cli
seen, beats = {"stall": 0}, []
class Painted(QObject):
    def eventFilter(self, window, event):
        if event.type() == QEvent.Type.Paint:
            seen.setdefault("shown", time.time())
            window.removeEventFilter(self)
        return False
def beat():
    beats.append(time.time())
    if len(beats) > 1 and beats[-2] > seen.get("shown", beats[-1]):
        seen["stall"] = max(seen["stall"], beats[-1] - beats[-2])
    if beats[-1] > seen.get("ready", beats[-1]) + 4:
        print(json.dumps(seen), flush=True)
        os._exit(0)
def watch(application, run=QApplication.exec):
    from explorer.views.taxonomy import TaxonomyView
    paint, painted, timer = TaxonomyView.paintEvent, Painted(), QTimer(interval=10)
    def watched(self, event):
        paint(self, event)
        if self.drawing:
            seen.setdefault("ready", time.time())
            seen.setdefault("work", time.process_time())
    TaxonomyView.paintEvent = watched
    for window in QApplication.topLevelWidgets():
        window.installEventFilter(painted)
    timer.timeout.connect(beat)
    timer.start()
    return run()
QApplication.exec = watch
cli.main([])
"""


def launches(tree):
    """With no models, no preferences, and at first nothing in numba's cache or the program's."""
    with tempfile.TemporaryDirectory() as folder:
        places = ("NUMBA_CACHE_DIR", "XDG_CONFIG_HOME", "HF_HUB_CACHE", "TAXONOMY_EXPLORER_CACHE")
        places += ("TAXONOMY_EXPLORER_DATA", "TAXONOMY_EXPLORER_MODELS")
        environment = os.environ | dict.fromkeys(places, folder) | {"PYTHONPATH": str(tree)}
        for launch in LAUNCHES:
            start = time.time()
            command = [sys.executable, "-c", WATCHED]
            seen = json.loads(subprocess.check_output(command, env=environment, cwd=tree))
            yield launch, seen | {name: seen[name] - start for name in ("shown", "ready")}


def startup():
    """The trees take turns, with Python's bytecode. Each figure is the least of its rounds."""
    with tempfile.TemporaryDirectory() as folder:
        release, runs = check_out(RELEASE, Path(folder)), []
        for tree in (release, ROOT):
            compiling = [sys.executable, "-m", "compileall", "-q", "core", "explorer", "resources"]
            subprocess.check_call(compiling, cwd=tree)
        for _ in range(ROUNDS):
            runs.append({tree: dict(launches(tree)) for tree in (release, ROOT)})

    def both(launch, what):
        return (min(run[tree][launch][what] for run in runs) for tree in (release, ROOT))

    for launch, target in zip(LAUNCHES, (2.5, 1), strict=True):
        theirs, ours = both(launch, "shown")
        report(f"The window appears, {launch}", f"{ours:.1f} s; the release's {theirs:.1f} s")
        ratio(f"The sample is explorable, {launch}", *both(launch, "ready"), target)
        theirs, ours = both(launch, "work")
        report(
            f"Processor time until then, {launch}", f"{ours:.1f} s; the release's {theirs:.1f} s"
        )
        theirs, ours = (1e3 * seconds for seconds in both(launch, "stall"))
        stalls = f"{ours:.0f} ms; the release's {theirs:.0f} ms"
        report(f"Longest stall, {launch}", stalls, "100 ms", ours <= 100)
    command = [sys.executable, "-m", "explorer", "--help"]
    report("--help", f"{timed(lambda: subprocess.check_output(command, cwd=ROOT))[0]:.2f} s")
