"""From a file to a project."""

from os import PathLike
from pathlib import Path

from core.project.collection import Collection, Layout
from core.project.meanings import meanings_of
from core.project.project import Project
from core.runtime.progress import Progress
from core.storage.reader import read_project


def load(path: str | PathLike[str], *, progress: Progress | None = None) -> Project:
    """Open a `.taxo` file. It classifies, and its sliders work, without the original folder."""
    progress = progress or Progress()
    record = read_project(Path(path), progress)
    collection = Collection(
        record.settings,
        record.found,
        record.encoders,
        record.kernel,
        record.features,
        record.thumbnails,
        record.timing,
        Layout(record.map),
    )
    trained = record.trained
    project = Project(
        collection,
        record.dataset,
        record.applied,
        trained.classifier if trained else None,
        record.annotations,
    )
    project.file = Path(path).absolute()
    if trained:
        project.meanings = meanings_of(collection, record.dataset, progress, record.senses)
        project.choice = trained.choice
        project.burst_share, project.unedited_labels = trained.burst_share, trained.unedited_labels
    return project
