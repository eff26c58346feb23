from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import Edit, Progress, Refusal, Settings
from core.dataset.annotations import Annotations
from core.dataset.edits import Revision
from core.dataset.items import LEFT_OUT, TEST, TRAIN, Item, identified
from core.dataset.scan import Scan
from core.dataset.split import split
from core.findings.cautions import cautions
from core.model.fit import train_flat
from core.settings import FLAT
from tests.making import blobs, circles, make_shapes

ITEMS = identified(
    [Item(f"{n // 2 * 2 if n < 2 else n}", f"d{n}", "abcd"[n % 4]) for n in range(16)]
)
SOURCE = split(Scan(Path("set"), ITEMS, dict.fromkeys("abcd", ())), Settings())


class Plain:
    """The rules, image by image. Each remembers the classes that it was merged out of."""

    def __init__(self):
        self.images = [{"label": i.label, "was": set(), "out": set()} for i in ITEMS]
        self.live, self.closed, self.became = set("abcd"), set(), {}

    def of_class(self, name):
        if name in self.live:
            return [image for image in self.images if image["label"] == name]
        if name not in self.became:
            raise KeyError(name)
        return [image for image in self.images if name in image["was"]]

    def put(self, images, name):
        self.live.add(name)
        for image in images:
            image["label"] = name
            image["out"] |= {"class"} if name in self.closed else set()

    def add(self, name):
        self.live.add(name), self.closed.discard(name), self.became.pop(name, None)
        for image in self.images:
            image["was"].discard(name)

    def merge(self, old, new):
        images = self.of_class(old)
        if old == new:
            return
        if old in self.live:
            self.became = {a: new if b == old else b for a, b in self.became.items()}
        self.live.discard(old)
        self.became[old] = new
        self.put(images, new)
        for image in images:
            image["was"].add(old)

    def apply(self, action, target, into):
        named = [
            i for i, item in zip(self.images, ITEMS, strict=True) if target in (item.id, item.path)
        ]
        if action == "leave out image":
            for image in named:
                image["out"].add("image")
        elif action == "relabel":
            for image in named:
                image["was"], image["out"] = set(), image["out"] - {"class"}
            self.put(named, self.became.get(into, into))
        elif action == "leave out class":
            for image in self.of_class(target):
                image["out"].add("class")
            self.closed.add(target)
        elif action == "merge":
            self.merge(target, self.became.get(into, into))
        elif action == "add class":
            self.add(target)
        elif self.of_class(target) is not None and target != into:
            if into in self.live:
                raise KeyError(into)
            self.add(into)
            self.closed |= {into} if target in self.closed else set()
            self.merge(target, into)


NAMES, TARGETS = st.sampled_from("abcdxy"), st.sampled_from(["0", *(item.id for item in ITEMS[:6])])
EDITS = st.one_of(
    st.builds(Edit, st.sampled_from(["merge", "rename"]), NAMES, NAMES),
    st.builds(Edit, st.sampled_from(["leave out class", "add class"]), NAMES),
    st.builds(Edit, st.just("relabel"), TARGETS, NAMES),
    st.builds(Edit, st.just("leave out image"), TARGETS),
)


@settings(max_examples=1_500)
@given(st.lists(EDITS, max_size=10))
@pytest.mark.heavy
def test_any_sequence_of_edits_agrees_with_a_plain_model(edits):
    plain, revision = Plain(), Revision(SOURCE)
    for edit in edits:
        try:
            plain.apply(edit.action, edit.target, edit.into)
        except KeyError:
            with pytest.raises(Refusal):
                revision.apply(edit)
        else:
            revision.apply(edit)
    dataset = revision.dataset()
    assert set(revision.classes) == plain.live - plain.closed
    for row, image in enumerate(plain.images):
        assert dataset.label_of(row) == image["label"]
        assert (dataset.parts[row] == LEFT_OUT) == bool(
            image["out"] or image["label"] not in dataset.classes
        )
        if dataset.parts[row] != LEFT_OUT and image["label"] in "abcd":
            assert dataset.parts[row] == SOURCE.parts[row]


def sizes(*edits):
    dataset = Revision(SOURCE, [Edit(*edit) for edit in edits]).dataset()
    return dict(zip(dataset.classes, np.bincount(dataset.labels[dataset.used]), strict=True))


def test_leaving_out_a_merged_class_takes_only_its_own_images():
    assert sizes(("merge", "a", "b"), ("leave out class", "a")) == {"b": 4, "c": 4, "d": 4}


def test_a_class_that_was_left_out_stays_out():
    assert sizes(("leave out class", "a"), ("merge", "b", "a")) == {"c": 4, "d": 4}


def test_a_typed_name_makes_that_class_whatever_it_once_meant():
    for earlier in (Edit("merge", "a", "b"), Edit("leave out class", "a")):
        revision = Revision(SOURCE, [earlier])
        for edit in revision.moving("relabel", ["2"], " a "):
            revision.apply(edit)
        assert (revision.labels[2], revision.is_left_out(2)) == ("a", False)


