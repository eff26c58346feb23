"""The `.taxo` container: a zip of one JSON manifest and `.npy` sections.

Nothing in it is code, nothing is ever extracted, and every array is checked as it is read,
because compiled loops will index with it unchecked.
"""

import json
import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from core.arrays import Array
from core.errors import Cancelled, Refusal, reason
from core.limits import require_memory
from core.progress import Progress

FORMAT = "taxonomy-explorer project"
VERSION = 1
MANIFEST = "manifest.json"


class Writer:
    def __init__(self, file: BinaryIO, progress: Progress) -> None:
        self._archive = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self._progress = progress
        self._kinds: dict[str, str] = {}

    def array(self, name: str, kind: str, array: Array) -> None:
        """Add a section. Its `kind` says what it is to a reader that does not know its name."""
        self._progress.report("Saving")
        self._kinds[name] = kind
        # Dense floats and JPEGs hardly shrink, and trying is slow.
        noise = array.dtype in (np.float32, np.uint8) and array.flat[:10_000].all()
        self._archive.compression = zipfile.ZIP_STORED if noise else zipfile.ZIP_DEFLATED
        with self._archive.open(f"{name}.npy", "w", force_zip64=True) as section:
            np.lib.format.write_array(section, np.ascontiguousarray(array), allow_pickle=False)

    def ragged(self, name: str, kind: str, rows: Sequence[Array], dtype: type) -> None:
        self.array(f"{name}/ends", "offsets", np.cumsum([len(row) for row in rows], dtype=np.int64))
        self.array(
            f"{name}/values", kind, np.concatenate([np.empty(0, dtype), *rows]).astype(dtype)
        )

    def blobs(self, name: str, kind: str, blobs: Sequence[bytes]) -> None:
        self.ragged(name, kind, [np.frombuffer(blob, np.uint8) for blob in blobs], np.uint8)

    def manifest(self, content: dict[str, Any]) -> None:
        head = {"format": FORMAT, "version": VERSION, "sections": self._kinds}
        self._archive.writestr(MANIFEST, json.dumps(head | content), zipfile.ZIP_DEFLATED)

    def close(self) -> None:
        self._archive.close()


class Reader:
    def __init__(
        self, archive: zipfile.ZipFile, manifest: dict[str, Any], progress: Progress
    ) -> None:
        self._archive = archive
        self.manifest = manifest
        self._progress = progress

    def array(
        self, name: str, dtype: type, shape: Sequence[int | None], within: range | None = None
    ) -> Array:
        """A section of this type and shape (None: any), finite, and with values `within`."""
        self._progress.report("Opening")
        with self._archive.open(f"{name}.npy") as section:
            np.lib.format.read_magic(section)
            declared, _, stored = np.lib.format.read_array_header_1_0(section)
            size = math.prod(declared) * stored.itemsize + section.tell()
            check(size == self._archive.getinfo(f"{name}.npy").file_size, f"the length of {name}")
            section.seek(0)
            array = np.lib.format.read_array(section, allow_pickle=False)
        sizes = zip(array.shape, shape, strict=False)
        check(
            array.ndim == len(shape) and all(n in (None, m) for m, n in sizes),
            f"the shape of {name}",
        )
        check(array.dtype.kind == np.dtype(dtype).kind, f"the type of {name}")
        if array.size:
            low, high = array.min().item(), array.max().item()
            sound = (
                low in within and high in within
                if within is not None
                else math.isfinite(low + high)
            )
            check(sound, f"the values of {name}")
        return np.require(array, dtype, ["C", "W"])

    def ragged(
        self, name: str, dtype: type, n: int | None, within: range | None = None
    ) -> list[Array]:
        values = self.array(f"{name}/values", dtype, (None,), within)
        ends = self.array(f"{name}/ends", np.int64, (n,), range(len(values) + 1)).tolist()
        return [values[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def blobs(self, name: str, n: int) -> tuple[bytes, ...]:
        return tuple(blob.tobytes() for blob in self.ragged(name, np.uint8, n))


def check(sound: object, what: str) -> None:
    if not sound:
        raise ValueError(f"{what} is wrong")


@contextmanager
def reading(path: Path, progress: Progress) -> Iterator[Reader]:
    """Whatever goes wrong inside the block becomes a refusal that says which kind of wrong."""
    foreign = Refusal(f"{path} is not a Taxonomy Explorer project. Choose a .taxo file.")
    try:
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        if not is_zip:
            raise (
                foreign
                if path.stat().st_size
                else Refusal(f"{path} is empty. Save the project again.")
            )
        if not zipfile.is_zipfile(path):
            raise Refusal(f"{path} is truncated: its end is missing. Copy or save it again.")
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {reason(error)}.") from error
    try:
        with zipfile.ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise foreign
            unpacked = sum(member.file_size for member in archive.infolist())
            require_memory(
                2 * unpacked + 8 * archive.getinfo(MANIFEST).file_size,
                f"{path} is too large: opening it",
                "Open it on a machine with more, or train with a lower --max-per-class.",
            )
            manifest = json.loads(archive.read(MANIFEST))
            if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                raise foreign
            if manifest["version"] > VERSION:
                raise Refusal(
                    f"{path} was saved by a newer Taxonomy Explorer, in format "
                    f"{manifest['version']}; "
                    f"this one reads up to {VERSION}. Upgrade the program."
                )
            try:
                yield Reader(archive, manifest, progress)
            except Refusal as refusal:
                raise ValueError(str(refusal).rstrip(".")) from refusal
    except (Refusal, Cancelled):
        raise
    except Exception as error:  # Damage shows as almost any type, from zlib's to a KeyError.
        raise Refusal(
            f"{path} is damaged: {reason(error)}. Use another copy, or train again."
        ) from error
