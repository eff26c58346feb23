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
from core.runtime.cache import Cache, from_bytes, to_bytes
from core.runtime.parallel import one_blas_thread
from core.runtime.progress import Progress

_TIMED = 7
_KIND = "timing-3"  # Raise the number when an encoder's speed changes.


def time_to_describe(
    dataset: Dataset, rows: Ints, encoders: Sequence[Encoder], progress: Progress
) -> Timing:
    """The median of each step over a few of the `rows`, one at a time, kept for the next run."""
    if not encoders:
        return Timing()
    some = rows[:: len(rows) // _TIMED + 1].tolist()
    key = "+".join([dataset.items[some[0]].content, *(encoder.key for encoder in encoders)])
    with Cache() as cache:
        if known := cache.get(_KIND, [key]):
            return _timing(from_bytes(known[key]), encoders)
        runs = []
        for row in some:
            with suppress(Unreadable), one_blas_thread():
                clock = [time.perf_counter()]
                pictures = [decode(dataset.file(row), box=dataset.items[row].box)]
                clock.append(time.perf_counter())
                for encoder in encoders:
                    encoder.encode(pictures, progress)
                    clock.append(time.perf_counter())
                runs.append(np.diff(clock))
        steps = np.median(runs or [np.zeros(len(encoders) + 1)], axis=0)
        cache.put(_KIND, {key: to_bytes(steps)})
    return _timing(steps, encoders)


def _timing(steps: Floats, encoders: Sequence[Encoder]) -> Timing:
    reading, *seconds = steps.tolist()
    each = {encoder.name: own for encoder, own in zip(encoders, seconds, strict=True)}
    return Timing(reading + sum(each[e.name] for e in encoders if not e.is_glance), each)
