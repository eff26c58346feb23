"""Getting the program onto a computer. The setup file itself is tested in `tests/windows`."""

import configparser
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from explorer import windowed
from tests.making import ROOT, in_a_clone

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is for Linux")


@in_a_clone
def test_the_wheel_works_elsewhere_with_its_sample(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = (
        "import core, resources; from explorer import cli; print(core.__file__, "
        "resources.ICON.exists()); cli.main(['scan'])"
    )
    out = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "site", capture_output=True, text=True
    ).stdout
    assert out.startswith(f"{tmp_path / 'site/core/__init__.py'} True") and "24 classes" in out


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [
        ("linux", "x86_64", True),
        ("win32", "AMD64", True),
        ("darwin", "arm64", True),
        ("linux", "aarch64", False),
        ("win32", "ARM64", False),
    ],
)
def test_opentsne_is_asked_for_only_where_it_has_a_wheel(system, machine, has_wheel):
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    [marker] = (one.marker for one in map(Requirement, needs) if one.name == "openTSNE")
    assert marker.evaluate({"sys_platform": system, "platform_machine": machine}) == has_wheel


PRETENDER = """#!/bin/sh
[ "$1" = -c ] || {{ echo "chosen: $(basename "$0")"; exit 1; }}
exec "{python}" -S -c "import ensurepip, platform, sys, sysconfig; sysconfig.get_config_vars()
sys.version_info, sys.platform, platform.machine = {version}, '{system}', lambda: '{machine}'
$2"
"""


@on_linux
@pytest.mark.parametrize(
    ("system", "machine", "minors", "said"),
    [
        ("linux", "x86_64", [14, 12], "chosen: python3\n"),
        ("linux", "x86_64", [15, 14], "chosen: python3.14\n"),
        ("linux", "x86_64", [10, 11], "chosen: python3.11\n"),
        ("darwin", "arm64", [14, 12], "chosen: python3\n"),
        ("darwin", "x86_64", [14, 12], "chosen: python3.12\n"),
        ("darwin", "x86_64", [14], "Get Python 3.13"),
        ("linux", "x86_64", [15], "Get Python 3.13"),
    ],
)
def test_run_picks_a_python_that_works_or_says_which_to_get(
    system, machine, minors, said, tmp_path
):
    """`python3` has the first of the minor versions."""
    for name, minor in {"python3": minors[0], **{f"python3.{n}": n for n in minors}}.items():
        facts = {"version": (3, minor), "system": system, "machine": machine}
        (tmp_path / name).write_text(PRETENDER.format(python=sys.executable, **facts))
        (tmp_path / name).chmod(0o755)
    for tool in ("dirname", "basename", "rm"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    script = shutil.copy(ROOT / "run", tmp_path)
    result = subprocess.run([script], env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode and said in result.stdout + result.stderr


@on_linux
def test_the_desktop_entry_is_added_and_taken_away(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/home/Jo Ann/100% $ure/python")
    assert run("desktop-entry")[0] == 0
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tmp_path / "applications/taxonomy-explorer.desktop")
    said = entry["Desktop Entry"]
    assert said["Exec"] == r'"/home/Jo Ann/100%% \\$ure/python" -P -m explorer %f'
    assert (tmp_path / f"icons/hicolor/scalable/apps/{said['Icon']}.svg").is_file()
    kinds = (tmp_path / "mime/packages/taxonomy-explorer.xml").read_text()
    assert said["MimeType"].rstrip(";") in kinds and "*.taxo" in kinds
    assert run("desktop-entry", "--remove")[0] == 0
    assert not list(tmp_path.rglob("taxonomy-explorer.*"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["scan"], ""), (["gone.taxo"], "gone.taxo is neither"), (["--nonsense"], "No such option")],
)
def test_with_no_console_a_failure_to_start_is_kept_for_a_message(arguments, words, monkeypatch):
    for stream in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    monkeypatch.setattr(sys, "argv", ["Taxonomy Explorer.exe", *arguments])
    why = windowed.why_it_failed()
    assert words in why and bool(why) == bool(words)


@in_a_clone
def test_the_installer_refuses_a_library_that_is_under_the_gpl_alone():
    from resources.installer.licences import is_allowed

    allowed = "MIT", "LGPL-3.0-only OR GPL-2.0-only", "GNU Lesser General Public License v3"
    refused = "", "GPLv2", "MIT AND AGPL-3.0", "GNU General Public License v3"
    assert all(map(is_allowed, allowed)) and not any(map(is_allowed, refused))
