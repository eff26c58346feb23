"""The commands that read a folder: scan, train and sweep."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import resources
from core.model.methods import DEFAULT_METHOD, SWEPT_METHODS, method_named
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import FLAT, GUIDED, Choice, Settings
from explorer.commands.console import print_json, print_table, warn, working
from explorer.commands.features import decided
from explorer.commands.options import (
    COSTS,
    METHOD_HELP,
    OUTPUT,
    Alpha,
    Closer,
    DepthText,
    Folder,
    Fraction,
    Jobs,
    Json,
    Meaning,
    Repeats,
    Replace,
    Scheduler,
    TaxonomyFile,
    depth_from,
    takes_settings,
)
from explorer.commands.updating import carried_over

if TYPE_CHECKING:
    from core.dataset.scan import Scan
    from core.evaluation.tradeoff import Point
    from core.project.project import Project


@takes_settings
def scan(
    settings: Settings,
    folder: Folder = None,
    taxonomy: TaxonomyFile = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """List the classes, and every file that would not be used."""
    from core.project import gathering
    from core.project.summary import dataset_summary
    from core.runtime.table import Table

    with working(jobs) as progress:
        found = gathering.scan(
            folder or resources.SAMPLE, settings, progress=progress, to_train=False
        )
        found = _grouped(found, taxonomy, progress)
        divided = gathering.previewed(found, settings, progress)
    dataset = None if divided.why_unavailable() else divided
    if as_json:
        result: dict[str, Any] = {
            "classes": found.counts,
            "groups": {name: found.parents[name] for name in found.counts},
            "source": found.source,
            "unlabelled": len(divided.unlabelled),
            "metadata": list(found.metadata),
            "unused_label_files": [one.path for one in found.unused_label_files],
            "notes": divided.notes,
            "skipped": [s._asdict() for s in (dataset or found).skipped],
        }
        if dataset:
            result |= {
                "capped": dataset.capped,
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
                ("class", "images", "groups"),
                rows,
                "\n".join(dataset_summary(dataset, settings)) if dataset else "",
            )
        )
    if not dataset:
        raise found.question or Refusal(divided.why_unavailable())


@takes_settings
def train(
    settings: Settings,
    folder: Folder = None,
    output: Annotated[Path | None, OUTPUT] = None,
    method: Annotated[
        str | None, Option(help=f"{METHOD_HELP} By default {DEFAULT_METHOD}.")
    ] = None,
    alpha: Alpha = None,
    depth: DepthText = "auto",
    branch_fraction: Fraction = None,
    closer: Closer = None,
    meaning: Meaning = None,
    within: Annotated[
        float | None,
        Option(
            metavar="N",
            help="Use the fastest point within N points of flat, chosen without the test images.",
        ),
    ] = None,
    cost: Annotated[str | None, Option(help=f"What --within saves: {COSTS}.")] = None,
    covers: Annotated[Path | None, Option(help="A folder with a picture for each class.")] = None,
    taxonomy: TaxonomyFile = None,
    discard: Replace = False,
    as_json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn a folder, test one operating point against flat, and save the project."""
    from dataclasses import replace

    from core.dataset.covers import covers_from
    from core.evaluation.tradeoff import MEASURES, price
    from core.findings.cautions import weakness
    from core.project import gathering, training
    from core.project.taxonomy_files import placed, with_taxonomy
    from core.runtime.atomic import require_writable

    levels = depth_from(depth)
    _check([method] if method else [], alpha, branch_fraction, meaning)
    if within is not None and (alpha, levels, branch_fraction) != (None, "auto", None):
        raise Refusal("--within chooses α, depth and the branch fraction itself. Leave those out.")
    if cost is not None and (within is None or cost not in MEASURES):
        raise Refusal(f"--cost goes with --within, and is {COSTS}.")
    if output:
        inputs = filter(None, (folder, taxonomy))
        require_writable(output, chain(inputs, covers.rglob("*") if covers else []))
    folder = folder or resources.SAMPLE
    with decided(settings, folder) as settings, working(jobs, scheduler) as progress:
        _check_closer(closer, settings)
        project = None if discard else carried_over(output, folder, settings, progress)
        if project is None:
            found = gathering.scan(folder, settings, progress=progress)
            if output:
                require_writable(output, found.files())
            if taxonomy:  # A bad file is refused before the long work.
                placed(taxonomy, list(found.counts), progress)
            project = training.learn(gathering.gather(found, settings, progress), progress)
        elif not project.has_classifier:
            raise Refusal(project.dataset.why_unavailable())
        placement = None
        if taxonomy:
            project, placement = with_taxonomy(project, taxonomy, progress=progress)
        if within is None:
            project.choose(
                method,
                alpha=alpha,
                depth=levels,
                branch_fraction=branch_fraction,
                closer=closer,
                meaning=meaning,
                progress=progress,
            )
        else:
            project.choice = project.fastest_within(
                within, [method or DEFAULT_METHOD], cost, closer, meaning, progress=progress
            )
        flat, point = (
            project.point(choice, progress=progress) for choice in (FLAT, project.choice)
        )
        warnings = _warnings(project, [point]) + (placement.notes() if placement else [])
        if (within, alpha, levels) == (None, None, "auto"):
            warnings += filter(None, [weakness(project, project.opening(project.choice, progress))])
        if covers:
            chosen = covers_from(covers, project.classes, project.found.scale, progress)
            own = project.annotations
            project = project.annotated(replace(own, covers=own.covers | chosen))
        if output:
            project.save(output, discard, progress=progress)
    warn(warnings)
    if as_json:
        print_json(_head(project, flat, warnings) | {"point": asdict(point)})
    else:
        _print_points(project, [flat, point])
        print(
            f"{point.choice}: {price(point, flat, cost or project.usual_cost(point.choice))}."
            + (f" Saved as {output}." if output else "")
        )


