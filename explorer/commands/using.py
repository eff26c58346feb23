"""The commands that read a project: classify, export and findings."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from core.errors import Refusal
from explorer.commands.console import print_json, print_table, warn, working
from explorer.commands.options import Jobs, Json, ProjectFile, Scheduler

Csv = Annotated[bool, Option("--csv", help="Print the result as CSV.")]


def classify(
    file: ProjectFile,
    inputs: Annotated[
        list[Path],
        Argument(metavar="IMAGE_OR_FOLDER...", help="Or .npz files, for a project of vectors."),
    ],
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Label images. If some cannot be read, the rest are answered and the status is 1."""
    from core import Failure, Prediction, load
    from core.storage.tables import predictions_table
    from core.table import Table, write_csv

    if as_json and as_csv:
        raise Refusal("Choose --json or --csv, not both.")
    with working(jobs, scheduler, stages=False) as progress:
        answers = load(file, progress=progress).classify(inputs, progress=progress)
    if as_json:
        print_json([answer.to_json() for answer in answers])
    elif as_csv:
        table = predictions_table(answers)
        write_csv(sys.stdout, [table.columns, *table.rows])
    elif predictions := [answer for answer in answers if isinstance(answer, Prediction)]:
        rows = [
            (
                p.path,
                p.label,
                f"{p.confidence:.0%}",
                ", ".join(other.label for other in p.runners_up[:2]),
                "unfamiliar" * p.unfamiliar,
            )
            for p in predictions
        ]
        print_table(Table("", ("image", "label", "confidence", "runners-up", ""), rows))
    if failures := [answer for answer in answers if isinstance(answer, Failure)]:
        warn(f"{failure.path}: {failure.error}" for failure in failures)
        raise Exit(1)


def export(
    file: ProjectFile,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            help="PNG, SVG or PDF; JSON, GraphML, DOT or NWK for the taxonomy; CSV for the others.",
        ),
    ],
    view: Annotated[str, Option(help="taxonomy, confusion or tradeoff.")] = "taxonomy",
    size: Annotated[str, Option(metavar="WxH", help="In pixels.")] = "1920x1080",
    whole: Annotated[bool, Option("--whole", help="Grow until every class is shown.")] = False,
    unfolded: Annotated[bool, Option("--unfolded", help="Grow until every node is shown.")] = False,
    only: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="Show this class and no unnamed one. May be repeated."),
    ] = None,
    held_out: Annotated[
        bool, Option("--held-out", help="The confusion of the test images, not leave-one-out.")
    ] = False,
    hide_diagonal: Annotated[
        bool, Option("--hide-diagonal", help="For the confusion heatmap.")
    ] = False,
    cost: Annotated[
        str, Option(help="For the trade-off: classifiers, kernel_evaluations or seconds.")
    ] = "classifiers",
    jobs: Jobs = None,
) -> None:
    """Draw a view of a project, or write it as a graph or a table."""
    from core import load
    from core.evaluation.tradeoff import MEASURES
    from core.storage.atomic import require_writable
    from explorer.application import start_qt

    start_qt(window=False)
    from explorer.exports import Shape, check_format, views_of

    check_format(view, output)
    require_writable(output)
    sides = re.fullmatch(r"(\d+)[x×](\d+)", size)
    if not sides or not all(320 <= int(side) <= 10_000 for side in sides.groups()):
        raise Refusal(f"--size is two numbers from 320 to 10000, such as 1920x1080, not {size!r}.")
    if cost not in MEASURES:
        raise Refusal(f"--cost is one of {', '.join(MEASURES)}, not {cost!r}.")
    shape = Shape(
        int(sides[1]), int(sides[2]), "unfolded" if unfolded else "whole" if whole else "folded"
    )
    with working(jobs, stages=False) as progress:
        project = load(file, progress=progress)
        if view == "tradeoff":
            project.sweep([project.choice.method], progress=progress)
        views_of(project, progress, only or [], held_out, not hide_diagonal, cost).save(
            view, output, shape, progress
        )


def findings(
    file: ProjectFile,
    kind: Annotated[
        list[str] | None,
        Option(
            help=(
                "confused, classes, labels, duplicates, postponed, branches, levels, siblings "
                "or edits. May be repeated."
            )
        ),
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Show what is confused, mislabelled or duplicated: the top of every table, or all of some."""
    from dataclasses import replace

    from core import finding, load
    from core.evaluation.findings import FINDINGS
    from core.table import write_csv

    if as_csv and (as_json or len(kind or []) != 1):
        raise Refusal("--csv prints one table: give one --kind, and no --json.")
    with working(jobs, stages=False) as progress:
        project = load(file, progress=progress)
        tables = {name: finding(project, name, progress=progress) for name in kind or FINDINGS}
    if as_json:
        print_json({name: table.records() for name, table in tables.items()})
    for table in () if as_json else tables.values():
        if as_csv:
            write_csv(sys.stdout, [table.columns, *table.rows])
        elif kind or table.rows:
            print(f"{table.title} ({len(table.rows):,})")
            print_table(replace(table, rows=table.rows[: None if kind else 5]))
            print()
