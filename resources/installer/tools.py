"""The programs that the build calls."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PYTHON = "3.12"
GCC, WINDRES = "x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-windres"
_SOURCES = {
    "micromamba": "see mamba.readthedocs.io",
    "makensis": "apt-get install nsis",
    GCC: "apt-get install gcc-mingw-w64-x86-64-win32",
}


def require_tools() -> None:
    if absent := [f"{name} ({how})" for name, how in _SOURCES.items() if not shutil.which(name)]:
        sys.exit(f"The installer is built on Debian or Ubuntu, and needs {', '.join(absent)}.")


def call(*command: str | Path) -> None:
    if status := subprocess.run(command).returncode:
        sys.exit(f"This ended with status {status}: {' '.join(map(str, command))}")


def install_wheels(folder: Path, *wanted: str | Path) -> None:
    """With uv, since pip would follow the markers of the system that it runs on."""
    windows = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON]
    plainly = ["--quiet", "--only-binary", ":all:", "--link-mode", "copy"]
    call(sys.executable, "-m", "uv", "pip", "install", "-t", folder, *windows, *plainly, *wanted)
