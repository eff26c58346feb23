"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy"}
_FAST_MATH = {"reassoc", "contract", "nsz"}


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    Sums may be reordered, which lets them vectorise, but NaN and infinity keep their meaning.
    Threads come from `core.parallel`: numba's own `parallel=True` aborts the process when two
    threads enter it on a machine without OpenMP.
    """
    return cast(Function, numba.njit(function, fastmath=_FAST_MATH, **_OPTIONS))


def inner(function: Function) -> Function:
    """`compiled`, for a function that makes no arrays: its slices count no references."""
    return cast(Function, numba.njit(function, fastmath=_FAST_MATH, _nrt=False, **_OPTIONS))
