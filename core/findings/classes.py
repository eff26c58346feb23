"""Each class's accuracy."""

import numpy as np

from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice


def class_accuracies(project: Project, choice: Choice, progress: Progress) -> Finding:
    tested = project.confusion(project.outcome(choice, progress))
    left_out = project.confusion()
    held = tested.class_accuracies
    rows: list[Row] = [
        (
            (
                project.classes[label],
                None if np.isnan(held[label]) else float(held[label]),
                float(left_out.class_accuracies[label]),
                int(left_out.sizes[label]),
                int(tested.sizes[label]),
            ),
            FindingTarget((label,)),
        )
        for label in np.argsort(held, kind="stable").tolist()
    ]
    note = (
        f"Hardest first. Held-out accuracy is that of {choice}; leave-one-out is the flat "
        "classifier's."
    )
    return tabulated("Class|Held-out|Leave-one-out|Training|Test", rows, note)