def test_a_rename_onto_a_class_and_an_empty_name_are_refused():
    with pytest.raises(Refusal, match=r"already\. Merge 'a' into it"):
        sizes(("rename", "a", "b"))
    with pytest.raises(Refusal, match="needs a name"):
        sizes(("relabel", "2", " "))


def test_a_renamed_class_keeps_its_group_its_cover_and_its_nodes_name(project, tmp_path):
    project = project.annotated(Annotations({("bars", "cross"): "lines"}, {"bars": b"jpeg"}))
    core.retrain(project, [Edit("rename", "bars", "stripes")]).save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    stripes, cross = map(again.classes.index, ("stripes", "cross"))
    assert (again.dataset.parents[stripes], again.cover(stripes)) == (("straight",), b"jpeg")
    assert again.name_of((cross, stripes)) == "lines"
    assert again.point(FLAT).accuracy == project.point(FLAT).accuracy


def test_a_class_made_of_test_images_trains_on_most_of_them(project):
    dataset = project.dataset
    rows = dataset.test[dataset.labels[dataset.test] == project.classes.index("ring")]
    edited = core.retrain(project, [Edit("relabel", dataset.paths[row], "hoop") for row in rows])
    assert "hoop" in edited.classes
    assert sorted(edited.dataset.parts[rows]) == [TRAIN, TRAIN, TRAIN, TEST]


def test_the_users_own_test_images_never_train(tmp_path):
    make_shapes(tmp_path / "train", ["a", "b"], 4), make_shapes(tmp_path / "test", ["a", "b"], 2)
    edited = core.retrain(core.train(tmp_path), [Edit("relabel", "test/a/0.png", "new")])
    assert edited.classes == ("a", "b")
    assert edited.dataset.skipped[-1].reason == "its class has no training images"


def test_a_repeated_path_reaches_every_row_and_an_id_one(tmp_path):
    features, labels = blobs(3, 10)
    np.savez(tmp_path / "set.npz", features=features, labels=labels, paths=np.arange(30) // 3)
    project = core.train(tmp_path / "set.npz")
    assert [item.id for item in project.dataset.items[:4]] == ["0#1", "0#2", "0#3", "1#1"]
    edited = core.retrain(project, [Edit("leave out image", "0"), Edit("relabel", "1#2", "2")])
    assert edited.dataset.parts[:4].tolist().count(LEFT_OUT) == 3
    assert edited.dataset.labels[3:6].tolist() == [0, 2, 0]


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.heavy
def test_retraining_keeps_the_kind_of_classifier_whatever_the_memory(linear, tmp_path, monkeypatch):
    def free(plenty):
        monkeypatch.setattr("core.cascade.kinds.memory_at_hand", lambda: plenty * 10**12)

    features, labels = circles(3_200)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    free(not linear)
    project = core.train(tmp_path / "set.npz", Settings(max_per_class=1_600))
    free(linear)
    again = core.retrain(project, [Edit("leave out image", "set.npz[0]")])
    assert again.fit.samples.linear == project.fit.samples.linear == linear


@pytest.mark.parametrize("action", ["relabel", "leave out image"])
def test_editing_the_test_images_that_were_wrong_does_not_pass_for_accuracy(action, tmp_path):
    features, labels = blobs(6, 40, spread=1.6)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    project = core.train(tmp_path / "set.npz")
    honest = project.point(FLAT).accuracy
    tested = project.confusion(project.outcome(FLAT, Progress()))
    edits = [
        Edit(action, project.dataset.items[row].id, project.classes[said] * (action == "relabel"))
        for row, truth, said in zip(tested.rows, tested.truth, tested.predicted, strict=True)
        if said != truth
    ]
    edited = core.retrain(project, edits)
    note = core.finding(edited, "edits").note
    assert edited.point(FLAT).accuracy == 1 > 0.8 > honest
    assert edited.on_original_labels(FLAT, Progress()).accuracy == honest
    assert f"{honest:.1%} on the original" in dict(cautions(edited))["edited tests"]
    assert f"{honest:.1%} on the original" in note
    assert "the old model, trained without your edits, gets 100.0%" in note


def test_new_labels_train_on_the_kernel_matrix_that_is_there(tmp_path):
    features, labels = circles(300, 0)
    np.savez(file := tmp_path / "set.npz", features=features, labels=labels)
    project = core.train(file)
    row = project.dataset.train[0]
    edit = Edit("relabel", project.found.items[row].id, str(1 - labels[row]))
    again = core.retrain(project, [edit]).fit
    assert again.shared_fit.matrix is project.fit.shared_fit.matrix is not None
    anew = train_flat(replace(again.samples, matrix=None), Progress())
    assert np.allclose(again.flat.left_out.scores, anew.flat.left_out.scores)
    fewer = core.retrain(project, [Edit("leave out image", edit.target)])
    assert len(fewer.fit.shared_fit.matrix) == len(project.dataset.train) - 1


def test_edits_that_spare_the_test_images_raise_no_such_caution(project):
    path = project.dataset.paths[project.dataset.train[0]]
    edits = [
        Edit("leave out image", path),
        Edit("merge", "oval", "disc"),
        Edit("leave out class", "bars"),
    ]
    assert core.retrain(project, edits).on_original_labels(FLAT, Progress()) is None
