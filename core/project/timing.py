"""How long one image takes to read and describe, to show beside the time of a descent."""

import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.decode import Unreadable, decode
from core.evaluation.tradeoff import Timing
from core.features.encoder import Encoder
from core.runtime.arrays import Floats, Ints
from core.runtime.cache import Cache, from_bytes, is_shipped, shipped, to_bytes
from core.runtime.parallel import one_blas_thread
from core.runtime.progress import Progress

SECONDS = "seconds"
"""The kind under which the times of the encoders of the shipped vectors are shipped too."""
_TIMED = 7
_KIND = "timing-3"  # Raise the number when an encoder's speed changes.


def time_to_describe(
    dataset: Dataset, rows: Ints, encoders: Sequence[Encoder], progress: Progress
) -> Timing:
    """The median of each step over a few of the `rows`, one at a time, kept for the next run.

    An encoder whose vectors were all shipped has not been loaded, and is not loaded to be timed.
    """
    if not encoders:
        return Timing()
    contents = list(map(dataset.key, rows.tolist()))
    each = _shipped_seconds([e for e in encoders if is_shipped(e.key, contents)])
    own = [encoder for encoder in encoders if encoder.name not in each]
    some = rows[:: len(rows) // _TIMED + 1].tolist()
    key = "+".join([contents[0], *(encoder.key for encoder in own)])
    with Cache() as cache:
        if not (known := cache.get(_KIND, [key])):
            cache.put(_KIND, known := {key: to_bytes(clocked(dataset, some, own, progress))})
    reading, *seconds = from_bytes(known[key]).tolist()
    each |= {encoder.name: one for encoder, one in zip(own, seconds, strict=True)}
    return Timing(reading + sum(each[e.name] for e in encoders if not e.is_glance), each)


def clocked(
    dataset: Dataset, rows: Sequence[int], encoders: Sequence[Encoder], progress: Progress
) -> Floats:
    """The median seconds to read an image, and then those of each encoder."""
    runs = []
    for row in rows:
        with suppress(Unreadable), one_blas_thread():
            clock = [time.perf_counter()]
            pictures = [decode(dataset.file(row), dataset.scale, box=dataset.items[row].box)]
            clock.append(time.perf_counter())
            for encoder in encoders:
                encoder.encode(pictures, progress)
                clock.append(time.perf_counter())
            runs.append(np.diff(clock))
    return np.asarray(np.median(runs or [np.zeros(len(encoders) + 1)], axis=0))


def timing_note(timing: Timing, encoders: Sequence[Encoder]) -> str:
    """For beside a time from file to label. Empty unless it rests on shipped times."""
    if not _shipped_seconds(encoders).items() & timing.channels.items():
        return ""
    return (
        "The networks' times came with the sample. They were measured on one core of the computer "
        "that made its vectors, and this computer's will differ."
    )


def _shipped_seconds(encoders: Sequence[Encoder]) -> dict[str, float]:
    known = shipped(SECONDS)
    return {encoder.name: known[encoder.key].item() for encoder in encoders if encoder.key in known}
