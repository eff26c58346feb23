"""`quick` and `best`: accuracy and speed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import core
from core import Progress, Settings
from core.features.describe import describe
from core.features.encoder import File
from core.features.store import Features
from core.project.gathering import scan
from core.project.sweep import splits
from core.project.training import learn
from core.settings import FLAT
from tests.benchmarks.measuring import PAPERS, best_of, ratio, report
from tests.making import DATA


def three_splits(name, features):
    return splits(scan(DATA / name), replace(PAPERS, features=features), 3, Progress())


def report_accuracy(what, projects, target=None):
    runs = [project.point(FLAT).accuracy for project in projects]
    spread = f" ± {100 * np.std(runs, ddof=1):.1f}" if len(runs) > 1 else ""
    judged = (f"{target:.1%}", np.mean(runs) >= target) if target else ()
    report(what, f"{np.mean(runs):.2%}{spread}", *judged)


def against_svms(what, projects, gain):
    """SVMs were the flat classifier on embeddings, and still are in the papers' experiments."""
    pairs = [(one, learn(one.collection, Progress(), svms=True)) for one in projects]
    ours, theirs = np.mean([[p.point(FLAT).accuracy for p in pair] for pair in pairs], axis=0)
    figure = f"{ours:.2%}; SVMs {theirs:.2%}"
    report(what, figure, f"{gain:+} points", 100 * (ours - theirs) >= gain)


def embeddings():
    for features, on_fruit in (("quick", 0.82), ("best", 0.915)):
        against_svms(f"caltech101, {features}", three_splits("caltech101", features), 0)
        fruit = core.train(DATA / "fruit", Settings(features=features))
        report_accuracy(f"fruit, {features}", [fruit], on_fruit)
    against_svms("plankton, quick", [core.train(DATA / "plankton", Settings(features="quick"))], 3)


def handwriting():
    for features in ("pyramid", "quick", "best"):
        report_accuracy(f"omniglot, {features}", three_splits("omniglot", features))


def in_float32(project):
    collection, rows = project.collection, project.dataset.used
    encoders = tuple(replace(encoder, int8=False) for encoder in collection.encoders)
    files = [File.of(project.dataset, row) for row in rows]
    vectors = collection.kernel.pack(describe(files, encoders, Progress())[0])
    exact = replace(collection, encoders=encoders, features=Features(rows, lambda: vectors))
    return learn(exact, Progress())


def precision():
    for what, projects in (
        ("caltech101, quick", three_splits("caltech101", "quick")),
        ("fruit, best", [core.train(DATA / "fruit", Settings(features="best"))]),
    ):
        pairs = [[one.point(FLAT).accuracy for one in (p, in_float32(p))] for p in projects]
        int8, exact = np.mean(pairs, axis=0)
        report(
            f"int8 against float32, {what}",
            f"{int8:.1%} against {exact:.1%}",
            "within 0.7 points",
            int8 >= exact - 0.007,
        )


def describing():
    """Against `pretrained` as transformers and torch run it, which needs the deep extra."""
    import torch
    import transformers

    from core.dataset.decode import decode

    project = core.train(DATA / "caltech101", replace(PAPERS, features="quick"))
    files = [File(project.dataset.file(row), "", None) for row in project.dataset.test[::25]]
    name = Settings().model
    prepare = transformers.AutoImageProcessor.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()
    torch.set_num_threads(Progress().jobs)

    def through_torch():
        with torch.inference_mode():
            batches = (
                [decode(f.path, None) for f in files[i : i + 8]] for i in range(0, len(files), 8)
            )
            return [model(**prepare(b, return_tensors="pt")).pooler_output for b in batches]

    theirs, _ = best_of(2, through_torch)
    ours, _ = best_of(
        2, lambda: describe(files, project.collection.encoders, Progress(), cached=False)
    )
    vnni = Path("/proc/cpuinfo").is_file() and "vnni" in Path("/proc/cpuinfo").read_text()
    ratio(f"quick, from file to vector, {len(files)} images", theirs, ours, 5 if vnni else 3)
