"""Each step of the job on 2,000 images, and on 20,000."""

import csv
import itertools
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import core
from core import Edit, Progress, Settings
from core.dataset.decode import decode
from tests.benchmarks.measuring import best_of, cold_cache, report, timed
from tests.making import DATA

MOST = 15


def mosaics(root, each):
    """100 generated classes: a CIFAR picture of one class beside one of another, both at random."""
    pictures = defaultdict(list)
    with (DATA / "cifar10n/labels.csv").open() as file:
        for row in csv.DictReader(file):
            pictures[row["original"]].append(
                np.asarray(decode(DATA / "cifar10n" / row["file"], None))
            )
    random = np.random.default_rng(each)
    for left in pictures:
        for right in pictures:
            (folder := root / f"{left}-{right}").mkdir(parents=True)
            for number in range(each):
                halves = [pictures[n][random.integers(len(pictures[n]))] for n in (left, right)]
                Image.fromarray(np.hstack(halves)).save(folder / f"{number}.png", compress_level=1)
    return root


def steps(folder, features):
    """Seconds for each. Reading and describing are told apart from the rest of training."""
    seconds, stages = {}, []

    def step(name, work):
        seconds[name], result = timed(work)
        return result

    progress = Progress(lambda stage, *_: stages.append((stage, time.perf_counter())))
    project = step(
        "Train", lambda: core.train(folder, Settings(features=features), progress=progress)
    )
    pairs = itertools.pairwise(stages)
    describing = sum(b - a for (stage, a), (_, b) in pairs if stage == "Describing images")
    seconds["  Without describing"] = seconds["Train"] - describing
    step("Save", lambda: project.save(folder / "p.taxo"))
    seconds["Open"], _ = best_of(3, lambda: core.load(folder / "p.taxo"))
    for kind in ("confused", "labels", "duplicates", "odd"):
        fresh = core.load(folder / "p.taxo")
        step(f"Findings: {kind}", lambda k=kind, p=fresh: core.finding(p, k))
    step("Groups", lambda: core.groups_of(core.load(folder / "p.taxo"), 100))
    edit = Edit("relabel", project.found.items[0].id, project.classes[1])
    step("Retrain", lambda: core.retrain(project, [edit]))
    return seconds


def tenfold():
    for features in ("quick", "pyramid+colour"):
        with tempfile.TemporaryDirectory() as name, cold_cache(keep_models=True):
            steps(mosaics(Path(name, "warm"), 3), features)
            few, many = (steps(mosaics(Path(name, str(n)), n), features) for n in (20, 200))
        for step, before in few.items():
            times = many[step] / before
            figure = f"{times:.1f}× ({before:.2f} s, {many[step]:.2f} s)"
            report(f"{step}, {features}", figure, f"{MOST}×", times <= MOST)
