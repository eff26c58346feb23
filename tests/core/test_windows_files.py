"""Where files behave otherwise on Windows. Elsewhere its refusals are acted out."""

import errno
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import pytest

import core
from core import Edit, Refusal
from core.dataset.stamps import stamp_of
from core.runtime import atomic
from tests.core.test_journal import decide, journals, opened
from tests.core.test_saving import ONE, file

__all__ = ["file"]


@pytest.fixture
def hold(monkeypatch):
    """Open a file as another program would, which lets go after some of our pauses."""
    held, pauses = ExitStack(), []

    def refuse(method, number, handle):
        real = getattr(Path, method)

        def act(*paths):
            if handle.closed or str(paths[-1]) != handle.name:
                return real(*paths)
            error = PermissionError(errno.EACCES, "Access is denied", paths[0], None, paths[-1])
            error.winerror = number
            raise error

        monkeypatch.setattr(Path, method, act)

    def hold(path, during, meanwhile=lambda: None):
        handle = held.enter_context(path.open("rb"))
        if sys.platform != "win32":
            refuse("replace", 5, handle), refuse("unlink", 32, handle)

        def pause(seconds):
            pauses.append(seconds)
            if len(pauses) == during:
                held.close()
                meanwhile()

        monkeypatch.setattr(atomic, "time", Mock(sleep=pause))
        return pauses

    with held:
        yield hold


def test_a_save_waits_for_a_program_that_holds_the_file_for_a_moment(file, hold):
    project = core.retrain(core.load(file), [ONE])
    pauses = hold(file, during=3)
    project.save(file)
    assert len(pauses) == 3 and core.load(file).annotations.edits == (ONE,)


def test_a_file_that_stays_held_is_named_and_left_whole(file, hold):
    project, before = core.retrain(core.load(file), [ONE]), file.read_bytes()
    hold(file, during=None)
    with pytest.raises(Refusal, match=r"p\.taxo .* another program has it open"):
        project.save(file)
    assert file.read_bytes() == before and not list(file.parent.glob(".*"))


def test_what_the_holder_saved_meanwhile_is_not_overwritten(file, hold):
    theirs = core.retrain(core.load(file), [Edit("leave out image", "ring/1.png")])
    theirs.save(synced := file.with_name("synced.taxo"))
    project, content = core.retrain(core.load(file), [ONE]), synced.read_bytes()
    hold(file, during=1, meanwhile=lambda: file.write_bytes(content))
    with pytest.raises(Refusal, match="changed by another"):
        project.save(file)
    assert file.read_bytes() == content


def test_discarded_work_does_not_come_back_because_its_journal_was_held(file, hold, data_folder):
    document = decide(opened(file), ONE)
    hold(*journals(data_folder), during=2)
    document.discard()
    assert not opened(file).recovered


def test_links_need_no_right_to_make_symbolic_ones(file, tmp_path, monkeypatch):
    project, denied = core.load(file), Mock(side_effect=OSError(errno.EPERM, "Not permitted"))
    monkeypatch.setattr("core.exports.dataset.copying.sys", Mock(platform="win32"))
    monkeypatch.setattr(Path, "symlink_to", denied)
    core.export_dataset(project, tmp_path / "linked", link=True)
    linked = list(tmp_path.glob("linked/*/*/*.png"))
    assert len(linked) == 12
    assert all(one.samefile(tmp_path / "set" / one.parent.name / one.name) for one in linked)
    assert not core.changes(project)

    monkeypatch.setattr(Path, "hardlink_to", denied)
    with pytest.raises(Refusal, match="own drive, or without links"):
        core.export_dataset(project, tmp_path / "elsewhere", link=True)
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("how", ["renamed", "written over"])
def test_a_file_that_takes_anothers_name_size_and_times_has_another_stamp(how, tmp_path):
    """As when an archive is unpacked over an earlier one."""
    first, second = tmp_path / "1.bmp", tmp_path / "2.bmp"
    for path in (first, second):
        path.write_text(path.name)
        os.utime(path, (1e9, 1e9))
    before = stamp_of(first)
    assert before in map(stamp_of, list(os.scandir(tmp_path)))
    time.sleep(0.03)  # File systems' clocks tick coarsely.
    if how == "renamed":
        second.replace(first)
    else:
        first.write_text(second.name)
        os.utime(first, (1e9, 1e9))
    assert stamp_of(first) != before
