"""What a class's name may mean, going by its words alone."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from core.hierarchy.names.wordnet import NO_SENSE, Sense, wordnet
from core.hierarchy.names.words import subject_of, words_of

Odds = dict[Sense, float]

EVERYWHERE = 0.9
"""A word in this share of the names, such as `character`, tells none apart."""

_IDENTIFIER = re.compile(r"n(\d{8})(?!\d)")
_DOUBLED = re.compile(r"([^aeiou])\1")
# The odds that a name means nothing in WordNet though it matches: whole, by its head, or elsewhere.
_DOUBT_WHOLE, _DOUBT_HEAD, _DOUBT_ELSEWHERE = 0.05, 0.2, 1.0
_LONGEST = 3  # Words in a part of a name that is looked up.


class Reading(NamedTuple):
    odds: Odds
    """They sum to 1 with those of `NO_SENSE`."""
    is_whole: bool
    """Whether the dictionary has the whole name."""


def read(name: str, head_first: bool) -> Reading:
    """The senses of the whole name, else of its head, else of any part, from the last."""
    if (given := _IDENTIFIER.match(name.rpartition("/")[2])) and int(given[1]) in wordnet():
        return Reading({int(given[1]): 1.0}, True)
    words = subject_of(name)
    tries = [(words_of(name), _DOUBT_WHOLE), (words, _DOUBT_WHOLE)]
    if len(words) > 1:  # One word may be any other misspelt, but `water_lilly` is a water lily.
        tries.append(([_DOUBLED.sub(r"\1", word) for word in words], _DOUBT_WHOLE))
    if head_first:
        tries += [(words[:n], _DOUBT_HEAD) for n in range(_LONGEST, 0, -1)]
    else:
        tries += [
            (words[start:stop], _DOUBT_HEAD if stop == len(words) else _DOUBT_ELSEWHERE)
            for stop in range(len(words), 0, -1)
            for start in range(max(stop - _LONGEST, 0), stop)
        ]
    for part, doubt in tries:
        if found := spelt(part):
            rest = max(1 - sum(found.values()), 0) + doubt
            return Reading(normalised(found | {NO_SENSE: rest}), doubt == _DOUBT_WHOLE)
    return Reading({NO_SENSE: 1.0}, False)


def is_head_first(classes: Sequence[str]) -> bool:
    """Whether the names go from the general to the particular, as `protist_star` does.

    They do if far more of them share a first word that names a thing than a last one.
    """
    names = [words for name in classes if len(words := subject_of(name)) > 1]

    def sharing(place: int) -> float:
        uses = Counter(words[place].lower() for words in names)
        return sum(
            count * sum(spelt([word]).values())
            for word, count in uses.items()
            if 1 < count < EVERYWHERE * len(classes)
        )

    return sharing(0) > max(1.5 * sharing(-1), len(classes) / 5)


def spelt(words: Sequence[str]) -> Odds:
    """Apart or as one word. Letters and most pairs of them are codes, and not vitamins."""
    joined = "".join(words).lower()
    if len(joined) < 3 and joined not in ("ox", "tv"):
        return {}
    return wordnet().look_up(" ".join(words).lower()) or wordnet().look_up(joined)


def normalised(odds: Mapping[Sense, float]) -> Odds:
    whole = sum(odds.values())
    return {sense: share / whole for sense, share in odds.items()}
