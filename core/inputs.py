"""From whatever the user hands over to be classified, to vectors or reasons why not."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.dataset.decode import Unreadable, decode
from core.dataset.vectors import as_features, finite_rows, holds_vectors, read_vectors
from core.dataset.walk import EMPTY, list_images
from core.errors import Refusal
from core.features.describe import describe
from core.features.encoder import Encoder, File
from core.kernels import Kernel, Vectors
from core.prediction import Failure
from core.progress import Progress

NEEDS_VECTORS = "this project was trained on vectors, so it classifies an .npz and not images"
NEEDS_IMAGES = "this project was trained on images, so it classifies images and not vectors"


class Described(NamedTuple):
    path: str
    vectors: Vectors
    """Of this one image."""


def describe_inputs(
    sources: Sequence[Path], encoders: Sequence[Encoder], kernel: Kernel, progress: Progress
) -> list[Described | Failure]:
    """In the order given. A folder stands for the images under it."""
    items: list[Path | Described | Failure] = []
    for source in sources:
        try:
            items += _expand(source, encoders, kernel, progress)
        except Refusal as refusal:
            items.append(Failure(str(source), str(refusal)))
    files = [File(item, "") for item in items if isinstance(item, Path)]
    if not files:
        return [item for item in items if not isinstance(item, Path)]
    features, failures = describe(files, encoders, progress, cached=False)
    vectors = kernel.pack(features)
    described = iter(
        Failure(str(file.path), failures[row])
        if row in failures
        else Described(str(file.path), vectors.take(slice(row, row + 1)))
        for row, file in enumerate(files)
    )
    return [next(described) if isinstance(item, Path) else item for item in items]


def _expand(
    source: Path, encoders: Sequence[Encoder], kernel: Kernel, progress: Progress
) -> Sequence[Path | Described | Failure]:
    if holds_vectors(source):
        features, _, names = read_vectors(source)
        return describe_vectors(features, encoders, kernel, names)
    if not encoders:
        raise Refusal(NEEDS_VECTORS)
    if not source.is_dir():
        return [source]
    files, skipped = list_images(source, progress)
    if not files and not skipped:
        raise Refusal(EMPTY)
    lost = [
        Failure(str(source / s.path), s.reason) for s in skipped if not files or s.reason != EMPTY
    ]
    return [*(source / path for path in files), *lost]


def describe_content(
    name: str, content: bytes, encoders: Sequence[Encoder], kernel: Kernel, progress: Progress
) -> Described | Failure:
    """An image that is in memory, such as one that was pasted."""
    if not encoders:
        return Failure(name, NEEDS_VECTORS)
    try:
        pictures = [decode(content)]
    except Unreadable as error:
        return Failure(name, str(error))
    return Described(name, kernel.pack({e.name: e.encode(pictures, progress) for e in encoders}))


def describe_vectors(
    array: Array, encoders: Sequence[Encoder], kernel: Kernel, names: Sequence[str] = ()
) -> list[Described | Failure]:
    if encoders:
        raise Refusal(NEEDS_IMAGES)
    features = as_features(np.atleast_2d(array), "The vectors")
    (channel,) = kernel.channels
    if features.shape[1] != channel.width:
        raise Refusal(
            f"the project's vectors have {channel.width} numbers and these have {features.shape[1]}"
        )
    vectors, finite = kernel.pack({channel.name: features}), finite_rows(features)
    return [
        Described(name, vectors.take(slice(row, row + 1)))
        if finite[row]
        else Failure(name, "its vector is not finite")
        for row, name in enumerate(names or [str(row) for row in range(vectors.n)])
    ]
