import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

import core
from core import Cancelled, Progress, Refusal
from core.dataset.items import digest_of
from core.features.describe import describe
from core.features.encoder import File
from tests.making import make_shapes

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.heavy


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    """They are slow to start, so a test takes over those that the last one left alive."""
    own = SimpleNamespace(folder=tmp_path_factory.mktemp("cluster"), scheduler=None, workers=[])
    yield own
    kill(*filter(None, [*own.workers, own.scheduler]))


def kill(*processes):
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(processes):
    """A real `dask scheduler` and two workers, on loopback."""

    def start(*arguments):
        quiet = "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *quiet],
            cwd=processes.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    if not processes.scheduler or processes.scheduler.poll() is not None:
        kill(*processes.workers)
        processes.address = free_address()
        processes.scheduler = start("scheduler", "--host", processes.address)
    options = "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"
    processes.workers = [worker for worker in processes.workers if worker.poll() is None]
    while len(processes.workers) < 2:
        processes.workers.append(start("worker", processes.address, *options))
    with distributed.Client(processes.address, timeout=60, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
    return processes


@pytest.fixture(scope="module")
def job(tmp_path_factory, shapes_file):
    root = make_shapes(tmp_path_factory.mktemp("many"), count=50)
    files = [File(path, digest_of(path.read_bytes()), None) for path in sorted(root.rglob("*.png"))]
    encoders = core.load(shapes_file).collection.encoders
    return files, encoders, describe(files, encoders, Progress(), cached=False)[0]


def midway(action, address):
    """A token that acts once, when a part of the images has come back."""
    counts = []

    def listen(stage, done, total):
        if stage == "Describing images" and done:
            counts.append(done)
            if len(counts) == 2:
                action()

    return Progress(listen, scheduler=address), counts


def test_the_features_are_those_of_a_local_run_though_a_worker_is_killed(
    cluster, job, cold_cache, monkeypatch
):
    files, encoders, local = job
    monkeypatch.setattr("core.features.describe.Photo", None)  # Nothing may be decoded here.
    progress, counts = midway(lambda: kill(cluster.workers[0]), cluster.address)
    remote, failures = describe(files, encoders, progress)
    assert (counts[-1], failures, cluster.workers[0].poll()) == (400, {}, -9)
    assert all(np.allclose(remote[name], local[name]) for name in local)


def test_work_on_a_cluster_can_be_cancelled(cluster, job, cold_cache):
    progress, _ = midway(lambda: progress.cancel(), cluster.address)
    with pytest.raises(Cancelled):
        describe(*job[:2], progress)


def test_a_scheduler_that_is_not_there_is_named_before_any_work(shapes, monkeypatch):
    monkeypatch.setattr("core.features.cluster._PATIENCE", 0.3)
    address, stages = free_address(), set()
    with pytest.raises(Refusal, match=f"No Dask scheduler answers at {address}"):
        core.train(
            shapes, progress=Progress(lambda stage, *_: stages.add(stage), scheduler=address)
        )
    assert stages == {f"Connecting to {address}"}


def test_one_worker_thread_is_used_and_gets_paths_that_it_can_find(
    cluster, shapes, project, monkeypatch
):
    kill(cluster.workers[0])
    with distributed.Client(cluster.address, set_as_default=False) as client:
        while len(client.nthreads()) > 1:
            time.sleep(0.05)
    monkeypatch.chdir(shapes)
    local = project.classify("round/disc")
    monkeypatch.setattr("core.features.describe.Photo", None)  # Nothing may be decoded here.
    remote = project.classify("round/disc", progress=Progress(scheduler=cluster.address))
    assert [(one.path, one.label) for one in remote] == [(one.path, one.label) for one in local]


@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_a_lost_cluster_is_reported_and_the_work_resumes_from_the_cache(
    lost, cluster, job, cold_cache, monkeypatch
):
    monkeypatch.setattr("core.features.cluster._WITHOUT_WORKERS", 1)
    files, encoders, local = job
    victims = [cluster.scheduler] if lost == "scheduler" else cluster.workers
    progress, counts = midway(lambda: kill(*victims), cluster.address)
    with pytest.raises(Refusal, match="kept in the cache"):
        describe(files, encoders, progress)
    progress, resumed = midway(lambda: None, None)
    assert np.array_equal(describe(files, encoders, progress)[0]["pyramid"], local["pyramid"])
    assert resumed[0] > counts[-1]
