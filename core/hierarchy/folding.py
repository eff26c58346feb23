"""Which nodes a picture shows open. Folding is apart from depth: it changes no answer."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from core.hierarchy.graph import ClassSet, Divide, Hierarchy, Split
from core.hierarchy.outline import outline_of

ROWS = 10
JUDGED_ROWS = 8
"""The papers' methods take their default α and depth from a picture of so many rows."""
_COPIES = 1.5
_MOST_GROUPS = 40


def opening(root: ClassSet, divide: Divide, rows: int = ROWS) -> Hierarchy:
    """The picture to begin with: open the largest group until there are about `rows` of them."""
    splits: dict[ClassSet, Split] = {}
    closed, whole = {root}, set[ClassSet]()
    while closed and len(closed | whole) < rows:
        largest = max(closed, key=lambda classes: (len(classes), classes))
        closed.remove(largest)
        split = divide(largest) if len(largest) > 1 else None
        if split is None:
            whole.add(largest)
        else:
            splits[largest] = split
            closed |= {split.left, split.right} - splits.keys() - whole
    return Hierarchy.of(root, splits)


def top(hierarchy: Hierarchy, rows: int = ROWS) -> Hierarchy:
    """The `opening` picture of a hierarchy that is already built."""
    picture = opening(hierarchy.sets[0], divider(hierarchy), rows)
    return replace(picture, straddlers=hierarchy.straddlers)


def by_groups(hierarchy: Hierarchy, parents: Sequence[tuple[str, ...]]) -> Hierarchy:
    """The picture of the user's own groups, in which the classes of one group share a row."""
    divide = divider(hierarchy)
    return opening(
        hierarchy.sets[0],
        lambda classes: divide(classes) if len({parents[n] for n in classes}) > 1 else None,
        _MOST_GROUPS,
    )


def divider(hierarchy: Hierarchy) -> Divide:
    """A hierarchy's own splits, by class set."""

    def divide(classes: ClassSet) -> Split | None:
        children = hierarchy.below(hierarchy.numbers[classes])
        return Split(hierarchy.sets[children[0]], hierarchy.sets[children[1]]) if children else None

    return divide


def opened_in(picture: Hierarchy) -> frozenset[ClassSet]:
    return frozenset(classes for node, classes in enumerate(picture.sets) if picture.below(node))


def folded(hierarchy: Hierarchy, opened: Collection[ClassSet]) -> Hierarchy:
    """The part of a hierarchy that shows when only the `opened` sets are divided."""
    divide = divider(hierarchy)
    known = (classes for classes in opened if classes in hierarchy.numbers)
    splits = {classes: split for classes in known if (split := divide(classes))}
    return replace(Hierarchy.of(hierarchy.sets[0], splits), straddlers=hierarchy.straddlers)


def rows_of(picture: Hierarchy) -> list[ClassSet]:
    return [classes for node, classes in enumerate(picture.sets) if not picture.below(node)]


def copies(picture: Hierarchy) -> float:
    """In how many rows a class stands, on average."""
    return sum(map(len, rows_of(picture))) / len(picture.sets[0])


def most_legible_alpha(alphas: Sequence[float], picture: Callable[[float], Hierarchy]) -> float:
    """The α whose opening picture holds nearest 1.5 copies a class: overlap that can be read.

    Overlap grows as α falls, so the search stops at the first picture with too much.
    """
    misfit = {}
    for alpha in sorted(alphas, reverse=True):
        shown = top(picture(alpha), JUDGED_ROWS)
        stalled = 1 - len(rows_of(shown)) / min(JUDGED_ROWS, len(shown.sets[0]))
        misfit[alpha] = abs(copies(shown) - _COPIES) + 2 * max(stalled, 0)
        if copies(shown) > _COPIES:
            break
    return min(misfit, key=misfit.__getitem__)


def mostly_postponed(picture: Hierarchy) -> bool:
    """Whether the splits decide so little that the rows hardly differ."""
    rows, root = rows_of(picture), picture.sets[0]
    uses = Counter(label for row in rows for label in row)
    shared = sum(count > 1 for count in uses.values()) / len(root)
    return len(root) > 2 and (len(rows) == 1 or (shared >= 0.75 and copies(picture) >= 2.5))


def way_to(hierarchy: Hierarchy, label: int) -> frozenset[ClassSet]:
    """The sets to open so that a class shows alone, or in as small a group as it can."""
    return frozenset(hierarchy.sets[node] for node in hierarchy.way_to(label)[:-1])


def way_to_node(hierarchy: Hierarchy, classes: ClassSet) -> frozenset[ClassSet]:
    """The sets to open so that a node shows."""
    node, opened = hierarchy.numbers[classes], set()
    while node:
        node = int((hierarchy.children == node).any(axis=1).argmax())
        opened.add(hierarchy.sets[node])
    return frozenset(opened)


def row_order(picture: Hierarchy) -> list[int]:
    """The undivided nodes from top to bottom, siblings flipped so that overlapping rows adjoin."""
    return outline_of(picture).rows
