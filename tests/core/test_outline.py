"""The rows of a picture, their order, and the classes that they share."""

from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest

from core.hierarchy import folding
from core.hierarchy.graph import Hierarchy, Split, Straddler, grow
from core.hierarchy.outline import Outline
from core.runtime.progress import Progress


def halves(n, smallest=1):
    def divide(own):
        return Split(own[: len(own) // 2], own[len(own) // 2 :]) if len(own) > smallest else None

    return grow(n, divide, Progress())


def straddled(tree, pairs):
    own = (Straddler(*pair, 0.4, 1 - place / len(pairs)) for place, pair in enumerate(pairs))
    return replace(tree, straddlers=tuple(own))


def adjoining(outline):
    sets = outline.picture.sets
    return {frozenset((sets[a][0], sets[b][0])) for a, b in pairwise(outline.rows)}


def test_any_two_rows_can_be_made_to_adjoin():
    for pair in permutations(range(0, 32, 4), 2):
        outline = Outline(straddled(halves(32, 4), [pair]))
        assert frozenset(pair) in adjoining(outline)
        assert [one.label for own in outline.between.values() for one in own] == [pair[0]]


@pytest.mark.parametrize("seed", range(20))
def test_rows_adjoin_wherever_some_order_of_the_tree_also_keeps_the_stronger_pairs(seed):
    def orders(own):
        if len(own) == 1:
            return [own]
        sides = [(a, b) for a in orders(own[: len(own) // 2]) for b in orders(own[len(own) // 2 :])]
        return [order for a, b in sides for order in (a + b, b + a)]

    random = np.random.default_rng(seed)
    pairs = [(a, int((a + random.integers(1, 8)) % 8)) for a in random.permutation(8).tolist()]
    found = adjoining(Outline(straddled(halves(8), pairs)))
    possible = [set(map(frozenset, pairwise(order))) for order in orders(tuple(range(8)))]
    for pair in map(frozenset, pairs):
        keeping = [one for one in possible if pair in one]
        assert (pair in found) == bool(keeping)
        possible = keeping or possible
    assert found in possible


def test_a_straddler_is_shared_only_once_its_rival_is_in_another_row():
    tree = straddled(halves(32), [(0, 3), (1, 31)])
    assert list(Outline(folding.top(tree, 4)).shared) == [1]
    assert list(Outline(folding.folded(tree, tree.sets)).shared) == [0, 1]


@pytest.mark.parametrize(("shared", "tiles"), [(2, 20), (10, 30)])
def test_light_overlap_is_drawn_once_and_dense_overlap_is_repeated(shared, tiles):
    root = tuple(range(20))
    split = Split(root[: 10 + shared // 2], root[10 - shared // 2 :])
    outline = Outline(Hierarchy.of(root, {root: split}))
    assert sum(map(len, outline.members.values())) == tiles
    assert sum(map(len, outline.between.values())) == (shared if tiles == 20 else 0)


def test_no_row_gives_away_its_last_class():
    outline = Outline(straddled(halves(4, 2), [(0, 2), (1, 3)]))
    assert [one.label for own in outline.between.values() for one in own] == [0]


def test_levels_that_are_not_wanted_fold_into_their_parent():
    tree = halves(8)
    named = tree.numbers[(4, 5, 6, 7)]
    branches = Outline(tree).branches(lambda node: node == named)
    assert [(one.parent, tree.sets[one.child]) for one in branches] == [
        *((0, (label,)) for label in range(4)),
        (0, (4, 5, 6, 7)),
        *((named, (label,)) for label in range(4, 8)),
    ]
    assert all(one.child in tree.below(one.via) for one in branches)
