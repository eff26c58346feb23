"""Whether counts of new batches hold the true ones, when the classes' shares have shifted."""

import shutil
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import core
from core import Edit, Progress, Settings
from core.curation.counting import counted
from tests.benchmarks.measuring import report
from tests.making import DATA

BATCHES, SIZE, CHECKED, COMMON = 200, 300, 100, 10
SPREAD = 1.5
"""Each class's share is multiplied by e to a normal number of this deviation."""


def reference_and_pool(root):
    """A project of the default split's training images; and its test images, as files."""
    settings = Settings(features="quick")
    whole = core.train(DATA / "plankton", settings).dataset
    for part, rows in (("reference", whole.train), ("pool", whole.test)):
        for row in rows.tolist():
            name = whole.paths[row] if part == "reference" else whole.paths[row].replace("/", "+")
            (root / part / name).parent.mkdir(parents=True, exist_ok=True)
            (root / part / name).write_bytes(whole.file(row).read_bytes())
    return core.train(root / "reference", settings), sorted((root / "pool").iterdir())


def with_haul(project, files):
    shutil.rmtree(haul := project.found.root / "haul", ignore_errors=True)
    haul.mkdir()
    for file in files:
        shutil.copy(file, haul)
    return core.update(project, unlabelled=["haul"])[0]


def class_of(path):
    return Path(path).name.partition("+")[0]


def spot_checked(project):
    drawn = [row["image"] for row in core.finding(project, "spot-check", CHECKED).records()]
    answers = tuple(Edit("relabel", image, class_of(image)) for image in drawn)
    return project.annotated(replace(project.annotations, edits=answers))


def common_nodes(project, truth):
    """For each with enough images: its kind, and its true count with all that was said of it."""
    counts = counted(project, None, Progress())
    for place, node in enumerate(counts.nodes):
        if (true := sum(truth[counts.nodes[label].name] for label in node.classes)) >= COMMON:
            yield node.kind, (true, *counts.of(counts.batches.index("haul"), place))


def hauls():
    random, results = np.random.default_rng(0), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        reference, pool = reference_and_pool(Path(folder))
        classes = np.unique([*map(class_of, pool)], return_inverse=True)[1]
        for _ in range(BATCHES):
            weights = np.exp(SPREAD * random.normal(size=classes.max() + 1))[classes]
            files = random.choice(pool, SIZE, replace=False, p=weights / weights.sum()).tolist()
            project, truth = with_haul(reference, files), Counter(map(class_of, files))
            for how, own in (("no check", project), ("spot check", spot_checked(project))):
                for kind, figures in common_nodes(own, truth):
                    results[kind, how].append(figures)
    for (kind, how), figures in sorted(results.items()):
        true, labelled, predicted, estimate, low, high = np.transpose(figures)
        held = np.mean((low <= true) & (true <= high))
        ours, raw = np.abs(estimate - true).mean(), np.abs(labelled + predicted - true).mean()
        report(f"{kind}, {how}: {len(true):,} intervals", f"{held:.1%} hold", "90%", held >= 0.9)
        report("  Mean error", f"{ours:.2f}, and raw {raw:.2f}", "less", ours < raw)
        report("  Mean width", f"{np.mean(high - low):.1f}, for a count of {true.mean():.1f}")
