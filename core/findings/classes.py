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
                _known(held[label]),
                _known(left_out.class_accuracies[label]),
                len(project.fit.samples.members[label]),
                int(tested.sizes[label]),
                _known(tested.precisions[label]),
                _known(tested.f1_scores[label]),
            ),
            FindingTarget((label,)),
        )
        for label in np.argsort(held, kind="stable").tolist()
    ]
    note = (
        f"Hardest first. Held-out accuracy (recall), precision and F1 are those of {choice} on the "
        "test images; leave-one-out is the flat classifier's."
    )
    return tabulated("Class|Held-out|Leave-one-out|Training|Test|Precision|F1", rows, note)


def _known(share: float) -> float | None:
    return None if np.isnan(share) else float(share)
