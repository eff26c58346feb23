import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import Edit, Progress, Refusal
from core.methods import METHODS
from tests.making import drawing, make_shapes, timeless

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
        project.relocate(tmp_path)
    project.relocate(tmp_path / "there")
    project.save(tmp_path / "p.taxo")
    assert core.load(tmp_path / "p.taxo").dataset.file(0).is_file()


def test_names_covers_and_edits_are_kept(project, tmp_path):
    project = core.retrain(project, [Edit("merge", "oval", "disc")])
    pending = (*project.applied, Edit("leave out class", "ring"))
    project.annotations = replace(
        project.annotations,
        names={("bars", "cross"): "猫"},
        covers={"dots": b"jpeg"},
        edits=pending,
    )
    project.save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    assert (again.annotations, again.applied, again.classes) == (
        project.annotations,
        project.applied,
        project.classes,
    )


@pytest.mark.parametrize("name", ["format-1-relaxed", "format-1-hedged"])
def test_format_1_opens_and_answers_as_it_did(name, tmp_path):
    """These files are never made again: they stand for the projects that users have saved."""
    project, expected = (
        core.load(FILES / f"{name}.taxo"),
        json.loads((FILES / f"{name}.json").read_text()),
    )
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
        | {"manifest.json": json.dumps(json.loads(members["manifest.json"]) | {"version": 2})},
    )
    assert "newer Taxonomy Explorer, in format 2" in refusal()
    file.write_bytes(content)
    monkeypatch.setattr("core.limits.memory_at_hand", lambda: 100_000)
    assert "is too large" in refusal()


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
    members["images/labels.npy"] = npy(np.array([Trap(tmp_path / "sprung")]))
    with pytest.raises(Refusal, match="damaged"):
        core.load(zipped(tmp_path / "a.taxo", members))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.taxo", "inner"]


def leaves(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 2)):
            yield from leaves(value[key], (*path, key))


@settings(max_examples=400)
@given(data=st.data())
def test_a_tampered_project_is_refused_or_works(data, tmp_path_factory):
    members = members_of(
        FILES / data.draw(st.sampled_from(["format-1-relaxed.taxo", "format-1-hedged.taxo"]))
    )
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
