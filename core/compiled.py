"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    Sums may be reordered, which lets them vectorise, but NaN and infinity keep their meaning.
    Threads come from `core.parallel`: numba's own `parallel=True` aborts the process when two
    threads enter it on a machine without OpenMP.
    """
    options = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
    return cast(Function, numba.njit(function, nogil=True, cache=True, **options))
