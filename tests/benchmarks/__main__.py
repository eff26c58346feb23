"""`./run benchmark [NAME]...`: each in a process of its own, so that its memory is its own."""

import importlib
import os
import subprocess
import sys

BENCHMARKS = {
    "kernels": "speed",
    "pipeline": "speed",
    "descent": "speed",
    "window": "interaction",
    "startup": "interaction",
    "growth": "scale",
    "planted": "scale",
    "glyphs": "scale",
    "limits": "scale",
    "accuracy": "quality",
    "baselines": "quality",
    "trust": "quality",
    "labels": "quality",
    "bursts": "quality",
}

names = sys.argv[1:] or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark called {min(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
if len(names) > 1:
    sys.exit(
        max(subprocess.call([sys.executable, "-m", "tests.benchmarks", name]) for name in names)
    )
if not os.environ.get("DISPLAY") and sys.platform == "linux":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
print(f"\n== {names[0]}", flush=True)
getattr(importlib.import_module(f"tests.benchmarks.{BENCHMARKS[names[0]]}"), names[0])()
