import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from explorer.window.application import Collector


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collector():
    gc.disable()
    gc.freeze()
    yield Collector()
    gc.unfreeze()
    gc.enable()


def test_cycles_are_freed_whether_they_die_young_or_old(collector):
    kept = Cycle()
    young, old = weakref.ref(Cycle()), weakref.ref(kept)
    collector.collect()
    assert young() is None
    del kept
    for _ in range(20):
        collector.collect()
    assert old() is None


@pytest.mark.parametrize("at_once", [3_000, 9_000, 50_000])
def test_no_pass_walks_a_crowd(collector, at_once):
    walked, crowd = [0], []

    def count(phase, _):
        walked.append(len(gc.get_objects()))

    gc.callbacks.append(count)
    try:
        for _ in range(20):
            crowd += [[] for _ in range(at_once)]
            collector.collect()
    finally:
        gc.callbacks.remove(count)
    assert max(walked) <= Collector.MOST


def test_collecting_leaves_other_threads_their_half_built_tuples(collector):
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(lambda: [tuple(time.sleep(0) for _ in "abc") for _ in range(30)])
        while not building.done():
            collector.collect()
    assert len(building.result()) == 30
