"""A graph that is ready to run, on a GPU if onnxruntime offers one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open

from core.features.networks.graph import Graph
from core.features.networks.messages import proto
from core.features.networks.transformers import Checkpoint
from core.runtime.arrays import Array, Floats, blocks
from core.runtime.progress import Progress

_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_ROWS_AT_ONCE = 256


def gpu() -> str | None:
    return next((name for name in _GPUS if name in onnxruntime.get_available_providers()), None)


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
    """Several threads may call it at once. Each call keeps to its own thread."""

    def __init__(self, graph: Graph, given: proto.ValueInfoProto, result: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        large = graph.large_weights
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in large.values()]
        options.add_external_initializers(list(large), values)
        model = graph.model(given, result, "result", weights_apart=True)
        providers = [name for name in (gpu(), "CPUExecutionProvider") if name]
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers)
        self._given = given.name

    def __call__(self, given: Array) -> Floats:
        result: Floats = self._session.run(None, {self._given: given})[0]
        return result
