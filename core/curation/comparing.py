"""What to set beside an image, to judge its label by."""

from typing import NamedTuple

import numpy as np

from core.curation.browsing import distances_from
from core.curation.suggestions import Suggestions
from core.project.project import Project
from core.runtime.progress import Progress


class Likest(NamedTuple):
    label: str
    rows: list[int]


def comparison(
    project: Project, suggestions: Suggestions | None, row: int, count: int, progress: Progress
) -> list[Likest]:
    """The likest images of its own class and its best rival, or else of its two likeliest."""
    revision = project.revision()
    names = [revision.labels[row]]
    if suggestions and suggestions.label(row):
        ranking = suggestions.ranking
        best = ranking.classes[row, :2] if ranking else suggestions.labels[[row]]
        names += [revision.became(suggestions.classes[label]) for label in best]
    if not (classes := [name for name in dict.fromkeys(names) if name][:2]):
        return []
    distances, found = distances_from(project, row, len(revision.labels), progress), []
    for name in classes:
        rows = [one for one in revision.rows_of(name) if one != row] if revision.has(name) else []
        nearest = np.argsort(distances[rows], kind="stable")[:count]
        found.append(Likest(name, [rows[place] for place in nearest]))
    return found
