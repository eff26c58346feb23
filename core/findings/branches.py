"""Where wrong turns happen."""

from collections import Counter, defaultdict

import numpy as np

from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice


def lossy_branches(project: Project, choice: Choice, progress: Progress) -> Finding:
    """A test image is lost at the last node from which its own class could still be reached."""
    tradeoff, staged = project.classifier.tradeoff, project.fit.staged(choice, progress)
    hierarchy, queries = staged.cascade.hierarchy, tradeoff.queries(progress)
    sets = hierarchy.sets
    lost: dict[int, list[int]] = defaultdict(list)
    for image in np.flatnonzero(
        tradeoff.outcome(choice, progress).predicted != tradeoff.truth
    ).tolist():
        progress.check()
        truth, descent = (
            tradeoff.truth[image],
            staged.descend(project.fit.samples.basis, queries, image),
        )
        if truth not in descent.found[:, 0]:
            holding = (
                node for node in (0, *(step.child for step in descent.steps)) if truth in sets[node]
            )
            lost[min(holding, key=lambda node: len(sets[node]))].append(image)
    rows: list[Row] = []
    for node, images in sorted(lost.items(), key=lambda item: -len(item[1])):
        worst = Counter(tradeoff.truth[images].tolist()).most_common(3)
        cells = (
            project.title_of(sets[node], hierarchy),
            len(images),
            int(hierarchy.depths[node]),
            len(sets[node]),
            ", ".join(project.classes[label] for label, _ in worst),
        )
        rows.append((cells, FindingTarget(sets[node], project.dataset.test[images].tolist())))
    note = f"Held-out images that {choice} sent away from their class, of {len(tradeoff.truth):,}."
    return tabulated("Branch|Images lost|Depth|Classes|Mostly", rows, note)
