"""Finding the usable images of a folder, and accounting for all the others."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from core.arrays import Floats, blocks
from core.dataset.decode import THUMBNAIL_SIDE, Unreadable, decode, thumbnail
from core.dataset.layout import Folders, Layout, clean, interpret
from core.dataset.walk import Skipped, list_images, natural
from core.errors import Refusal, reason
from core.features.cache import Cache
from core.limits import MAX_CLASSES, MAX_FILES
from core.parallel import each
from core.progress import Progress
from core.settings import Settings

LEFT_OUT = "its class was left out"
THUMBNAILS = f"thumbnail-1-{THUMBNAIL_SIDE}"


class Entry(NamedTuple):
    """One usable image."""

    path: str
    digest: str
    label: str
    part: str


@dataclass(frozen=True)
class Scan:
    """What a folder, or a file of vectors, holds."""

    root: Path
    entries: tuple[Entry, ...]
    parents: dict[str, Folders]
    skipped: tuple[Skipped, ...] = ()
    vectors: Floats | None = field(default=None, compare=False)
    """One row an entry, where the user brought vectors and not images."""

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(entry.label for entry in self.entries)
        return {name: counts[name] for name in sorted(counts, key=natural)}

    def narrowed(self, settings: Settings) -> "Scan":
        """Without the classes that the settings leave out."""
        wanted = chosen_classes(self.parents, settings)
        if len(wanted) == len(self.parents):
            return self
        kept = [row for row, entry in enumerate(self.entries) if entry.label in wanted]
        gone = (
            Skipped(entry.path, LEFT_OUT) for entry in self.entries if entry.label not in wanted
        )
        return replace(
            self,
            entries=tuple(self.entries[row] for row in kept),
            skipped=tuple(sorted((*self.skipped, *gone))),
            vectors=None if self.vectors is None else self.vectors[kept],
        )


def scan_folder(
    root: Path, settings: Settings, progress: Progress, listed: Callable[[int], None] | None = None
) -> Scan:
    """Read every image once, to learn whether it decodes; its thumbnail goes to the cache.

    Before that, `listed` is told how many images would be used, and may refuse.
    """
    if not root.is_dir():
        what = "is not a folder" if root.exists() else "does not exist"
        raise Refusal(f"{root} {what}. Choose a folder that has one folder of images a class.")
    files, skipped = list_images(root, progress)
    layout = interpret({_folder(path) for path in files}, settings.class_depth)
    if len(layout.parents) > MAX_CLASSES:
        raise Refusal(
            f"{root} has {len(layout.parents):,} classes and the limit is {MAX_CLASSES:,}. "
            "Use --class-depth to take higher folders as the classes."
        )
    wanted = chosen_classes(layout.parents, settings)
    labelled: list[str] = []
    for path in files:
        place = layout.places[_folder(path)]
        if place.problem:
            skipped.append(Skipped(path, place.problem))
        elif place.label in wanted:
            labelled.append(path)
        else:
            skipped.append(Skipped(path, LEFT_OUT))

    sizes = Counter(layout.places[_folder(path)] for path in labelled).values()
    cap = MAX_FILES if settings.train_per_class else 2 * settings.max_per_class
    if listed:
        listed(sum(min(size, cap) for size in sizes))
    with Cache() as cache:
        batches = [labelled[block] for block in blocks(len(labelled), 32)]
        read = each(
            partial(_read, root, layout, cache, progress), batches, progress, "Reading images"
        )
    results = [result for batch in read for result in batch]
    skipped += [result for result in results if isinstance(result, Skipped)]
    entries = tuple(result for result in results if isinstance(result, Entry))
    return Scan(root.absolute(), entries, layout.parents, tuple(sorted(skipped)))


def chosen_classes(parents: dict[str, Folders], settings: Settings) -> set[str]:
    """The classes that `exclude` and `first_classes` leave."""
    kept = set(parents)
    for name in map(clean, settings.exclude):
        hit = {name} if name in parents else {label for label in parents if name in parents[label]}
        if not hit:
            raise Refusal(f"There is no class {name!r} to leave out. `scan` lists the classes.")
        kept -= hit
    return set(sorted(kept, key=natural)[: settings.first_classes])


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _read(
    root: Path, layout: Layout, cache: Cache, progress: Progress, paths: Sequence[str]
) -> list[Entry | Skipped]:
    results: list[Entry | Skipped] = []
    made: dict[str, bytes] = {}
    for path in paths:
        progress.check()
        try:
            content = (root / path).read_bytes()
            if not content:
                raise Unreadable("an empty file")
            digest = digest_of(content)
            if not cache.has(THUMBNAILS, digest):
                made[digest] = thumbnail(decode(content, THUMBNAIL_SIDE))
        except (OSError, Unreadable) as error:
            results.append(Skipped(path, reason(error)))
        else:
            place = layout.places[_folder(path)]
            results.append(Entry(path, digest, place.label, place.part))
    cache.put(THUMBNAILS, made)
    return results
