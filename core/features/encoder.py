"""What every representation is, once it has been fitted."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
from PIL import Image

from core.dataset.dataset import Dataset
from core.dataset.decode import Unreadable, decode
from core.dataset.items import Box, content_key
from core.dataset.scales import Scale, scaled_key
from core.features.kernels import Channel, Kernel
from core.runtime.arrays import Array, Floats
from core.runtime.cache import Cache, from_bytes, to_bytes
from core.runtime.errors import Refusal
from core.runtime.parallel import each
from core.runtime.progress import Progress
from core.settings import Settings


class File(NamedTuple):
    """An image on disk or a part of one, and the hash of its content if that is known."""

    path: Path
    digest: str
    scale: Scale | None
    box: Box | None = None

    @classmethod
    def of(cls, dataset: Dataset, row: int) -> "File":
        item = dataset.items[row]
        return cls(dataset.file(row), item.digest, dataset.scale_of(row), item.box)

    @property
    def content(self) -> str:
        return scaled_key(content_key(self.digest, self.box), self.scale)


@dataclass(frozen=True, eq=False)
class Encoder(ABC):
    """Turns pictures into vectors. Its fields are all there is to it: they are saved and hashed."""

    name: ClassVar[str]
    metric: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when the vectors change, so that the cache does not serve old ones."""
    is_glance: ClassVar[bool] = False
    """Whether it serves only as a first stage, and is no part of the full description."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Sequence[File], settings: Settings, progress: Progress) -> Self:
        """Learn what the representation needs, from training images alone."""

    @classmethod
    def shipped_for(cls, files: Sequence[File], settings: Settings) -> Self | None:
        """In place of `fit`, where the vectors of all these files came with the program."""
        return None

    @classmethod
    def most_bytes(cls, settings: Settings) -> int:
        """Roughly the size of a vector, known before any work is done."""
        return 4_096

    @classmethod
    def work(cls) -> float:
        """What an image costs, in a unit that no machine changes. With 0 it is not a stage."""
        return 0.0

    def restored(self, settings: Settings) -> Self:
        """This encoder as it was read from a project with these settings, ready for use."""
        return self

    def prepare(self, progress: Progress) -> None:  # noqa: B027
        """Load what `encode` would load on its first call, where that can be reported."""

    def is_outdated(self, progress: Progress) -> bool:
        """Whether the vectors that it once gave cannot be compared with any that it gives now."""
        return False

    def is_at_hand(self) -> bool:
        """Whether `is_outdated` can tell without a download."""
        return True

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def encode(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        """Shape (len(pictures), width)."""

    @property
    def channel(self) -> Channel:
        return Channel(self.name, self.metric, self.width, work=self.work())

    @cached_property
    def key(self) -> str:
        values = [getattr(self, field.name) for field in fields(self)]
        return f"{self.name}-{self.version}-{_hash(*values)}"


def kernel_of(encoders: Sequence[Encoder]) -> Kernel:
    """How their vectors are laid out."""
    full, glances = (
        tuple(encoder.channel for encoder in encoders if encoder.is_glance == wanted)
        for wanted in (False, True)
    )
    return Kernel(full, glances)


def learn_vocabulary(
    recipe: tuple[object, ...],
    files: Sequence[File],
    descriptors_of: Callable[[Image.Image], Floats],
    cluster: Callable[[Floats], Floats],
    progress: Progress,
) -> Floats:
    """`cluster` the descriptors of `files`, unless the cache has the result of this `recipe`."""
    digest = _hash(*recipe, *(file.content for file in files))

    def sample(file: File) -> Floats | None:
        with suppress(Unreadable):  # It is reported when the images are described.
            return descriptors_of(decode(file.path, file.scale, box=file.box))
        return None

    with Cache() as cache:
        if known := cache.get("vocabulary", [digest]):
            return from_bytes(known[digest])
        samples = each(sample, files, progress, "Sampling descriptors")
        found = [descriptors for descriptors in samples if descriptors is not None]
        if not found:
            raise Refusal(f"The training images in {files[0].path.parent} can no longer be read.")
        vocabulary = cluster(np.concatenate(found))
        cache.put("vocabulary", {digest: to_bytes(vocabulary)})
    return vocabulary


def some_of(files: Sequence[File], count: int) -> list[File]:
    """A random sample that stays the same when other files come and go."""
    return sorted(files, key=lambda file: file.content)[:count]


def _hash(*values: object) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()[:24]
