"""The words that are true of each class, and which of them fit a set of classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from core.hierarchy.graph import ClassSet
from core.hierarchy.names.reading import EVERYWHERE, is_head_first, spelt
from core.hierarchy.names.wordnet import Sense, wordnet
from core.hierarchy.names.words import gist, plain, plural, subject_of

_NEARLY_ALL = 0.8  # Of a node, so that one of five may be a stray.
_MOST = 0.5  # Of a term's classes. At 0.6, a row of twelve hydromedusae had no name.
_NOTICED = 0.05  # Of a node: about the least that gets a row of its own.
_FEWEST_SHARING = 3  # Two names often share a word by chance, as BANDED AWL and BANDED PEACOCK do.
# The fewest classes that terms so wide say anything of.
_BROAD = {"man-made things": 6, "invertebrates": 4, "body parts": 4}
_EMPTY = {
    "the", "from", "von", "der", "des", "other", "others", "misc", "type", "shape", "class",
    "group", "kind", "part", "parts", "thing", "things", "item", "items", "object", "objects",
}  # fmt: skip


class Term(NamedTuple):
    text: str
    classes: frozenset[int]
    rank: float = 0.0
    """Of terms that fit equally well, the highest is used: the most specific."""
    fewest: int = 2
    """How many of its classes a node must hold."""
    unknown: float = 0.0
    """Of how many more it is likely to be true, among those whose names are not understood."""

    def lies_in(self, count: int) -> bool:
        """Whether `count` of its classes are most of them. Two of three are not enough."""
        fewest = max(self.fewest, min(len(self.classes), 3))
        return count >= fewest and count > _MOST * (len(self.classes) + self.unknown)

    def fits(self, count: int, size: int) -> bool:
        """Whether it may name a node of `size` classes, when it is true of `count` of them."""
        return count >= _NEARLY_ALL * size and self.lies_in(count)

    def match(self, count: int, size: int) -> float:
        """The F-score between it and such a node. Being true counts twice."""
        return 3 * count / (2 * size + len(self.classes))

    def narrows(self, above: "Term", node: ClassSet) -> bool:
        """Whether, as the node's name, it adds to a name above it and does not contradict it."""
        own = self.classes.intersection(node)
        return 2 * len(own & above.classes) > len(own) and not above.classes <= self.classes


Terms = dict[str, Term]
"""By `gist`, so that the folder `Apple` and WordNet's `apples` are one term."""


class Vocabulary:
    """A project's terms. Answers are remembered: a slider comes back to the same nodes."""

    def __init__(
        self, classes: Sequence[str], parents: Sequence[tuple[str, ...]], terms: Terms
    ) -> None:
        self._of_class: list[list[Term]] = [[] for _ in classes]
        own_names = set(map(plain, classes))
        for term in _merged(_folders(parents), terms).values():
            for label in term.classes if plain(term.text) not in own_names else ():
                self._of_class[label].append(term)
        self.fitting = lru_cache(maxsize=4_096)(self._fitting)

    def _fitting(self, classes: ClassSet) -> list[Term]:
        """The terms that may name a node of these classes, the best first."""
        counts = Counter(chain.from_iterable(self._of_class[label] for label in classes))
        fitting = (term for term, count in counts.items() if term.fits(count, len(classes)))
        return sorted(
            (term for term in fitting if not self._has_rival(term, classes)),
            key=lambda term: (-term.match(counts[term], len(classes)), -term.rank, term.text),
        )

    def _has_rival(self, term: Term, classes: ClassSet) -> bool:
        """Whether its strays are a group of their own, such as a row of flowers among animals."""
        strays = tuple(label for label in classes if label not in term.classes)
        return len(strays) >= _NOTICED * len(classes) and bool(self.fitting(strays))


def class_terms(classes: Sequence[str], senses: Sequence[Sense]) -> Terms:
    """From the classes' own names and senses. It may load WordNet, so it is for a worker."""
    return _merged(_shared_words(classes, senses), _merged(_kinds(senses), {}))


def _merged(terms: Iterable[Term], into: Mapping[str, Term]) -> Terms:
    """The first wording stays. WordNet's has the plural: part of the folder `Apple` is apples."""
    known = dict(into)
    for term in terms:
        if (first := known.setdefault(key := gist(term.text), term)) is term:
            continue
        known[key] = first._replace(
            classes=first.classes | term.classes,
            rank=max(first.rank, term.rank),
            fewest=min(first.fewest, term.fewest),
            # As far as the names spell it out, those that do not are not likely to be it.
            unknown=first.unknown * len(first.classes - term.classes) / len(first.classes),
        )
    return known


def _folders(parents: Sequence[tuple[str, ...]]) -> list[Term]:
    """The user's own word comes before any other."""
    contents: dict[str, set[int]] = defaultdict(set)
    for label, above in enumerate(parents):
        for folder in above:
            contents[folder].add(label)
    return [
        Term(name, frozenset(labels), float("inf"))
        for name, labels in contents.items()
        if name.casefold() not in _EMPTY
    ]


def _kinds(senses: Sequence[Sense]) -> Iterator[Term]:
    """Where half of the names that are understood are invertebrates, the rest may be too. A node
    of just the understood ones is therefore not called that."""
    net = wordnet()
    members: dict[Sense, set[int]] = defaultdict(set)
    understood = [label for label, sense in enumerate(senses) if sense in net]
    for label in understood:
        for kind in net.ancestors(senses[label]):
            members[kind].add(label)
    for kind, labels in sorted(members.items()):
        if text := net.heading(kind):
            likely = min(2 * len(labels) / len(understood), 1) ** 2
            unknown = likely * (len(senses) - len(understood))
            yield Term(text, frozenset(labels), net.rarity(kind), _BROAD.get(text, 2), unknown)


def _shared_words(classes: Sequence[str], senses: Sequence[Sense]) -> Iterator[Term]:
    """The first or last words of several names: "copepod calanoid", "Standard Milk"."""
    key_of, head_first = cache(gist), is_head_first(classes)
    holders: dict[str, set[int]] = defaultdict(set)
    spelling: dict[str, list[str]] = {}
    for label, name in enumerate(classes):
        words = [word for word in subject_of(name) if len(word) > 2 or not word.isascii()]
        is_compound = len(words) > 1 and spelt(words)  # A sea lion is no kind of sea.
        starts = [] if is_compound else [words[:n] for n in range(1, len(words) + 1)]
        ends = [] if head_first else [words[n:] for n in range(len(words))]
        for part in starts + ends:
            if _EMPTY.isdisjoint((part[0].casefold(), part[-1].casefold())):
                holders[key := key_of(" ".join(part))].add(label)
                spelling.setdefault(key, part)
    own_names = set(map(plain, classes))
    for key, labels in holders.items():
        if 1 < len(labels) < EVERYWHERE * len(classes):
            text = " ".join(spelling[key])
            if plain(text) in own_names and any(senses[label] for label in labels):
                text = plural(text)  # It is English, and this tells the node from the class.
            # More words say more, and the names' own come before WordNet's, whose rank is under 20.
            yield Term(text, frozenset(labels), 20 + len(spelling[key]), _FEWEST_SHARING)
