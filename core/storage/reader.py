"""A project out of its file, trusting nothing in it."""

from contextlib import suppress
from dataclasses import fields, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from core.dataset.annotations import Annotations
from core.dataset.dataset import NO_LABEL, Dataset
from core.dataset.edits import Edit, Revision
from core.dataset.items import PARTS, Box, Item
from core.dataset.mending import without_notes
from core.dataset.scales import Scale
from core.dataset.thumbnails import Thumbnails
from core.dataset.walk import Skipped
from core.evaluation.tradeoff import Timing
from core.features.bag import MAX_WORDS
from core.features.describe import ENCODERS
from core.features.encoder import Encoder, kernel_of
from core.features.kernels import Channel, Kernel, Vectors
from core.features.store import Features
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Settings
from core.storage import schema
from core.storage.classifier import read_classifier
from core.storage.container import Reader, naming_damage, opened
from core.storage.migrations import migrated
from core.storage.places import revealed
from core.storage.record import Map, Record
from core.storage.schema import THUMBNAILS_A_PAGE, check, conforming


def read_project(path: Path, progress: Progress) -> Record:
    """Features and thumbnails are only looked over: they are read when they are first needed."""
    stored = opened(path, progress)
    with naming_damage(path):
        reader = migrated(stored)
        reader = replace(
            reader, manifest=revealed(conforming(reader.manifest, schema.MANIFEST), path)
        )
        manifest = reader.manifest
        settings, covers = Settings(**manifest["settings"]), manifest["covers"]
        encoders = tuple(_encoder(reader, e).restored(settings) for e in manifest["encoders"])
        kernel, found = _kernel(manifest["channels"], encoders), _found(reader, not encoders)
        features, dataset = _features(reader, kernel, found), _labelled(reader, "edited", found)
        edits, applied = (tuple(Edit(**e) for e in manifest[key]) for key in ("edits", "applied"))
        if edits not in ((), applied):
            Revision(found, edits)
        if applied:
            dataset = Revision(found, applied).marked(dataset)
        annotations = Annotations(
            {node["classes"]: node["name"] for node in manifest["names"]},
            dict(zip(covers, map(without_notes, reader.blobs("covers", len(covers))), strict=True)),
            edits,
            manifest["groups"],
        )
        trained, timing = (
            None,
            Timing(manifest["seconds_to_describe"], manifest["seconds_by_channel"]),
        )
        if listed := manifest["classifier"]:
            weighted = _kernel(listed["channels"], encoders)
            check(weighted.channels[0].width == kernel.channels[0].width, "the kernel")
            check(
                not dataset.why_unavailable() and not len(features.missing(dataset.used)),
                "the split",
            )
            trained = read_classifier(
                reader, found, dataset, features, weighted, settings.seed, timing
            )
        return Record(
            manifest["identity"],
            settings,
            found,
            encoders,
            kernel,
            features,
            _thumbnails(reader.after_opening(), len(found.items)),
            timing,
            annotations,
            applied,
            dataset,
            trained,
            manifest["senses"],
            _map(reader, features) if manifest["has_map"] else None,
            stored.archive.version,
        )


def _encoder(reader: Reader, listed: dict[str, Any]) -> Encoder:
    kind = ENCODERS[listed["name"]]
    check(listed["version"] == kind.version, f"the version of {kind.name}")
    own = schema.ENCODER_FIELDS.get(kind.name, schema.BACKBONE)
    values = conforming(listed["fields"], own, kind.name)
    if any(field.name == "vocabulary" for field in fields(kind)):
        shape = range(1, MAX_WORDS + 1), range(129, 258, 128)
        values["vocabulary"] = reader.array(f"encoders/{kind.name}", np.float32, shape)
    return kind(**values)


def _kernel(listed: tuple[dict[str, Any], ...], encoders: tuple[Encoder, ...]) -> Kernel:
    channels = tuple(Channel(**channel) for channel in listed)
    shapes = [(channel.name, channel.metric, channel.width) for channel in channels]
    plain = kernel_of(encoders)
    own = (*plain.channels, *plain.glances)
    expected = [(channel.name, channel.metric, channel.width) for channel in own]
    check(shapes == (expected or [("vectors", "euclidean", shapes[0][2])]), "the kernel")
    check(all(c.scale > 0 and 0 <= c.weight <= 1 for c in channels), "the kernel")
    if not encoders:
        return Kernel(channels)
    channels = tuple(replace(c, work=its.work) for c, its in zip(channels, own, strict=True))
    return Kernel(channels[: len(plain.channels)], channels[len(plain.channels) :])


