import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from core import Cancelled, Progress
from core.runtime.parallel import Memo
from explorer.state import ExplorerState
from explorer.state.frame_pause import FramePause


@pytest.fixture
def always_late(monkeypatch):
    monkeypatch.setattr(FramePause, "LATE", -1)
    monkeypatch.setattr(FramePause, "LONGEST", 60)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(2) as pool:
        yield pool


@pytest.fixture
def way(qapp, always_late, pool):
    way = FramePause()
    way.watch(True)
    yield way
    way.watch(False)


@pytest.mark.parametrize(("runner", "pauses"), [("sweep", True), ("answering", False)])
def test_only_the_sweep_waits_for_the_event_loop(runner, pauses, qtbot, always_late):
    state, go, checked = ExplorerState(), threading.Event(), threading.Event()
    state.runners[runner].run(
        lambda progress: (go.wait(), progress.check(), checked.set()), lambda _: None
    )
    go.set()
    assert checked.wait(0.2 if pauses else 30) != pauses
    qtbot.waitUntil(checked.is_set)
    state.close()


def test_work_goes_on_when_the_watch_ends(way, pool):
    paused = pool.submit(way.give)
    assert wait([paused], 0.2).not_done
    way.watch(False)
    assert wait([paused], 30).done


def test_a_window_that_never_returns_is_waited_for_once(way, pool):
    way.LONGEST = 0.01
    way.give()
    way.LONGEST = 60
    assert wait([pool.submit(way.give)], 30).done


def test_a_frame_within_its_time_pauses_nothing(way, pool):
    way.LATE = 600
    assert wait([pool.submit(way.give)], 30).done


def test_a_thread_that_pauses_in_a_memo_does_not_lock_it():
    memo, computing, pausing, end = Memo(), *(threading.Event() for _ in range(3))

    class Pausing(Progress):
        def check(self):
            pausing.set()
            end.wait()
            raise Cancelled

    with ThreadPoolExecutor(3) as pool:
        pool.submit(memo.get, "key", lambda: (computing.set(), end.wait()), Progress())
        computing.wait()
        second = pool.submit(memo.get, "key", list, Pausing())
        pausing.wait()
        peeked = wait([pool.submit(memo.peek, "key")], 30).done
        end.set()
    assert peeked
    assert isinstance(second.exception(), Cancelled)
