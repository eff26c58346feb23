"""The commands that read a project: classify and findings."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from core.runtime.errors import Refusal
from explorer.commands.console import Columns, json_entry, print_json, print_table, warn, working
from explorer.commands.options import Images, Jobs, Json, ProjectFile, Scheduler, with_wildcards

if TYPE_CHECKING:
    from core.evaluation.prediction import Prediction

Csv = Annotated[bool, Option("--csv", help="Print the result as CSV.")]


def classify(
    file: ProjectFile,
    inputs: Images,
    sure: Annotated[
        float | None,
        Option(
            metavar="P", help="Accept the labels that are this sure; else name a group that is."
        ),
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Label images. If some cannot be read, the rest are answered and the status is 1."""
    from core import Failure, load
    from core.curation.accepting import Judged, judged
    from core.exports.tables import predictions_table
    from core.runtime.table import write_csv

    if as_json and as_csv:
        raise Refusal("Choose --json or --csv, not both.")
    failed, columns, count, remark = False, Columns(), 0, ""
    with working(jobs, scheduler, stages=False) as progress:
        project, paths = load(file, progress=progress), with_wildcards(inputs)
        batches: Iterable[Judged]
        if sure is None:
            batches = (Judged(one, "") for one in project.classify_in_batches(paths, progress))
        else:
            batches = judged(project, paths, sure, progress)
        for batch, remark in batches:  # noqa: B007 - The last remark is about them all.
            if as_json:
                for place, answer in enumerate(batch, count):
                    print("," if place else "[", json_entry(answer.to_json()), sep="\n", end="")
            elif as_csv:
                table = predictions_table(batch, surely=sure is not None)
                write_csv(sys.stdout, [*[table.columns] * (not count), *table.rows])
            elif lines := [_line(one) for one in batch if not isinstance(one, Failure)]:
                columns.print(("image", "label", "confidence", "runners-up", ""), lines)
            sys.stdout.flush()
            failures = [answer for answer in batch if isinstance(answer, Failure)]
            warn(f"{failure.path}: {failure.error}" for failure in failures)
            failed, count = failed or bool(failures), count + len(batch)
    if as_json:
        print("\n]" if count else "[]")
    warn([remark] * bool(remark))
    raise Exit(int(failed))


def _line(answer: "Prediction") -> tuple[str, ...]:
    remark = f"only sure of: {answer.group.name}" if answer.group else ""
    remark = "unfamiliar" if answer.unfamiliar else "accepted" if answer.accepted else remark
    others = ", ".join(other.label for other in answer.runners_up[:2])
    return answer.path, answer.label, f"{answer.confidence:.0%}", others, remark


def findings(
    file: ProjectFile,
    kind: Annotated[
        list[str] | None,
        Option(
            help=(
                "confused, classes, labels, duplicates, postponed, branches, levels, siblings, "
                "metadata, odd, next, spot-check or edits. May be repeated."
            )
        ),
    ] = None,
    rows: Annotated[int | None, Option(min=1, help="The most rows of each table.")] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Give the accuracy by this column of metadata.")
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Show what is confused, mislabelled or duplicated: the top of every table, or all of some."""
    from dataclasses import replace

    from core import finding, load
    from core.findings.catalogue import FINDINGS
    from core.runtime.table import write_csv

    if by and "metadata" not in (kind := kind or ["metadata"]):
        raise Refusal("--by goes with --kind metadata.")
    if as_csv and (as_json or len(kind or []) != 1):
        raise Refusal("--csv prints one table: give one --kind, and no --json.")
    with working(jobs, stages=False) as progress:
        project = load(file, progress=progress)
        possible = [
            n for n, k in FINDINGS.items() if project.has_classifier or not k.needs_classifier
        ]
        tables = {n: finding(project, n, rows, by=by, progress=progress) for n in kind or possible}
    if as_json:
        print_json({name: table.records() for name, table in tables.items()})
    for table in () if as_json else tables.values():
        if as_csv:
            write_csv(sys.stdout, [table.columns, *table.rows])
        elif kind or table.rows:
            print(f"{table.title} ({len(table.rows):,})")
            print_table(replace(table, rows=table.rows[: None if kind or rows else 5]))
            print()
