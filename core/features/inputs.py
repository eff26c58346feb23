"""From whatever the user hands over to be classified, to vectors or reasons why not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.dataset.decode import Unreadable, decode
from core.dataset.levels import why_blank
from core.dataset.readers.vectors import as_features, finite_rows, holds_vectors, read_vectors
from core.dataset.scales import Scale
from core.dataset.walk import EMPTY, list_images
from core.features.describe import Round, describe
from core.features.encoder import Encoder, File
from core.features.kernels import Kernel, Vectors
from core.runtime.arrays import Array, blocks
from core.runtime.errors import Refusal, reason
from core.runtime.parallel import each, one_blas_thread
from core.runtime.progress import Progress

NEEDS_VECTORS = "this project was trained on vectors, so it classifies an .npz and not images"
NEEDS_IMAGES = "this project was trained on images, so it classifies images and not vectors"
_BATCH = 256

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass(frozen=True)
class Failure:
    """A file that could not be classified."""

    path: str
    error: str

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


class Described(NamedTuple):
    path: str
    vectors: Vectors
    """Of this one image."""


@dataclass(frozen=True)
class Inputs:
    encoders: Sequence[Encoder]
    kernel: Kernel
    scale: Scale | None

    def of_paths(self, sources: Paths, progress: Progress) -> list[Described | Failure]:
        """In the order given. A folder stands for the images under it."""
        return [one for batch, _ in self.in_batches(sources, progress) for one in batch]

    def in_batches(
        self, sources: Paths, progress: Progress, rounds: Sequence[Round] = ()
    ) -> Iterator[tuple[list[Described | Failure], Progress]]:
        """`of_paths`, a part at a time, so that any number of images fits in memory.

        Each comes with a token that counts on from where the part begins.
        With `rounds`, an image gets only the stages that it needs, and zeros for the others.
        """
        items: list[Path | Described | Failure] = []
        for source in map(Path, [sources] if isinstance(sources, str | PathLike) else sources):
            try:
                items += self._expand(source, progress)
            except (Refusal, OSError) as error:
                items.append(Failure(str(source), reason(error)))
        for block in blocks(len(items), _BATCH * (16 if progress.scheduler else 1)):
            progress.check()
            own = progress.after(block.start, len(items))
            yield self._of_items(items[block], own, rounds), own

    def _of_items(
        self,
        items: Sequence[Path | Described | Failure],
        progress: Progress,
        rounds: Sequence[Round],
    ) -> list[Described | Failure]:
        if not (paths := [item for item in items if isinstance(item, Path)]):
            return [item for item in items if not isinstance(item, Path)]
        # A cluster's workers start elsewhere.
        files = [File(path.absolute(), "", self.scale) for path in paths]
        features, failures = describe(files, self.encoders, progress, cached=False, rounds=rounds)
        if scale := self.scale:
            reasons = each(lambda path: why_blank(path, scale), paths, progress.quiet(), "")
            failures |= {row: why for row, why in enumerate(reasons) if why}
        vectors = self.kernel.pack(features)
        described = iter(
            Failure(str(path), failures[row])
            if row in failures
            else Described(str(path), vectors.take(slice(row, row + 1)))
            for row, path in enumerate(paths)
        )
        return [next(described) if isinstance(item, Path) else item for item in items]

    def _expand(self, source: Path, progress: Progress) -> Sequence[Path | Described | Failure]:
        if holds_vectors(source):
            features, _, names = read_vectors(source)
            return self.of_vectors(features, names)
        if not self.encoders:
            raise Refusal(NEEDS_VECTORS)
        if not source.is_dir():
            return [source]
        files, skipped = list_images(source, progress)
        if not files and not skipped:
            raise Refusal(EMPTY)
        lost = [
            Failure(str(source / s.path), s.reason)
            for s in skipped
            if not files or s.reason != EMPTY
        ]
        return [*(source / path for path in files), *lost]

    def of_content(self, name: str, content: bytes, progress: Progress) -> Described | Failure:
        """An image that is in memory, such as one that was pasted."""
        if not self.encoders:
            return Failure(name, NEEDS_VECTORS)
        try:
            pictures = [decode(content, self.scale)]
        except Unreadable as error:
            return Failure(name, str(error))
        if self.scale and (why := why_blank(content, self.scale)):
            return Failure(name, why)
        with one_blas_thread():  # Its other threads would spin on while the answer is drawn.
            features = {e.name: e.encode(pictures, progress) for e in self.encoders}
        return Described(name, self.kernel.pack(features))

    def of_vectors(self, array: Array, names: Sequence[str] = ()) -> list[Described | Failure]:
        if self.encoders:
            raise Refusal(NEEDS_IMAGES)
        features = as_features(np.atleast_2d(array), "The vectors")
        (channel,) = self.kernel.channels
        if features.shape[1] != channel.width:
            raise Refusal(
                f"the project's vectors have {channel.width} numbers and these have "
                f"{features.shape[1]}"
            )
        vectors, finite = self.kernel.pack({channel.name: features}), finite_rows(features)
        return [
            Described(name, vectors.take(slice(row, row + 1)))
            if finite[row]
            else Failure(name, "its vector is not finite")
            for row, name in enumerate(names or [str(row) for row in range(vectors.n)])
        ]
