"""The user's edits, and what they did to the accuracy."""

import numpy as np

from core.findings.cautions import edited_test_warning
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.metrics import mean_class_accuracy
from core.runtime.progress import Progress
from core.settings import FLAT, Choice


def edits_made(project: Project, choice: Choice, progress: Progress) -> Finding:
    edits = project.annotations.edits
    same = [one == other for one, other in zip(edits, project.applied, strict=False)]
    trained = [*same, False].index(False)
    rows: list[Row] = [
        (
            (edit.action, edit.target, edit.into, "yes" if place < trained else "no"),
            FindingTarget(()),
        )
        for place, edit in enumerate(edits)
    ]
    note = "Right-click an image or a class to edit it. Your files are never touched."
    if project.has_classifier and project.applied:
        project.outcome(FLAT, progress)
        project.on_original_labels(FLAT, progress)
        note = " ".join(filter(None, [comparison(project), edited_test_warning(project), note]))
    return tabulated("Action|Target|Into|Trained", rows, note)


def before_and_after(project: Project) -> tuple[float, float] | None:
    """Flat accuracy of the classifier from before the edits, and of the present one.

    Both are judged on the edited test images and classes. Otherwise a merge, or leaving out a hard
    class, would look like an improvement though nothing had been learned. It is None if there are
    no edits, and until the flat point has been measured.
    """
    after, found, dataset = project.measured(FLAT), project.collection.dataset, project.dataset
    if project.trained.unedited_labels is None or not after:
        return None
    judged = np.isin(dataset.test, found.test)
    if not judged.any():
        return None
    before = project.trained.renumbering()[project.trained.unedited_labels][
        np.isin(found.test, dataset.test)
    ]
    truth = dataset.labels[dataset.test][judged]
    return mean_class_accuracy(truth, before), mean_class_accuracy(truth, after.predicted[judged])


def comparison(project: Project) -> str:
    if not (pair := before_and_after(project)):
        return ""
    return (
        f"On the edited test labels, flat gets {pair[1]:.1%} after retraining; the old model, "
        f"trained without your edits, gets {pair[0]:.1%}."
    )
