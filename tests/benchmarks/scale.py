"""Thousands of classes, and how time and memory grow."""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

import core
from core import Choice, Progress, Settings
from core.cascade.query import Queries
from core.dataset.decode import decode
from core.runtime.metrics import mean_class_accuracy
from core.settings import FLAT
from tests import making
from tests.benchmarks.glyphs import glyph_folder
from tests.benchmarks.measuring import (
    best_of,
    cold_cache,
    each_alone,
    peak_gigabytes,
    ratio,
    report,
    timed,
)


def character_pairs(root, n_classes):
    """Generated classes of 20 images: two of Omniglot's characters, side by side."""
    characters = [sorted(folder.iterdir()) for folder in sorted(making.DATA.glob("omniglot/*/*"))]
    for number in np.random.default_rng(0).permutation(len(characters) ** 2)[:n_classes]:
        (folder := root / f"pair{number}").mkdir(parents=True)
        for index, files in enumerate(
            zip(*(characters[i] for i in divmod(number, len(characters))), strict=True)
        ):
            halves = [np.asarray(decode(file, None).convert("L")) for file in files]
            Image.fromarray(np.hstack(halves)).save(folder / f"{index}.png", compress_level=1)
    return root


def train_and_save(source, file, settings=None):
    """What `train -o` does. For each stage: its seconds, and the most memory in use during it."""
    stages, now, done = defaultdict(lambda: [0.0, 0.0]), ["Starting"], threading.Event()

    def watch():
        last = time.perf_counter()
        while not done.wait(0.01):
            stage, elapsed, last = stages[now[0]], time.perf_counter() - last, time.perf_counter()
            stage[:] = stage[0] + elapsed, max(stage[1], psutil.Process().memory_info().rss / 1e9)

    threading.Thread(target=watch).start()
    progress = Progress(lambda stage, *_: now.__setitem__(0, stage))
    try:
        project = core.train(source, settings, progress=progress)
        project.save(file, progress=progress)
    finally:
        done.set()
    return dict(stages), peak_gigabytes(), project.point(FLAT), project.point()


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def trained_within_limits(what, source, file, settings=None):
    seconds, (stages, peak, flat, point) = timed(
        lambda: apart(train_and_save, source, file, settings)
    )
    report(what, f"{seconds:.0f} s, {peak:.1f} GB", "600 s, 6 GB", seconds < 600 and peak < 6)
    report(f"  {point.choice}", f"{point.accuracy:.1%} against flat's {flat.accuracy:.1%}")
    return stages


def growth():
    """Each stage at 100 classes and at 1,000, which is also the test of a thousand classes."""
    from tests.benchmarks.interaction import explore

    with tempfile.TemporaryDirectory() as name, cold_cache():
        file = Path(name) / "pairs.taxo"
        usual, large = (
            trained_within_limits(
                f"{n:,} classes × 20 images, trained and saved",
                character_pairs(Path(name) / str(n), n),
                file,
                Settings(features="pyramid+colour"),
            )
            for n in (100, 1_000)
        )
        for stage, (seconds, memory) in large.items():
            before = usual.get(stage, (0, 0))
            report(
                f"  {stage}",
                f"{before[0]:.1f} s → {seconds:.1f} s; {before[1]:.1f} GB → {memory:.1f} GB",
            )
        explore(file)


