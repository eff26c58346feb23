"""A small JPEG of every image, so that a project can be explored after its folder has gone."""

from core.arrays import blocks
from core.dataset.decode import THUMBNAIL_SIDE, Unreadable, decode, thumbnail
from core.dataset.scan import THUMBNAILS
from core.dataset.split import Dataset
from core.features.cache import Cache
from core.parallel import each
from core.progress import Progress


def thumbnails_of(dataset: Dataset, progress: Progress) -> tuple[bytes, ...]:
    """One for each row, empty where there is no picture. The scan left most in the cache."""

    def make(row: int) -> bytes:
        try:
            return thumbnail(decode(dataset.file(row), THUMBNAIL_SIDE))
        except Unreadable:
            return b""

    def some(block: slice) -> list[bytes]:
        known = cache.get(THUMBNAILS, dataset.digests[block])
        rows = range(block.start, block.stop)
        return [known.get(dataset.digests[row]) or make(row) for row in rows]

    if dataset.of_vectors and not any(dataset.file(row).is_file() for row in dataset.train[:20]):
        return (b"",) * len(dataset.paths)
    with Cache() as cache:
        parts = each(some, blocks(len(dataset.paths), 128), progress, "Making thumbnails")
    return tuple(picture for part in parts for picture in part)
