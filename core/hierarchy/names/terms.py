"""The words that are true of each class."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from core.hierarchy.names.wordnet import Sense, wordnet
from core.hierarchy.names.words import gist, words_of

_FILLERS = {"and", "the", "with", "without", "for", "from", "not", "non", "von", "der", "des"}
_EVERYWHERE = 0.9  # A word in this share of the names, such as `class`, tells none apart.


class Origin(IntEnum):
    """Of two terms that fit equally well, the first kind is used."""

    FOLDER = 0
    NOUN = 1
    """The last word of the names that share it."""
    WORDNET = 2
    QUALIFIER = 3


class Term(NamedTuple):
    text: str
    origin: Origin
    classes: frozenset[int]
    rarity: float = 0.0
    """How specific it is, if it is WordNet's."""


Terms = dict[str, Term]
"""By `gist`, so that the folder `Apple` and WordNet's `apples` are one term."""


def merged(terms: Iterable[Term], into: Mapping[str, Term] | None = None) -> Terms:
    known = dict(into or {})
    for term in terms:
        if other := known.get(key := gist(term.text)):
            # WordNet's wording has the plural: part of the folder `Apple` is some apples.
            text = term.text if term.rarity else other.text
            origin, rarity = min(term.origin, other.origin), max(term.rarity, other.rarity)
            term = Term(text, origin, term.classes | other.classes, rarity)
        known[key] = term
    return known


def folder_terms(parents: Sequence[tuple[str, ...]]) -> list[Term]:
    contents: dict[str, set[int]] = defaultdict(set)
    for label, above in enumerate(parents):
        for folder in above:
            contents[folder].add(label)
    return [Term(name, Origin.FOLDER, frozenset(labels)) for name, labels in contents.items()]


def class_terms(classes: Sequence[str], senses: Sequence[Sense]) -> Terms:
    """From the classes' own names and senses. It may load WordNet, so it is for a worker."""
    shared, everywhere = _shared_words(classes)
    terms = merged([*shared, *_kinds(senses)])
    return {key: term for key, term in terms.items() if key not in everywhere}


def _kinds(senses: Sequence[Sense]) -> list[Term]:
    net = wordnet()
    members: dict[Sense, set[int]] = defaultdict(set)
    for label, sense in enumerate(senses):
        for kind in net.ancestors(sense) if sense in net else ():
            members[kind].add(label)
    return [
        Term(net.heading(kind), Origin.WORDNET, frozenset(labels), net.rarity(kind))
        for kind, labels in sorted(members.items())
        if net.heading(kind)
    ]


def _shared_words(classes: Sequence[str]) -> tuple[list[Term], set[str]]:
    """Those that tell classes apart, and the gists of those that are everywhere."""
    key_of = cache(gist)
    holders: dict[str, set[int]] = defaultdict(set)
    spelling: dict[str, str] = {}
    lasts = []
    for label, name in enumerate(classes):
        words = [word for word in words_of(name) if len(word) > 2 or not word.isascii()]
        lasts.append(key_of(words[-1]) if words else "")
        for word in words:
            holders[key_of(word)].add(label)
            spelling.setdefault(key_of(word), word)
    everywhere = {key for key, own in holders.items() if len(own) >= _EVERYWHERE * len(classes)}
    terms = []
    for key, labels in holders.items():
        if len(labels) > 1 and key not in _FILLERS:
            is_noun = 2 * sum(lasts[label] == key for label in labels) > len(labels)
            origin = Origin.NOUN if is_noun else Origin.QUALIFIER
            terms.append(Term(spelling[key], origin, frozenset(labels)))
    return terms, everywhere
