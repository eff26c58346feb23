"""Which of its meanings a class's name has, if any: `bass` among fish, or among guitars."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

import numpy as np

from core.hierarchy.names.kinds import KINDS, captions_of, kinds_of
from core.hierarchy.names.reading import Odds, is_head_first, normalised, read
from core.hierarchy.names.wordnet import NO_SENSE, Sense, wordnet
from core.runtime.arrays import Floats, Ints
from core.runtime.progress import Progress

NEAREST = 5

_ROUNDS = 3
_KINSHIP = 0.3  # The weight of a close relative among the other classes, per unit of rarity.
_FOREIGN = 16  # The kinship of having no sense, where no name has one: in another language, say.
_RIVAL = 0.02  # The least probability of a sense that is worth a caption.
_MOST_CAPTIONS = 300  # Each takes about as long as half an image.
_SHARPNESS = 100  # About SigLIP's own scale from cosines to logits.
# In those logits, on Caltech-101, CIFAR, fruit and the sample: wrong kinds scored up to about 3 by
# chance, and the right kind was never 3 behind the best.
_CHANCE, _CONTRADICTED = 3.0, 3.5
_UNTOLD = 3.0  # How far behind a sense is taken to be when no kind stands for it, as for a cloud.
# Look-alikes shared their field 30 to 45% of the time on the sample, whose classes are far apart,
# and 63 to 100% on photos. Between these bounds, looks go from no say to their full say.
_AGREEMENT = (0.45, 0.75)
_FOOD, _PLANTS = 13, 20  # WordNet's fields. A strawberry among flowers is no contradiction.
_PLAIN = 0.5  # Below this share of names in their usual sense, a set's names are a specialist's.


class Looks(Protocol):
    """What the training images say of the classes."""

    def nearest(self, count: int) -> Ints:
        """For each class, the others that look most like it: shape (n_classes, count)."""

    def cosines(self, captions: Sequence[str]) -> Floats | None:
        """Shape (n_classes, n_captions); None without a model that reads."""


def settle(classes: Sequence[str], looks: Looks, progress: Progress) -> list[Sense]:
    """A sense for each class, or `NO_SENSE`: by usage, its images and the other classes.

    Folders have no say: the tree of `guided` uses the senses, and users compare it with them.
    """
    head_first = is_head_first(classes)
    readings = list(map(cache(lambda name: read(name, head_first)), classes))
    priors = [reading.odds for reading in readings]
    if not any(map(any, priors)):
        return [NO_SENSE] * len(classes)
    nearest = looks.nearest(min(NEAREST, len(classes) - 1)).tolist()
    seen = looks.cosines([f"a photo of {kind.caption}." for kind in KINDS])
    if seen is not None:
        priors = list(map(_as_seen, priors, seen))
    beliefs, trust = priors, _trust(priors, nearest)
    for _ in range(_ROUNDS):
        beliefs = _in_company(priors, beliefs, nearest, trust, progress)
    if seen is not None:
        _look(beliefs, looks.cosines)
    senses = [max(belief, key=belief.__getitem__) for belief in beliefs]
    usual = sum(
        is_whole and sense == max(filter(None, odds), key=odds.__getitem__)
        for sense, (odds, is_whole) in zip(senses, readings, strict=True)
    )
    if usual < _PLAIN * len(classes):
        return _vouched_for(senses, nearest)
    return _not_alone(senses, nearest) if seen is None and trust > 0.5 else senses


def _as_seen(prior: Odds, cosines: Floats) -> Odds:
    """A sense loses by how far its broad kind is behind the one that the images show."""
    logits = dict(zip(KINDS, np.maximum(_SHARPNESS * cosines, _CHANCE).tolist(), strict=True))
    best = max(logits.values())
    odds = {NO_SENSE: prior.get(NO_SENSE, 0.0)}
    for sense in filter(None, prior):
        behind = best - max(map(logits.__getitem__, captions_of(sense)), default=best - _UNTOLD)
        if behind < _CONTRADICTED:
            odds[sense] = prior[sense] * math.exp(-behind / 2)
    return normalised(odds) if len(odds) > 1 else {NO_SENSE: 1.0}


def _trust(priors: Sequence[Odds], nearest: list[list[int]]) -> float:
    """From 0 to 1, how well looks tell a field here: how often look-alikes share theirs."""
    usual = [max(prior, key=prior.__getitem__) for prior in priors]
    fields = {label: wordnet().field(sense) for label, sense in enumerate(usual) if sense}
    same = [fields[a] == fields[b] for a in fields for b in nearest[a] if b in fields]
    return float(np.interp(sum(same) / (len(same) + 1), _AGREEMENT, (0, 1)))


def _in_company(
    priors: Sequence[Odds],
    beliefs: Sequence[Odds],
    nearest: list[list[int]],
    trust: float,
    progress: Progress,
) -> list[Odds]:
    """A sense gains from other classes in its field, and from its closest relative among them.

    The more `trust` looks have, the more the classes that look like this one count.
    """
    net = wordnet()
    rarity = cache(net.rarity)
    field = cache(lambda sense: net.field(sense) if sense else -1)

    def spread(belief: Odds) -> tuple[dict[int, float], Odds]:
        fields: dict[int, float] = defaultdict(float)
        kinds: Odds = defaultdict(float)
        for sense, share in belief.items():
            fields[field(sense)] += share
            for kind in net.ancestors(sense) if sense else ():
                kinds[kind] += share
        return fields, kinds

    spreads = list(map(spread, beliefs))
    fields, kinds = Counter[int](), Counter[Sense]()
    for own_fields, own_kinds in spreads:
        fields.update(own_fields)
        kinds.update(own_kinds)
    foreign = _FOREIGN * (sum(prior.keys() == {NO_SENSE} for prior in priors) / len(priors)) ** 2
    revised = []
    for prior, (own_fields, own_kinds), near in zip(priors, spreads, nearest, strict=True):
        progress.check()
        odds, alike = {}, [spreads[other] for other in near]
        for sense, share in prior.items():
            own = field(sense)
            anywhere = math.sqrt(min(fields[own] - own_fields[own], NEAREST) + 0.5)
            nearby = sum(other[own] for other, _ in alike) + 0.5
            relatives = {
                kind: (1 - trust / 2) * min(kinds[kind] - own_kinds[kind], 1)
                + trust / 2 * min(sum(other.get(kind, 0) for _, other in alike), 1)
                for kind in (net.ancestors(sense) if sense else ())
            }
            kinship = max((n * rarity(kind) for kind, n in relatives.items()), default=foreign)
            company = anywhere ** (1 - trust) * nearby**trust
            odds[sense] = share * company * math.exp(_KINSHIP * kinship)
        revised.append(normalised(odds))
    return revised


def _look(beliefs: list[Odds], cosines_of: Callable[[Sequence[str]], Floats | None]) -> None:
    """Let the images choose between a class's senses, the most doubtful classes first."""
    asked: list[tuple[int, Sense]] = []
    for label in sorted(range(len(beliefs)), key=lambda label: max(beliefs[label].values())):
        common = Counter(beliefs[label]).most_common(4)
        likely = [sense for sense, share in common if sense and share > _RIVAL]
        if len(likely) > 1 and len(asked) + len(likely) <= _MOST_CAPTIONS:
            asked += [(label, sense) for sense in likely]
    if not asked or (cosines := cosines_of([_caption(sense) for _, sense in asked])) is None:
        return
    fits: dict[int, Odds] = defaultdict(dict)
    for column, (label, sense) in enumerate(asked):
        fits[label][sense] = beliefs[label][sense] * math.exp(_SHARPNESS * cosines[label, column])
    for label, fit in fits.items():
        whole = sum(beliefs[label][sense] for sense in fit)
        beliefs[label] |= {sense: whole * share for sense, share in normalised(fit).items()}


