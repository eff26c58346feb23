"""Whether a table's labels are names that were given to whole discovered groups.

Such labels follow the groups' borders, which a classifier learns easily, right or wrong.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from core.curation.discovery import Tree, tree_of
from core.project.project import Project
from core.runtime.arrays import Ints
from core.runtime.progress import Progress

_LEAST = 8  # Fewer images can stand in a group's own order by chance.
_NEARLY_ALL = 0.9
_APART = 1.5  # Between groups this much further apart than their halves, anyone draws the border.


def names_groups(project: Project, labels: Mapping[int, str], progress: Progress) -> bool:
    """Whether most of it lists groups as `groups_of` gives them, with one label to each.

    `labels` are by row, in the table's order.
    """
    runs = [len([*run]) for _, run in groupby(labels.values())]
    if 2 * sum(run for run in runs if run >= _LEAST) <= len(labels):
        return False
    if 2 * np.isin([*labels], project.found.unlabelled).sum() <= len(labels):
        return False
    tree, places = tree_of(project, progress), np.full(len(project.found.items), -1)
    places[[*labels]] = np.arange(len(labels))
    groups = dict(_listed(tree, places))
    names = ([labels[row] for row in tree.members(g).tolist() if row in labels] for g in groups)
    sizes = np.array([(len(own), len(set(own)) == 1) for own in names]).reshape(-1, 2)
    named = sizes.prod(axis=1).sum()
    if 2 * named <= len(labels) or named < _NEARLY_ALL * sizes[:, 0].sum():
        return False
    return min(map(tree.height, groups.values())) < _APART * max(map(tree.height, groups))


def _listed(tree: Tree, places: Ints) -> Iterator[tuple[int, int]]:
    """The nodes whose images stand together, the most typical first; each with its parent."""
    waiting = [(node, tree.root) for node in tree.below(tree.root)]
    while waiting:
        node, parent = waiting.pop()
        own = places[tree.members(node)]
        if len(there := own[own >= 0]) < _LEAST:
            continue
        if len(there) >= _NEARLY_ALL * len(own) and np.ptp(there) < len(there):
            order = places[tree.images(node)]
            if np.corrcoef(order[order >= 0], np.arange(len(there)))[0, 1] > _NEARLY_ALL:
                yield node, parent
                continue
        waiting += [(child, node) for child in tree.below(node)]
