import io
import json
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import Edit, Progress, Refusal
from core.dataset.annotations import Annotations
from core.model.methods import METHODS
from core.storage import migrations, schema
from core.storage.container import MANIFEST, Archive
from tests.making import drawing, make_shapes, timeless, touch

FILES = Path(__file__).parent / "files"


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(file, members):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.heavy
def test_a_reopened_project_gives_identical_answers_without_training(
    method, depth, project, shapes, tmp_path
):
    project.choose(method, depth=depth)
    project.save(tmp_path / "p.taxo")
    stages = set()
    progress = Progress(lambda stage, *_: stages.add(stage))
    again = core.load(tmp_path / "p.taxo", progress=progress)
    images = sorted(shapes.glob("*/*/[01].png"))
    assert list(map(timeless, again.classify(images, progress=progress))) == list(
        map(timeless, project.classify(images))
    )
    assert (again.choice, again.point()) == (project.choice, project.point())
    assert stages == {"Opening", "Describing images", "Classifying"}


@pytest.mark.heavy
def test_a_project_works_without_its_folder_and_can_be_pointed_at_it_again(tmp_path):
    fresh = core.train(make_shapes(tmp_path / "here", count=6))
    fresh.save(tmp_path / "p.taxo")
    shutil.move(tmp_path / "here", tmp_path / "there")
    project = core.load(tmp_path / "p.taxo")
    assert project.classify(tmp_path / "there/round/ring/0.png")[0].label == "ring"
    assert list(map(timeless, project.sweep(["relaxed"]))) == list(
        map(timeless, fresh.sweep(["relaxed"]))
    )
    with pytest.raises(Refusal, match="does not hold this project's images"):
        core.update(project, touch(tmp_path / "other", "a/0.png", "b/0.png"))
    project = core.update(project, tmp_path / "there")[0]
    project.save(tmp_path / "p.taxo")
    assert core.load(tmp_path / "p.taxo").dataset.file(0).is_file()


def test_names_covers_and_edits_are_kept(project, tmp_path):
    project = core.retrain(project, [Edit("merge", "oval", "disc")])
    pending = (*project.applied, Edit("leave out class", "ring"))
    project = project.annotated(Annotations({("bars", "cross"): "猫"}, {"dots": b"jpeg"}, pending))
    project.save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    assert (again.annotations, again.applied, again.classes) == (
        project.annotations,
        project.applied,
        project.classes,
    )


