"""A small JPEG of every item, so that a project can be explored after its folder has gone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from PIL import Image

from core.dataset.dataset import Dataset
from core.dataset.decode import (
    THUMBNAIL_SIDE,
    Photo,
    Unreadable,
    capture_time,
    decode,
    has_deep_samples,
    thumbnail,
)
from core.dataset.items import LEFT_OUT, PARTS, Item, digest_of
from core.dataset.levels import measured_span
from core.dataset.metadata import CAPTURE_TIME, with_cells
from core.dataset.scales import Scale
from core.dataset.scan import Scan
from core.dataset.stamps import NO_STAMP, digest_at, stamp_of
from core.dataset.walk import Skipped
from core.runtime.arrays import blocks
from core.runtime.cache import Cache
from core.runtime.errors import reason
from core.runtime.parallel import each
from core.runtime.progress import Progress

T = TypeVar("T")

_KIND = f"thumbnail-{THUMBNAIL_SIDE}"


class Thumbnails:
    """Those in a project's file, by row, and those that were made since, by what they show."""

    def __init__(self, stored: Callable[[int], bytes] = lambda row: b"") -> None:
        self._stored = stored
        self._made: dict[str, bytes] = {}

    def get(self, dataset: Dataset, row: int) -> bytes | None:
        return self._stored(row) or self._made.get(self._key(dataset, row))

    def keep(self, dataset: Dataset, pictures: Mapping[int, bytes]) -> None:
        self._made.update({self._key(dataset, row): jpeg for row, jpeg in pictures.items()})

    def without(self, dataset: Dataset, rows: Collection[int]) -> "Thumbnails":
        """For when these rows are to be shown on another scale."""
        gone = {self._key(dataset, row) for row in rows}
        rest = Thumbnails(lambda row: b"" if row in rows else self._stored(row))
        rest._made = {key: jpeg for key, jpeg in self._made.copy().items() if key not in gone}
        return rest

    def many(self, dataset: Dataset, rows: Sequence[int], progress: Progress) -> list[bytes]:
        """It keeps none, and decodes no file that the scan left out."""
        known, items = {row: self.get(dataset, row) for row in rows}, dataset.items
        wanted = [row for row in rows if not known[row] and items[row].part != PARTS[LEFT_OUT]]
        made = thumbnails_of(dataset, wanted, progress) if wanted else {}
        return [known[row] or made.get(row, b"") for row in rows]

    def measured(
        self,
        measure: Callable[[Image.Image], T],
        dataset: Dataset,
        rows: Sequence[int],
        progress: Progress,
    ) -> dict[int, T]:
        """A measure of each row that has a picture. Only a few pictures are held at once."""

        def some(block: slice) -> dict[int, T]:
            measured, jpegs = {}, self.many(dataset, rows[block], progress.quiet())
            for row, jpeg in zip(rows[block], jpegs, strict=True):
                with suppress(Unreadable):
                    measured[row] = measure(decode(jpeg, None))
            return measured

        parts = each(some, blocks(len(rows), 128), progress, "Looking at pictures")
        return {row: value for part in parts for row, value in part.items()}

    @staticmethod
    def _key(dataset: Dataset, row: int) -> str:
        item = dataset.items[row]
        return item.path if dataset.of_vectors else dataset.key(row) or item.id


class _File(NamedTuple):
    digest: str
    deep: bool | None = None
    taken: str = ""
    stamp: int = NO_STAMP

    def into(self, item: Item) -> Item:
        item = item._replace(digest=self.digest, deep=self.deep, stamp=self.stamp)
        return with_cells(item, {CAPTURE_TIME: self.taken})


