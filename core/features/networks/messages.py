"""ONNX's protocol buffers, without the rest of its package.

`import onnx` loads ml_dtypes, which holds the GIL for most of a second and so freezes the window
from any thread. The generated module alone gives the very same classes.
"""

import importlib.machinery
import importlib.util
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["proto"]


def _generated_module() -> ModuleType:
    package = importlib.util.find_spec("onnx")
    assert package and package.submodule_search_locations
    places = package.submodule_search_locations
    spec = importlib.machinery.PathFinder.find_spec("onnx.onnx_ml_pb2", places)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    import onnx as proto
else:
    proto = _generated_module()
