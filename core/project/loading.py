"""From a file to a project."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from core.project.collection import Collection, Layout
from core.project.guidance import guide
from core.project.meanings import meanings_of
from core.project.project import Project
from core.project.trained import Trained
from core.runtime.progress import Progress
from core.settings import FLAT
from core.storage.reader import read_project
from core.storage.record import Record
from core.storage.versions import Versions


def load(path: str | PathLike[str], *, progress: Progress | None = None) -> Project:
    """Open a `.taxo` file. It classifies, and its sliders work, without the original folder."""
    progress = progress or Progress()
    return project_of(read_project(Path(path), progress), Path(path), progress)


def project_of(record: Record, path: Path, progress: Progress) -> Project:
    """From what has been read at `path`."""
    collection = Collection(
        record.settings,
        record.found,
        record.encoders,
        record.kernel,
        record.features,
        record.thumbnails,
        record.timing,
        Layout(record.map),
        record.identity,
    )
    trained, choice, versions = (
        Trained(collection, record.dataset, record.applied),
        FLAT,
        Versions(),
    )
    if stored := record.trained:
        trained = replace(
            trained,
            classifier=stored.classifier,
            meanings=meanings_of(collection, record.dataset, progress, record.senses),
            unedited_labels=stored.unedited_labels,
        )
        choice, senses = stored.choice, trained.meanings.senses
        guide(stored.classifier.fit, record.dataset.classes, senses, record.encoders)
    versions.note(path, record.version)
    return Project(trained, record.annotations, choice, versions)
