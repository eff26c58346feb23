"""The pairs of classes that are taken for each other."""

from collections import defaultdict

from core.evaluation.confusion import Confusion
from core.findings.cautions import prefers_test_images
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import FLAT, Choice


def trusted_confusion(project: Project, progress: Progress) -> Confusion:
    """The flat classifier's: leave-one-out, unless the test images tell more."""
    flat = project.outcome(FLAT, progress)
    return project.confusion(flat) if prefers_test_images(project) else project.confusion()


def _source(confusion: Confusion) -> str:
    return (
        "From held-out images."
        if confusion.held_out
        else "From leave-one-out on the training images."
    )


def confused_pairs(project: Project, choice: Choice, progress: Progress) -> Finding:
    confusion, names = trusted_confusion(project, progress), project.classes
    images: dict[tuple[int, int], list[int]] = defaultdict(list)
    wrong = confusion.truth != confusion.predicted
    for row, truth, predicted in zip(
        *(a[wrong].tolist() for a in (confusion.rows, confusion.truth, confusion.predicted)),
        strict=True,
    ):
        images[truth, predicted].append(row)
    rows: list[Row] = []
    for a, b, there, back, n, least in zip(*(one.tolist() for one in confusion.pairs), strict=True):
        lead = FindingTarget((a,), images[a, b] + images[b, a], (b,), confusion.held_out)
        rows.append(((names[a], names[b], there, back, (there + back) / n, least), lead))
    note = (
        f"{_source(confusion)} The rate is the share of both classes' images that were swapped. "
        "Pairs rank by the low end of its 95% interval, so that one or two images count for little."
    )
    return tabulated("Class|Taken for|Images|Other way|Rate|At least", rows, note)
