import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import Choice, Progress
from core.hierarchy import folding
from core.hierarchy.cuts import second_eigenvector, squared_distances
from core.hierarchy.folders import folder_sets, folder_tree
from core.hierarchy.graph import Budget, Hierarchy, Split, grow
from core.hierarchy.merging import greedy_tree
from core.hierarchy.relaxed import Relaxed, distinct_alphas, relax
from core.hierarchy.spectral import self_tuned, spectral_tree
from core.model.methods import METHODS
from tests.making import blobs, fitted

# Marszałek and Schmid's Fig. 3: the postponed class becomes one node with two parents.
DIAMOND = Hierarchy.of(
    (0, 1, 2),
    {(0, 1, 2): Split((0, 1), (1, 2)), (0, 1): Split((0,), (1,)), (1, 2): Split((1,), (2,))},
)


@pytest.mark.parametrize(
    ("alpha", "left", "right"),
    [
        (0, (0, 1, 2, 3), (1, 2, 3, 4)),
        (0.2, (0, 1, 2, 3), (2, 3, 4)),
        (0.4, (0, 1, 2), (2, 3, 4)),
        (1, (0, 1), (2, 3, 4)),
    ],
)
def test_equation_8_with_its_strict_bounds(alpha, left, right):
    assert relax((0, 1, 2, 3, 4), np.array([-1, -0.8, 0, 0.6, 1]), alpha)[:2] == (left, right)


def test_a_side_that_keeps_every_class_stops_the_split():
    assert relax((0, 1), np.array([-1, 0.2]), 0) is None


def test_equation_7_is_the_mean_side_of_each_class():
    vector = np.array([3, 1, -2, -1, -5, -0.1])
    builder = Relaxed([np.array([0, 1, 2]), np.array([3, 4, 5])], lambda rows: vector[rows])
    assert builder.mean_side((0, 1)) == pytest.approx([1 / 3, -1])


def test_only_alphas_that_differ_are_tried():
    assert distinct_alphas(np.array([15, 15])) == (0, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 1)


@pytest.mark.parametrize("each", [10, 60])
def test_the_cut_is_the_second_eigenvector(each):
    affinity = np.exp(-squared_distances(blobs(4, each)[0]) / 20)
    root = np.sqrt(affinity.sum(axis=1))
    expected = np.linalg.eigh(affinity / np.outer(root, root))[1][:, -2]
    assert abs(second_eigenvector(affinity) @ expected) == pytest.approx(1, abs=1e-4)


def test_self_tuning_gives_tight_and_loose_clusters_the_same_affinities():
    line = np.arange(10.0)[:, None]
    affinity = self_tuned(squared_distances(np.vstack([line, 1_000 + 20 * line])))
    assert affinity[:10, :10] == pytest.approx(affinity[10:, 10:], abs=1e-6)
    assert affinity[0, 1] == pytest.approx(np.exp(-1 / (7 * 6)))


@pytest.mark.parametrize(
    "build", [greedy_tree, lambda confusion: spectral_tree(confusion, Progress())]
)
def test_confused_classes_stay_together(build):
    odd = np.arange(20) % 2
    noise = np.random.default_rng(0).random((20, 20))
    confusion = (np.equal.outer(odd, odd) + 0.1 * (noise + noise.T)) * (1 - np.eye(20))
    assert build(confusion).sets[1:3] == (tuple(range(0, 20, 2)), tuple(range(1, 20, 2)))


def test_every_folder_is_a_node_of_the_folder_tree():
    parents = [("a",), ("a", "x"), ("a", "x"), ("b",), ("b",), ("b",), (), ("c",)]
    tree = folder_tree(parents, np.random.default_rng(0).normal(size=(8, 3)), Progress())
    assert folder_sets(parents) == {(0, 1, 2): "a", (1, 2): "x", (3, 4, 5): "b"}
    assert folder_sets(parents).keys() <= set(tree.sets)


def test_equal_sets_are_one_node_and_one_row():
    assert DIAMOND.to_networkx("abc").in_degree(DIAMOND.numbers[1,]) == 2
    assert (DIAMOND.postponed(0), DIAMOND.decided(0)) == ((1,), ((0,), (2,)))
    assert [DIAMOND.sets[node] for node in folding.row_order(DIAMOND)] == [(0,), (1,), (2,)]


def test_restricting_passes_over_splits_that_part_nothing():
    assert DIAMOND.restricted([0, 1]).sets == ((0, 1), (0,), (1,))
    assert DIAMOND.restricted([0, 2]).sets == ((0, 2), (0,), (2,))


def test_the_budget_goes_to_the_busiest_nodes_and_is_reported():
    def divide(classes):
        return Split(classes[: len(classes) // 2], classes[len(classes) // 2 :], 0.9)

    hierarchy = grow(64, divide, Progress(), Budget(nodes=5, work=99))
    assert hierarchy.budget_bound
    assert [len(classes) for classes in hierarchy.sets] == [64, 32, 32, 16, 16]
    assert hierarchy.sets[-1][-1] == 63
    assert not grow(64, divide, Progress(), Budget(nodes=127, work=99)).budget_bound


@settings(max_examples=80)
@given(
    st.sampled_from(list(METHODS)),
    st.lists(st.integers(1, 9), min_size=2, max_size=14),
    st.sampled_from([0, 0.3, 1.5]),
    st.floats(0, 1),
    st.none() | st.integers(0, 5),
)
@pytest.mark.heavy
def test_every_hierarchy_is_sound(method, sizes, spread, alpha, depth):
    fit = fitted(*blobs(len(sizes), sizes, spread))
    choice = fit.resolve(Progress(), method, alpha, depth)
    graph = fit.cascade(choice, Progress()).hierarchy.to_networkx(range(len(sizes)))
    classes = {node: set(graph.nodes[node]["classes"]) for node in graph}
    assert nx.is_directed_acyclic_graph(graph)
    assert [node for node in graph if not graph.in_degree(node)] == [0]
    assert set().union(*(classes[node] for node in graph if not graph.out_degree(node))) == set(
        range(len(sizes))
    )
    assert len({frozenset(own) for own in classes.values()}) == len(graph)
    assert nx.shortest_path_length(graph, 0) == nx.get_node_attributes(graph, "depth")
    assert depth is None or max(nx.shortest_path_length(graph, 0).values()) <= depth
    for node in graph:
        if children := list(graph.successors(node)):
            left, right = (classes[child] for child in children)
            assert left < classes[node] > right
            assert left | right == classes[node]
            assert method == "relaxed" or not left & right


def test_the_opening_picture_has_ten_rows_and_is_the_top_of_the_whole():
    fit = fitted(*blobs(40, 12, 0.6))
    alphas = fit.method("relaxed").alphas()
    alpha = folding.most_legible_alpha(
        alphas, lambda a: fit.opening(Choice("relaxed", a), Progress())
    )
    choice = fit.resolve(Progress(), "relaxed", alpha)
    top, whole = fit.opening(choice, Progress()), fit.hierarchy(choice, Progress())
    assert len(folding.rows_of(top)) == 10
    assert 1.2 < folding.copies(folding.top(top, 8)) < 1.8
    assert choice.depth == folding.top(top, 8).height
    assert folding.folded(whole, folding.opened_in(top)).sets == top.sets
    assert len(fit.hierarchy(Choice("relaxed", 1), Progress()).sets) <= 79
