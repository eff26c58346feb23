"""Wrong labels and duplicates, against the mistakes and the pairs that people made and found."""

import csv

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import cross_val_predict

import core
from core import Progress, Settings
from tests.benchmarks.measuring import report
from tests.making import DATA


def cleanlab_suspicion(vectors, labels):
    """Five-fold logistic regression, its penalty chosen by log loss on the given labels."""
    from cleanlab.rank import get_label_quality_scores

    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.sqrt(vectors.var(axis=0).sum())
    trials = (
        cross_val_predict(LogisticRegression(C=c), vectors, labels, method="predict_proba")
        for c in (0.1, 0.3, 1, 3, 10)
    )
    chances = min(trials, key=lambda chances: log_loss(labels, chances))
    methods = "self_confidence", "normalized_margin"
    return [-get_label_quality_scores(labels, chances, method=method) for method in methods]


def mistakes():
    with (DATA / "cifar10n/labels.csv").open() as file:
        table = {row["file"]: row for row in csv.DictReader(file)}
    leads = []
    for column in ("majority", "one_person", "worst"):
        project = core.train(DATA / "cifar10n", Settings(features="quick", label_column=column))
        rows = project.collection.described(Progress())
        ids = [project.dataset.items[row].id for row in rows]
        wrong = [table[image][column] != table[image]["original"] for image in ids]
        said = {row[0]: row[3] for row in core.finding(project, "labels", rows=len(ids)).rows}
        suspicion = np.array([said.get(image, -1) for image in ids])
        ours, listed = (average_precision_score(wrong, s) for s in (suspicion, suspicion.clip(0)))
        vectors, labels = project.collection.features.take(rows).reals, project.dataset.labels[rows]
        theirs = [average_precision_score(wrong, s) for s in cleanlab_suspicion(vectors, labels)]
        figure = f"{ours:.1%}; cleanlab {theirs[0]:.1%}, by margin {theirs[1]:.1%}"
        report(f"Average precision, {column}", figure, "ahead", ours > max(theirs))
        report("  Of the suspects alone, without --rows", f"{listed:.1%}")
        leads.append(100 * (ours - max(theirs)))
    report(
        "Mean lead on cleanlab's better score", f"{np.mean(leads):.1f}", "2", np.mean(leads) >= 2
    )


def duplicates():
    lines = (DATA / "cifair/pairs.txt").read_text().splitlines()
    true = {frozenset(line.split()) for line in lines}
    for settings, target in (
        (Settings(features="quick"), 0.78),
        (Settings(features="pyramid+colour"), 0.55),
    ):
        rows = core.finding(core.train(DATA / "cifair", settings), "duplicates").rows
        share = len(true & {frozenset(row[:2]) for row in rows[: len(true)]}) / len(true)
        what = f"True pairs in the first {len(true)} rows, {settings.features}"
        report(what, f"{share:.1%}, of {len(rows)} rows in all", f"{target:.0%}", share >= target)
