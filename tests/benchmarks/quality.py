"""Accuracy, and how far the answers can be trusted. Those with `pretrained` need the deep extra."""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import core
from core import Choice, Edit, Progress, Settings
from core.evaluation.calibration import calibration_error
from core.evaluation.tradeoff import mean_point
from core.project.gathering import scan
from core.project.summary import duration
from core.project.sweep import splits, sweep
from core.settings import FLAT
from tests.benchmarks.measuring import PAPERS, report
from tests.making import DATA

CALTECH = DATA / "caltech101"
MEASURES = "classifiers", "kernel_evaluations"
# For each measure of cost: how many times fewer, and for how many points at most.
HEDGED_TARGETS = {
    ("caltech101", "pyramid"): ((2.5, 1.5), (4, 2.5)),
    ("caltech101", "pretrained"): ((8, 1),),  # Embeddings need no kernel evaluations.
    ("omniglot", "pyramid"): ((7, 1), (7, 1)),
}


def against(point, flat):
    times = ", ".join(f"{flat.cost(m) / point.cost(m):.1f}×" for m in MEASURES if flat.cost(m))
    lost = 100 * (point.accuracy - flat.accuracy)
    return f"{lost:+.1f} points; {times} fewer; {duration(point.seconds)}"


def accuracy():
    """Points are picked with the test images in view, so they show what the curve holds."""
    for (name, features), targets in HEDGED_TARGETS.items():
        result = sweep(
            scan(DATA / name),
            replace(PAPERS, features=features),
            ["hedged", "relaxed", "spectral", "greedy"],
            3,
            Progress(),
        )
        flat = result.flat
        report(
            f"{name}, {features}: flat",
            f"{flat.accuracy:.1%} ± {100 * flat.accuracy_std:.1f}; {duration(flat.seconds)}; "
            f"features {duration(result.first.feature_seconds)}",
        )
        ours = [point for point in result.points if point.method == "hedged"]
        theirs = [
            p for p in result.points if p.method != "hedged" and p.accuracy > flat.accuracy - 0.05
        ]
        for measure, (times, loss) in zip(MEASURES, targets, strict=False):
            best = min(
                (p for p in ours if p.accuracy >= flat.accuracy - loss / 100),
                key=lambda p: p.cost(measure),
            )
            report(
                f"  {best.choice}",
                against(best, flat),
                f"{times}× within {loss}",
                flat.cost(measure) / best.cost(measure) >= times,
            )
            ahead = [
                p
                for p in theirs
                if not any(
                    h.cost(measure) <= p.cost(measure) and h.accuracy >= p.accuracy for h in ours
                )
            ]
            report(
                f"    points of the papers that it does not beat, by {measure}",
                f"{len(ahead)} of {len(theirs)}",
                "none",
                not ahead,
            )
            for point in sorted(ahead, key=lambda p: p.cost(measure))[:3]:
                report(f"      {point.choice}", against(point, flat))
        for point in result.points:
            if (point.method, point.depth, point.branch_fraction) == ("relaxed", None, 1):
                report(f"  {point.choice}", against(point, flat))


def baselines():
    for settings, target in (
        (replace(PAPERS, features="bag"), 0.41),
        (replace(PAPERS, train_per_class=30), 0.65),
    ):
        flat = core.train(CALTECH, settings).point(FLAT).accuracy
        report(
            f"caltech101, {settings.features}, {settings.train_per_class} a class",
            f"{flat:.1%}",
            f"{target:.0%}",
            flat >= target,
        )
    trees = ["spectral", "greedy", "random", "ncut", "kmeans", "linkage"]
    choices = [
        Choice("relaxed", 0.2, None, 1.0),
        *(Choice(method, None, None, 1.0) for method in trees),
    ]
    choices += [Choice(method, None, depth, 1.0) for method in trees[:3] for depth in range(2, 7)]
    for name in ("caltech101", "omniglot"):
        runs = [
            project.measure(choices, Progress())
            for project in splits(scan(DATA / name), PAPERS, 3, Progress())
        ]
        means = {same[0].choice: mean_point(same).accuracy for same in zip(*runs, strict=True)}
        for depth in range(2, 7):
            spectral, greedy, chance = (
                means[Choice(method, None, depth, 1.0)] for method in trees[:3]
            )
            report(
                f"{name}, depth {depth}: spectral, greedy, random",
                f"{spectral:.1%}, {greedy:.1%}, {chance:.1%}",
                "above random",
                min(spectral, greedy) > chance,
            )
        for tree in choices[1:7]:
            lead = means[choices[0]] - means[tree]
            report(
                f"{name}: relaxed at α = 0.2 over the full {tree.method} tree",
                f"{means[choices[0]]:.1%} against {means[tree]:.1%}",
                "10 points",
                lead >= 0.1,
            )