def race(project, shared, loss, target):
    """Hedged against the flat matrix product and napkinXC, all from the same `shared` values."""
    from napkinxc.models import PLT

    fit, progress, dataset = project.fit, Progress(), project.dataset
    some = np.random.default_rng(0).permutation(len(dataset.test))[:4_000]
    truth, values = project.classifier.tradeoff.truth[some], shared(dataset.test[some])
    weights, bias = fit.flat.scorers.dense, fit.flat.scorers.bias
    flat, labels = each_alone(lambda row: (weights @ values[row] + bias).argmax(), 500)
    flat_batch, labels = best_of(2, lambda: (values @ weights.T + bias).argmax(axis=1))
    accuracy = mean_class_accuracy(truth, labels)
    assert np.mean(labels == project.outcome(FLAT, progress).predicted[some]) > 0.999
    report(
        "The flat matrix product",
        f"{accuracy:.1%}, {1e6 * flat:.0f} µs; in a batch {1e6 * flat_batch / len(some):.0f} µs",
    )

    vectors = project.classifier.tradeoff.vectors.take(some)
    queries, basis = (
        Queries.of(vectors, values if len(fit.samples.landmarks) else None),
        fit.samples.basis,
    )
    runs = []
    tried = [("guided", a) for a in (1, 0.5, 0.1)] + [("hedged", a / 5) for a in range(5, -1, -1)]
    for method, alpha in tried:
        cascade = fit.cascade(Choice(method, alpha), progress)
        alone, _ = each_alone(lambda row, c=cascade: c.descend(basis, queries, row).label, 500)
        batch, results = best_of(2, lambda c=cascade: c.descend_all(basis, queries, progress))
        reached = mean_class_accuracy(truth, results[:, 0])
        runs += [(alone, reached, alpha)] * (method == "hedged")
        report(
            f"  {method}, α = {alpha:g}",
            f"{reached:.1%}, {1e6 * alone:.0f} µs; in a batch {1e6 * batch / len(some):.0f} µs",
        )
    alone, reached, alpha = min(
        (run for run in runs if run[1] >= accuracy - loss), default=runs[-1]
    )
    ratio(
        f"One query at α = {alpha}, losing {100 * (accuracy - reached):.1f} of {100 * loss:.0f} "
        "points allowed",
        flat,
        alone,
        target,
    )
    if len(fit.samples.landmarks):
        landmarks, _ = each_alone(
            lambda row: fit.samples.kernel.tile(
                vectors.take(slice(row, row + 1)),
                fit.samples.vectors.take(slice(len(basis.counts))),
            ),
            200,
        )
        ratio(
            "  with the landmarks' kernel values added to both",
            flat + landmarks,
            alone + landmarks,
            target,
        )

    linear = fit.shared_fit.trainer(
        progress
    )  # The peer gets our whitening too: it is of no use without.
    points = linear.whitened(values)
    with tempfile.TemporaryDirectory() as folder:
        peer = PLT(
            folder,
            threads=progress.jobs,
            seed=0,
            max_leaves=16,
            weights_threshold=0.0,
            load_as="dense",
        )
        seconds, _ = timed(lambda: peer.fit(linear.points, fit.samples.labels[:, None].tolist()))
        peer.set_params(load_as="dense")
        alone, _ = each_alone(lambda row: peer.predict(points[row : row + 1], top_k=1), 200)
        batch, said = best_of(2, lambda: peer.predict(points, top_k=1))
    reached = mean_class_accuracy(truth, np.array(said).ravel())
    report(
        f"napkinXC's label tree, trained in {seconds:.0f} s",
        f"{reached:.1%}, {1e6 * alone:.0f} µs; in a batch {1e6 * batch / len(some):.0f} µs",
    )
    if equal := [run for run in runs if run[1] >= reached]:
        ratio(
            f"  against hedged at its accuracy or above (α = {min(equal)[2]})",
            alone,
            min(equal)[0],
            1,
        )
    else:
        report("  against hedged", "hedged does not reach its accuracy", "1×", False)


def planted():
    from tests.benchmarks.interaction import explore

    with tempfile.TemporaryDirectory() as name:
        features, labels = making.planted(10_000, 15, 384, noise=4)
        source, file = Path(name) / "planted.npz", Path(name) / "planted.taxo"
        np.savez(source, features=features, labels=labels)
        trained_within_limits(
            "10,000 planted classes × 15 vectors, trained and saved", source, file
        )
        project = core.load(file)
        race(project, lambda rows: project.collection.features.take(rows).reals, 0.01, 20)
        explore(file)


def glyphs():
    project = core.train(glyph_folder(), Settings(features="pyramid"))
    race(
        project,
        lambda rows: (
            project.fit.samples.queries(project.collection.features.take(rows), Progress()).given
        ),
        0.02,
        10,
    )


def limits():
    """Past the memory at hand, the refusal must come soon and name a setting."""

    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

    command = [sys.executable, "-m", "explorer", "train", glyph_folder(), "--features=pyramid"]
    seconds, run = timed(
        lambda: subprocess.run(command, preexec_fn=capped, capture_output=True, text=True)
    )
    said = run.stderr.splitlines()[-1]
    report(
        "110,000 images under a cap of 3 GB",
        f"refused in {seconds:.1f} s",
        "seconds",
        seconds < 15 and "--max-per-class" in said,
    )
    print(f"  {said}")
