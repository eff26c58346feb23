"""Dividing a scan into training, validation and test images."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from core.arrays import Ints
from core.dataset.layout import Folders
from core.dataset.scan import Entry, Scan
from core.dataset.walk import Skipped, natural
from core.errors import Refusal
from core.limits import MAX_KERNEL_IMAGES
from core.settings import Settings

TRAIN, VAL, TEST, UNUSED = range(4)
PARTS = ("train", "val", "test", "unused")

TRAINING_SHARE = 0.7
_LEAST_CAP = 15  # Rather than cap classes below this to fit the kernel matrix, go linear.


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled images and their split. Row i of every array is the image `paths[i]`."""

    root: Path
    classes: tuple[str, ...]
    parents: tuple[Folders, ...]
    """For each class, the folders above it."""
    paths: tuple[str, ...]
    digests: tuple[str, ...]
    labels: Ints
    parts: Ints
    of_vectors: bool = False
    """Whether `root` is a file of vectors and not a folder."""
    given_split: bool = False
    """Whether the test images are the user's choice."""
    skipped: tuple[Skipped, ...] = ()
    capped: tuple[tuple[str, int], ...] = ()
    """Classes with readable images that were not needed, and how many."""
    notes: tuple[str, ...] = ()

    @cached_property
    def train(self) -> Ints:
        return np.flatnonzero(self.parts == TRAIN)

    @cached_property
    def val(self) -> Ints:
        return np.flatnonzero(self.parts == VAL)

    @cached_property
    def test(self) -> Ints:
        return np.flatnonzero(self.parts == TEST)

    def file(self, row: int) -> Path:
        return (self.root.parent if self.of_vectors else self.root) / self.paths[row]

    def without(self, failures: Mapping[int, str]) -> "Dataset":
        """Set aside the rows that could not be read after all, each with its reason."""
        parts = self.parts.copy()
        parts[list(failures)] = UNUSED
        lost = (Skipped(self.paths[row], why) for row, why in failures.items())
        return replace(self, parts=parts, skipped=(*self.skipped, *lost)).trainable()

    def trainable(self) -> "Dataset":
        """Drop the classes that have no training images; their rows stay, unused."""
        kept = np.unique(self.labels[self.train])
        if len(kept) < 2:
            found = f"only one, {self.classes[kept[0]]}" if len(kept) else "none"
            example = f" ({self.skipped[0].path}: {self.skipped[0].reason})" if self.skipped else ""
            raise Refusal(
                f"{self.root} needs at least two classes with usable images and has {found}"
                f"{example}. Put the images of each class in a folder of their own."
            )
        renumber = np.full(len(self.classes) + 1, -1)
        renumber[kept] = np.arange(len(kept))
        labels = renumber[self.labels]
        orphans = np.flatnonzero((labels < 0) & (self.parts != UNUSED))
        lost = (Skipped(self.paths[row], "its class has no training images") for row in orphans)
        return replace(
            self,
            classes=tuple(self.classes[label] for label in kept),
            parents=tuple(self.parents[label] for label in kept),
            labels=labels,
            parts=np.where(labels < 0, UNUSED, self.parts),
            skipped=(*self.skipped, *lost),
        )


