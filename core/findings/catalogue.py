"""The kinds of finding, by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from core.findings.branches import lossy_branches
from core.findings.classes import class_accuracies
from core.findings.confused import confused_pairs
from core.findings.duplicates import duplicates
from core.findings.edits import edits_made
from core.findings.finding import Finding
from core.findings.labels import wrong_labels
from core.findings.levels import folder_levels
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
        return replace(self.rows(project, choice, progress), title=self.title)


FINDINGS = {
    "confused": Kind("Most confused pairs", confused_pairs),
    "classes": Kind("Classes", class_accuracies, follows_choice=True),
    "labels": Kind("Likely wrong labels", wrong_labels),
    "duplicates": Kind("Duplicates", duplicates, needs_classifier=False),
    "odd": Kind("Odd images", odd_images, needs_classifier=False),
    "postponed": Kind("Most postponed classes", postponed_classes, follows_choice=True),
    "branches": Kind("Branches that lose most images", lossy_branches, follows_choice=True),
    "levels": Kind("Accuracy by folder level", folder_levels, follows_choice=True),
    "siblings": Kind("Unlike their siblings", unlike_siblings),
    "next": Kind("Label next", label_next, needs_classifier=False),
    "spot-check": Kind("Spot check", to_spot_check, needs_classifier=False),
    "edits": Kind("Edits", edits_made, needs_classifier=False),
}
# Which images teach most depends on how many are asked for, and the others go on past their end.
_COUNTED = {"next": label_next, "labels": wrong_labels, "spot-check": to_spot_check}


def finding(
    project: Project, kind: str, rows: int | None = None, *, progress: Progress | None = None
) -> Finding:
    """One of the tables, at the project's operating point; with `rows`, at most that many."""
    if kind not in FINDINGS:
        raise Refusal(f"There is no finding called {kind!r}. Choose from {', '.join(FINDINGS)}.")
    if rows is not None and rows < 1:
        raise Refusal(f"--rows is a number from 1, not {rows}.")
    chosen = FINDINGS[kind]
    if rows and kind in _COUNTED:
        chosen = chosen._replace(rows=partial(_COUNTED[kind], count=rows))
    table = chosen.find(project, project.choice, progress or Progress())
    return replace(table, rows=table.rows[:rows], leads=table.leads[:rows])
