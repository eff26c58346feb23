"""A frame of the α slider on Omniglot's 242 classes, against the last release's."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.history import RELEASE, check_out
from tests.benchmarks.measuring import p95, ratio
from tests.making import ROOT

# Each tree runs this with its own `Driver`. A frame lasts until every view has been painted.
SLIDING = """
import json, os, time
from PySide6.QtWidgets import QSlider
from tests.benchmarks.interaction import Driver
from tests.benchmarks.measuring import PAPERS
from tests.making import DATA

driver, frames = Driver(), {}
state = driver.state
driver.window.files.open(DATA / "omniglot", PAPERS)
driver.until(lambda: state.taxonomy)
for name, method in (("default", state.project.choice.method), ("relaxed", "relaxed")):
    if (already := method == state.project.choice.method) and frames:
        frames[name] = frames["default"]
        break
    if not already:
        state.choose_method(method)
    driver.until(lambda: state.project.choice.method == method and driver.idle())
    rested = time.monotonic() + 3
    driver.until(lambda: time.monotonic() > rested and driver.idle())
    sliders = driver.window.findChildren(QSlider)
    (slider,) = (one for one in sliders if one.isVisible() and "α" in one.accessibleName())
    last = slider.maximum()
    slider.setSliderDown(True)
    frames[name] = driver.frames(lambda step: slider.setValue(abs(step % (2 * last) - last)), 120)
    slider.setSliderDown(False)
print(json.dumps(frames), flush=True)
os._exit(0)
"""


def frames_in(tree):
    with tempfile.TemporaryDirectory() as cache:
        own = {"PYTHONPATH": str(tree), "PYTHONUTF8": "1", "TAXONOMY_EXPLORER_CACHE": cache}
        command = [sys.executable, "-c", SLIDING]
        printed = subprocess.check_output(command, cwd=tree, env=os.environ | own, encoding="utf-8")
    return json.loads(printed.splitlines()[-1])


def slider():
    with tempfile.TemporaryDirectory() as folder:
        theirs = frames_in(check_out(RELEASE, Path(folder)))
    ours = frames_in(ROOT)
    for name, methods in (("default", "each default method"), ("relaxed", "both with relaxed")):
        for measure, summary in (("median", median), ("95th percentile", p95)):
            what = f"A frame of α, {methods}, {measure}"
            ratio(what, summary(theirs[name]), summary(ours[name]), 2)
