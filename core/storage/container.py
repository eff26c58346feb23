"""The `.taxo` container: a zip of one JSON manifest and `.npy` sections.

Nothing in it is code, and nothing is ever extracted. A section's type and size are checked before
it is inflated, and its values after, because compiled loops will index with them unchecked.
"""

import json
import math
import shutil
import tempfile
import threading
import weakref
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from core.dataset.items import digest_of
from core.dataset.walk import unread_file
from core.runtime.arrays import Array
from core.runtime.errors import Cancelled, Refusal, reason
from core.runtime.limits import require_memory
from core.runtime.progress import Progress
from core.storage import schema
from core.storage.schema import check, conforming

MANIFEST = "manifest.json"
# A manifest is mostly distinct names and digests, which shrink to a tenth at best. Padding shrinks
# to less than a two-hundredth.
_MOST_INFLATION, _ANY_MANIFEST = 100, 1 << 24
_QUICK_TO_VERIFY = _IN_MEMORY = 1 << 24
_TOO_LARGE = "Open it on a machine with more, or train with a lower --max-per-class."

Shape = Sequence[int | range]
"""For each axis, its length, or the lengths that it may have."""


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
        noise = kind == "jpeg" or (array.dtype == np.float32 and array.flat[:10_000].all())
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
        head = {"format": schema.FORMAT, "version": schema.VERSION, "sections": self._kinds}
        self._archive.writestr(
            MANIFEST, json.dumps(head | conforming(content, schema.MANIFEST)), zipfile.ZIP_DEFLATED
        )

    def close(self) -> None:
        self._archive.close()


class NewerFormat(Refusal):
    pass


class Archive:
    """A private copy of a project file, whose later sections outlast whatever befalls the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        copy = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115  It lives as the archive does.
        weakref.finalize(self, copy.close)
        try:
            with path.open("rb") as file:
                shutil.copyfileobj(file, copy, 1 << 20)
        except OSError as error:
            raise Refusal(
                f"{path} is not opened, since it cannot be copied to {tempfile.gettempdir()}: "
                f"{reason(error)}. Make room there, or set TMPDIR to another folder."
            ) from error
        self._zip = zipfile.ZipFile(copy)
        self.version = _version_of(self._zip)

    def manifest(self) -> Any:
        if MANIFEST not in self._zip.namelist():
            return None
        member = self._zip.getinfo(MANIFEST)
        most = max(_MOST_INFLATION * member.compress_size, _ANY_MANIFEST)
        check(member.file_size <= most, "the length of the manifest")
        require_memory(8 * member.file_size, f"{self.path} is too large: opening it", _TOO_LARGE)
        with self._zip.open(member) as section:
            return json.loads(section.read(member.file_size))

    def verify_if_small(self) -> None:
        """Damage is better found now than when a section is needed, if looking is quick."""
        if sum(member.file_size for member in self._zip.infolist()) <= _QUICK_TO_VERIFY:
            check(not (damaged := self._zip.testzip()), f"the checksum of {damaged}")

    def declared(self, name: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
        """A section's shape and type, from its first bytes."""
        with self._lock, self._zip.open(f"{name}.npy") as section:
            check(np.lib.format.read_magic(section) == (1, 0), f"the header of {name}")
            shape, _, dtype = np.lib.format.read_array_header_1_0(section)
            size = math.prod(shape) * dtype.itemsize + section.tell()
            check(size == self._zip.getinfo(f"{name}.npy").file_size, f"the length of {name}")
        return shape, dtype

    def read(self, name: str) -> Array:
        with self._lock, self._zip.open(f"{name}.npy") as section:
            if (size := self._zip.getinfo(f"{name}.npy").file_size) > _ANY_MANIFEST:
                require_memory(2 * size, f"{self.path} is too large: opening it", _TOO_LARGE)
            return np.lib.format.read_array(section, allow_pickle=False)


