"""Marszałek and Schmid's overlap, laid over a tree that it leaves as it is."""

from itertools import pairwise

import numpy as np

from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy, Straddler
from core.runtime.arrays import Ints, members

_MOST_POSTPONED = 0.2  # Of the classes, in the opening picture. More cannot be read.
_LEAST_IMAGES, _LEAST_SHARE = 2, 0.05
_UNSEEN = 3  # Images added to each class, so that two of four count for less than ten of twenty.


def straddlers(tree: Hierarchy, truth: Ints, ranked: Ints) -> tuple[Straddler, ...]:
    """From held-out images, each with its best classes. It falls on the side of the first.

    A class has one second parent at most: another row of the opening picture if it can, and else a
    node within its own. Mistakes that scatter over many rows make none of them a parent. How well
    classes can be told apart differs from set to set, so α runs over the shares that this one has:
    from that which a fifth of the classes reach, to the largest.
    """
    n, row_of = len(tree.sets[0]), np.empty(len(tree.sets[0]), np.int64)
    for row in folding.rows_of(folding.top(tree)):
        row_of[list(row)] = tree.numbers[row]
    found = []
    for label, rows in enumerate(members(truth, n)):
        best, own = ranked[rows, 0].tolist(), []
        if set(best) <= {label}:
            continue
        way, own_row = tree.way_to(label), int(row_of[label])
        within = way[way.index(own_row) :]
        rivalries = [(own_row, other) for other in set(row_of[best].tolist())]
        rivalries += [(home, sum(tree.below(node)) - home) for node, home in pairwise(within)]
        for home, other in rivalries:
            fewer = min(sum(tree.holds(node, one) for one in best) for node in (home, other))
            # A class that is a node by itself is shared with none.
            apart = home != other and len(tree.sets[home]) > 1
            if apart and fewer >= max(_LEAST_IMAGES, _LEAST_SHARE * len(rows)):
                share, rival = fewer / (len(rows) + _UNSEEN), _rival(ranked[rows], tree.sets[other])
                own.append((home == own_row, share, label, rival))
        found += [max(own)] if own else []

    found.sort(key=lambda one: (-one[1], one[2]))
    in_view, most = [one for one in found if one[0]] or found, max(int(_MOST_POSTPONED * n), 1)
    scale, crowded_out = np.array([one[1] for one in in_view[:most]]), set(in_view[most:])
    made = (
        Straddler(label, rival, share, float(np.mean(scale <= share)))
        for _, share, label, rival in (one for one in found if one not in crowded_out)
    )
    return tuple(one for one in made if one.until)


def _rival(ranked: Ints, among: ClassSet) -> int:
    """The class that these images are most taken for. Second choices settle a tie."""
    votes = np.isin(ranked, among) * 0.3 ** np.arange(ranked.shape[1])
    return int(np.bincount(ranked.ravel(), votes.ravel()).argmax())
