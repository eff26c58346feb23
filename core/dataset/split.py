"""Dividing a scan into training, validation and test images."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.dataset.dataset import NO_LABEL, Dataset
from core.dataset.items import LEFT_OUT, PARTS, SPARE, TEST, TRAIN, Item
from core.dataset.names import natural
from core.dataset.scan import Scan
from core.runtime.arrays import Ints
from core.runtime.limits import MAX_KERNEL_IMAGES
from core.settings import Settings

TRAINING_SHARE = 0.7
_LEAST_CAP = 15  # Rather than cap classes below this to fit the kernel matrix, go linear.


def split(scan: Scan, settings: Settings) -> Dataset:
    """Every item of the scan, with its part.

    The user's own parts are never pooled. Otherwise images are ranked by a hash of seed and
    content, so that adding or editing one reshuffles no other, and copies fall on one side.
    """
    notes = list(scan.notes)
    items = list(scan.labelled)
    given = {item.part for item in items}
    if "val" in given and "test" not in given:
        notes.append("There are no labelled test images, so val is the test set.")
        items = [item._replace(part="test") if item.part == "val" else item for item in items]
    given_split = bool(given - {"train"})
    cap = _cap(items, settings, given_split)
    if cap < settings.max_per_class and not settings.train_per_class:
        notes.append(f"Training uses at most {cap} images a class, so that the kernel matrix fits.")

    parts = np.array([PARTS.index(item.part) for item in scan.items], np.int64)
    parts[parts < LEFT_OUT] = _parts(items, cap, settings, given_split)
    unlabelled = np.full(len(parts), NO_LABEL)
    dataset = Dataset(
        scan.root,
        scan.items,
        (),
        scan.parents,
        unlabelled,
        parts,
        of_vectors=scan.vectors is not None,
        given_split=given_split,
        skipped=scan.skipped,
        source=scan.source,
        label_files=scan.label_files,
    ).assigned(parts, [item.label for item in scan.items])
    return replace(dataset, notes=(*notes, *_shortfalls(dataset, settings)))


def _parts(items: Sequence[Item], cap: int, settings: Settings, given_split: bool) -> Ints:
    sides: dict[str, int] = {}
    parts = np.full(len(items), SPARE)
    for (_, part), groups in _ranked(items, settings).items():
        size = sum(map(len, groups.values()))
        quota = _quota(size, cap, settings, given_split)
        most_held_out = size if settings.train_per_class else settings.max_per_class
        taken: Counter[int] = Counter()
        for position, (group, rows) in enumerate(groups.items()):
            if given_split:
                side = PARTS.index(part)
            else:
                last_chance = 0 < position == len(groups) - 1 and not taken[TEST]
                wanted = TEST if taken[TRAIN] >= quota or last_chance else TRAIN
                side = sides.setdefault(group, wanted)
            rows = rows[: (cap if side == TRAIN else most_held_out) - taken[side]]
            parts[rows] = side
            taken[side] += len(rows)
    return parts


def rank_of(item: Item, seed: int) -> str:
    return hashlib.sha256(f"{seed}:{item.digest}".encode()).hexdigest()


def _ranked(
    items: Sequence[Item], settings: Settings
) -> dict[tuple[str, str], dict[str, list[int]]]:
    """For each class and given part, its groups of inseparable rows, in the order of choosing."""
    ranks = [rank_of(item, settings.seed) for item in items]
    by_name = settings.first_images
    order = sorted(range(len(items)), key=lambda i: natural(items[i].path) if by_name else ranks[i])
    # A scene takes its place from its first file, not its lowest rank, or large ones would lead.
    leaders: dict[str, str] = {}
    ranks = [
        leaders.setdefault(item.scene, rank) if item.scene else rank
        for item, rank in zip(items, ranks, strict=True)
    ]
    ranked: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in order if by_name else sorted(order, key=ranks.__getitem__):
        ranked[items[row].label or "", items[row].part][ranks[row]].append(row)
    return dict(sorted(ranked.items()))


def _quota(size: int, cap: int, settings: Settings, given_split: bool) -> int:
    """How many of a class's `size` images should train."""
    whole = given_split or settings.train_per_class
    return min(size if whole else max(round(TRAINING_SHARE * size), 1), cap)


def _cap(items: Sequence[Item], settings: Settings, given_split: bool) -> int:
    """The most training images a class: lowered, if that is enough to fit the kernel matrix."""
    if settings.train_per_class:
        return settings.train_per_class
    sizes = Counter(item.label for item in items if item.part == "train").values()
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
