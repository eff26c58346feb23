"""What can truly be said of a set of classes, best first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from functools import cache, lru_cache
from itertools import chain, combinations
from typing import NamedTuple

from core.hierarchy.graph import ClassSet
from core.hierarchy.names.terms import Origin, Terms
from core.hierarchy.names.words import gist

_NEARLY_ALL = 0.75  # From here, "mostly mammals" beats two words or a vague one.
_MOST = 0.6
_LEAST_PART = 0.15  # Of a node, for either word of two.
_LARGE_PART = 0.25  # Of a node, for the melons of "melons and other fruit".
_PAIRED = 16  # The commonest terms of a node, among which pairs are tried.
_EXACT_FOLDER = 0.85  # The F1 from which "mostly <folder>" is as good as a word for all.
_VAGUE = {gist(text) for text in ("living things", "man-made things", "devices", "equipment")}


class Form(IntEnum):
    """Best first."""

    ALL = auto()
    NEARLY_ALL = auto()
    TWO = auto()
    VAGUE = auto()
    MOSTLY = auto()
    MOSTLY_VAGUE = auto()
    AND_OTHERS = auto()
    TWO_VAGUE = auto()
    MOSTLY_AND_OTHERS = auto()
    MOSTLY_TWO_VAGUE = auto()


class Extent(IntEnum):
    """Of how much of a node a phrase says that its terms are true."""

    SOME = auto()
    MOST = auto()
    ALL = auto()


class Phrase(NamedTuple):
    text: str
    terms: frozenset[str]
    """Those that it tells of. In "melons and other fruit" that is the melons."""
    extent: Extent
    breadth: int
    """Of how many of the project's classes its terms are true."""


class _Cover(NamedTuple):
    keys: tuple[str, ...]
    covered: int
    nested: bool = False
    """Whether the first term lies within the second."""


class Phrases:
    """Each set's are remembered: a slider comes back to the same nodes again and again."""

    def __init__(self, terms: Terms, n_classes: int) -> None:
        self._terms = terms
        self._of_class: list[list[str]] = [[] for _ in range(n_classes)]
        for key, term in terms.items():
            for label in term.classes:
                self._of_class[label].append(key)
        self._bits = cache(lambda key: _bits(terms[key].classes))
        self.of = lru_cache(maxsize=4_096)(self._ranked)

    def _ranked(self, classes: ClassSet) -> tuple[Phrase, ...]:
        n = len(classes)
        counts = Counter(chain.from_iterable(self._of_class[label] for label in classes))
        parts = [key for key, count in counts.items() if count >= _LEAST_PART * n]
        covers = [_Cover((key,), counts[key]) for key in parts if counts[key] >= _MOST * n]
        if n > 2:
            covers += self._pairs(classes, parts, counts)
        ranked = sorted((self._rank(cover, counts, n), cover) for cover in covers)
        return tuple(self._phrase(cover, n) for _, cover in ranked)

    def _pairs(self, classes: ClassSet, parts: list[str], counts: Counter[str]) -> Iterator[_Cover]:
        """Two terms with no class in common, the larger first; or one within another, unless
        a far larger part of the node would go unmentioned."""
        node, n = _bits(classes), len(classes)
        nouns = [key for key in parts if self._terms[key].origin != Origin.QUALIFIER]
        nouns.sort(key=lambda key: (-counts[key], len(self._terms[key].classes), key))
        nested = []
        for large, small in combinations(nouns[:_PAIRED], 2):
            both = (node & self._bits(large) & self._bits(small)).bit_count()
            covered = counts[large] + counts[small] - both
            if covered < _MOST * n or {large, small} <= _VAGUE:
                continue
            if not both and (covered == n or counts[small] > 1):
                yield _Cover((large, small), covered)
            elif both == counts[small] and max(_LARGE_PART * n, 2) <= both < _MOST * n:
                within = self._terms[small].classes < self._terms[large].classes
                if within and small not in _VAGUE and self._terms[large].origin != Origin.FOLDER:
                    nested.append(_Cover((small, large), covered, nested=True))
        largest = max((counts[cover.keys[0]] for cover in nested), default=0)
        yield from (cover for cover in nested if 3 * counts[cover.keys[0]] >= 2 * largest)

    def _rank(self, cover: _Cover, counts: Counter[str], n: int) -> tuple[Form, float, int, float]:
        """By form, then by the F1 between the node and all that the phrase tells of."""
        terms = [self._terms[key] for key in cover.keys]
        told = terms[:1] if cover.nested else terms
        count = counts[cover.keys[0]] if cover.nested else cover.covered
        fit = 2 * count / (n + sum(len(term.classes) for term in told))
        whole, vague = cover.covered == n, not _VAGUE.isdisjoint(cover.keys)
        if cover.nested:
            form = Form.AND_OTHERS if whole else Form.MOSTLY_AND_OTHERS
        elif len(terms) == 2 and vague:
            form = Form.TWO_VAGUE if whole else Form.MOSTLY_TWO_VAGUE
        elif len(terms) == 2:
            form = Form.TWO if whole else Form.MOSTLY
        elif vague:
            form = Form.VAGUE if whole else Form.MOSTLY_VAGUE
        elif whole or (terms[0].origin == Origin.FOLDER and fit >= _EXACT_FOLDER):
            form = Form.ALL
        else:
            form = Form.NEARLY_ALL if cover.covered >= _NEARLY_ALL * n else Form.MOSTLY
        breadth = sum(len(term.classes) for term in terms) if cover.nested else 0
        origin = sum(term.origin for term in terms)
        return form, -fit, breadth + origin, -sum(term.rarity for term in terms)

    def _phrase(self, cover: _Cover, n: int) -> Phrase:
        texts = (self._terms[key].text for key in cover.keys)
        mostly = cover.covered < n
        text = "mostly " * mostly + (" and other " if cover.nested else " and ").join(texts)
        text = text.replace("other man-made things", "other objects")
        told = cover.keys[:1] if cover.nested else cover.keys
        breadth = sum(len(self._terms[key].classes) for key in told)
        extent = Extent.SOME if cover.nested else Extent.MOST if mostly else Extent.ALL
        return Phrase(text, frozenset(told), extent, breadth)


def _bits(labels: Iterable[int]) -> int:
    return sum(1 << label for label in labels)
