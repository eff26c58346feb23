"""What a user should know before trusting the figures."""

from typing import NamedTuple

import numpy as np

from core.cascade.leave_one_out import ENOUGH_ANSWERS
from core.curation.checking import SpotCheck
from core.dataset.dataset import Dataset
from core.dataset.items import TEST
from core.hierarchy.folding import mostly_postponed
from core.hierarchy.graph import Hierarchy
from core.project.project import Project
from core.project.summary import interval, left_out_accuracy
from core.runtime.metrics import accuracy_error
from core.settings import FLAT

_GAP = 0.08
_FEW_TESTS = 20
_SHARED = 0.2  # Of the test images. Most sets repeat a few scenes, to little effect.


class Caution(NamedTuple):
    kind: str
    """`bursts`, `divergence`, `few tests`, `linear`, `copies`, `checked`, `own tests`,
    `sites` or `edited tests`."""
    text: str


def diverges(project: Project) -> bool:
    """Whether leave-one-out and held-out accuracy differ by much, and by more than chance."""
    flat, left_out = project.measured(FLAT), project.fit.shared_fit.proven
    if flat is None or left_out_accuracy(project) is None:
        return False
    samples = project.fit.samples
    error = accuracy_error(left_out.truth, left_out.labels, samples.scenes[samples.proven])
    chance = np.hypot(flat.point.accuracy_error, error)
    return bool(abs(left_out.accuracy - flat.point.accuracy) > max(_GAP, 2.5 * chance))


def prefers_test_images(project: Project) -> bool:
    """Whether they tell more than leave-one-out, which misleads or has few of people's labels."""
    few = len(project.fit.shared_fit.proven) < min(ENOUGH_ANSWERS, len(project.dataset.test))
    return few or diverges(project)


def cautions(project: Project) -> list[Caution]:
    """Some wait until the flat point has been measured."""
    found, dataset, flat = [], project.dataset, project.measured(FLAT)
    if text := _shared_scenes(dataset):
        found.append(Caution("bursts", text))
    if column := project.found.likely_site:
        text = (
            f"Images with the same {column} both train and test, so the accuracy may promise more "
            f"than a new {column} will give."
        )
        found.append(Caution("sites", text))
    if flat and diverges(project):
        hoped, real = project.confusion().accuracy, flat.point.accuracy
        why = ""
        if dataset.given_split or project.settings.first_images:
            why = ": the test images may come from other conditions than the training images"
        text = (
            f"Leave-one-out says {hoped:.0%} but held-out images give {real:.0%}. Trust the "
            f"held-out figure, from which the findings are drawn{why}."
        )
        found.append(Caution("divergence", text))
    if flat and (tested := len(project.dataset.test)) < _FEW_TESTS:
        text = (
            f"With {tested} test {'image' if tested == 1 else 'images'} the accuracy is rough: "
            f"that of flat lies within {interval(flat.point)}."
        )
        found.append(Caution("few tests", text))
    if landmarks := len(project.fit.samples.landmarks):
        text = (
            f"The kernel matrix of {len(dataset.train):,} training images does not fit, so the "
            f"classifiers are linear, on {landmarks:,} landmark images."
        )
        found.append(Caution("linear", text))
    if copied := copies_in_test(dataset):
        count = f"{copied:,} test images are copies or near copies of training images"
        count = "1 test image is a copy or near copy of a training image" if copied == 1 else count
        effect = "which flatters the accuracy" if dataset.counts_copies else "and not counted"
        text = f"{count}, {effect}."
        found.append(Caution("copies", f"{text} The finding Duplicates lists them."))
    if dataset.tested_by_check:
        check = SpotCheck.of(project.classifier.spot_check)
        rest = len(np.setdiff1d(dataset.checked, dataset.test))
        less = f", less {rest:,} that train their new classes or are copies" * bool(rest)
        found.append(Caution("checked", f"{check} They are the only test images{less}."))
    elif not len(project.found.test) and len(dataset.unlabelled) + len(dataset.model_labelled):
        text = (
            "The test images were labelled in this program, and may be easier than the rest. A "
            "spot check gives the accuracy on images drawn at random."
        )
        found.append(Caution("own tests", text))
    if text := edited_test_warning(project):
        found.append(Caution("edited tests", text))
    return found


def copies_in_test(dataset: Dataset) -> int:
    return int(np.sum(dataset.parts[dataset.held_out_copies] == TEST))


def _shared_scenes(dataset: Dataset) -> str:
    if dataset.given_split or dataset.tested_by_check or dataset.repeated_in_test < _SHARED:
        return ""
    why = "This split is a plain one" if dataset.plain else "Most classes show just one scene"
    why = f"One {dataset.split_by} repeats another" if dataset.split_by else why
    return (
        "The photos come in bursts, so this accuracy promises more than new photos will give. "
        f"{why}: {dataset.repeated_in_test:.0%} of the test images repeat one of training."
    )


def divergence(project: Project) -> str:
    """A few words for a picture of either confusion matrix, if leave-one-out misleads."""
    flat = project.measured(FLAT)
    if not flat or not diverges(project):
        return ""
    hoped, real = project.confusion().accuracy, flat.point.accuracy
    verb = "flatters" if hoped > real else "misleads"
    return f"Leave-one-out {verb}: {hoped:.0%}, where held-out images give {real:.0%}."


def weakness(project: Project, picture: Hierarchy) -> str:
    """If the opening picture, which must not cost much accuracy, decides almost nothing."""
    if not project.method(project.choice.method).most_lost or not mostly_postponed(picture):
        return ""
    return (
        "These features are too weak to group the classes cleanly. To stay accurate, nearly every "
        "class has to go down both branches."
    )


def edited_test_warning(project: Project) -> str:
    """Once test images have been edited: the flat accuracy without those edits, if measured."""
    now, original = project.measured(FLAT), project.measured_on_original_labels(FLAT)
    if not now or not original:
        return ""
    return (
        f"Flat accuracy is {now.point.accuracy:.1%} on your edited test labels and "
        f"{original.accuracy:.1%} on the original ones. Following the program's own "
        "suggestions raises the first whether they are right or not."
    )
