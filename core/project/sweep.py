"""Operating points as means over several random splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.dataset.scan import Scan
from core.evaluation.tradeoff import Point, mean_point, without_repeats
from core.model.methods import SWEPT_METHODS
from core.project import choosing
from core.project.gathering import gather
from core.project.project import Project
from core.project.training import learn
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import FLAT, Choice, Depth, Settings


@dataclass(frozen=True)
class Sweep:
    first: Project
    """That of the first split."""
    flat: Point
    points: list[Point]


def splits(
    found: Scan, settings: Settings, repeats: int, progress: Progress, svms: bool = False
) -> Iterator[Project]:
    """A project for each of `repeats` consecutive seeds, each with a vocabulary of its own."""
    if repeats < 1:
        raise Refusal(f"--repeats must be at least 1, not {repeats}.")
    for seed in range(settings.seed, settings.seed + repeats):
        yield learn(gather(found, replace(settings, seed=seed), progress), progress, svms)


def sweep(
    found: Scan,
    settings: Settings,
    methods: Sequence[str],
    repeats: int,
    progress: Progress,
    alpha: float | None = None,
    depth: Depth = "auto",
    fraction: float | None = None,
    closer: float | None = None,
    meaning: float | None = None,
) -> Sweep:
    """All methods share each split with flat. A setting that is given is held fixed."""
    first, choices, runs = None, [FLAT], []
    for project in splits(found, settings, repeats, progress):
        if first is None:
            first = project
            for method in methods or [m for m in SWEPT_METHODS if not project.why_unavailable(m)]:
                stops = choosing.closer_stops(project.fit, method) if closer is None else (closer,)
                choices += [
                    project.fit.complete(replace(choice, closer=stop, meaning=meaning))
                    for stop in stops
                    for choice in _choices(project, method, alpha, depth, fraction)
                ]
            choices = list(dict.fromkeys(choices))
        runs.append(project.measure(choices, progress))
    assert first
    flat, *points = (mean_point(same) for same in zip(*runs, strict=True))
    return Sweep(first, flat, without_repeats(points) + [flat] * (FLAT.method in methods))


def _choices(
    project: Project, method: str, alpha: float | None, depth: Depth, fraction: float | None
) -> list[Choice]:
    choices = project.method(method).grid(fraction)
    if alpha is not None:
        choices = [c if c.alpha is None else replace(c, alpha=alpha) for c in choices]
    if depth != "auto":
        choices = [c if c == FLAT else replace(c, depth=depth) for c in choices]
    return choices
