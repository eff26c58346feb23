"""The setup file's whole life, under Wine: `./run test --windows`. The tests run in this order.

It is built first, unless `SETUP` names one. `WINDOWS_TESTS` has arguments for the suite within.
"""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import onnxruntime
import pytest
from PIL import Image

import core
from resources.installer.build import VERSION, build
from resources.installer.tools import install_wheels
from tests.making import DATA, ROOT
from tests.windows.wine import Wine, from_windows

ENTRY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\taxonomy-explorer"
PREFERENCES = r"HKCU\Software\taxonomy-explorer"
SHORTCUT = "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Taxonomy Explorer.lnk"
WINDOWED, CONSOLE = 2, 3


@pytest.fixture(scope="module")
def setup():
    file = Path(os.environ.get("SETUP") or build()).absolute()
    print(f"\n{file.name} has {file.stat().st_size / 1e6:.0f} MB.")
    return file


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    if not (shutil.which("wine") and shutil.which("Xvfb")):
        pytest.exit("These tests need: apt-get install wine wine64 xvfb", 1)
    prefix, command = tmp_path_factory.mktemp("wine"), ["Xvfb", "-displayfd", "1", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            yield (wine := Wine(prefix, f":{screen.stdout.readline().strip()}"))
            wine.end_all()
        finally:
            screen.terminate()
    shutil.rmtree(prefix)


@pytest.fixture(scope="module")
def program(wine, setup):
    """The folder that it is installed in."""
    assert wine.status(setup, "/S") == 0
    return wine.home / "AppData/Local/Programs/Taxonomy Explorer"


def subsystem(file):
    content = file.read_bytes()
    return content[int.from_bytes(content[0x3C:0x40], "little") + 0x5C]


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {file.relative_to(folder).as_posix() for file in files if file.suffix != ".pyc"}


def test_it_is_installed_for_one_user_with_a_menu_entry_and_no_console(wine, setup, program):
    assert b'level="asInvoker"' in setup.read_bytes()
    assert VERSION in wine.registry(ENTRY) and not wine.registry(ENTRY.replace("HKCU", "HKLM"))
    assert b"Taxonomy Explorer.exe" in (wine.home / SHORTCUT).read_bytes()
    window, command = program / "Taxonomy Explorer.exe", program / "taxonomy-explorer.exe"
    assert (subsystem(window), subsystem(command)) == (WINDOWED, CONSOLE)
    assert b"\x89PNG" in window.read_bytes()  # The icon.
    assert len(json.loads(wine.output(command, "scan", "--json"))["classes"]) == 24


def test_every_library_is_listed_and_none_is_under_the_gpl_alone(program):
    site, listed = program / "Lib/site-packages", (program / "LICENCES.txt").read_text("utf-8")
    for library in distributions(path=[str(site)]):
        if library.name != "taxonomy-explorer":
            assert f"\n{library.name} {library.version}: " in listed
            assert any((program / "licences" / library.name).iterdir())
    assert max(file.stat().st_size for file in site.glob("*x265*")) < 50_000
    assert not [*site.rglob("*ffmpeg*.dll"), *site.glob("PySide6/*.exe"), *site.rglob("Qt6Qml*")]


def whole_job(run, folder):
    """On 50 classes of Caltech-101, with 15 photos of each to learn and ten to classify."""
    classes = sorted(path for path in (DATA / "caltech101").iterdir() if path.is_dir())[:100:2]
    for home in classes:
        for number, photo in enumerate(sorted(home.iterdir())[:25]):
            place = (
                f"fötos/{home.name}/{photo.name}" if number < 15 else f"new/{home.name}{number}.jpg"
            )
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, folder / place)
    first, second = (home.name for home in classes[:2])

    run("fetch", "quick")
    run("train", "fötos", "--features", "quick", "-o", "p.taxo")
    answers = json.loads(run("classify", "p.taxo", "new", "--json"))

    (folder / "mended.csv").write_text(f"image,label\n{first}/image_0001.jpg,{second}\n")
    assert (
        json.loads(run("label", "p.taxo", "mended.csv", "-o", "p.taxo", "--json"))["labelled"] == 1
    )
    shutil.copy(folder / f"new/{first}15.jpg", folder / f"fötos/{first}/later.jpg")
    update = json.loads(run("update", "p.taxo", "-o", "p.taxo", "--json"))
    assert update["added"] == [f"{first}/later.jpg"]

    run("export", "p.taxo", "-o", "taxonomy.png")
    assert len(Image.open(folder / "taxonomy.png").getcolors(1 << 24)) > 1_000
    run("export", "p.taxo", "--view", "dataset", "-o", "clean", "--link")
    with (folder / "clean/manifest.csv").open(encoding="utf-8-sig") as manifest:
        rows = list(csv.DictReader(manifest))
    assert len(rows) == len(list(folder.glob("clean/*/*/*"))) == 751
    assert sum(row["label"] == second for row in rows) == 16
    run("export", "p.taxo", "--view", "model", "-o", "model.onnx")
    assert onnxruntime.InferenceSession(folder / "model.onnx").get_outputs()
    assert len(core.load(folder / "p.taxo").classes) == 50
    return {answer["path"].replace("\\", "/"): answer["label"] for answer in answers}


