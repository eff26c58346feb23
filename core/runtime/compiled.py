"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from core.runtime.imports import IMPORTING

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    Sums may be reordered, which lets them vectorise, but NaN and infinity keep their meaning.
    Threads come from `parallel.each`: numba's own `parallel=True` aborts the process when two
    threads enter it on a machine without OpenMP.
    """
    return cast(Function, Deferred(function))


def inner(function: Function) -> Function:
    """`compiled`, for a function that makes no arrays: its slices count no references."""
    return cast(Function, Deferred(function, _nrt=False))


class Deferred:
    """Imports numba at the first call. That takes long, and embeddings can do without it."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self.py_func, self._options = function, options

    @cached_property
    def dispatcher(self) -> Any:
        with IMPORTING:
            from core.runtime.jit import jitted

        return vars(self).setdefault("dispatcher", jitted(self.py_func, **self._options))

    @property
    def _numba_type_(self) -> Any:
        """By this, compiled code can call it too."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)
