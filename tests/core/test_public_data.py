"""The headline figures, on one split. `./run benchmark accuracy` has all of them, over several."""

from pathlib import Path

import pytest

from core import Choice, Settings
from core.findings.cautions import cautions
from core.project.training import collect
from core.settings import FLAT
from tests.making import symlink

pytestmark = pytest.mark.heavy

PAPERS = Settings(features="pyramid", train_per_class=15)


def trained(folder, settings=None):
    """With no search for the default point, which these figures do not use."""
    return collect(folder, settings, to_train=True, hurried=True)


def kinds_of_caution(project):
    project.point(FLAT)
    return [kind for kind, _ in cautions(project)]


def hedged_points(project):
    """A few of a sweep's. The best of them all can only be better."""
    shares = (1.0, 0.1, 0.05)
    return [project.point(Choice("hedged", a, None, f)) for a in (0.52, 0.76) for f in shares]


def cheap_enough(points, flat, loss, measure):
    """How many times cheaper than flat the cheapest point within `loss` is."""
    return flat.cost(measure) / min(
        p.cost(measure) for p in points if p.accuracy >= flat.accuracy - loss
    )


def test_caltech101(data, tmp_path):
    """On 30 images of each class, half of which test. The benchmarks take them all."""
    for folder in filter(Path.is_dir, (data / "caltech101").iterdir()):
        (tmp_path / folder.name).mkdir()
        for file in sorted(folder.iterdir())[:30]:
            symlink(tmp_path / folder.name / file.name, file.absolute())
    project = trained(tmp_path, PAPERS)
    flat, relaxed = (
        project.point(FLAT),
        [project.point(Choice("relaxed", a, d)) for a in (0, 0.7, 0.8) for d in (None, 4, 5)],
    )
    assert flat.accuracy >= 0.58
    assert relaxed[0].accuracy >= flat.accuracy - 0.015
    assert max(point.accuracy for point in relaxed if point.classifiers <= 101 / 3) >= 0.45
    hedged = hedged_points(project)
    assert cheap_enough(hedged, flat, 0.015, "classifiers") >= 2.5
    assert cheap_enough(hedged, flat, 0.025, "kernel_evaluations") >= 4
    for depth in range(2, 7):
        chance, *learned = (
            project.point(Choice(m, depth=depth)).accuracy for m in ("random", "spectral", "greedy")
        )
        assert min(learned) > chance
    assert kinds_of_caution(project) == ["copies"]


def test_omniglot(data):
    project = trained(data / "omniglot", PAPERS)
    flat = project.point(FLAT)
    assert (len(project.classes), flat.accuracy >= 0.8) == (242, True)
    assert cheap_enough([project.point(Choice("relaxed", 0.2))], flat, 0.015, "classifiers") >= 3
    hedged = hedged_points(project)
    assert cheap_enough(hedged, flat, 0.01, "classifiers") >= 7
    assert cheap_enough(hedged, flat, 0.01, "kernel_evaluations") >= 7
    assert kinds_of_caution(project) == []


def test_fruit_is_never_flattered(data):
    authors = trained(data / "fruit")
    dataset = authors.dataset
    assert (len(dataset.classes), len(dataset.train), len(dataset.test), dataset.given_split) == (
        28,
        1142,
        1117,
        True,
    )
    alone = trained(data / "fruit/train")
    assert kinds_of_caution(alone) == []
    assert alone.point(FLAT).accuracy == pytest.approx(authors.point(FLAT).accuracy, abs=0.12)
    assert alone.confusion().accuracy == pytest.approx(authors.point(FLAT).accuracy, abs=0.12)
