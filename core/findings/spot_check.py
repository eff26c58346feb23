"""The images of a spot check."""

from core.curation.checking import spot_check
from core.dataset.spot_check import LEAST_SIZE, USUAL_SIZE
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice


def to_spot_check(
    project: Project, choice: Choice, progress: Progress, count: int = USUAL_SIZE
) -> Finding:
    drawn = project.revision().to_spot_check(count).tolist()
    rows: list[Row] = [((project.found.items[r].id,), FindingTarget((), [r])) for r in drawn]
    note = (
        f"They are drawn at random. Label or leave out every one, and at least {LEAST_SIZE}: they "
        "then give the accuracy on their batch, and say what is sure in it."
        if rows
        else "Every label is a person's, so there is nothing to check."
    )
    if done := spot_check(project, progress=progress):
        note = f"{done} More would narrow that." if rows else str(done)
    return tabulated("Image", rows, note, whole=True)
