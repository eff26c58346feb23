"""A name for each node of a hierarchy, such that no child repeats what is said above it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.names.phrases import Extent, Phrases
from core.hierarchy.names.words import gist


class Name(NamedTuple):
    text: str
    suggested: bool = False
    """Whether it is the program's, and not the user's or their folder's."""


_Said = frozenset[tuple[frozenset[str], Extent]]
"""What would be no news."""


class NodeNames(Mapping[ClassSet, Name]):
    """Of the nodes of several classes. Asking for one works out only it and those above it."""

    def __init__(
        self, hierarchy: Hierarchy, given: Mapping[ClassSet, str], phrases: Phrases
    ) -> None:
        self._hierarchy, self._given, self._phrases = hierarchy, given, phrases
        self._parents: list[list[int]] = [[] for _ in hierarchy.sets]
        for node, children in enumerate(hierarchy.children.tolist()):
            for child in children if children[0] >= 0 else ():
                self._parents[child].append(node)
        self._known: dict[int, tuple[Name | None, _Said]] = {}

    def __getitem__(self, classes: ClassSet) -> Name:
        if len(classes) < 2 or not (name := self._name(self._hierarchy.numbers[classes])):
            raise KeyError(classes)
        return name

    def __iter__(self) -> Iterator[ClassSet]:
        sets = self._hierarchy.sets
        return (own for node, own in enumerate(sets) if len(own) > 1 and self._name(node))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _name(self, node: int) -> Name | None:
        waiting = [node]  # Not by recursion: a tree can be thousands of nodes deep.
        while node not in self._known:
            if above := [one for one in self._parents[waiting[-1]] if one not in self._known]:
                waiting += above
            elif (ready := waiting.pop()) not in self._known:
                self._known[ready] = self._choose(ready)
        return self._known[node][0]

    def _choose(self, node: int) -> tuple[Name | None, _Said]:
        classes = self._hierarchy.sets[node]
        said: _Said = frozenset().union(*(self._known[one][1] for one in self._parents[node]))
        phrases = self._phrases.of(classes)
        # Under "mammals", neither "animals" nor "mostly animals" is news.
        implied = [p for p in phrases if len(p.terms) == 1 and p.extent == Extent.ALL]
        if given := self._given.get(classes):
            own = _up_to(frozenset([gist(given)]), Extent.ALL)
            return Name(given), said.union(own, *(_up_to(p.terms, p.extent) for p in implied))
        for phrase in phrases:
            stale = any((frozenset([key]), Extent.ALL) in said for key in phrase.terms)
            if not stale and (phrase.terms, phrase.extent) not in said:
                broader = (p for p in phrases if p.breadth >= phrase.breadth and len(p.terms) == 1)
                implied += [phrase, *(p for p in broader if p.extent == Extent.MOST)]
                news = (_up_to(p.terms, p.extent) for p in implied)
                return Name(phrase.text, True), said.union(*news)
        return None, said


def _up_to(terms: frozenset[str], extent: Extent) -> _Said:
    return frozenset((terms, less) for less in Extent if less <= extent)
