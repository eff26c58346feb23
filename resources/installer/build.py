"""Builds the setup file: `python -m resources.installer.build`."""

import tomllib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from PIL import Image
from PySide6.QtGui import QImage

import resources
from resources.installer.contents import gather
from resources.installer.licences import write_licences
from resources.installer.tools import GCC, HERE, PYTHON, ROOT, WINDRES, call, require_tools

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
SETUP = ROOT / f"dist/taxonomy-explorer-{VERSION}-setup.exe"
_PYTHON_LIBRARY = f"python{PYTHON.replace('.', '')}.dll"
_LAUNCHERS = {
    "Taxonomy Explorer.exe": ("-mwindows", "explorer.windowed"),
    "taxonomy-explorer.exe": ("-mconsole", "explorer"),
}


def build() -> Path:
    require_tools()
    with TemporaryDirectory() as name:
        work = Path(name)
        stage(work / "program", work)
        pack(work / "program", work, SETUP)
    return SETUP


def stage(program: Path, work: Path) -> None:
    print("Gathering Python and the libraries for Windows…", flush=True)
    write_licences(program, gather(program, work))
    QImage(resources.ICON).save(str(work / "icon.png"))
    Image.open(work / "icon.png").save(work / "icon.ico")
    facts, numbers = work / "facts.o", VERSION.replace(".", ",")
    call(WINDRES, f"-I{work}", f"-I{HERE}", f"-DNUMBERS={numbers},0", HERE / "launcher.rc", facts)
    parts = [HERE / "launcher.c", facts, program / _PYTHON_LIBRARY]
    for name, (kind, module) in _LAUNCHERS.items():
        call(GCC, "-municode", kind, "-s", f'-DMODULE=L"{module}"', "-o", program / name, *parts)


def pack(program: Path, work: Path, setup: Path) -> None:
    print("Compressing them, which takes some minutes…", flush=True)
    (work / "remove.nsh").write_text("\n".join(removal(program)), "utf-8-sig")
    size = sum(path.stat().st_size for path in program.rglob("*"))
    setup.parent.mkdir(exist_ok=True)
    given = {
        "VERSION": VERSION,
        "TARGET": setup,
        "PROGRAM": program,
        "KILOBYTES": size >> 10,
        "PYTHON": _PYTHON_LIBRARY,
        "WORK": work,
    }
    defined = (f"-D{name}={value}" for name, value in given.items())
    call("makensis", "-V2", "-WX", *defined, HERE / "setup.nsi")


def removal(program: Path) -> Iterator[str]:
    """The uninstaller's lines. Files go by name, so that anything saved among them stays."""
    for path in sorted(program.rglob("*"), reverse=True):  # A folder comes after its contents.
        there = "$INSTDIR\\" + str(PureWindowsPath(path.relative_to(program))).replace("$", "$$")
        if path.is_dir():
            yield f'RMDir /r "{there}\\__pycache__"'
            yield f'RMDir "{there}"'
        else:
            yield f'Delete "{there}"'


if __name__ == "__main__":
    print(f"{build()} has {SETUP.stat().st_size / 1e6:.0f} MB.")
