import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

import core
from core import Progress, Settings
from core.evaluation.tradeoff import Timing
from core.features import dense_sift
from core.features.bag import region_descriptors
from core.features.kernels import Channel, Kernel
from core.features.pyramid import Pyramid, pyramid_counts
from core.features.vocabulary import assign, gaussian_mixture, kmeans
from core.features.weighting import weigh
from core.runtime.cache import Cache
from tests.making import blobs, drawing, make_shapes, timeless


def test_dense_sift_agrees_with_opencv():
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(162, 162)), (0, 0), 3)
    grey = np.clip(128 + 900 * texture, 0, 255).astype(np.uint8)
    centres = dense_sift.patch_starts(162) + 2 * dense_sift.CELL - 0.5
    points = [cv2.KeyPoint(x, y, 2 * dense_sift.CELL / 3, 0) for y in centres for x in centres]
    theirs = cv2.SIFT.create().compute(grey, points)[1].reshape(-1, 16, 8)
    theirs = np.roll(theirs[..., ::-1], 1, axis=2).reshape(
        -1, 128
    )  # Their angles run the other way.
    ours = dense_sift.dense_sift(grey)
    cosines = (
        (ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
    )
    assert ours.shape == (72 * 72, 128)
    assert np.median(cosines) > 0.93


def test_faint_patches_stay_short():
    faint = np.random.default_rng(0).integers(127, 129, (162, 162), np.uint8)
    assert np.linalg.norm(dense_sift.dense_sift(faint), axis=1).max() < 0.5


def test_the_pyramid_kernel_is_lazebniks_weighted_sum():
    grids = np.random.default_rng(0).integers(0, 5, (2, 72, 72))
    grids[0, :30] = 0

    def matches(cells):
        side = 72 // cells
        parts = (
            grids.reshape(2, cells, side, cells, side)
            .transpose(1, 3, 0, 2, 4)
            .reshape(-1, 2, side * side)
        )
        return sum(
            np.minimum(*(np.bincount(words, minlength=5) for words in pair)).sum() for pair in parts
        )

    kernel = Kernel((Channel("p", "intersection", 105),))
    vectors = kernel.pack({"p": np.array([pyramid_counts(grid.ravel(), 5) for grid in grids])})
    expected = (matches(1) / 4 + matches(2) / 4 + matches(4) / 2) / 72**2
    matrix = kernel.scaled_to(vectors).among(vectors, Progress())
    assert matrix == pytest.approx(np.array([[1, expected], [expected, 1]]))


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (4, 4), (7, 1)])
def test_intersections_of_any_shape_match_numpy(shape):
    random, kernel = np.random.default_rng(0), Kernel((Channel("p", "intersection", 37, scale=50),))
    rows, columns = (random.integers(0, 9, (n, 37)) for n in shape)
    got = kernel.tile(kernel.pack({"p": rows}), kernel.pack({"p": columns}))
    assert got == pytest.approx(np.minimum(rows[:, None], columns).sum(axis=2) / 50)


def test_joined_kernels_match_scipy_and_scikit_learn():
    random = np.random.default_rng(0)
    histograms = random.dirichlet(np.full(41, 0.1), 70).astype("f")
    points = random.normal(size=(70, 9)).astype("f")
    kernel = Kernel(
        (Channel("h", "chi2", 41, weight=0.3), Channel("p", "euclidean", 9, weight=0.7))
    )
    vectors = kernel.pack({"h": histograms, "p": points})
    kernel = kernel.scaled_to(vectors)
    distances = -additive_chi2_kernel(histograms) / 2, cdist(points, points, "sqeuclidean")
    gammas = [matrix.sum() / (70 * 69) for matrix in distances]
    expected = 0.3 * np.exp(-distances[0] / gammas[0]) + 0.7 * np.exp(-distances[1] / gammas[1])
    assert [channel.scale for channel in kernel.channels] == pytest.approx(gammas, rel=1e-4)
    assert kernel.among(vectors, Progress()) == pytest.approx(expected, abs=1e-5)
    assert kernel.between(vectors.take(slice(5)), vectors, Progress()) == pytest.approx(
        expected[:5], abs=1e-5
    )


@pytest.mark.parametrize("cluster", [kmeans, gaussian_mixture])
def test_no_word_spans_two_well_separated_clusters(cluster):
    points, labels = blobs(4, 200, spread=0.05)
    words = assign(cluster(points, 24, 0, Progress()), points)
    assert all(len(set(labels[words == word])) == 1 for word in set(words))


@pytest.mark.parametrize("informative", ["first", "second"])
def test_the_weight_goes_to_the_channel_that_tells_the_classes_apart(informative):
    signal, labels = blobs(spread=0.7)
    channels = {
        name: np.random.default_rng(1).normal(size=signal.shape) for name in ("first", "second")
    }
    kernel = Kernel(tuple(Channel(name, "chi2", 6) for name in channels))
    vectors = kernel.pack({n: 9 + a for n, a in (channels | {informative: signal}).items()})
    weights = {
        c.name: c.weight
        for c in weigh(
            kernel.scaled_to(vectors), vectors, labels, np.arange(120), 0, Progress()
        ).channels
    }
    assert weights[informative] >= 0.8


