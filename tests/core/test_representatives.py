import numpy as np

from core.cascade.leave_one_out import Ranking
from core.project.representatives import Representatives


def ranked(rows, families, parents=None, sizes=None):
    """Classes of one family are each other's runners-up."""
    families = np.array(families)
    truth = np.arange(len(families)).repeat(8)
    scores = np.random.default_rng(0).random((len(truth), len(families)))
    scores += families[truth, None] == families
    scores[np.arange(len(truth)), truth] = 3
    parents = parents or [()] * len(families)
    sizes = np.array(sizes or [8] * len(families))
    return Representatives(Ranking.of(scores, truth), parents, sizes).ranked(tuple(rows))


def test_rows_begin_with_their_own_classes_and_soon_show_a_shared_one():
    rows = [(*range(20), *range(start, start + 4)) for start in (20, 24, 28)]
    orders = ranked(rows, np.arange(32) // 4)
    assert [tuple(sorted(order)) for order in orders] == rows
    assert all(min(order[:2]) >= 20 > order[2] for order in orders)
    assert len({order[2] for order in orders}) == 3


def test_a_class_whose_likes_are_in_another_row_comes_after_those_at_home():
    first, _ = ranked([(0, 4, 5, 6, 7, 8, 9, 10, 11), (1, 2, 3)], np.arange(12) // 4)
    assert 0 not in first[:4]


def test_a_row_shows_each_of_its_families_before_any_twice():
    (order,) = ranked([tuple(range(16))], np.arange(16) // 4)
    assert {label // 4 for label in order[:4]} == {0, 1, 2, 3}


def test_a_row_shows_each_of_its_folders_before_any_twice():
    parents = [("large",)] * 14 + [("small",), ("tiny",)]
    (order,) = ranked([tuple(range(16))], [0] * 16, parents)
    assert len({parents[label] for label in order[:3]}) == 3


def test_large_classes_come_first_and_the_telling_among_those_about_as_large():
    sizes = [10 + 7 * label % 40 * 5 for label in range(40)]
    (order,) = ranked([tuple(range(40))], np.arange(40) // 4, sizes=sizes)
    assert sorted(order) == list(range(40))
    assert all(
        sizes[one] >= 0.8 * sizes[later] for i, one in enumerate(order) for later in order[i:]
    )
    sizes = [100, 99, 98, 97, 90, 5, 5, 5]
    (order,) = ranked([tuple(range(8))], np.arange(8) // 4, sizes=sizes)
    assert 4 in order[:2] and set(order[:5]) == set(range(5))
