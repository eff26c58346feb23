"""Which images to ask the user about."""

from collections.abc import Collection, Mapping

import numpy as np

from core.curation.discovery import Tree
from core.features.space import nearest
from core.runtime.arrays import Floats
from core.runtime.progress import Progress

_RIVALS = 30  # Labelled images, among which one of another class is sought.


def next_to_label(
    tree: Tree, labels: Mapping[int, str], waiting: Collection[int], count: int, progress: Progress
) -> list[tuple[int, int]]:
    """The rows that teach most, each with the number of images that it stands for.

    They are the most typical images of groups that have no label, with at least as many groups as
    there will be labels. Large groups come first; once most have been met, doubtful ones.
    """
    labelled, asked = (np.isin(np.arange(tree.rows[-1] + 1), list(r)) for r in (labels, waiting))
    known = int(labelled[tree.rows].sum())
    groups, worth = max(known + count, tree.usual_count), asked.astype(float)
    if known >= tree.usual_count:
        groups *= 2
        worth[tree.rows] *= _doubt(tree, labels, progress)
    while True:
        nodes = [node for node in tree.cut(groups) if asked[tree.members(node)].any()]
        bare = {node for node in nodes if not labelled[tree.members(node)].any()}
        if len(bare) >= count or groups >= tree.n_leaves:
            break
        groups += max(count - len(bare), groups // 4)
    nodes.sort(key=lambda node: (node not in bare, -worth[tree.members(node)].sum()))
    return [(int(rows[asked[rows]][0]), len(rows)) for rows in map(tree.images, nodes[:count])]


def _doubt(tree: Tree, labels: Mapping[int, str], progress: Progress) -> Floats:
    """By place, from 0 to 1: how nearly the second nearest class is as near as the nearest."""
    places = np.flatnonzero(np.isin(tree.rows, list(labels)))
    classes = np.unique([labels[row] for row in tree.rows[places].tolist()], return_inverse=True)[1]
    near, far = nearest(tree.points, min(_RIVALS, len(places)), progress, tree.points[places])
    rival = np.where(classes[near] != classes[near[:, :1]], far, far[:, -1:]).min(axis=1)
    return np.asarray((far[:, 0] / np.maximum(rival, 1e-9)) ** 2)
