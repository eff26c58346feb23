"""Whether the figures that a project states hold on new images, with default settings."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import core
from core import Edit, Progress, Settings
from core.curation.suggestions import suggestions_of
from core.dataset.decode import decode
from core.runtime.metrics import mean_class_accuracy
from core.settings import FLAT
from tests.benchmarks.measuring import report
from tests.making import DATA

TRAIN, TEST = DATA / "fruit/train", DATA / "fruit/test"
FEATURES = "quick", "pyramid+colour"
SURE = 0.98


def class_of(item):
    return Path(item.path).parent.name


def inbox_answers(project):
    """For the images that have no label: their classes, the suggestions, and the sure ones."""
    said, revision = suggestions_of(project, Progress()), project.revision()
    rows = revision.inbox().tolist()
    truth = np.array([class_of(project.found.items[row]) for row in rows])
    return truth, np.array([said.label(row) for row in rows]), said.sure_ones(SURE)[rows], said


def accepted(right, taken):
    if not taken.any():
        return "none accepted"
    return f"{taken.mean():.0%} accepted, {right[taken].mean():.1%} of them right"


def shops():
    for features in FEATURES:
        for seed in range(5):
            project = core.train(TRAIN, Settings(features=features, seed=seed))
            truth, labels, taken, said = inbox_answers(core.add(project, TEST)[0])
            numbers = np.unique([*truth, *labels], return_inverse=True)[1].reshape(2, -1)
            stated, real = project.point(FLAT).accuracy, mean_class_accuracy(*numbers)
            what, right = f"{features}, seed {seed}", truth == labels
            figure = f"{stated:.1%} against {real:.1%}"
            report(f"Stated accuracy, {what}", figure, "12 points", abs(stated - real) <= 0.12)
            met = right[taken].sum() >= 0.95 * taken.sum()
            met &= features != "quick" or taken.mean() >= 0.25
            report(f"  --sure {SURE}; shift {said.shift:.2f}", accepted(right, taken), "95%", met)


def spot_checked(project, lost):
    """The rows of earlier tries are `lost` first, so that each has another draw."""
    gone = [Edit("leave out image", project.found.items[row].id) for row in lost]
    project = project.annotated(replace(project.annotations, edits=(*project.applied, *gone)))
    asked = [row["image"] for row in core.finding(project, "spot-check", rows=60).records()]
    answers = [Edit("relabel", image, Path(image).parent.name) for image in asked]
    return core.retrain(project, [*project.annotations.edits, *answers])


def with_named_groups(features, seed):
    """Each of 28 groups gets the name of most of its images, as in the window."""
    project = core.discover(TRAIN, Settings(features=features, seed=seed))
    edits = []
    for group in core.groups_of(project, 28):
        name = Counter(Path(image).parent.name for image in group.images).most_common(1)[0][0]
        edits += [Edit("accept", image, name) for image in group.images]
    return core.retrain(project, edits)


def with_unseen_classes(features, seed):
    names = sorted({path.parent.name for path in TRAIN.rglob("*.jpg")})
    unseen = np.random.default_rng(seed).choice(names, 5, replace=False).tolist()
    return core.train(TRAIN, Settings(features=features, seed=seed, exclude=unseen))


def checks():
    """Two projects of each kind, and five spot checks of each."""
    for make in (with_unseen_classes, with_named_groups):
        for features in FEATURES:
            held, rights, takens = 0, [], []
            for seed in range(2):
                project, earlier = core.add(make(features, seed), TEST)[0], []
                for _ in range(5):
                    checked = spot_checked(project, earlier)
                    earlier += checked.dataset.checked.tolist()
                    truth, labels, taken, _ = inbox_answers(checked)
                    right, check = truth == labels, core.spot_check(checked)
                    held += check.accuracy_low <= right.mean() <= check.accuracy_high
                    rights.append(right)
                    takens.append(taken)
            right, taken = np.concatenate(rights), np.concatenate(takens)
            what = f"{make.__name__.replace('_', ' ').capitalize()}, {features}"
            met = right[taken].sum() >= 0.95 * taken.sum()
            report(what, accepted(right, taken), "95%", met)
            if shares := [r[t].mean() for r, t in zip(rights, takens, strict=True) if t.any()]:
                figure = f"{len(shares)} of 10; the worst {min(shares):.1%} right"
                report("  Checks after which any are accepted", figure, "95%", min(shares) >= 0.95)
            report("  Intervals that hold the real accuracy", f"{held} of 10", "9", held >= 9)


def twice():
    """The sets keep their classes. The second file is a JPEG of quality 85."""
    for name, features in (("caltech101", "pyramid+colour"), ("plankton", "quick")):
        settings = Settings(features=features)
        once = core.train(DATA / name, settings)
        with tempfile.TemporaryDirectory() as folder:
            for path in once.found.paths:
                (target := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
                target.symlink_to(DATA / name / path)
                decode(target, None).save(target.with_name(f"{target.stem}-again.jpg"), quality=85)
            before, after = once.point(FLAT), core.train(folder, settings).point(FLAT)
        figure = (
            f"{before.accuracy:.1%}, then {after.accuracy:.1%} ± {100 * after.accuracy_error:.1f}"
        )
        met = after.accuracy - before.accuracy <= after.accuracy_error
        report(f"Every image twice: {name}, {features}", figure, "no rise", met)
