"""The experiments of Marszałek and Schmid, "Constructing Category Hierarchies" (ECCV 2008)."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from core.evaluation.tradeoff import Point, mean_point
from core.experiments.design import (
    POINT_COLUMNS,
    Curves,
    Design,
    Exhibit,
    Result,
    Spot,
    Tree,
    cells,
    nodes_table,
    spot,
    spread,
)
from core.hierarchy.graph import Hierarchy
from core.project.summary import margin
from core.runtime.errors import Refusal
from core.runtime.table import Cell, Table
from core.settings import FLAT, Choice

DISJOINT = ("ncut", "kmeans", "linkage")


def relaxed(alpha: float) -> Choice:
    return Choice("relaxed", alpha, None, 1.0)


def table_1(design: Design) -> Result:
    """One-against-rest against the relaxed hierarchy at α = 0, on both representations."""
    rows: list[list[Cell]] = []
    shown = []
    for features in ("vectors",) if design.found.vectors is not None else ("bag", "pyramid"):
        for point in design.measure(
            design.splits(replace(design.settings, features=features)), [FLAT, relaxed(0)]
        ):
            rows.append([features, *cells(point)])
            accuracy = f"{point.accuracy:.1%}" + f" {margin(point.accuracy_std)}" * bool(
                point.accuracy_std
            )
            shown.append((features, str(point.choice), accuracy, point.classifiers))
    table = Table("Mean accuracy of the classes", ("features", *POINT_COLUMNS), rows)
    return Result(table, Table("", ("Features", "Method", "Accuracy", "Classifiers"), shown))


def figure_1(design: Design) -> Result:
    """The easiest, the hardest and the most confused classes."""
    matrices, first = [], None
    for project in design.splits():
        first = first or project
        confusion = project.confusion(project.outcome(relaxed(0), design.progress))
        sizes = np.where(confusion.sizes, confusion.sizes, np.nan)
        matrices.append(confusion.counts(np.arange(len(sizes))) / sizes[:, None])
    assert first
    mean, names = np.mean(matrices, axis=0), first.classes
    ranked = [
        int(label)
        for label in np.argsort(np.diag(mean), kind="stable")
        if not np.isnan(mean[label, label])
    ]
    errors = np.nan_to_num(mean) * (1 - np.eye(len(mean)))
    pair = map(int, np.unravel_index((errors + errors.T - np.eye(len(mean))).argmax(), mean.shape))
    rows = []
    for label in ranked:
        rival = int(errors[label].argmax())
        accuracy = spread([matrix[label, label] for matrix in matrices])
        rows.append(
            (
                names[label],
                *accuracy,
                names[rival] if errors[label, rival] else None,
                float(errors[label, rival]),
            )
        )

    def entry(label: int, caption: str = "") -> tuple[str, str, list[bytes]]:
        images = np.flatnonzero(first.dataset.labels == label)[:3]
        return (
            names[label],
            f"{mean[label, label]:.0%} right{caption}",
            [first.thumbnail(row) for row in images],
        )

    a, b = pair
    groups = {
        "Hardest": [entry(label) for label in ranked[:2]],
        "Most confused": [entry(x, f", {errors[x, y]:.0%} the other") for x, y in ((a, b), (b, a))],
        "Easiest": [entry(label) for label in ranked[-2:]],
    }
    columns = "class", "accuracy", "accuracy_std", "most_taken_for", "rate"
    return Result(
        Table("The hardest, most confused and easiest classes", columns, rows), Exhibit(groups)
    )


def figure_5(design: Design) -> Result:
    """The hierarchy, shown for some classes only: those of `--class`, or else ten at random."""
    hierarchies: list[Hierarchy] = []
    first = None
    for project in design.splits():
        first = first or project
        if unknown := [name for name in design.classes if name not in project.classes]:
            raise Refusal(f"There is no class called {unknown[0]!r}. `scan` lists the classes.")
        chosen = [project.classes.index(name) for name in design.classes]
        chosen = (
            chosen
            or np.random.default_rng(design.settings.seed)
            .permutation(len(project.classes))[:10]
            .tolist()
        )
        if not hierarchies:
            choice = project.fit.resolve(design.progress, "relaxed", depth=None)
        hierarchies.append(project.hierarchy(choice, design.progress).restricted(chosen))
    assert first
    title = (
        f"The relaxed hierarchy at α = {choice.alpha:g}, for {len(chosen)} of "
        f"{len(first.classes)} classes"
    )
    return Result(nodes_table(title, first, hierarchies), Tree(first, hierarchies[0], round=False))


def figure_6(design: Design) -> Result:
    """Classifiers evaluated, against the number of classes."""
    choices = [FLAT, *map(relaxed, (0, 0.2, 1 / 3, 0.6))]
    runs: dict[tuple[Choice, int], list[Point]] = defaultdict(list)
    for count, project in design.with_fewer_classes():
        for point in project.measure(choices, design.progress):
            runs[point.choice, count].append(point)
    series: dict[str, list[Spot]] = defaultdict(list)
    rows = []
    for (choice, count), points in runs.items():
        mean, deviation = spread([point.classifiers for point in points])
        series["flat" if choice == FLAT else f"relaxed, α = {choice.alpha:.2f}"].append(
            Spot(count, mean, deviation)
        )
        rows.append((count, *cells(mean_point(points)), deviation))
    table = Table(
        "Cost against the number of classes", ("classes", *POINT_COLUMNS, "classifiers_std"), rows
    )
    return Result(table, Curves("classes", "classifiers per image", series))


def figure_7(design: Design) -> Result:
    """The trade-off of α, against fully grown disjoint trees with the same classifiers."""
    choices = [FLAT, *(relaxed(tenth / 10) for tenth in range(11))]
    choices += [Choice(method, None, None, 1.0) for method in DISJOINT]
    flat, *points = design.measure(design.splits(), choices)
    series: dict[str, list[Spot]] = defaultdict(list)
    for point in points:
        series[point.method].append(spot(point, "classifiers"))
    table = Table(
        "Relaxed against disjoint hierarchies",
        POINT_COLUMNS,
        [cells(point) for point in (flat, *points)],
    )
    return Result(table, Curves("classifiers", "accuracy", series, spot(flat, "classifiers")))


def published(design: Design) -> Table:
    """Their protocol: the first 15 images of each of the first 250 classes train; the rest test."""
    protocol = replace(design.settings, train_per_class=15, first_images=True, first_classes=250)
    design = replace(design, found=design.found.narrowed(protocol))
    bag = design.splits(replace(protocol, features="bag"))
    flat, strict, fifth, third = design.measure(bag, [FLAT, *map(relaxed, (0, 0.2, 1 / 3))])
    grid, grid_strict = design.measure(
        design.splits(replace(protocol, features="pyramid")), [FLAT, relaxed(0)]
    )
    rows = [
        ("Accuracy, bag, one-against-rest", "23.6%", f"{flat.accuracy:.1%}"),
        ("Accuracy, bag, relaxed at α = 0", "23.4%", f"{strict.accuracy:.1%}"),
        ("Accuracy, pyramid, one-against-rest", "28%", f"{grid.accuracy:.1%}"),
        ("Accuracy, pyramid, relaxed at α = 0", "27.9%", f"{grid_strict.accuracy:.1%}"),
    ]
    for point, loss, saving in ((fifth, "about 2", "33%"), (third, "about 4", "60%")):
        rows.append(
            (
                f"Points lost at α = {point.alpha:.2f}",
                loss,
                f"{100 * (flat.accuracy - point.accuracy):.1f}",
            )
        )
        rows.append(
            (
                f"Work saved at α = {point.alpha:.2f}",
                saving,
                f"{1 - point.classifiers / flat.classifiers:.0%}",
            )
        )
    return Table("Marszałek and Schmid", ("figure", "published", "ours"), rows)
