"""A project as plain parts: what the writer takes, and the reader gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from core.dataset.annotations import Annotations
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit
from core.dataset.thumbnails import Thumbnails
from core.evaluation.classifier import Classifier
from core.evaluation.tradeoff import Timing
from core.features.encoder import Encoder
from core.features.kernels import Kernel
from core.features.store import Features
from core.runtime.arrays import Floats, Ints
from core.settings import Choice, Settings


class Map(NamedTuple):
    rows: Ints
    """Rising."""
    positions: Floats
    """Shape (len(rows), 2)."""


@dataclass(frozen=True)
class ClassifierRecord:
    classifier: Classifier
    choice: Choice
    unedited_labels: Ints | None


@dataclass(frozen=True)
class Record:
    identity: str
    settings: Settings
    found: Dataset
    encoders: tuple[Encoder, ...]
    kernel: Kernel
    features: Features
    thumbnails: Thumbnails
    timing: Timing
    annotations: Annotations
    applied: tuple[Edit, ...]
    dataset: Dataset
    """Stored, and not worked out from `applied`, so that no change to edits can break a file."""
    trained: ClassifierRecord | None
    senses: Mapping[str, int]
    """By class: the offset in WordNet 3.0 of what its name means, or 0."""
    map: Map | None = None
    version: str = ""
    """Of the file that it was read from."""
