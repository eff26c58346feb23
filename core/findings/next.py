"""The unlabelled images whose labels would teach most."""

from core.curation.asking import next_to_label
from core.curation.discovery import tree_of
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice

USUAL_ROWS = 20


def label_next(
    project: Project, choice: Choice, progress: Progress, count: int = USUAL_ROWS
) -> Finding:
    revision = project.revision()
    kept = [row for row in range(len(revision.labels)) if not revision.is_left_out(row)]
    waiting = [row for row in kept if revision.labels[row] is None]
    own = (row for row in kept if row not in revision.accepted)
    labels = {row: label for row in own if (label := revision.labels[row])}
    chosen = (
        next_to_label(tree_of(project, progress), labels, waiting, count, progress)
        if waiting
        else []
    )
    rows: list[Row] = [
        ((project.dataset.items[row].id, size), FindingTarget((), [row])) for row, size in chosen
    ]
    note = "Each is the most typical image of a group that has no label yet."
    return tabulated("Image|Stands for", rows, note if waiting else "Every image has a label.")