@pytest.mark.parametrize("name", ["format-1-relaxed", "format-1-hedged"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_format_1_opens_and_answers_as_it_did(name, saved_again, tmp_path):
    """These files are never made again: they stand for the projects that users have saved."""
    project, members = core.load(FILES / f"{name}.taxo"), members_of(FILES / f"{name}.taxo")
    expected, old = json.loads((FILES / f"{name}.json").read_text()), json.loads(members[MANIFEST])
    if saved_again:
        project.save(tmp_path / "p.taxo")
        assert json.loads(members_of(tmp_path / "p.taxo")[MANIFEST])["version"] == schema.VERSION
        project = core.load(tmp_path / "p.taxo")
    rows = range(len(old["dataset"]["paths"]))
    assert list(project.dataset.paths) == old["dataset"]["paths"]
    assert list(project.annotations.covers) == old["covers"]
    for section, pictures in (
        ("images/thumbnails", map(project.thumbnail, rows)),
        ("covers", project.annotations.covers.values()),
    ):
        assert b"".join(pictures) == np.load(io.BytesIO(members[f"{section}/values.npy"])).tobytes()
    assert project.measured_points()[0].accuracy == old["points"][0]["accuracy"]
    answers = project.classify(FILES / "format-1-images")
    assert [answer.label for answer in answers] == [answer["label"] for answer in expected]
    assert [answer.confidence for answer in answers] == pytest.approx(
        [a["confidence"] for a in expected], abs=0.02
    )
    assert [[s.child for s in answer.steps] for answer in answers] == [a["nodes"] for a in expected]
    assert project.annotations.names == {("disc", "ring"): "round"}
    assert project.applied == (Edit("leave out image", "round/disc/0.png"),)
    assert project.point(core.Choice("spectral")).accuracy > 0.7


def test_each_kind_of_bad_file_is_named(shapes_file, tmp_path, monkeypatch):
    content, members, file = (
        shapes_file.read_bytes(),
        members_of(shapes_file),
        tmp_path / "bad.taxo",
    )

    def refusal():
        with pytest.raises(Refusal) as caught:
            core.load(file)
        return str(caught.value)

    assert "No such file" in refusal()
    for words, bad in (
        ("is empty", b""),
        ("is truncated", content[: len(content) // 2]),
        ("not a Taxonomy Explorer project", b"\x89PNG"),
        ("is damaged", content[:5_000] + bytes(500) + content[5_500:]),
    ):
        file.write_bytes(bad)
        assert words in refusal()
    zipped(file, {"word/document.xml": b""})
    assert "not a Taxonomy Explorer project" in refusal()
    zipped(
        file,
        members
        | {"manifest.json": json.dumps(json.loads(members["manifest.json"]) | {"version": 4})},
    )
    assert "newer Taxonomy Explorer, in format 4" in refusal()
    file.write_bytes(content)
    monkeypatch.setattr("core.runtime.limits.memory_at_hand", lambda: 10_000)
    assert "is too large" in refusal()


def test_a_format_1_classifier_keeps_the_labels_that_its_edits_gave_then():
    listed = {"classes": ["a", "b", "c", "d"], "paths": ["1", "2", "3", "3", "4"]}
    edits = [Edit("merge", "a", "b"), Edit("leave out class", "a"), Edit("relabel", "3", "d")]
    order, labels, parts, _ = migrations._as_edited_in_1(
        listed, np.array([0, 1, 2, 2, 3]), np.zeros(5, int), list(map(vars, edits))
    )
    assert [listed["classes"][order[label]] for label in labels] == ["b", "b", "c", "d", "d"]
    assert (order[:2].tolist(), parts.tolist()) == ([2, 3], [3, 3, 0, 0, 0])


def test_the_schema_has_every_field_of_what_it_stores():
    for kind, written in (
        (core.Settings, schema.SETTINGS),
        (core.Choice, schema.CHOICE),
        (core.Point, schema.POINT),
        (Edit, schema.EDIT),
    ):
        # These come from a point's answers, as it is opened.
        derived = {"accuracy_low", "accuracy_high", "accuracy_per_image"}
        assert {field.name for field in fields(kind)} - derived == written.keys()


def test_features_and_thumbnails_are_read_only_when_needed(shapes_file, shapes, monkeypatch):
    read, original = [], Archive.read
    monkeypatch.setattr(Archive, "read", lambda a, name: read.append(name) or original(a, name))

    def large():
        return {name for name in read if name.startswith(("features/c", "thumbnails/"))}

    project = core.load(shapes_file)
    project.graph(), project.point(), core.finding(project, "confused")
    assert not large()
    assert project.thumbnail(70).startswith(b"\xff\xd8")
    assert large() == {"thumbnails/1/ends", "thumbnails/1/values"}
    project.classify(shapes / "round/disc/0.png")
    assert "features/counts" in large()


def test_an_open_project_outlives_its_file_and_can_be_saved_over_it(
    shapes_file, shapes, tmp_path, monkeypatch
):
    file, rename = Path(shutil.copy(shapes_file, tmp_path)), Path.replace

    def as_on_windows(draft, target):
        assert str(target) not in [held.path for held in psutil.Process().open_files()]
        return rename(draft, target)

    first, second, third = (core.load(file) for _ in range(3))
    monkeypatch.setattr(Path, "replace", as_on_windows)
    core.retrain(first, [Edit("merge", "oval", "disc")]).save(file)
    assert "oval" not in core.load(file).classes
    file.unlink()
    assert second.classify(shapes / "round/oval/0.png")[0].label == "oval"
    assert third.thumbnail(95) == first.thumbnail(95) != b""


@pytest.mark.parametrize(
    "name",
    [MANIFEST, "familiarity.npy", "flat/columns.npy", "flat/dense.npy", "covers/values.npy",
     "hierarchies/0/sets/ends.npy", "encoders/pyramid.npy", "cascade/landmarks.npy"],
)  # fmt: skip
@pytest.mark.parametrize("version", [0, 2])
def test_a_swollen_section_is_refused_before_it_is_inflated(name, version, both_formats, tmp_path):
    members = both_formats[version]
    name = name.replace("familiarity", "familiarity/0") if version == 2 else name
    if name == MANIFEST:
        swollen = members[name] + b" " * 40_000_000
    else:
        array = np.load(io.BytesIO(members[name]))
        swollen = npy(
            np.zeros(
                (*array.shape[:-1], 5_000_000 // max(len(array), 1) ** (array.ndim - 1) * 2),
                array.dtype,
            )
        )
    with zipfile.ZipFile(
        tmp_path / "p.taxo", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for member, content in (members | {name: swollen}).items():
            archive.writestr(member, content)
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match="is damaged"):
            core.load(tmp_path / "p.taxo")
        assert tracemalloc.get_traced_memory()[1] < len(swollen) / 2
    finally:
        tracemalloc.stop()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_opening_runs_no_code_and_writes_nothing(shapes_file, tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    members = members_of(shapes_file) | {"../escaped": b"x"}
    assert core.load(zipped(tmp_path / "a.taxo", members)).classes[0] == "bars"
    members["found/labels.npy"] = npy(np.array([Trap(tmp_path / "sprung")]))
    with pytest.raises(Refusal, match="damaged"):
        core.load(zipped(tmp_path / "a.taxo", members))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.taxo", "inner"]


def leaves(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 2)):
            yield from leaves(value[key], (*path, key))


@pytest.fixture(scope="module")
def both_formats(tmp_path_factory):
    old, file = sorted(FILES.glob("format-1-*.taxo")), tmp_path_factory.mktemp("new") / "p.taxo"
    return [*map(members_of, old), *(core.load(one).save(file) or members_of(file) for one in old)]


@settings(max_examples=600)
@given(data=st.data())
@pytest.mark.heavy
def test_a_tampered_project_is_refused_or_works(data, both_formats, tmp_path_factory):
    members = dict(both_formats[data.draw(st.integers(0, 3))])
    if data.draw(st.booleans()):
        holder = manifest = json.loads(members["manifest.json"])
        *keys, last = data.draw(
            st.sampled_from([p for p in leaves(manifest) if p and p[0] != "sections"])
        )
        for key in keys:
            holder = holder[key]
        holder[last] = data.draw(st.sampled_from([None, -1, 0, 10**9, 0.5, "x", [], {}, True]))
        members["manifest.json"] = json.dumps(manifest)
    else:
        name = data.draw(st.sampled_from(sorted(members.keys() - {"manifest.json"})))
        array = np.load(io.BytesIO(members[name]))
        changes = [
            array[:-1],
            array[::-1],
            array.ravel(),
            array * 0,
            array.astype(float) * np.nan,
            array.astype(np.int64) + 999,
            -array.astype(np.int64),
        ]
        members[name] = npy(data.draw(st.sampled_from(changes)))
    try:
        project = core.load(zipped(tmp_path_factory.getbasetemp() / "tampered.taxo", members))
        (answer,) = project.classify(FILES / "format-1-images" / "disc.png")
    except Refusal as refusal:
        assert "\n" not in str(refusal)
    else:
        assert answer.label in project.classes


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", ""),
        (
            "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))",
            "could not be written: File too large",
        ),
    ],
    ids=["killed", "full disk"],
)
def test_a_failed_save_leaves_the_earlier_project_whole(fault, said, shapes_file, tmp_path):
    file = Path(shutil.copy(shapes_file, tmp_path))
    script = (
        "import core, os, resource, signal, sys\np = "
        f"core.load(sys.argv[1])\np.choose('flat')\n{fault}\np.save(sys.argv[1])"
    )
    run = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)
    assert run.returncode == (1 if said else -9)
    assert said in run.stderr
    assert file.read_bytes() == shapes_file.read_bytes()
    assert not said or list(tmp_path.iterdir()) == [file]


def test_a_place_that_cannot_be_written_is_refused(project, tmp_path, monkeypatch):
    with pytest.raises(Refusal, match="its folder does not exist"):
        project.save(tmp_path / "gone" / "p.taxo")
    monkeypatch.setattr("os.access", lambda *_: False)  # The tests may run as root.
    with pytest.raises(Refusal, match="read-only"):
        project.save(tmp_path / "p.taxo")


def test_training_and_classifying_change_no_image(tmp_path):
    root = make_shapes(tmp_path / "set", count=4)
    drawing("disc", 1).save(root / "round/disc/extra.jpg")
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    core.retrain(core.train(root), [Edit("relabel", "round/disc/extra.jpg", "ring")]).classify(root)
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before