def split(scan: Scan, settings: Settings, bursts: Ints | None = None) -> tuple[Dataset, Ints]:
    """The dataset, and for each of its rows the scan's entry.

    `bursts` numbers the entries so that those of one scene share a number. The user's own parts
    are never pooled. Otherwise images are ranked by a hash of seed and content, so that adding or
    editing one reshuffles no other, and copies fall on one side.
    """
    notes = []
    given = {entry.part for entry in scan.entries}
    entries = list(scan.entries)
    if "val" in given and "test" not in given:
        notes.append("There are no labelled test images, so val is the test set.")
        entries = [e._replace(part="test") if e.part == "val" else e for e in entries]
    given_split = bool(given - {"train"})
    cap = _cap(entries, settings, given_split)
    if cap < settings.max_per_class and not settings.train_per_class:
        notes.append(f"Training uses at most {cap} images a class, so that the kernel matrix fits.")

    ranked = _ranked(entries, settings, bursts)
    sides: dict[str, int] = {}
    parts = np.full(len(entries), UNUSED)
    for (_, part), groups in ranked.items():
        size = sum(map(len, groups.values()))
        quota = _quota(size, cap, settings, given_split)
        taken: Counter[int] = Counter()
        for position, (group, rows) in enumerate(groups.items()):
            if given_split:
                side = PARTS.index(part)
            else:
                last_chance = 0 < position == len(groups) - 1 and not taken[TEST]
                wanted = TEST if taken[TRAIN] >= quota or last_chance else TRAIN
                side = sides.setdefault(group, wanted)
            most = (
                cap
                if side == TRAIN
                else size
                if settings.train_per_class
                else settings.max_per_class
            )
            rows = rows[: most - taken[side]]
            parts[rows] = side
            taken[side] += len(rows)

    used = np.flatnonzero(parts != UNUSED)
    classes = list(scan.counts)
    numbers = {name: label for label, name in enumerate(classes)}
    dataset = Dataset(
        root=scan.root,
        classes=tuple(classes),
        parents=tuple(scan.parents[name] for name in classes),
        paths=tuple(entries[row].path for row in used),
        digests=tuple(entries[row].digest for row in used),
        labels=np.array([numbers[entries[row].label] for row in used], np.int64),
        parts=parts[used],
        of_vectors=scan.vectors is not None,
        given_split=given_split,
        skipped=scan.skipped,
        capped=tuple(
            Counter(entries[row].label for row in np.flatnonzero(parts == UNUSED)).items()
        ),
    ).trainable()
    if not len(dataset.test):
        raise Refusal(f"{scan.root} leaves no image to test on. Give a class two different images.")
    return replace(dataset, notes=(*notes, *_shortfalls(dataset, settings))), used


def _ranked(
    entries: Sequence[Entry], settings: Settings, bursts: Ints | None
) -> dict[tuple[str, str], dict[str, list[int]]]:
    """For each class and given part, its groups of inseparable rows, in the order of choosing."""
    seed = str(settings.seed).encode()
    ranks = [hashlib.sha256(seed + b":" + entry.digest.encode()).hexdigest() for entry in entries]
    order = sorted(
        range(len(entries)),
        key=(lambda row: natural(entries[row].path))
        if settings.first_images
        else ranks.__getitem__,
    )
    # A burst takes its place from its first file, not its lowest rank, or large ones would lead.
    leaders: dict[int, str] = {}
    if bursts is not None:
        ranks = [leaders.setdefault(int(b), rank) for b, rank in zip(bursts, ranks, strict=True)]
        order = order if settings.first_images else sorted(order, key=ranks.__getitem__)
    ranked: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in order:
        ranked[entries[row].label, entries[row].part][ranks[row]].append(row)
    return dict(sorted(ranked.items()))


def _quota(size: int, cap: int, settings: Settings, given_split: bool) -> int:
    """How many of a class's `size` images should train."""
    whole = given_split or settings.train_per_class
    return min(size if whole else max(round(TRAINING_SHARE * size), 1), cap)


def _cap(entries: Sequence[Entry], settings: Settings, given_split: bool) -> int:
    """The most training images a class: lowered, if that is enough to fit the kernel matrix."""
    if settings.train_per_class:
        return settings.train_per_class
    sizes = Counter(entry.label for entry in entries if entry.part == "train").values()
    quotas = [_quota(size, settings.max_per_class, settings, given_split) for size in sizes]
    for cap in range(max(quotas, default=0), _LEAST_CAP - 1, -1):
        if np.minimum(quotas, cap).sum() <= MAX_KERNEL_IMAGES:
            return cap if cap < max(quotas) else settings.max_per_class
    return settings.max_per_class


def _shortfalls(dataset: Dataset, settings: Settings) -> list[str]:
    n_classes = len(dataset.classes)
    trained = np.bincount(dataset.labels[dataset.train], minlength=n_classes)
    tested = np.bincount(dataset.labels[dataset.test], minlength=n_classes)
    wanted = settings.train_per_class or 3
    notes = []
    for short, what in (
        (trained < wanted, f"Fewer than {wanted} training images"),
        (tested == 0, "No test images, and so no part in the accuracy"),
    ):
        if names := [dataset.classes[label] for label in np.flatnonzero(short)]:
            more = f" and {len(names) - 5} more" if len(names) > 5 else ""
            notes.append(f"{what}: {', '.join(names[:5])}{more}.")
    return notes
