"""The way from a folder to a project: scan, split, describe, and train the flat classifier."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from core.dataset.bursts import find_bursts
from core.dataset.decode import Unreadable, decode
from core.dataset.edits import Edit, applicable, edited
from core.dataset.scan import Scan, scan_folder
from core.dataset.split import Dataset, split
from core.dataset.thumbnails import thumbnails_of
from core.dataset.vectors import holds_vectors, scan_vectors
from core.features.cache import Cache
from core.features.cluster import connected
from core.features.describe import ENCODERS, describe
from core.features.encoder import Encoder, File
from core.features.weighting import weigh
from core.kernels import Channel, Kernel
from core.limits import require_memory
from core.parallel import one_blas_thread
from core.progress import Progress
from core.project import Corpus, Project
from core.remembered import flat_fit
from core.samples import Samples, matrix_fits
from core.settings import FLAT, Settings

VECTORS = "vectors"
_TIMED = 5


def scan(
    path: str | PathLike[str],
    settings: Settings | None = None,
    *,
    progress: Progress | None = None,
    to_train: bool = True,
) -> Scan:
    """List the classes and the usable images of a folder or an `.npz`, and all that is not."""
    path, settings = Path(path), settings or Settings()
    if holds_vectors(path):
        return scan_vectors(path, settings)
    progress = progress or Progress()
    if progress.scheduler:  # Better to learn now that it is not there.
        with connected(progress.scheduler, progress):
            pass
    listed = partial(_require_room, settings=settings) if to_train else None
    return scan_folder(path, settings, progress, listed)


def train(
    path: str | PathLike[str], settings: Settings | None = None, *, progress: Progress | None = None
) -> Project:
    """Learn a folder of labelled images, or an `.npz` of vectors, with the default hierarchy."""
    settings, progress = settings or Settings(), progress or Progress()
    project = learn(
        gather(scan(path, settings, progress=progress), settings, progress), (), progress
    )
    project.choose(progress=progress)
    return project


def train_again(project: Project, settings: Settings, progress: Progress) -> Project:
    """The same folder with other settings, and those of the edits that still apply."""
    corpus = gather(scan(project.dataset.root, settings, progress=progress), settings, progress)
    fresh = learn(corpus, (), progress)
    method = project.choice.method
    fresh.choose(None if fresh.fit.obstacle(method) else method, progress=progress)
    edits = applicable(corpus.dataset, project.annotations.edits)
    return retrain(fresh, edits, progress=progress) if edits else fresh


def is_project(path: Path) -> bool:
    """Whether a path is to be opened, not trained on."""
    return (
        not path.is_dir() and not holds_vectors(path) and (path.exists() or path.suffix == ".taxo")
    )


def retrain(
    project: Project, edits: Sequence[Edit], *, progress: Progress | None = None
) -> Project:
    """The project with these edits in place of any earlier ones. No image is read again."""
    progress = progress or Progress()
    fresh = learn(project.corpus, tuple(edits), progress)
    fresh.annotations = replace(project.annotations, edits=tuple(edits))
    fresh.burst_share = project.burst_share
    if edits:
        before = project.unedited_labels
        fresh.unedited_labels = (
            project.tradeoff.outcome(FLAT, progress).predicted if before is None else before
        )
    choice = project.choice
    if fresh.fit.obstacle(choice.method):
        fresh.choose(progress=progress)
    else:
        fresh.choice = choice
    return fresh


def gather(found: Scan, settings: Settings, progress: Progress) -> Corpus:
    """Split a scan and describe its images."""
    if found.vectors is not None:
        settings = replace(settings, features=VECTORS)
    elif settings.features == VECTORS:
        settings = replace(settings, features=Settings().features)
    dataset, rows = split(found, settings)
    _require_room(len(rows), settings, 0 if found.vectors is None else found.vectors[0].nbytes)
    if settings.group_bursts and not dataset.given_split:
        dataset, rows = split(found, settings, find_bursts(found, progress))

    encoders: tuple[Encoder, ...] = ()
    if found.vectors is not None:
        features = {VECTORS: found.vectors[rows]}
    else:
        files = [File(dataset.file(row), digest) for row, digest in enumerate(dataset.digests)]
        training = [files[row] for row in dataset.train]
        encoders = tuple(
            ENCODERS[name].fit(training, settings, progress) for name in settings.channels
        )
        features, failures = describe(files, encoders, progress)
        dataset = dataset.without(failures)
    vectors = _kernel(encoders, features[settings.channels[0]].shape[1]).pack(features)
    thumbnails = thumbnails_of(dataset, progress)
    seconds = _seconds_to_describe(dataset, encoders, progress)
    return Corpus(settings, dataset, encoders, vectors, thumbnails, seconds)


def learn(corpus: Corpus, edits: tuple[Edit, ...], progress: Progress) -> Project:
    """Train the flat classifier. Hierarchies follow as they are asked for."""
    dataset, seed = edited(corpus.dataset, edits), corpus.settings.seed
    vectors, labels = corpus.vectors.take(dataset.train), dataset.labels[dataset.train]
    kernel = _kernel(corpus.encoders, vectors.reals.shape[1]).scaled_to(vectors)
    kernel = weigh(kernel, vectors, labels, seed, progress)
    samples = Samples(kernel, vectors, labels, seed, parents=dataset.parents)
    if not matrix_fits(len(dataset.train), len(dataset.test)):
        samples = samples.made_linear()
    sources = [encoder.key for encoder in corpus.encoders]
    sources += [dataset.digests[row] for row in dataset.train]
    return Project(corpus, edits, flat_fit(samples, sources, progress), progress=progress)


def _kernel(encoders: Sequence[Encoder], width: int) -> Kernel:
    """`width` is that of the user's vectors, for when there are no encoders."""
    return Kernel(tuple(e.channel for e in encoders) or (Channel(VECTORS, "euclidean", width),))


def _require_room(n_images: int, settings: Settings, vector_bytes: int = 0) -> None:
    """Features are held twice at the peak. Then come a thumbnail, and landmarks' values."""
    each = (
        5 * vector_bytes
        or 2
        * sum(ENCODERS[name].most_bytes(settings) for name in settings.channels if name in ENCODERS)
        + 20_000
    )
    require_memory(
        each * n_images + 200_000_000,
        f"Training on {n_images:,} images",
        "Lower --max-per-class, or leave classes out with --exclude.",
    )


def _seconds_to_describe(
    dataset: Dataset, encoders: Sequence[Encoder], progress: Progress
) -> float:
    """The median over a few images, one at a time, to show beside the time of a descent."""
    if not encoders:
        return 0.0
    key, times = "+".join(encoder.key for encoder in encoders), []
    with Cache() as cache:
        if known := cache.get("seconds", [key]):
            return float(known[key])
        for row in dataset.train[:: len(dataset.train) // _TIMED + 1]:
            with suppress(Unreadable), one_blas_thread():
                start = time.perf_counter()
                pictures = [decode(dataset.file(row))]
                for encoder in encoders:
                    encoder.encode(pictures, progress)
                times.append(time.perf_counter() - start)
        seconds = float(np.median(times or [0]))
        cache.put("seconds", {key: repr(seconds).encode()})
    return seconds
