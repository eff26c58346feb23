"""The few findings that are most worth a newcomer's time, as sentences."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from core.findings.confused import confused_pairs, trusted_confusion
from core.findings.duplicates import near_copies
from core.findings.finding import FindingTarget
from core.findings.labels import wrong_labels
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import FLAT

_MOST_DESCRIBED = 500  # Suspects need every image described, and the opening must not wait for it.


class Highlight(NamedTuple):
    sentence: str
    lead: FindingTarget


def highlights(project: Project, progress: Progress, count: int = 3) -> list[Highlight]:
    """What can be mended comes before what is only worth knowing."""
    return list(islice(_in_order(project, progress), count))


def _in_order(project: Project, progress: Progress) -> Iterator[Highlight]:
    names, confusion = project.classes, trusted_confusion(project, progress)
    pairs = confused_pairs(project, FLAT, progress).leads
    for lead in pairs[:1]:
        yield _confused(project, lead)

    is_quick = len(project.found.items) - len(project.collection.features.rows) <= _MOST_DESCRIBED
    if is_quick and (suspects := wrong_labels(project, FLAT, progress)).rows:
        first, count = suspects.records()[0], _images(len(suspects.rows))
        yield Highlight(
            f"{count} may have the wrong label: one of {first['label']} looks like "
            f"{first['suggested']}.",
            FindingTarget((), [lead.images[0] for lead in suspects.leads]),
        )

    if not project.dataset.of_vectors:
        twins = near_copies(project, progress)
        if rows := list(dict.fromkeys(row for pair in twins for row in pair)):
            crossing = sum(map(bool, twins.values()))
            where = f", {crossing:,} across classes or the split" if crossing else ""
            count = (
                "1 pair of images is" if len(twins) == 1 else f"{len(twins):,} pairs of images are"
            )
            yield Highlight(f"{count} nearly the same{where}.", FindingTarget((), rows))

    accuracies = np.nan_to_num(confusion.class_accuracies, nan=1)
    if accuracies[hardest := int(accuracies.argmin())] < 1:
        sentence = (
            f"The hardest class is {names[hardest]}: {accuracies[hardest]:.0%} of it is recognised."
        )
        yield Highlight(sentence, FindingTarget((hardest,)))
    yield from (_confused(project, lead) for lead in pairs[1:])


def _confused(project: Project, lead: FindingTarget) -> Highlight:
    first, second = (project.classes[side[0]] for side in (lead.classes, lead.taken_for))
    return Highlight(f"{first} and {second} get mixed up, in {_images(len(lead.images))}.", lead)


def _images(count: int) -> str:
    return "1 image" if count == 1 else f"{count:,} images"
