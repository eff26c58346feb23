"""A project as plain parts: what the writer takes, and the reader gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from core.dataset.annotations import Annotations
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit
from core.evaluation.classifier import Classifier
from core.evaluation.tradeoff import Timing
from core.features.encoder import Encoder
from core.features.kernels import Kernel
from core.features.store import Features
from core.runtime.arrays import Floats, Ints
from core.settings import Choice, Settings


class Thumbnails(Protocol):
    """JPEGs by row, as a dictionary holds them. Those of a file are read as they are asked for."""

    def get(self, row: int, /) -> bytes | None: ...

    def __setitem__(self, row: int, jpeg: bytes, /) -> None: ...


class Map(NamedTuple):
    rows: Ints
    """Rising."""
    positions: Floats
    """Shape (len(rows), 2)."""


@dataclass(frozen=True)
class Trained:
    classifier: Classifier
    choice: Choice
    burst_share: float | None
    unedited_labels: Ints | None


@dataclass(frozen=True)
class Record:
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
    trained: Trained | None
    senses: Mapping[str, int]
    """By class: the offset in WordNet 3.0 of what its name means, or 0."""
    map: Map | None = None
