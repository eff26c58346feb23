"""Counts as a file."""

from os import PathLike
from pathlib import Path

from core.curation.counting import counted
from core.project.project import Project
from core.project.summary import missing_note
from core.runtime.errors import Refusal
from core.runtime.progress import Progress


def export_counts(
    project: Project,
    path: str | PathLike[str],
    by: str | None = None,
    *,
    progress: Progress | None = None,
) -> list[str]:
    """Write the table of `counts`, and return what the user should know of it."""
    if (path := Path(path)).suffix.lower() != ".csv":
        raise Refusal(f"{path} should end in .csv for the counts.")
    project.require_exportable(path)
    found = counted(project, by, progress or Progress())
    found.table().save(path)
    return [*found.cautions, *missing_note(project)]
