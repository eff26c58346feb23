"""The pairs of classes that are taken for each other."""

from collections import defaultdict

from core.evaluation.confusion import Confusion
from core.findings.cautions import diverges
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import FLAT, Choice


def trusted_confusion(project: Project, progress: Progress) -> Confusion:
    """The flat classifier's: leave-one-out, unless held-out images have shown that it flatters."""
    flat = project.outcome(FLAT, progress)
    return project.confusion(flat) if diverges(project) else project.confusion()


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
    for (a, b), there in images.items():
        back = images.get((b, a), [])
        if (len(there), b) > (len(back), a):
            rate = (len(there) + len(back)) / int(confusion.sizes[a] + confusion.sizes[b])
            lead = FindingTarget((a,), there + back, (b,), confusion.held_out)
            rows.append(((names[a], names[b], len(there), len(back), rate), lead))
    rows.sort(key=lambda row: (-float(row[0][4] or 0), row[1].classes))
    note = f"{_source(confusion)} The rate is the share of both classes' images that were swapped."
    return tabulated("Class|Taken for|Images|Other way|Rate", rows, note)
