"""Every item that was found, with its picture and its vector. It needs no classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from core.cascade.samples import Samples
from core.dataset.dataset import Dataset
from core.dataset.thumbnails import thumbnail_from_file, thumbnails_of
from core.evaluation.tradeoff import Timing
from core.features.describe import describe
from core.features.encoder import Encoder, File
from core.features.kernels import Kernel
from core.features.space import Space
from core.features.store import Features
from core.runtime.arrays import Ints
from core.runtime.errors import Refusal
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import Settings
from core.storage.record import Map, Thumbnails


@dataclass
class Layout:
    """Holds the map, once it has been laid out. It may lack the items that were added last."""

    map: Map | None = None


@dataclass(frozen=True, eq=False)
class Collection:
    """Edits and retraining leave it alone. Items outside the split are described on demand."""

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
    _described: Memo[None, Ints] = field(default_factory=Memo, init=False)
    _space: Memo[None, Space] = field(default_factory=Memo, init=False)
    derived: Memo[type, object] = field(default_factory=Memo, init=False)
    """What later layers work out from the items alone, by its type."""

    def described(self, progress: Progress) -> Ints:
        """The rows of all items that can be read, those past a cap too, once each has a vector."""

        def describe_all() -> Ints:
            read = [row for row, item in enumerate(self.dataset.items) if item.digest]
            self.describe(np.array(read, np.int64), progress)
            return self.features.all()[0]

        return self._described.get(None, describe_all, progress)

    def space(self, progress: Progress) -> Space:
        def place() -> Space:
            rows = self.described(progress)
            return Space(rows, self.kernel, self.features.take(rows), progress)

        return self._space.get(None, place, progress)

    def plain_kernel(self) -> Kernel:
        """For when labels are too few to weigh it by: all channels count alike."""
        rows = np.setdiff1d(self.features.rows, self.dataset.test)
        some = self.features.take(rows[:: len(rows) // 400 + 1])
        count = len(self.kernel.channels)
        return self.kernel.scaled_to(some).weighted(np.full(count, 1 / count))

    def samples(self, dataset: Dataset, kernel: Kernel) -> Samples:
        vectors, labels = self.features.take(dataset.train), dataset.labels[dataset.train]
        return Samples(
            kernel,
            lambda: vectors,
            labels,
            self.settings.seed,
            parents=dataset.parents,
            scenes=dataset.training_scenes,
        )

    def thumbnail(self, row: int) -> bytes:
        """A JPEG; empty if the item has no picture."""
        if (known := self.thumbnails.get(row)) is None:
            known = self.thumbnails[row] = thumbnail_from_file(self.dataset, row)
        return known

    def many_thumbnails(self, rows: Sequence[int], progress: Progress) -> list[bytes]:
        """Unlike `thumbnail`, it keeps none, and reads no file that the scan did not read."""
        known = {row: self.thumbnails.get(row) for row in rows}
        wanted = [row for row in rows if known[row] is None and self.dataset.items[row].digest]
        made = thumbnails_of(self.dataset, wanted, progress) if wanted else {}
        return [known[row] or made.get(row, b"") for row in rows]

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

    def moved_to(self, root: Path) -> "Collection":
        moved = replace(self.dataset, root=root.absolute())
        some = range(0, len(moved.items), len(moved.items) // 50 + 1)
        if 2 * sum(moved.file(row).is_file() for row in some) < len(some):
            raise Refusal(f"{root} does not hold this project's images, such as {moved.paths[0]}.")
        return replace(self, dataset=moved)
