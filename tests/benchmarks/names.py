"""Every title in the opening pictures, with its classes, to be read for truth."""

import core
import resources
from core import Progress, Settings
from core.hierarchy.names.wordnet import WordNet
from tests.benchmarks.measuring import best_of, report, timed
from tests.making import DATA


def names():
    report("Loading WordNet", f"{1e3 * best_of(3, WordNet)[0]:.0f} ms")
    show(
        "sample, pyramid+colour", core.train(resources.SAMPLE, Settings(features="pyramid+colour"))
    )
    for folder in (resources.SAMPLE, DATA / "caltech101", DATA / "fruit", DATA / "plankton"):
        for features in ("best", "quick"):
            project = core.train(folder, Settings(features=features))
            show(f"{folder.name}, {features}", project, 8 * (folder.name == "caltech101"))


def show(what, project, fewest=0):
    picture = project.opening(project.choice, Progress())
    seconds, named = timed(lambda: dict(project.names_in(picture)))

    def show_node(node, indent):
        classes, children = picture.sets[node], picture.below(node)
        if classes in named or not children or not node:
            listed = "" if children else " ".join(project.classes[label] for label in classes)
            title = project.title_of(classes, picture)
            print(
                f"{indent}{title.upper() if classes in named else title}: {listed or len(classes)}"
            )
            indent += "  "
        for child in children:
            show_node(child, indent)

    print(f"\n{what}, with names in capitals")
    show_node(0, "  ")
    whole = project.names_in(project.hierarchy(project.choice, Progress()))
    repeated = len(named) - len({name.text for name in named.values()})
    moved = sum(named.get(classes) != whole.get(classes) for classes in picture.sets)
    report(
        f"{what}: names",
        f"{len(named)}, in {1e3 * seconds:.1f} ms; {repeated} repeated; {moved} move on unfolding",
        f"{fewest} or more, none repeated" if fewest else "none repeated",
        len(named) >= fewest and not repeated,
    )
