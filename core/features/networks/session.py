"""A graph that is ready to run, in the precision that it was built in."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import safe_open

from core.features.networks.device import GPU_TURN, PROCESSOR, gpu, opened, warn_of
from core.features.networks.graph import Graph
from core.features.networks.messages import proto
from core.features.networks.transformers import Checkpoint
from core.runtime.arrays import Array, Floats, blocks
from core.runtime.progress import Progress

_ROWS_AT_ONCE = 256


@contextmanager
def checkpoint_in(folder: Path, progress: Progress) -> Iterator[Checkpoint]:
    with safe_open(folder / "model.safetensors", "np") as file:

        def tensor(name: str) -> Floats:
            """In pieces: safetensors holds the GIL as it reads, which would stall a window."""
            stored = file.get_slice(name)
            whole = np.empty(stored.get_shape(), np.float32)
            for rows in blocks(len(whole), _ROWS_AT_ONCE):
                progress.check()
                whole[rows] = stored[rows]
            return whole

        yield Checkpoint(json.loads((folder / "config.json").read_bytes()), tensor)


class Session:
    """Several threads may call it: at once on the processor, and in turn on a GPU.

    int8 is for the processor. float32 runs on a GPU if there is one. Should that fail, as when its
    memory is full, the same graph goes on on the processor, so its vectors still match their key.
    """

    def __init__(self, graph: Graph, given: proto.ValueInfoProto, result: str) -> None:
        self._given = given.name
        self._gpu = None if graph.int8 else gpu()
        if not self._gpu:
            self._session = opened(PROCESSOR, graph, given, result)
            return
        # onnxruntime's own fallback would read weights that it does not keep.
        self._on_processor = partial(opened, PROCESSOR, graph, given, result)
        with GPU_TURN:
            try:
                self._session = opened(self._gpu, graph, given, result)
            except Exception as error:  # onnxruntime's errors share no other type.
                self._leave(self._gpu, error)

    @property
    def on_gpu(self) -> bool:
        return self._gpu is not None

    def __call__(self, given: Array) -> Floats:
        if self.on_gpu:
            with GPU_TURN:
                if self._gpu:  # It may have failed for the thread before this one.
                    try:
                        return self._run(given)
                    except Exception as error:
                        self._leave(self._gpu, error)
        return self._run(given)

    def _run(self, given: Array) -> Floats:
        result: Floats = self._session.run(None, {self._given: given})[0]
        return result

    def _leave(self, provider: str, error: Exception) -> None:
        warn_of(provider, error)
        self._session = self._on_processor()
        self._gpu = None
        del self._on_processor
