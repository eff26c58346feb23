import csv
import io
import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import core
from core.experiments.catalogue import EXPERIMENTS
from explorer import system_libraries
from tests.making import SHAPES, SOURCE, blobs, circles, make_shapes

POINT = {
    "method",
    "alpha",
    "depth",
    "branch_fraction",
    "accuracy",
    "accuracy_std",
    "classifiers",
    "kernel_evaluations",
    "seconds",
}
HEAD = {"settings", "n_classes", "n_train", "n_test", "flat"}


def parsed(result):
    status, out, err = result
    assert status == 0, err
    return json.loads(out)


def test_scan(run, tmp_path):
    (make_shapes(tmp_path, SHAPES[:2], 3) / "round/disc/bad.jpg").touch()
    result = parsed(run("scan", tmp_path, "--json"))
    assert result["classes"] == {"disc": 3, "ring": 3}
    assert result["skipped"] == [{"path": "round/disc/bad.jpg", "reason": "an empty file"}]


def test_the_sample_is_the_default_and_is_small(run):
    result = parsed(run("scan", "--json"))
    assert (len(result["classes"]), result["skipped"]) == (24, [])
    assert (
        sum(file.stat().st_size for file in (SOURCE / "resources/sample").rglob("*.*")) < 2_500_000
    )


def test_train_then_classify(run, shapes, tmp_path):
    file = tmp_path / "p.taxo"
    result = parsed(
        run(
            "train",
            shapes,
            "-o",
            file,
            "--method",
            "spectral",
            "--depth",
            2,
            "--train-per-class",
            7,
            "--json",
        )
    )
    assert result.keys() >= HEAD and result["flat"].keys() >= POINT
    assert (result["n_classes"], result["n_train"], result["n_test"]) == (8, 56, 40)
    assert [result["point"][key] for key in ("method", "alpha", "depth", "branch_fraction")] == [
        "spectral",
        None,
        2,
        1,
    ]
    assert (result["settings"]["words"], result["flat"]["classifiers"]) == (200, 8)

    status, out, err = run("classify", file, shapes / "round/ring", tmp_path / "gone.png", "--json")
    *answers, failure = json.loads(out)
    assert (status, failure) == (
        1,
        {"path": str(tmp_path / "gone.png"), "error": "No such file or directory"},
    )
    assert "gone.png" in err
    assert [answer["label"] for answer in answers] == ["ring"] * 12
    assert answers[0]["steps"][0].keys() >= {"node", "child", "margin", "probability"}
    status, out, _ = run("classify", file, shapes / "round/ring/0.png", "--csv")
    (row,) = csv.DictReader(io.StringIO(out))
    assert (status, float(row["confidence"])) == (0, answers[0]["confidence"])
    assert "ring" in run("classify", file, shapes / "round/ring/0.png")[1]


def test_sweep_averages_over_splits(run, tmp_path):
    features, labels = circles(120)
    np.savez(file := tmp_path / "set.npz", features=features, labels=labels)
    both = parsed(
        run("sweep", file, "--method", "relaxed", "--method", "greedy", "--repeats", 2, "--json")
    )
    singles = [
        parsed(run("train", file, "--seed", seed, "--json"))["flat"]["accuracy"] for seed in (0, 1)
    ]
    assert both.keys() >= HEAD and all(point.keys() >= POINT for point in both["points"])
    assert (both["flat"]["accuracy"], both["flat"]["accuracy_std"]) == pytest.approx(
        (np.mean(singles), np.std(singles, ddof=1))
    )
    assert {(p["method"], p["branch_fraction"]) for p in both["points"]} == {
        (m, f) for m in ("relaxed", "greedy") for f in (1, 0.1)
    }
    fixed = parsed(
        run(
            "sweep",
            file,
            "--method",
            "relaxed",
            "--alpha",
            0.5,
            "--depth",
            "full",
            "--branch-fraction",
            1,
            "--json",
        )
    )
    assert [(p["alpha"], p["depth"]) for p in fixed["points"]] == [(0.5, None)]


@pytest.mark.heavy
def test_one_seed_gives_one_result_whatever_the_jobs(run, few_shapes, tmp_path, monkeypatch):
    def result(jobs):
        monkeypatch.setenv("TAXONOMY_EXPLORER_CACHE", str(tmp_path / str(jobs)))
        out = run("sweep", few_shapes, "--features", "pyramid+bag", "--jobs", jobs, "--json")[1]
        return [line for line in out.splitlines() if "seconds" not in line]

    assert result(1) == result(3) != []


