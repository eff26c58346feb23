import ast
import subprocess
import sys

import networkx
import pytest

from tests.making import SOURCE


def nodes_under(*folders):
    for file in (file for folder in folders for file in (SOURCE / folder).rglob("*.py")):
        name = file.relative_to(SOURCE).as_posix()
        yield from ((name, node) for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))))


def test_no_module_is_part_of_an_import_cycle():
    """The contracts in pyproject.toml order the packages; this looks inside them too."""
    graph = networkx.DiGraph()
    for file, node in nodes_under("core", "explorer"):
        if isinstance(node, ast.ImportFrom) and not file.endswith("__init__.py"):
            for module in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names)):
                graph.add_edge(file, module.replace(".", "/") + ".py")
    assert graph.has_edge("core/model/fit.py", "core/model/shared_fit.py")
    assert list(networkx.simple_cycles(graph)) == []


def test_only_the_methods_and_the_papers_experiments_name_a_method():
    naming = {
        file.rpartition("/")[0]
        for file, node in nodes_under("core", "explorer")
        if isinstance(node, ast.Constant) and node.value in ("relaxed", "hedged", "spectral")
    }
    assert naming == {"core/model/methods", "core/experiments"}


def test_the_application_uses_a_project_through_its_face():
    reaching = [
        (file, node.attr)
        for file, node in nodes_under("explorer")
        if isinstance(node, ast.Attribute)
        and ast.unparse(node.value).endswith("project")
        and (
            node.attr in ("fit", "collection", "classifier")
            or (isinstance(node.ctx, ast.Store) and node.attr != "choice")
        )
    ]
    assert reaching == []


def test_the_application_leaves_decoding_to_the_engine():
    """On a worker, these can deadlock with the window: see `test_no_deadlock.py`."""
    read = {getattr(node, "attr", getattr(node, "id", "")) for _, node in nodes_under("explorer")}
    assert read & {"QImage", "QImageReader", "fromData", "loadFromData"} == {"QImage"}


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


@pytest.mark.heavy
def test_training_loads_no_qt(shapes):
    loaded = loaded_by("train", str(shapes))
    assert "numba" in loaded
    assert "PySide6" not in loaded
