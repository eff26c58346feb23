"""numba's settings, and the keeping of what it has compiled for the next run."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numba
from numba.core import caching

from core.runtime.cache import cache_folder

PACKAGES = ("cascade", "features", "runtime")
"""Those whose source can end up in compiled code."""

# Nothing calls these functions through a C pointer, and that wrapper takes time to compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_FAST_MATH = {"reassoc", "contract", "nsz"}


def jitted(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(function, fastmath=_FAST_MATH, **_OPTIONS, **options)
    dispatcher._cache = _Kept(function)
    return dispatcher


@cache
def _source_key() -> str:
    """numba watches only a function's own file, and so misses a change to one that it calls."""
    digest = hashlib.sha256(numba.__version__.encode())
    for package in PACKAGES:
        for file in sorted((Path(__file__).parents[1] / package).glob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


class _Place(caching._CacheLocator):  # type: ignore[misc]
    """In our own cache, unless NUMBA_CACHE_DIR names another folder."""

    def __init__(self, function: Any, file: str) -> None:
        self._py_file, self._line = file, function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Place":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(Path(numba.config.CACHE_DIR or cache_folder() / "compiled") / _source_key())

    def get_source_stamp(self) -> str:
        return _source_key()

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Contents(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes: ClassVar = [_Place]


class _Kept(caching.FunctionCache):  # type: ignore[misc]
    """A cache is never worth failing for. What cannot be read or written is compiled again."""

    _impl_class = _Contents

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # A damaged file raises almost any type.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)
