import hashlib
import io
import tarfile
import tempfile
import zipfile
from dataclasses import replace

import psutil
import pytest

from core import Cancelled, Progress, Refusal
from core.dataset import caltech
from core.project.gathering import scan
from tests.making import make_shapes
from tests.serving import TOKEN, most_of, serving, without_waiting


@pytest.fixture
def server(tmp_path, monkeypatch):
    without_waiting(monkeypatch, tmp_path)
    with serving(lambda _: server.content, lambda _: True) as server:
        yield server


@pytest.fixture(params=caltech.SETS)
def name(request, server, tmp_path, cold_cache, monkeypatch):
    """A small archive of the real one's shape, on the loopback server."""
    archive, buffer = caltech.SETS[request.param], io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz" if archive.inner else "w") as tar:
        tar.add(
            make_shapes(tmp_path / "top", ["ant", "bee", archive.clutter], 4), "ObjectCategories"
        )
        tar.addfile(tarfile.TarInfo("ObjectCategories/../escaped.png"))
    if archive.inner:
        inner, buffer = buffer.getvalue(), io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as outer:
            outer.writestr(archive.inner, inner)
    server.content = buffer.getvalue()
    url, md5 = f"{server.url}/set", hashlib.md5(server.content).hexdigest()
    monkeypatch.setitem(caltech.SETS, request.param, replace(archive, url=url, md5=md5))
    return request.param


def test_a_set_is_fetched_once_with_progress_and_without_its_clutter(name, server, cold_cache):
    stages = set()
    folder = caltech.fetch(name, Progress(lambda stage, *_: stages.add(stage.split()[0])))
    assert scan(folder).counts == {"ant": 4, "bee": 4}
    assert stages == {"Downloading", "Unpacking"}
    assert caltech.fetch(name, Progress()) == folder
    assert server.asked == ["/set"]
    assert list(folder.parent.iterdir()) == [folder]
    assert not list(cold_cache.rglob("escaped.png"))


@pytest.mark.parametrize(
    ("fault", "words"),
    [("wrong", "checksum"), ("cut", "could not be fetched"), ("missing", "404")],
)
def test_a_broken_download_keeps_only_what_is_sound_and_can_be_tried_again(
    fault, words, name, server, cold_cache
):
    server.fault = fault
    with pytest.raises(Refusal, match=words):
        caltech.fetch(name, Progress())
    kept = most_of(len(server.content)) if fault == "cut" else 0
    assert sum(file.stat().st_size for file in (cold_cache / "datasets").iterdir()) == kept
    server.fault = None
    assert caltech.fetch(name, Progress()).is_dir()
    assert server.ranges[-1] == kept


@pytest.mark.parametrize("when", ["Downloading", "Unpacking"])
def test_cancel_leaves_no_set_and_nothing_is_fetched_twice(when, name, server, cold_cache):
    progress = Progress(lambda stage, *_: when in stage and server.asked and progress.cancel())
    with pytest.raises(Cancelled):
        caltech.fetch(name, progress)
    assert not [one for one in (cold_cache / "datasets").iterdir() if one.is_dir()]
    assert caltech.fetch(name, Progress()).is_dir()
    assert when == "Downloading" or server.ranges == [0]


def test_the_hubs_token_and_its_switch_are_not_for_this_host(name, server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    caltech.fetch(name, Progress())
    assert [headers["Authorization"] for headers in server.headers] == [None]


def test_the_download_is_closed_before_it_is_deleted(name, cold_cache, monkeypatch):
    """Windows deletes no file that is open."""
    held, cleanup = [], tempfile.TemporaryDirectory.cleanup

    def watched(folder):
        held.append([f.path for f in psutil.Process().open_files() if folder.name in f.path])
        cleanup(folder)

    monkeypatch.setattr(tempfile.TemporaryDirectory, "cleanup", watched)
    caltech.fetch(name, Progress())
    assert held == [[]]
