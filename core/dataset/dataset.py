"""Every item, with the label and the part that it has now."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from core.dataset.formats import is_about_format
from core.dataset.items import LEFT_OUT, MISSING, SPARE, TEST, TRAIN, UNLABELLED, VAL, Item
from core.dataset.metadata import Metadata
from core.dataset.names import Folders, natural
from core.dataset.scales import Scale, scaled_key
from core.dataset.scan import NOT_USED, files_of, not_about
from core.dataset.scenes import same_picture, scenes_of
from core.dataset.sites import by_site, likely_site
from core.dataset.stamps import holds
from core.dataset.walk import Skipped
from core.runtime.arrays import Ints

NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Row i of every array is `items[i]`.

    A row stands for one content for as long as the project lives: its item may move or go missing,
    and new items come last. Edits change labels and parts, and never an item.
    """

    root: Path
    items: tuple[Item, ...]
    names: tuple[str, ...]
    """What the labels stand for: first the classes that train, then all others."""
    groups: Mapping[str, Folders]
    """The user's own taxonomy: by class, the groups above it."""
    labels: Ints
    parts: Ints
    of_vectors: bool = False
    """Whether `root` is a file of vectors and not a folder."""
    given_split: bool = False
    """Whether the test images are the user's choice."""
    remarks: tuple[Skipped, ...] = ()
    """Why files and items were set aside, or got no label. Some may be in use by now."""
    notes: tuple[str, ...] = ()
    source: str = "folders"
    label_files: tuple[str, ...] = ()
    metadata_files: tuple[str, ...] = ()
    fingerprint: str = ""
    """Of the folder as it was last scanned."""
    plain: bool = False
    """Whether it was split, and is tested, with no regard to scenes."""
    split_by: str | None = None
    """The column of metadata whose values are its scenes."""
    model_labelled: Ints = field(default_factory=lambda: np.arange(0))
    checked: Ints = field(default_factory=lambda: np.arange(0))
    """The rows of the latest spot check."""
    tested_by_check: bool = False
    """Whether its test images are those of the spot check, since it came with none."""
    scale: Scale | None = None
    """On which all its deep samples are shown. None until it has some."""

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Those that have training images."""
        return self.names[: int(self.labels[self.train].max(initial=-1)) + 1]

    @cached_property
    def parents(self) -> tuple[Folders, ...]:
        """For each of `classes`, the groups above it."""
        return tuple(self.groups.get(name, ()) for name in self.classes)

    def regrouped(self, groups: Mapping[str, Folders]) -> "Dataset":
        """It keeps what it has found of its scenes, which is slow to find again."""
        other, kept = (
            replace(self, groups=groups),
            ("scenes", "held_out_copies", "repeated_in_test", "metadata"),
        )
        vars(other).update({name: vars(self)[name] for name in kept if name in vars(self)})
        return other

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(item.path for item in self.items)

    @cached_property
    def train(self) -> Ints:
        return np.flatnonzero(self.parts == TRAIN)

    @cached_property
    def val(self) -> Ints:
        return self._counted(VAL)

    @cached_property
    def test(self) -> Ints:
        """The test images that count: copies of training images do not."""
        return self._counted(TEST)

    @cached_property
    def used(self) -> Ints:
        """The rows of the split."""
        return np.flatnonzero(self.parts < LEFT_OUT)

    @cached_property
    def unlabelled(self) -> Ints:
        return np.flatnonzero(self.parts == UNLABELLED)

    @cached_property
    def skipped(self) -> tuple[Skipped, ...]:
        rows = np.flatnonzero(~np.isin(self.parts, (LEFT_OUT, MISSING)))
        return not_about(self.remarks, map(self.items.__getitem__, rows.tolist()))

    @cached_property
    def missing(self) -> Ints:
        return np.flatnonzero([item.missing for item in self.items])

    @cached_property
    def scenes(self) -> Ints:
        """A number for each item, which those of one scene share."""
        return self.with_sites(
            scenes_of(self.items, [None if n < 0 else n for n in self.labels.tolist()])
        )

    def with_sites(self, scenes: Ints) -> Ints:
        return by_site(scenes, self.metadata[self.split_by]) if self.split_by else scenes

    @cached_property
    def metadata(self) -> Metadata:
        return Metadata(self.items)

    @cached_property
    def likely_site(self) -> str:
        """A column that it should perhaps be split by; empty if there is none, or it is."""
        return "" if self.split_by else likely_site(self.metadata, self.labels, self.parts)

    @cached_property
    def held_out_copies(self) -> Ints:
        """The rows of `val` and `test` that are copies or near copies of training images."""
        trained = (self.items[row] for row in self.train.tolist())
        keys = {key for item in trained for key in (item.content, item.original)} - {""}
        held = np.flatnonzero(np.isin(self.parts, (VAL, TEST)))
        items = map(self.items.__getitem__, held.tolist())
        return held[np.flatnonzero([i.content in keys or i.original in keys for i in items])]

    @cached_property
    def repeated_in_test(self) -> float:
        """The share of the test images that show the scene of a training image."""
        scenes = same_picture(self.items, self.labels.tolist())
        return float(np.isin(scenes[self.test], scenes[self.train]).sum() / max(len(self.test), 1))

    @cached_property
    def counts_copies(self) -> bool:
        """Whether they are tested after all: in a plain split, or if nothing else could be."""
        others = np.setdiff1d(np.flatnonzero(self.parts == TEST), self.held_out_copies)
        return self.plain or not len(others)

    def _counted(self, part: int) -> Ints:
        rows = np.flatnonzero(self.parts == part)
        return rows if self.counts_copies else np.setdiff1d(rows, self.held_out_copies)

    @cached_property
    def capped(self) -> dict[str, int]:
        """Classes with images that the split did not need, and how many."""
        spare = Counter(self.names[label] for label in self.labels[self.parts == SPARE].tolist())
        return dict(spare)

    @cached_property
    def targets(self) -> dict[str, list[int]]:
        """The rows that an edit may name: one by its id, or all of a file by its path."""
        there, gone = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for row, item in enumerate(self.items):
            (gone if item.missing else there)[item.path].append(row)
        return {**gone, **there} | {item.id: [row] for row, item in enumerate(self.items)}

    @property
    def folder(self) -> Path:
        """Where the items' paths begin."""
        return self.root.parent if self.of_vectors else self.root

    def file(self, row: int) -> Path:
        return self.folder / self.items[row].path

    def scale_of(self, row: int) -> Scale | None:
        """None for 8 bits a sample, so that such a file has one key in every set."""
        return None if self.items[row].deep is False else self.scale

    def key(self, row: int) -> str:
        """Items of any sets share it if they give the same picture. Empty if it is not known."""
        return scaled_key(self.items[row].content, self.scale_of(row))

    def pictured(self, row: int) -> Item:
        """The item with the digest of its file, which a vector only names."""
        item = self.items[row]
        return item._replace(digest=item.pictured) if self.of_vectors else item

    def is_in_place(self, row: int) -> bool:
        """Whether the item's file is there, with the content that the project knows."""
        item = self.pictured(row)
        return holds(self.file(row), item.digest, item.stamp)

    def files(self) -> Iterator[Path]:
        tables = (*self.label_files, *self.metadata_files)
        return files_of(self.root, self.of_vectors, self.items, self.remarks, tables)

    def label_of(self, row: int) -> str | None:
        return None if self.labels[row] == NO_LABEL else self.names[self.labels[row]]

    def why_unavailable(self) -> str:
        """Why no classifier can be trained and tested on it; empty if one can."""
        if len(self.classes) < 2 and not (self.split_by and len(self.names) > 1):
            found = f"only one, {self.classes[0]}" if self.classes else "none"
            unread = [one for one in self.skipped if is_about_format(one.reason)]
            if unread and len(unread) >= len(self.items):
                ((why, count),) = Counter(one.reason for one in unread).most_common(1)
                path = next(one.path for one in unread if one.reason == why)
                files = f"{path} and {count - 1:,} more: each" if count > 1 else path
                return (
                    f"{self.root} needs at least two classes with usable images and has {found}. "
                    f"{files} is {why}."
                )
            if unused := [note for note in self.notes if note.startswith(NOT_USED)]:
                return f"{self.root} needs at least two classes and has {found}. {unused[0]}"
            example = f" ({self.remarks[0].path}: {self.remarks[0].reason})" if self.remarks else ""
            return (
                f"{self.root} needs at least two classes with usable images and has {found}"
                f"{example}. Put the images of each class in a folder of their own, or give a "
                "table of their labels with --labels."
            )
        if not len(self.test) and len(self.model_labelled):
            return (
                "Labels from the model or from named groups cannot test it. Do a spot check: "
                "label the images of `findings --kind spot-check`, or press Spot Check on the "
                "Images page."
            )
        if self.split_by and not (len(self.test) and self.classes[1:]):
            return (
                f"No class of {self.root} has images of more than one {self.split_by}, so none "
                "can be tested. Give --split-by another column, or leave it out."
            )
        if not len(self.test):
            return f"{self.root} leaves no image to test on. Give a class two different images."
        return ""

    def with_missing(self, rows: Iterable[int]) -> list[Item]:
        """Its items, with these among the missing."""
        gone = set(rows)
        return [item.gone() if row in gone else item for row, item in enumerate(self.items)]

    def with_items(self, items: tuple[Item, ...]) -> "Dataset":
        """With its own items as they are now, and any more after them, outside the split."""
        new = items[len(self.items) :]
        names = tuple(dict.fromkeys([*self.names, *(item.label for item in new if item.label)]))
        numbers: dict[str | None, int] = {name: label for label, name in enumerate(names)}
        labels = np.array([numbers.get(item.label, NO_LABEL) for item in new], np.int64)
        return replace(
            self,
            items=items,
            names=names,
            labels=np.append(self.labels, labels),
            parts=np.append(self.parts, np.where(labels == NO_LABEL, UNLABELLED, SPARE)),
        )

    def without(self, failures: Mapping[int, str]) -> "Dataset":
        """Set aside the rows that could not be read after all, each with its reason."""
        if not failures:
            return self
        parts = self.parts.copy()
        parts[list(failures)] = LEFT_OUT
        lost = (Skipped(self.items[row].id, why) for row, why in failures.items())
        return replace(self, remarks=(*self.remarks, *lost)).assigned(parts)

    def assigned(self, parts: Ints, labels: Sequence[str | None] | None = None) -> "Dataset":
        """The same items with other parts or labels. A class that does not train is not tested."""
        if labels is None:
            labels = [self.label_of(row) for row in range(len(parts))]
        trained = {labels[row] for row in np.flatnonzero(parts == TRAIN).tolist()}
        names = sorted(
            (name for name in set(labels) if name is not None),
            key=lambda name: (name not in trained, natural(name)),
        )
        numbers = {None: NO_LABEL} | {name: label for label, name in enumerate(names)}
        numbered = np.array([numbers[name] for name in labels], np.int64)
        orphans = (numbered >= len(trained)) & (parts < LEFT_OUT)
        lost = (
            Skipped(self.items[row].id, "its class has no training images")
            for row in np.flatnonzero(orphans)
        )
        return replace(
            self,
            names=tuple(names),
            labels=numbered,
            parts=np.where(orphans, LEFT_OUT, parts),
            remarks=(*self.remarks, *lost),
        )
