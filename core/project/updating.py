"""Following the folder: a project takes in changes, or other settings, and keeps its work."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from core.dataset.items import LEFT_OUT, UNLABELLED
from core.dataset.stamps import CHECKING, by_digest, stamp_of
from core.dataset.walk import list_images
from core.project.changes import Changes, OtherSet, changes, require_same_set, survey
from core.project.gathering import gather, subfolders
from core.project.journal import Journal
from core.project.loading import project_of
from core.project.project import Project
from core.runtime.errors import Refusal
from core.runtime.parallel import each
from core.runtime.progress import Progress
from core.settings import Settings
from core.storage.versions import record_at, work_in

_SOURCE = ("labels", "image_column", "label_column")
"""The settings that say where the labels come from."""


def update(
    project: Project,
    folder: str | PathLike[str] | None = None,
    unlabelled: Iterable[str | PathLike[str]] = (),
    *,
    progress: Progress | None = None,
) -> tuple[Project, Changes]:
    """The project with its folder as it is now, trained, and what had changed.

    `folder` is where the images are, if they have moved. The images in the `unlabelled` subfolders
    go to the inbox, now and at later updates. Where the disk and an edit disagree, the edit stays.
    """
    found = changes(project, folder, unlabelled, progress=progress)
    return updated(project, found, progress or Progress()), found


def updated(project: Project, found: Changes, progress: Progress) -> Project:
    """With these changes taken in. Only new images are described."""
    if found.known is not project.found:  # Images have been added since the survey.
        found = survey(project, found.root, found.settings, progress, found)
    if found or replace(found.settings, labels=project.settings.labels) != project.settings:
        return _regathered(project, found, progress)
    return restamped(project, found).refreshed(progress)


def restamped(project: Project, found: Changes) -> Project:
    """For when no image differs, though some have been touched or the folder has moved."""
    if not (scan := found.scan):
        return project
    collection = project.collection.with_items(
        scan.items,
        root=scan.root,
        fingerprint=scan.fingerprint,
        label_files=scan.label_files,
        metadata_files=scan.metadata_files,
    )
    return project.with_collection(replace(collection, settings=found.settings))


def carried_into(
    file: Path, folder: Path, settings: Settings, progress: Progress
) -> tuple[Project, Changes] | None:
    """The folder learned anew, with the work of the project in `file`. None if that has none."""
    record = record_at(file, progress) if file.exists() else None
    if not record or not (work_in(record) or Journal.any_on(file, record.identity)):
        return None
    project = project_of(record, file, progress)
    own, inboxes = project.settings, subfolders(folder, settings.unlabelled)
    settings = replace(settings, unlabelled=(*own.unlabelled, *inboxes))
    if project.has_classifier and not any(getattr(settings, name) for name in _SOURCE):
        settings = replace(settings, **{name: getattr(own, name) for name in _SOURCE})
    try:
        found = survey(project, folder.absolute(), settings, progress)
        if found.scan:
            require_same_set(project.found, found.scan)
    except OtherSet as error:
        raise Refusal(
            f"{file} holds work on other images than those in {folder}. Choose another -o, or "
            "discard that work with --replace."
        ) from error
    return updated(project, found, progress), found


def located(project: Project, progress: Progress) -> Project:
    """With each item at a file that holds its content, or else missing. No label file is read."""
    found = project.found
    files: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, item in enumerate(() if found.of_vectors else found.items):
        if not item.missing:
            files[item.path, item.digest].append(row)
    there = each(lambda rows: found.is_in_place(rows[0]), list(files.values()), progress, CHECKING)
    if all(there):
        return project
    held = {path for (path, _), is_there in zip(files, there, strict=True) if is_there}
    others = [path for path in list_images(found.root, progress)[0] if path not in held]
    strays = by_digest(found.root, others, progress)
    items = list(found.items)
    for ((_, digest), rows), is_there in zip(files.items(), there, strict=True):
        if not is_there:
            now = strays[digest].pop(0) if strays.get(digest) else None
            for row in rows:
                items[row] = (
                    items[row].at(now, stamp_of(found.root / now)) if now else items[row].gone()
                )
    return project.with_items(items)


def _regathered(project: Project, found: Changes, progress: Progress) -> Project:
    assert found.scan
    before = project.found
    labelled = project.revision().dataset(project.settings.seed).parts
    # An image that an edit brought into the split stays on its side once the disk labels it.
    arrived = np.isin(before.parts, (LEFT_OUT, UNLABELLED)) & (labelled < LEFT_OUT)
    parts = np.where(arrived, labelled, before.parts).tolist()
    collection = gather(
        found.scan, found.settings, progress, to_train=False, before=project.collection, parts=parts
    )
    return project.retrained(collection, progress)
