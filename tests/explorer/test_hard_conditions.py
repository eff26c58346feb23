"""Full disks, closed folders, other systems' habits, and inputs that are larger than memory."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import core
from core import Edit, Progress
from core.runtime import jit, limits
from core.runtime.metrics import accuracy_interval, mean_class_accuracy
from explorer import system_libraries
from tests.making import ROOT, SOURCE, blobs, make_shapes

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's own files")
LONG = "n" * 300
COMPILE = """
import numpy as np
from core.features.kernels import _euclidean
answer = _euclidean(np.zeros(1, "f"), np.full(1, 3, "f"))
print(answer, sum(_euclidean.dispatcher.stats.cache_hits.values()))
"""
PEAK = """
import atexit, sys
status = lambda: open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
atexit.register(lambda: print(status(), file=sys.stderr))
from explorer.cli import main
main()
"""


def python(*arguments, env=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *arguments], env=os.environ | dict(env), **options)


def peak_gigabytes(*arguments):
    run = python("-c", PEAK, *arguments, check=True)
    return int(run.stderr.split()[-1]) / 1e6


@pytest.mark.heavy
def test_compiled_code_is_kept_in_our_cache_and_is_never_worth_failing_for(tmp_path):
    shutil.copytree(
        SOURCE / "core", tmp_path / "core", ignore=shutil.ignore_patterns("__pycache__")
    )

    def hits(cache=tmp_path / "cache"):
        own = {"NUMBA_CACHE_DIR": "", "TAXONOMY_EXPLORER_CACHE": str(cache)}
        answer, count = python("-c", COMPILE, env=own, cwd=tmp_path, check=True).stdout.split()
        assert float(answer) == 9
        return int(count)

    assert hits() == 0
    for index in (indices := list((tmp_path / "cache/compiled").rglob("*.nbi"))):
        index.write_bytes(b"")
    assert indices and (hits(), hits()) == (0, 1)
    with (tmp_path / "core/cascade/query.py").open("a") as another_file:
        another_file.write("\n")
    assert hits() == hits(tmp_path / "core/settings.py" / "cannot be made") == 0
    assert not list((tmp_path / "core").rglob("*.nbi"))


def test_every_compiled_function_lies_in_a_package_that_keys_the_cache():
    users = (
        f for f in (SOURCE / "core").rglob("*.py") if "runtime.compiled" in f.read_text("utf-8")
    )
    assert set() < {file.parent.name for file in users} <= set(jit.PACKAGES)


def test_a_path_that_the_system_refuses_gets_one_line_and_stops_no_other(
    run, shapes, shapes_file, tmp_path, monkeypatch
):
    closed, image, stat = tmp_path / "closed", shapes / "round/disc/0.png", os.stat

    def guarded(path, *arguments, **options):  # Tests may run as root, to whom nothing is closed.
        if str(path).startswith(f"{closed}{os.sep}"):
            raise PermissionError(13, "Permission denied", str(path))
        return stat(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", guarded)
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).name != "locked.png")
    (tmp_path / "locked.png").touch()
    bad = closed / "a.npz", closed / "b.png", LONG, tmp_path / "locked.png"
    status, out, _ = run("classify", shapes_file, *bad, image, "--json")
    assert status == 1 and ["error" in one for one in json.loads(out)] == [True] * 4 + [False]
    for path in (closed / "x", LONG):
        for arguments in (
            (path,),
            ("train", path),
            ("discover", path),
            ("train", shapes, "-o", path),
            ("train", shapes, "--labels", path),
            ("classify", path, image),
            ("label", shapes_file, path, "-o", tmp_path / "p.taxo"),
            ("export", shapes_file, "--view", "dataset", "-o", path),
        ):
            status, _, said = run(*arguments)
            assert status == 1 and str(path) in said.splitlines()[-1]
    with pytest.raises(core.Refusal, match="Permission denied"):
        core.train(closed / "x")


@on_linux
def test_a_full_disk_under_standard_output_is_one_line(shapes):
    with Path("/dev/full").open("w") as full:
        run = python("-m", "explorer", "scan", shapes, stdout=full, text=True)
    assert run.returncode == 1
    assert run.stderr.splitlines()[-1] == "The output cannot be used: No space left on device."
    assert "Traceback" not in run.stderr and "Exception" not in run.stderr


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    make_shapes(tmp_path, ["żuki", "b"], 2)
    run = python("-m", "explorer", "scan", tmp_path, env={"PYTHONIOENCODING": "cp1252"})
    assert "żuki" in run.stdout.decode()


def test_wildcards_that_no_shell_expanded_are_expanded(run, shapes_file, tmp_path):
    make_shapes(tmp_path, ["in [1]"], 3)
    _, out, said = run(
        "classify", shapes_file, tmp_path / "in [1]/*.png", tmp_path / "*.jpg", "--json"
    )
    assert [Path(one["path"]).name for one in json.loads(out)] == [
        "0.png",
        "1.png",
        "2.png",
        "*.jpg",
    ]
    assert "*.jpg: No such file" in said


@pytest.mark.parametrize("flags", [(), ("--csv",), ("--json",), ("--csv", "--sure", "0.9")])
def test_classify_prints_each_batch_before_it_reads_the_next(
    flags, run, shapes, shapes_file, capsys, monkeypatch
):
    from core.features import inputs

    printed, describe = [], inputs.describe

    def watched(*arguments, **options):
        printed.append(capsys.readouterr().out)
        return describe(*arguments, **options)

    monkeypatch.setattr(inputs, "_BATCH", 5)
    monkeypatch.setattr(inputs, "describe", watched)
    last = run("classify", shapes_file, shapes / "round/disc", *flags)[1]
    assert [text.count(".png") for text in (*printed, last)] == [0, 5, 5, 2]
    whole = "".join([*printed, last])
    if "--json" in flags:
        assert whole == json.dumps(json.loads(whole), indent=1) + "\n"
    else:
        assert len(list(csv.reader(io.StringIO(whole)))) == 13


@on_linux
@pytest.mark.heavy
def test_huge_pictures_with_a_clear_ground_take_the_memory_of_one(shapes_file, tmp_path):
    huge = Image.new("RGBA", (10_000, 10_000))
    huge.paste("navy", (2_000, 2_000, 8_000, 8_000))
    huge.save(tmp_path / "0.png", compress_level=1)
    del huge
    (tmp_path / "few").mkdir()
    for folder in "ab":
        (tmp_path / "few" / folder).mkdir()
        for number in range(17):  # Each thread takes a batch.
            target = tmp_path / "few" / folder / f"{number}.png"
            shutil.copy(tmp_path / "0.png", target) if not number else Image.new(
                "RGB", (9, 9)
            ).save(target)
    assert peak_gigabytes("classify", shapes_file, tmp_path / "few", "--jobs", "3") < 0.9


@on_linux
@pytest.mark.heavy
def test_the_whole_heatmap_of_600_classes_fits_in_little_memory(run, tmp_path):
    features, labels = blobs(600, 3, 0.1)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    training = "train", tmp_path / "set.npz", "--method", "flat", "-o", tmp_path / "p.taxo"
    assert run(*training)[0] == 0
    whole = "--view", "confusion", "--whole", "-o", tmp_path / "h.png"
    assert peak_gigabytes("export", tmp_path / "p.taxo", *whole) < 0.7
    assert Image.open(tmp_path / "h.png").width > 11 * 600


@on_linux
@pytest.mark.parametrize(
    ("line", "folder", "limit", "used", "prefix"),
    [
        ("0::/job/step", "job", "memory.max", "memory.current", ""),
        (
            "4:memory:/docker/1f",
            "memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_",
        ),
    ],
)
def test_a_containers_memory_limit_is_seen(
    line, folder, limit, used, prefix, tmp_path, monkeypatch
):
    for name, text in {
        "proc/self/cgroup": f"3:cpu:/\n{line}\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        f"sys/fs/cgroup/{folder}/{limit}": "5000\n",
        f"sys/fs/cgroup/{folder}/{used}": "4000\n",
        f"sys/fs/cgroup/{folder}/memory.stat": f"anon 3700\n{prefix}inactive_file 300\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "_SYSTEM", tmp_path)
    assert limits.memory_at_hand() == 1_300


@on_linux
def test_on_wayland_its_libraries_are_named(monkeypatch):
    def load(library):
        if "wayland" in library:
            raise OSError(library)

    monkeypatch.setattr("ctypes.CDLL", load)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert not system_libraries.missing()
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert "wayland" in system_libraries.advice()


def test_svg_text_has_a_generic_family(run, shapes_file, tmp_path):
    run("export", shapes_file, "-o", tmp_path / "t.svg")
    families = re.findall('font-family="([^"]*)"', (tmp_path / "t.svg").read_text("utf-8"))
    assert families and all(family.endswith(", sans-serif") for family in families)


def test_a_drop_while_covers_are_read_cancels_nothing_and_repeats_nothing(
    explorer, shapes, tmp_path, monkeypatch
):
    released, name = threading.Event(), explorer.project.classes[0]

    def slowly(folder, classes, scale, progress):
        assert released.wait(60)
        return {name: explorer.project.thumbnail(5)}

    monkeypatch.setattr("explorer.window.files.covers_from", slowly)
    files, queries = (
        [shapes / "round/disc/0.png", shapes / "round/ring/0.png"],
        explorer.state.queries,
    )
    explorer.drop(files[0])
    explorer.until(lambda: queries.dropped)
    explorer.do("covers")
    explorer.choose_file(tmp_path)
    explorer.drop(files[1])
    explorer.until(lambda: len(queries.dropped) > 1)
    released.set()
    explorer.settle()
    assert queries.files() == files and list(explorer.project.annotations.covers) == [name]


def test_nan_labels_and_features_that_do_not_fit_are_not_passed_in_silence(run, shapes, tmp_path):
    features, labels = blobs(2, 10)
    np.savez(
        tmp_path / "set.npz", features=features, labels=np.where(np.arange(20) < 3, np.nan, labels)
    )
    _, out, said = run("train", tmp_path / "set.npz", "--json")
    assert json.loads(out)["n_classes"] == 2 and "Kept 3 with no label (its label is NaN" in said
    status, _, said = run("train", shapes, "--features", "vectors")
    assert status == 1 and "is for an .npz file" in said
    out = run("scan", shapes, "--first-images")[1]
    assert "first images train" in out and "random" not in out


def test_three_test_images_promise_little_and_diagnose_nothing(run, tmp_path):
    features = np.array([0, 1, 0.01, 0.99, 0.02, 0.98, 5, 5.01, 5.02])[:, None]
    np.savez(tmp_path / "set.npz", features=features, labels=[0, 1, 0, 1, 0, 1, 2, 2, 2])
    _, out, said = run("train", tmp_path / "set.npz", "--method", "flat")
    assert re.search(r"100\.0% +43\.8–100\.0%", out) and "With 3 test images" in said
    assert "conditions" not in said and "± 0.0" not in out


def test_a_random_split_is_never_said_to_come_from_other_conditions(tmp_path):
    from core.findings.cautions import cautions

    features, labels = blobs(2, 150, 0.1)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    project = core.train(tmp_path / "set.npz")
    ids = [project.dataset.items[row].id for row in project.dataset.test[:30]]
    project = core.retrain(project, [Edit("relabel", image, "1") for image in ids])
    project.outcome(core.Choice("flat"), Progress())
    assert "conditions" not in dict(cautions(project))["divergence"]


@pytest.mark.parametrize(
    ("sizes", "chance"), [([1, 1, 1], 0.8), ([2, 3, 40], 0.9), ([30] * 20, 0.6)]
)
def test_the_interval_holds_the_true_accuracy_as_often_as_it_says(sizes, chance):
    truth, random = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(0)
    answers = np.where(random.random((1_000, len(truth))) < chance, truth, -1)
    low, high = np.transpose([accuracy_interval(truth, said) for said in answers])
    assert np.mean((low <= chance) & (chance <= high)) > 0.88
    spread = np.std([mean_class_accuracy(truth, said) for said in answers])
    assert np.mean(high - low) < 2 * 1.96 * 1.25 * spread


@on_linux
@pytest.mark.heavy
def test_damaged_label_files_and_projects_are_refused_or_read_rightly(tmp_path):
    run = python("-m", "tests.damaging", tmp_path, "0", "900", cwd=ROOT, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    outcomes = set(run.stdout.splitlines())
    assert {"labels.csv read", "labels.csv refused", "data.yaml read", "p.taxo refused"} <= outcomes
