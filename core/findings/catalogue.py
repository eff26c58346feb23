"""The kinds of finding, by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from core.dataset.tabling import with_metadata
from core.findings.branches import lossy_branches
from core.findings.classes import class_accuracies
from core.findings.confused import confused_pairs
from core.findings.duplicates import duplicates
from core.findings.edits import edits_made
from core.findings.finding import Finding
from core.findings.labels import wrong_labels
from core.findings.levels import folder_levels
from core.findings.metadata import accuracy_by_metadata
from core.findings.next import label_next
from core.findings.odd import odd_images
from core.findings.postponed import postponed_classes
from core.findings.siblings import unlike_siblings
from core.findings.spot_check import to_spot_check
from core.project.project import Project
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Choice


class Kind(NamedTuple):
    title: str
    rows: Callable[[Project, Choice, Progress], Finding]
    follows_choice: bool = False
    needs_classifier: bool = True

    def find(self, project: Project, choice: Choice, progress: Progress) -> Finding:
        table, found = (
            replace(self.rows(project, choice, progress), title=self.title),
            project.found,
        )
        if table.columns[0] != "Image":
            return table
        return with_metadata(table, found, [found.targets[str(row[0])][0] for row in table.rows])


FINDINGS = {
    "confused": Kind("Most confused pairs", confused_pairs),
    "classes": Kind("Classes", class_accuracies, follows_choice=True),
    "labels": Kind("Likely wrong labels", wrong_labels),
    "duplicates": Kind("Duplicates", duplicates, needs_classifier=False),
    "odd": Kind("Odd images", odd_images, needs_classifier=False),
    "postponed": Kind("Most postponed classes", postponed_classes, follows_choice=True),
    "branches": Kind("Branches that lose most images", lossy_branches, follows_choice=True),
    "levels": Kind("Accuracy by folder level", folder_levels, follows_choice=True),
    "metadata": Kind("Accuracy by metadata", accuracy_by_metadata),
    "siblings": Kind("Unlike their siblings", unlike_siblings),
    "next": Kind("Label next", label_next, needs_classifier=False),
    "spot-check": Kind("Spot check", to_spot_check, needs_classifier=False),
    "edits": Kind("Edits", edits_made, needs_classifier=False),
}
# Which images teach most depends on how many are asked for, and the others go on past their end.
_COUNTED = {"next": label_next, "labels": wrong_labels, "spot-check": to_spot_check}


def finding(
    project: Project,
    kind: str,
    rows: int | None = None,
    by: str | None = None,
    *,
    progress: Progress | None = None,
) -> Finding:
    """One of the tables, at the project's operating point; with `rows`, at most that many.

    For `metadata`, `by` names the one column to give.
    """
    if kind not in FINDINGS:
        raise Refusal(f"There is no finding called {kind!r}. Choose from {', '.join(FINDINGS)}.")
    if rows is not None and rows < 1:
        raise Refusal(f"--rows is a number from 1, not {rows}.")
    chosen = FINDINGS[kind]
    if rows and kind in _COUNTED:
        chosen = chosen._replace(rows=partial(_COUNTED[kind], count=rows))
    if by and kind == "metadata":
        chosen = chosen._replace(rows=partial(accuracy_by_metadata, by=by))
    table = chosen.find(project, project.choice, progress or Progress())
    return replace(table, rows=table.rows[:rows], leads=table.leads[:rows])
