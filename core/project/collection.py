"""Every item that was found, with its picture and its vector. It needs no classifier."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from core.cascade.kinds import of_best_kind
from core.cascade.samples import Samples, samples_of
from core.dataset.dataset import Dataset
from core.dataset.edits import Revisions
from core.dataset.items import LEFT_OUT, PARTS, Item, identified
from core.dataset.levels import deep_rows
from core.dataset.thumbnails import Thumbnails, thumbnail_from_file
from core.evaluation.tradeoff import Timing
from core.features.describe import describe
from core.features.encoder import Encoder, File
from core.features.kernels import Kernel
from core.features.space import Space
from core.features.store import Features
from core.project import seeking
from core.runtime.arrays import Ints
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import Settings
from core.storage.record import Map


@dataclass
class Layout:
    """Holds the map, once it has been laid out. It may lack the items that were added last."""

    map: Map | None = None


@dataclass(frozen=True, eq=False)
class Collection:
    """Edits and retraining leave it alone. Items outside the split are described on demand.

    What is worked out on demand follows from the items alone, so keeping it changes no answer.
    """

    settings: Settings
    dataset: Dataset
    """As it was found and split."""
    encoders: tuple[Encoder, ...]
    """Empty where the user brought vectors."""
    kernel: Kernel
    """How the vectors are laid out. A classifier scales and weighs it for itself."""
    features: Features
    thumbnails: Thumbnails
    timing: Timing
    layout: Layout = field(default_factory=Layout)
    identity: str = field(default_factory=partial(secrets.token_hex, 16))
    """Shared by all that come of one first scan. Their rows mean the same, as far as they go."""
    spaces: Memo[bytes, Space] = field(default_factory=partial(Memo, size=1))
    """The latest, by its rows. It holds for as long as those mean the same vectors."""
    _described: Memo[None, Ints] = field(default_factory=Memo, init=False)
    derived: Memo[type, object] = field(default_factory=Memo, init=False)
    """What later layers work out from the items alone, by its type."""

    @cached_property
    def revisions(self) -> Revisions:
        return Revisions(self.dataset)

    def with_items(self, items: Sequence[Item], **place: Any) -> "Collection":
        """With its own items as they are now, any more after them, and the `place` of them all."""
        dataset = replace(self.dataset.with_items(identified(items)), **place)
        if len(items) == len(self.dataset.items):
            return replace(self, dataset=dataset)
        features, layout = self.features.copy(), replace(self.layout)
        return replace(self, dataset=dataset, features=features, layout=layout, spaces=Memo(size=1))

    def is_outdated(self, progress: Progress) -> bool:
        """Whether its images must be described again before any new one can join them."""
        return bool(self.unscaled) or any(one.is_outdated(progress) for one in self.encoders)

    @property
    def unscaled(self) -> list[int]:
        """The deep rows of a project from before sets had scales, once its folder is at hand.

        Until then it shows every deep image on a scale of its own, a new one too.
        """
        return self._deep if not self.dataset.scale and self.dataset.root.is_dir() else []

    @cached_property
    def _deep(self) -> list[int]:
        return deep_rows(self.dataset, self.features.rows.tolist())

    def described(self, progress: Progress) -> Ints:
        """The rows of all items that can be read, those past a cap too, once each has a vector."""

        def describe_all() -> Ints:
            read = [row for row, item in enumerate(self.dataset.items) if _is_wanted(item)]
            self.describe(np.array(read, np.int64), progress)
            return np.setdiff1d(self.features.all()[0], self.dataset.missing)

        return self._described.get(None, describe_all, progress)

    def space(self, progress: Progress, rows: Ints | None = None) -> Space:
        """With the neighbour graph that every search shares. Without `rows`, of all items."""
        own = self.described(progress) if rows is None else rows
        return self.spaces.get(
            own.tobytes(),
            lambda: Space(own, self.kernel, self.features.take(own), progress),
            progress,
        )

    def with_bursts(self, dataset: Dataset, rows: Ints, progress: Progress) -> tuple[Item, ...]:
        """The items of a dataset of this collection, with a scene for each of `rows`."""
        by = "+".join(encoder.key for encoder in self.encoders)
        return seeking.with_bursts(dataset, rows, partial(self.space, progress), by, progress)

    def with_scenes(self, dataset: Dataset, progress: Progress) -> "Collection":
        """With the scenes of the items that edits have brought into the split of `dataset`."""
        items = dataset.items
        if not all(items[row].original for row in dataset.used.tolist()):
            items = seeking.with_copies(dataset, self.compared_by, progress)
        rows = np.setdiff1d(dataset.used, dataset.checked)  # A spot check is left out one by one.
        items = self.with_bursts(replace(dataset, items=items), rows, progress)
        return self if items == dataset.items else self.with_items(items)

    @property
    def compared_by(self) -> Thumbnails | Features:
        """What near copies are known by."""
        return self.features if self.dataset.of_vectors else self.thumbnails

    def plain_kernel(self) -> Kernel:
        """For when labels are too few to weigh it by: all channels count alike."""
        rows = np.setdiff1d(self.features.rows, self.dataset.test)
        some = self.features.take(rows[:: len(rows) // 400 + 1])
        count = len(self.kernel.channels)
        return self.kernel.scaled_to(some).weighted(np.full(count, 1 / count))

    def samples(
        self, dataset: Dataset, kernel: Kernel, progress: Progress, was_linear: bool | None = None
    ) -> Samples:
        """Its training images, for the kind of classifier that suits them."""
        vectors = self.features.take(dataset.train)
        samples = samples_of(dataset, kernel, lambda: vectors, self.settings.seed)
        return of_best_kind(samples, len(dataset.test), progress, was_linear)

    def thumbnail(self, row: int) -> bytes:
        """A JPEG; empty if the item has no picture."""
        if (known := self.thumbnails.get(self.dataset, row)) is not None:
            return known
        self.thumbnails.keep(self.dataset, {row: (made := thumbnail_from_file(self.dataset, row))})
        return made

    def many_thumbnails(self, rows: Sequence[int], progress: Progress) -> list[bytes]:
        """Unlike `thumbnail`, it keeps none, and decodes no file that the scan left out."""
        return self.thumbnails.many(self.dataset, rows, progress)

    def describe(self, rows: Ints, progress: Progress) -> dict[int, str]:
        """See that `features` has these rows. Those that cannot be read come back with why."""
        missing = self.features.missing(rows)
        if not len(missing):
            return {}
        files = [File.of(self.dataset, row) for row in missing.tolist()]
        features, failures = describe(files, self.encoders, progress)
        read = np.setdiff1d(np.arange(len(missing)), list(failures))
        self.features.add(missing[read], self.kernel.pack(features).take(read))
        return {int(missing[place]): why for place, why in failures.items()}

    def sources(self) -> Iterator[Path]:
        yield from self.dataset.files()
        if (model := Path(self.settings.model).expanduser()).is_dir():
            yield from (*model.iterdir(), *model.glob("*/*"))


def _is_wanted(item: Item) -> bool:
    return not item.missing and item.part != PARTS[LEFT_OUT]
