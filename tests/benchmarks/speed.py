"""Our engine against what a competent user would write with the usual libraries, on all cores."""

import cv2
import numpy as np
from joblib import Parallel, delayed
from scipy.spatial.distance import cdist
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import core
import resources
from core import Choice, Progress
from core.dataset.decode import decode
from core.features import dense_sift
from core.features.kernels import Channel, Kernel
from core.project.gathering import gather, scan
from core.project.training import learn
from core.runtime.metrics import mean_class_accuracy
from core.settings import FLAT
from tests.benchmarks.measuring import PAPERS, best_of, cold_cache, each_alone, ratio, report, timed
from tests.making import DATA

CORES = Progress().jobs
RUNS = 4  # Each side is judged by its best of this many.


def on_all_cores(function, items):
    return Parallel(CORES, prefer="threads")(delayed(function)(item) for item in items)


def by_rows(function, rows, columns):
    """In blocks of columns that stay in the processor's cache."""
    blocks = np.array_split(columns, max(len(columns) // 32, CORES))
    return np.hstack(on_all_cores(lambda block: function(rows, block), blocks))


def patches(shape):
    """OpenCV's patch is 6 × size wide, so this size gives it just ours."""
    ys, xs = (dense_sift.patch_starts(side) + 2 * dense_sift.CELL - 0.5 for side in shape)
    return [
        cv2.KeyPoint(x, y, 2 * dense_sift.CELL / 3, 0) for y in ys.tolist() for x in xs.tolist()
    ]


def intersection(rows, columns):
    """Σ min(a, b) = (Σa + Σb − |a − b|₁) / 2, for rows that sum to 1."""
    return 1 - by_rows(lambda a, b: cdist(a, b, "cityblock"), rows, columns) / 2


def kernels():
    cv2.setNumThreads(1)  # Both sides take an image a thread.
    greys = [
        dense_sift.prepare(decode(file, None))
        for file in sorted((DATA / "caltech101").glob("*/*0001.jpg"))
    ]
    work = [(grey, patches(grey.shape)) for grey in greys]
    theirs, expected = best_of(
        RUNS, lambda: on_all_cores(lambda job: cv2.SIFT.create().compute(*job)[1], work)
    )
    ours, got = best_of(RUNS, lambda: on_all_cores(dense_sift.dense_sift, greys))
    a = np.roll(np.concatenate(expected).reshape(-1, 16, 8)[..., ::-1], 1, axis=2).reshape(-1, 128)
    b = np.concatenate(got)
    cosine = np.median(
        (a * b).sum(axis=1) / (np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1) + 1e-9)
    )
    assert cosine > 0.85
    ratio("Dense SIFT, against cv2.SIFT.compute", theirs, ours, 6, f", median cosine {cosine:.2f}")

    samples = core.train(DATA / "caltech101", PAPERS).fit.samples
    rows, columns = samples.vectors.take(slice(600)), samples.vectors
    floats = columns.counts / samples.kernel.channels[0].scale
    theirs, expected = best_of(RUNS, lambda: intersection(floats[:600], floats))
    ours, got = best_of(RUNS, lambda: samples.kernel.between(rows, columns, Progress()))
    assert np.allclose(got, expected, atol=1e-5)
    ratio("Intersection kernel, against scipy's cdist", theirs, ours, 15)

    bags = (np.random.default_rng(0).multinomial(800, np.full(8_000, 1 / 8_000), 600) / 800).astype(
        "f"
    )
    kernel = Kernel((Channel("bag", "chi2", 8_000),))
    vectors = kernel.pack({"bag": bags})
    theirs, expected = best_of(
        RUNS, lambda: by_rows(lambda a, b: chi2_kernel(a, b, gamma=0.5), bags, bags)
    )
    ours, got = best_of(RUNS, lambda: kernel.between(vectors, vectors, Progress()))
    assert np.allclose(got, expected, atol=1e-4)
    ratio("χ² kernel, against scikit-learn's chi2_kernel", theirs, ours, 25)


def usual_recipe(dataset):
    grids = {}

    def descriptors(row, every=1):
        grey = dense_sift.prepare(decode(dataset.file(row), None))
        if grey.shape not in grids:
            grids[grey.shape] = patches(grey.shape)
        return cv2.SIFT.create().compute(grey, grids[grey.shape][::every])[1]

    def pyramid(row):
        words = (descriptors(row) @ centres.T - half_lengths).argmax(axis=1)
        cells = np.array(
            [
                np.bincount(c, minlength=200)
                for c in words.reshape(4, 18, 4, 18).swapaxes(1, 2).reshape(16, -1)
            ]
        )
        halves = cells.reshape(2, 2, 2, 2, 200).sum(axis=(1, 3))
        return (
            np.concatenate([cells.sum(axis=0) / 4, halves.ravel() / 4, cells.ravel() / 2]) / 72**2
        )

    some = np.concatenate(on_all_cores(lambda row: descriptors(row, 39), dataset.train[::5]))
    centres = MiniBatchKMeans(200, random_state=0).fit(some).cluster_centers_
    half_lengths = (centres**2).sum(axis=1) / 2
    with threadpool_limits(1):
        features = np.array(on_all_cores(pyramid, range(len(dataset.paths))))
    train, test = features[dataset.train], features[dataset.test]
    model = OneVsRestClassifier(SVC(kernel="precomputed", C=10), n_jobs=CORES)
    model.fit(intersection(train, train), dataset.labels[dataset.train])
    return mean_class_accuracy(
        dataset.labels[dataset.test], model.predict(intersection(test, train))
    )


def pipeline():
    def ours(folder=DATA / "caltech101"):
        project = learn(gather(scan(folder, PAPERS), PAPERS, Progress()), Progress())
        return project, project.point(FLAT).accuracy

    ours(resources.SAMPLE)  # Imports and compiled code are loaded for both sides before the clock.
    with cold_cache():
        cold, (project, accuracy) = timed(ours)
        warm, (_, again) = timed(ours)
    cv2.setNumThreads(1)
    theirs, expected = timed(lambda: usual_recipe(project.dataset))
    assert accuracy == again
    ratio("Caltech-101 to a tested flat classifier, cold", theirs, cold, 6)
    report(
        "  its accuracy",
        f"{accuracy:.1%} against {expected:.1%}",
        "within 1 point",
        accuracy >= expected - 0.01,
    )
    ratio("  warm cache against cold", cold, warm, 5)


def descent():
    project, progress = core.train(DATA / "omniglot", PAPERS), Progress()
    queries, basis = (
        project.classifier.tradeoff.queries(progress).afresh(),
        project.fit.samples.basis,
    )
    choice, results = project.choose("hedged"), {}
    for one in (FLAT, Choice("hedged", choice.alpha, None, choice.branch_fraction)):
        cascade = project.fit.cascade(one, progress)
        seconds, labels = each_alone(
            lambda row, c=cascade: c.descend(basis, queries, row).label, queries.n
        )
        assert labels == project.outcome(one, progress).predicted.tolist()
        results[one] = (
            seconds,
            mean_class_accuracy(project.classifier.tradeoff.truth, np.array(labels)),
        )
    (flat, flat_accuracy), (ours, accuracy) = results.values()
    ratio(f"One Omniglot image, {choice}", flat, ours, 4)
    report(
        "  its accuracy",
        f"{accuracy:.1%} against {flat_accuracy:.1%}",
        "within 1 point",
        accuracy >= flat_accuracy - 0.01,
    )
