"""What is lost in accuracy where the kernel matrix no longer fits."""

import warnings

from core import TaxonomyClassifier
from tests import making
from tests.benchmarks.measuring import report

BELOW, ABOVE, HELD_OUT = 4_000, 20_000, 10_000
SEEDS = range(3)


def compare(what, kernel, linear):
    """Each is a list of accuracies, one a split."""
    before, after = sum(kernel) / len(kernel), sum(linear) / len(linear)
    report(
        what,
        f"{after:.1%} against {before:.1%} with a kernel matrix",
        "within 2 points",
        after >= before - 0.02,
    )


def generated(what, make):
    def accuracies(n, method):
        return [
            TaxonomyClassifier(method).fit(*make(n, seed)).score(*make(HELD_OUT, 100 + seed))
            for seed in SEEDS
        ]

    for name, method in ("flat", "flat"), ("default method", TaxonomyClassifier().method):
        compare(f"{what}, {name}", accuracies(BELOW, method), accuracies(ABOVE, method))


def linear():
    warnings.filterwarnings("ignore", "The kernel matrix")
    print(f"Generated sets: {ABOVE:,} rows against {BELOW:,}, the mean of {len(SEEDS)} draws.")
    generated("Two circles", making.circles)
    generated("Five classes in one dimension", making.in_line)
    generated("Blobs with a wide noise column", making.wide_column)
