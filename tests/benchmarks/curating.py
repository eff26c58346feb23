"""From no labels to a labelled set: discovered groups, what to ask next, and what is sure."""

import numpy as np
from scipy.optimize import linear_sum_assignment

import core
from core import Edit, Progress, Settings
from core.curation.accepting import sure_groups
from core.curation.suggestions import Suggester
from tests.benchmarks.measuring import report, timed
from tests.making import DATA

QUICK = Settings(features="quick")


def hidden_caltech():
    project = core.discover(DATA / "caltech101", QUICK)
    return project, {item.id: item.path.split("/")[0] for item in project.dataset.items}


def discovering():
    project, truth = hidden_caltech()
    classes = sorted(set(truth.values()))
    counts = np.zeros((101, 101))
    for number, group in enumerate(core.groups_of(project, 101)):
        np.add.at(counts[number], [classes.index(truth[image]) for image in group.images], 1)
    share = counts[linear_sum_assignment(-counts)].sum() / len(truth)
    report("101 groups of Caltech-101, matched one to one", f"{share:.1%}", "82%", share >= 0.82)
    report("  Groups when no number is given", str(len(core.groups_of(project))))


def asking():
    """The user answers 20 at a time, as the window asks. An answered image counts as right."""
    project, truth = hidden_caltech()
    ids, suggester = list(truth), Suggester(project)

    def right(answered):
        said = suggester.suggest([Edit("relabel", i, truth[i]) for i in answered], Progress())
        return np.mean([i in answered or said.label(row) == truth[i] for row, i in enumerate(ids)])

    answered = []
    for count, target in ((101, 0.85), (303, 0.93)):
        while len(answered) < count:
            table = core.finding(project, "next", rows=min(20, count - len(answered)))
            answered += [row["image"] for row in table.records()]
            edits = tuple(Edit("relabel", image, truth[image]) for image in answered)
            project = project.annotated(type(project.annotations)(edits=edits))
        ours = right(set(answered))
        picks = (np.random.default_rng(seed).permutation(ids)[:count] for seed in range(3))
        random = np.mean([right(set(some.tolist())) for some in picks])
        figure = f"{ours:.1%}; random picks {random:.1%}"
        report(f"Right after {count} answers", figure, f"{target:.0%}", ours >= target)


def sureness():
    cifar = Settings(features="quick", label_column="original")
    for name, settings, sure, least in (
        ("caltech101", Settings(features="best"), 0.98, 0.85),
        ("caltech101", QUICK, 0.98, 0),
        ("cifar10n", cifar, 0.95, 0),
    ):
        project = core.train(DATA / name, settings)
        dataset, said = project.dataset, Suggester(project).suggest((), Progress())
        taken = said.sure_ones(sure)[dataset.test]
        right = (said.labels == dataset.labels)[dataset.test][taken]
        error = 2 * np.sqrt(sure * (1 - sure) / len(right))
        met = right.mean() >= sure - error and taken.mean() >= least
        figure = f"{taken.mean():.1%} accepted, {right.mean():.1%} of them right"
        report(
            f"--sure {sure} on {name}, {settings.features}",
            figure,
            f"{sure:.0%} ± {100 * error:.1f}",
            met,
        )
        rest = dataset.test[~taken]
        named = [
            dataset.label_of(row) in group.classes
            for row, group in zip(
                rest, sure_groups(project, said, rest, sure, Progress()), strict=True
            )
            if group.classes != project.classes
        ]
        report("  Of the others", f"{len(named)} of {len(rest)} get a group, {sum(named)} rightly")


def suggesting():
    labelled = core.train(DATA / "cifar10n", Settings(features="quick", label_column="original"))
    truth = {item.id: item.label for item in labelled.dataset.items}
    edits = [Edit("relabel", image, label) for image, label in truth.items()]
    for known in (300, 2_000):
        suggester = Suggester(core.discover(DATA / "cifar10n", QUICK))
        suggester.suggest(edits[:known], Progress())
        seconds, _ = timed(lambda s=suggester, n=known + 20: s.suggest(edits[:n], Progress()))
        report(
            f"20 more labels after {known:,}, 5,000 images", f"{seconds:.1f} s", "2 s", seconds <= 2
        )
