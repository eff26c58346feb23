"""A name for each node that one term fits. No term is used twice in a hierarchy."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.names.terms import Term, Vocabulary
from core.hierarchy.names.words import gist
from core.runtime.arrays import Ints

_SLACK = 1
"""A term stays with a node unless one below fits it better by more than so many classes. To shed
a lone stray, the picture would have to give it a row."""


class Name(NamedTuple):
    text: str
    suggested: bool = False
    """Whether it is the program's, and not the user's or their folder's."""


class _Named(NamedTuple):
    name: Name | None
    said: frozenset[Term]
    """The terms of this node and of all above it."""


class NodeNames(Mapping[ClassSet, Name]):
    """Of the nodes of several classes. Asking for one works out only it and those above it.

    A term follows its classes down one path from the root, so even in a DAG it names one node.
    """

    def __init__(
        self, hierarchy: Hierarchy, given: Mapping[ClassSet, str], vocabulary: Vocabulary
    ) -> None:
        self._hierarchy, self._given, self._vocabulary = hierarchy, given, vocabulary
        self._taken = {gist(name) for own, name in given.items() if own in hierarchy.numbers}
        self._parents: list[list[int]] = [[] for _ in hierarchy.sets]
        for node, children in enumerate(hierarchy.children.tolist()):
            for child in children if children[0] >= 0 else ():
                self._parents[child].append(node)
        self._known: dict[int, _Named] = {}
        self._homes: dict[Term, set[int]] = {}
        self._labels: dict[int, Ints] = {}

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
        return self._known[node].name

    def _choose(self, node: int) -> _Named:
        classes = self._hierarchy.sets[node]
        said: frozenset[Term] = frozenset().union(
            *(self._known[one].said for one in self._parents[node])
        )
        if given := self._given.get(classes):
            return _Named(Name(given), said | {Term(given, frozenset(classes))})
        for term in self._vocabulary.fitting(classes) if node else ():
            is_free = gist(term.text) not in self._taken and node in self._homes_of(term)
            if is_free and all(term.narrows(other, classes) for other in said):
                return _Named(Name(term.text, True), said | {term})
        return _Named(None, said)

    def _homes_of(self, term: Term) -> set[int]:
        """The nodes on the term's path that it fits about best, and better than their parents."""
        if term not in self._homes:
            path = self._path(term)
            sizes = {node: len(self._hierarchy.sets[node]) for node in path}
            leads = {node: count - (sizes[node] - count) for node, count in path.items()}
            fitting = {node for node, count in path.items() if term.fits(count, sizes[node])}
            least = max((leads[node] for node in fitting), default=0) - _SLACK
            self._homes[term] = {
                node
                for parent, node in pairwise(path)
                if node in fitting and leads[node] >= max(least, leads[parent] + 1)
            }
        return self._homes[term]

    def _path(self, term: Term) -> dict[int, int]:
        """From the root down, nodes that hold most of the term's classes, and how many."""
        wanted, sets = np.array(sorted(term.classes)), self._hierarchy.sets
        path, node = {0: self._count(wanted, 0)}, 0
        while True:
            counts = {child: self._count(wanted, child) for child in self._hierarchy.below(node)}
            if not (holding := [child for child, count in counts.items() if term.lies_in(count)]):
                return path
            node = max(holding, key=lambda child: term.match(counts[child], len(sets[child])))
            path[node] = counts[node]

    def _count(self, wanted: Ints, node: int) -> int:
        if node not in self._labels:
            self._labels[node] = np.array(self._hierarchy.sets[node], np.int32)
        own = self._labels[node]
        return int((own.take(own.searchsorted(wanted), mode="clip") == wanted).sum())