def test_a_whole_job_gives_the_labels_that_linux_gives(wine, program, data, tmp_path):
    """It downloads the model of `quick`, once for each system."""
    there, here = tmp_path / "windows", tmp_path / "linux"

    def on_windows(*arguments):
        return wine.output(program / "taxonomy-explorer.exe", *arguments, cwd=there)

    def on_linux(*arguments):
        command = [sys.executable, "-m", "explorer", *arguments]
        return subprocess.check_output(command, cwd=here, text=True, stderr=subprocess.PIPE)

    ours, theirs = whole_job(on_windows, there), whole_job(on_linux, here)
    agreed = sum(ours[path] == label for path, label in theirs.items())
    print(f"\nThe labels agree on {agreed} of {len(theirs)} images.")
    assert len(ours) == len(theirs) == 500 and agreed >= 495


def test_a_double_click_opens_a_project_and_a_running_program_is_not_replaced(
    wine, setup, program, shapes_file
):
    shutil.copy(shapes_file, file := wine.home / "my ünïque shapes.taxo")
    before = files_in(program)
    # Windows shows a user's own file types with the computer's. Wine does not.
    copy = "reg", "copy", r"HKCU\Software\Classes", r"HKLM\Software\Classes", "/s", "/f"
    assert wine.status(*copy) == 0
    with wine.start("start", "/wait", from_windows(file)) as window:
        try:
            for _ in range(240):  # Once it is open, it is among the recent files.
                if opened := "que shapes.taxo" in wine.registry(PREFERENCES):
                    break
                assert window.poll() is None, window.communicate()
                time.sleep(0.5)
            assert opened and wine.status(setup, "/S") == 2 and files_in(program) == before
        finally:
            wine.end_all()


def test_the_suite_passes_on_what_was_installed(wine, program, tmp_path):
    """Only the tests and the manual are copied, so that no source can stand in for the program."""
    site, suite = program / "Lib/site-packages", tmp_path / "suite"
    pins = [f"{one.name}=={one.version}" for one in distributions(path=[str(site)])]
    (tmp_path / "pins.txt").write_text("\n".join(pins))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["optional-dependencies"]["test"]
    install_wheels(tmp_path / "libraries", "--constraints", tmp_path / "pins.txt", *wanted)
    for name in ("tests", "docs", ".ci"):
        shutil.copytree(ROOT / name, suite / name)
    for name in ("pyproject.toml", "README.md", "CHANGELOG.md", "run"):
        shutil.copy(ROOT / name, suite)
    lacking = "import _winapi; del _winapi.CopyFile2"  # In Wine 8. Only the tests use it.
    (added := site / "tests.pth").write_text(f"{from_windows(tmp_path / 'libraries')}\n{lacking}")
    command = shlex.split("-m pytest --all -q -n 2 --dist loadfile --max-worker-restart 0")
    command += shlex.split(os.environ.get("WINDOWS_TESTS", ""))
    try:
        with wine.start(
            program / "python.exe", *command, cwd=suite, errors=subprocess.STDOUT
        ) as run:
            for line in run.stdout:
                print(line, end="", flush=True)
    finally:
        added.unlink()
    assert run.returncode == 0


def test_upgrading_and_uninstalling_leave_all_work_alone(wine, setup, program, shapes_file):
    journal = wine.home / "AppData/Local/taxonomy-explorer/journals/unsaved.work"
    own = {"mine.taxo", "Lib/site-packages/resources/sample/mine.taxo"}
    for file in (work := [journal, *(program / name for name in own)]):
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(shapes_file, file)
    before, source = files_in(program), program / "Lib/site-packages/explorer/cli.py"
    source.write_text("raise SystemExit('an earlier version')")
    assert wine.status(setup, "/S") == 0 and files_in(program) == before
    assert "Usage" in wine.output(program / "taxonomy-explorer.exe", "--help")

    wine.status(program / "Uninstall.exe", "/S")
    wine.wait()  # It goes on from a copy of itself.
    assert {path for path in program.rglob("*") if path.is_file()} == set(work[1:])
    assert all(file.read_bytes() == shapes_file.read_bytes() for file in work)
    assert not (wine.home / SHORTCUT).exists() and not wine.registry(ENTRY)
    assert not wine.registry(r"HKCU\Software\Classes\.taxo")
