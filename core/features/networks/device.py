"""Where a graph runs: on a GPU that has proved to work, or on the processor."""

import logging
import sys
import threading
from contextlib import redirect_stdout
from functools import cache

import numpy as np
import onnxruntime

from core.features.networks.graph import Graph, floats
from core.features.networks.messages import proto
from core.runtime.errors import reason

PROCESSOR = "CPUExecutionProvider"
_CUDA, _DIRECTML = "CUDAExecutionProvider", "DmlExecutionProvider"
_GPUS: dict[str, dict[str, str]] = {
    _CUDA: {"use_tf32": "0"},  # Or its float32 products keep only 10 bits of each factor.
    "MIGraphXExecutionProvider": {},  # For AMD: onnxruntime 1.23 removed the ROCm provider.
    _DIRECTML: {},
}
"""Providers, the best first, with their options."""

GPU_TURN = threading.RLock()
"""Held to load or run anything on a GPU. DirectML allows one thread in a session, and has been
reported to hang with two sessions at once. The others would only queue for the device."""


def gpu() -> str | None:
    """The first provider that really runs a graph. A build lists even those that cannot load."""
    with GPU_TURN:
        return _first_working()


def opened(
    provider: str, graph: Graph, given: proto.ValueInfoProto, result: str
) -> onnxruntime.InferenceSession:
    """On that provider, or else it raises. It never moves to another by itself."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.execution_mode = onnxruntime.ExecutionMode.ORT_SEQUENTIAL
    options.enable_mem_pattern = provider != _DIRECTML  # It requires both of these.
    large = graph.large_weights
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in large.values()]
    options.add_external_initializers(list(large), values)
    model = graph.model(given, result, "result", weights_apart=True).SerializeToString()
    providers = [(name, _GPUS.get(name, {})) for name in dict.fromkeys([provider, PROCESSOR])]
    session = onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
    session.disable_fallback()  # Older versions ignore the argument.
    if provider not in session.get_providers():
        raise RuntimeError("its driver or libraries could not be loaded")
    return session


def warn_of(provider: str, error: Exception) -> None:
    name = provider.removesuffix("ExecutionProvider")
    logging.getLogger(__name__).warning(
        "The GPU is not used, because onnxruntime's %s provider failed: %s", name, reason(error)
    )


@cache
def _first_working() -> str | None:
    for provider in (name for name in _GPUS if name in onnxruntime.get_available_providers()):
        graph = Graph()
        result = graph.unit(graph.op("MatMul", "x", np.eye(4)))
        try:
            if provider == _CUDA:  # Without this, it misses the libraries that pip installs.
                with redirect_stdout(sys.stderr):  # It prints, and a command's output may be JSON.
                    onnxruntime.preload_dlls()
            session = opened(provider, graph, floats("x", 4, 4), result)
            session.run(None, {"x": np.eye(4, dtype=np.float32)})
            return provider
        except Exception as error:  # onnxruntime's errors share no other type.
            warn_of(provider, error)
    return None
