"""A small JPEG of every item, so that a project can be explored after its folder has gone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from core.dataset.dataset import Dataset
from core.dataset.decode import THUMBNAIL_SIDE, Photo, Unreadable, thumbnail
from core.dataset.items import LEFT_OUT, PARTS, Item, digest_of
from core.dataset.scan import Scan
from core.dataset.walk import Skipped
from core.runtime.arrays import blocks
from core.runtime.cache import Cache
from core.runtime.errors import reason
from core.runtime.parallel import each
from core.runtime.progress import Progress

# Raise both numbers when `decode` changes for some files. Their thumbnails then come out unlike the
# earlier ones, and what the cache has of just those files is dropped.
_KIND, _EARLIER_KIND = (f"thumbnail-{number}-{THUMBNAIL_SIDE}" for number in (2, 1))


def read_items(found: Scan, progress: Progress) -> Scan:
    """Read each file once, for its digest and to learn whether it decodes.

    Thumbnails go to the cache. What is left out is not read, so that leaving out saves its time.
    """
    files: dict[str, list[Item]] = defaultdict(list)
    for item in found.items:
        if item.part != PARTS[LEFT_OUT]:
            files[item.path].append(item)
    groups = list(files.values())
    with Cache() as cache:
        batches = [groups[block] for block in blocks(len(groups), 32)]
        read = partial(_read, found.root, cache, progress)
        results = each(read, batches, progress, "Reading images")
    outcomes = dict(zip(files, (outcome for batch in results for outcome in batch), strict=True))
    lost = {path: why for path, why in outcomes.items() if isinstance(why, Skipped)}
    items = (
        item._replace(digest=digest)
        for item in found.items
        if isinstance(digest := outcomes.get(item.path, ""), str)
    )
    skipped = [*lost.values(), *(other for other in found.skipped if other.path not in lost)]
    return replace(found, items=tuple(items), skipped=tuple(sorted(skipped)))


def _read(
    root: Path, cache: Cache, progress: Progress, files: Sequence[Sequence[Item]]
) -> list[str | Skipped]:
    """For each file, given as its items: its digest, or why it cannot be used."""
    results: list[str | Skipped] = []
    made: dict[str, bytes] = {}
    for items in files:
        progress.check()
        try:
            content = (root / items[0].path).read_bytes()
            if not content:
                raise Unreadable("an empty file")
            digest, photo = digest_of(content), Photo(content)
            for item in items:
                if not cache.has(_KIND, key := item._replace(digest=digest).content):
                    made[key] = thumbnail(photo.decode(THUMBNAIL_SIDE, item.box))
        except (OSError, Unreadable) as error:
            results.append(Skipped(items[0].path, reason(error)))
        else:
            results.append(digest)
    earlier = cache.get(_EARLIER_KIND, made)
    cache.forget({key for key, small in earlier.items() if small != made[key]})
    cache.put(_KIND, made)
    return results


def thumbnails_of(dataset: Dataset, rows: Sequence[int], progress: Progress) -> dict[int, bytes]:
    """By row; empty where there is no picture. The scan left most in the cache."""

    def some(block: slice) -> list[bytes]:
        keys = [dataset.items[row].content for row in rows[block]]
        known = cache.get(_KIND, keys)
        pairs = zip(rows[block], keys, strict=True)
        photo = lru_cache(1)(Photo)  # The boxes of one file are consecutive.
        return [
            known.get(key) or _thumbnail(photo(dataset.file(row)), dataset.items[row])
            for row, key in pairs
        ]

    if dataset.of_vectors and not any(dataset.file(row).is_file() for row in rows[:20]):
        return dict.fromkeys(rows, b"")
    with Cache() as cache:
        parts = each(some, blocks(len(rows), 128), progress, "Making thumbnails")
    return dict(zip(rows, (picture for part in parts for picture in part), strict=True))


def thumbnail_from_file(dataset: Dataset, row: int) -> bytes:
    return _thumbnail(Photo(dataset.file(row)), dataset.items[row])


def _thumbnail(photo: Photo, item: Item) -> bytes:
    try:
        return thumbnail(photo.decode(THUMBNAIL_SIDE, item.box))
    except Unreadable:
        return b""
