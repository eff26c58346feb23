"""The way from a folder to a project: scan, split, describe, and train the flat classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from core.cascade.samples import needs_linear
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, applicable, edited
from core.dataset.items import LEFT_OUT
from core.dataset.readers.scanning import label_file, scan_folder
from core.dataset.readers.vectors import holds_vectors, scan_vectors
from core.dataset.scan import Scan
from core.dataset.split import split
from core.dataset.thumbnails import thumbnails_of
from core.evaluation.classifier import Classifier
from core.features.bursts import BURSTY, burst_share, with_bursts
from core.features.cluster import connected
from core.features.describe import ENCODERS, describe
from core.features.encoder import Encoder, File
from core.features.kernels import Channel, Kernel
from core.features.store import Features
from core.features.weighting import weigh, weigh_on_new_scenes
from core.model.flat_cache import flat_fit
from core.project.adding import add, added_files
from core.project.collection import Collection
from core.project.meanings import meanings_of
from core.project.project import Project
from core.project.timing import time_to_describe
from core.runtime.arrays import Ints
from core.runtime.errors import Refusal, message_of
from core.runtime.limits import require_memory
from core.runtime.progress import Progress
from core.settings import FLAT, REPRESENTATIONS, Settings

VECTORS = "vectors"
_ENOUGH_TO_JUDGE = (
    5  # Images a class, below which leave-one-out cannot tell what a hierarchy loses.
)


def scan(
    path: str | PathLike[str],
    settings: Settings | None = None,
    *,
    progress: Progress | None = None,
    to_train: bool = True,
) -> Scan:
    """List the classes and the usable images of a folder or an `.npz`, and all that is not."""
    path, settings = Path(path), settings or Settings()
    progress = progress or Progress()
    try:
        path.exists()
    except OSError as error:  # In a closed folder, or with too long a name.
        raise Refusal(message_of(error)) from error
    if holds_vectors(path):
        return scan_vectors(path, settings, progress)
    if settings.features == VECTORS:
        raise Refusal(
            f"--features vectors is for an .npz file, and {path} is not one. Leave it out, or "
            f"choose from {', '.join(REPRESENTATIONS)}."
        )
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


def collect(
    path: str | PathLike[str], settings: Settings | None = None, *, progress: Progress | None = None
) -> Project:
    """Like `train`, but a folder with too few labels gives a project with no classifier yet."""
    settings, progress = settings or Settings(), progress or Progress()
    found = scan(path, settings, progress=progress)
    project = learn(gather(found, settings, progress, to_train=False), (), progress)
    if project.has_classifier:
        project.choose(progress=progress)
    return project


def train_again(project: Project, settings: Settings, progress: Progress) -> Project:
    """The same folder with other settings, and those of the edits that still apply."""
    found = scan(project.dataset.root, settings, progress=progress)
    fresh = learn(gather(found, settings, progress, to_train=False), (), progress)
    if fresh.has_classifier:
        method = project.choice.method if project.has_classifier else None
        fresh.choose(
            None if not method or fresh.why_unavailable(method) else method, progress=progress
        )
    if added := added_files(project.dataset):
        fresh = add(fresh, added, progress=progress)[0]
    edits = applicable(fresh.collection.dataset, project.annotations.edits)
    return retrain(fresh, edits, progress=progress) if edits else fresh


def carry_over(old: Project, fresh: Project) -> int:
    """Give `fresh` the annotations that `old` has now, and say how many edits do not apply."""
    edits = old.annotations.edits
    kept = edits if fresh.shares_items_with(old) else applicable(fresh.collection.dataset, edits)
    fresh.annotate(replace(old.annotations, edits=kept))
    fresh.file = old.file
    return len(edits) - len(kept)


def is_project(path: Path) -> bool:
    """Whether a path is to be opened, not trained on."""
    return (
        not path.is_dir() and not holds_vectors(path) and (path.exists() or path.suffix == ".taxo")
    )


def retrain(
    project: Project, edits: Sequence[Edit], *, progress: Progress | None = None
) -> Project:
    """The project with these edits in place of any earlier ones.

    No image is read but those that the edits bring into the split. The classifiers stay of their
    kind, kernel or linear, so that the edits alone explain any change.
    """
    progress, edits = progress or Progress(), tuple(edits)
    before = project if project.has_classifier else None
    linear = before.fit.samples.linear if before else None
    fresh = learn(project.collection, edits, progress, linear, project.meanings.senses)
    fresh.annotate(replace(project.annotations, edits=edits))
    fresh.burst_share, fresh.file = project.burst_share, project.file
    if before and edits and len(project.collection.dataset.test):
        fresh.unedited_labels = before.unedited_labels
        if not before.applied:
            fresh.unedited_labels = before.outcome(FLAT, progress).predicted
    if before and fresh.has_classifier and not fresh.why_unavailable(before.choice.method):
        fresh.choice = before.choice
    elif fresh.has_classifier:
        fresh.choose(progress=progress)
        if np.median(np.bincount(fresh.fit.samples.labels)) < _ENOUGH_TO_JUDGE:
            fresh.choice = fresh.most_accurate()
    return fresh


def up_to_date(project: Project, progress: Progress) -> Project:
    """The project itself, unless some of its edits have yet to be trained."""
    edits = project.annotations.edits
    return project if edits == project.applied else retrain(project, edits, progress=progress)


def gather(
    found: Scan, settings: Settings, progress: Progress, *, to_train: bool = True
) -> Collection:
    """Split a scan, and describe the images of the split; all, if it cannot be trained yet."""
    if found.vectors is not None:
        settings = replace(settings, features=VECTORS)
    if found.question and to_train:
        raise found.question
    if settings.labels not in (None, "names", "folders", "none"):
        near = found.root if found.vectors is None else found.root.parent
        settings = replace(settings, labels=str(label_file(near, str(settings.labels))))
    dataset = split(found, settings)
    wanted = _wanted(dataset, to_train)
    _require_room(len(wanted), settings, 0 if found.vectors is None else found.vectors[0].nbytes)
    if settings.group_bursts and not dataset.given_split:
        if found.vectors is not None:
            raise Refusal(
                "Bursts are found in the images themselves, and this is a file of vectors."
            )
        items = with_bursts(found.root, found.items, found.labelled, progress)
        dataset = split(replace(found, items=items), settings)
        wanted = _wanted(dataset, to_train)

    encoders: tuple[Encoder, ...] = ()
    rows: Ints
    if found.vectors is not None:
        kernel = Kernel((Channel(VECTORS, "euclidean", found.vectors.shape[1]),))
        rows, vectors = np.arange(len(found.items)), kernel.pack({VECTORS: found.vectors})
    else:
        seen = wanted if dataset.why_unavailable() else dataset.train
        files = [File.of(dataset, row) for row in seen.tolist()]
        encoders = tuple(ENCODERS[n].fit(files, settings, progress) for n in settings.channels)
        kernel = Kernel(tuple(encoder.channel for encoder in encoders))
        files = [File.of(dataset, row) for row in wanted.tolist()]
        features, failures = describe(files, encoders, progress)
        dataset = dataset.without({int(wanted[place]): why for place, why in failures.items()})
        _wanted(dataset, to_train)
        read = np.setdiff1d(np.arange(len(wanted)), list(failures)) if failures else slice(None)
        rows, vectors = wanted[read], kernel.pack(features).take(read)
    features_by_row = Features(rows, lambda: vectors)
    if "quick" in settings.channels and len(encoders) > 1:
        dataset = _with_training_scenes(dataset, kernel, features_by_row, progress)
    return Collection(
        settings,
        dataset,
        encoders,
        kernel,
        features_by_row,
        thumbnails_of(dataset, wanted.tolist(), progress),
        time_to_describe(dataset, rows, encoders, progress),
    )


def learn(
    collection: Collection,
    edits: tuple[Edit, ...],
    progress: Progress,
    linear: bool | None = None,
    senses: Mapping[str, int] | None = None,
) -> Project:
    """Train the flat classifier, if the labels allow. Hierarchies follow as they are asked for.

    Without `linear`, the memory at hand decides whether there is a kernel matrix.
    """
    seed = collection.settings.seed
    dataset = edited(collection.dataset, edits, seed)
    if failures := collection.describe(dataset.used, progress):
        row, why = next(iter(failures.items()))
        raise Refusal(
            f"The edits bring in {dataset.file(row)}, which cannot be read: {why}. Leave it out "
            "or, if the folder has moved, locate it."
        )
    if dataset.why_unavailable():
        return Project(collection, dataset, edits)
    vectors, labels = collection.features.take(dataset.train), dataset.labels[dataset.train]
    kernel, scenes = collection.kernel.scaled_to(vectors), dataset.training_scenes
    if kernel.span("quick"):
        val = collection.features.take(dataset.val), dataset.labels[dataset.val]
        apart = np.arange(len(labels)) if scenes is None else scenes
        kernel = weigh_on_new_scenes(kernel, vectors, labels, apart, val, seed, progress)
    else:
        kernel = weigh(kernel, vectors, labels, seed, progress)
    del vectors
    samples = collection.samples(dataset, kernel)
    if needs_linear(len(dataset.train), len(dataset.test), linear):
        samples = samples.made_linear(progress)
    sources = [encoder.key for encoder in collection.encoders]
    sources += [dataset.items[row].content or str(dataset.file(row)) for row in dataset.train]
    fit = flat_fit(samples, sources, progress)
    classifier = Classifier(dataset, collection.features, fit, collection.timing, progress=progress)
    project = Project(collection, dataset, edits, classifier)
    project.meanings = meanings_of(collection, dataset, progress, senses)
    return project


def _with_training_scenes(
    dataset: Dataset, kernel: Kernel, features: Features, progress: Progress
) -> Dataset:
    """Embeddings match repeated shots almost perfectly, so weighing must keep bursts together."""
    if dataset.why_unavailable() or dataset.training_scenes is not None:
        return dataset
    training = features.take(dataset.train)
    if burst_share(dataset, kernel.scaled_to(training), training, progress) < BURSTY:
        return dataset
    items = [dataset.items[row] for row in dataset.train.tolist()]
    return replace(dataset, items=with_bursts(dataset.root, dataset.items, items, progress))


def _wanted(dataset: Dataset, to_train: bool) -> Ints:
    """The rows to describe at once."""
    if not (why := dataset.why_unavailable()):
        return dataset.used
    rows = np.flatnonzero(dataset.parts != LEFT_OUT)
    if to_train or not len(rows):
        raise Refusal(why)
    return rows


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
