"""The folder that is installed: Python, the program, and what it needs of each library."""

import re
import shutil
import sys
from pathlib import Path

from resources.installer.tools import GCC, HERE, PYTHON, ROOT, call, install_wheels

# The last series that loads under Wine 8, so that what is shipped is what has been tested.
_QT = "PySide6-Essentials==6.8.3"

_OF_PYTHON = (
    "python.exe",
    "*.dll",
    "DLLs",
    "Lib",
    *(f"Library/bin/{name}*.dll" for name in ("ffi", "lib", "sqlite")),
)
_NOT_OF_PYTHON = (
    "Lib/site-packages",
    *(f"Lib/{name}" for name in ("ensurepip", "idlelib", "test", "tkinter", "turtledemo")),
    "DLLs/_test*",
    "DLLs/_tkinter.pyd",
    "DLLs/_wmi.pyd",  # `platform` does as well without it, and it can hang.
    "api-ms-*.dll",  # Windows 10 has these.
)
_UNUSED = (
    "bin",
    "cv2/opencv_videoio_ffmpeg*.dll",
    "cv2/data/*.xml",
    *(f"{name}/**/tests" for name in ("networkx", "numba", "numpy", "scipy", "sklearn")),
    "pyqtgraph/examples",
    "**/*.pyi",
    "**/*.lib",
    "*.dist-info/direct_url.json",  # A path on the computer that built it.
)
# Qt's tools and some of its modules are under the GPL alone, so its parts are kept by name.
# pyqtgraph imports OpenGL and Test.
_QT_MODULES = ("Core", "Gui", "Widgets", "Svg", "OpenGL", "OpenGLWidgets", "Test")
_OF_QT = (
    "*.py",
    "support",
    "pyside6.abi3.dll",
    *(name for module in _QT_MODULES for name in (f"Qt{module}.pyd", f"Qt6{module}.dll")),
    "plugins/iconengines",
    "plugins/platforms/q[ow]*.dll",
    *(f"plugins/imageformats/q{name}.dll" for name in ("gif", "jpeg", "svg", "tiff", "webp")),
)
_OF_IMAGECODECS = ("*.py", "licenses", "_shared*.pyd", "_png.pyd", "_tiff.pyd", "_jpeg2k.pyd")


def gather(program: Path, work: Path) -> Path:
    """Fill `program`, and return the conda environment that its Python came from."""
    conda, site = work / "conda", program / "Lib/site-packages"
    source = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    call("micromamba", "create", "--quiet", "--yes", "--prefix", conda, *source, f"python={PYTHON}")
    program.mkdir()
    for path in _matching(conda, _OF_PYTHON):  # Beside python.exe, a library needs no PATH.
        (shutil.copytree if path.is_dir() else shutil.copy)(path, program / path.name)
    _remove(_matching(program, _NOT_OF_PYTHON))

    call(sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", work, ROOT)
    install_wheels(site, *work.glob("*.whl"), _QT)
    _remove(_matching(site, _UNUSED))
    _keep_only(site / "PySide6", _OF_QT)
    _keep_only(site / "imagecodecs", _OF_IMAGECODECS)
    _remove([*program.rglob("__pycache__"), *site.glob(".lock")])
    _replace_x265(site)
    return conda


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    """A pattern that finds nothing means that a library has been rearranged."""
    found = {pattern: list(folder.glob(pattern)) for pattern in patterns}
    if absent := [pattern for pattern, paths in found.items() if not paths]:
        sys.exit(f"{folder} has no {', '.join(absent)}. Bring {__file__} up to date.")
    return [path for paths in found.values() for path in paths]


def _remove(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _keep_only(folder: Path, patterns: tuple[str, ...]) -> None:
    kept = set(_matching(folder, patterns))
    ways = {parent for path in kept for parent in path.parents}
    others = (path for path in folder.rglob("*") if path not in ways)
    _remove([path for path in others if kept.isdisjoint([path, *path.parents])])


def _replace_x265(site: Path) -> None:
    heif, x265 = _matching(site, ("libheif*.dll", "libx265*.dll"))
    [entry] = set(re.findall(r"x265_api_get_\d+", heif.read_text("latin-1")))
    call(GCC, "-shared", "-s", f"-DAPI_GET={entry}", "-o", x265, HERE / "no_encoder.c")
