"""Sending joblib's work to a Dask cluster that sees the same files."""

import logging
import queue
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import joblib

from core.errors import Refusal, reason
from core.progress import Progress

_PATIENCE = 3  # Seconds to wait for the scheduler, and then for a first worker.
_WITHOUT_WORKERS = 60  # Once work has begun, a worker may be restarting.
_END = object()


@contextmanager
def connected(address: str, progress: Progress) -> Iterator[Any]:
    """A Dask client of a scheduler that has a worker."""
    try:
        import distributed
    except ImportError:
        raise Refusal(
            "--scheduler needs the cluster extra. In the program's folder, run: "
            "./run install cluster"
        ) from None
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
    tasks: Iterable[Any], address: str, progress: Progress
) -> Generator[Any, None, None]:
    """The results of joblib's `tasks`, in order. Dask runs a dead worker's tasks again.

    joblib waits for a result for ever, so it gets a thread of its own, and this one watches for
    Cancel and for the loss of the cluster.
    """
    results: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def collect(client: Any) -> None:
        try:
            with joblib.parallel_config("dask", client=client, wait_for_workers_timeout=0):
                for result in joblib.Parallel(-1, return_as="generator", batch_size=1)(tasks):
                    results.put(result)
            results.put(_END)
        except BaseException as error:
            results.put(error)

    with connected(address, progress) as client:
        threading.Thread(target=collect, args=(client,), name="cluster", daemon=True).start()
        staffed = time.monotonic()
        while True:
            progress.check()
            try:
                result = results.get(timeout=0.5)
            except queue.Empty:
                if _has_workers(client):
                    staffed = time.monotonic()
                if client.status == "running" and time.monotonic() - staffed < _WITHOUT_WORKERS:
                    continue
                lost = (
                    "no worker is left" if client.status == "running" else "the scheduler has gone"
                )
                result = ConnectionError(lost)
            if result is _END:
                return
            if isinstance(result, Refusal):
                raise result
            if isinstance(result, BaseException):
                raise Refusal(
                    f"The cluster at {address} failed: {reason(result)}. What was done is kept in "
                    "the cache, so the same command will resume."
                ) from result
            staffed = time.monotonic()
            yield result


def _has_workers(client: Any) -> bool:
    with suppress(OSError):
        return client.status == "running" and bool(client.nthreads())
    return False
