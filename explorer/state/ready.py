"""What the views first ask of a project, worked out by its maker so that they do not stall."""

from core.findings.cautions import cautions
from core.hierarchy.graph import Hierarchy
from core.project.project import Project
from core.runtime.progress import Progress
from explorer.drawing.painting import decoded

_MOST_COVERS = 300


def top_of(project: Project, progress: Progress) -> Hierarchy | None:
    """As much of its hierarchy as the first frame needs."""
    top = None
    if project.has_classifier:
        top = project.built(project.choice) or project.opening(project.choice, progress)
    warmed(project)
    return top


def warmed(project: Project) -> Project:
    _ = project.dataset.test, project.dataset.skipped, project.found.test, project.revision()
    if project.has_classifier:
        project.vector(int(project.dataset.used[0]))
        project.representatives([tuple(range(len(project.classes)))])
        for label in range(min(len(project.classes), _MOST_COVERS)):
            decoded(project.cover(label))
        _ = cautions(project), project.timing_note
    return project