def test_within_is_one_flag(run, shapes):
    result = parsed(run("train", shapes, "--within", 15, "--json"))
    assert result["point"]["method"] == "guided"
    assert result["point"]["kernel_evaluations"] < result["flat"]["kernel_evaluations"]


def test_a_whole_export_shows_every_class_that_a_slide_leaves_out(run, tmp_path):
    features, labels = blobs(150, 4, 0.2)
    np.savez(tmp_path / "set.npz", features=features, labels=[f"kind{label}" for label in labels])
    run("train", tmp_path / "set.npz", "-o", tmp_path / "p.taxo")

    def shown(*flags):
        assert run("export", tmp_path / "p.taxo", "-o", tmp_path / "t.svg", *flags)[0] == 0
        texts = {
            "".join(text.itertext()).strip()
            for text in ElementTree.parse(tmp_path / "t.svg").iterfind(".//{*}text")
        }
        return len(texts & {f"kind{label}" for label in labels})

    assert (
        30
        < shown()
        < 150
        == shown("--whole")
        == shown("--unfolded")
        == shown("--whole", "--view", "confusion")
    )
    assert shown("--only", "kind3", "--only", "kind70") == 2


@pytest.mark.parametrize(("reader", "ending"), [("rsvg-convert", "svg"), ("pdftoppm", "pdf")])
@pytest.mark.parametrize("view", ["taxonomy", "confusion", "tradeoff"])
@pytest.mark.heavy
def test_other_programs_draw_an_export_as_we_do(view, reader, ending, run, shapes_file, tmp_path):
    if not shutil.which(reader):
        pytest.skip(f"needs {reader}")
    for name in ("ours.png", f"theirs.{ending}"):
        assert run("export", shapes_file, "-o", tmp_path / name, "--view", view)[0] == 0
    arguments = (
        ["-o", "theirs.png", "theirs.svg"]
        if ending == "svg"
        else ["-png", "-singlefile", "theirs.pdf", "theirs"]
    )
    subprocess.run([reader, *arguments], cwd=tmp_path, check=True)
    ours, theirs = (
        np.asarray(
            Image.open(tmp_path / name).convert("L").resize((160, 90), Image.Resampling.BOX), float
        )
        for name in ("ours.png", "theirs.png")
    )
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.95


def test_findings(run, sample_file):
    tables = parsed(run("findings", sample_file, "--json"))
    assert tables["confused"][0]["images"] >= tables["confused"][0]["other_way"]
    out = run("findings", sample_file, "--kind", "labels", "--csv")[1]
    assert [row["Image"] for row in csv.DictReader(io.StringIO(out))] == [
        row["image"] for row in tables["labels"]
    ]


@pytest.mark.heavy
@pytest.mark.usefixtures("regions_found_once")
def test_every_experiment_gives_a_figure_and_a_table(run, shapes, tmp_path):
    status, _, err = run(
        "experiment",
        "all",
        shapes,
        "--features",
        "pyramid",
        "--words",
        20,
        "--repeats",
        2,
        "--class",
        "disc",
        "--class",
        "bars",
        "-o",
        tmp_path,
    )
    assert status == 0, err
    tables = {}
    for name in EXPERIMENTS:
        assert np.asarray(Image.open(tmp_path / f"{name}.png").convert("L")).std() > 5
        tables[name] = list(
            csv.DictReader((tmp_path / f"{name}.csv").read_text("utf-8-sig").splitlines())
        )
        assert any(column.endswith("_std") for column in tables[name][0])
    flat = [row for row in tables["ms-fig6"] if row["method"] == "flat"]
    assert all(float(row["classifiers"]) == int(row["classes"]) for row in flat) and len(flat) > 3
    assert tables["ms-fig5"][0]["classes"] == "bars; disc"
    assert len(tables["gp-fig6"]) == 15
    assert [row["training_images_per_class"] for row in tables["gp-fig2"]] == ["2", "5"]
    assert {row["method"] for row in tables["gp-fig8"]} == {"flat", "spectral", "greedy", "random"}


