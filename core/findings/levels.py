"""Accuracy at each level of the user's own taxonomy."""

import numpy as np

from core.evaluation.confusion import Confusion
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.arrays import Ints
from core.runtime.progress import Progress
from core.settings import Choice


def _ancestors(project: Project, level: int) -> Ints:
    """Each class's folder at a level, as a number. A class that lies higher is its own."""
    numbers: dict[tuple[str, ...], int] = {}
    lineages = zip(project.dataset.parents, project.classes, strict=True)
    return np.array(
        [numbers.setdefault((*above, name)[:level], len(numbers)) for above, name in lineages]
    )


def folder_levels(project: Project, choice: Choice, progress: Progress) -> Finding:
    tested = project.confusion(project.outcome(choice, progress))
    deepest = max(map(len, project.dataset.parents)) + 1
    rows: list[Row] = []
    for level in range(1, deepest + 1):
        folder = _ancestors(project, level)
        accuracies = [
            Confusion(
                c.rows, folder[c.truth], folder[c.predicted], len(folder), c.held_out
            ).accuracy
            if len(c.rows)
            else None
            for c in (tested, project.confusion())
        ]
        strays = tested.rows[folder[tested.truth] != folder[tested.predicted]].tolist()
        name = "classes" if level == deepest else f"folders at depth {level}"
        rows.append(((name, int(folder.max()) + 1, *accuracies), FindingTarget((), strays)))
    note = "An answer counts as right at a level if it lies in the right folder there."
    return tabulated("Level|Groups|Held-out|Leave-one-out", rows, note)
