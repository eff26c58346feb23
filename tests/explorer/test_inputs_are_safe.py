"""No output replaces an input, by any spelling or link, nor anything but a regular file."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import core
from tests.making import blobs, drawing, make_shapes, symlink


def spelled(file, how):
    other = file.with_name(f"other{file.suffix}")
    if how == "symbolic link":
        symlink(other, file)
    elif how == "hard link":
        other.hardlink_to(file)
    else:
        other = file.parent / ".." / file.parent.name / file.name
    return other


@pytest.mark.parametrize("how", ["detour", "symbolic link", "hard link"])
@pytest.mark.parametrize("victim", ["vectors", "photo", "skipped", "cover", "project", "its photo"])
def test_an_input_is_never_replaced(victim, how, run, tmp_path):
    root = make_shapes(tmp_path / "set", ["a", "b"], 4)
    file, command = root / "a/0.png", ["train", root]
    if victim == "vectors":
        np.savez(
            file := tmp_path / "mine.npz", **dict(zip(("features", "labels"), blobs(), strict=True))
        )
        command = ["train", file]
    elif victim == "skipped":
        (file := root / "a/damaged.png").write_bytes(b"all that is left")
    elif victim == "cover":
        file = make_shapes(tmp_path / "covers", ["a"], 1) / "a/0.png"
        command += ["--covers", tmp_path / "covers"]
    elif victim != "photo":
        core.train(root).save(tmp_path / "p.json")
        file = tmp_path / "p.json" if victim == "project" else file
        command = ["export", tmp_path / "p.json"]
    before = file.read_bytes()
    status, _, err = run(*command, "-o", spelled(file, how))
    assert (status, file.read_bytes()) == (1, before)
    assert "is never replaced" in err and "Describing" not in err


def test_an_experiment_spares_an_image_that_has_its_figures_name(run, tmp_path):
    root = make_shapes(tmp_path, ["a", "b"], 8)
    drawing("disc", 0).save(root / "a/gp-fig2.png")
    status, _, err = run("experiment", "gp-fig2", root, "-o", root / "a")
    assert status == 1 and "is never replaced" in err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_only_a_regular_file_is_replaced(project, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(core.Refusal, match="not a regular file"):
        project.save(pipe)
    assert pipe.is_fifo()


def test_python_saves_a_project_over_itself_and_over_no_image(project, shapes, tmp_path):
    project.save(tmp_path / "p.taxo")
    core.load(tmp_path / "p.taxo").save(tmp_path / "p.taxo")
    with pytest.raises(core.Refusal, match="never replaced"):
        project.save(shapes / "round/disc/0.png")


def test_the_window_exports_over_neither_the_project_nor_a_dropped_image(
    user, shapes_file, tmp_path
):
    user.window.files.open(file := Path(shutil.copy(shapes_file, tmp_path / "p.json")))
    user.until(lambda: user.project)
    user.settle()
    drawing("ring", 0).save(dropped := tmp_path / "mine.png")
    user.drop(dropped)
    user.until(lambda: user.state.queries.answer)
    for target in (file, dropped):
        user.window.files.exports.export("taxonomy", target, None)
        assert "is never replaced" in user.message()
