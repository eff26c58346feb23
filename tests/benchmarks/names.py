"""The names in each opening picture, to be read for truth, and what they cost."""

import core
import resources
from core import Progress, Settings
from core.hierarchy.names.wordnet import WordNet
from tests.benchmarks.measuring import best_of, report, timed
from tests.making import DATA


def names():
    report("Loading WordNet", f"{1e3 * best_of(3, WordNet)[0]:.0f} ms")
    for folder in (resources.SAMPLE, DATA / "fruit", DATA / "caltech101"):
        show(folder.name, core.train(folder, Settings(features="best")), 0.7)
    show("omniglot", core.train(DATA / "omniglot", Settings(features="colour")))


def show(title, project, target=None):
    picture = project.opening(project.choice, Progress())
    seconds, named = timed(lambda: dict(project.names_in(picture)))
    print(f"\n{title}: {project.choice}")
    for depth, classes in zip(picture.depths, picture.sets, strict=True):
        if len(classes) > 1:
            text = named[classes].text if classes in named else "—"
            listed = " ".join(project.classes[label] for label in classes)
            print(f"{'  ' * depth}[{text}] {len(classes)}: {listed if depth else ''}")
    large = [classes in named for classes in picture.sets if len(classes) > 2]
    report(
        f"{title}: named nodes of three or more classes",
        f"{sum(large)} of {len(large)}, in {1e3 * seconds:.1f} ms the first time",
        f"{target:.0%}" if target else "",
        sum(large) >= target * len(large) if target else None,
    )
