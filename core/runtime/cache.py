"""A cache on disk, keyed by an image's content and by what was made of it.

SQLite's transactions make it safe under several processes and a kill, and a checksum on each
entry catches damage that SQLite would not notice. A cache is never worth failing for: when it
cannot be read or written, the work is simply done again.
"""

import io
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import numpy as np
import platformdirs

from core.runtime.arrays import Array
from core.runtime.errors import Refusal
from core.runtime.shipped import entries_of

DEFAULT_GIGABYTES = 8.0
_GENERATION = 2
"""Raise it when decoding changes for some files. Earlier entries go unused, and are evicted."""

# Sizes and times of use lie apart from the values, so that touching an entry rewrites little.
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, size INTEGER, used REAL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_age ON uses (used);
"""


def cache_folder() -> Path:
    moved = os.environ.get("TAXONOMY_EXPLORER_CACHE")
    return Path(moved) if moved else platformdirs.user_cache_path("taxonomy-explorer", False)


def dated(kind: str) -> str:
    return f"{_GENERATION}/{kind}"


def shipped(kind: str) -> Mapping[str, Array]:
    """The vectors that came with the program, by digest. A cache gives them as float32."""
    return entries_of(dated(kind))


def is_shipped(kind: str, digests: Iterable[str]) -> bool:
    """Whether there are some, and all came with the program."""
    return set() < set(digests) <= shipped(kind).keys()


def _key(kind: str, digest: str) -> str:
    return f"{dated(kind)}/{digest}"


def _capacity() -> int:
    text = os.environ.get("TAXONOMY_EXPLORER_CACHE_GB", DEFAULT_GIGABYTES)
    try:
        return int(float(text) * 1e9)
    except (ValueError, OverflowError):
        raise Refusal(f"TAXONOMY_EXPLORER_CACHE_GB must be a number, not {text!r}.") from None


class Cache:
    """Bytes by (kind, digest). Past its capacity, the entries unused for longest go."""

    def __init__(self) -> None:
        self._file = cache_folder() / "features.sqlite"
        self._capacity = _capacity()
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._disconnect()

    def has(self, kind: str, digest: str) -> bool:
        if digest in shipped(kind):
            return True
        with self._forgiving():
            query = "SELECT 1 FROM uses WHERE key = ?"
            return bool(self._connect().execute(query, (_key(kind, digest),)).fetchone())
        return False

    def get(self, kind: str, digests: Iterable[str]) -> dict[str, bytes]:
        """Those of the entries that are there and whole."""
        found, known, digests = dict[str, bytes](), shipped(kind), list(digests)
        given = {one: known[one].astype(np.float32).tobytes() for one in digests if one in known}
        with self._forgiving(), self._connect() as database:
            for digest in (digest for digest in digests if digest not in given):
                query = "SELECT checksum, value FROM entries WHERE key = ?"
                row = database.execute(query, (_key(kind, digest),)).fetchone()
                if row and isinstance(row[1], bytes) and zlib.crc32(row[1]) == row[0]:
                    found[digest] = row[1]
            touched = [(time.time(), _key(kind, digest)) for digest in found]
            database.executemany("UPDATE uses SET used = ? WHERE key = ?", touched)
        return found | given

    def put(self, kind: str, values: Mapping[str, bytes]) -> None:
        if not values:
            return
        with self._forgiving(), self._connect() as database:
            for digest, value in values.items():
                key = _key(kind, digest)
                database.execute(
                    "REPLACE INTO entries VALUES (?, ?, ?)", (key, zlib.crc32(value), value)
                )
                database.execute(
                    "REPLACE INTO uses VALUES (?, ?, ?)", (key, len(value), time.time())
                )
            self._evict(database)

    def _evict(self, database: sqlite3.Connection) -> None:
        pages, free, page_size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        excess = (pages - free) * page_size - self._capacity
        oldest = []
        for key, size in database.execute("SELECT key, size FROM uses ORDER BY used"):
            if excess <= 0:
                break
            oldest.append((key,))
            excess -= size
        database.executemany("DELETE FROM entries WHERE key = ?", oldest)
        database.executemany("DELETE FROM uses WHERE key = ?", oldest)

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._file, timeout=1, check_same_thread=False)
            self._database.executescript(_SCHEMA)
        return self._database

    def _disconnect(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.OperationalError, OSError):  # Busy, full or read-only.
                self._disconnect()
            except sqlite3.DatabaseError:  # Damaged: start afresh.
                self._disconnect()
                for ending in ("", "-wal", "-shm"):
                    with suppress(OSError):
                        Path(f"{self._file}{ending}").unlink()


def to_bytes(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def from_bytes(content: bytes) -> Array:
    array: Array = np.load(io.BytesIO(content), allow_pickle=False)
    return array
