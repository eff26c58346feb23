import subprocess
import sys

from tests.making import ROOT

# In a process of its own, where no other test has compiled or imported anything.
AFTER_WARMING_UP = """
import sys
import core
from core.cascade import svm
from core.features import dense_sift, kernels
from core.project.warm_up import warm_up
from core.runtime.compiled import Deferred

def ready():
    functions = [f for module in (svm, dense_sift, kernels) for f in vars(module).values()]
    dispatchers = [f.dispatcher for f in functions if isinstance(f, Deferred)]
    compiled = {(f, s) for f in dispatchers for s in f.signatures}
    return compiled | {name for name in sys.modules if name.startswith("sklearn")}

warm_up(core.Settings(), core.Progress())
before = ready()
core.train(sys.argv[1])
print(len(before) > 0, ready() - before)
"""


def test_after_warming_up_training_has_nothing_to_compile_or_import(shapes):
    command = [sys.executable, "-c", AFTER_WARMING_UP, shapes]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "True set()"


# The search for groups begins just as warming up has begun to import scikit-learn.
RACING = """
import builtins, sys, threading
from concurrent.futures import ThreadPoolExecutor
import core
from core.project.warm_up import warm_up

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
    warming = pool.submit(warm_up, core.Settings(), core.Progress())
    assert begun.wait(100)
    groups = core.groups_of(project, 3)
    warming.result()
print(len(groups), len(importers))
"""


def test_warming_up_and_looking_for_groups_never_import_scikit_learn_at_once(shapes_file):
    command = [sys.executable, "-c", RACING, shapes_file]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "3 1"
