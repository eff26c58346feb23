"""What the experiments share: repeated splits, parts of them, and the form of a result."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.dataset.items import LEFT_OUT
from core.dataset.scan import Scan
from core.evaluation.tradeoff import Point, mean_point
from core.hierarchy.graph import Hierarchy
from core.project.project import Project
from core.project.sweep import splits
from core.project.training import learn
from core.runtime.arrays import members
from core.runtime.progress import Progress
from core.runtime.table import Cell, Table
from core.settings import Choice, Settings

_TRAINING_SIZES = (2, 5, 10, 15, 20, 30, 50)


class Spot(NamedTuple):
    x: float
    y: float
    spread: float


@dataclass(frozen=True)
class Curves:
    x: str
    """A measure of cost, or any other title."""
    y: str
    series: Mapping[str, Sequence[Spot]]
    flat: Spot | None = None


@dataclass(frozen=True)
class Exhibit:
    """Groups of classes, each class with its pictures and a caption."""

    groups: Mapping[str, Sequence[tuple[str, str, Sequence[bytes]]]]


@dataclass(frozen=True)
class Tree:
    project: Project
    hierarchy: Hierarchy
    round: bool
    """Whether to draw it as a circle, which holds far more classes."""


@dataclass(frozen=True)
class Result:
    table: Table
    figure: Curves | Exhibit | Tree | Table


@dataclass(frozen=True)
class Design:
    found: Scan
    settings: Settings
    repeats: int
    progress: Progress
    classes: Sequence[str] = ()
    """Those to show, for an experiment that shows only some."""

    def splits(self, settings: Settings | None = None) -> Iterator[Project]:
        """With SVMs on any features, as the papers have them."""
        return splits(self.found, settings or self.settings, self.repeats, self.progress, svms=True)

    def measure(self, projects: Iterator[Project], choices: Sequence[Choice]) -> list[Point]:
        runs = [project.measure(choices, self.progress) for project in projects]
        return [mean_point(same) for same in zip(*runs, strict=True)]

    def training_sizes(self) -> list[int]:
        """Up to what was asked for, or else as many as leave a usual class five images to test."""
        sizes = Counter(item.label for item in self.found.labelled if item.part == "train")
        own_tests = any(item.part != "train" for item in self.found.labelled)
        room = int(np.median(list(sizes.values()) or [0])) - (0 if own_tests else 5)
        most = self.settings.train_per_class or max(
            (n for n in _TRAINING_SIZES if n <= room), default=1
        )
        return sorted({most, *(size for size in _TRAINING_SIZES if size < most)})

    def with_fewer_images(self) -> Iterator[tuple[int, Project]]:
        """Each split at each training size. The sizes of one split share its test images."""
        sizes = self.training_sizes()
        for project in self.splits(replace(self.settings, train_per_class=sizes[-1])):
            dataset = project.dataset
            classes = members(dataset.labels[dataset.train], len(dataset.classes))
            place = project.fit.samples.rank.astype(int)
            if self.settings.first_images:
                for own in classes:
                    place[own] = np.arange(len(own))
            for size in sizes:
                yield size, self._without(project, dataset.train[place >= size].tolist())

    def with_fewer_classes(self) -> Iterator[tuple[int, Project]]:
        """Each split on random subsets of its classes, from a tenth of them to all."""
        for project in self.splits():
            n = len(project.classes)
            order = np.random.default_rng(project.settings.seed).permutation(n)
            for count in sorted(
                {max(round(n * share), 2) for share in (0.1, 0.2, 0.4, 0.6, 0.8, 1)}
            ):
                dropped = np.isin(project.dataset.labels, order[count:])
                if not dropped[project.dataset.test].all():
                    yield count, self._without(project, np.flatnonzero(dropped).tolist())

    def _without(self, project: Project, rows: list[int]) -> Project:
        if not rows:
            return project
        parts = project.dataset.parts.copy()
        parts[rows] = LEFT_OUT
        dataset = project.dataset.assigned(parts)
        return learn(replace(project.collection, dataset=dataset), self.progress, svms=True)


def spread(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and the standard deviation over the repeats."""
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else 0.0


POINT_COLUMNS = (
    "method",
    "alpha",
    "depth",
    "branch_fraction",
    "accuracy",
    "accuracy_std",
    "classifiers",
    "kernel_evaluations",
    "seconds",
)


def cells(point: Point) -> list[Cell]:
    return [getattr(point, column) for column in POINT_COLUMNS]


def spot(point: Point, measure: str) -> Spot:
    return Spot(point.cost(measure), point.accuracy, point.accuracy_std)


def nodes_table(title: str, project: Project, hierarchies: Sequence[Hierarchy]) -> Table:
    """The first hierarchy's nodes, each with its overlap with its best match in the others."""
    first, *others = hierarchies

    def names(classes: Sequence[int]) -> str:
        return "; ".join(project.classes[label] for label in classes)

    def recurrence(classes: set[int]) -> tuple[Cell, Cell]:
        best = [
            max(len(classes & set(own)) / len(classes | set(own)) for own in other.sets)
            for other in others
        ]
        return spread(best) if best else (None, None)

    rows = [
        (
            node,
            *(first.below(node) or (None, None)),
            *recurrence(set(own)),
            names(own),
            names(first.postponed(node)),
        )
        for node, own in enumerate(first.sets)
    ]
    columns = "node", "left", "right", "recurrence", "recurrence_std", "classes", "postponed"
    return Table(title, columns, rows, "The hierarchy is that of the first split.")
