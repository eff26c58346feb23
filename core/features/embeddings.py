"""What the backbones share: a pretrained network, on the whole picture."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from PIL import Image

from core.features.encoder import Encoder, File
from core.features.networks import published
from core.runtime.arrays import Array
from core.runtime.cache import is_shipped
from core.runtime.errors import Refusal
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import DEFAULT_MODEL, Settings

if TYPE_CHECKING:
    from core.features.networks.graph import Graph
    from core.features.networks.session import Session
    from core.features.networks.transformers import Checkpoint

_sessions: "Memo[str, Session]" = Memo(size=4)


def given_folder(settings: Settings) -> Path | None:
    """What `--model` names, if it is a folder."""
    with suppress(OSError, RuntimeError):  # No such user's home, or no such name at all.
        if settings.model and (folder := Path(settings.model).expanduser()).is_dir():
            return folder.resolve()
    return None


@dataclass(frozen=True, eq=False)
class Embedding(Encoder):
    """The picture is squeezed to a square, so that nothing at its edges is lost."""

    metric, version = "euclidean", 2
    part_of: ClassVar[tuple[str, ...]]
    """The representations that use it."""
    model: ClassVar[published.Published]
    published_width: ClassVar[int]
    published_patch: ClassVar[int]
    published_dimensions = 768
    """As wide as SigLIP, and as two of DINOv2's tokens."""
    side: ClassVar[int]
    mean: ClassVar[tuple[float, float, float]]
    deviation: ClassVar[tuple[float, float, float]]

    revision: str
    dimensions: int
    int8: bool = True
    """Or else float32. It is chosen once, in `fit`, and then holds on any machine."""

    @classmethod
    def fit(cls, training: Sequence[File], settings: Settings, progress: Progress) -> Self:
        from core.features.networks.session import checkpoint_in

        given = given_folder(settings)
        # Whoever names a folder for these features does not want a download.
        downloads = settings.model == DEFAULT_MODEL or "pretrained" in settings.representations
        folder = (published.fetch if downloads else published.find)(cls.model, progress, given)
        if not folder:
            raise Refusal(
                f"{settings.model} is not a folder that holds {published.contents(cls.model)}. "
                "Give --model such a folder, or leave it out to download the model."
            )
        with checkpoint_in(folder, progress) as checkpoint:
            return replace(cls.as_fitted(), dimensions=cls.dimensions_of(checkpoint))._in(folder)

    @classmethod
    def as_fitted(cls) -> Self:
        """What `fit` gives on this machine, with no look at the model's files."""
        from core.features.networks.device import gpu

        return replace(cls.as_published(), int8=not gpu())  # A GPU has no use for these integers.

    @classmethod
    def as_published(cls) -> Self:
        """What `fit` gives where there is no GPU, and what made the shipped vectors."""
        return cls(cls.model.revision, cls.published_dimensions)

    @classmethod
    def shipped_for(cls, files: Sequence[File], settings: Settings) -> Self | None:
        encoder = cls.as_published().restored(settings)
        return encoder if is_shipped(encoder.key, (file.content for file in files)) else None

    @classmethod
    def work(cls) -> float:
        """A transformer's time goes with its tokens, and with the square of its width."""
        return float((cls.side // cls.published_patch * cls.published_width) ** 2)

    @classmethod
    def most_bytes(cls, settings: Settings) -> int:
        return 4 * cls.published_dimensions

    @classmethod
    @abstractmethod
    def dimensions_of(cls, checkpoint: "Checkpoint") -> int: ...

    @abstractmethod
    def pooled(self, graph: "Graph", pixels: str, checkpoint: "Checkpoint") -> str:
        """From normalised pixels to the embedding."""

    @property
    def width(self) -> int:
        return self.dimensions

    def restored(self, settings: Settings) -> Self:
        return self._in(given_folder(settings))

    def _in(self, folder: Path | None) -> Self:
        """Where to look first. It travels to a cluster's workers, but is not saved or hashed."""
        vars(self)["_first_place"] = folder
        return self

    def folder(self, progress: Progress) -> Path:
        """The model's files. Only `fit` ever downloads them."""
        if self.revision != self.model.revision:
            raise Refusal(f"This project used another revision of {self.model.title}. Train again.")
        return published.folder_of(self.model, progress, vars(self).get("_first_place"))

    def prepare(self, progress: Progress) -> None:
        self._session(progress)

    def _session(self, progress: Progress) -> "Session":
        return _sessions.get(self.key, partial(self._load, progress), progress)

    def encode(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        session = self._session(progress)
        vectors = []
        for picture in pictures:
            progress.check()
            square = picture.resize((self.side, self.side), Image.Resampling.BICUBIC)
            vectors.append(session(np.asarray(square, np.float32)))
        return np.array(vectors)

    def add_to(self, graph: "Graph", square: str, progress: Progress) -> str:
        """From floats up to 255, shape (side, side, 3), to a vector of length 1.

        The graph takes this encoder's precision, since what follows was fitted to its vectors.
        """
        from core.features.networks.session import checkpoint_in

        graph.int8 = self.int8
        row = np.full((self.side, 3), 255)  # Broadcasting three values at a time is far slower.
        pixels = graph.op("Div", graph.op("Sub", square, row * self.mean), row * self.deviation)
        folder = self.folder(progress)
        progress.report(f"Loading {self.model.title}")
        with checkpoint_in(folder, progress) as checkpoint:
            return graph.unit(self.pooled(graph, pixels, checkpoint))

    def _load(self, progress: Progress) -> "Session":
        from core.features.networks.graph import Graph, floats
        from core.features.networks.session import Session

        graph = Graph()
        result = self.add_to(graph, "square", progress)
        return Session(graph, floats("square", self.side, self.side, 3), result)
