"""Feature vectors of the user's own, from an `.npz` file."""

import os
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path

import numpy as np

from core.dataset.items import PARTS, UNLABELLED, Item, digest_of, identified
from core.dataset.names import clean
from core.dataset.readers.reading import Folder, Reading
from core.dataset.readers.sources import label_file
from core.dataset.readers.tables import read_table
from core.dataset.scan import Scan
from core.dataset.stamps import digest_at, fingerprint, stamp_of
from core.dataset.walk import Skipped
from core.runtime.arrays import Array, Floats
from core.runtime.errors import Refusal, reason
from core.runtime.limits import MAX_CLASSES
from core.runtime.parallel import each
from core.runtime.progress import Progress
from core.settings import Settings


def holds_vectors(path: Path) -> bool:
    return path.suffix.lower() == ".npz" and not path.is_dir()


def has_labels(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "labels.npy" in archive.namelist()
    return False


def read_vectors(path: Path) -> tuple[Floats, list[str] | None, list[str]]:
    """The file's `features`, its `labels` if it has any, and a name for each row."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = {
                key: archive[key] for key in ("features", "labels", "paths") if key in archive
            }
    except Exception as error:  # NumPy, zipfile and zlib each have their own.
        if "Object arrays" in str(error):
            raise Refusal(
                f"{path} holds Python objects, which are never loaded. Save labels and paths as "
                "strings: np.array(labels, dtype=str)."
            ) from error
        why = (
            reason(error) if isinstance(error, OSError | MemoryError) else "it is not a whole .npz"
        )
        raise Refusal(f"{path} cannot be read: {why}.") from error
    if "features" not in arrays:
        raise Refusal(f"{path} has no array called features. Save it with np.savez(features=…).")
    features = as_features(arrays["features"], f"The features in {path}")
    texts = {}
    for key in arrays.keys() - {"features"}:
        if arrays[key].shape != (len(features),):
            raise Refusal(
                f"{path} has {len(features)} vectors, but its {key} have shape {arrays[key].shape}."
            )
        values = arrays[key].tolist()
        texts[key] = [
            v.decode(errors="surrogateescape") if isinstance(v, bytes) else str(v) for v in values
        ]
    names = texts.get("paths") or [f"{path.name}[{row}]" for row in range(len(features))]
    return features, texts.get("labels"), names


def as_features(array: Array, what: str) -> Floats:
    """A table of numbers as float32, or a refusal that begins with `what`."""
    if array.ndim != 2 or array.dtype.kind not in "fiub" or not array.size:
        raise Refusal(f"{what} must be numbers of shape (n, d), not {array.dtype} {array.shape}.")
    with np.errstate(over="ignore"):
        return np.require(array, np.float32, ["C", "W"])


def finite_rows(features: Floats) -> Array:
    """The rows that can be compared: without NaN, and small enough to be squared."""
    largest = np.maximum(features.max(axis=1), -features.min(axis=1))
    return np.asarray(largest < 1e15)


def scan_vectors(
    path: Path, settings: Settings, progress: Progress, known: Sequence[Item] = ()
) -> Scan:
    stamps = {path.name: stamp_of(path)}
    features, labels, names = read_vectors(path)
    rows = zip(names, features, strict=True)
    items = identified([Item(name, digest_of(row.tobytes()), None) for name, row in rows])
    items, ids = _with_images(path.parent, items, known, progress), [item.id for item in items]
    if settings.labels == "none":
        reading = Reading("vectors")
    elif settings.labels in (None, "names", "folders"):
        if labels is None:
            raise Refusal(f"{path} has no array called labels. Save it with np.savez(labels=…).")
        reading = _own_labels(ids, labels)
    else:
        table = label_file(path.parent, str(settings.labels))
        reading = read_table(Folder(path.parent, ids, (), settings, progress), table.as_posix())
    by_id = {item.path: item for item in reading.items if item.label or item.part != "train"}
    parents = {i.label: reading.parents.get(i.label, ()) for i in by_id.values() if i.label}
    if len(parents) > MAX_CLASSES:
        raise Refusal(f"{path} has {len(parents):,} classes and the limit is {MAX_CLASSES:,}.")
    finite, blank = finite_rows(features), Item("", "", None, PARTS[UNLABELLED])
    skipped = (Skipped(names[row], "its vector is not finite") for row in np.flatnonzero(~finite))
    by_id = {path: blank._replace(metadata=own) for path, own in reading.metadata.items()} | by_id
    pairs = ((item, by_id.get(item.id, blank)) for item in compress(items, finite))
    return Scan(
        path.absolute(),
        tuple(
            item._replace(label=told.label, part=told.part, metadata=told.metadata)
            for item, told in pairs
        ),
        parents,
        (*skipped, *reading.skipped),
        features[finite],
        source="vectors",
        label_files=tuple(reading.files),
        fingerprint=fingerprint(stamps, (path.parent / own for own in reading.files)),
    ).narrowed(settings)


def _with_images(
    folder: Path, items: Sequence[Item], known: Sequence[Item], progress: Progress
) -> tuple[Item, ...]:
    """While a vector and its path are as they were, it stands for the image that was there then."""
    seen = {(item.path, item.digest): item for item in known if item.pictured}
    if not seen and not any(os.path.isfile(folder / item.path) for item in items[:20]):  # noqa: PTH113  It never raises.
        return tuple(items)

    def pictured(item: Item) -> Item:
        if old := seen.get((item.path, item.digest)):
            return item._replace(stamp=old.stamp, pictured=old.pictured)
        file = folder / item.path
        return item._replace(stamp=stamp_of(file), pictured=digest_at(file))

    return tuple(each(pictured, items, progress, "Reading images"))


def _own_labels(ids: Sequence[str], labels: Sequence[str]) -> Reading:
    """Slashes in a label give the groups above it."""
    reading = Reading("vectors")
    for name, label in zip(ids, map(clean, labels), strict=True):
        if label in ("", "nan", "NaN"):
            reading.report(name, "unlabelled: its label is NaN or empty")
        else:
            reading.items.append(Item(name, "", label))
            reading.parents[label] = tuple(label.split("/")[:-1])
    return reading