def _caption(sense: Sense) -> str:
    net = wordnet()
    kinds = [kind for kind in net.ancestors(sense) - {sense} if net.heading(kind)]
    nearest = max(kinds, key=net.rarity, default=sense)
    return f"a photo of a {net.word(sense)}, a kind of {net.word(nearest)}."


def _not_alone(senses: list[Sense], nearest: list[list[int]]) -> list[Sense]:
    """Without those whose look-alikes agree on another field: `Kaiser` is no man among pears."""
    own = (wordnet().field(sense) if sense else None for sense in senses)
    fields = [_FOOD if field == _PLANTS else field for field in own]

    def is_alone(label: int) -> bool:
        around = Counter(fields[other] for other in nearest[label] if senses[other])
        return fields[label] not in around and 2 * max(around.values(), default=0) > NEAREST

    return [NO_SENSE if is_alone(label) else sense for label, sense in enumerate(senses)]


def _vouched_for(senses: list[Sense], nearest: list[list[int]]) -> list[Sense]:
    """Only those that have two of their own kind among their look-alikes, or one in a small set.

    Specialists borrow everyday words, so a butterfly called PEACOCK is a bird only among birds.
    """
    needed = 2 if len(senses) > 2 * NEAREST else 1
    kinds = {label: kinds_of(sense) for label, sense in enumerate(senses) if sense}
    while doubted := [
        label
        for label, own in kinds.items()
        if sum(not own.isdisjoint(kinds.get(other, ())) for other in nearest[label]) < needed
    ]:
        for label in doubted:
            del kinds[label]
    kept = {senses[label] for label in kinds}  # One odd-looking `copepod_x` is still a copepod.
    return [sense if sense in kept else NO_SENSE for sense in senses]
