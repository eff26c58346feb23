"""Past the kernel matrix, accuracy stays where it was."""

import warnings

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from core import Progress, TaxonomyClassifier
from core.cascade.discriminant import Discriminant, Scatter
from core.cascade.samples import Samples
from core.features.kernels import Channel, Kernel
from core.model.fit import train_flat
from core.model.methods import METHODS
from tests.making import blobs, circles, fitted, in_line, planted, wide_column

pytestmark = pytest.mark.filterwarnings("ignore:The kernel matrix")


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr("core.cascade.kinds.MAX_KERNEL_IMAGES", 50)
    monkeypatch.setattr("core.cascade.samples.LINEAR_LANDMARKS", 128)


def turned_wide_column(n, seed=0):
    features, labels = wide_column(n, seed, width=1_000)
    return features @ np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0], labels


@pytest.mark.parametrize("method", ["relaxed", "flat", "kmeans"])
@pytest.mark.parametrize(
    ("make", "least"),
    [(circles, 0.985), (in_line, 0.999), (wide_column, 0.92), (turned_wide_column, 0.92)],
)
@pytest.mark.heavy
def test_there_is_no_cliff(make, least, method, low_limit):
    """Each floor is within two points of the best that any classifier can do."""
    assert TaxonomyClassifier(method).fit(*make(1_000)).score(*make(2_000, seed=1)) > least


def test_landmarks_are_read_only_where_they_help(low_limit):
    sets = circles(600), in_line(600), wide_column(600), planted(60, 12, 32, noise=2.5)
    assert [len(fitted(*own, linear=True).samples.landmarks) for own in sets] == [128, 0, 0, 0]


def test_a_fold_keeps_the_kind_of_its_project(low_limit):
    plain, half = fitted(*in_line(600), linear=True).samples, np.arange(300)
    assert plain.part(half).linear and not len(plain.part(half).landmarks)
    assert len(plain.on_landmarks().part(half).landmarks) == 128


def test_a_channel_of_no_weight_is_not_read(low_limit):
    features, labels = blobs(spread=0.2)
    kernel = Kernel((Channel("a", "euclidean", 4), Channel("b", "euclidean", 2, weight=0)))
    vectors = kernel.pack({"a": features[:, :4], "b": features[:, 4:]})
    fit = train_flat(Samples(kernel, lambda: vectors, labels, linear=True), Progress())
    assert fit.flat.scorers.dense.any(axis=0).tolist() == [True] * 4 + [False] * 2


def test_the_nearest_mean_is_linear_discriminant_analysis():
    features, labels = blobs(spread=1.5)
    rule = Discriminant(Scatter(features, labels, 8), 0, by_distance=True)
    weights, biases = rule.classifiers()
    said = (features @ rule.whitening @ weights.T + biases).argmax(axis=1)
    assert (said == LinearDiscriminantAnalysis().fit(features, labels).predict(features)).all()


@pytest.mark.parametrize("by_distance", [False, True])
@pytest.mark.parametrize("scenes", [np.arange(90), np.arange(90) // 4, np.arange(90) % 31])
def test_leaving_a_scene_out_matches_refitting_with_its_whitening(by_distance, scenes):
    """Some of the scenes hold several classes."""
    features, labels = blobs(6, 15, spread=2.5, dimensions=25)

    def rule_of(rows):
        return Discriminant(Scatter(features[rows], labels[rows], 6), 0, by_distance)

    def refitted(row):
        rule = rule_of(scenes != scenes[row])
        weights, biases = rule.classifiers()
        return (weights @ (features[row] @ rule.whitening) + biases).argmax()

    rule = rule_of(slice(None))
    said = rule.left_out(features @ rule.whitening, labels, scenes, Progress()).labels
    assert said.tolist() == list(map(refitted, range(90)))
    assert np.mean(said == labels) < 0.9


def test_leaving_one_out_finds_nothing_in_noise(low_limit):
    features = np.random.default_rng(0).normal(size=(400, 150))
    assert fitted(features, np.arange(400) % 4, linear=True).flat.left_out.accuracy < 0.33


def test_equal_vectors_and_lone_images_give_finite_scores(low_limit):
    for features in (np.ones((61, 3)), np.random.default_rng(0).normal(size=(61, 3))):
        flat = fitted(features, np.arange(61) // 20, linear=True).flat
        assert np.isfinite(flat.left_out.scores).all()
        assert np.isfinite(flat.scorers.dense).all()
        assert flat.left_out.labels[60] != 3


def test_the_estimator_warns_only_when_it_goes_linear(low_limit):
    with pytest.warns(UserWarning, match="600 samples.*128 landmarks.*'hedged', because 'relaxed'"):
        model = TaxonomyClassifier("relaxed").fit(*circles(600))
    assert (model.method, model.choice_.method) == ("relaxed", "hedged")
    with pytest.warns(UserWarning, match=r"on X as it is\.$"):
        TaxonomyClassifier("kmeans").fit(*in_line(600))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert TaxonomyClassifier("relaxed").fit(*in_line(50)).choice_.method == "relaxed"


def test_the_estimator_names_parameters_and_never_flags(low_limit, monkeypatch):
    monkeypatch.setattr("core.model.methods.method.MAX_PAIRED_CLASSES", 3)
    with pytest.raises(ValueError, match=r"^branch_fraction is above 0"):
        TaxonomyClassifier(branch_fraction=2).fit(*in_line(100))
    refused = {}
    for method in METHODS:
        try:
            TaxonomyClassifier(method).fit(*in_line(100))
        except ValueError as error:
            refused[method] = str(error)
    assert set(refused) == {"spectral", "greedy", "ncut", "linkage", "folders"}
    assert not any("-" in message or "_" in message for message in refused.values())


@pytest.mark.parametrize("by_distance", [False, True])
@pytest.mark.parametrize("copies", [1, 3])
def test_few_wide_points_give_the_classifiers_that_all_axes_give(by_distance, copies, monkeypatch):
    random, labels = np.random.default_rng(0), np.repeat(np.arange(30) % 5, copies)
    points = random.normal(size=(30, 200)) + random.normal(size=(5, 200))[np.arange(30) % 5]
    points = np.repeat(points - points.mean(axis=0), copies, axis=0).astype(np.float32)

    def trained():
        rule = Discriminant(Scatter(points, labels, 5), 0.3, by_distance)
        white, (weights, biases) = (points @ rule.whitening).astype(np.float32), rule.classifiers()
        table = rule.left_out(white, labels, np.arange(len(labels)) // copies, Progress())
        return len(rule.variances), rule.whitening @ weights.T, biases, table.scores

    spanned, *quick = trained()
    monkeypatch.setattr("core.cascade.discriminant._FEW_POINTS", 0)
    every, *whole = trained()
    assert spanned <= 30 and every == 200
    assert all(np.allclose(*pair, atol=1e-4) for pair in zip(quick, whole, strict=True))
