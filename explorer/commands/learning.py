"""The commands that read a folder: scan, train and sweep."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import resources
from core.errors import Refusal
from core.methods import method_named
from core.progress import Progress
from core.settings import FLAT, Choice, Settings
from explorer.commands.console import print_json, print_table, warn, working
from explorer.commands.options import (
    METHOD_HELP,
    Alpha,
    DepthText,
    Folder,
    Fraction,
    Jobs,
    Json,
    Repeats,
    Scheduler,
    depth_from,
    takes_settings,
)

if TYPE_CHECKING:
    from core.evaluation.tradeoff import Point
    from core.project import Project


@takes_settings
def scan(
    settings: Settings, folder: Folder = None, as_json: Json = False, jobs: Jobs = None
) -> None:
    """List the classes, and every file that would not be used."""
    from core import training
    from core.dataset.split import split
    from core.report import dataset_summary
    from core.table import Table

    with working(jobs) as progress:
        found = training.scan(
            folder or resources.SAMPLE, settings, progress=progress, to_train=False
        )
    dataset = refusal = None
    try:
        dataset, _ = split(found, settings)
    except Refusal as error:
        refusal = error
    if as_json:
        result: dict[str, Any] = {
            "classes": found.counts,
            "skipped": [asdict(s) for s in (dataset or found).skipped],
        }
        if dataset:
            result |= {
                "capped": dict(dataset.capped),
                "notes": dataset.notes,
                "given_split": dataset.given_split,
            }
            result |= {
                "n_train": len(dataset.train),
                "n_val": len(dataset.val),
                "n_test": len(dataset.test),
            }
        print_json(result)
    elif found.counts:
        rows = [
            (name, count, "/".join(found.parents[name])) for name, count in found.counts.items()
        ]
        print_table(
            Table(
                "",
                ("class", "images", "folder"),
                rows,
                "\n".join(dataset_summary(dataset)) if dataset else "",
            )
        )
    if refusal:
        raise refusal


@takes_settings
def train(
    settings: Settings,
    folder: Folder = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.taxo", help="Save the project here.")
    ] = None,
    method: Annotated[str | None, Option(help=f"{METHOD_HELP} By default relaxed.")] = None,
    alpha: Alpha = None,
    depth: DepthText = "auto",
    branch_fraction: Fraction = None,
    within: Annotated[
        float | None,
        Option(
            metavar="N",
            help="Use the fastest point within N points of flat, chosen without the test images.",
        ),
    ] = None,
    covers: Annotated[Path | None, Option(help="A folder with a picture for each class.")] = None,
    as_json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn a folder, test one operating point against flat, and save the project."""
    from dataclasses import replace

    from core import training
    from core.dataset.covers import covers_from
    from core.evaluation.tradeoff import price
    from core.storage.atomic import require_writable

    levels = depth_from(depth)
    _check([method] if method else [], alpha, branch_fraction)
    if within is not None and (alpha, levels, branch_fraction) != (None, "auto", None):
        raise Refusal("--within chooses α, depth and the branch fraction itself. Leave those out.")
    if output:
        require_writable(output)
    with working(jobs, scheduler) as progress:
        found = training.scan(folder or resources.SAMPLE, settings, progress=progress)
        project = training.learn(training.gather(found, settings, progress), (), progress)
        if within is None:
            project.choose(
                method,
                alpha=alpha,
                depth=levels,
                branch_fraction=branch_fraction,
                progress=progress,
            )
        else:
            project.choice = project.fastest_within(within, [method or "hedged"], progress=progress)
        flat, point = (
            project.point(choice, progress=progress) for choice in (FLAT, project.choice)
        )
        warnings = _warnings(project, [point], progress)
        if covers:
            project.annotations = replace(
                project.annotations, covers=covers_from(covers, project.classes, progress)
            )
        if output:
            project.save(output, progress=progress)
    warn(warnings)
    if as_json:
        print_json(_head(project, flat, warnings) | {"point": asdict(point)})
    else:
        _print_points(project, [flat, point])
        print(f"{point.choice}: {price(point, flat)}." + (f" Saved as {output}." if output else ""))


