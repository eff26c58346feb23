"""What a reader finds: the items, and an account of all that is not one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from core.dataset.items import LEFT_OUT, PARTS, Item
from core.dataset.metadata import Metadata
from core.dataset.names import Folders, clean, natural
from core.dataset.scales import Scale
from core.dataset.walk import Skipped
from core.runtime.arrays import Floats
from core.runtime.errors import Question, Refusal
from core.settings import Settings

NOT_USED = "Not used for labels"
"""How a note on `unused_label_files` begins."""
EXCLUDED = "its class was left out"


@dataclass(frozen=True)
class Scan:
    """What a folder, or a file of vectors, holds."""

    root: Path
    items: tuple[Item, ...]
    parents: dict[str, Folders]
    """For every class, the groups above it."""
    remarks: tuple[Skipped, ...] = ()
    """On all that takes no part in training or testing, whether it is an item or not."""
    vectors: Floats | None = field(default=None, compare=False)
    """One row an item, where the user brought vectors and not images."""
    source: str = "folders"
    """Of the labels: folders, table, names, coco, voc, yolo, labelme, cvat or vectors."""
    label_files: tuple[str, ...] = ()
    """Within the folder, or absolute."""
    metadata_files: tuple[str, ...] = ()
    """The tables in the folder that gave only metadata."""
    unused_label_files: tuple[Skipped, ...] = ()
    """Those that look like labels and gave none, each with the reason."""
    notes: tuple[str, ...] = ()
    question: Question | None = field(default=None, compare=False)
    """What must be settled before the images can have labels."""
    fingerprint: str = ""
    """Of all its files, from before any was read: see `stamps.py`."""
    unlabelled: tuple[str, ...] = ()
    """The subfolders that were taken as having no labels."""
    scale: Scale | None = None
    """It is chosen once the scan can be split: see `levels.py`."""

    @cached_property
    def labelled(self) -> tuple[Item, ...]:
        """The items that the split may use."""
        return tuple(item for item in self.items if item.part in PARTS[:LEFT_OUT])

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter(item.label or "" for item in self.labelled)
        return {name: counts[name] for name in sorted(counts, key=natural)}

    @cached_property
    def skipped(self) -> tuple[Skipped, ...]:
        in_use = (i for i in self.items if i.part != PARTS[LEFT_OUT] and not i.missing)
        return not_about(self.remarks, in_use)

    @cached_property
    def metadata(self) -> Metadata:
        return Metadata(self.items)

    def files(self) -> Iterator[Path]:
        tables = (*self.label_files, *self.metadata_files)
        return files_of(self.root, self.vectors is not None, self.items, self.remarks, tables)

    def narrowed(self, settings: Settings) -> "Scan":
        """With the classes that the settings leave out set aside."""
        unwanted = self.parents.keys() - chosen_classes(self.parents, settings)
        if not unwanted:
            return self
        gone = (Skipped(item.id, EXCLUDED) for item in self.labelled if item.label in unwanted)
        items = (
            item._replace(part=PARTS[LEFT_OUT]) if item.label in unwanted else item
            for item in self.items
        )
        return replace(self, items=tuple(items), remarks=tuple(sorted((*self.remarks, *gone))))


def not_about(remarks: tuple[Skipped, ...], in_use: Iterable[Item]) -> tuple[Skipped, ...]:
    """What was skipped. An image with no label is in use, as is one that an edit brought in."""
    names = {name for item in in_use for name in (item.id, item.path)} if remarks else set()
    return tuple(one for one in remarks if one.path not in names)


def files_of(
    root: Path,
    of_vectors: bool,
    items: Iterable[Item],
    skipped: Iterable[Skipped],
    label_files: Iterable[str],
) -> Iterator[Path]:
    """All that was read or looked at, whether it is used or not."""
    folder = root.parent if of_vectors else root
    yield root
    yield from (folder / path for path in label_files)
    yield from (folder / path for path in {i.path for i in items} | {s.path for s in skipped})


def chosen_classes(parents: dict[str, Folders], settings: Settings) -> set[str]:
    """The classes that `exclude` and `first_classes` leave."""
    kept = set(parents)
    for name in map(clean, settings.exclude):
        hit = {name} if name in parents else {label for label in parents if name in parents[label]}
        if not hit:
            raise Refusal(f"There is no class {name!r} to leave out. `scan` lists the classes.")
        kept -= hit
    return set(sorted(kept, key=natural)[: settings.first_classes])
