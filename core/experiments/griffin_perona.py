"""The experiments of Griffin and Perona, "Learning and Using Taxonomies" (CVPR 2008)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.evaluation.tradeoff import Point, Tradeoff, mean_point, without_repeats
from core.experiments.design import (
    POINT_COLUMNS,
    Curves,
    Design,
    Result,
    Spot,
    Tree,
    cells,
    nodes_table,
    spot,
)
from core.model.fit import Fit
from core.model.shared_fit import SharedFit
from core.project.project import Project
from core.runtime.arrays import Floats
from core.runtime.progress import Progress
from core.runtime.table import Table
from core.settings import FLAT, Choice, depth_stops

F_TRAIN = 0.1
_COST = "kernel_evaluations"


def _cascades(design: Design, *methods: str) -> list[Choice]:
    """Flat, which is depth 0, and then every depth of each method."""
    depths = depth_stops(len(design.found.counts))[1:]
    return [FLAT, *(Choice(method, None, depth, F_TRAIN) for method in methods for depth in depths)]


def _by_size(
    design: Design, runs: Iterator[tuple[int, Project]], choices: Sequence[Choice]
) -> dict[int, list[Point]]:
    measured: dict[int, list[list[Point]]] = defaultdict(list)
    for size, project in runs:
        measured[size].append(project.measure(choices, design.progress))
    return {
        size: without_repeats([mean_point(same) for same in zip(*own, strict=True)])
        for size, own in measured.items()
    }


def _flat_against(design: Design, runs: Iterator[tuple[int, Project]], what: str) -> Result:
    points = {size: flat for size, (flat,) in _by_size(design, runs, [FLAT]).items()}
    columns = (what.replace(" ", "_"), *POINT_COLUMNS)
    table = Table(
        f"Accuracy against {what}",
        columns,
        [(size, *cells(point)) for size, point in points.items()],
    )
    spots = [Spot(size, point.accuracy, point.accuracy_std) for size, point in points.items()]
    return Result(table, Curves(what, "accuracy", {"flat": spots}))


def figure_2(design: Design) -> Result:
    """Accuracy against the number of training images."""
    return _flat_against(design, design.with_fewer_images(), "training images per class")


def figure_3(design: Design) -> Result:
    """Accuracy against the number of classes."""
    return _flat_against(design, design.with_fewer_classes(), "classes")


def figure_6(design: Design) -> Result:
    """The whole spectral tree."""
    hierarchies, first = [], None
    for project in design.splits():
        first = first or project
        hierarchies.append(project.fit.hierarchy(Choice("spectral"), design.progress))
    assert first
    table = nodes_table("The spectral taxonomy", first, hierarchies)
    return Result(table, Tree(first, hierarchies[0], round=True))


def figure_8(design: Design) -> Result:
    """Learned trees against random ones, depth by depth."""
    methods = "spectral", "greedy", "random"
    flat, *points = without_repeats(design.measure(design.splits(), _cascades(design, *methods)))
    series = {
        method: [spot(p, _COST) for p in (flat, *points) if p.method in ("flat", method)]
        for method in methods
    }
    table = Table(
        "Learned against random trees", POINT_COLUMNS, [cells(point) for point in (flat, *points)]
    )
    return Result(table, Curves(_COST, "accuracy", series, spot(flat, _COST)))


def figure_9(design: Design) -> Result:
    """The trade-off for each number of training images."""
    sizes = _by_size(design, design.with_fewer_images(), _cascades(design, "spectral"))
    rows = [(size, *cells(point)) for size, points in sizes.items() for point in points]
    table = Table(
        "The trade-off against training images", ("training_images_per_class", *POINT_COLUMNS), rows
    )
    series = {
        f"{size} a class": [spot(point, _COST) for point in points]
        for size, points in sizes.items()
    }
    return Result(table, Curves(_COST, "accuracy", series))


def published(design: Design) -> Table:
    """Their protocol: a pyramid on a Gaussian mixture, with branches on a tenth of the images.

    The paper does not say whether its 10% loss is relative or in points, so both are given. The
    trees are built on our confusion matrix, with its runners-up, and then on the paper's counts.
    """
    rows: list[tuple[str, ...]] = []
    for size, claim in ((10, "5×"), (50, "20×")):
        if size >= min(design.found.counts.values(), default=0):
            rows.append((f"Speed-up with {size} training images", claim, "too few images to try"))
            continue
        protocol = replace(
            design.settings, features="pyramid", vocabulary="gmm", train_per_class=size
        )
        choices, runs = _cascades(design, "spectral", "greedy"), defaultdict(list)
        for project in design.splits(protocol):
            runs[""].append(project.measure(choices, design.progress))
            counted = _on_counts(project, design.progress)
            points = [counted.outcome(choice, design.progress).point for choice in choices]
            runs[", on the paper's own counts"].append(points)
        for matrix, own in runs.items():
            flat, *points = (mean_point(same) for same in zip(*own, strict=True))
            if not matrix:
                rows.append(
                    (f"Flat accuracy with {size} training images", "", f"{flat.accuracy:.1%}")
                )
            rows += [
                (what + matrix, *rest) for what, *rest in _speed_ups(flat, points, size, claim)
            ]
    return Table("Griffin and Perona", ("figure", "published", "ours"), rows)


class _Counted(SharedFit):
    def mutual_confusion(self) -> Floats:
        return self.flat.left_out.mutual_confusion(self.samples.n_classes, runners_up=False)


def _on_counts(project: Project, progress: Progress) -> Tradeoff:
    """The same classifiers and test images, with trees from the counted mistakes alone."""
    fit, tested = project.fit, project.classifier.tradeoff
    counted = Fit(_Counted(fit.samples, fit.flat, fit.shared_fit.trainer(progress)))
    return Tradeoff(counted, lambda: tested.vectors, tested.truth)


def _speed_ups(
    flat: Point, points: Sequence[Point], size: int, claim: str
) -> Iterator[tuple[str, str, str]]:
    for kind, least in (
        ("a tenth of the accuracy", 0.9 * flat.accuracy),
        ("10 points", flat.accuracy - 0.1),
    ):
        best = min((p for p in (flat, *points) if p.accuracy >= least), key=lambda p: p.cost(_COST))
        yield f"Speed-up with {size}, losing at most {kind}", claim, _gain(best, flat)
    wanted = [p for p in points if p.cost(_COST) * int(claim[:-1]) <= flat.cost(_COST)]
    nearest = (
        max(wanted, key=lambda p: p.accuracy)
        if wanted
        else min(points, key=lambda p: p.cost(_COST))
    )
    yield f"With {size}, at or nearest to {claim}", "10% lost", _gain(nearest, flat)


def _gain(point: Point, flat: Point) -> str:
    lost = flat.accuracy - point.accuracy
    relative = lost / (flat.accuracy or 1)
    return (
        f"{flat.cost(_COST) / (point.cost(_COST) or 1):.1f}×, {100 * lost:.1f} points "
        f"({relative:.0%}) lost"
    )