def test_an_image_with_no_regions_still_has_a_descriptor():
    assert region_descriptors(Image.new("RGB", (50, 50), "grey")).shape == (1, 128)
    assert len(region_descriptors(drawing("dots", 0))) > 4


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (Settings(features="pyramid", words=30, vocabulary="gmm"), [30]),
        (Settings(features="bag"), range(20, 2_000)),
    ],
)
@pytest.mark.heavy
def test_each_representation_learns_the_shapes(settings, words, shapes):
    project = core.train(shapes, settings)
    assert len(project.collection.encoders[0].vocabulary) in words
    assert project.point(core.Choice("flat")).accuracy > 0.8


def test_nothing_learns_from_test_images(tmp_path):
    def trained(name, test_count):
        make_shapes(tmp_path / name / "train", count=6)
        make_shapes(tmp_path / name / "test", ["x/disc", "x/bars"][:test_count], 3)
        return core.train(tmp_path / name)

    first, second = trained("one", 1), trained("two", 2)
    assert first.collection.encoders[0].key == second.collection.encoders[0].key
    assert (first.fit.samples.kernel, first.choice) == (second.fit.samples.kernel, second.choice)
    image = tmp_path / "two/test/x/bars/0.png"
    assert first.classify(image)[0].confidence == second.classify(image)[0].confidence


@pytest.fixture
def described(monkeypatch):
    """How many images the pyramid has described."""
    monkeypatch.setattr("core.project.gathering.time_to_describe", lambda *_: Timing())
    counts, encode = [], Pyramid.encode
    monkeypatch.setattr(
        Pyramid,
        "encode",
        lambda self, pictures, p: counts.append(len(pictures)) or encode(self, pictures, p),
    )
    return counts


@pytest.mark.heavy
def test_an_image_is_described_once_whatever_the_method(shapes, cold_cache, described):
    project = core.train(shapes)
    assert sum(described) == 96
    project.choose("spectral")
    project.point()
    core.train(shapes, Settings(features="pyramid"))
    assert sum(described) == 96
    core.train(shapes, Settings(words=20))
    assert sum(described) == 192


@pytest.mark.heavy
def test_a_second_training_comes_from_the_cache_with_the_same_answers(shapes, cold_cache):
    def trained(**settings):
        stages = set()
        project = core.train(
            shapes, Settings(**settings), progress=Progress(lambda s, *_: stages.add(s))
        )
        return "Training one-against-rest" in stages, [
            timeless(a) for a in project.classify(shapes / "round")
        ]

    (first, cold), (second, warm) = trained(), trained()
    assert (first, second, trained(seed=1)[0]) == (True, False, True)
    assert cold == warm


@pytest.mark.parametrize("damage", ["header", "value", "not a folder"])
@pytest.mark.heavy
def test_a_damaged_cache_changes_no_result(damage, shapes, cold_cache, described):
    before = core.train(shapes).collection.features.all()[1]
    file = cold_cache / "features.sqlite"
    if damage == "value":
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE entries SET value = zeroblob(length(value))")
    elif damage == "header":
        file.write_bytes(os.urandom(50_000))
    else:
        cold_cache.rename(cold_cache.with_name("old"))
        cold_cache.touch()
    assert all(map(np.array_equal, before, core.train(shapes).collection.features.all()[1]))
    described.clear()
    core.train(shapes)
    assert sum(described) == (96 if damage == "not a folder" else 0)


def test_the_cache_is_bounded_and_keeps_what_was_used_last(cold_cache, monkeypatch):
    monkeypatch.setenv("TAXONOMY_EXPLORER_CACHE_GB", "0.002")
    with Cache() as cache:
        for number in range(100):
            cache.put("kind", {str(number): os.urandom(100_000)})
            assert cache.get("kind", ["0"])
        assert set(cache.get("kind", ["1", "99"])) == {"99"}
    assert sum(file.stat().st_size for file in cold_cache.iterdir()) < 2_500_000


def test_the_cache_survives_two_writers_that_are_killed(cold_cache):
    script = (
        "from core.runtime.cache import Cache\nimport sys\nwith Cache() as cache:\n"
        " for n in range(20_000):\n  cache.put(sys.argv[1], "
        "{str(n): bytes([n % 256]) * 9000})\n  print(n, flush=True)"
    )
    writers = {
        kind: subprocess.Popen([sys.executable, "-c", script, kind], stdout=subprocess.PIPE)
        for kind in "ab"
    }
    for writer in writers.values():
        for _ in range(300):
            writer.stdout.readline()
    for writer in writers.values():
        writer.kill()
        writer.communicate()
    with Cache() as cache:
        for kind in writers:
            found = cache.get(kind, map(str, range(20_000)))
            assert len(found) > 250
            assert all(value == bytes([int(key) % 256]) * 9000 for key, value in found.items())
