"""Dividing a scan into training, validation and test images."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from core.dataset.dataset import NO_LABEL, Dataset
from core.dataset.items import LEFT_OUT, MISSING, PARTS, SPARE, TEST, TRAIN, VAL, Item
from core.dataset.metadata import NO_VALUE, Column
from core.dataset.names import natural, some_names
from core.dataset.scan import Scan
from core.dataset.scenes import same_file, scenes_of
from core.dataset.sites import TRAINING_SHARE, by_site, crosses, sides_of
from core.runtime.arrays import Ints, Mask
from core.runtime.limits import MAX_KERNEL_IMAGES
from core.settings import HISTOGRAMS, Settings

_LEAST_CAP = 15  # Rather than cap classes below this to fit the kernel matrix, go linear.


def split(
    scan: Scan, settings: Settings, earlier: Sequence[int] = (), spare: Mask | None = None
) -> Dataset:
    """Every item of the scan, with its part.

    The user's own parts are never pooled. Otherwise images are ranked by a hash of seed and
    content, so that adding or editing one reshuffles no other, and a scene falls on one side.

    `earlier` are the parts that the first rows had. Those in the split stay, and the rest fill up,
    unless they are to be `spare`.
    """
    notes = list(scan.notes)
    parts = np.array([PARTS.index(item.part) for item in scan.items], np.int64)
    if spare is not None:
        parts[spare] = SPARE
    wanted = parts < LEFT_OUT
    column = scan.metadata.named(settings.split_by, "--split-by") if settings.split_by else None
    by_sites = column and _by_sites(scan.items, column, earlier, settings.seed)
    if by_sites and any(item.part in ("val", "test") for item in scan.items):
        notes.append(f"Your own split is not used: it has one {settings.split_by} on two sides.")
    items = [(by_sites or scan.items)[row] for row in np.flatnonzero(wanted).tolist()]
    given = {item.part for item in items if not item.missing}
    if "val" in given and "test" not in given:
        notes.append("There are no labelled test images, so val is the test set.")
        items = [item._replace(part="test") if item.part == "val" else item for item in items]
    given_split = bool(given - {"train"} or by_sites)
    cap = settings.train_per_class or settings.max_per_class
    has_matrix = scan.vectors is None and HISTOGRAMS.intersection(settings.representations)
    if has_matrix and (fitting := _cap(items, settings, given_split)) < cap:
        cap = fitting
        notes.append(f"Training uses at most {cap} images a class, so that the kernel matrix fits.")

    before = np.full(len(parts), LEFT_OUT)
    before[: len(earlier)] = earlier
    parts[wanted] = _parts(items, before[wanted].tolist(), cap, settings, given_split)
    unlabelled = np.full(len(parts), NO_LABEL)
    dataset = Dataset(
        scan.root,
        scan.items,
        (),
        scan.parents,
        unlabelled,
        parts,
        of_vectors=scan.vectors is not None,
        given_split=given_split and not by_sites,
        remarks=scan.remarks,
        source=scan.source,
        label_files=scan.label_files,
        metadata_files=scan.metadata_files,
        fingerprint=scan.fingerprint,
        scale=scan.scale,
        plain=not settings.group_bursts,
        split_by=column.name if column else None,
    ).assigned(parts, [item.label for item in scan.items])
    return replace(dataset, notes=(*notes, *_shortfalls(dataset, settings)))


def _by_sites(
    items: Sequence[Item], column: Column, earlier: Sequence[int], seed: int
) -> list[Item] | None:
    """The items as if their source had split them by the column. None if it has."""
    sites = by_site(scenes_of(items, [item.label for item in items]), column)
    given = np.array([MISSING if item.missing else PARTS.index(item.part) for item in items])
    if np.isin(given, (VAL, TEST)).any() and not crosses(sites, given):
        return None
    sides = sides_of(items, sites, earlier, seed, column)
    pairs = zip(items, sites.tolist(), strict=True)
    return [item._replace(part=PARTS[sides.get(site, TRAIN)]) for item, site in pairs]


def _parts(
    items: Sequence[Item], before: Sequence[int], cap: int, settings: Settings, given_split: bool
) -> Ints:
    ranked, parts = _ranked(items, settings), np.full(len(items), SPARE)
    kept: set[int] = set()
    sides: dict[str, int] = {}
    for (_, part), groups in ranked.items():
        own = {row: group for group, rows in groups.items() for row in rows}
        if given_split:
            staying = [row for row in own if before[row] == PARTS.index(part)]
        else:  # A new class that is made of test images alone has to be divided afresh.
            trains = any(before[row] == TRAIN or before[row] >= LEFT_OUT for row in own)
            staying = [row for row in own if trains and before[row] < LEFT_OUT]
        sides.update((own[row], before[row]) for row in staying)
        staying += [row for row in own if items[row].missing and before[row] == SPARE]
        parts[staying] = [before[row] for row in staying]
        kept.update(staying)

    for (_, part), groups in ranked.items():
        counted = [
            r for rows in groups.values() for r in rows if not (r in kept and items[r].missing)
        ]
        quota = _quota(len(counted), cap, settings, given_split)
        most_held_out = len(counted) if settings.train_per_class else settings.max_per_class
        taken = Counter(before[row] for row in counted if row in kept)
        free = [
            (g, rest) for g, rows in groups.items() if (rest := [r for r in rows if r not in kept])
        ]
        # A scene that is most of its class must train.
        free.sort(key=lambda scene: 2 * len(scene[1]) <= len(counted))
        for position, (group, rows) in enumerate(free):
            if given_split:
                side = PARTS.index(part)
            else:
                is_last = position == len(free) - 1 and (position or taken[TRAIN])
                wanted = TEST if taken[TRAIN] >= quota or (is_last and not taken[TEST]) else TRAIN
                side = sides.setdefault(group, wanted)
            rows = rows[: max((cap if side == TRAIN else most_held_out) - taken[side], 0)]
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
    labels, leaders = [item.label for item in items], dict[int, str]()
    scenes = scenes_of(items, labels) if settings.group_bursts else same_file(items)
    ranks = list(map(leaders.setdefault, scenes.tolist(), ranks))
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


def _about_sites(dataset: Dataset) -> Iterator[str]:
    column = dataset.metadata[dataset.split_by or ""]
    if blank := np.sum(column.codes[dataset.used] == NO_VALUE):
        yield f"{blank:,} images have no {column.name}, and are split at random."
    if len(np.unique(dataset.scenes[dataset.train])) == 1:
        yield (
            f"Only one {column.name} trains, so there is no leave-one-out, and wrong labels are "
            "sought only among the test images."
        )


def _shortfalls(dataset: Dataset, settings: Settings) -> list[str]:
    n_classes = len(dataset.classes)
    trained = np.bincount(dataset.labels[dataset.train], minlength=n_classes)
    tested = np.bincount(dataset.labels[dataset.test], minlength=n_classes)
    wanted = settings.train_per_class or 3
    notes = list(_about_sites(dataset)) if dataset.split_by and n_classes else []
    for short, what in (
        (trained < wanted, f"Fewer than {wanted} training images"),
        (tested == 0, "No test images, and so no part in the accuracy"),
    ):
        if names := [dataset.classes[label] for label in np.flatnonzero(short)]:
            notes.append(f"{what}: {some_names(names, 5)}.")
    return notes
