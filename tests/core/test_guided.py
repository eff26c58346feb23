"""The tree of `guided`, and its overlap."""

import shutil

import numpy as np
import pytest

import core
from core import Choice, Progress, Refusal
from core.exports.graphs import save_taxonomy
from core.hierarchy import meaning
from core.hierarchy.graph import Hierarchy, Split
from core.hierarchy.straddling import straddlers
from tests.making import dendrogram_purity

KINDS = (
    ("eagle", "sparrow", "owl", "duck", "parrot", "heron"),
    ("horse", "tiger", "wolf", "sheep", "otter", "camel"),
    ("tractor", "bicycle", "truck", "tank", "motorcycle", "ambulance"),
    ("violin", "flute", "trumpet", "piano", "guitar", "oboe"),
)
NAMES = [name for kind in KINDS for name in kind]
GROUPS = np.arange(24) // 6


def trained(tmp_path, names, likeness=0.65, spread=0.5, **more):
    """Classes of a group look only somewhat alike."""
    random, labels = np.random.default_rng(3), np.arange(24).repeat(30)
    centres = likeness * random.normal(size=(4, 24))[GROUPS] + random.normal(size=(24, 24))
    features = centres[labels] + spread * random.normal(size=(len(labels), 24))
    np.savez(tmp_path / "set.npz", features=features, labels=np.array(names)[labels])
    return core.train(tmp_path / "set.npz", **more)


def tree_of(project, weight=None):
    return project.hierarchy(Choice("guided", meaning=weight), Progress())


def purity(project, names, weight=None):
    groups = [GROUPS[list(names).index(name)] for name in project.classes]
    return dendrogram_purity(tree_of(project, weight), groups)


def test_names_that_agree_with_looks_mend_the_tree(tmp_path):
    project = trained(tmp_path, NAMES)
    assert purity(project, NAMES) > purity(project, NAMES, 0) + 0.05


@pytest.mark.parametrize("kind", ["codes", "misread"])
def test_names_that_do_not_leave_it_to_looks_unless_they_are_told_to_count(tmp_path, kind):
    shuffled = [NAMES[place] for place in np.arange(24).reshape(4, 6).T.ravel()]
    names = shuffled if kind == "misread" else [f"character{n:02}" for n in range(24)]
    project = trained(tmp_path, names, likeness=0.9)
    assert tree_of(project).sets == tree_of(project, 0).sets
    assert (tree_of(project, 1).sets == tree_of(project, 0).sets) == (kind == "codes")
    with pytest.raises(Refusal, match="--meaning runs from 0 to 1"):
        project.choose(meaning=2)


def test_the_users_folders_are_not_read(shapes, tmp_path):
    for folder in shapes.glob("*/*"):
        shutil.copytree(folder, tmp_path / "flat" / folder.name)

    def nodes(folder):
        project = core.train(
            folder, core.Settings(features="colour", train_per_class=8, first_images=True)
        )
        return {frozenset(project.classes[n] for n in own) for own in tree_of(project, 1).sets}

    assert nodes(shapes) == nodes(tmp_path / "flat")


def test_a_set_too_large_to_merge_whole_still_keeps_its_groups(monkeypatch):
    monkeypatch.setattr(meaning, "_MOST_MERGED", 20)
    random, groups = np.random.default_rng(0), np.arange(120) // 15
    means = 3 * random.normal(size=(8, 30))[groups] + random.normal(size=(120, 30))
    tree = meaning.guided_tree(means, [], None, Progress())
    assert len(tree.sets) == 239 and dendrogram_purity(tree, groups) == 1


def test_a_class_is_postponed_by_how_many_of_its_images_fall_on_both_sides():
    def halves(classes):
        middle = len(classes) // 2
        sides = classes[:middle], classes[middle:]
        return {classes: Split(*sides)} | halves(sides[0]) | halves(sides[1]) if middle else {}

    tree = Hierarchy.of(root := tuple(range(16)), halves(root))
    truth = np.arange(16).repeat(20)
    taken_for = truth.copy()
    for label, rival, count in ((0, 9, 9), (5, 2, 4), (7, 12, 1), (3, 15, 20), (10, 11, 8)):
        taken_for[20 * label : 20 * label + count] = rival
    found = straddlers(tree, truth, taken_for[:, None])
    assert [one[:2] for one in found] == [(0, 9), (5, 2)]
    overlapping = Hierarchy(tree.sets, tree.children, straddlers=found)
    postponed = [[label for label, _ in overlapping.second_ways(a)] for a in (0, 0.6, 1)]
    assert postponed == [[0, 5], [0], []]
    everywhere = np.where(np.arange(320) % 2, truth, 15 - truth)
    assert len(straddlers(tree, truth, everywhere[:, None])) == 16 // 5


def test_alpha_gives_classes_a_second_parent_and_never_changes_the_tree(tmp_path):
    project = trained(tmp_path, NAMES, spread=2.5)
    project.save(tmp_path / "p.taxo")
    again, counts = core.load(tmp_path / "p.taxo"), []
    tree = project.graph(Choice("guided", 1.0))
    for alpha in (0, 0.5, 1):
        graph = again.graph(Choice("guided", alpha))
        extra = {edge for edge in graph.edges if graph.edges[edge]["side"] == "postponed"}
        assert set(graph.edges) - extra == set(tree.edges)
        for node, own in graph.nodes.items():
            if sides := [set(graph.nodes[child]["classes"]) for child in tree[node]]:
                shared = (sides[0] & sides[1]) & set(tree.nodes[node]["classes"])
                assert shared == set(own["postponed"])
        postponed = [name for own in graph.nodes.values() for name in own["postponed"]]
        twice = [
            own["classes"][0] for node, own in tree.nodes.items() if graph.in_degree(node) == 2
        ]
        assert sorted(twice) == sorted(postponed)
        counts.append(len(postponed))
    assert counts[0] >= counts[1] > counts[2] == 0
    save_taxonomy(again, Choice("guided", 0.0), tmp_path / "t.nwk", Progress())
    assert all((tmp_path / "t.nwk").read_text().count(f"'{name}'") == 1 for name in NAMES)


def test_with_one_stage_it_saves_classifiers(tmp_path):
    project = trained(tmp_path, NAMES)
    flat, point = (project.point(choice) for choice in (Choice("flat"), Choice("guided", 0.5)))
    assert point.classifiers < flat.classifiers / 2 and point.accuracy > flat.accuracy - 0.02
    project.choose(alpha=0.5, meaning=0.3)
    project.save(tmp_path / "p.taxo")
    again, rows = core.load(tmp_path / "p.taxo"), np.load(tmp_path / "set.npz")["features"][::9]
    assert again.choice == project.choice and again.choice.meaning == 0.3
    assert [a.steps for a in again.classify_vectors(rows)] == [
        a.steps for a in project.classify_vectors(rows)
    ]
