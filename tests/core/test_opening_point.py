"""The point that `relaxed` opens at, and the user's own groups."""

import numpy as np
import pytest

import core
from core import Choice, Progress, Refusal
from core.dataset.annotations import Annotations
from core.evaluation.cross_validation import CrossValidation
from core.evaluation.tradeoff import Tradeoff
from core.findings.cautions import weakness
from core.hierarchy.folding import rows_of
from core.project import groups
from core.settings import FLAT
from tests.making import blobs, fitted


def of_blobs(tmp_path, spread, dimensions=12):
    features, labels = blobs(30, 30, spread, dimensions=dimensions)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    project = core.train(tmp_path / "set.npz")
    project.choose("relaxed")
    return project


@pytest.mark.heavy
def test_the_opening_point_gives_up_legibility_before_accuracy(tmp_path):
    project = of_blobs(tmp_path, 2.0, 40)
    clearest, flat = project.clearest(Progress()), project.point(FLAT).accuracy
    assert project.point(clearest).accuracy < flat - 0.05
    assert project.point().accuracy >= flat - 0.03
    assert project.choice.alpha < clearest.alpha
    assert "too weak" in weakness(project, project.opening(project.choice, Progress()))
    assert project.point(project.most_accurate()).accuracy == flat


def test_with_strong_features_it_is_the_clearest(tmp_path):
    project = of_blobs(tmp_path, 0.2)
    assert project.choice == project.clearest(Progress())
    assert not weakness(project, project.opening(project.choice, Progress()))


def test_val_overrules_a_leave_one_out_that_flatters():
    features, labels = blobs(20, 60, 1.6, dimensions=40)
    scenes = np.flatnonzero(np.arange(1_200) % 60 < 6).repeat(4)  # Each is shot four times.
    fit, fresh = fitted(features[scenes], labels[scenes]), np.arange(1_200) % 60 >= 6
    val = Tradeoff(
        fit, lambda: fit.samples.kernel.pack({"vectors": features[fresh]}), labels[fresh]
    )
    hoped = fit.resolve(Progress(), "relaxed")
    safe = CrossValidation(fit, val).safer(hoped, Progress())
    flat, *others = (val.outcome(c, Progress()).point.accuracy for c in (FLAT, hoped, safe))
    assert others[0] < flat - 0.03 <= others[1]


@pytest.mark.heavy
def test_groups_taken_from_a_picture_are_its_rows_and_the_folders_method_follows(tmp_path):
    project = of_blobs(tmp_path, 0.6)
    tree = project.opening(Choice("kmeans"), Progress())
    assert project.why_unavailable("folders")
    project = project.annotated(Annotations(groups=groups.from_picture(project, tree)))
    project.choose("folders", depth=3)
    assert set(rows_of(tree)) <= set(project.hierarchy(project.choice, Progress()).sets)
    before = project.point().accuracy
    scattered = {name: ("ab"[i % 2], "cd"[i // 2 % 2]) for i, name in enumerate(project.classes)}
    project = project.annotated(Annotations(groups=scattered))
    assert project.point().accuracy < before
    project.save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    assert groups.present(again) == scattered and again.point() == project.point()
    renamed = core.retrain(again, [core.Edit("rename", "0", "zero")])
    assert (groups.present(renamed)["zero"], renamed.choice) == (scattered["0"], again.choice)
    again = again.annotated(Annotations())
    assert again.why_unavailable("folders") and again.choice == FLAT


@pytest.mark.heavy
def test_a_postponed_class_goes_to_one_of_its_rows(tmp_path):
    project = of_blobs(tmp_path, 0.6)
    picture = project.opening(project.choose("relaxed"), Progress())
    made = groups.from_picture(project, picture)
    assert picture.postponed(0)
    for path in set(made.values()):
        members = {label for label, name in enumerate(project.classes) if made[name] == path}
        assert any(members <= set(row) for row in picture.sets[1:])


def test_groups_move_rename_and_dissolve_with_all_that_they_hold():
    start = {"cat": ("pets", "furry"), "carp": ("pets",), "oak": ("trees",)}
    assert groups.moved(start, ("pets", "furry"), ("trees",))["cat"] == ("trees", "furry")
    assert groups.moved(start, "oak", ())["oak"] == ()
    assert groups.renamed(start, ("pets",), " mine ")["cat"] == ("mine", "furry")
    assert groups.dissolved(start, ("pets",)) == {"cat": ("furry",), "carp": (), "oak": ("trees",)}
    with pytest.raises(Refusal, match="inside itself"):
        groups.moved(start, ("pets",), ("pets", "furry"))
