"""What a user should know before trusting the figures."""

from typing import NamedTuple

import numpy as np

from core.arrays import members
from core.dataset.bursts import burst_share
from core.evaluation.tradeoff import standard_error
from core.features.encoder import File
from core.progress import Progress
from core.project import Project
from core.settings import FLAT

BURSTY = 0.4
_PROBES = 30
_NEIGHBOURS = 3
_GAP = 0.08


class Caution(NamedTuple):
    kind: str
    """`bursts`, `divergence` or `linear`."""
    text: str


def look_for_bursts(project: Project, progress: Progress) -> None:
    """Set `burst_share` from a few training images, each against the likest of its class."""
    dataset, samples = project.dataset, project.fit.samples
    if project.burst_share is not None or dataset.of_vectors or not dataset.root.is_dir():
        return
    classes = members(samples.labels, samples.n_classes)
    probes = []
    for image in np.random.default_rng(0).permutation(len(samples.labels))[:_PROBES]:
        others = np.setdiff1d(classes[samples.labels[image]], [image])
        values = samples.kernel.tile(
            samples.vectors.take(np.array([image])), samples.vectors.take(others)
        )
        rows = dataset.train[[image, *others[np.argsort(-values[0])[:_NEIGHBOURS]]]]
        probes.append([File(dataset.file(row), dataset.digests[row]) for row in rows])
    project.burst_share = burst_share(probes, progress)


def diverges(project: Project) -> bool:
    """Whether leave-one-out and held-out accuracy differ by much, and by more than chance."""
    flat, left_out = project.tradeoff.outcomes.peek(FLAT), project.fit.flat.left_out
    if flat is None:
        return False
    chance = np.hypot(
        flat.point.accuracy_error, standard_error(left_out.truth, left_out.labels == left_out.truth)
    )
    return bool(abs(left_out.accuracy - flat.point.accuracy) > max(_GAP, 2.5 * chance))


def cautions(project: Project) -> list[Caution]:
    """From what has been measured so far: the flat point, and `look_for_bursts`."""
    found = []
    share, flat = project.burst_share or 0, project.tradeoff.outcomes.peek(FLAT)
    bursts = f"about {round(10 * share) * 10}% of the training images repeat a scene"
    if share >= BURSTY and not project.dataset.given_split and not project.settings.group_bursts:
        text = (
            f"The photos come in bursts: {bursts}. This split has shots of one scene "
            "on both sides, "
            "so its accuracy promises more than new photos will give."
        )
        found.append(Caution("bursts", text))
    if flat and diverges(project):
        hoped, real = project.fit.flat.left_out.accuracy, flat.point.accuracy
        why = "the test images seem to come from other conditions than the training images"
        if share >= BURSTY and hoped > real:
            why = f"{bursts}, so an image that is left out still has its twins"
        text = (
            f"Leave-one-out says {hoped:.0%} but held-out images give {real:.0%}: {why}. "
            "Trust the held-out figure; the findings are drawn from held-out images."
        )
        found.append(Caution("divergence", text))
    if project.fit.samples.linear:
        landmarks = len(project.fit.samples.landmarks)
        ground = f"{landmarks:,} landmark images" if landmarks else "the vectors as they are"
        text = (
            f"The kernel matrix of {len(project.dataset.train):,} training images does not fit, "
            f"so the classifiers are linear, on {ground}."
        )
        found.append(Caution("linear", text))
    return found
