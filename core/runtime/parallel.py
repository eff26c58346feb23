"""Running independent pieces of work on all cores, with the same result on any number."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Generic, TypeVar

from threadpoolctl import ThreadpoolController

from core.runtime.imports import IMPORTING
from core.runtime.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
Key = TypeVar("Key", bound=Hashable)


def each(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress, stage: str
) -> list[Result]:
    """`function` of every item, in order, checking for cancellation before each.

    Each call has threads of its own, so that a short job never queues behind a long one.
    """

    def checked(item: Item) -> Result:
        progress.check()
        return function(item)

    results: list[Result] = []
    progress.report(stage, 0, len(items))
    with one_blas_thread(), ThreadPoolExecutor(progress.jobs) as pool:
        threaded = progress.jobs > 1 and len(items) > 1
        for result in pool.map(checked, items) if threaded else map(checked, items):
            results.append(result)
            progress.report(stage, len(results), len(items))
    return results


class _BlasLimit:
    """Holds BLAS to one thread for as long as any of our own threads are at work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._restore.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._restore.close()


one_blas_thread = _BlasLimit()


@cache
def _libraries() -> ThreadpoolController:
    with IMPORTING:  # SciPy brings a second BLAS, which must be loaded to be found.
        import scipy.linalg  # noqa: F401

    return ThreadpoolController()


class Memo(Generic[Key, Result]):
    """Remembers results, the latest `size` of them. A second asker waits for the first."""

    def __init__(self, size: int | None = None) -> None:
        self._size = size
        self._results: OrderedDict[Key, Result] = OrderedDict()
        self._computing: set[Key] = set()
        self._changed = threading.Condition()

    def get(self, key: Key, compute: Callable[[], Result], progress: Progress) -> Result:
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: key not in self._computing, 0.05):
                    if key in self._results:
                        self._results.move_to_end(key)
                        return self._results[key]
                    self._computing.add(key)
                    break
            progress.check()  # It may pause, and so must not hold up those who only peek.
        try:
            result = compute()
            self.put(key, result)
            return result
        finally:
            with self._changed:
                self._computing.remove(key)
                self._changed.notify_all()

    def peek(self, key: Key) -> Result | None:
        """The result if it is there, without waiting."""
        with self._changed:
            return self._results.get(key)

    def put(self, key: Key, result: Result) -> None:
        with self._changed:
            self._results[key] = result
            if self._size is not None and len(self._results) > self._size:
                self._results.popitem(last=False)

    def items(self) -> list[tuple[Key, Result]]:
        with self._changed:
            return list(self._results.items())

    def values(self) -> list[Result]:
        return [result for _, result in self.items()]
