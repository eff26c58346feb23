"""The sample's vectors, which come with the program: a read-only layer under the cache.

They are keyed as the cache's own entries are, so they serve a copy of a sample image anywhere, and
never an encoder that has changed. `resources/build_vectors.py` writes the file.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from core.runtime.arrays import Array

FILE = Path(__file__).with_name("shipped.npz")


def entries_of(kind: str) -> Mapping[str, Array]:
    """By digest, in half precision."""
    return _entries().get(kind, {})


def write(entries: Mapping[str, Mapping[str, Array]]) -> None:
    """By kind and digest. Half precision moves a vector far less than int8 inference does."""
    arrays: dict[str, Array] = {}
    for kind, own in sorted(entries.items()):
        digests = sorted(own)
        arrays[f"digests {kind}"] = np.array(digests, np.bytes_)
        arrays[f"values {kind}"] = np.array([own[digest] for digest in digests], np.float16)
    np.savez_compressed(FILE, allow_pickle=False, **arrays)
    _entries.cache_clear()


@cache
def _entries() -> dict[str, dict[str, Array]]:
    if not FILE.exists():
        return {}
    with np.load(FILE) as file:
        kinds = [name.removeprefix("digests ") for name in file if name.startswith("digests ")]
        pairs = ((file[f"digests {k}"].astype(str).tolist(), file[f"values {k}"]) for k in kinds)
        return {
            kind: dict(zip(*pair, strict=True)) for kind, pair in zip(kinds, pairs, strict=True)
        }
