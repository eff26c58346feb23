import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from unittest import mock

import numpy as np

from core import Settings
from core.features.networks.published import models_folder

PAPERS = Settings(features="pyramid", train_per_class=15)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_of(times, work):
    """The quickest of several runs, which also leaves compiling out."""
    return min((timed(work) for _ in range(times)), key=lambda run: run[0])


def each_alone(work, count):
    """The mean time of `work(row)`, called for one row at a time, and the results.

    Quick work is repeated for two seconds: a pass of milliseconds is easily disturbed.
    """

    def one_pass():
        return [work(row) for row in range(count)]

    work(0)
    seconds, results = best_of(max(3, int(2 / timed(one_pass)[0])), one_pass)
    return seconds / count, results


def p95(times):
    return float(np.percentile(times, 95))


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


@contextmanager
def cold_cache(keep_models=False):
    models = {"TAXONOMY_EXPLORER_MODELS": str(models_folder())} if keep_models else {}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, models, TAXONOMY_EXPLORER_CACHE=folder),
    ):
        yield


def report(what, measured, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"{what:<58} {measured:<52} {target:<22} {verdict}".rstrip(), flush=True)


def ratio(what, theirs, ours, target, remark=""):
    report(
        what,
        f"{theirs / ours:.1f}× ({theirs:.3g} s against {ours:.3g} s{remark})",
        f"{target}×",
        theirs / ours >= target,
    )
