"""Likely wrong labels, as a table."""

from core.curation.suggestions import suggestions_of
from core.curation.suspects import suspects
from core.dataset.items import PARTS
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice


def wrong_labels(
    project: Project, choice: Choice, progress: Progress, count: int | None = None
) -> Finding:
    """The suspects; or the first `count` images, suspect or not."""
    revision, dataset, said = project.revision(), project.dataset, suggestions_of(project, progress)
    found = suspects(project, revision, said, progress)
    trained = {name: (label,) for label, name in enumerate(project.classes)}
    rows: list[Row] = []
    for row in found.ranked[: count or found.listed.sum()].tolist():
        own, other = revision.labels[row] or "", said.classes[found.rivals[row]] if said else ""
        suspicion, part = float(found.suspicion[row]), PARTS[dataset.parts[row]]
        lead = FindingTarget(trained.get(own, ()), [row], trained.get(other, ()))
        rows.append(((dataset.items[row].id, own, other, suspicion, part), lead))
    note = (
        "Suspicion is the probability that an image is not of its class, going by the images of "
        "other scenes. Hard images rank here too: look before you edit."
    )
    return tabulated("Image|Label|Suggested|Suspicion|Part", rows, note, whole=True)
