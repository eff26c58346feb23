"""Which of its meanings a class's name has: `bass` among fish, or among guitars."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from core.hierarchy.names.wordnet import NO_SENSE, Sense, wordnet
from core.hierarchy.names.words import words_of
from core.runtime.arrays import Floats
from core.runtime.progress import Progress

Odds = dict[Sense, float]
Likeness = Callable[[Sequence[tuple[int, str]]], Floats]
"""For each pair of a class and a caption, the cosine between its images and those words."""

_IDENTIFIER = re.compile(r"n(\d{8})(?!\d)")
_LINKS = {"and", "or", "of", "with", "without", "in", "on", "for"}
# A `cougar_face` is a picture of a cougar.
_VIEWS = {"body", "face", "head", "side", "front", "rear", "back", "top", "view", "photo", "image"}
# The odds that a name means nothing in WordNet though it matches: whole, by its end, or elsewhere.
_DOUBT_WHOLE, _DOUBT_END, _DOUBT_ELSEWHERE = 0.05, 0.2, 1.0
_ROUNDS = 3
_KINSHIP = 0.3  # The weight of a close relative among the other classes, per unit of rarity.
_FOREIGN = 16  # The kinship of having no sense, where no name has one: in another language, say.
_RIVAL = 0.02  # The least probability of a sense that is worth a caption.
_MOST_CAPTIONS = 300  # Each takes about as long as half an image.
_SHARPNESS = 100  # About SigLIP's own scale from cosines to logits.


def settle(
    classes: Sequence[str],
    parents: Sequence[tuple[str, ...]],
    progress: Progress,
    likeness: Likeness | None = None,
) -> list[Sense]:
    """A sense for each class, or `NO_SENSE`: by usage, its folder, the others and its images."""
    usage = cache(_usage)
    priors = [usage(name) for name in classes]
    _follow_folders(priors, parents)
    beliefs = priors
    for _ in range(_ROUNDS):
        beliefs = _in_company(priors, beliefs, progress)
    if likeness:
        _look(beliefs, classes, likeness)
    return [max(belief, key=belief.__getitem__) for belief in beliefs]


def _usage(name: str) -> Odds:
    """The senses of the whole name, else of its longest last part that has any."""
    net = wordnet()
    if (given := _IDENTIFIER.match(name.rpartition("/")[2])) and int(given[1]) in net:
        return {int(given[1]): 1.0}
    words = [word.lower() for word in words_of(name)]
    if not (found := _spelt(words)):
        words = words[: next((i for i, w in enumerate(words) if i and w in _LINKS), len(words))]
        while len(words) > 1 and words[-1] in _VIEWS:
            words.pop()
    doubt = _DOUBT_WHOLE
    for stop in range(len(words), 0, -1):
        for start in range(max(stop - 3, 0), stop):
            if not found and (found := _spelt(words[start:stop])):
                doubt = _DOUBT_ELSEWHERE if stop < len(words) else _DOUBT_END if start else doubt
    return _normalised(found | {NO_SENSE: max(1 - sum(found.values()), 0) + doubt})


def _spelt(words: Sequence[str]) -> Odds:
    """Apart or as one word. Letters and most pairs of them are codes, and not vitamins."""
    joined = "".join(words)
    if len(joined) < 3 and joined not in ("ox", "tv"):
        return {}
    return wordnet().look_up(" ".join(words)) or wordnet().look_up(joined)


def _follow_folders(priors: list[Odds], parents: Sequence[tuple[str, ...]]) -> None:
    """Where a folder says what its classes are, `Apple/Pink-Lady` is an apple and no cocktail.

    It says so if a third of them can be a kind of it, which those of `kitchen` cannot.
    """
    contents: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for label, above in enumerate(parents):
        for level in range(len(above)):
            contents[above[: level + 1]].append(label)

    def under(kind: Sense, odds: Odds) -> Odds:
        return {s: p for s, p in odds.items() if s and kind in wordnet().ancestors(s)}

    for folder in sorted(contents, key=len, reverse=True):
        labels = contents[folder]
        votes = {
            kind: (sum(bool(under(kind, priors[label])) for label in labels), share)
            for kind, share in _usage(folder[-1]).items()
        }
        kind = max(votes, key=votes.__getitem__)
        if 3 * votes[kind][0] >= len(labels):
            for label in labels:
                priors[label] = _normalised(under(kind, priors[label]) or {kind: 1.0})


def _in_company(priors: Sequence[Odds], beliefs: Sequence[Odds], progress: Progress) -> list[Odds]:
    """A sense gains from other classes in its field, and from its closest relative among them."""
    net = wordnet()
    rarity = cache(net.rarity)
    field = cache(lambda sense: net.field(sense) if sense else -1)

    def spread(some: Sequence[Odds]) -> tuple[dict[int, float], Odds]:
        fields: dict[int, float] = defaultdict(float)
        kinds: Odds = defaultdict(float)
        for sense, share in (item for belief in some for item in belief.items()):
            fields[field(sense)] += share
            for kind in net.ancestors(sense) if sense else ():
                kinds[kind] += share
        return fields, kinds

    fields, kinds = spread(beliefs)
    foreign = _FOREIGN * (sum(prior.keys() == {NO_SENSE} for prior in priors) / len(priors)) ** 2
    revised = []
    for prior, belief in zip(priors, beliefs, strict=True):
        progress.check()
        own_fields, own_kinds = spread([belief])
        odds = {}
        for sense, share in prior.items():
            company = math.sqrt(fields[field(sense)] - own_fields[field(sense)] + 0.5)
            above = net.ancestors(sense) if sense else ()
            relatives = (min(kinds[kind] - own_kinds[kind], 1) * rarity(kind) for kind in above)
            kinship = max(relatives, default=foreign)
            odds[sense] = share * company * math.exp(_KINSHIP * kinship)
        revised.append(_normalised(odds))
    return revised


def _look(beliefs: list[Odds], classes: Sequence[str], likeness: Likeness) -> None:
    """Let the images choose between a class's senses, the most doubtful classes first."""
    asked: list[tuple[int, Sense]] = []
    for label in sorted(range(len(classes)), key=lambda label: max(beliefs[label].values())):
        likely = [s for s, share in Counter(beliefs[label]).most_common(4) if s and share > _RIVAL]
        if len(likely) > 1 and len(asked) + len(likely) <= _MOST_CAPTIONS:
            asked += [(label, sense) for sense in likely]
    if not asked:
        return
    cosines = likeness([(label, _caption(sense)) for label, sense in asked])
    fits: dict[int, Odds] = defaultdict(dict)
    for (label, sense), weight in zip(
        asked, np.exp(_SHARPNESS * cosines.astype(float)), strict=True
    ):
        fits[label][sense] = beliefs[label][sense] * float(weight)
    for label, fit in fits.items():
        whole = sum(beliefs[label][sense] for sense in fit)
        beliefs[label] |= {sense: whole * share for sense, share in _normalised(fit).items()}


def _caption(sense: Sense) -> str:
    net = wordnet()
    kinds = [kind for kind in net.ancestors(sense) - {sense} if net.heading(kind)]
    nearest = max(kinds, key=net.rarity, default=sense)
    return f"a photo of a {net.word(sense)}, a kind of {net.word(nearest)}."


def _normalised(odds: Mapping[Sense, float]) -> Odds:
    whole = sum(odds.values())
    return {sense: share / whole for sense, share in odds.items()}
