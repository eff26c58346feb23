"""A server on loopback that fails in the ways that real ones do."""

import hashlib
import socket
import struct
import sys
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from huggingface_hub import close_session

TOKEN = "hf_of_the_mirror"


class Server(ThreadingHTTPServer):
    """`content_of(path)` is what it serves, or None.

    `faults["GET NAME"]` are spent one a request. After them `fault` holds, for the files that
    `is_large` picks. `asked` has the paths, and `ranges` the byte at which each large GET began.
    """

    daemon_threads = False

    def __init__(self, content_of, is_large, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        self.content_of, self.is_large = content_of, is_large
        self.faults, self.fault = defaultdict(list), None
        self.asked, self.ranges, self.headers = [], [], []
        self.token = self.storage = None
        self.ignores_ranges = False
        self.stalled, self.ending = threading.Event(), threading.Event()

    def handle_error(self, *given):
        if not isinstance(sys.exception(), OSError):  # A client may hang up.
            super().handle_error(*given)

    def server_bind(self):
        """Without the look-up of its own name, which can take seconds."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path
        large, start = server.is_large(path), int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.asked.append(path)
        server.headers.append(self.headers)
        server.ranges += [start] * (large and self.command == "GET")
        planned = server.faults[f"{self.command} {path.rpartition('/')[2]}"]
        fault = planned.pop(0) if planned else server.fault if large else None
        content = server.content_of(path)
        if server.token and self.headers["Authorization"] != f"Bearer {server.token}":
            return self.answer(401)
        if large and server.storage:
            return self.answer(302, {"Location": server.storage.url + path})
        if content is None or fault == "missing":
            return self.answer(404)
        if isinstance(fault, int):
            return self.answer(fault, {"Retry-After": 30})
        if fault == "portal":
            return self.answer(200, {"Content-Type": "text/html"}, b"<p>Log in to this network")
        if fault == "silent":
            return self.stall()
        if fault == "hung up":
            return None
        start *= not server.ignores_ranges
        if start >= len(content):
            return self.answer(416)
        headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        headers |= {} if fault == "no length" else {"Content-Length": len(content) - start}
        content = content[::-1] if fault == "wrong" else content
        breaks = fault in ("cut", "no length", "stall", "reset")
        body = content[start : most_of(len(content)) if breaks else None]
        self.answer(206 if start else 200, headers, body)
        if fault == "reset":
            linger = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            self.rfile.close()
            self.connection.close()
        return self.stall() if fault == "stall" else None

    do_HEAD = do_GET

    def answer(self, status, headers=None, body=b""):
        with suppress(OSError):
            self.send_response(status)
            for name, value in (headers or {}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

    def stall(self):
        self.server.stalled.set()
        self.server.ending.wait()

    def log_message(self, *_):
        pass


def most_of(size):
    """Where a broken answer ends."""
    return size * 95 // 100


@contextmanager
def serving(*given, **named):
    server = Server(*given, **named)
    thread = threading.Thread(target=server.serve_forever, args=(0.005,))
    thread.start()
    try:
        yield server
    finally:
        server.ending.set()
        server.shutdown()
        server.server_close()
        thread.join()
        for abandoned in (one for one in threading.enumerate() if one.name == "download"):
            abandoned.join()  # Or it might note a wait of its own in the next test.


def without_waiting(monkeypatch, tmp_path):
    """A new client with no proxy and no login. Returns the seconds that it would have slept."""
    slept = []
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=slept.append))
    monkeypatch.setattr("huggingface_hub.constants.HF_TOKEN_PATH", str(tmp_path / "token"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", 60)
    for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    close_session()
    return slept
