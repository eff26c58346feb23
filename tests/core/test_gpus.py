"""GPUs, as stand-ins that behave as onnxruntime's providers do and compute on the processor."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest

import core
from core import Progress, Settings
from core.features import embeddings, estimates, texts
from core.features.backbones.dinov2 import Quick
from core.features.backbones.siglip import Siglip
from core.features.networks import device
from core.features.networks.graph import Graph, floats
from core.features.networks.session import Session
from core.runtime.parallel import Memo
from tests.making import drawing

CPU, CUDA, DIRECTML = "CPUExecutionProvider", "CUDAExecutionProvider", "DmlExecutionProvider"
MIGRAPHX, ROCM = "MIGraphXExecutionProvider", "ROCMExecutionProvider"
PICTURES = [drawing("ring", 0)]


def is_int8(model):
    return "MatMulInteger" in {node.op_type for node in model.graph.node}


@pytest.fixture
def machine(tiny_models, monkeypatch):
    """`machine.has(...)` restarts with those providers listed. `runs` has (provider, is int8).

    A provider in `faults` does not "load", which onnxruntime passes over in silence, or raises
    when a session is to "open" or to "run".
    """
    real = onnxruntime.InferenceSession
    machine = SimpleNamespace(faults={}, runs=[], opened=[], during=lambda: None, preloaded=False)

    class StandIn:
        def __init__(self, model, options, providers, **_):
            self.provider, chosen = providers[0]
            fault = machine.faults.get(self.provider)
            if fault == "load" or (self.provider == CUDA and not machine.preloaded):
                self.provider = CPU
            if fault == "open":
                raise RuntimeError("out of memory")
            machine.opened.append((self.provider, chosen, options))
            self.int8, self.falls_back = is_int8(onnx.load_from_string(model)), True
            self.session = real(model, options, [CPU])

        def get_providers(self):
            return list(dict.fromkeys([self.provider, CPU]))

        def disable_fallback(self):
            self.falls_back = False

        def run(self, *given):
            if machine.faults.get(self.provider) == "run":
                if not self.falls_back:
                    raise RuntimeError("the device was lost")
                self.provider = CPU
            machine.runs.append((self.provider, self.int8))
            machine.during()
            return self.session.run(*given)

    def preload():
        print("Failed to load a library")
        machine.preloaded = True

    def has(*listed):
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [*listed, CPU])
        monkeypatch.setattr(embeddings, "_sessions", Memo())
        monkeypatch.setattr(texts, "_towers", Memo())
        device._first_working.cache_clear()

    monkeypatch.setattr(onnxruntime, "InferenceSession", StandIn)
    monkeypatch.setattr(onnxruntime, "preload_dlls", preload)
    machine.has = has
    yield machine
    device._first_working.cache_clear()


def fitted(kind=Quick):
    return kind.fit([], Settings(), Progress())


def doubling():
    graph = Graph()
    return Session(graph, floats("x", 2), graph.op("Add", "x", "x"))


@pytest.mark.parametrize("provider", [CUDA, MIGRAPHX, DIRECTML])
def test_a_gpu_runs_float32_under_a_key_of_its_own(provider, machine, capsys):
    machine.has("TensorrtExecutionProvider", provider)
    encoder = fitted()
    encoder.encode(PICTURES, Progress())
    assert machine.runs[-1] == (provider, False)
    assert encoder.key == replace(encoder, int8=False).key != replace(encoder, int8=True).key
    _, chosen, options = machine.opened[-1]
    assert chosen == ({"use_tf32": "0"} if provider == CUDA else {})
    assert options.enable_mem_pattern == (provider != DIRECTML)
    assert options.execution_mode == onnxruntime.ExecutionMode.ORT_SEQUENTIAL
    assert not capsys.readouterr().out


@pytest.mark.parametrize("fault", ["load", "open", "run"])
def test_a_gpu_that_is_listed_but_does_not_work_leaves_int8_on_the_processor(
    fault, machine, caplog
):
    machine.faults[CUDA] = fault
    machine.has(CUDA, ROCM)
    encoder = fitted()
    encoder.encode(PICTURES, Progress())
    assert encoder.int8 and machine.runs == [(CPU, True)]
    assert ["CUDA provider failed" in message for message in caplog.messages] == [True]
    machine.has(CUDA, DIRECTML)
    assert device.gpu() == DIRECTML


@pytest.mark.parametrize(("made_on", "used_on"), [([], [CUDA]), ([CUDA], [])])
def test_an_encoder_keeps_its_precision_on_another_machine(made_on, used_on, machine, cold_cache):
    """As when a project is opened elsewhere, or a cluster's worker describes its images."""
    machine.has(*made_on)
    encoder = fitted(Siglip)
    vectors = encoder.encode(PICTURES, Progress())
    machine.has(*used_on)
    machine.runs.clear()
    assert np.array_equal(encoder.encode(PICTURES, Progress()), vectors)
    texts.embed_texts(encoder, ["a ring"], Progress())
    assert machine.runs == [(CPU, not made_on)] * 2


