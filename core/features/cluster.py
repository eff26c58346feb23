"""Sending work to a Dask cluster that sees the same files."""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from core.runtime.errors import Cancelled, Refusal, how_to_add, reason
from core.runtime.progress import Progress

_PATIENCE = 3  # Seconds to wait for the scheduler, and then for a first worker.
_WITHOUT_WORKERS = 60  # Once work has begun, a worker may be restarting.
_AHEAD = 8  # Tasks that wait on the cluster, besides two for each of its threads.


@contextmanager
def connected(address: str, progress: Progress) -> Iterator[Any]:
    """A Dask client of a scheduler that has a worker."""
    try:
        import distributed
    except ImportError:
        raise Refusal(f"--scheduler needs the cluster extra. {how_to_add('cluster')}") from None
    progress.report(f"Connecting to {address}")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, or leave "
            "out --scheduler to work on this machine."
        ) from error
    try:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise Refusal(
                f"The scheduler has no workers. Start some with `dask worker {address}`."
            ) from None
        yield client
    finally:
        with suppress(OSError):
            client.close(timeout=_PATIENCE)


def on_cluster(
    tasks: Iterable[Callable[[], Any]], address: str, progress: Progress
) -> Generator[Any, None, None]:
    """The results of the `tasks`, in order. Dask runs a dead worker's tasks again."""
    from asyncio import CancelledError

    with connected(address, progress) as client:
        try:
            futures = (client.submit(task, pure=False) for task in tasks)
            waiting = deque(islice(futures, _AHEAD + 2 * sum(client.nthreads().values())))
            while waiting:
                yield _result(waiting.popleft(), client, progress)
                waiting.extend(islice(futures, 1))
        except (Refusal, Cancelled):
            raise
        except (Exception, CancelledError) as error:
            raise Refusal(
                f"The cluster at {address} failed: {reason(error)}. What was done is kept in "
                "the cache, so the same command will resume."
            ) from error


def _result(future: Any, client: Any, progress: Progress) -> Any:
    """Dask would wait for ever, so this watches for Cancel and for the loss of the cluster."""
    staffed = time.monotonic()
    while True:
        progress.check()
        with suppress(TimeoutError):
            return future.result(timeout=0.5)
        if future.status == "error":  # The task itself has timed out.
            raise future.exception()
        if client.status != "running":
            raise ConnectionError("the scheduler has gone")
        if _has_workers(client):
            staffed = time.monotonic()
        if time.monotonic() - staffed > _WITHOUT_WORKERS:
            raise ConnectionError("no worker is left")


def _has_workers(client: Any) -> bool:
    with suppress(OSError):
        return client.status == "running" and bool(client.nthreads())
    return False
