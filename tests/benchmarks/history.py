"""The window against the last release's. Each tree is measured by its own benchmarks."""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
from importlib.util import find_spec
from pathlib import Path

from tests.benchmarks.measuring import ratio, report
from tests.making import DATA, ROOT

RELEASE = "c35070b"
COMPARED = (
    "Slider to redrawn views, 95th percentile",
    "Drop to drawn path, 95th percentile",
    "The sample is explorable, first run, with nothing compiled",
)
STALL = "Longest stall while training and sweeping"


def check_out(commit, folder):
    """The commit's tree, with the public image sets where it looks for them."""
    archive, tree = folder / "release.tar", folder / "release"
    if subprocess.call(["git", "archive", "--output", archive, commit], cwd=ROOT):
        sys.exit(f"This benchmark needs a clone whose history has the commit {commit}.")
    with tarfile.open(archive) as files:
        files.extractall(tree, filter="data")
    if not find_spec("pi_heif"):  # The release imports it; pillow-heif has the same interface.
        (tree / "pi_heif.py").write_text("from pillow_heif import register_heif_opener\n")
    (folder / "shared").mkdir()
    (folder / "shared" / "data").symlink_to(DATA)
    return tree


def printed_by(tree):
    """Both trees start alike: with Python's bytecode, and with nothing that numba has compiled."""

    def python(*arguments):
        command = [sys.executable, "-m", *arguments]
        return subprocess.check_output(command, cwd=tree, env=environment, encoding="utf-8")

    with tempfile.TemporaryDirectory() as compiled:
        environment = os.environ | {
            "PYTHONPATH": str(tree),
            "PYTHONUTF8": "1",
            "NUMBA_CACHE_DIR": compiled,
        }
        python("compileall", "-q", "core", "explorer", "resources")
        return python("tests.benchmarks", "window", "startup")


def seconds(printed, what):
    number, unit = re.search(rf"^{re.escape(what)} +([\d.]+) (m?s)\b", printed, re.M).groups()
    return float(number) / (1000 if unit == "ms" else 1)


def release():
    with tempfile.TemporaryDirectory() as folder:
        theirs = printed_by(check_out(RELEASE, Path(folder)))
    ours = printed_by(ROOT)
    for what in COMPARED:
        ratio(what, seconds(theirs, what), seconds(ours, what), 1.5)
    before, now = (1e3 * seconds(printed, STALL) for printed in (theirs, ours))
    report(STALL, f"{now:.0f} ms; the release's {before:.0f} ms", "100 ms", now <= 100)
