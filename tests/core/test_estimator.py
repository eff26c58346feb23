import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import core
from core import TaxonomyClassifier
from tests.making import blobs, circles


@parametrize_with_checks(
    [
        TaxonomyClassifier(),
        TaxonomyClassifier("hedged"),
        TaxonomyClassifier("spectral", kernel="precomputed"),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_grid_search():
    features, labels = blobs(spread=0.4)
    grid = {"taxonomyclassifier__alpha": [0, 1], "taxonomyclassifier__depth": [1, None]}
    search = GridSearchCV(make_pipeline(StandardScaler(), TaxonomyClassifier()), grid, cv=3)
    assert search.fit(features, labels).best_score_ > 0.85


def test_a_precomputed_kernel_is_cut_rightly_by_cross_validation():
    features, labels = blobs(spread=0.4)
    scores = cross_val_score(
        TaxonomyClassifier(kernel="precomputed"), 50 * rbf_kernel(features), labels, cv=3
    )
    assert scores.mean() > 0.85


def test_the_decision_path_runs_through_the_graph_to_the_prediction():
    features, labels = blobs()
    model = TaxonomyClassifier("relaxed", alpha=0.8, depth=None).fit(
        features, np.array(list("abcdefgh"))[labels]
    )
    graph = model.hierarchy_
    for path, label in zip(
        model.decision_path(features).toarray(), model.predict(features), strict=True
    ):
        nodes = np.flatnonzero(path)
        (end,) = (node for node in nodes if not graph.out_degree(node))
        assert label in graph.nodes[end]["classes"]
        assert graph.subgraph(nodes).number_of_edges() >= len(nodes) - 1 > 0


def test_the_application_and_the_estimator_are_one_engine(tmp_path):
    features, labels = circles(240)
    np.savez(tmp_path / "blobs.npz", features=features, labels=labels)
    project = core.train(tmp_path / "blobs.npz")
    train = project.dataset.train
    model = TaxonomyClassifier().fit(features[train], labels[train])
    assert model.choice_ == project.choice
    assert model.predict(features).astype(str).tolist() == [
        a.label for a in project.classify_vectors(features)
    ]


@pytest.mark.parametrize(
    "options", [{"method": "best"}, {"alpha": 2}, {"kernel": "poly"}, {"depth": -1}]
)
def test_a_bad_parameter_is_a_value_error_that_names_it(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TaxonomyClassifier(**options).fit(*blobs())