def read_items(found: Scan, progress: Progress, known: Sequence[Item] = ()) -> Scan:
    """Read each file once, for its digest and to learn whether it decodes.

    Thumbnails go to the cache; deep samples have no scale yet, so their spans do. What is left out
    is not decoded, and a file that is untouched since it was `known` is not read at all.
    """
    files: dict[str, list[Item]] = defaultdict(list)
    for item in found.items:
        files[item.path].append(item)
    earlier = {
        (i.path, i.stamp): _File(i.digest, i.deep, dict(i.metadata).get(CAPTURE_TIME, ""), i.stamp)
        for i in known
        if i.stamp != NO_STAMP and i.digest
    }
    groups = list(files.values())
    with Cache() as cache:
        batches = [groups[block] for block in blocks(len(groups), 32)]
        read = partial(_read, found.root, earlier, cache, progress)
        results = each(read, batches, progress, "Reading images")
    outcomes = dict(zip(files, (outcome for batch in results for outcome in batch), strict=True))
    lost = {path: why for path, why in outcomes.items() if isinstance(why, Skipped)}
    items = (
        outcome.into(item)
        for item in found.items
        if not isinstance(outcome := outcomes[item.path], Skipped)
    )
    skipped = [*lost.values(), *(other for other in found.remarks if other.path not in lost)]
    return replace(found, items=tuple(items), remarks=tuple(sorted(skipped)))


def _read(
    root: Path,
    earlier: Mapping[tuple[str, int], _File],
    cache: Cache,
    progress: Progress,
    files: Sequence[Sequence[Item]],
) -> list[_File | Skipped]:
    """Each file is given as its items."""
    made: dict[str, bytes] = {}

    def read(items: Sequence[Item]) -> _File:
        if not (wanted := [item for item in items if item.part != PARTS[LEFT_OUT]]):
            return _File(digest_at(root / items[0].path))
        if not (content := (root / items[0].path).read_bytes()):
            raise Unreadable("an empty file")
        digest, photo = digest_of(content), Photo(content, None)
        if has_deep_samples(content):
            measured_span(content, digest, cache)
            return _File(digest, True, capture_time(content))
        for item in wanted:
            if not cache.has(_KIND, key := item._replace(digest=digest).content):
                made[key] = thumbnail(photo.decode(THUMBNAIL_SIDE, item.box))
        return _File(digest, False, capture_time(content))

    results: list[_File | Skipped] = []
    for items in files:
        progress.check()
        path = items[0].path
        stamp = stamp_of(root / path)
        try:
            results.append(earlier.get((path, stamp)) or read(items)._replace(stamp=stamp))
        except (OSError, Unreadable) as error:
            results.append(Skipped(path, reason(error)))
    cache.put(_KIND, made)
    return results


def thumbnails_of(dataset: Dataset, rows: Sequence[int], progress: Progress) -> dict[int, bytes]:
    """By row; empty where there is no picture. The scan left most in the cache."""

    def some(block: slice) -> list[bytes]:
        keys = list(map(dataset.key, rows[block]))
        known = cache.get(_KIND, keys)
        pairs = zip(rows[block], keys, strict=True)
        photo = lru_cache(1)(Photo)  # The boxes of one file are consecutive.
        jpegs = [known.get(key) or thumbnail_from_file(dataset, row, photo) for row, key in pairs]
        made = zip(rows[block], keys, jpegs, strict=True)
        cache.put(
            _KIND,
            {k: jpeg for r, k, jpeg in made if dataset.items[r].deep and jpeg and k not in known},
        )
        return jpegs

    if dataset.of_vectors and not any(dataset.file(row).is_file() for row in rows[:20]):
        return dict.fromkeys(rows, b"")
    with Cache() as cache:
        parts = each(some, blocks(len(rows), 128), progress, "Making thumbnails")
    return dict(zip(rows, (picture for part in parts for picture in part), strict=True))


def thumbnail_from_file(
    dataset: Dataset, row: int, photo: Callable[[Path, Scale | None], Photo] = Photo
) -> bytes:
    """Empty if the file gives no picture, or is another by now."""
    with suppress(Unreadable):
        if dataset.is_in_place(row):
            whole = photo(dataset.file(row), dataset.scale)
            return thumbnail(whole.decode(THUMBNAIL_SIDE, dataset.items[row].box))
    return b""
