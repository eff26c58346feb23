import ast
import subprocess
import sys

import core
from tests.making import ROOT


def test_core_imports_neither_qt_nor_the_application():
    imported = set()
    for file in (ROOT / "core").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    assert "numpy" in imported
    assert not imported & {"PySide6", "PyQt6", "shiboken6", "explorer", "pickle"}


def loaded_by(*arguments):
    script = (
        "import atexit, sys; from explorer.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    return set(run.stderr.split())


def test_help_loads_no_engine():
    assert not loaded_by("--help") & {"numpy", "PySide6"}


def test_training_loads_no_qt(shapes):
    loaded = loaded_by("train", str(shapes))
    assert "numba" in loaded
    assert "PySide6" not in loaded


def test_the_public_names_are_all_there_and_all_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    for name in core.__all__:
        assert getattr(core, name).__name__ == name
        assert f"`{name}" in manual
