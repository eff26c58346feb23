import subprocess
import sys

from tests.making import ROOT

# In a process of its own, where no other test has compiled or imported anything.
AFTER_WARMING_UP = """
import sys
from numba.core.dispatcher import Dispatcher
import core
from core.cascade import svm
from core.features import dense_sift, kernels
from core.project.warm_up import warm_up

def ready():
    functions = [f for module in (svm, dense_sift, kernels) for f in vars(module).values()]
    compiled = {(f, s) for f in functions if isinstance(f, Dispatcher) for s in f.signatures}
    return compiled | {name for name in sys.modules if name.startswith("sklearn")}

warm_up(core.Progress())
before = ready()
core.train(sys.argv[1])
print(len(before) > 0, ready() - before)
"""


def test_after_warming_up_training_has_nothing_to_compile_or_import(shapes):
    command = [sys.executable, "-c", AFTER_WARMING_UP, shapes]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "True set()"
