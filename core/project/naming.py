"""What nodes are called, and which pictures stand for classes."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import filterfalse

import numpy as np

from core.dataset.annotations import Annotations
from core.dataset.dataset import Dataset
from core.dataset.names import clean
from core.hierarchy.folders import folder_sets
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.names.nodes import Name, NodeNames
from core.hierarchy.names.terms import Terms, Vocabulary
from core.hierarchy.names.titles import examples, title

__all__ = ["UNNAMED_GROUP", "Name", "Naming", "find_class", "is_unnamed"]

UNNAMED_GROUP = "group {}"
"""One of My Groups that the user has yet to name. Its node goes on showing examples."""
_UNNAMED = re.compile(UNNAMED_GROUP.format(r"\d+"))


def is_unnamed(group: str) -> bool:
    return bool(_UNNAMED.fullmatch(group))


def find_class(classes: Sequence[str], text: str) -> int | None:
    """The class whose name is `text`, else begins with it, else holds it; case aside."""
    if text in classes:
        return classes.index(text)
    wanted = clean(text).strip().casefold()
    hits = [(name.casefold().find(wanted), len(name), label) for label, name in enumerate(classes)]
    return min((hit for hit in hits if hit[0] >= 0), default=(0, 0, None))[2]


class Naming:
    """The user's names and covers follow their classes through merging and renaming."""

    def __init__(
        self,
        dataset: Dataset,
        annotations: Annotations,
        successors: Mapping[str, str],
        terms: Terms,
    ) -> None:
        self._classes = dataset.classes
        self._sizes = np.bincount(dataset.labels[dataset.used], None, len(dataset.classes)).tolist()
        numbers = {name: label for label, name in enumerate(dataset.classes)}

        def now(names: tuple[str, ...]) -> ClassSet:
            current = {successors.get(name, name) for name in names}
            return tuple(sorted(numbers[name] for name in current if name in numbers))

        given = {now(classes): name for classes, name in annotations.names.items()}
        parents = dataset.parents
        if annotations.groups:
            parents = tuple(tuple(filterfalse(is_unnamed, above)) for above in parents)
        self._names = folder_sets(parents) | given
        self._vocabulary = Vocabulary(dataset.classes, parents, terms)
        self._in = lru_cache(maxsize=8)(
            partial(NodeNames, given=self._names, vocabulary=self._vocabulary)
        )
        covers = annotations.covers
        self.covers = {successors.get(name, name): jpeg for name, jpeg in covers.items()} | covers

    def in_hierarchy(self, hierarchy: Hierarchy) -> Mapping[ClassSet, Name]:
        """For each node of several classes that has a name: `of_node`, else a suggested one."""
        return self._in(hierarchy)

    def title(self, classes: ClassSet, hierarchy: Hierarchy) -> str:
        """The classes need not be a node: the user can select any."""
        names = self._in(hierarchy)
        return self.of_node(classes) or title(classes, hierarchy, names, self._classes, self._sizes)

    def true_to_title(self, row: Sequence[int]) -> list[int]:
        """A row begins with its examples or, if a term fits it, not with that term's strays."""
        classes = tuple(sorted(row))
        if term := next(iter(self._vocabulary.fitting(classes)), None):
            return sorted(row, key=lambda label: label not in term.classes)
        return list(dict.fromkeys([*examples(classes, self._classes, self._sizes), *row]))

    def of_node(self, classes: ClassSet) -> str:
        """The user's name, else that of the folder with just these classes, else none."""
        return self._classes[classes[0]] if len(classes) == 1 else self._names.get(classes, "")
