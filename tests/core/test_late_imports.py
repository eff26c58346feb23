import subprocess
import sys

import pytest

from tests.making import ROOT

# The search for groups begins just as a training has begun to import scikit-learn.
RACING = """
import builtins, sys, threading
from concurrent.futures import ThreadPoolExecutor
import core
from tests.making import blobs, fitted

project = core.load(sys.argv[1])
importers, begun, real = set(), threading.Event(), __import__

def watched(name, *others, **named):
    package = sys.modules.get("sklearn")
    if name.startswith("sklearn") and package and package.__spec__._initializing:
        importers.add(threading.get_ident())
        begun.set()
    return real(name, *others, **named)

builtins.__import__ = watched
with ThreadPoolExecutor() as pool:
    training = pool.submit(lambda: fitted(*blobs(2, 4)))
    assert begun.wait(100)
    groups = core.groups_of(project, 3)
    training.result()
print(len(groups), len(importers))
"""


@pytest.mark.heavy
def test_training_and_looking_for_groups_never_import_scikit_learn_at_once(shapes_file):
    command = [sys.executable, "-c", RACING, shapes_file]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "3 1"