def version_at(path: Path) -> str:
    """A text that changes with a project file's content. Empty if there is no such file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _version_of(archive) if MANIFEST in archive.namelist() else ""
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return ""


def _version_of(archive: zipfile.ZipFile) -> str:
    return digest_of(repr([(m.filename, m.CRC, m.file_size) for m in archive.infolist()]).encode())


@dataclass(frozen=True)
class Reader:
    """A manifest and its sections. A migration makes one of another, without reading the large."""

    archive: Archive
    manifest: dict[str, Any]
    progress: Progress
    sections: Mapping[str, Array | str] = field(default_factory=dict)
    """In place of the archive's own: an array, or the name that the archive has it under."""

    def array(self, name: str, dtype: type, shape: Shape, within: range | None = None) -> Array:
        """A section of this type and shape, finite, and with values `within`."""
        self.progress.report("Opening")
        source = self._checked(name, dtype, shape)
        array = self.archive.read(source) if isinstance(source, str) else source
        if array.size:
            low, high = array.min().item(), array.max().item()
            inside = within is None or (low in within and high in within)
            check(math.isfinite(low + high) and inside, f"the values of {name}")
        return np.require(array, dtype, ["C", "W"])

    def later(self, name: str, dtype: type, shape: Shape) -> Callable[[], Array]:
        """`array`, with its type and shape checked now, and its values read when called."""
        self._checked(name, dtype, shape)
        reader = self.after_opening()

        def read() -> Array:
            with naming_damage(reader.archive.path):
                return reader.array(name, dtype, shape)

        return read

    def after_opening(self) -> "Reader":
        """For the sections that are read later: it reports nothing, and holds no manifest."""
        return replace(self, manifest={}, progress=Progress())

    def ragged(
        self, name: str, dtype: type, n: int | range, longest: int, within: range | None = None
    ) -> list[Array]:
        ends = self.array(f"{name}/ends", np.int64, (n,)).tolist()
        spans = list(zip([0, *ends], ends, strict=False))
        check(all(0 <= end - start <= longest for start, end in spans), f"a length in {name}")
        values = self.array(f"{name}/values", dtype, (ends[-1] if ends else 0,), within)
        return [values[start:end] for start, end in spans]

    def blobs(self, name: str, n: int) -> list[bytes]:
        return [blob.tobytes() for blob in self.ragged(name, np.uint8, n, schema.LARGEST_JPEG)]

    def _checked(self, name: str, dtype: type, shape: Shape) -> Array | str:
        source = self.sections.get(name, name)
        lengths, stored = (
            self.archive.declared(source)
            if isinstance(source, str)
            else (source.shape, source.dtype)
        )
        check(len(lengths) == len(shape), f"the shape of {name}")
        for length, allowed in zip(lengths, shape, strict=True):
            fits = length in allowed if isinstance(allowed, range) else length == allowed
            check(fits, f"the shape of {name}")
        check(stored.kind == np.dtype(dtype).kind and stored.itemsize <= 8, f"the type of {name}")
        return source


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Damage shows as almost any type, from zlib's to a KeyError or a setting's own refusal."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Cancelled) or str(error).startswith(f"{path} is "):
            raise
        raise Refusal(
            f"{path} is damaged: {reason(error).rstrip('.')}. Use another copy, or train again."
        ) from error


def opened(path: Path, progress: Progress) -> Reader:
    """A reader of the file in its own version, or a refusal that says what else it is."""

    def foreign() -> Refusal:
        advice = f"It is {why}" if (why := unread_file(path)) else "Choose a .taxo file"
        return Refusal(f"{path} is not a Taxonomy Explorer project. {advice}.")

    try:
        with path.open("rb") as file:
            beginning = file.read(2)
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {reason(error)}.") from error
    if not beginning:
        raise Refusal(f"{path} is empty. Save the project again.")
    if beginning != b"PK":
        raise foreign()
    with naming_damage(path):
        if not zipfile.is_zipfile(path):
            raise Refusal(f"{path} is truncated: its end is missing. Copy or save it again.")
        archive = Archive(path)
        manifest = archive.manifest()
        if not isinstance(manifest, dict) or manifest.get("format") != schema.FORMAT:
            raise foreign()
        archive.verify_if_small()
        newer = manifest["version"] > schema.VERSION
    if newer:
        raise NewerFormat(
            f"{path} was saved by a newer Taxonomy Explorer, in format {manifest['version']}; "
            f"this one reads up to {schema.VERSION}. Upgrade the program."
        )
    return Reader(archive, manifest, progress)
