"""What a picture of a taxonomy holds, at any size: of classes, or of discovered groups."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from core.dataset.names import Folders
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.outline import Branch, Outline, outline_of
from core.project.groups import titles_of_groups
from core.project.naming import Name


class Subject(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def parents(self) -> Sequence[Folders]: ...

    def names_in(self, hierarchy: Hierarchy) -> Mapping[ClassSet, Name]: ...

    def title_of(self, classes: ClassSet, hierarchy: Hierarchy) -> str: ...

    def cover(self, label: int) -> bytes: ...

    def representatives(self, rows: Sequence[ClassSet]) -> Sequence[Sequence[int]]: ...

    def often_wrong(self) -> Collection[int]: ...


@dataclass(frozen=True)
class Contents:
    """What there is to say in a picture."""

    classes: Sequence[str]
    ranked: Mapping[int, Sequence[int]]
    """By row: its classes, those first that are to be shown first."""
    titles: Mapping[int, Name | str] = field(default_factory=dict)
    """By node, of those that are drawn. Text that is no name is examples, or a count."""
    expanded: Collection[int] = ()
    """The rows that show all their classes."""
    pinned: Collection[int] = ()
    """The classes that show wherever they are."""
    often_wrong: Collection[int] = ()
    leading: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """By row in which a descent ends: the answer, and then the classes nearest to it."""


@dataclass(frozen=True, eq=False)
class Taxonomy:
    project: Subject
    whole: Hierarchy
    """The hierarchy, however deep. It says which rows can unfold."""
    picture: Hierarchy
    depth: int | None
    expanded: Collection[ClassSet] = ()
    pinned: Collection[int] = ()
    complete: bool = True
    """False while only the top of the hierarchy has been built."""
    barred: Collection[ClassSet] | None = None
    """The nodes that have a bar though they have no name. None for all."""
    way: Sequence[ClassSet] = ()
    """The nodes that a descent has come to, and last its answer."""
    places: Mapping[int, int] | None = None
    """Given if it is of the user's own groups: by class, how far down it was last seen."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """What classes will be called after the next training."""
    coloured: bool = False
    """Whether a class shows the colour of its folder."""
    has_cover: Callable[[int], bool] = lambda _: True
    """Whether a class's picture can be had without decoding a file."""

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.picture)

    @cached_property
    def branches(self) -> list[Branch]:
        return self.outline.branches(self.titles.__contains__, self.places)

    @cached_property
    def titles(self) -> dict[int, Name | str]:
        """By node, of those that are drawn. Among the user's own groups no name is suggested."""
        project, picture, titles = self.project, self.picture, dict[int, Name | str]()
        own, barred = (
            self.places is not None,
            picture.numbers if self.barred is None else self.barred,
        )
        names, groups = project.names_in(picture), titles_of_groups(project.parents) if own else {}
        for node, classes in enumerate(picture.sets):
            name = names.get(classes)
            if name and not (own and name.suggested):
                titles[node] = name
            elif groups.get(classes):
                titles[node] = Name(groups[classes])
            elif node in self.outline.members:
                title = project.title_of(classes, picture)
                titles[node] = self.renamed.get(title, title) if len(classes) == 1 else title
            elif node == 0:
                titles[node] = Name(project.title_of(classes, picture))
            elif classes in barred or classes in groups or self.is_terminal(classes):
                titles[node] = f"{len(classes):,}"
        return titles

    @cached_property
    def contents(self) -> Contents:
        project, sets, rows = self.project, self.picture.sets, self.outline.rows
        members = [tuple(sorted(self.outline.members[row])) for row in rows]
        ranked = dict(zip(rows, project.representatives(members), strict=True))
        expanded = {row for row in rows if sets[row] in self.expanded}
        near = sorted((own for own in self.way if self.way[-1][0] in own), key=len)
        ends = (row for row in rows if sets[row] in self.way[:-1] and sets[row] in near)
        leading = {
            row: [
                label
                for own in near
                if len(own) < len(sets[row]) or own == near[0]
                for label in own
            ]
            for row in ends
        }
        names = [self.renamed.get(name, name) for name in project.classes]
        wrong = project.often_wrong()
        return Contents(tuple(names), ranked, self.titles, expanded, self.pinned, wrong, leading)

    def divides(self, classes: ClassSet) -> bool:
        return bool(self.whole.below(self.whole.numbers[classes]))

    def is_open(self, classes: ClassSet) -> bool:
        return classes in self.picture.numbers and bool(
            self.picture.below(self.picture.numbers[classes])
        )

    def level_of(self, classes: ClassSet) -> ClassSet:
        """An open node itself; for a row, the node above it, which may have no bar."""
        above = self.outline.parents[self.picture.numbers[classes]]
        return classes if self.is_open(classes) or not above else self.picture.sets[above[0]]

    def name_of(self, classes: ClassSet) -> str:
        """Of a node that has one."""
        title = self.titles.get(self.picture.numbers.get(classes, -1))
        return title.text if isinstance(title, Name) else ""

    @property
    def order(self) -> dict[int, int]:
        """By class, how far down the picture it stands."""
        nodes = (self.picture.sets[branch.child] for branch in self.branches)
        return {label: place for place, classes in enumerate(nodes) for label in classes}

    def levels_left(self, classes: ClassSet) -> float:
        """How many more decisions the depth allows from this node; negative past the end."""
        if self.depth is None:
            return float("inf")
        return self.depth - int(self.whole.depths[self.whole.numbers[classes]])

    def is_terminal(self, classes: ClassSet) -> bool:
        """Whether several classes compete here, with no more decisions."""
        left = self.levels_left(classes)
        ends = left > 0 and self.complete and not self.divides(classes)
        return len(classes) > 1 and (left == 0 or ends)

    def postponed(self, label: int, alpha: float) -> bool:
        return label in (shared := self.outline.shared) and alpha < shared[label].until

    @cached_property
    def folders(self) -> list[str]:
        """The top folders that may get a colour, the largest first."""
        tops = Counter(above[0] for above in self.project.parents if above and self.coloured)
        return [name for name, _ in tops.most_common()]

    def about_class(self, label: int, alpha: float) -> Iterator[str]:
        """In words, what its marks mean."""
        yield self.contents.classes[label]
        if path := "/".join(self.project.parents[label]):
            yield f"In {path}"
        if self.postponed(label, alpha):
            picture, rows = self.picture, self.outline.shared[label].rows
            titles = [f"“{self.project.title_of(picture.sets[n], picture)}”" for n in rows[:4]]
            titles += [f"{len(rows) - 4} more"] * (len(rows) > 4)
            yield f"Postponed: in {' and in '.join(titles)}"
        if label in self.contents.often_wrong:
            yield "Often wrong"

    def about_node(self, classes: ClassSet, things: str) -> Iterator[str]:
        node = self.picture.numbers[classes]
        if isinstance(name := self.titles[node], Name):
            yield name.text + " (a suggested name)" * name.suggested
        if len(classes) > 1:
            yield f"{len(classes):,} {things}" + ", a terminal node" * self.is_terminal(classes)
        if self.levels_left(classes) < 0:
            yield "Past the depth in use"
        if (parents := len(self.outline.parents[node])) > 1:
            yield f"{parents} branches meet here."
        if both := [self.contents.classes[label] for label in self.picture.postponed(node)]:
            yield f"Go both ways (postponed): {', '.join(both[:20])}" + "…" * (len(both) > 20)
