"""Each script is stopped as it begins to import the library, so nothing can connect."""

import os
import subprocess
import sys

import pytest

from tests.making import ROOT
from tests.manual import lines_for_the_model

SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
WATCH = """
import os, sys

class Watch:
    def find_spec(self, name, *_):
        if name == sys.argv[1]:
            print(os.environ.get(sys.argv[2]), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watch())
"""


def switch_at_import(library, script):
    plain = {key: value for key, value in os.environ.items() if key not in SWITCHES.values()}
    command = [sys.executable, "-c", WATCH + script, library, SWITCHES[library]]
    return subprocess.check_output(command, cwd=ROOT, env=plain, text=True).strip()


@pytest.mark.parametrize(
    ("library", "script"),
    [
        ("onnxruntime", "import core.features.networks.session"),  # As a worker's task does.
        ("onnxruntime", "import tests.core.test_exported_model"),
        ("huggingface_hub", "import explorer.cli; explorer.cli.main(['fetch', 'quick'])"),
    ],
)
def test_telemetry_is_off_before_a_library_is_imported(library, script):
    assert switch_at_import(library, f"import {library}") == "None"
    assert switch_at_import(library, script) == "1"


def test_the_manuals_lines_for_the_model_switch_it_off_too():
    assert switch_at_import("onnxruntime", lines_for_the_model()) == "1"
