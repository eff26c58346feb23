import numpy as np
import psutil
import pytest

import core
from core import Cancelled, Edit, Progress
from core.curation.map import inside
from tests.making import blobs


def vectors(path, features, labels):
    np.savez(path, features=features, labels=labels)
    return path


@pytest.fixture(params=["openTSNE", "scikit-learn"])
def library(request, monkeypatch):
    if request.param != "openTSNE":
        monkeypatch.setattr("core.curation.tsne.find_spec", lambda _: None)


@pytest.mark.heavy
def test_the_map_keeps_classes_together_and_outlasts_saving_retraining_and_adding(
    tmp_path, library
):
    features, labels = blobs(spread=0.2)
    project = core.train(vectors(tmp_path / "blobs.npz", features, labels))
    first = core.map_of(project)
    at = np.array(list(first.values()))
    names = np.array([item.label for item in project.dataset.items])
    gaps = np.linalg.norm(at[:, None] - at, axis=2) + np.diag([np.inf] * len(at))
    assert np.mean(names[gaps.argmin(axis=1)] == names) > 0.95

    project = core.retrain(project, [Edit("leave out image", project.dataset.items[0].id)])
    more, _ = core.add(project, vectors(tmp_path / "more.npz", features[:3] + 0.01, labels[:3]))
    more.save(tmp_path / "p.taxo")
    stages = []
    later = core.map_of(
        core.load(tmp_path / "p.taxo"), progress=Progress(lambda stage, *_: stages.append(stage))
    )
    assert "Laying out the map" not in stages
    assert {image: later[image] for image in first} == first == core.map_of(project)
    new = np.array([place for image, place in later.items() if image not in first])
    beside = np.linalg.norm(new[:, None] - at, axis=2).argmin(axis=1)
    assert names[beside].tolist() == [str(label) for label in labels[:3]]


@pytest.mark.parametrize("count", [4, 12])
@pytest.mark.heavy
def test_a_few_copies_of_one_number_get_places_of_their_own(tmp_path, count):
    labels = np.arange(count) % 2
    project = core.discover(vectors(tmp_path / "few.npz", labels[:, None] * 1.0, labels))
    places = list(core.map_of(project).values())
    assert np.isfinite(places).all() and len(set(places)) == count


@pytest.mark.heavy
def test_cancelling_leaves_no_process_and_no_map(tmp_path):
    project = core.train(vectors(tmp_path / "blobs.npz", *blobs()))
    before = psutil.Process().children()
    progress = Progress(lambda stage, _, total: total and "map" in stage and progress.cancel())
    with pytest.raises(Cancelled):
        core.map_of(project, progress=progress)
    assert psutil.Process().children() == before and project.collection.layout.map is None


def test_a_lasso_takes_what_it_winds_around_however_often():
    corner = np.array([(0, 0), (4, 0), (4, 2), (2, 2), (2, 4), (0, 4)], float)
    points = np.array([(1, 1), (3, 1), (1, 3), (3, 3), (5, 1)], float)
    for outline in (corner, corner[::-1], np.vstack([corner, corner])):
        assert inside(points, outline).tolist() == [True, True, True, False, False]
