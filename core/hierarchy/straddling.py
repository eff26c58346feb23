"""Marszałek and Schmid's overlap, laid over a tree that it leaves as it is."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from core.hierarchy import folding
from core.hierarchy.graph import Hierarchy, Straddler
from core.runtime.arrays import Ints

_MOST_POSTPONED = 0.2  # Of the classes, in the opening picture. More cannot be read.
_LEAST_IMAGES, _LEAST_SHARE = 2, 0.05
_UNSEEN = 3  # Images added to each class, so that two of four count for less than ten of twenty.


def straddlers(tree: Hierarchy, truth: Ints, taken_for: Ints) -> tuple[Straddler, ...]:
    """From held-out images: each falls on the side of the class that it is taken for.

    A class has one second parent at most: across a split of the opening picture, if it straddles
    any. How well classes can be told apart differs from set to set, so α runs over the shares that
    this one has: from that which a fifth of the classes reach, to the largest.
    """
    shown = folding.opened_in(folding.opening(tree.sets[0], folding.divider(tree)))
    sizes = np.bincount(truth, minlength=len(tree.sets[0]))
    answers: dict[int, Counter[int]] = defaultdict(Counter)
    for label, other in zip(truth.tolist(), taken_for.tolist(), strict=True):
        answers[label][other] += 1

    found = []
    for label, counts in answers.items():
        inside, own = counts, []
        for node, home in pairwise(tree.way_to(label) if len(counts) > 1 else ()):
            across = Counter({c: n for c, n in inside.items() if not tree.holds(home, c)})
            inside = inside - across
            fewer = min(across.total(), inside.total())
            # A class that has a side to itself is a node of its own, and is shared with none.
            if (
                fewer >= max(_LEAST_IMAGES, _LEAST_SHARE * sizes[label])
                and len(tree.sets[home]) > 1
            ):
                share = fewer / float(sizes[label] + _UNSEEN)
                own.append((tree.sets[node] in shown, share, label, across.most_common(1)[0][0]))
        found += [max(own)] if own else []

    in_view = [one for one in found if one[0]] or found
    shares, most = (
        sorted((one[1] for one in in_view), reverse=True),
        max(int(_MOST_POSTPONED * len(sizes)), 1),
    )
    scale = np.array([s for s in shares if len(shares) <= most or s > shares[most]] or shares[:1])
    made = (
        Straddler(label, rival, share, float(np.mean(scale <= share)))
        for _, share, label, rival in sorted(found, key=lambda one: (-one[1], one[2]))
    )
    return tuple(one for one in made if one.until)
