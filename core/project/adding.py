"""New images into a project, as unlabelled items."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.decode import capture_time, has_deep_samples
from core.dataset.items import PARTS, UNLABELLED, Item, digest_of
from core.dataset.levels import scale_from
from core.dataset.metadata import CAPTURE_TIME, with_cells
from core.dataset.names import is_outside, path_from
from core.dataset.stamps import digest_at, stamp_of
from core.dataset.thumbnails import thumbnails_of
from core.features.inputs import Described, Failure, Paths
from core.features.kernels import Vectors
from core.project.project import Project
from core.runtime.atomic import replacing
from core.runtime.data import data_folder
from core.runtime.errors import Refusal, reason
from core.runtime.progress import Progress


def add(
    project: Project,
    paths: Paths,
    *,
    progress: Progress | None = None,
) -> tuple[Project, list[Failure]]:
    """The project with these images and folders in its inbox, and the files that cannot be read.

    A file that it holds already, by whatever path, is passed over. One with the content of an item
    whose own file has gone becomes that item's file. No file is copied or changed.
    """
    progress = progress or Progress()
    project = project.refreshed(progress)
    return add_described(project, project.inputs.of_paths(paths, progress), progress)


def add_described(
    project: Project, described: Iterable[Described | Failure], progress: Progress
) -> tuple[Project, list[Failure]]:
    found, items = project.found, list(project.found.items)
    twins: dict[str, list[int]] = defaultdict(list)
    for row, known in enumerate(items):
        twins[known.digest].append(row)
    vectors, failures = dict[int, Vectors](), list[Failure]()
    for one in described:
        progress.check()
        item = one if isinstance(one, Failure) else _item(found, one)
        if isinstance(item, Failure):
            failures.append(item)
        elif isinstance(one, Described) and not _takes_over(found, items, twins[item.digest], item):
            twins[item.digest].append(len(items))
            vectors[len(items)] = one.vectors
            items.append(item)
    if tuple(items) == found.items:
        return project, failures
    return extended(project, items, vectors, progress), failures


def extended(
    project: Project, items: Sequence[Item], vectors: Mapping[int, Vectors], progress: Progress
) -> Project:
    """`items` are the project's own and then some more, of which some rows have `vectors`."""
    found = project.found
    if not found.of_vectors:  # A file holds one content, so whatever else had its path has gone.
        pairs = zip_longest(items, found.items)
        now = {new.path: new.digest for new, old in pairs if new is not old and not new.missing}
        items = [i if now.get(i.path, i.digest) == i.digest else i.gone() for i in items]
    more = project.with_items(items)
    rows = range(len(found.items), len(items))
    deep = {row for row in rows if items[row].deep and not items[row].missing}
    if deep and _awaits_scale(project):  # They were each described on a scale of their own.
        scale = scale_from(more.found, sorted(deep), progress)
        more = more.with_collection(more.collection.with_items(more.found.items, scale=scale))
        more.collection.describe(np.array(sorted(deep & vectors.keys()), np.int64), progress)
        vectors = {row: vectors[row] for row in vectors.keys() - deep}
    collection = more.collection
    if vectors:
        joined = Vectors(*map(np.concatenate, zip(*vectors.values(), strict=True)))
        collection.features.add(np.array(list(vectors)), joined)
    collection.thumbnails.keep(more.found, thumbnails_of(more.found, rows, progress))
    return more


def _awaits_scale(project: Project) -> bool:
    """Whether it surely has no deep image. In an earlier format, only the files can tell."""
    found = project.found
    if found.scale or project.collection.unscaled:
        return False
    rows = project.collection.features.rows.tolist()
    return found.root.is_dir() or all(found.items[row].deep is False for row in rows)


def kept(name: str, content: bytes) -> Path:
    """A file for an image that came without one."""
    plain = re.sub(r"[^\w .-]", "_", name.rpartition("/")[2])[-60:].strip(". ") or "image"
    path = data_folder() / "images" / digest_of(content) / plain
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"{name} cannot be kept in {path.parent}: {reason(error)}.") from error
    with replacing(path) as file:
        file.write(content)
    return path


def _item(dataset: Dataset, described: Described) -> Item | Failure:
    if dataset.of_vectors:
        digest = digest_of(described.vectors.reals.tobytes())
        image = digest_at(dataset.folder / described.path)
        return Item(described.path, digest, None, PARTS[UNLABELLED], added=True, pictured=image)
    file = Path(described.path)
    try:
        stamp, content = stamp_of(file), file.read_bytes()
    except OSError as error:
        return Failure(described.path, reason(error))
    path, deep = path_from(dataset.root, file), has_deep_samples(content)
    item = Item(
        path, digest_of(content), None, PARTS[UNLABELLED], stamp=stamp, added=True, deep=deep
    )
    return with_cells(item, {CAPTURE_TIME: capture_time(content)})


def _takes_over(found: Dataset, items: list[Item], twins: Sequence[int], new: Item) -> bool:
    """Whether the file is one of the `twins`, which have its content, or becomes theirs."""
    if found.of_vectors:
        return any(items[row].path == new.path and not items[row].missing for row in twins)

    def is_the_file(row: int) -> bool:
        with suppress(OSError):
            return (found.root / items[row].path).samefile(found.root / new.path)
        return False

    def has_gone(row: int) -> bool:
        return (
            row < len(found.items) and items[row] is found.items[row] and not found.is_in_place(row)
        )

    same = [row for row in twins if is_the_file(row)]
    if any(not items[row].missing for row in same):
        return True
    if not (gone := same or [row for row in twins if has_gone(row)]):
        return False
    for row in [row for row in gone if items[row].path == items[gone[0]].path]:
        items[row] = items[row].at(new.path, new.stamp)._replace(added=is_outside(new.path))
    return True
