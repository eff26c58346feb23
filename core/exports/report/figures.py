"""The report's list of groups, and the points of its curve."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from core.evaluation.tradeoff import Point
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.outline import outline_of
from core.project.naming import Name
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import FLAT, Choice

_MOST_NODES = 500  # With the next two, it keeps the page to a few megabytes.
_MOST_LISTED = 120
_PREVIEWED = 8


@dataclass
class Node:
    title: str
    name: Name | None
    classes: Sequence[int]
    """The large and the most telling come first."""
    postponed: Collection[int]
    """Of its classes, those that have another parent too."""
    unfolded: bool
    children: list["Node"] = field(default_factory=list)

    @property
    def preview(self) -> Sequence[int]:
        return self.classes[:_PREVIEWED]

    @property
    def listed(self) -> Sequence[int]:
        return self.classes[:_MOST_LISTED]


def taxonomy(project: Project, whole: Hierarchy, picture: Hierarchy, alpha: float) -> Node:
    """The picture's bars and rows, and the splits below. A node divides under one parent only."""
    outline, names = outline_of(picture), project.names_in(picture)
    amber = {one.label for one in outline.shared.values() if alpha < one.until}

    def node(classes: ClassSet, within: Hierarchy, ranked: Sequence[int]) -> Node:
        name, title = project.names_in(within).get(classes), project.title_of(classes, within)
        unfolded = within is picture and bool(picture.below(picture.numbers[classes]))
        return Node(title, name, ranked, amber.intersection(classes), unfolded)

    rows = [picture.sets[row] for row in outline.rows]
    ranks = dict(zip(rows, project.representatives(rows), strict=True))

    def drawn(classes: ClassSet) -> Node:
        return node(classes, picture, ranks.get(classes) or project.representatives([classes])[0])

    nodes = {picture.sets[0]: drawn(picture.sets[0])}
    for branch in outline.branches(lambda node: picture.sets[node] in names):
        if not branch.second:
            nodes[picture.sets[branch.child]] = child = drawn(picture.sets[branch.child])
            nodes[picture.sets[branch.parent]].children.append(child)
    waiting = [classes for classes in rows if len(classes) > 1]
    while waiting and len(nodes) < _MOST_NODES:
        waiting.remove(above := max(waiting, key=len))
        sets = [whole.sets[child] for child in whole.below(whole.numbers[above])]
        for classes, ranked in zip(
            sets, project.representatives(sets) if sets else (), strict=True
        ):
            nodes[above].children.append(made := node(classes, whole, ranked))
            if nodes.setdefault(classes, made) is made and len(classes) > _PREVIEWED // 2:
                waiting.append(classes)
    return nodes[picture.sets[0]]


def curve(project: Project, choice: Choice, progress: Progress) -> list[Point]:
    """Along the setting that the method's curve follows, with flat and the project's own point."""
    method = project.method(choice.method)
    stops = dict.fromkeys(getattr(one, method.dial) for one in method.grid())
    turns: list[dict[str, Any]] = [{method.dial: stop} for stop in stops]
    choices = [*(replace(choice, **turn) for turn in turns), FLAT, project.choice]
    return list(dict.fromkeys(project.measure(choices, progress)))