def predictions(project, choice, vectors):
    predictor = project.predictor(choice, Progress())
    return [predictor.predict("", vectors.take(slice(row, row + 1))) for row in range(vectors.n)]


def trust():
    for features in ("pyramid", "pretrained"):
        whole = core.train(CALTECH, replace(PAPERS, features=features))
        truth = np.array(whole.classes)[whole.classifier.tradeoff.truth]
        for method in ("flat", "relaxed", "spectral", "hedged"):
            answers = predictions(whole, whole.choose(method), whole.classifier.tradeoff.vectors)
            error = calibration_error(
                np.array([a.confidence for a in answers]), truth == [a.label for a in answers]
            )
            report(f"Calibration error, {features}, {method}", f"{error:.3f}", "0.05", error < 0.05)
        areas, flagged = [], []
        for draw in range(5):
            unseen = np.random.default_rng(draw).choice(whole.classes, 20, replace=False)
            project = core.retrain(whole, [Edit("leave out class", str(name)) for name in unseen])
            answers, strange = (
                predictions(project, project.choose(), whole.classifier.tradeoff.vectors),
                np.isin(truth, unseen),
            )
            areas.append(roc_auc_score(strange, [-answer.familiarity for answer in answers]))
            flagged.append(
                [
                    np.array([a.unfamiliar for a in answers])[side].mean()
                    for side in (strange, ~strange)
                ]
            )
        rates = "flags {:.0%} of them and {:.0%} of the known".format(*np.mean(flagged, axis=0))
        judged = ("0.90", np.mean(areas) >= 0.9) if features == "pretrained" else ()
        report(
            f"AUROC for 20 classes left out, {features}", f"{np.mean(areas):.3f}; {rates}", *judged
        )


def with_labels(project, given):
    """From a table, since an image that was relabelled by an edit is no suspect."""
    dataset = project.dataset
    with tempfile.TemporaryDirectory() as folder:
        with (table := Path(folder, "labels.csv")).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["file", "label", "split"])
            for part, rows in ("train", dataset.train), ("test", dataset.test):
                writer.writerows((dataset.paths[r], project.classes[given[r]], part) for r in rows)
        return core.train(dataset.root, replace(project.settings, labels=table))


def labels():
    found = {"random": [], "most similar": []}
    for project in splits(
        scan(CALTECH), Settings(features="pretrained", train_per_class=30), 3, Progress()
    ):
        dataset, n = project.dataset, len(project.classes)
        random = np.random.default_rng(project.settings.seed)
        rows = random.choice(dataset.train, round(0.05 * len(dataset.train)), replace=False)
        own, nearest = (
            dataset.labels[rows],
            project.fit.flat.left_out.mutual_confusion(n).argmax(axis=1),
        )
        for kind, wrong in zip(
            found, ((own + random.integers(1, n, len(rows))) % n, nearest[own]), strict=True
        ):
            given = dataset.labels.copy()
            given[rows] = wrong
            suspects = core.finding(with_labels(project, given), "labels").rows[: len(rows)]
            swapped = [dataset.paths[row] for row in rows]
            found[kind].append(np.mean(np.isin([suspect[0] for suspect in suspects], swapped)))
    for kind, shares in found.items():
        judged = ("85%", np.mean(shares) >= 0.85) if kind == "random" else ()
        report(
            f"Top suspects that were swapped, to a {kind} class", f"{np.mean(shares):.1%}", *judged
        )
