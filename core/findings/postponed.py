"""The classes that straddle the most splits."""

from collections import Counter

from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import Choice


def postponed_classes(project: Project, choice: Choice, progress: Progress) -> Finding:
    hierarchy = project.fit.hierarchy(choice, progress).to_depth(choice.depth)
    postponed: Counter[int] = Counter()
    met: Counter[int] = Counter()
    homes: Counter[int] = Counter()
    for node, classes in enumerate(hierarchy.sets):
        (met if hierarchy.below(node) else homes).update(classes)
        postponed.update(hierarchy.postponed(node))
    for label, way in hierarchy.second_ways(choice.alpha):
        postponed[label] += 1
        met[label] += len(way) - 2
        homes[label] += 1
    rows: list[Row] = [
        ((project.classes[label], times, met[label], homes[label]), FindingTarget((label,)))
        for label, times in postponed.most_common()
    ]
    note = "Postponed classes straddle a split; that is not the same as being often wrong."
    if not rows:
        advice = " Try guided or relaxed with a lower α." * (choice.alpha != 0)
        note = f"Nothing is postponed by {choice}.{advice}"
    return tabulated("Class|Postponed|Splits met|Terminal nodes", rows, note)