def _found(reader: Reader, of_vectors: bool) -> Dataset:
    manifest, listed = reader.manifest, reader.manifest["items"]
    n = len(listed["ids"])
    check(n and len(set(listed["ids"])) == n, "the list of items")
    empty = Dataset(
        Path(manifest["root"]),
        (),
        (),
        {},
        np.zeros(n, np.int64),
        np.zeros(n, np.int64),
        of_vectors,
        bool(manifest["given_split"]),
        notes=manifest["notes"],
        source="vectors" if of_vectors else manifest["source"],
        label_files=manifest["label_files"],
        metadata_files=manifest["metadata_files"],
        fingerprint=manifest["fingerprint"],
        plain=bool(manifest["plain_split"]),
        split_by=manifest["settings"]["split_by"],
        scale=manifest["scale"] and Scale(**manifest["scale"]),
    )
    check(not empty.scale or empty.scale.black < empty.scale.white, "the scale")
    found = _labelled(reader, "found", empty)
    given = reader.array("items/given_parts", np.int64, (n,), range(len(PARTS))).tolist()
    boxes = reader.array("items/boxes", np.float64, (n, 4)).tolist()
    columns = (
        listed["paths"],
        listed["digests"],
        map(found.label_of, range(n)),
        (PARTS[part] for part in given),
        (Box(*box) if box[2] > 0 else None for box in boxes),
        listed["scenes"],
        listed["ids"],
        _metadata(manifest["metadata"], n),
        reader.array("items/stamps", np.int64, (n,)).tolist(),
        *(
            map(bool, reader.array(f"items/{flag}", np.int64, (n,), range(2)).tolist())
            for flag in ("added", "missing")
        ),
        listed["pictured"],
        listed["originals"],
        (schema.DEEP[one] for one in reader.array("items/deep", np.int64, (n,), range(3)).tolist()),
    )
    return replace(found, items=tuple(map(Item._make, zip(*columns, strict=True))))


def _metadata(columns: dict[str, tuple[str, ...]], n: int) -> list[tuple[tuple[str, str], ...]]:
    rows = zip(*columns.values(), strict=True) if columns else [()] * n
    return [tuple(pair for pair in zip(columns, row, strict=True) if pair[1]) for row in rows]


def _labelled(reader: Reader, name: str, before: Dataset) -> Dataset:
    """The same items with the labels and parts that are stored under `name`."""
    listed, n = reader.manifest[name], len(before.labels)
    names = listed["names"]
    dataset = replace(
        before,
        names=names,
        groups=listed["groups"],
        labels=reader.array(f"{name}/labels", np.int64, (n,), range(NO_LABEL, len(names))),
        parts=reader.array(f"{name}/parts", np.int64, (n,), range(len(PARTS))),
        remarks=(*before.remarks, *(Skipped(**skipped) for skipped in listed["skipped"])),
    )
    classes = list(range(len(dataset.classes)))
    check(len(set(names)) == len(names), "the list of classes")
    for rows in (dataset.train, dataset.used):
        check(np.unique(dataset.labels[rows]).tolist() == classes, "the split")
    return dataset


def _features(reader: Reader, kernel: Kernel, found: Dataset) -> Features:
    n = len(found.items)
    rows = reader.array("features/rows", np.int64, (range(n + 1),), range(n))
    check((np.diff(rows) > 0).all(), "the order of the features")
    lacking = np.setdiff1d(np.arange(n), [*rows, *found.missing]) if found.of_vectors else ()
    check(not len(lacking), "the number of vectors")
    counted, real = kernel.widths
    counts = reader.later("features/counts", np.uint16, (len(rows), counted))
    reals = reader.later("features/reals", np.float32, (len(rows), real))
    return Features(rows, lambda: Vectors(counts(), reals()))


def _map(reader: Reader, features: Features) -> Map:
    rows = reader.array("map/rows", np.int64, (range(1, len(features.rows) + 1),))
    check((np.diff(rows) > 0).all() and not len(features.missing(rows)), "the rows of the map")
    return Map(rows, reader.array("map/positions", np.float32, (len(rows), 2)))


def _thumbnails(reader: Reader, n: int) -> Thumbnails:
    """Read a page at a time, of which the latest are kept."""
    pages = lru_cache(maxsize=512)(partial(_page, reader, n))

    def stored(row: int) -> bytes:
        page, place = divmod(int(row), THUMBNAILS_A_PAGE)
        return pages(page)[place] if row < n else b""

    return Thumbnails(stored)


def _page(reader: Reader, n: int, page: int) -> list[bytes]:
    """A damaged page counts as empty, so its pictures are made again from their files."""
    count = min(n - page * THUMBNAILS_A_PAGE, THUMBNAILS_A_PAGE)
    with suppress(Refusal), naming_damage(reader.archive.path):
        return [without_notes(jpeg) for jpeg in reader.blobs(f"thumbnails/{page}", count)]
    return [b""] * count
