"""The default method: its tree, its overlap, and the time that its stages save."""

import csv
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import core
import resources
from core import Choice, Progress, Settings
from core.evaluation.tradeoff import price
from core.hierarchy import folding
from core.settings import FLAT
from tests.benchmarks.embeddings import three_splits
from tests.benchmarks.measuring import ratio, report, timed
from tests.making import DATA, dendrogram_purity


def purity_of(project, groups, choice):
    return 100 * dendrogram_purity(project.hierarchy(choice, Progress()), groups)


def against_looks(what, project, groups):
    ours, looks = (purity_of(project, groups, Choice("guided", meaning=m)) for m in (None, 0))
    report(what, f"{ours:.1f}; looks alone {looks:.1f}", "no lower", ours >= looks)


def purity():
    with (DATA / "cifar50-groups.csv").open() as file:
        authors = {row["class"]: row["groups"] for row in csv.DictReader(file)}
    for features, target in (("quick", 80), ("best", 85)):
        runs = []
        for seed in range(5):
            project = core.train(DATA / "cifar50", Settings(features=features, seed=seed))
            groups = [authors[name] for name in project.classes]
            choices = Choice("guided"), Choice("guided", meaning=0), Choice("relaxed", 1.0)
            runs.append([purity_of(project, groups, choice) for choice in choices])
        for what, (ours, looks, relaxed) in (("seed 0", runs[0]), ("5 seeds", np.mean(runs, 0))):
            figure = f"{ours:.1f}; looks alone {looks:.1f}; relaxed {relaxed:.1f}"
            report(f"cifar50, {features}, {what}", figure, str(target), ours >= target)
    for features in ("pyramid", "quick"):
        project = core.train(DATA / "omniglot", Settings(features=features))
        against_looks(f"omniglot, {features}", project, project.parents)
    with tempfile.TemporaryDirectory() as flattened:
        above = {}
        for file in (DATA / "fruit" / "train").rglob("*.jpg"):
            (home := Path(flattened, file.parent.name)).mkdir(exist_ok=True)
            shutil.copy(file, home)
            above[home.name] = file.parent.relative_to(DATA / "fruit" / "train").parts[0]
        for features in ("quick", "best"):
            project = core.train(flattened, Settings(features=features))
            against_looks(f"fruit, {features}", project, [above[n] for n in project.classes])


def stages():
    """Through `classify` on one thread: a folder's worth in one call, and one file to a call."""
    for features, usual, fastest in (("best", 3.5, 8), ("quick", 1.3, 2.4)):
        seconds, losses = np.zeros((2, 4)), []
        for project in three_splits("caltech101", features):
            default = project.choose()
            choices = FLAT, default, replace(default, alpha=1), replace(default, alpha=1, depth=1)
            flat, *points = (project.point(choice) for choice in choices)
            losses.append([100 * (flat.accuracy - point.accuracy) for point in points])
            report(f"  {features}: {default}", f"{losses[-1][0]:.2f} points lost")
            files = [project.dataset.file(row) for row in project.dataset.test[::21]]
            for part in range(3):  # In turns, so that the points share what disturbs the machine.
                seconds += np.transpose([clocked(project, c, files[part::3]) for c in choices]) / 9
        lost = np.mean(losses, axis=0)
        report(f"{features}: points lost by default", f"{lost[0]:.2f}", "1", lost[0] <= 1)
        for how, (flat, default, fast, shallow) in zip(("at once", "singly"), seconds, strict=True):
            ratio(f"  {how}, the default point", flat, default, usual)
            ratio(f"  {how}, α = 1", flat, fast, fastest, f"; {lost[1]:.1f} points lost")
            figure = f"{flat / shallow:.2f}×; {lost[2]:.1f} points lost"
            report(f"  {how}, α = 1, depth 1", figure, "under 1.2×", flat / shallow < 1.2)


def clocked(project, choice, files):
    """The seconds an image, with all in one call and with one to a call."""
    project.choice, classify = choice, partial(project.classify, progress=Progress(jobs=1))
    classify(files[0])  # It loads and calibrates.
    together, singly = timed(lambda: classify(files)), timed(lambda: list(map(classify, files)))
    return together[0] / len(files), singly[0] / len(files)


def amber():
    sets = {"sample": resources.SAMPLE} | {n: DATA / n for n in ("caltech101", "fruit", "plankton")}
    for name, folder in sets.items():
        for features in ("best", "quick", *["pyramid+colour"] * (name == "sample")):
            project = core.train(folder, Settings(features=features))
            tree, choice = project.hierarchy(project.choice, Progress()), project.choice
            opened = folding.opened_in(project.opening(choice, Progress()))
            count = sum(tree.sets[way[0]] in opened for _, way in tree.second_ways(choice.alpha))
            point, flat, n = project.point(), project.point(FLAT), len(project.classes)
            figure = (
                f"{count} of {n} at α = {choice.alpha:g}; {price(point, flat, 'total_seconds')}"
            )
            report(f"{name}, {features}", figure, "1 to a quarter", 1 <= count <= n / 4)