@takes_settings
def sweep(
    settings: Settings,
    folder: Folder = None,
    method: Annotated[
        list[str] | None,
        Option(help=f"{METHOD_HELP} May be repeated; by default {', '.join(SWEPT_METHODS)}."),
    ] = None,
    repeats: Repeats = 1,
    taxonomy: TaxonomyFile = None,
    alpha: Alpha = None,
    depth: DepthText = "auto",
    branch_fraction: Fraction = None,
    closer: Closer = None,
    meaning: Meaning = None,
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print the points as CSV.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure accuracy and cost at every operating point. A setting that is given is held fixed."""
    import sys

    from core.exports.tables import points_table
    from core.project import gathering
    from core.project.sweep import sweep as run
    from core.runtime.table import write_csv

    levels = depth_from(depth)
    _check(method or [], alpha, branch_fraction, meaning)
    folder = folder or resources.SAMPLE
    with decided(settings, folder) as settings, working(jobs, scheduler) as progress:
        _check_closer(closer, settings)
        found = _grouped(gathering.scan(folder, settings, progress=progress), taxonomy, progress)
        result = run(
            found,
            settings,
            method or [],
            repeats,
            progress,
            alpha,
            levels,
            branch_fraction,
            closer,
            meaning,
        )
        warnings = _warnings(result.first, result.points)
    warn(warnings)
    if as_json:
        head = _head(result.first, result.flat, warnings)
        head["settings"] |= {
            "method": list(dict.fromkeys(point.method for point in result.points)),
            "alpha": alpha,
            "depth": None if levels == "auto" else levels,
            "branch_fraction": branch_fraction,
            "closer": closer,
            "meaning": meaning,
            "repeats": repeats,
        }
        print_json(head | {"points": [asdict(point) for point in result.points]})
    elif as_csv:
        table = points_table([result.flat, *result.points])
        write_csv(sys.stdout, [table.columns, *table.rows])
    else:
        _print_points(result.first, [result.flat, *result.points])


def _grouped(found: "Scan", taxonomy: Path | None, progress: Progress) -> "Scan":
    from core.project.taxonomy_files import regrouped

    return regrouped(found, taxonomy, progress) if taxonomy and found.counts else found


def _check(
    methods: Sequence[str], alpha: float | None, fraction: float | None, meaning: float | None
) -> None:
    """Refuse a slip of the keyboard before any work is done."""
    known = [method_named(name) for name in methods]
    Choice(DEFAULT_METHOD, alpha, None, fraction, meaning=meaning)
    if meaning is not None and methods and GUIDED not in methods:
        warn([f"--meaning has no effect but on {GUIDED}."])
    if alpha is not None and known and all(method.no_alpha for method in known):
        warn([f"--alpha has no effect on {known[0].name}. {known[0].no_alpha}"])


def _check_closer(closer: float | None, settings: Settings) -> None:
    Choice(DEFAULT_METHOD, closer=closer)
    if closer is not None and "best" not in settings.representations:
        warn(["--closer has no effect without --features best."])


def _warnings(project: "Project", points: Sequence["Point"]) -> list[str]:
    from core.findings.cautions import cautions
    from core.project.summary import dataset_summary

    lines = dataset_summary(project.dataset, project.settings)[1:]
    advice = {
        "bursts": " Use --group-bursts." * project.dataset.plain,
        "sites": f" Use --split-by {shlex.quote(project.found.likely_site)}.",
    }
    lines += [text + advice.get(kind, "") for kind, text in cautions(project)]
    if bound := sorted({point.alpha or 0 for point in points if point.budget_bound}):
        lines.append(
            "The node budget stopped the hierarchy's growth at α = "
            f"{', '.join(f'{a:g}' for a in bound)}."
        )
    return lines


def _head(project: "Project", flat: "Point", warnings: list[str]) -> dict[str, Any]:
    from core.findings.cautions import copies_in_test
    from core.project.summary import left_out_accuracy, resolved_settings

    dataset = project.dataset
    return {
        "settings": resolved_settings(project),
        "n_classes": len(dataset.classes),
        "n_train": len(dataset.train),
        "n_val": len(dataset.val),
        "n_test": len(dataset.test),
        "n_test_copies": copies_in_test(dataset),
        "leave_one_out_accuracy": left_out_accuracy(project),
        "feature_seconds": project.feature_seconds,
        "warnings": warnings,
        "flat": asdict(flat),
    }


def _print_points(project: "Project", points: Sequence["Point"]) -> None:
    from core.project.summary import (
        averaging,
        dataset_summary,
        duration,
        interval,
        left_out_accuracy,
        margin,
    )
    from core.runtime.table import Table

    rows = [
        (
            str(point.choice),
            f"{point.accuracy:.1%}" + f" {margin(point.accuracy_std)}" * bool(point.accuracy_std),
            interval(point),
            point.classifiers,
            point.kernel_evaluations,
            duration(point.seconds),
            duration(point.total_seconds),
        )
        for point in dict.fromkeys(points)
    ]
    note = averaging(points[0], " by flat")
    if (left_out := left_out_accuracy(project)) is not None:
        note += f" Leave-one-out accuracy of flat: {left_out:.1%}."
    if project.feature_seconds:
        note += f" Features take {duration(project.feature_seconds)} an image."
        note = f"{note} {project.timing_note}".strip()
    print(dataset_summary(project.dataset, project.settings)[0])
    print_table(
        Table(
            "",
            (
                "operating point",
                "held-out",
                "95% interval",
                "classifiers",
                "kernel evaluations",
                "time",
                "from the file",
            ),
            rows,
            note,
        )
    )
