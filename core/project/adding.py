"""New images into a project, as unlabelled items."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.dataset.dataset import NO_LABEL, Dataset
from core.dataset.items import PARTS, UNLABELLED, Item, digest_of, identified
from core.dataset.names import is_outside
from core.dataset.thumbnails import thumbnails_of
from core.features.inputs import Described, Failure, Paths
from core.features.kernels import Vectors
from core.project.project import Project
from core.runtime.errors import reason
from core.runtime.progress import Progress
from core.storage.record import Thumbnails


def add(
    project: Project,
    paths: Paths,
    *,
    progress: Progress | None = None,
) -> tuple[Project, list[Failure]]:
    """The project with these images and folders in its inbox, and the files that cannot be read.

    An image that it holds already is passed over. No file is copied or changed.
    """
    progress = progress or Progress()
    return add_described(project, project.inputs.of_paths(paths, progress), progress)


def add_described(
    project: Project, described: Iterable[Described | Failure], progress: Progress
) -> tuple[Project, list[Failure]]:
    found = project.collection.dataset
    known = {(item.path, item.digest) for item in found.items}
    items, vectors, failures = [], [], []
    for one in described:
        item = one if isinstance(one, Failure) else _item(found, one)
        if isinstance(item, Failure):
            failures.append(item)
        elif isinstance(one, Described) and item[:2] not in known:
            known.add(item[:2])
            items.append(item)
            vectors.append(one.vectors)
    if not items:
        return project, failures
    new = identified(items, [item.id for item in found.items])
    rows = np.arange(len(found.items), len(found.items) + len(new))
    features, found = project.collection.features.copy(), _extended(found, new)
    features.add(rows, Vectors(*map(np.concatenate, zip(*vectors, strict=True))))
    thumbnails = _Joined(
        project.collection.thumbnails, int(rows[0]), thumbnails_of(found, rows.tolist(), progress)
    )
    layout = replace(project.collection.layout)
    collection = replace(
        project.collection, dataset=found, features=features, thumbnails=thumbnails, layout=layout
    )
    return project.with_items(collection, _extended(project.dataset, new)), failures


def grow(project: Project, more: Project) -> int:
    """Give a project that is in use the items that `add` gave to `more`, and say how many."""
    if new := more.dataset.items[len(project.dataset.items) :]:
        project.collection, project.dataset = more.collection, _extended(project.dataset, new)
    return len(new)


def added_files(dataset: Dataset) -> list[Path]:
    """Those outside its folder, which a new scan would not find."""
    if dataset.of_vectors:
        return []
    return [dataset.root / path for path in dataset.paths if is_outside(path)]


def _item(dataset: Dataset, described: Described) -> Item | Failure:
    if dataset.of_vectors:
        digest = digest_of(described.vectors.reals.tobytes())
        return Item(described.path, digest, None, PARTS[UNLABELLED])
    given = Path(described.path)
    path = given.parent.resolve() / given.name
    try:
        digest = digest_of(path.read_bytes())
    except OSError as error:
        return Failure(described.path, reason(error))
    with suppress(ValueError):  # On another drive it stays absolute.
        path = Path(os.path.relpath(path, dataset.root.resolve()))
    return Item(path.as_posix(), digest, None, PARTS[UNLABELLED])


def _extended(dataset: Dataset, items: tuple[Item, ...]) -> Dataset:
    return replace(
        dataset,
        items=dataset.items + items,
        labels=np.append(dataset.labels, [NO_LABEL] * len(items)),
        parts=np.append(dataset.parts, [UNLABELLED] * len(items)),
    )


class _Joined:
    """The thumbnails of the first `count` rows, and then some more."""

    def __init__(self, first: Thumbnails, count: int, more: dict[int, bytes]) -> None:
        if isinstance(first, _Joined):
            more, count, first = first.more | more, first.count, first.first
        self.first: Thumbnails = first
        self.count: int = count
        self.more: dict[int, bytes] = more

    def get(self, row: int) -> bytes | None:
        return (self.first if row < self.count else self.more).get(row)

    def __setitem__(self, row: int, jpeg: bytes) -> None:
        (self.first if row < self.count else self.more)[row] = jpeg
