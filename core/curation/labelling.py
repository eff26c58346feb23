"""Opening images that have no labels."""

from dataclasses import replace
from os import PathLike

from core.project.project import Project
from core.project.training import collect
from core.runtime.progress import Progress
from core.settings import Settings


def discover(
    path: str | PathLike[str], settings: Settings | None = None, *, progress: Progress | None = None
) -> Project:
    """A project of all the images under a folder, with no labels unless `settings` name some."""
    return collect(path, without_labels(settings or Settings()), progress=progress)


def without_labels(settings: Settings) -> Settings:
    return replace(settings, labels=settings.labels or "none")
