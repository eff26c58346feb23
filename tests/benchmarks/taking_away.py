"""The exported model in an environment that has nothing of ours, and the report's size."""

import json
import subprocess
import tempfile
import venv
from dataclasses import replace
from pathlib import Path

import numpy as np

import core
from core import Settings
from core.settings import FLAT
from tests.benchmarks.measuring import PAPERS, report, timed
from tests.making import DATA

RUN = """
import json, sys
import numpy as np, onnxruntime
from PIL import Image

model = onnxruntime.InferenceSession(sys.argv[1])
classes = json.loads(model.get_modelmeta().custom_metadata_map["classes"])
for file in json.load(sys.stdin):
    (chances,) = model.run(None, {"image": np.asarray(Image.open(file).convert("RGB"))})
    print(json.dumps([classes[chances.argmax()], float(chances.max())]))
"""


def model():
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python, file = Path(folder, "bin", "python"), Path(folder, "model.onnx")
        install = [python, "-m", "pip", "install", "-q", "onnxruntime", "numpy", "pillow"]
        subprocess.run(install, check=True, capture_output=True)
        for features, every in ("quick", 1), ("best", 5):
            project = core.train(DATA / "caltech101", replace(PAPERS, features=features))
            project.choice, rows = FLAT, project.dataset.test[::every]
            core.export_model(project, file)
            files = json.dumps([str(project.dataset.file(row)) for row in rows])
            run = subprocess.run(
                [python, "-I", "-c", RUN, file], input=files, text=True, capture_output=True
            )
            theirs = [json.loads(line) for line in run.stdout.splitlines()]
            predictor = project.predictor(FLAT, core.Progress())
            ours = [predictor.predict("", project.vector(row)) for row in rows]
            pairs = list(zip(ours, theirs, strict=True))
            same = np.mean([answer.label == label for answer, (label, _) in pairs])
            gap = np.mean([abs(answer.confidence - chance) for answer, (_, chance) in pairs])
            what = f"{features}, {file.stat().st_size / 1e6:.0f} MB, {len(rows):,} test images"
            report(f"{what}: our label", f"{same:.2%}", "99%", same >= 0.99)
            report("  Mean gap to our confidence", f"{gap:.4f}", "0.02", gap <= 0.02)


def page():
    project = core.train(DATA / "caltech101", Settings(features="quick"))
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = timed(lambda: core.export_report(project, Path(folder, "report.html")))
        size = Path(folder, "report.html").stat().st_size / 1e6
    report("The report of Caltech-101", f"{size:.1f} MB, in {seconds:.0f} s", "10 MB", size < 10)
