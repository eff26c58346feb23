"""Accuracy by site, camera, day or any other column."""

import numpy as np

from core.dataset.metadata import NO_VALUE
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.arrays import members
from core.runtime.progress import Progress
from core.settings import FLAT, Choice


def accuracy_by_metadata(
    project: Project, choice: Choice, progress: Progress, by: str | None = None
) -> Finding:
    """A site full of hard classes is not failing, so each is set against its classes elsewhere."""
    metadata = project.found.metadata
    columns = [metadata.named(by, "--by")] if by else list(metadata.values())
    tables = project.confusion(project.outcome(FLAT, progress)), project.confusion()
    images, truth = (
        np.concatenate([getattr(t, name) for t in tables]) for name in ("rows", "truth")
    )
    right = np.concatenate([table.truth == table.predicted for table in tables])
    sizes, hits = np.bincount(truth), np.bincount(truth, right)
    ranked: list[tuple[float, Row]] = []
    for column in (column.coarse for column in columns):
        progress.check()
        places = members(column.codes[images] - NO_VALUE, len(column.values) + 1)[1:]
        for value, own in zip(column.values, places, strict=True):
            if not len(own) or (len(own) == len(images) and not by):
                continue
            classes, here = truth[own], right[own]
            others = sizes[classes] - np.bincount(classes)[classes]
            # One image at the set's own rate stands in for a class that is nowhere else.
            usual = hits[classes] - np.bincount(classes, here)[classes] + right.mean()
            usual /= others + 1
            gap = (here.sum() - usual.sum()) / np.sqrt(np.sum(usual * (1 - usual)) + 1)
            cells = column.name, value, len(own), float(here.mean()), float(usual.mean())
            wrong = images[own[~here]].tolist()
            ranked.append((gap, (cells, FindingTarget((), wrong or images[own].tolist()))))
    note = (
        "The share of images that the flat classifier gets right without having learned from them, "
        "beside that of the same classes elsewhere. The clearest shortfall is first."
        if columns
        else "The images have no metadata. Put a table of them, with more columns, in their folder."
    )
    rows = [row for _, row in sorted(ranked, key=lambda one: one[0])]
    return tabulated("Column|Value|Images|Accuracy|Elsewhere", rows, note)
