"""Sending joblib's work to a Dask cluster that sees the same files."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from core.errors import Refusal
from core.progress import Progress

_PATIENCE = 5  # Seconds to wait for the scheduler, and then for a first worker.


@contextmanager
def on_cluster(address: str, progress: Progress) -> Iterator[None]:
    """Inside the block, `joblib.Parallel` runs there. Dask reruns a dead worker's tasks."""
    try:
        import distributed
    except ImportError:
        raise Refusal(
            "--scheduler needs the cluster extra. In the program's folder, run: "
            "./run install cluster"
        ) from None
    progress.report(f"Connecting to {address}")
    try:
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, or leave "
            "out --scheduler to work on this machine."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise Refusal(
                f"The scheduler has no workers. Start some with `dask worker {address}`."
            ) from None
        with joblib.parallel_config("dask", client=client, wait_for_workers_timeout=0):
            yield
