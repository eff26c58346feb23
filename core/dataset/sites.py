"""Splitting by a column: all the items of one site, day or patient lie on one side."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from core.dataset.items import LEFT_OUT, PARTS, TEST, TRAIN, Item
from core.dataset.metadata import CAPTURE_DAY, NO_VALUE, Column, Metadata
from core.dataset.names import loosely, words_of
from core.dataset.scenes import divisible
from core.runtime.arrays import Ints
from core.runtime.errors import Refusal

TRAINING_SHARE = 0.7
_NO_TRAINING = 4.0
"""The cost of a class that would only be tested. One that is never tested costs 0.09."""

_SITES = [
    re.compile(f"({words})s?(id|no|nr|name|code|number)?")
    for words in (
        "patient|subject|participant|person|individual|donor|lesion|case|specimen",
        "site|location|station|locality|hospital|farm|plot|transect",
        "camera|cam|trap|deployment|haul|tow|cast|sample|slide|batch|session|video|group",
        "day|date",
    )
]
"""Words in a heading. Sharing one of the first kind gives most away."""


def likely_site(metadata: Metadata, labels: Ints, parts: Ints) -> str:
    """A column that looks like one, that the split cuts through, and that most classes vary in."""
    used = np.flatnonzero(parts < LEFT_OUT)
    for pattern in _SITES:
        names = [name for name in metadata if any(map(pattern.fullmatch, words_of(name)[-2:]))]
        for name in sorted(names, key=lambda name: name == CAPTURE_DAY):
            rows = used[(column := metadata[name]).codes[used] != NO_VALUE]
            sites, own = column.codes[rows], labels[rows].tolist()
            repeats = 2 * len(rows) > len(used) and 3 * len(np.unique(sites)) < 2 * len(rows)
            if (
                repeats
                and crosses(sites, parts[rows])
                and 2 * divisible(sites, own) > len(set(own))
            ):
                return name
    return ""


def by_site(scenes: Ints, column: Column) -> Ints:
    """The scenes with one for each value. An item that has no value joins its own scene's.

    A copy never joins two values: one blank frame could chain all the sites together.
    """
    has, first = column.codes != NO_VALUE, dict[str, int]()
    alike = [first.setdefault(loosely(value), code) for code, value in enumerate(column.values)]
    codes = np.array([*alike, NO_VALUE])[column.codes]  # `Site A` is `site a`.
    sites = len(column.values) + np.arange(len(scenes))
    sites[scenes[has]] = codes[has]
    return np.where(has, codes, sites[scenes])


def crosses(sites: Ints, parts: Ints) -> bool:
    """Whether any lies in two parts of the split."""
    used = parts < LEFT_OUT
    return len(np.unique(sites[used] * LEFT_OUT + parts[used])) > len(np.unique(sites[used]))


def sides_of(
    items: Sequence[Item], sites: Ints, earlier: Sequence[int], seed: int, column: Column
) -> dict[int, int]:
    """By site, its part. Whole sites are held out while that brings classes nearer their share.

    A site stays where most of its items were `earlier`.
    """
    contents: dict[int, Counter[str | None]] = defaultdict(Counter)
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    lots: dict[int, str] = {}
    for row, (item, site) in enumerate(zip(items, sites.tolist(), strict=True)):
        if item.part in PARTS[:LEFT_OUT]:
            contents[site][item.label] += not item.missing
            if site not in lots:
                name = f"{seed}:{column[row] or item.digest}"
                lots[site] = hashlib.sha256(name.encode()).hexdigest()
            if row < len(earlier) and earlier[row] < LEFT_OUT:
                votes[site][earlier[row]] += 1
    named = {site for site in contents if site < len(column.values)}
    if contents and len(named) < 2:
        raise Refusal(
            f"The labelled images have {'one' if named else 'no'} {column.name}, so none can be "
            "held out. Give --split-by another column, or leave it out."
        )
    sides = {site: own.most_common(1)[0][0] for site, own in votes.items()}
    if not {TRAIN, TEST} <= {sides[site] for site in named & sides.keys()}:
        sides = {}
    sizes, held = Counter[str | None](), Counter[str | None]()
    for site, own in contents.items():
        sizes.update(own)
        held.update(own if sides.get(site, TRAIN) != TRAIN else ())

    def cost(site: int) -> float:
        return _cost_of_holding_out(+contents[site], held, sizes)

    def place(site: int, side: int) -> None:
        sides[site] = side
        held.update(contents[site] if side == TEST else ())

    for some in (named, contents.keys() - named):  # Those with no value only fill up.
        for site in sorted(some - sides.keys(), key=lots.__getitem__):
            place(site, TEST if cost(site) < 0 else TRAIN)
        if named and all(sides[site] != TEST for site in named):
            place(min(named, key=cost), TEST)
    return sides


def _cost_of_holding_out(
    more: Mapping[str | None, int], held: Mapping[str | None, int], sizes: Mapping[str | None, int]
) -> float:
    def cost(share: float) -> float:
        return _NO_TRAINING if share == 1 else (1 - share - TRAINING_SHARE) ** 2

    return sum(
        cost((held[name] + count) / sizes[name]) - cost(held[name] / sizes[name])
        for name, count in more.items()
    )
