"""The half of a project that needs no classifier: its items, and what the user has added."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from core.dataset.annotations import Annotations
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, Revision, Revisions
from core.dataset.names import Folders, clean
from core.features.inputs import Inputs
from core.features.kernels import Vectors
from core.hierarchy.graph import ClassSet, Hierarchy
from core.project.collection import Collection
from core.project.meanings import Meanings
from core.project.naming import Name, Naming
from core.runtime.arrays import Ints
from core.runtime.atomic import require_writable
from core.settings import Settings


class Workspace:
    def __init__(
        self,
        collection: Collection,
        dataset: Dataset,
        applied: tuple[Edit, ...],
        annotations: Annotations | None,
    ) -> None:
        self.collection = collection
        self.dataset = dataset
        """The labels and the split, as they were when the classifier was trained."""
        self.applied = applied
        """The edits that led there."""
        self.file: Path | None = None
        """Where it was opened from, or last saved."""
        self.meanings = Meanings({}, {})
        """What the names of the classes mean, from which nodes are named."""
        self._annotations = annotations or Annotations(edits=applied)
        self._naming: Naming | None = None
        self._revised: Revisions | None = None

    @property
    def settings(self) -> Settings:
        return self.collection.settings

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.classes

    # The items

    @property
    def found(self) -> Dataset:
        """As it was found and split, before any edit."""
        return self.collection.dataset

    @property
    def items_key(self) -> object:
        """The same object for as long as the items stay the same, through retraining too."""
        return self.collection

    def is_described(self, row: int) -> bool:
        return row in self.collection.features.rows

    @property
    def inputs(self) -> Inputs:
        """Describes new images as the project's own were described."""
        return Inputs(self.collection.encoders, self.collection.kernel)

    @property
    def feature_seconds(self) -> float:
        return self.collection.timing.whole

    def thumbnail(self, row: int) -> bytes:
        return self.collection.thumbnail(row)

    def vector(self, row: int) -> Vectors:
        """Of an item that has been described, as all those of the split have."""
        return self.collection.features.take(np.array([row]))

    def shares_items_with(self, other: "Workspace") -> bool:
        """Whether one came of the other by retraining or adding, so that their rows agree."""
        return self.collection.features.origin is other.collection.features.origin

    def snapshot(self) -> Self:
        """One that later edits, choices and additions leave alone."""
        return copy(self)

    def with_items(self, collection: Collection, dataset: Dataset) -> Self:
        """The same work and classifier, with more items that take no part in the split."""
        more = self.snapshot()
        more.collection, more.dataset = collection, dataset
        return more

    def sources(self) -> Iterator[Path]:
        """The files that the project was made from."""
        return self.collection.sources()

    def require_exportable(self, path: Path) -> None:
        """Refuse a target that cannot be written, or that is the project or one of its sources."""
        require_writable(path, chain([self.file] if self.file else [], self.sources()))

    def relocate(self, root: Path) -> None:
        """Point the project at the place that its folder has moved to."""
        self.collection = self.collection.moved_to(root)
        self.dataset = replace(self.dataset, root=self.collection.dataset.root)

    # What the user has added

    @property
    def annotations(self) -> Annotations:
        return self._annotations

    def annotate(self, annotations: Annotations) -> None:
        """Take these in place of the old, unless their edits could not be trained."""
        if annotations.edits not in (self._annotations.edits, self.applied):
            self._revisions.check(annotations.edits, self.settings.seed)
        if annotations.groups != self._annotations.groups:
            self._regroup(annotations.groups)
        self._annotations, self._naming = annotations, None

    def _regroup(self, own: Mapping[str, Folders]) -> None:
        """Groups need no retraining: only the methods that follow them start afresh."""
        trained = Revision(self.found, self.applied)
        self.dataset = replace(self.dataset, groups=trained.grouped(own))

    def revision(self) -> Revision:
        """The labels with every edit made, trained or not."""
        return self._revisions.at(self.annotations.edits)

    @property
    def _revisions(self) -> Revisions:
        if not self._revised or self._revised.source is not self.found:
            self._revised = Revisions(self.found)
        return self._revised

    @property
    def parents(self) -> tuple[Folders, ...]:
        return self.dataset.parents

    def name_of(self, classes: ClassSet) -> str:
        return self._names.of_node(classes)

    def names_in(self, hierarchy: Hierarchy) -> Mapping[ClassSet, Name]:
        return self._names.in_hierarchy(hierarchy)

    def find(self, text: str) -> int | None:
        """The class whose name is `text`, else begins with it, else holds it; case aside."""
        if text in self.classes:
            return self.classes.index(text)
        wanted = clean(text).strip().casefold()
        hits = [
            (name.casefold().find(wanted), len(name), label)
            for label, name in enumerate(self.classes)
        ]
        return min((hit for hit in hits if hit[0] >= 0), default=(0, 0, None))[2]

    @property
    def _names(self) -> Naming:
        naming = self._naming
        if naming is None:
            naming = self._naming = Naming(
                self.dataset, self.annotations, self._successors, self.meanings.terms
            )
        return naming

    @cached_property
    def _successors(self) -> dict[str, str]:
        return Revision(self.found, self.applied).successors if self.applied else {}

    def renumbering(self) -> Ints:
        """For each class as it was found, the class that it is now, or -1."""
        numbers = {name: label for label, name in enumerate(self.classes)}
        now = (self._successors.get(name, name) for name in self.found.classes)
        return np.array([numbers.get(name, -1) for name in now], np.int64)
