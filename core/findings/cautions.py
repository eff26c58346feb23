"""What a user should know before trusting the figures."""

from typing import NamedTuple

import numpy as np

from core.features.bursts import BURSTY, burst_share
from core.hierarchy.folding import mostly_postponed
from core.hierarchy.graph import Hierarchy
from core.project.project import Project
from core.project.summary import interval
from core.runtime.metrics import accuracy_error
from core.runtime.progress import Progress
from core.settings import FLAT

_GAP = 0.08
_FEW_TESTS = 20


class Caution(NamedTuple):
    kind: str
    """`bursts`, `divergence`, `few tests`, `linear`, `copies`, `own tests` or `edited tests`."""
    text: str


def look_for_bursts(project: Project, progress: Progress) -> float | None:
    """The share of a few training images that repeat a scene; None without their files."""
    dataset, samples, known = project.dataset, project.fit.samples, project.collection.burst_share
    if dataset.of_vectors or not dataset.root.is_dir():
        return known.peek(None)
    return known.get(
        None, lambda: burst_share(dataset, samples.kernel, samples.vectors, progress), progress
    )


def diverges(project: Project) -> bool:
    """Whether leave-one-out and held-out accuracy differ by much, and by more than chance."""
    flat, left_out = project.measured(FLAT), project.fit.flat.left_out
    if flat is None:
        return False
    chance = np.hypot(flat.point.accuracy_error, accuracy_error(left_out.truth, left_out.labels))
    return bool(abs(left_out.accuracy - flat.point.accuracy) > max(_GAP, 2.5 * chance))


def cautions(project: Project) -> list[Caution]:
    """From what has been measured so far: the flat point, and `look_for_bursts`."""
    found = []
    share, flat = project.collection.burst_share.peek(None) or 0, project.measured(FLAT)
    bursts = f"about {round(10 * share) * 10}% of the training images repeat a scene"
    if share >= BURSTY and not project.dataset.given_split and not project.settings.group_bursts:
        text = (
            "The photos come in bursts, so this accuracy promises more than new photos will give. "
            f"This split has shots of one scene on both sides: {bursts}."
        )
        found.append(Caution("bursts", text))
    if flat and diverges(project):
        hoped, real = project.fit.flat.left_out.accuracy, flat.point.accuracy
        why = ""
        if share >= BURSTY and hoped > real:
            why = f": {bursts}, so an image that is left out still has its twins"
        elif project.dataset.given_split or project.settings.first_images:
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
    if project.fit.samples.linear:
        landmarks = len(project.fit.samples.landmarks)
        ground = f"{landmarks:,} landmark images" if landmarks else "the vectors as they are"
        text = (
            f"The kernel matrix of {len(project.dataset.train):,} training images does not fit, "
            f"so the classifiers are linear, on {ground}."
        )
        found.append(Caution("linear", text))
    if copied := project.dataset.copies_in_test:
        count = "1 test image is a copy" if copied == 1 else f"{copied:,} test images are copies"
        text = f"{count} of training images, which flatters the accuracy."
        found.append(Caution("copies", f"{text} The finding Duplicates lists them."))
    if not len(project.collection.dataset.test):
        text = (
            "The test labels were all given in this program, with the help of these same features. "
            "Images that fit no group are missing from them, so the accuracy flatters."
        )
        found.append(Caution("own tests", text))
    if text := edited_test_warning(project):
        found.append(Caution("edited tests", text))
    return found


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
