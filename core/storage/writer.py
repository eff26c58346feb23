"""A project into its file. `schema.py` and `docs/projects.md` describe the format."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.items import PARTS
from core.dataset.metadata import given_columns
from core.features.encoder import Encoder
from core.runtime.arrays import blocks
from core.runtime.atomic import Guard, replacing
from core.runtime.progress import Progress
from core.storage import schema
from core.storage.classifier import complete, listed_channels, write_classifier
from core.storage.container import Writer
from core.storage.places import concealed
from core.storage.record import Record
from core.storage.schema import THUMBNAILS_A_PAGE, fields_of

_PAGES_AT_ONCE = 32


def write_project(
    record: Record,
    thumbnails: Callable[[Sequence[int], Progress], list[bytes]],
    path: Path,
    progress: Progress,
    guard: Guard,
) -> None:
    """`thumbnails` gives those of some rows, so that they need never all be in memory."""
    if record.trained:
        complete(record.trained, progress)
    found, annotations = record.found, record.annotations
    with replacing(path, guard) as file, closing(Writer(file, progress)) as writer:
        rows, vectors = record.features.all()
        writer.array("features/rows", "rows", rows)
        writer.array("features/counts", "features", vectors.counts)
        writer.array("features/reals", "features", vectors.reals)
        for block in blocks(len(found.items), _PAGES_AT_ONCE * THUMBNAILS_A_PAGE):
            pictures = thumbnails(range(block.start, block.stop), progress.quiet())
            for part in blocks(len(pictures), THUMBNAILS_A_PAGE):
                page = (block.start + part.start) // THUMBNAILS_A_PAGE
                writer.blobs(f"thumbnails/{page}", "jpeg", pictures[part])
        writer.blobs("covers", "jpeg", list(annotations.covers.values()))
        if record.map:
            writer.array("map/rows", "rows", record.map.rows)
            writer.array("map/positions", "positions", record.map.positions)
        manifest = {
            "identity": record.identity,
            "settings": fields_of(record.settings, schema.SETTINGS),
            "root": str(found.root),
            "source": found.source,
            "label_files": found.label_files,
            "metadata_files": found.metadata_files,
            "given_split": found.given_split,
            "plain_split": found.plain,
            "scale": found.scale and found.scale._asdict(),
            "notes": found.notes,
            "fingerprint": found.fingerprint,
            "metadata": given_columns(found.items),
            "items": _items(writer, found),
            "found": _labelling(writer, "found", found, 0),
            "edited": _labelling(writer, "edited", record.dataset, len(found.remarks)),
            "encoders": [_encoder(writer, encoder) for encoder in record.encoders],
            "channels": listed_channels(record.kernel),
            "seconds_to_describe": record.timing.whole,
            "seconds_by_channel": dict(record.timing.channels),
            "names": [{"classes": c, "name": name} for c, name in annotations.names.items()],
            "groups": annotations.groups,
            "covers": list(annotations.covers),
            "edits": [fields_of(edit, schema.EDIT) for edit in annotations.edits],
            "applied": [fields_of(edit, schema.EDIT) for edit in record.applied],
            "classifier": record.trained and write_classifier(writer, record.trained, progress),
            "senses": dict(record.senses),
            "has_map": record.map is not None,
        }
        writer.manifest(concealed(manifest, path))


def _items(writer: Writer, found: Dataset) -> dict[str, Any]:
    items = found.items
    writer.array("items/given_parts", "split", np.array([PARTS.index(i.part) for i in items]))
    writer.array("items/boxes", "boxes", np.array([i.box or (0, 0, 0, 0) for i in items], float))
    for name, field in (("stamps", "stamp"), ("added", "added"), ("missing", "missing")):
        writer.array(f"items/{name}", name, np.array([getattr(i, field) for i in items], np.int64))
    writer.array("items/deep", "deep", np.array([schema.DEEP.index(i.deep) for i in items]))
    return {
        "ids": [item.id for item in items],
        "paths": found.paths,
        "digests": [item.digest for item in items],
        "scenes": [item.scene for item in items],
        "originals": [item.original for item in items],
        "pictured": [item.pictured for item in items],
    }


def _labelling(writer: Writer, name: str, dataset: Dataset, told: int) -> dict[str, Any]:
    """The first `told` of its remarks have been written already."""
    writer.array(f"{name}/labels", "labels", dataset.labels)
    writer.array(f"{name}/parts", "split", dataset.parts)
    skipped = [fields_of(one, schema.SKIPPED) for one in dataset.remarks[told:]]
    return {"names": dataset.names, "groups": dict(dataset.groups), "skipped": skipped}


def _encoder(writer: Writer, encoder: Encoder) -> dict[str, Any]:
    if hasattr(encoder, "vocabulary"):
        writer.array(f"encoders/{encoder.name}", "vocabulary", encoder.vocabulary)
    fields = fields_of(encoder, schema.ENCODER_FIELDS.get(encoder.name, schema.BACKBONE))
    return {"name": encoder.name, "version": encoder.version, "fields": fields}
