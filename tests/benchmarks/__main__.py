"""`./run benchmark [--data FOLDER] [NAME]...`: each in a process, so that its memory is its own."""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BENCHMARKS = {
    "kernels": "speed",
    "pipeline": "speed",
    "descent": "speed",
    "window": "interaction",
    "loading": "interaction",
    "grid": "grid",
    "startup": "startup",
    "slider": "slider",
    "following": "following",
    "rows": "rows",
    "growth": "scale",
    "planted": "scale",
    "glyphs": "scale",
    "limits": "scale",
    "linear": "linear",
    "accuracy": "quality",
    "controls": "controls",
    "embeddings": "embeddings",
    "handwriting": "embeddings",
    "precision": "embeddings",
    "describing": "embeddings",
    "networks": "networks",
    "purity": "guided",
    "stages": "guided",
    "amber": "guided",
    "names": "names",
    "discovering": "curating",
    "asking": "curating",
    "sureness": "curating",
    "suggesting": "curating",
    "map": "mapping",
    "mistakes": "findings",
    "duplicates": "findings",
    "model": "taking_away",
    "page": "taking_away",
    "baselines": "quality",
    "trust": "quality",
    "labels": "quality",
    "shops": "new_images",
    "checks": "new_images",
    "twice": "new_images",
    "hauls": "hauls",
    "tenfold": "tenfold",
}

parser = argparse.ArgumentParser("./run benchmark", description="See docs/measurements.md.")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
parser.add_argument(
    "--data", type=Path, metavar="FOLDER", help="The one that holds the public sets."
)
arguments = parser.parse_args()
if arguments.data:
    if not arguments.data.is_dir():
        sys.exit(f"{arguments.data} is not a folder. docs/measurements.md says what it must hold.")
    os.environ["PUBLIC_SETS"] = str(arguments.data.absolute())
names = arguments.names or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark called {min(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
if len(names) > 1:
    sys.exit(
        max(subprocess.call([sys.executable, "-m", "tests.benchmarks", name]) for name in names)
    )
if not os.environ.get("DISPLAY") and sys.platform == "linux":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
print(f"\n== {names[0]}", flush=True)
with tempfile.TemporaryDirectory() as data:
    os.environ["TAXONOMY_EXPLORER_DATA"] = data
    getattr(importlib.import_module(f"tests.benchmarks.{BENCHMARKS[names[0]]}"), names[0])()
