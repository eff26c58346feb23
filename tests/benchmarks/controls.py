"""What `--within` picks, beside the flat classifiers that could have saved as much."""

from dataclasses import replace

import numpy as np

from core import Progress
from core.evaluation.tradeoff import Tradeoff, mean_point
from core.model.fit import train_flat
from core.project.gathering import scan
from core.project.summary import duration
from core.project.sweep import splits
from core.settings import FLAT
from tests.benchmarks.measuring import PAPERS, report
from tests.making import DATA

WITHIN = 2


def linear_on(project, landmarks):
    """A flat linear classifier on these kernel values."""
    samples = replace(project.fit.samples, linear=True, landmarks=landmarks)
    tested = project.classifier.tradeoff
    control = Tradeoff(train_flat(samples, Progress()), lambda: tested.vectors, tested.truth)
    return control.outcome(FLAT, Progress()).point


def controls():
    for name, features in (
        ("omniglot", "pyramid"),
        ("caltech101", "pyramid"),
        ("caltech101", "quick"),
    ):
        runs, picks = [], []
        for project in splits(scan(DATA / name), replace(PAPERS, features=features), 3, Progress()):
            picks.append(choice := project.fastest_within(WITHIN, ["hedged"]))
            run = {"flat": project.point(FLAT), f"--within {WITHIN}": project.point(choice)}
            if len(landmarks := project.fit.cascade(choice, Progress()).routes.landmarks):
                run["flat, on the same landmarks"] = linear_on(project, np.sort(landmarks))
            runs.append(run)
        print(f"{name}, {features}:", "; ".join(map(str, picks)))
        for what in runs[0]:
            point = mean_point([run[what] for run in runs if what in run])
            report(
                f"  {what}",
                f"{point.accuracy:.1%}; {point.classifiers:.1f} classifiers, "
                f"{point.kernel_evaluations:.0f} kernel evaluations, {duration(point.seconds)}",
            )
