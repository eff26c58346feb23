import hashlib
import io
import tarfile
import tempfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from core import Cancelled, Progress, Refusal
from core.dataset import caltech
from core.project.gathering import scan
from tests.making import make_shapes


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.content)))
            self.end_headers()
            self.wfile.write(server.content[: server.cut])

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.status, server.cut = 0, 200, None
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield server
    server.shutdown()
    server.server_close()
    thread.join()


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
    url, md5 = f"http://127.0.0.1:{server.server_port}/set", hashlib.md5(server.content).hexdigest()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(caltech.SETS, request.param, replace(archive, url=url, md5=md5))
    return request.param


def test_a_set_is_fetched_once_with_progress_and_without_its_clutter(name, server, cold_cache):
    stages = set()
    folder = caltech.fetch(name, Progress(lambda stage, *_: stages.add(stage.split()[0])))
    assert scan(folder).counts == {"ant": 4, "bee": 4}
    assert stages == {"Downloading", "Unpacking"}
    assert caltech.fetch(name, Progress()) == folder
    assert server.requests == 1
    assert not list(cold_cache.rglob("escaped.png"))


@pytest.mark.parametrize(
    ("fault", "words"),
    [("changed", "checksum"), ("cut", "could not be fetched"), ("missing", "404")],
)
def test_a_broken_download_leaves_nothing_and_can_be_tried_again(
    fault, words, name, server, cold_cache
):
    whole = server.content
    server.content = whole[::-1] if fault == "changed" else whole
    server.cut, server.status = 100 if fault == "cut" else None, 404 if fault == "missing" else 200
    with pytest.raises(Refusal, match=words):
        caltech.fetch(name, Progress())
    assert not list((cold_cache / "datasets").iterdir())
    server.content, server.cut, server.status = whole, None, 200
    assert caltech.fetch(name, Progress()).is_dir()


def test_a_download_can_be_cancelled(name, cold_cache):
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        caltech.fetch(name, progress)
    assert not list((cold_cache / "datasets").iterdir())


def test_the_download_is_closed_before_it_is_deleted(name, cold_cache, monkeypatch):
    """Windows deletes no file that is open."""
    held, cleanup = [], tempfile.TemporaryDirectory.cleanup

    def watched(folder):
        held.append([f.path for f in psutil.Process().open_files() if folder.name in f.path])
        cleanup(folder)

    monkeypatch.setattr(tempfile.TemporaryDirectory, "cleanup", watched)
    caltech.fetch(name, Progress())
    assert held == [[]]