@pytest.mark.parametrize("fault", ["open", "run"])
def test_when_a_gpu_fails_later_the_same_vectors_come_from_the_processor(fault, machine, caplog):
    machine.has(CUDA)
    encoder = fitted()
    vectors = encoder.encode(PICTURES, Progress())
    machine.faults[CUDA] = fault
    if fault == "open":
        embeddings._sessions = Memo()
    for _ in range(2):
        assert np.array_equal(encoder.encode(PICTURES, Progress()), vectors)
    assert machine.runs[-2:] == [(CPU, False)] * 2
    assert len(caplog.messages) == 1


def test_no_other_thread_gets_a_turn_while_directml_runs(machine):
    machine.has(DIRECTML)
    sessions, got_in = [doubling(), doubling()], []

    def try_for_a_turn():
        got_in.append(device.GPU_TURN.acquire(blocking=False))
        if got_in[-1]:
            device.GPU_TURN.release()

    with ThreadPoolExecutor(1) as other:
        machine.during = lambda: other.submit(try_for_a_turn).result()
        assert [one(np.ones(2, "f")).tolist() for one in sessions] == [[2, 2]] * 2
    assert got_in == [False, False]


def test_threads_run_at_once_on_the_processor(machine):
    machine.has()
    session, both = doubling(), threading.Barrier(2, timeout=60)
    machine.during = both.wait
    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(list(pool.map(session, np.ones((2, 2), "f"))), [[2, 2]] * 2)


@pytest.mark.parametrize(
    ("fault", "ran", "seconds"), [(None, (CUDA, False), 12), ("load", (CPU, True), 12 / 4)]
)
def test_an_estimate_times_what_will_run_and_shares_only_the_processor_among_threads(
    fault, ran, seconds, machine, monkeypatch
):
    machine.faults[CUDA] = fault
    machine.has(CUDA)
    monkeypatch.setattr(estimates, "_timed", lambda work, _: float(work() is not None))
    assert estimates._network_seconds(Quick, Progress(jobs=4)) == seconds
    assert machine.runs[-1] == ran


@pytest.mark.heavy
def test_a_gpus_project_shares_no_vectors_with_the_processors_and_exports_its_own_precision(
    machine, few_shapes, cold_cache, tmp_path
):
    for listed in ([CUDA], []):
        machine.has(*listed)
        machine.runs.clear()
        project = core.train(few_shapes, Settings(features="quick"))
        assert len(machine.runs) > len(project.dataset.items)
        assert set(machine.runs) == {(CUDA, False) if listed else (CPU, True)}
        project.save(tmp_path / f"{len(listed)}.taxo")
        core.export_model(core.load(tmp_path / f"{len(listed)}.taxo"), tmp_path / "m.onnx")
        assert is_int8(onnx.load(tmp_path / "m.onnx")) == (not listed)