@pytest.mark.heavy
@pytest.mark.usefixtures("regions_found_once")
def test_each_papers_protocol_is_set_beside_its_figures(run, tmp_path):
    root = make_shapes(tmp_path, SHAPES[::2], 17)
    first, *_ = parsed(run("paper", "ms", root, "--json"))
    settings = core.Settings(features="bag", train_per_class=15, first_images=True)
    assert (first["published"], first["ours"]) == (
        "23.6%",
        f"{core.train(root, settings).point(core.Choice('flat')).accuracy:.1%}",
    )
    rows = parsed(run("paper", "gp", root, "--json"))
    assert "points" in rows[1]["ours"] and rows[-1]["ours"] == "too few images to try"
    assert sum(row["figure"].endswith("on the paper's own counts") for row in rows) == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train {gone}", "does not exist"),
        ("train {shapes}/round/disc", "at least two classes"),
        ("train {shapes}/round/disc/0.png", "is not a folder"),
        ("train --method best", "no method called 'best'"),
        ("train --features sift", "no features called 'sift'"),
        ("train --alpha 2", "from 0 to 1"),
        ("train --alpha nan", "from 0 to 1"),
        ("train --depth -1", "whole number"),
        ("train --branch-fraction 0", "above 0"),
        ("train --train-per-class 0", "at least 1"),
        ("train -o {gone}/p.taxo", "folder does not exist"),
        ("train --jobs 0", "--jobs"),
        ("train --colour", "--colour"),
        ("classify {shapes}/round/disc/0.png x", "not a Taxonomy Explorer project"),
        ("export {project} -o {gone}.txt", "should end in"),
        ("export {project} -o {gone}.png --view all", "view is one of"),
        ("experiment fig0", "no experiment"),
        ("fetch mnist", "no data set"),
        ("trian", "neither a command nor"),
    ],
)
def test_a_refusal_is_one_line_that_names_the_cause(
    arguments, words, run, shapes, shapes_file, tmp_path
):
    status, out, err = run(
        *(
            word.format(gone=tmp_path / "gone", shapes=shapes, project=shapes_file)
            for word in arguments.split()
        )
    )
    (line,) = (line for line in err.splitlines() if not line.endswith("…"))
    assert status and not out and words in line


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("display", [{}, {"DISPLAY": ":4242"}])
@pytest.mark.heavy
def test_with_no_display_the_window_says_so_and_export_still_works(display, shapes_file, tmp_path):
    bare = {
        k: v
        for k, v in os.environ.items()
        if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    } | display
    program = [sys.executable, "-m", "explorer"]
    window = subprocess.run(program, env=bare, capture_output=True, text=True)
    assert window.returncode == 1 and "no display" in window.stderr and "classify" in window.stderr
    subprocess.run(
        [*program, "export", shapes_file, "-o", tmp_path / "t.png"], env=bare, check=True
    )
    assert Image.open(tmp_path / "t.png").size == (1920, 1080)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs them")
def test_a_missing_library_that_cannot_be_installed_gets_its_line(monkeypatch, capsys):
    monkeypatch.setitem(system_libraries._TO_DRAW, "libabsent.so.0", ("absent",) * 3)
    monkeypatch.setattr("shutil.which", lambda _: None)
    system_libraries.install()
    assert "sudo apt-get install -y absent" in capsys.readouterr().err


@pytest.mark.heavy
def test_closer_is_a_flag(run, shapes, tiny_models, tmp_path):
    best, file = ("--features", "best", "--json"), tmp_path / "p.taxo"
    result = parsed(run("train", shapes, *best, "--closer", 0.2, "-o", file))
    assert [result[key]["closer"] for key in ("settings", "point", "flat")] == [0.2, 0.2, 1]
    assert result["point"]["total_seconds"] > result["point"]["seconds"]
    assert run("export", file, "--view", "tradeoff", "-o", tmp_path / "t.svg")[0] == 0
    assert "file to label" in (tmp_path / "t.svg").read_text(encoding="utf-8")
    within = parsed(run("train", shapes, *best, "--within", 60, "--cost", "total_seconds"))
    assert within["point"]["total_seconds"] < within["flat"]["total_seconds"]
    assert (within["point"]["alpha"], within["point"]["closer"]) == (1, None)
    swept = parsed(run("sweep", shapes, *best, "--method", "kmeans", "--closer", 0.5))
    assert {point["closer"] for point in swept["points"]} == {0.5}


def test_meaning_is_a_flag(run, shapes):
    for command, key in (("train", "point"), ("sweep", "points")):
        result = parsed(run(command, shapes, "--method", "guided", "--meaning", 0, "--json"))
        point = result[key][-1] if command == "sweep" else result[key]
        assert result["settings"]["meaning"] == point["meaning"] == 0
    status, _, error = run("train", shapes, "--meaning", 2)
    assert status and "--meaning runs from 0 to 1" in error
