"""Classes that do not look like the others of their folder."""

import numpy as np

from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice


def unlike_siblings(project: Project, choice: Choice, progress: Progress) -> Finding:
    """Classes whose mean image is nearer to an outsider's than to any sibling's."""
    parents, names = project.dataset.parents, project.classes
    means = project.fit.shared_fit.trainer(progress).class_means()
    folders = {above: number for number, above in enumerate(dict.fromkeys(parents))}
    folder, lengths = np.array([folders[above] for above in parents]), (means**2).sum(axis=1)
    rows: list[Row] = []
    for label, above in enumerate(parents):
        progress.check()
        inside = folder == folder[label]
        if not above or inside.sum() < 2 or inside.all():
            continue
        distances = np.sqrt(np.maximum(lengths + lengths[label] - 2 * means @ means[label], 1e-12))
        distances[label] = np.inf
        sibling, outsider = (
            int(np.where(side, distances, np.inf).argmin()) for side in (inside, ~inside)
        )
        if (ratio := float(distances[sibling] / distances[outsider])) > 1:
            cells = (names[label], "/".join(above), names[outsider], names[sibling], ratio)
            rows.append((cells, FindingTarget(tuple(sorted((label, outsider, sibling))))))
    rows.sort(key=lambda row: -float(row[0][4] or 0))
    note = "The ratio is the distance to the nearest sibling over that to the class it looks like."
    if not any(parents):
        note = (
            "The classes lie side by side, so none has siblings. Group them, or import a taxonomy."
        )
    return tabulated("Class|Folder|Looks like|Nearest sibling|Ratio", rows, note)
