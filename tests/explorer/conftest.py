import gc
import shutil

import pytest
from PySide6.QtCore import QSettings

from explorer.cli import main
from tests.explorer.driving import User


@pytest.fixture
def qtbot(qtbot):
    """As in the product, the collector cannot start on a worker and destroy a widget there."""
    gc.disable()
    yield qtbot
    gc.enable()


@pytest.fixture
def user(qtbot, tmp_path):
    """Someone at an empty window, who has once answered "No download"."""
    user = User(qtbot, QSettings(str(tmp_path / "preferences.ini"), QSettings.Format.IniFormat))
    user.preferences.setValue("features", "pyramid+colour")
    yield user
    user.leave()


@pytest.fixture
def explorer(user, sample_file):
    """Someone who has the sample open."""
    user.open(sample_file)
    return user


@pytest.fixture
def curator(user, shapes_file):
    """Someone who has the shapes open."""
    user.open(shapes_file)
    return user


@pytest.fixture
def photos(shapes, tmp_path):
    originals = sorted(path for path in shapes.rglob("*") if path.is_file())[::20]
    return [
        shutil.copy(path, tmp_path / f"new-{n}{path.suffix}") for n, path in enumerate(originals)
    ]


@pytest.fixture
def run(capsys, qapp):
    """The command line: its status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        status = ending.value.code
        return (1, out, f"{err}{status}\n") if isinstance(status, str) else (status, out, err)

    return run
