"""Describing many images: streamed, cached, and on all cores or a cluster."""

import warnings
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.dataset.decode import Photo, Unreadable
from core.dataset.items import digest_of
from core.dataset.scales import Scale
from core.features.backbones import BACKBONES, backbones_of
from core.features.bag import Bag
from core.features.cluster import on_cluster
from core.features.colour import Colour
from core.features.encoder import Encoder, File
from core.features.pretrained import Pretrained
from core.features.pyramid import Pyramid
from core.runtime.arrays import Array, Mask, blocks
from core.runtime.cache import Cache
from core.runtime.errors import reason
from core.runtime.parallel import one_blas_thread
from core.runtime.progress import Progress
from core.settings import Settings

_KINDS: list[type[Encoder]] = [Pyramid, Bag, Colour, Pretrained, *BACKBONES]
ENCODERS = {kind.name: kind for kind in _KINDS}

warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")  # Unused after Cancel.

_STAGE = "Describing images"
_BATCH = 16


class Round(NamedTuple):
    """A stage of describing, as its worker needs to know it."""

    channels: Collection[str]
    goes_on: Callable[[Mapping[str, Array]], Mask] | None = None
    """From their vectors so far, which of the images have the next round too."""


class _Batch(NamedTuple):
    """What became of some files: vectors by encoder and row, and a reason for each failed row."""

    vectors: dict[str, dict[int, Array]]
    failures: dict[int, str]


def kinds_of(settings: Settings) -> list[type[Encoder]]:
    """The encoders that the representations stand for."""
    kinds: list[type[Encoder]] = []
    for name in settings.representations:
        networks = backbones_of(replace(settings, features=name))
        kinds += networks or [kind for kind in ENCODERS.values() if kind.name == name]
    return list(dict.fromkeys(kinds))


def describe(
    files: Sequence[File],
    encoders: Sequence[Encoder],
    progress: Progress,
    *,
    cached: bool = True,
    rounds: Sequence[Round] = (),
) -> tuple[dict[str, Array], dict[int, str]]:
    """Each encoder's vectors, shape (len(files), width), and the rows that could not be read.

    An image is decoded once, and only if the cache lacks one of its vectors. Results reach the
    cache batch by batch, so an interrupted run resumes where it stopped. With `rounds`, what an
    image was spared stays zero.
    """
    features = {
        encoder.name: np.zeros(
            (len(files), encoder.width),
            np.uint16 if encoder.metric == "intersection" else np.float32,
        )
        for encoder in encoders
    }
    rounds = rounds or [Round(tuple(features))]
    failures: dict[int, str] = {}
    with Cache() if cached else nullcontext() as cache:
        wanted = {row: set(features) for row in range(len(files))}
        if cache:
            wanted = _from_cache(files, encoders, features, cache, progress)
        rows = sorted(wanted)
        work = [
            {row: (files[row], wanted[row]) for row in rows[block]}
            for block in blocks(len(rows), _BATCH)
        ]
        done = len(files) - len(rows)
        with closing(_run(work, encoders, rounds, progress)) as batches:
            for asked, batch in zip(work, batches, strict=True):
                failures |= batch.failures
                for encoder in encoders:
                    vectors = batch.vectors[encoder.name]
                    for row, vector in vectors.items():
                        features[encoder.name][row] = vector
                    made = {files[row].content: vector.tobytes() for row, vector in vectors.items()}
                    made.pop("", None)
                    if cache:
                        cache.put(encoder.key, made)
                done += len(asked)
                progress.report(_STAGE, done, len(files))
    return features, failures


def _from_cache(
    files: Sequence[File],
    encoders: Sequence[Encoder],
    features: dict[str, Array],
    cache: Cache,
    progress: Progress,
) -> dict[int, set[str]]:
    """Fill in what the cache has, and return the encoders that each other row still needs."""
    wanted: dict[int, set[str]] = {}
    for block in blocks(len(files), 512):
        progress.report(_STAGE, block.start - len(wanted), len(files))
        for encoder in encoders:
            table = features[encoder.name]
            known = cache.get(encoder.key, (file.content for file in files[block]))
            for row, file in enumerate(files[block], block.start):
                if file.content in known:
                    table[row] = np.frombuffer(known[file.content], table.dtype)
                else:
                    wanted.setdefault(row, set()).add(encoder.name)
    return wanted


_Work = dict[int, tuple[File, set[str]]]


def _run(
    work: list[_Work], encoders: Sequence[Encoder], rounds: Sequence[Round], progress: Progress
) -> Generator[_Batch, None, None]:
    if not work:
        return
    if progress.scheduler:
        remote = (partial(_describe, some, encoders, rounds, None) for some in work)
        yield from on_cluster(remote, progress.scheduler, progress)
        return
    needed = {name for some in work for _, names in some.values() for name in names}
    for encoder in encoders:
        if encoder.name in needed and any(encoder.name in one.channels for one in rounds):
            encoder.prepare(progress)
    import joblib  # A set that is all in the cache is spared its import.

    jobs = min(progress.jobs, len(work))  # With one, joblib neither starts a thread nor polls it.
    with one_blas_thread(), joblib.Parallel(jobs, "threading", "generator") as parallel:
        yield from parallel(
            joblib.delayed(_describe)(s, encoders, rounds, progress.quiet()) for s in work
        )


def _photo(path: Path, digest: str, scale: Scale | None) -> Photo:
    source = path.read_bytes() if digest else path
    if isinstance(source, bytes) and digest_of(source) != digest:
        raise Unreadable("it changed after the scan")  # The cache must not learn it.
    return Photo(source, scale)


def _describe(
    work: _Work, encoders: Sequence[Encoder], rounds: Sequence[Round], token: Progress | None
) -> _Batch:
    progress = token or Progress()
    pictures, failures = {}, {}
    photo = lru_cache(1)(_photo)  # In order of path, one photo is held at a time.
    for row, (file, _) in sorted(work.items(), key=lambda entry: entry[1][0].path):
        progress.check()
        try:
            pictures[row] = photo(file.path, file.digest, file.scale).decode(box=file.box)
        except (OSError, Unreadable) as error:
            failures[row] = reason(error)
    vectors: dict[str, dict[int, Array]] = {encoder.name: {} for encoder in encoders}
    going = sorted(pictures)
    for channels, goes_on in rounds:
        for encoder in (encoder for encoder in encoders if encoder.name in channels):
            own = vectors[encoder.name]
            if rows := [row for row in going if encoder.name in work[row][1] and row not in own]:
                with one_blas_thread():
                    encoded = encoder.encode([pictures[row] for row in rows], progress)
                own.update(zip(rows, encoded, strict=True))
        if goes_on and going:
            known = {name: np.array([vectors[name][row] for row in going]) for name in channels}
            going = list(compress(going, goes_on(known)))
    return _Batch(vectors, failures)
