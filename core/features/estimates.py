"""The three plain choices of features, and what each would take on this machine."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
from PIL import Image

from core.dataset.decode import Unreadable, decode
from core.dataset.walk import list_images
from core.features.backbones import BACKBONES, models_of, with_features
from core.features.colour import Colour
from core.features.embeddings import Embedding, given_folder
from core.features.encoder import Encoder
from core.features.networks import published
from core.features.pyramid import DEFAULT_WORDS, Pyramid
from core.runtime.parallel import one_blas_thread
from core.runtime.progress import Progress
from core.settings import NO_DOWNLOAD, Settings

QUESTION = "How should the images be described?"
OFFERED = {
    "best": ("Best", "The most accurate on photos."),
    "quick": ("Quick", "Nearly as accurate on most photos, and several times faster."),
    NO_DOWNLOAD: ("No download", "Shape and colour alone. Far less accurate on photos."),
}
"""Each answer's features, with its title and what it is good for."""
_LAYERS = 12  # In both published networks.
_HEAD_WIDTH = 64


class Estimate(NamedTuple):
    images: int
    seconds: dict[str, float]
    """To describe them all with none in the cache, by each of `OFFERED`."""


def to_download(settings: Settings) -> list[published.Published]:
    """The published models that training with these settings would have to fetch."""
    given = given_folder(settings)
    return [model for model in models_of(settings) if not published.is_here(model, given)]


def download_words(settings: Settings, features: str) -> str:
    if features == NO_DOWNLOAD:
        return "Nothing to download"
    size = sum(model.size for model in to_download(replace(settings, features=features)))
    return f"Downloads {published.megabytes(size)}, once" if size else "Already on this computer"


def download_phrase(settings: Settings) -> str:
    """Such as "DINOv2 and SigLIP (902 MB)". Empty if all is here."""
    if not (models := to_download(settings)):
        return ""
    size = published.megabytes(sum(model.size for model in models))
    return f"{' and '.join(model.title for model in models)} ({size})"


def absent_networks(settings: Settings, encoders: Sequence[Encoder]) -> str:
    """What must be downloaded before a project can describe a new image. Empty if nothing."""
    others = [settings.model for encoder in encoders if not encoder.is_at_hand()]
    return " and ".join(filter(None, [download_phrase(settings), *others]))


def fetch_networks(settings: Settings, encoders: Sequence[Encoder], progress: Progress) -> None:
    for model in to_download(settings):
        published.fetch(model, progress)
    for encoder in encoders:
        encoder.prepare(progress)


def preview(settings: Settings) -> Settings | None:
    """With `quick` in place of `best`: ready far sooner, and none of its work is wasted."""
    if "best" not in settings.representations:
        return None
    names = ("quick" if name == "best" else name for name in settings.representations)
    return replace(settings, features="+".join(dict.fromkeys(names)))


def awaited_after(used: Settings, wanted: Settings) -> Settings | None:
    """The settings to go on to, if those `used` are only the `preview` of those `wanted`."""
    wanted = with_features(wanted)
    sooner = preview(wanted)
    return wanted if sooner and sooner.features == used.features else None


def estimate(folder: Path, settings: Settings, progress: Progress) -> Estimate:
    """It reads a few of the images, and needs no model: random weights take just as long."""
    paths, _ = list_images(folder, progress)
    by_folder = Counter(PurePath(path).parent for path in paths)
    images = sum(min(count, 2 * settings.max_per_class) for count in by_folder.values())
    picture, reading = Image.new("RGB", (64, 64)), []
    with one_blas_thread():
        for path in paths[:: len(paths) // 5 + 1]:
            with suppress(Unreadable):
                start = time.perf_counter()
                picture = decode(folder / path, None)
                reading.append(time.perf_counter() - start)
        words = np.random.default_rng(0).random(
            (settings.words or DEFAULT_WORDS, 128 + 1), np.float32
        )
        plain = (partial(e.encode, [picture], progress) for e in (Pyramid(words), Colour()))
        each = {NO_DOWNLOAD: sum(_timed(work, progress) for work in plain) / progress.jobs}
    for kind in BACKBONES:
        seconds = _network_seconds(kind, progress)
        each |= {name: each.get(name, 0) + seconds for name in kind.part_of}
    read = float(np.median(reading or [0])) / progress.jobs
    return Estimate(images, {name: (read + seconds) * images for name, seconds in each.items()})


def roughly(seconds: float) -> str:
    """No more exact than an estimate is."""
    if seconds < 7.5:
        return "A few seconds"
    if seconds < 90:
        return f"About {5 * round(seconds / 5)} seconds"
    if seconds < 90 * 60:
        return f"About {round(seconds / 60)} minutes"
    return f"About {round(seconds / 3600)} hours"


def _network_seconds(kind: type[Embedding], progress: Progress) -> float:
    """For each of many images. The layers are alike and nearly all the work, so one is timed."""
    from core.features.networks.graph import Graph, floats
    from core.features.networks.session import Session
    from core.features.networks.transformers import random_block

    shape = (kind.side // kind.published_patch) ** 2, kind.published_width
    graph = Graph(kind.as_fitted().int8)
    result = graph.unit(random_block(graph, "tokens", shape[1], shape[1] // _HEAD_WIDTH))
    session = Session(graph, floats("tokens", *shape), result)
    tokens = np.random.default_rng(0).standard_normal(shape, np.float32)
    seconds = _LAYERS * _timed(partial(session, tokens), progress)
    return seconds if session.on_gpu else seconds / progress.jobs  # Threads take turns on a GPU.


def _timed(work: Callable[[], object], progress: Progress) -> float:
    """The least of a few runs, which leaves out compiling and other programs' turns."""
    times = []
    for _ in range(5):
        progress.check()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
