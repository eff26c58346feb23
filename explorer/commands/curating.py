"""The commands that bring images and labels into a project: discover, add and label."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from core.settings import FLAT, Settings
from explorer.commands.console import print_json, print_table, warn, working
from explorer.commands.features import decided
from explorer.commands.options import (
    OUTPUT,
    Images,
    Jobs,
    Json,
    ProjectFile,
    Replace,
    Scheduler,
    takes_settings,
    with_wildcards,
)
from explorer.commands.updating import carried_over

_TOO_FEW = "There are too few labels to test a classifier on."


@takes_settings
def discover(
    settings: Settings,
    folder: Annotated[Path, Argument(help="A folder of images. Its subfolders are no labels.")],
    output: Annotated[Path | None, OUTPUT] = None,
    groups: Annotated[
        int | None, Option(min=1, help="How many; else as the images suggest.")
    ] = None,
    discard: Replace = False,
    as_json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find groups among images that have no labels."""
    import core
    from core.curation.labelling import without_labels
    from core.project.summary import skipped_summary
    from core.runtime.atomic import require_writable
    from core.runtime.table import Table

    if output:
        require_writable(output, [folder])
    with (
        decided(without_labels(settings), folder) as settings,
        working(jobs, scheduler) as progress,
    ):
        project = None if discard else carried_over(output, folder, settings, progress)
        project = project or core.discover(folder, settings, progress=progress)
        found = core.groups_of(project, groups, progress=progress)
        if output:
            project.save(output, discard, progress=progress)
    warn(skipped_summary(project.dataset.skipped))
    if as_json:
        print_json({"groups": [group._asdict() for group in found]})
    else:
        rows = [(group.name, len(group.images), group.images[0]) for group in found]
        print_table(Table("", ("group", "images", "most typical"), rows))


def add(
    file: ProjectFile,
    inputs: Images,
    output: Annotated[Path, OUTPUT],
    discard: Replace = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Add images, unlabelled. If some cannot be read, the rest are added and the status is 1."""
    import core
    from core.runtime.atomic import require_writable

    require_writable(output, inputs := with_wildcards(inputs))
    with working(jobs, scheduler) as progress:
        before = core.load(file, progress=progress)
        project, failures = core.add(before, inputs, progress=progress)
        require_writable(output, (Path(failure.path) for failure in failures))
        project.save(output, discard, progress=progress)
    count = len(project.found.items) - len(before.found.items)
    print(f"Added {count:,}; {len(project.dataset.unlabelled):,} have no label. Saved as {output}.")
    if failures:
        warn(f"{failure.path}: {failure.error}" for failure in failures)
        raise Exit(1)


def label(
    file: ProjectFile,
    table: Annotated[Path, Argument(help="Of images and labels, or one that was exported.")],
    output: Annotated[Path, OUTPUT],
    image_column: Annotated[str | None, Option(help="The column that names the images.")] = None,
    label_column: Annotated[str | None, Option(help="The column of the labels to give.")] = None,
    similar_names: Annotated[
        str | None, Option(metavar="same|new", help="What Red is, beside a class red.")
    ] = None,
    prefer: Annotated[
        str | None,
        Option(metavar="mine|table", help="Which wins where the table and your edits disagree."),
    ] = None,
    discard: Replace = False,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Give images the labels, parts and groups in a table, and train."""
    import core
    from core.findings.cautions import cautions
    from core.project.summary import averaging, dataset_summary
    from core.runtime.atomic import require_writable
    from core.runtime.table import Table

    require_writable(output, [table])
    with working(jobs) as progress:
        project = core.load(file, progress=progress)
        given = image_column, label_column, similar_names, prefer
        project, found = core.label(project, table, *given, progress=progress)
        flat = project.point(FLAT, progress=progress) if project.has_classifier else None
        check = core.spot_check(project, progress=progress)
        project.save(output, discard, progress=progress)
    dataset = project.dataset
    warnings = found.warnings() + (
        [caution.text for caution in cautions(project)]
        if flat
        else [dataset.why_unavailable() if len(dataset.model_labelled) else _TOO_FEW]
    )
    if found.conflicts:
        warnings.append(
            f"The table disagrees with {len(found.conflicts):,} of your edits, and replaces "
            f"{len(found.taken):,}. --prefer mine or --prefer table settles them all."
        )
    warn(warnings)
    result: dict[str, Any] = {
        "labelled": sum(one.what == "label" and bool(one.table) for one in found.made),
        "unlabelled": len(dataset.unlabelled),
        **found.to_json(),
        "n_classes": len(dataset.classes),
        "n_train": len(dataset.train),
        "n_val": len(dataset.val),
        "n_test": len(dataset.test),
        "warnings": warnings,
        "flat": asdict(flat) if flat else None,
        "spot_check": asdict(check) if check else None,
    }
    if as_json:
        print_json(result)
    else:
        taken = set(found.taken)
        rows = [
            (c.title, *c.sides, "the table" if c in taken else "yours") for c in found.conflicts
        ]
        if rows:
            print_table(Table("", ("conflict", "your edit", "in the table", "kept"), rows))
        print(f"Changed: {found.summary()}.", dataset_summary(dataset, project.settings)[0])
        if flat:
            print(f"Flat gets {flat.accuracy:.1%}. {averaging(flat)}")
        print(*[check] * bool(check), f"Saved as {output}.")
