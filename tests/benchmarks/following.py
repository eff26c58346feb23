"""What it costs to notice and take in the changes to a large folder."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

import core
from core import Settings
from core.features.colour import Colour
from tests.benchmarks.measuring import best_of, cold_cache, report, timed

CLASSES, EACH, NEW = 250, 200, 100


def _write(root, names, seed):
    random = np.random.default_rng(seed)
    for label, name in names:
        (folder := root / f"class {label}").mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 64, (8, 8, 3)) + np.unravel_index(label, (7, 7, 7)) * np.array(
            30
        )
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name)


def _listing(folder):
    """The quickest way that Python has."""
    sizes = []
    for entry in os.scandir(folder):
        sizes += _listing(entry) if entry.is_dir() else [entry.stat().st_size]
    return sizes


def following():
    with tempfile.TemporaryDirectory() as top:
        root, file = Path(top, "set"), Path(top, "p.taxo")
        _write(root, ((c, f"{n}.png") for c in range(CLASSES) for n in range(EACH)), 0)
        with cold_cache():
            first, project = timed(lambda: core.train(root, Settings(features="colour")))
            project.save(file)
        project = core.load(file)
        listing, sizes = best_of(5, lambda: _listing(root))
        checking, found = best_of(5, lambda: core.changes(project))
        assert len(sizes) == CLASSES * EACH and not found
        report(
            f"Checking {len(sizes):,} unchanged files, to listing with stat",
            f"{checking / listing:.2f}× ({checking:.3f} s against {listing:.3f} s)",
            "under 3×",
            checking < 3 * listing,
        )

        _write(root, ((c, "new.png") for c in range(NEW)), 1)
        (root / "class 0").rename(root / "class zero")
        with (
            cold_cache(),
            mock.patch.object(Colour, "encode", autospec=True, side_effect=Colour.encode) as encode,
        ):
            noticing, _ = timed(lambda: core.changes(project))
            updating, (later, found) = timed(lambda: core.update(project))
        described = sum(len(call.args[1]) for call in encode.call_args_list)
        new = np.count_nonzero(later.dataset.used >= len(sizes))
        assert (len(found.added), len(found.moved)) == (NEW, EACH)
        report(
            f"With {NEW} new and {EACH} moved, and no cache: described",
            f"{described}, and {new} new ones are in the split",
            "only the new",
            described == new,
        )
        report("  Telling what has changed", f"{noticing:.1f} s")
        report("  The update, with its training", f"{updating:.0f} s; the first took {first:.0f} s")
