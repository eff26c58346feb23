"""The user's own nested folders as a tree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from core.dataset.names import Folders, shared_parents
from core.hierarchy.cuts import two_means
from core.hierarchy.graph import ClassSet, Hierarchy, Split, by_side, grow
from core.runtime.arrays import Floats
from core.runtime.progress import Progress


def folder_tree(parents: Sequence[tuple[str, ...]], means: Floats, progress: Progress) -> Hierarchy:
    """Every folder is a node. One with more than two entries is divided by how they look."""

    def divide(classes: ClassSet) -> Split:
        level = len(shared_parents(parents[label] for label in classes))
        entries: dict[str | int, list[int]] = defaultdict(list)
        for label in classes:
            entries[parents[label][level] if len(parents[label]) > level else label].append(label)
        loose = [key for key in entries if isinstance(key, int)]
        if 0 < len(loose) < len(entries):  # Beside folders, the classes in none stay together.
            entries[-1] = [entries.pop(key)[0] for key in loose]
        groups = list(entries.values())
        centres = np.array([means[group].mean(axis=0) for group in groups])
        chosen = by_side(tuple(range(len(groups))), two_means(centres)).right
        return by_side(classes, np.isin(classes, [label for i in chosen for label in groups[i]]))

    return grow(len(parents), divide, progress)


def groups_begun(tree: Hierarchy, parents: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """For each node of a `folder_tree`, the folders that hold it and not its parent."""
    shared = [shared_parents(parents[label] for label in classes) for classes in tree.sets]
    begun = list(shared)
    for node, above in enumerate(shared):
        for child in tree.below(node):
            begun[child] = shared[child][len(above) :]
    return begun


def members_of_groups(parents: Sequence[Folders]) -> dict[Folders, ClassSet]:
    """Each group's classes. A group comes before those within it."""
    members: dict[Folders, list[int]] = defaultdict(list)
    for label, above in enumerate(parents):
        for level in range(1, len(above) + 1):
            members[above[:level]].append(label)
    return {path: tuple(labels) for path, labels in members.items()}


def folder_sets(parents: Sequence[tuple[str, ...]]) -> dict[ClassSet, str]:
    """The name of each folder that holds several classes, by its set of them."""
    paths = {own: path for path, own in members_of_groups(parents).items() if len(own) > 1}
    return dict(zip(paths, told_apart(paths.values()), strict=True))


def told_apart(paths: Collection[tuple[str, ...]]) -> list[str]:
    """Each one's last name, or its whole path where another has that name too."""
    uses = Counter(path[-1] for path in paths)
    return ["/".join(path) if uses[path[-1]] > 1 else path[-1] for path in paths]
