"""Downloading a file so that a break, Cancel or a killed program loses nothing.

The hub's client makes the requests, and waits as long as a 429 asks. Its `hf_hub_download` would
not do: in version 2.8 that deletes an unfinished file, and so starts every try from nothing.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import httpx2
from filelock import FileLock, Timeout
from huggingface_hub import constants, hf_raise_for_status
from huggingface_hub.utils import http_stream_backoff

from core.runtime.atomic import patiently
from core.runtime.connection import BREAKS, NotDownloaded, attended
from core.runtime.progress import Progress

_CHUNK = 1 << 18
_FRUITLESS = 5  # Answers in a row that break off with nothing new, before we give up.


@dataclass(frozen=True)
class Source:
    url: str
    size: int | None = None
    checksum: str | None = None
    algorithm: str = "sha256"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The client drops a token from them when it is redirected to another host."""


def download(source: Source, target: Path, stage: str, progress: Progress) -> None:
    """`target` appears only when it is whole. Until then, what has come lies hidden beside it.

    Progress is in KiB. It raises `NotDownloaded`, or `OSError` if the file cannot be stored.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with _turn(target, progress):
        if target.is_file() and _is_right(target, source, progress):
            return
        draft = target.with_name(f".{target.name}.partial")
        with draft.open("ab") as file:
            transfer = _Transfer(source, file)

            def tick(put_off: bool) -> None:
                said = f"{stage}: the server is busy, waiting" if put_off else stage
                progress.report(said, file.tell() >> 10, transfer.size >> 10)

            attended(transfer.run, tick)
            tick(False)
            os.fsync(file.fileno())
        if not _is_right(draft, source, progress):
            draft.unlink()
            raise NotDownloaded(
                f"{target.name} came damaged, with a wrong checksum or size, and was not kept. "
                "Try again"
            )
        patiently(lambda: draft.replace(target))


class _Transfer:
    """Adds what is missing to the end of a file. Closing the file stops it."""

    def __init__(self, source: Source, file: BinaryIO) -> None:
        self._source, self._file = source, file
        self.size = source.size or 0
        self._reached = False

    def run(self) -> None:
        furthest, fruitless = self._file.tell(), 0
        while self._source.size is None or self._file.tell() < self._source.size:
            with self._answer() as answer:
                try:
                    return self._take(answer)
                except BREAKS as error:
                    broken = error  # Raised in here, it would reach the client's own retries.
            fruitless = 0 if self._file.tell() > furthest else fruitless + 1
            furthest = max(furthest, self._file.tell())
            if fruitless == _FRUITLESS:
                raise broken
        return None

    @contextmanager
    def _answer(self) -> Iterator[httpx2.Response]:
        headers = {**self._source.headers, "Accept-Encoding": "identity"}
        if start := self._file.tell():
            headers["Range"] = f"bytes={start}-"
        with http_stream_backoff(
            "GET",
            self._source.url,
            headers=headers,
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
            retry_on_exceptions=httpx2.TransportError if self._reached else BREAKS,
        ) as answer:
            self._reached = True
            yield answer

    def _take(self, answer: httpx2.Response) -> None:
        file, size = self._file, self._source.size
        if answer.status_code == 416 and file.tell():
            return  # The range begins past the end: there is no more of it.
        hf_raise_for_status(answer)
        if "text/html" in answer.headers.get("Content-Type", ""):
            raise NotDownloaded(
                "a web page came in place of the file. If this network has a login page, log in "
                "and try again"
            )
        if answer.status_code != httpx2.codes.PARTIAL_CONTENT:  # It can only start again.
            file.seek(0)
            file.truncate()
        self.size = size or file.tell() + int(answer.headers.get("Content-Length", 0))
        for chunk in answer.iter_bytes():
            file.write(chunk)
            file.flush()
            if size and file.tell() > size:
                return
        if size and file.tell() < size:  # With no length stated, a break looks like the end.
            raise httpx2.RemoteProtocolError("The answer ended early.")


@contextmanager
def _turn(target: Path, progress: Progress) -> Iterator[None]:
    """Two programs must not add to one file."""
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.1)
        except Timeout:
            progress.report(f"Waiting for another download of {target.name}")
    try:
        yield
    finally:
        lock.release()
    with suppress(OSError):  # With the file whole, it has nothing left to guard.
        Path(lock.lock_file).unlink()


def _is_right(path: Path, source: Source, progress: Progress) -> bool:
    if source.size not in (None, path.stat().st_size):
        return False
    digest = hashlib.new(source.algorithm, usedforsecurity=False)
    with path.open("rb") as file:
        while source.checksum and (chunk := file.read(_CHUNK)):
            progress.check()
            digest.update(chunk)
    return source.checksum in (None, digest.hexdigest())