@takes_settings
def sweep(
    settings: Settings,
    folder: Folder = None,
    method: Annotated[
        list[str] | None,
        Option(help=f"{METHOD_HELP} May be repeated; by default relaxed, spectral and hedged."),
    ] = None,
    repeats: Repeats = 1,
    alpha: Alpha = None,
    depth: DepthText = "auto",
    branch_fraction: Fraction = None,
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print the points as CSV.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure accuracy and cost at every operating point. A setting that is given is held fixed."""
    import sys

    from core import training
    from core.storage.tables import points_table
    from core.sweep import sweep as run
    from core.table import write_csv

    levels = depth_from(depth)
    _check(method or [], alpha, branch_fraction)
    with working(jobs, scheduler) as progress:
        found = training.scan(folder or resources.SAMPLE, settings, progress=progress)
        result = run(
            found, settings, method or [], repeats, progress, alpha, levels, branch_fraction
        )
        warnings = _warnings(result.first, result.points, progress)
    warn(warnings)
    if as_json:
        head = _head(result.first, result.flat, warnings)
        head["settings"] |= {
            "method": list(dict.fromkeys(point.method for point in result.points)),
            "alpha": alpha,
            "depth": None if levels == "auto" else levels,
            "branch_fraction": branch_fraction,
            "repeats": repeats,
        }
        print_json(head | {"points": [asdict(point) for point in result.points]})
    elif as_csv:
        table = points_table([result.flat, *result.points])
        write_csv(sys.stdout, [table.columns, *table.rows])
    else:
        _print_points(result.first, [result.flat, *result.points])


def _check(methods: Sequence[str], alpha: float | None, fraction: float | None) -> None:
    """Refuse a slip of the keyboard before any work is done."""
    known = [method_named(name) for name in methods]
    Choice("relaxed", alpha, None, fraction)
    if alpha is not None and known and all(method.no_alpha for method in known):
        warn([f"--alpha has no effect on {known[0].name}. {known[0].no_alpha}"])


def _warnings(project: "Project", points: Sequence["Point"], progress: Progress) -> list[str]:
    from core.evaluation.candour import cautions, look_for_bursts
    from core.report import dataset_summary

    look_for_bursts(project, progress)
    lines = dataset_summary(project.dataset)[1:]
    lines += [
        text + " Use --group-bursts." * (kind == "bursts") for kind, text in cautions(project)
    ]
    if bound := sorted({point.alpha or 0 for point in points if point.budget_bound}):
        lines.append(
            "The node budget stopped the hierarchy's growth at α = "
            f"{', '.join(f'{a:g}' for a in bound)}."
        )
    return lines


def _head(project: "Project", flat: "Point", warnings: list[str]) -> dict[str, Any]:
    from core.report import resolved_settings

    dataset = project.dataset
    return {
        "settings": resolved_settings(project),
        "n_classes": len(dataset.classes),
        "n_train": len(dataset.train),
        "n_val": len(dataset.val),
        "n_test": len(dataset.test),
        "leave_one_out_accuracy": project.fit.flat.left_out.accuracy,
        "feature_seconds": project.corpus.seconds,
        "warnings": warnings,
        "flat": asdict(flat),
    }


def _print_points(project: "Project", points: Sequence["Point"]) -> None:
    from core.report import dataset_summary, duration, margin
    from core.table import Table

    rows = [
        (
            str(point.choice),
            f"{point.accuracy:.1%} {margin(point.accuracy_std or point.accuracy_error)}",
            point.classifiers,
            point.kernel_evaluations,
            duration(point.seconds),
        )
        for point in dict.fromkeys(points)
    ]
    note = f"Leave-one-out accuracy of flat: {project.fit.flat.left_out.accuracy:.1%}."
    if project.corpus.seconds:
        note += f" Features take {duration(project.corpus.seconds)} an image on top of these times."
    print(dataset_summary(project.dataset)[0])
    print_table(
        Table(
            "",
            ("operating point", "held-out", "classifiers", "kernel evaluations", "time"),
            rows,
            note,
        )
    )
