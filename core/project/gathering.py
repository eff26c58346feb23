"""From a folder to a collection: scan, split and describe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.edits import edited
from core.dataset.items import LEFT_OUT, MISSING, SPARE, Item
from core.dataset.levels import deep_rows, scale_from, spoiled_note
from core.dataset.names import is_outside, path_from
from core.dataset.readers.scanning import scan_folder
from core.dataset.readers.sources import label_file
from core.dataset.readers.vectors import holds_vectors, scan_vectors
from core.dataset.scan import Scan
from core.dataset.split import split
from core.dataset.thumbnails import Thumbnails, thumbnails_of
from core.evaluation.tradeoff import Timing
from core.features.backbones import backbones_of, with_features
from core.features.cluster import connected
from core.features.describe import describe, kinds_of
from core.features.embeddings import given_folder
from core.features.encoder import Encoder, File, kernel_of
from core.features.estimates import preview
from core.features.kernels import Channel, Kernel, Vectors
from core.features.store import Features
from core.project.collection import Collection, Layout
from core.project.seeking import by_colour, with_bursts, with_copies
from core.project.timing import time_to_describe
from core.runtime.arrays import Ints, Mask
from core.runtime.cache import Cache
from core.runtime.errors import Refusal, message_of
from core.runtime.limits import require_memory
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import REPRESENTATIONS, VECTORS, WITH_VOCABULARY, Settings


def scan(
    path: str | PathLike[str],
    settings: Settings | None = None,
    *,
    progress: Progress | None = None,
    to_train: bool = True,
    known: Sequence[Item] = (),
    source: str | None = None,
) -> Scan:
    """List the classes and the usable images of a folder or an `.npz`, and all that is not."""
    path, settings = Path(path), settings or Settings()
    progress = progress or Progress()
    try:
        path.exists()
    except OSError as error:  # In a closed folder, or with too long a name.
        raise Refusal(message_of(error)) from error
    if not known:  # Those of a project may well have been emptied and deleted since.
        settings = replace(settings, unlabelled=subfolders(path, settings.unlabelled))
    if holds_vectors(path):
        return scan_vectors(path, settings, progress, known)
    if settings.features == VECTORS:
        raise Refusal(
            f"--features vectors is for an .npz file, and {path} is not one. Leave it out, or "
            f"choose from {', '.join(REPRESENTATIONS)}."
        )
    if progress.scheduler:  # Better to learn now that it is not there.
        with connected(progress.scheduler, progress):
            pass
    listed = partial(_require_room, settings=with_features(settings)) if to_train else None
    return scan_folder(path, settings, progress, listed, known, source)


def gather(
    found: Scan,
    settings: Settings,
    progress: Progress,
    *,
    to_train: bool = True,
    before: Collection | None = None,
    parts: Sequence[int] = (),
    hurried: bool = False,
) -> Collection:
    """Split a scan, and describe the images of the split; all, if it cannot be trained yet.

    A scan that was `joined` to the items of `before` takes over all of it that the settings leave
    valid: the `parts` of its rows, its vocabularies, its vectors and its map.
    If `hurried`, it has the features of `preview`, unless those asked for are in the cache.
    """
    if found.question and to_train:
        raise found.question
    settings = settled(settings, found)
    keeps_split = before is not None and before.settings.splits_as(settings)
    parts = parts if keeps_split else ()
    found, dataset, rescaled = _scaled(found, settings, parts, before, progress)
    divide = partial(_divided, found, settings, parts)
    thumbnails = before.thumbnails if before else Thumbnails()
    if before and rescaled:
        thumbnails = thumbnails.without(before.dataset, rescaled)
    room = 0 if found.vectors is None else found.vectors[0].nbytes
    _require_room(len(_wanted(dataset, to_train)), settings, room)
    # A vocabulary is learned from training images, so it does not outlast their split.
    same = before if before and keeps_split and before.settings.describes_as(settings) else None
    same = None if same and (rescaled or same.is_outdated(progress)) else same

    if found.vectors is not None:
        kernel = Kernel((Channel(VECTORS, "euclidean", found.vectors.shape[1]),))
        fresh = np.flatnonzero([not (item.missing or item.added) for item in found.items])
        vectors = kernel.pack({VECTORS: found.vectors})
        features = _more(before, fresh, vectors.take(fresh) if before else vectors)
        dataset = divide(with_copies(dataset, features, progress))
        collection = Collection(settings, dataset, (), kernel, features, thumbnails, Timing())
    else:
        dataset = divide(with_copies(dataset, thumbnails, progress))
        # From here on the split may change, but only among the images that are looked at.
        divide = partial(divide, spare=(dataset.parts == SPARE))
        if (
            hurried
            and (sooner := preview(settings))
            and not _is_cached(dataset, settings, to_train)
        ):
            settings = sooner
        collection = _described(dataset, settings, thumbnails, same, divide, to_train, progress)
    wanted = _wanted(collection.dataset, to_train)
    new = wanted[wanted >= len(before.dataset.items)] if before else wanted
    thumbnails.keep(dataset, thumbnails_of(dataset, [*sorted(rescaled), *new.tolist()], progress))
    if before:
        layout = Layout(same.layout.map if same else None)
        return replace(collection, identity=before.identity, layout=layout)
    return collection


def _scaled(
    found: Scan,
    settings: Settings,
    parts: Sequence[int],
    before: Collection | None,
    progress: Progress,
) -> tuple[Scan, Dataset, set[int]]:
    """The scan with its scale, its first split, and the rows of `before` that had another scale.

    A project keeps its scale. Only one that came of added images gives way to the folder's own.
    """
    dataset = _divided(found, settings, parts, found.items)
    rows, known = deep_rows(dataset), before.dataset.items if before else ()
    scale = earlier = before.dataset.scale if before else None
    of_added = {item.added for item in known if item.deep} == {True}
    if not earlier or (of_added and not all(found.items[row].added for row in rows)):
        scale = scale_from(dataset, rows, progress)
    dataset = replace(dataset, scale=scale)
    notes = (*found.notes, *spoiled_note(dataset, rows, progress))
    rescaled = {row for row in rows if row < len(known) and scale != earlier}
    return replace(found, scale=scale, notes=notes), dataset, rescaled


def _described(
    dataset: Dataset,
    settings: Settings,
    thumbnails: Thumbnails,
    same: Collection | None,
    divide: Callable[[tuple[Item, ...]], Dataset],
    to_train: bool,
    progress: Progress,
) -> Collection:
    """With the vectors that `same` lacks, and divided again once their bursts are known."""
    wanted = _wanted(dataset, to_train)
    if not same and WITH_VOCABULARY.intersection(settings.representations):
        colours = partial(by_colour, dataset, thumbnails, progress)
        dataset = divide(with_bursts(dataset, wanted, colours, "colour", progress))
    encoders = same.encoders if same else _fitted(dataset, wanted, settings, progress)
    kernel = kernel_of(encoders)
    fresh = same.features.missing(wanted) if same else wanted
    described, failures = describe(
        [File.of(dataset, r) for r in fresh.tolist()], encoders, progress
    )
    read = np.setdiff1d(np.arange(len(fresh)), list(failures)) if failures else slice(None)
    features = _more(same, fresh[read], kernel.pack(described).take(read))
    lost = {int(fresh[place]): why for place, why in failures.items()}
    _wanted(dataset.without(lost), to_train)
    timing = same.timing if same else time_to_describe(dataset, features.rows, encoders, progress)
    collection = Collection(settings, dataset, encoders, kernel, features, thumbnails, timing)
    items = collection.with_bursts(dataset, np.intersect1d(wanted, features.rows), progress)
    return replace(collection, dataset=divide(items).without(lost))


def previewed(found: Scan, settings: Settings, progress: Progress) -> Dataset:
    """The split as far as it can be told with no features: bursts may yet move some images."""
    settings = settled(settings, found)
    found, dataset, _ = _scaled(found, settings, (), None, progress)
    source: Thumbnails | Features = Thumbnails()
    if (vectors := found.vectors) is not None:
        source = _more(None, np.arange(len(vectors)), Vectors(vectors[:, :0], vectors))
    return _divided(found, settings, (), with_copies(dataset, source, progress))


def settled(settings: Settings, found: Scan) -> Settings:
    """With `auto` decided, and whole paths, which mean the same from any directory."""
    if found.vectors is not None:
        settings = replace(settings, features=VECTORS)
    if settings.labels not in (None, "names", "folders", "none"):
        near = found.root if found.vectors is None else found.root.parent
        settings = replace(settings, labels=str(label_file(near, str(settings.labels))))
    if settings.split_by and not found.question:
        column = found.metadata.named(settings.split_by, "--split-by")
        settings = replace(settings, split_by=column.name)
    model = str(given_folder(settings) or settings.model)
    return replace(with_features(settings), model=model, unlabelled=found.unlabelled)


def subfolders(root: Path, names: Iterable[str | PathLike[str]]) -> tuple[str, ...]:
    """Their paths within the folder. Each is sought there, and then as it was typed."""

    def within(given: Path) -> str:
        for place in (root / given, given.absolute()):
            path = path_from(root, place)
            if place.is_dir() and path not in (".", "..") and not is_outside(path):
                return path
        raise Refusal(f"{given} is not a subfolder of {root}, so it cannot be taken as unlabelled.")

    return tuple(within(Path(name)) for name in names)


def described_again(collection: Collection, progress: Progress) -> Collection:
    """With a scale and encoders that are up to date. An image that has gone is missing."""
    found, settings, deep = collection.dataset, collection.settings, collection.unscaled
    thumbnails = collection.thumbnails.without(found, set(deep))
    found = replace(found, scale=found.scale or scale_from(found, deep, progress))
    encoders = tuple(
        type(encoder).fit([], settings, progress) if encoder.is_outdated(progress) else encoder
        for encoder in collection.encoders
    )
    kernel, rows = kernel_of(encoders), collection.features.rows
    described, failures = describe([File.of(found, r) for r in rows.tolist()], encoders, progress)
    if 2 * len(failures) > len(rows):
        raise Refusal(
            f"This project's images must be described again before it can classify, and they are "
            f"not in {found.root}. Update it from the folder where they are."
        )
    read = np.setdiff1d(np.arange(len(rows)), list(failures))
    features = _more(None, rows[read], kernel.pack(described).take(read))
    thumbnails.keep(found, thumbnails_of(found, deep, progress))
    anew = replace(
        collection,
        dataset=found,
        thumbnails=thumbnails,
        encoders=encoders,
        kernel=kernel,
        features=features,
        layout=Layout(),
        spaces=Memo(size=1),
    )
    return anew.with_items(found.with_missing(rows[list(failures)].tolist()))


def _divided(
    found: Scan,
    settings: Settings,
    parts: Sequence[int],
    items: tuple[Item, ...],
    spare: Mask | None = None,
) -> Dataset:
    return split(replace(found, items=items), settings, parts, spare)


def _fitted(
    dataset: Dataset, wanted: Ints, settings: Settings, progress: Progress
) -> tuple[Encoder, ...]:
    there = edited(dataset, ())
    seen = wanted if there.why_unavailable() else there.train
    files, every = ([File.of(dataset, row) for row in rows.tolist()] for rows in (seen, wanted))
    return tuple(
        kind.shipped_for(every, settings) or kind.fit(files, settings, progress)
        for kind in kinds_of(settings)
    )


def _is_cached(dataset: Dataset, settings: Settings, to_train: bool) -> bool:
    files = [File.of(dataset, row) for row in _wanted(dataset, to_train).tolist()]
    kinds = (kind for kind in backbones_of(settings) if not kind.shipped_for(files, settings))
    keys = [kind.as_fitted().key for kind in kinds]
    with Cache() as cache:
        return all(cache.has(key, file.content) for file in files for key in keys)


def _more(before: Collection | None, rows: Ints, vectors: Vectors) -> Features:
    if not before:
        return Features(rows, lambda: vectors)
    features = before.features.copy()
    features.add(rows, vectors)
    return features


def _wanted(dataset: Dataset, to_train: bool) -> Ints:
    """The rows to describe at once. An added file is among them, since it may soon be gone."""
    there = edited(dataset, ())
    if not (why := there.why_unavailable()):
        added = np.flatnonzero([item.added and not item.missing for item in dataset.items])
        return np.union1d(there.used, added)
    rows = np.flatnonzero(~np.isin(there.parts, (LEFT_OUT, MISSING)))
    if to_train or not len(rows):
        raise Refusal(why)
    return rows


def _require_room(n_images: int, settings: Settings, vector_bytes: int = 0) -> None:
    """Features are held twice at the peak. Then come a thumbnail, and landmarks' values."""
    each = (
        5 * vector_bytes
        or 2 * sum(kind.most_bytes(settings) for kind in kinds_of(settings)) + 20_000
    )
    require_memory(
        each * n_images + 200_000_000,
        f"Training on {n_images:,} images",
        "Lower --max-per-class, or leave classes out with --exclude.",
    )
