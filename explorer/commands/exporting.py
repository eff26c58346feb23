"""The command that takes work out of a project: export."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from core.runtime.errors import Refusal
from explorer.commands.console import warn, working
from explorer.commands.options import COSTS, Jobs, ProjectFile

_DRAWN = ("taxonomy", "confusion", "tradeoff")
_TAKEN = ("dataset", "model", "predictions", "counts", "report")


def export(
    file: ProjectFile,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            help=(
                "A data set: CSV, COCO's JSON or a folder. A model: ONNX. A report: HTML. "
                "Predictions: CSV. A view: PNG, SVG or PDF; JSON, GraphML, DOT or NWK for the "
                "taxonomy; CSV for the others, and for counts."
            ),
        ),
    ],
    view: Annotated[str, Option(help=f"{', '.join(_DRAWN + _TAKEN)}.")] = "taxonomy",
    layout: Annotated[
        str,
        Option(help="Of a data set's folder: classes, groups, or source for a set of boxes."),
    ] = "classes",
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="For counts and the report: the batches; else subfolders."),
    ] = None,
    link: Annotated[
        bool, Option("--link", help="Link the images that need no converting.")
    ] = False,
    all_images: Annotated[
        bool, Option("--all-images", help="Train the model on every labelled image.")
    ] = False,
    size: Annotated[str, Option(metavar="WxH", help="In pixels.")] = "1920x1080",
    whole: Annotated[bool, Option("--whole", help="Grow until every class is shown.")] = False,
    unfolded: Annotated[bool, Option("--unfolded", help="Grow until every node is shown.")] = False,
    only: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="Show this class and no unnamed one. May be repeated."),
    ] = None,
    held_out: Annotated[
        bool | None,
        Option(
            "--held-out/--leave-one-out",
            help="Else leave-one-out, or the held-out images where that misleads.",
        ),
    ] = None,
    hide_diagonal: Annotated[
        bool, Option("--hide-diagonal", help="For the confusion heatmap.")
    ] = False,
    cost: Annotated[str | None, Option(help=f"For the trade-off: {COSTS}.")] = None,
    jobs: Jobs = None,
) -> None:
    """Write the data set, the model, the predictions, counts, a report, or a view."""
    from core import load
    from core.evaluation.tradeoff import MEASURES
    from core.findings.cautions import divergence
    from core.runtime.atomic import require_writable
    from explorer.qt import start_qt

    if view not in _DRAWN + _TAKEN:
        raise Refusal(f"The view is one of {', '.join(_DRAWN + _TAKEN)}, not {view!r}.")
    if (view != "dataset" and (link or layout != "classes")) or (view != "model" and all_images):
        raise Refusal("--layout and --link go with --view dataset, and --all-images with model.")
    if by is not None and view not in ("counts", "report"):
        raise Refusal("--by goes with --view counts or report.")
    if view in _TAKEN and (view != "counts" or output.suffix.lower() == ".csv"):
        from core.exports.takeaways import Takeaway

        what = Takeaway(view, layout, link, all_images, by=by)
        if view == "report":
            try:
                start_qt(window=False)
                from explorer.exports.views import for_report

                what = replace(what, draw=for_report)
            except Refusal as refusal:
                warn([f"The report lists the taxonomy, but does not draw it. {refusal}"])
        with working(jobs) as progress:
            project = load(file, progress=progress)
            notes = what.save(project, output, progress)
        warn(notes)
        return
    start_qt(window=False)
    from explorer.exports.views import Shape, check_format, counts_page, views_of

    check_format(view, output)
    require_writable(output, [file])
    sides = re.fullmatch(r"(\d+)[x×](\d+)", size)
    if not sides or not all(320 <= int(side) <= 10_000 for side in sides.groups()):
        raise Refusal(f"--size is two numbers from 320 to 10000, such as 1920x1080, not {size!r}.")
    if cost is not None and cost not in MEASURES:
        raise Refusal(f"--cost is one of {', '.join(MEASURES)}, not {cost!r}.")
    shape = Shape(
        int(sides[1]), int(sides[2]), "unfolded" if unfolded else "whole" if whole else "folded"
    )
    with working(jobs, stages=False) as progress:
        project = load(file, progress=progress)
        project.require_exportable(output)
        if view == "counts":
            counts_page(project, by, shape, progress).save(output)
            return
        if view == "tradeoff":
            project.sweep([project.choice.method], progress=progress)
        views_of(project, progress, only or [], held_out, not hide_diagonal, cost).save(
            view, output, shape, progress
        )
    if view == "confusion":
        warn(filter(None, [divergence(project)]))
