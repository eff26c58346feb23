"""The taxonomy that counts are shown on: the classes, within the groups that have a name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.hierarchy.folders import members_of_groups, told_apart
from core.hierarchy.graph import ClassSet
from core.project.naming import Name, is_unnamed
from core.project.project import Project
from core.runtime.progress import Progress


class Node(NamedTuple):
    name: str
    kind: str
    """`class` or `group`."""
    classes: ClassSet
    suggested: bool = False
    """Whether the program has grouped and named it, so that it may hold strays."""
    parent: int | None = None
    depth: int = 0


def nodes_of(project: Project, classes: Sequence[str], progress: Progress) -> list[Node]:
    """Each of `classes`, and then the groups. Each lies within the smallest that holds it all."""
    groups = sorted(_groups(project, classes, progress), key=lambda node: -len(node.classes))
    nodes, homes = list[Node](), defaultdict[int, list[int]](list)

    def placed(node: Node) -> Node:
        for home in reversed(homes[node.classes[0]]):
            if len(node.classes) == 1 or set(nodes[home].classes).issuperset(node.classes):
                return node._replace(parent=len(classes) + home, depth=nodes[home].depth + 1)
        return node

    for number, group in enumerate(groups):
        nodes.append(placed(group))
        for label in group.classes:
            homes[label].append(number)
    return [placed(Node(name, "class", (label,))) for label, name in enumerate(classes)] + nodes


def _groups(project: Project, classes: Sequence[str], progress: Progress) -> Iterator[Node]:
    """The user's own, and the nodes that they have named. With no groups, suggested names too."""
    revision, numbers = project.revision(), {name: label for label, name in enumerate(classes)}
    parents = revision.grouped(project.annotations.groups)
    own = members_of_groups([parents.get(name, ()) for name in classes])
    paths = {path: labels for path, labels in own.items() if not is_unnamed(path[-1])}
    for title, labels in zip(told_apart(paths), paths.values(), strict=True):
        yield Node(title, "group", labels)
    named = {members: Name(text) for members, text in project.annotations.names.items()}
    if project.has_classifier and not paths:
        hierarchy = project.hierarchy(project.pictured(progress), progress)
        for node, name in project.names_in(hierarchy).items():
            named.setdefault(tuple(project.classes[label] for label in node), name)
    seen = set(paths.values())
    for members, (text, suggested) in named.items():
        now = {numbers.get(revision.became(name), -1) for name in members} - {-1}
        if len(now) > 1 and (labels := tuple(sorted(now))) not in seen:
            seen.add(labels)
            yield Node(text, "group", labels, suggested)
