"""The way from a folder to a project, and from a project to one with its edits trained."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path

from core.dataset.edits import Edit
from core.dataset.readers.vectors import has_labels, holds_vectors
from core.dataset.walk import is_label_file, looks_labelled
from core.features.estimates import awaited_after
from core.project.collection import Collection
from core.project.gathering import gather, scan
from core.project.project import Project
from core.project.trained import trained_on
from core.runtime.parallel import one_blas_thread
from core.runtime.progress import Progress
from core.settings import Settings

_FEW_ITEMS = 1_000
"""Their products take milliseconds. BLAS's threads would gain little, and spin on busy cores."""


def train(
    path: str | PathLike[str], settings: Settings | None = None, *, progress: Progress | None = None
) -> Project:
    """Learn a folder of labelled images, or an `.npz` of vectors, with the default hierarchy."""
    return collect(path, settings, progress=progress, to_train=True)


def collect(
    path: str | PathLike[str],
    settings: Settings | None = None,
    *,
    progress: Progress | None = None,
    to_train: bool = False,
    hurried: bool = False,
) -> Project:
    """Like `train`, but a folder with too few labels gives a project with no classifier yet.

    If `hurried`, `quick` stands in for a `best` that would first have to describe images. If it
    need not, α stays at 0, which loses nothing: `Project.default_choice` can raise it later.
    """
    settings, progress = settings or Settings(), progress or Progress()
    found = scan(path, settings, progress=progress)
    with one_blas_thread() if len(found.items) <= _FEW_ITEMS else nullcontext():
        collection = gather(found, settings, progress, to_train=to_train, hurried=hurried)
        project = learn(collection, progress)
        if project.has_classifier:
            is_final = hurried and not awaited_after(project.settings, settings)
            project.choose(alpha=0.0 if is_final else None, progress=progress)
    return project


def learn(collection: Collection, progress: Progress, svms: bool = False) -> Project:
    """With no edits, and the flat classifier in use. With `svms`, whatever the features are."""
    return Project(trained_on(collection, (), progress, False if svms else None))


def is_project(path: Path) -> bool:
    """Whether a path is to be opened, not trained on."""
    return (
        not path.is_dir() and not holds_vectors(path) and (path.exists() or path.suffix == ".taxo")
    )


def is_to_open(path: Path, has_project: bool) -> bool:
    """Whether it brings labels or a project, or there is nothing yet to classify it with."""
    if path.is_dir():
        return not has_project or looks_labelled(path)
    return (
        path.suffix.lower() == ".taxo"
        or is_label_file(path)
        or (holds_vectors(path) and (not has_project or has_labels(path)))
    )


def retrain(
    project: Project, edits: Sequence[Edit], *, progress: Progress | None = None
) -> Project:
    """The project with these edits in place of any earlier ones.

    No image is read but those that the edits bring into the split. The classifiers stay of their
    kind, kernel or linear, so that the edits alone explain any change.
    """
    project = project.annotated(replace(project.annotations, edits=tuple(edits)))
    return project.retrained(project.collection, progress or Progress())


def up_to_date(project: Project, progress: Progress) -> Project:
    """With all its edits trained. An image that they bring in, and that has gone, is missing."""
    if project.is_trained:
        return project
    used = project.revision().dataset(project.settings.seed).used
    if failures := project.collection.describe(used, progress):
        project = project.with_items(project.found.with_missing(failures))
    return project.retrained(project.collection, progress)
